//! Deferred, temporal, depth-only and multiview targets.

use std::mem::MaybeUninit;

use ash::vk::StencilOpState as VkStencilOpState;
use glam::{Mat4, vec2};

use super::arguments::{array, required};
use super::objects::FlowmatObject;
use super::registry::{FlowmatRenderer, modify_renderer, modify_renderer_into};
use super::status::FlowmatResult;
use super::targets::{FlowmatTarget, FlowmatTargetDesc};
use crate::Result;
use crate::error::ensure;
use crate::renderer::{Attachments, DepthBias, Eye, NormalEncoding, Stencil, TargetOptions};

/// The shaded colour, in the target's encoding.
pub const FLOWMAT_OUTPUT_COLOR: u32 = 1;
/// The diffuse colour, in the renderer's colour space. For an unlit kind it is black if the target has
/// emission, and otherwise the material's colour.
pub const FLOWMAT_OUTPUT_ALBEDO: u32 = 2;
/// The unit normal in the world, in red, green and blue.
pub const FLOWMAT_OUTPUT_NORMAL: u32 = 4;
/// GGX alpha, in red; or in alpha, if it shares the normal's attachment.
pub const FLOWMAT_OUTPUT_ROUGHNESS: u32 = 8;
/// The emitted light, in the renderer's colour space. For an unlit kind it is the material's colour.
pub const FLOWMAT_OUTPUT_EMISSION: u32 = 16;
/// In red and green, the current minus the previous position of what a pixel shows, in fractions of the
/// viewport along the framebuffer's x and y. It holds the motion of the camera, the object and the flow.
pub const FLOWMAT_OUTPUT_MOTION: u32 = 32;

/// The properties of a target beyond its `FlowmatTargetDesc`.
#[repr(C)]
pub struct FlowmatTargetOptions {
    /// The `FLOWMAT_OUTPUT_` bits of each of the `color_count` attachments; null means the colour in
    /// attachment 0. Only normal and roughness can share one. An entry of zero leaves its attachment
    /// unwritten, which needs `independent_blend` unless all are zero.
    pub outputs: *const u32,
    /// Stores normals from 0 to 1, for UNORM formats, instead of from -1 to 1.
    pub unsigned_normals: bool,
    /// Whether every draw uses the two stencil states.
    pub stencil_test: bool,
    /// For front faces.
    pub stencil_front: VkStencilOpState,
    /// For back faces.
    pub stencil_back: VkStencilOpState,
    /// `depthBiasConstantFactor`.
    pub depth_bias_constant: f32,
    /// `depthBiasSlopeFactor`.
    pub depth_bias_slope: f32,
    /// The view mask of a multiview pass, whose feature you enabled. See flowmat_set_eyes().
    pub view_mask: u32,
}

/// The camera of one view of a multiview pass.
#[repr(C)]
pub struct FlowmatEye {
    /// From the world to the camera.
    pub view: [f32; 16],
    /// From the camera to Vulkan's clip space.
    pub projection: [f32; 16],
}

fn convert_outputs(outputs: &[u32]) -> Result<Attachments> {
    let mut attachments = Attachments::NONE;
    for (index, &bits) in (0..).zip(outputs) {
        let mut unknown_bits = bits;
        for (bit, attachment) in [
            (FLOWMAT_OUTPUT_COLOR, &mut attachments.color),
            (FLOWMAT_OUTPUT_ALBEDO, &mut attachments.albedo),
            (FLOWMAT_OUTPUT_NORMAL, &mut attachments.normal),
            (FLOWMAT_OUTPUT_ROUGHNESS, &mut attachments.roughness),
            (FLOWMAT_OUTPUT_EMISSION, &mut attachments.emission),
            (FLOWMAT_OUTPUT_MOTION, &mut attachments.motion),
        ] {
            if bits & bit != 0 {
                let is_first_use = attachment.replace(index).is_none();
                ensure!(
                    is_first_use,
                    Invalid,
                    "`outputs[{index}]` repeats the bit {bit} of an earlier entry"
                );
                unknown_bits &= !bit;
            }
        }
        ensure!(unknown_bits == 0, Invalid, "`outputs[{index}]` is {bits}; expected FLOWMAT_OUTPUT_ bits");
    }
    Ok(attachments)
}

