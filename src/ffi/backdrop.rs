//! The recorded copy of a target's colour and depth.

use ash::vk::{
    CommandBuffer as VkCommandBuffer, Extent2D, Format as VkFormat, Handle, Image as VkImage,
    ImageLayout as VkImageLayout,
};

use super::arguments::known_format;
use super::registry::{FlowmatRenderer, modify_renderer, read_renderer};
use super::status::{FlowmatResult, guard};
use super::targets::FlowmatTarget;
use crate::Result;
use crate::error::ensure;
use crate::renderer::{BackdropAttachment, BackdropSource};

/// The attachments that flowmat_copy_backdrop() reads. Both images have sampled usage and the sample
/// count of the target. With multiview they have a layer for each view.
#[repr(C)]
pub struct FlowmatBackdropSource {
    /// The lit colour.
    pub color_image: VkImage,
    /// The format of its attachment view.
    pub color_format: VkFormat,
    /// The depth, with or without stencil.
    pub depth_image: VkImage,
    /// The format of that image.
    pub depth_format: VkFormat,
    /// Of both images.
    pub width: u32,
    /// Of both images.
    pub height: u32,
    /// Its layout before the copy, which it is returned to. Zero means `COLOR_ATTACHMENT_OPTIMAL`.
    pub color_layout: VkImageLayout,
    /// Likewise. Zero means `DEPTH_STENCIL_ATTACHMENT_OPTIMAL`.
    pub depth_layout: VkImageLayout,
}

impl FlowmatBackdropSource {
    fn read(&self) -> Result<BackdropSource> {
        let mut color = BackdropAttachment::color(self.color_image, known_format(self.color_format)?);
        let mut depth = BackdropAttachment::depth(self.depth_image, known_format(self.depth_format)?);
        if self.color_layout != VkImageLayout::UNDEFINED {
            color.layout = self.color_layout;
        }
        if self.depth_layout != VkImageLayout::UNDEFINED {
            depth.layout = self.depth_layout;
        }
        Ok(BackdropSource { color, depth, size: Extent2D { width: self.width, height: self.height } })
    }
}

/// Like flowmat_set_backdrop(), with copies that flowmat owns and flowmat_copy_backdrop() fills. Call it
/// again after a resize. A null `source` takes the backdrop away. The images stay valid until they are
/// replaced and the last frame that copied them has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_backdrop_source(
    renderer: FlowmatRenderer,
    target: FlowmatTarget,
    source: Option<&FlowmatBackdropSource>,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let source = source.map(FlowmatBackdropSource::read).transpose()?;
        // SAFETY: the header asks this of the host.
        unsafe { entry.renderer.set_backdrop_source(entry.ids.key(target.id), source) }
    })
}

/// Records the copy, or with MSAA the resolve, of a target's backdrop source, with its barriers. Call it in
/// each frame that draws the transparent queues: before them, after the opaque draws, and outside any
/// render pass. It leaves the compute pipeline, its descriptor set 0 and push constants changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_copy_backdrop(
    renderer: FlowmatRenderer,
    commands: VkCommandBuffer,
    target: FlowmatTarget,
) -> FlowmatResult {
    guard(|| {
        ensure!(!commands.is_null(), Invalid, "`commands` is null");
        // SAFETY: the header asks this of the host.
        read_renderer(renderer, |entry| unsafe {
            entry.renderer.copy_backdrop(commands, entry.ids.key(target.id))
        })
    })
}
