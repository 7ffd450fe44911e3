//! Evaluating materials into the host's images.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use ash::vk::{CommandBuffer as VkCommandBuffer, Extent2D, Format as VkFormat, Handle, Image as VkImage};

use super::arguments::{array, choose, known_format, label, required};
use super::materials::FlowmatMaterial;
use super::registry::{Entry, FlowmatRenderer, modify_renderer, modify_renderer_into};
use super::status::FlowmatResult;
use super::targets::{FlowmatEncoding, encoding};
use crate::error::ensure;
use crate::renderer::{Method, OutputDesc};

/// Names an output of one renderer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatOutput {
    /// Zero is null.
    pub id: u64,
}

/// Which kind of shader fills an output. Both give the same picture.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FlowmatMethod {
    /// For any colour format but those of integers. The image has colour-attachment usage.
    FlowmatMethodFragment,
    /// For `R8G8B8A8_UNORM` and `R16G16B16A16_SFLOAT`. The image has storage usage.
    FlowmatMethodCompute,
}

/// An image of yours that materials are evaluated into, for your own shaders to sample.
#[repr(C)]
pub struct FlowmatOutputDesc {
    /// Shown in debuggers. May be null.
    pub name: *const c_char,
    /// 2D, single-sampled and bound to memory. With mips, it has both transfer usages too.
    pub image: VkImage,
    /// The image's format.
    pub format: VkFormat,
    /// Of its first level.
    pub width: u32,
    /// Of its first level.
    pub height: u32,
    /// How many levels to fill. All but the first are filtered down from it. Zero means one.
    pub mip_levels: u32,
    /// What the image is to hold.
    pub encoding: MaybeUninit<FlowmatEncoding>,
    /// Fragment or compute.
    pub method: MaybeUninit<FlowmatMethod>,
}

/// An output, and the material to fill it with.
#[repr(C)]
pub struct FlowmatFill {
    /// Is written.
    pub output: FlowmatOutput,
    /// Reads none of the outputs that are filled in the same call.
    pub material: FlowmatMaterial,
}

/// Adds an image for flowmat_fill() to write. It must stay valid until the output is removed and
/// the frame then being recorded has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_output(
    renderer: FlowmatRenderer,
    desc: Option<&FlowmatOutputDesc>,
    output: Option<&mut MaybeUninit<FlowmatOutput>>,
) -> FlowmatResult {
    use FlowmatMethod::*;
    modify_renderer_into(renderer, output, |entry| {
        let desc = required(desc, "desc")?;
        let methods = [(FlowmatMethodFragment, Method::Fragment), (FlowmatMethodCompute, Method::Compute)];
        let desc = OutputDesc {
            // SAFETY: the header asks this of the host.
            name: &unsafe { label(desc.name, "flowmat output") },
            image: desc.image,
            format: known_format(desc.format)?,
            size: Extent2D { width: desc.width, height: desc.height },
            mip_levels: desc.mip_levels.max(1),
            encoding: encoding(desc.encoding)?,
            method: choose(desc.method, "method", &methods)?,
        };
        // SAFETY: the header asks this of the host.
        let key = unsafe { entry.renderer.add_output(&desc) }?;
        Ok(FlowmatOutput { id: entry.ids.id(key) })
    })
}

/// Compiles the pipeline that fills an output with a material, so that no frame has to.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_compile_fill(
    renderer: FlowmatRenderer,
    output: FlowmatOutput,
    material: FlowmatMaterial,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        entry.renderer.compile_fill(entry.ids.key(output.id), entry.ids.key(material.id))
    })
}

/// Evaluates each material over the uv square into its output, unblended and with all four
/// channels. Call it after flowmat_prepare(), outside any render pass. If it fails it has recorded
/// nothing.
///
/// The images end up in `SHADER_READ_ONLY_OPTIMAL`, ready for any later shader. Pipelines,
/// descriptor sets 0 and 1, push constants, the viewport and the scissor are left changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_fill(
    renderer: FlowmatRenderer,
    commands: VkCommandBuffer,
    fills: *const FlowmatFill,
    fill_count: usize,
) -> FlowmatResult {
    modify_renderer(renderer, |Entry { renderer, ids, fills: keys, .. }| {
        ensure!(!commands.is_null(), Invalid, "`commands` is null");
        // SAFETY: the header asks this of the host.
        let fills = unsafe { array(fills, fill_count, "fills") }?;
        keys.clear();
        keys.extend(fills.iter().map(|fill| (ids.key(fill.output.id), ids.key(fill.material.id))));
        // SAFETY: the header asks this of the host.
        unsafe { renderer.fill(commands, keys) }
    })
}

/// Removes an output. The image stays yours.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_output(renderer: FlowmatRenderer, output: FlowmatOutput) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.remove_output(entry.ids.key(output.id)))
}