impl FlowmatTargetOptions {
    /// # Safety
    /// `outputs` is null or points to `attachment_count` values.
    unsafe fn read(&self, attachment_count: usize) -> Result<TargetOptions> {
        let attachments = if self.outputs.is_null() {
            Attachments::default()
        } else {
            // SAFETY: passed on to the caller.
            convert_outputs(unsafe { array(self.outputs, attachment_count, "outputs") }?)?
        };
        Ok(TargetOptions {
            attachments,
            normal_encoding: if self.unsigned_normals {
                NormalEncoding::Unsigned
            } else {
                NormalEncoding::Signed
            },
            stencil: self
                .stencil_test
                .then_some(Stencil { front: self.stencil_front, back: self.stencil_back }),
            depth_bias: DepthBias { constant: self.depth_bias_constant, slope: self.depth_bias_slope },
            view_mask: self.view_mask,
        })
    }
}

/// Like flowmat_add_target(), except that a `color_count` of zero means none. A target without colour
/// outputs writes only depth and stencil, and draws only the materials whose blend is opaque.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_target_with_options(
    renderer: FlowmatRenderer,
    desc: *const FlowmatTargetDesc,
    options: Option<&FlowmatTargetOptions>,
    target: Option<&mut MaybeUninit<FlowmatTarget>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, target, |entry| {
        let options = required(options, "options")?;
        // SAFETY: the header asks this of the host.
        let desc = unsafe { entry.header_version.read_struct(desc, "desc") }?;
        // SAFETY: the header asks this of the host.
        let key = unsafe {
            let target_desc = desc.read(desc.color_count)?;
            entry.renderer.add_target_with_options(target_desc, options.read(desc.color_count as usize)?)
        }?;
        Ok(FlowmatTarget { id: entry.ids.id(key) })
    })
}

/// Sets the cameras of a target with a view mask: one for each view up to the mask's highest bit, six at
/// most. Its `FlowmatView` then gives the viewport, and the camera by which objects are sorted. The views
/// of its backdrop and shadow mask are 2D arrays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_eyes(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
    eyes: *const FlowmatEye,
    eye_count: usize,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        // SAFETY: the header asks this of the host.
        let given_eyes = unsafe { array(eyes, eye_count, "eyes") }?;
        ensure!(
            eye_count <= Eye::MAX_COUNT,
            Invalid,
            "`eye_count` is {eye_count}; expected at most {}",
            Eye::MAX_COUNT
        );
        // A host calls this in every frame, so it must not allocate.
        let mut eyes = [Eye { view: Mat4::IDENTITY, projection: Mat4::IDENTITY }; Eye::MAX_COUNT];
        for (eye, given) in eyes.iter_mut().zip(given_eyes) {
            *eye = Eye {
                view: Mat4::from_cols_array(&given.view),
                projection: Mat4::from_cols_array(&given.projection),
            };
        }
        entry.renderer.set_eyes(entry.ids.key(target.id), &eyes[..eye_count])
    })
}

/// States by how many pixels the projection of the target's next views shifts the image, along the
/// framebuffer's x and y. Motion vectors leave that shift out.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_set_jitter(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
    x: f32,
    y: f32,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.set_jitter(entry.ids.key(target.id), vec2(x, y)))
}

/// After a camera cut or a jump in time: the target's next frame has no motion of the camera or the flow.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_reset_motion(renderer: FlowmatRenderer, target: FlowmatTarget) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.reset_motion(entry.ids.key(target.id)))
}

/// After a teleport: in the next frame the object's transform adds no motion.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_reset_object_motion(
    renderer: FlowmatRenderer,
    object: FlowmatObject,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.reset_object_motion(entry.ids.key(object.id)))
}
