//! Targets: the host's passes.

use std::ffi::c_char;
use std::mem::{MaybeUninit, offset_of};

use ash::vk::{
    Format as VkFormat, FrontFace as VkFrontFace, Handle, ImageView as VkImageView,
    RenderPass as VkRenderPass, SampleCountFlags as VkSampleCountFlags,
};

use super::arguments::{array, choose, known_format, label};
use super::registry::{FlowmatRenderer, modify_renderer, modify_renderer_into};
use super::status::FlowmatResult;
use super::version::{Extensible, HeaderVersion};
use crate::Result;
use crate::error::ensure;
use crate::renderer::{Backdrop, Depth, Encoding, Pass, TargetDesc};

/// Names a target of one renderer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatTarget {
    /// Zero is null.
    pub id: u64,
}

/// What a colour attachment holds. Opaque draws are exact on all three. Blending is exact for a
/// linear renderer on the first two, and for a gamma renderer on the last.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FlowmatEncoding {
    /// Linear values, as a float attachment usually does.
    FlowmatEncodingLinear,
    /// The format is sRGB, so the hardware encodes.
    FlowmatEncodingSrgb,
    /// sRGB-encoded values in a UNORM format, which shaders must encode themselves.
    FlowmatEncodingEncoded,
}

/// How a pass uses depth.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FlowmatDepth {
    /// Near is 0.
    FlowmatDepthNormal,
    /// Near is 1.
    FlowmatDepthReversed,
    /// There is no depth attachment.
    FlowmatDepthNone,
}

/// A pass of yours. Colour attachment 0 is written, and any others are left alone.
#[repr(C)]
pub struct FlowmatTargetDesc {
    /// Shown in debuggers. May be null.
    pub name: *const c_char,
    /// Stays valid until the target is removed. Null means dynamic rendering, which you enabled.
    pub render_pass: VkRenderPass,
    /// With a render pass: the subpass's index.
    pub subpass: u32,
    /// How many colour attachments the pass has. Zero means one.
    pub color_count: u32,
    /// With dynamic rendering: the format of each colour attachment.
    pub color_formats: *const VkFormat,
    /// With dynamic rendering: undefined if there is no depth attachment.
    pub depth_format: VkFormat,
    /// With dynamic rendering: undefined if there is no stencil attachment.
    pub stencil_format: VkFormat,
    /// What the written attachment holds.
    pub encoding: MaybeUninit<FlowmatEncoding>,
    /// Of the attachments. Zero means one.
    pub samples: VkSampleCountFlags,
    /// The depth convention.
    pub depth: MaybeUninit<FlowmatDepth>,
    /// As in your own pipelines, for meshes that are counter-clockwise from the front.
    pub front_face: VkFrontFace,
}

// SAFETY: every field is a handle, a nullable pointer, a number or an unchecked enum.
unsafe impl Extensible for FlowmatTargetDesc {
    const OLD_SIZES: &[(HeaderVersion, usize)] =
        &[(HeaderVersion::V0_1, offset_of!(Self, front_face) + size_of::<VkFrontFace>())];
}

pub(super) fn encoding(given: MaybeUninit<FlowmatEncoding>) -> Result<Encoding> {
    use FlowmatEncoding::*;
    let encodings = [
        (FlowmatEncodingLinear, Encoding::Linear),
        (FlowmatEncodingSrgb, Encoding::Srgb),
        (FlowmatEncodingEncoded, Encoding::Encoded),
    ];
    choose(given, "encoding", &encodings)
}

impl FlowmatTargetDesc {
    /// # Safety
    /// The pointers are null or as the fields describe them, for `count` colour attachments.
    pub(super) unsafe fn read(&self, count: u32) -> Result<TargetDesc> {
        use FlowmatDepth::*;
        let &Self { render_pass, subpass, depth_format, stencil_format, front_face, .. } = self;
        ensure!(count <= 32, Invalid, "no pass has {count} colour attachments");
        let pass = if render_pass.is_null() {
            // SAFETY: passed on to the caller.
            let formats = unsafe { array(self.color_formats, count as usize, "color_formats") }?;
            for &format in formats.iter().chain(&[depth_format, stencil_format]) {
                known_format(format)?;
            }
            Pass::Dynamic { color_formats: formats.to_vec(), depth_format, stencil_format }
        } else {
            Pass::Subpass { render_pass, subpass, color_attachments: count }
        };
        let depths = [
            (FlowmatDepthNormal, Depth::Normal),
            (FlowmatDepthReversed, Depth::Reversed),
            (FlowmatDepthNone, Depth::None),
        ];
        Ok(TargetDesc {
            // SAFETY: passed on to the caller.
            name: unsafe { label(self.name, "flowmat") },
            samples: VkSampleCountFlags::from_raw(self.samples.as_raw().max(1)),
            depth: choose(self.depth, "depth", &depths)?,
            front_face,
            ..TargetDesc::new(pass, encoding(self.encoding)?)
        })
    }
}

/// Adds a target. Each camera needs a target of its own.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_target(
    renderer: FlowmatRenderer,
    desc: *const FlowmatTargetDesc,
    target: Option<&mut MaybeUninit<FlowmatTarget>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, target, |entry| {
        // SAFETY: the header asks this of the host.
        let desc = unsafe { entry.header_version.read_struct(desc, "desc") }?;
        // SAFETY: the header asks this of the host.
        let key = unsafe { entry.renderer.add_target(desc.read(desc.color_count.max(1))?) }?;
        Ok(FlowmatTarget { id: entry.ids.id(key) })
    })
}

/// Compiles the pipelines that the present objects need on a target, so that no later frame has
/// to. Otherwise flowmat_prepare() compiles what it lacks.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_compile(renderer: FlowmatRenderer, target: FlowmatTarget) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.compile(entry.ids.key(target.id)))
}

/// Removes a target with its pipelines.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_target(renderer: FlowmatRenderer, target: FlowmatTarget) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.remove_target(entry.ids.key(target.id)))
}

/// Gives a target copies of its colour and depth as they are after the opaque draws, through which
/// rivers refract, absorb and fade at the shore. Two null views take them away.
///
/// The views are single-sampled and cover the viewport. Whenever the transparent queues are drawn
/// they are in `SHADER_READ_ONLY_OPTIMAL`, and are not attachments of that pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_backdrop(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
    color: VkImageView,
    depth: VkImageView,
) -> FlowmatResult {
    let backdrop = ([color, depth] != [VkImageView::null(); 2]).then(|| Backdrop::new(color, depth));
    // SAFETY: the header asks this of the host.
    modify_renderer(renderer, |entry| unsafe {
        entry.renderer.set_backdrop(entry.ids.key(target.id), backdrop)
    })
}
