//! A Vulkan render pass on wgpu's textures, for flowmat to draw in. docs/wgpu.md describes the method.

use anyhow::{Context, Result};
use flowmat::ash::vk;
use flowmat::renderer::Pass;
use flowmat::vulkan::{self, Owned};
use std::sync::Arc;
use wgpu::TextureView;
use wgpu::hal::api::Vulkan;

pub struct RawPass {
    framebuffer: Owned<vk::Framebuffer>,
    render_pass: Owned<vk::RenderPass>,
    has_color: bool,
    pub extent: vk::Extent2D,
}

pub fn get_raw_view(view: &TextureView) -> Result<vk::ImageView> {
    // SAFETY: nothing destroys the handle.
    unsafe { Ok(view.as_hal::<Vulkan>().context("the back end is not Vulkan")?.raw_handle()) }
}

impl RawPass {
    /// It loads and stores its attachments, in the layouts that wgpu gives attachments.
    pub fn new(
        context: &Arc<vulkan::Context>,
        color: Option<&TextureView>,
        depth: &TextureView,
    ) -> Result<Self> {
        let depth_layout = vk::ImageLayout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL;
        let color_layout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
        let describe_attachment = |format, layout| {
            vk::AttachmentDescription::default()
                .format(format)
                .samples(vk::SampleCountFlags::TYPE_1)
                .load_op(vk::AttachmentLoadOp::LOAD)
                .store_op(vk::AttachmentStoreOp::STORE)
                .initial_layout(layout)
                .final_layout(layout)
        };
        let mut attachments = vec![describe_attachment(vk::Format::D32_SFLOAT, depth_layout)];
        let mut views = vec![get_raw_view(depth)?];
        let mut color_references = vec![];
        if let Some(color) = color {
            attachments.push(describe_attachment(vk::Format::R16G16B16A16_SFLOAT, color_layout));
            views.push(get_raw_view(color)?);
            color_references.push(vk::AttachmentReference { attachment: 1, layout: color_layout });
        }
        let depth_reference = vk::AttachmentReference { attachment: 0, layout: depth_layout };
        let subpasses = [vk::SubpassDescription::default()
            .color_attachments(&color_references)
            .depth_stencil_attachment(&depth_reference)];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        let render_pass = Owned::<vk::RenderPass>::new(context, "raw pass", &info)?;
        let extent = vk::Extent2D { width: depth.texture().width(), height: depth.texture().height() };
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(*render_pass)
            .attachments(&views)
            .width(extent.width)
            .height(extent.height)
            .layers(1);
        let framebuffer = Owned::new(context, "raw pass", &info)?;
        Ok(Self { framebuffer, render_pass, has_color: color.is_some(), extent })
    }

    pub fn describe(&self) -> Pass {
        Pass::Subpass { render_pass: *self.render_pass, subpass: 0, color_attachments: self.has_color.into() }
    }

    pub fn create_begin_info(&self) -> vk::RenderPassBeginInfo<'static> {
        vk::RenderPassBeginInfo::default()
            .render_pass(*self.render_pass)
            .framebuffer(*self.framebuffer)
            .render_area(self.extent.into())
    }
}
