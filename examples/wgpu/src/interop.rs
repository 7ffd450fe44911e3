//! All that joins flowmat to wgpu. Copy this file into your engine.

use anyhow::{Context, Result};
use flowmat::ash::{self, vk};
use flowmat::renderer::{Encoding, Frame, Pass, Queues, Renderer, RendererDesc, TargetDesc, TargetId, View};
use wgpu::hal::api::Vulkan;
use wgpu::{CommandBuffer, TextureTransition, TextureUses, TextureView};

/// The layouts that wgpu gives `TextureUses::COLOR_TARGET` and `TextureUses::DEPTH_WRITE`.
const COLOR_LAYOUT: vk::ImageLayout = vk::ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
const DEPTH_LAYOUT: vk::ImageLayout = vk::ImageLayout::DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL;

/// A renderer on wgpu's device, with a render pass that continues wgpu's colour and depth.
pub struct FlowmatPass {
    pub renderer: Renderer,
    pub target: TargetId,
    render_pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    raw_device: ash::Device,
    color: TextureView,
    depth: TextureView,
    /// Last, because everything above is created on it.
    device: wgpu::Device,
}

pub fn get_raw_view(view: &TextureView) -> Result<vk::ImageView> {
    // SAFETY: nothing destroys the handle.
    unsafe { Ok(view.as_hal::<Vulkan>().context("the back end is not Vulkan")?.raw_handle()) }
}

impl FlowmatPass {
    /// `color` is `Rgba8UnormSrgb` and `depth` is `Depth32Float`, of the same size.
    pub fn new(device: &wgpu::Device, color: &TextureView, depth: &TextureView) -> Result<Self> {
        // SAFETY: nothing destroys the handles.
        let hal_device = unsafe { device.as_hal::<Vulkan>() }.context("the back end is not Vulkan")?;
        let instance = hal_device.shared_instance().raw_instance();
        let desc = RendererDesc::new(instance, hal_device.raw_physical_device(), hal_device.raw_device());
        let mut pass = Self {
            // SAFETY: `device` keeps the handles alive, and `drop` waits for the frames.
            renderer: unsafe { Renderer::new(&desc) }?,
            target: TargetId::default(),
            render_pass: vk::RenderPass::null(),
            framebuffer: vk::Framebuffer::null(),
            raw_device: hal_device.raw_device().clone(),
            color: color.clone(),
            depth: depth.clone(),
            device: device.clone(),
        };
        pass.render_pass = create_render_pass(&pass.raw_device)?;
        let views = [get_raw_view(color)?, get_raw_view(depth)?];
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass.render_pass)
            .attachments(&views)
            .width(color.texture().width())
            .height(color.texture().height())
            .layers(1);
        // SAFETY: the views match the render pass, and `pass` keeps them alive.
        pass.framebuffer = unsafe { pass.raw_device.create_framebuffer(&info, None) }?;
        let subpass = Pass::Subpass { render_pass: pass.render_pass, subpass: 0, color_attachments: 1 };
        // SAFETY: this describes the render pass, which lives as long as the renderer draws.
        pass.target = unsafe { pass.renderer.add_target(TargetDesc::new(subpass, Encoding::Srgb)) }?;
        Ok(pass)
    }

    /// Returns two command buffers, since one encoder takes wgpu's commands or raw ones but not both.
    /// `sampled_views` are the textures of wgpu's that materials read.
    ///
    /// # Safety
    /// `frame.completed` is true. Both buffers are submitted in order, after a pass of wgpu's has
    /// initialised the attachments.
    pub unsafe fn record(
        &mut self,
        frame: Frame,
        view: View,
        sampled_views: &[&TextureView],
    ) -> Result<[CommandBuffer; 2]> {
        // wgpu does not see the raw commands, so it is told which states they need and leave.
        let mut transition_encoder = self.device.create_command_encoder(&Default::default());
        let attachments = [(&self.color, TextureUses::COLOR_TARGET), (&self.depth, TextureUses::DEPTH_WRITE)];
        let uses = sampled_views.iter().map(|&view| (view, TextureUses::RESOURCE)).chain(attachments);
        let transitions =
            uses.map(|(view, state)| TextureTransition { texture: view.texture(), selector: None, state });
        transition_encoder.transition_resources(std::iter::empty(), transitions);

        let extent =
            vk::Extent2D { width: self.color.texture().width(), height: self.color.texture().height() };
        let begin_info = vk::RenderPassBeginInfo::default()
            .render_pass(self.render_pass)
            .framebuffer(self.framebuffer)
            .render_area(extent.into());
        let mut raw_encoder = self.device.create_command_encoder(&Default::default());
        // SAFETY: the encoder is recording outside any pass, and the caller vouches for the rest.
        unsafe {
            raw_encoder.as_hal_mut::<Vulkan, _, Result<u32>>(|encoder| {
                let commands = encoder.context("the back end is not Vulkan")?.raw_handle();
                self.renderer.prepare(commands, frame, &[view])?;
                self.raw_device.cmd_begin_render_pass(commands, &begin_info, vk::SubpassContents::INLINE);
                let result = self.renderer.draw(commands, self.target, Queues::All);
                self.raw_device.cmd_end_render_pass(commands);
                Ok(result?)
            })
        }?;
        Ok([transition_encoder.finish(), raw_encoder.finish()])
    }
}

impl Drop for FlowmatPass {
    fn drop(&mut self) {
        // It fails only on a lost device, which runs no commands either.
        let _ = self.device.poll(wgpu::PollType::wait_indefinitely());
        // SAFETY: no frame uses them any more, and null handles are allowed.
        unsafe {
            self.raw_device.destroy_framebuffer(self.framebuffer, None);
            self.raw_device.destroy_render_pass(self.render_pass, None);
        }
    }
}

/// It loads and stores both attachments, and leaves their layouts alone.
fn create_render_pass(device: &ash::Device) -> Result<vk::RenderPass> {
    let attachments = [(vk::Format::R8G8B8A8_SRGB, COLOR_LAYOUT), (vk::Format::D32_SFLOAT, DEPTH_LAYOUT)];
    let attachments = attachments.map(|(format, layout)| {
        vk::AttachmentDescription::default()
            .format(format)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(vk::AttachmentLoadOp::LOAD)
            .store_op(vk::AttachmentStoreOp::STORE)
            .initial_layout(layout)
            .final_layout(layout)
    });
    let colors = [vk::AttachmentReference { attachment: 0, layout: COLOR_LAYOUT }];
    let depth = vk::AttachmentReference { attachment: 1, layout: DEPTH_LAYOUT };
    let subpasses =
        [vk::SubpassDescription::default().color_attachments(&colors).depth_stencil_attachment(&depth)];
    // wgpu may record no barrier where a state stays the same, so the pass orders itself with its neighbours.
    let access = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
    let dependencies = [(vk::SUBPASS_EXTERNAL, 0), (0, vk::SUBPASS_EXTERNAL)].map(|(source, destination)| {
        vk::SubpassDependency::default()
            .src_subpass(source)
            .dst_subpass(destination)
            .src_stage_mask(vk::PipelineStageFlags::ALL_GRAPHICS)
            .dst_stage_mask(vk::PipelineStageFlags::ALL_GRAPHICS)
            .src_access_mask(access)
            .dst_access_mask(access)
    });
    let info = vk::RenderPassCreateInfo::default()
        .attachments(&attachments)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    // SAFETY: `info` is complete.
    Ok(unsafe { device.create_render_pass(&info, None) }?)
}
