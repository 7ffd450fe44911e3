//! The host's pass.

use ash::vk;
use flowmat::Renderer;
use flowmat::renderer::{
    BackdropAttachment, BackdropSource, Encoding, Pass, Queues, TargetDesc, TargetId, View,
};
use glam::Mat4;

use super::{Host, Image};
use crate::support::reference::{BACKGROUND, decode};

/// A classic render pass with its attachments. It leaves the colour ready to be sampled.
#[derive(Clone, Copy)]
pub struct Canvas {
    pub color: Image,
    pub depth: Image,
    pub render_pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
}

impl Host {
    pub fn create_canvas(&mut self, size: (usize, usize), format: vk::Format) -> Canvas {
        use vk::ImageLayout as Layout;
        let color = self.create_image(size, 1, format, vk::ImageUsageFlags::COLOR_ATTACHMENT);
        let depth =
            self.create_image(size, 1, vk::Format::D32_SFLOAT, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        let attachments = [color, depth].map(|image| {
            vk::AttachmentDescription::default()
                .format(image.format)
                .samples(vk::SampleCountFlags::TYPE_1)
                .load_op(vk::AttachmentLoadOp::CLEAR)
                .stencil_load_op(vk::AttachmentLoadOp::DONT_CARE)
                .final_layout(Layout::SHADER_READ_ONLY_OPTIMAL)
        });
        let colors = [vk::AttachmentReference { attachment: 0, layout: Layout::COLOR_ATTACHMENT_OPTIMAL }];
        let depths =
            vk::AttachmentReference { attachment: 1, layout: Layout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL };
        let subpasses =
            [vk::SubpassDescription::default().color_attachments(&colors).depth_stencil_attachment(&depths)];
        let (stages, access) = (
            vk::PipelineStageFlags::ALL_GRAPHICS,
            vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE,
        );
        let dependencies =
            [(vk::SUBPASS_EXTERNAL, 0), (0, vk::SUBPASS_EXTERNAL)].map(|(src_subpass, dst_subpass)| {
                vk::SubpassDependency { src_subpass, dst_subpass, ..Default::default() }
                    .src_stage_mask(stages)
                    .dst_stage_mask(stages)
                    .src_access_mask(access)
                    .dst_access_mask(access)
            });
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses)
            .dependencies(&dependencies);
        let render_pass = self.track_handle(
            unsafe { self.device.create_render_pass(&info, None) },
            ash::Device::destroy_render_pass,
        );
        let views = [color.view, depth.view];
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(render_pass)
            .attachments(&views)
            .width(color.extent.width)
            .height(color.extent.height)
            .layers(1);
        let framebuffer = self.track_handle(
            unsafe { self.device.create_framebuffer(&info, None) },
            ash::Device::destroy_framebuffer,
        );
        Canvas { color, depth, render_pass, framebuffer }
    }

    /// A frame that prepares and draws one view. Returns the number of draws.
    pub fn draw_frame(
        &mut self,
        renderer: &mut Renderer,
        canvas: Canvas,
        view: View,
        time: f64,
    ) -> flowmat::Result<u32> {
        self.frame(time, |device, commands, frame| {
            unsafe { renderer.prepare(commands, frame, &[view]) }?;
            canvas.pass(device, commands, || unsafe { renderer.draw(commands, view.target, Queues::All) })
        })
    }
}

impl Canvas {
    pub fn target(&self) -> TargetDesc {
        let encoding = match self.color.format {
            vk::Format::R8G8B8A8_SRGB => Encoding::Srgb,
            vk::Format::R8G8B8A8_UNORM => Encoding::Encoded,
            _ => Encoding::Linear,
        };
        TargetDesc::new(
            Pass::Subpass { render_pass: self.render_pass, subpass: 0, color_attachments: 1 },
            encoding,
        )
    }

    /// The attachments as the pass leaves them.
    pub fn backdrop_source(&self) -> BackdropSource {
        let layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
        let describe = |image: Image| BackdropAttachment { image: image.image, format: image.format, layout };
        BackdropSource { color: describe(self.color), depth: describe(self.depth), size: self.color.extent }
    }

    /// A view that the unit quad fills.
    pub fn create_view(&self, target: TargetId) -> View {
        let projection = glam::camera::rh::proj::vulkan::orthographic(-0.5, 0.5, -0.5, 0.5, -10.0, 10.0);
        View::new(target, Mat4::IDENTITY, projection, self.color.extent)
    }

    /// Adds a target, and gives that view of it.
    pub fn add_flat_view(&self, renderer: &mut Renderer) -> View {
        self.create_view(unsafe { renderer.add_target(self.target()) }.unwrap())
    }

    /// Runs `draw` inside the pass, which clears to the reference's background.
    pub fn pass<T>(&self, device: &ash::Device, commands: vk::CommandBuffer, draw: impl FnOnce() -> T) -> T {
        let background =
            if self.color.format == vk::Format::R8G8B8A8_UNORM { BACKGROUND } else { decode(BACKGROUND) };
        let clear = [background.as_vec3().extend(1.0).into(), [1.0, 0.0, 0.0, 0.0]]
            .map(|float32| vk::ClearValue { color: vk::ClearColorValue { float32 } });
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(self.render_pass)
            .framebuffer(self.framebuffer)
            .render_area(self.color.extent.into())
            .clear_values(&clear);
        unsafe { device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE) };
        let result = draw();
        unsafe { device.cmd_end_render_pass(commands) };
        result
    }
}
