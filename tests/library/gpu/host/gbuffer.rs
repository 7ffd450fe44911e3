//! A pass with any number of float attachments, depth with or without stencil, and any number of views.

use ash::vk::{self, ImageLayout, ImageUsageFlags};
use flowmat::Renderer;
use flowmat::renderer::{Encoding, Pass, Queues, TargetDesc, TargetOptions, View};

use super::{Host, Image};
use crate::support::test_image::TestImage;

/// What every channel of a colour attachment is cleared to.
pub const CLEAR_VALUE: f32 = 0.25;

/// The attachments of a `GBuffer`.
#[derive(Clone, Copy)]
pub struct GBufferDesc {
    pub side: usize,
    pub color_count: usize,
    pub depth_format: vk::Format,
    pub view_mask: u32,
    /// Whether it is drawn with dynamic rendering, which takes a host of Vulkan 1.3.
    pub is_dynamic: bool,
}

/// A render pass that clears its attachments, and leaves them ready to be sampled.
#[derive(Clone)]
pub struct GBuffer {
    pub colors: Vec<Image>,
    pub depth: Image,
    desc: GBufferDesc,
    render_pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
}

impl GBufferDesc {
    pub fn new(side: usize, color_count: usize) -> Self {
        Self { side, color_count, depth_format: vk::Format::D32_SFLOAT, view_mask: 0, is_dynamic: false }
    }
}

impl Host {
    pub fn create_gbuffer(&mut self, desc: GBufferDesc) -> GBuffer {
        let layer_count = (desc.view_mask != 0).then(|| desc.view_mask.bit_width());
        let mut create_image =
            |format, usage| self.create_layered_image((desc.side, desc.side), 1, layer_count, format, usage);
        let mut images = vec![];
        for _ in 0..desc.color_count {
            images.push(create_image(vk::Format::R16G16B16A16_SFLOAT, ImageUsageFlags::COLOR_ATTACHMENT));
        }
        let depth = create_image(desc.depth_format, ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        images.push(depth);

        let render_pass = self.create_gbuffer_pass(&images, desc.view_mask);
        let views = Vec::from_iter(images.iter().map(|image| image.view));
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(render_pass)
            .attachments(&views)
            .width(depth.extent.width)
            .height(depth.extent.height)
            .layers(1);
        let framebuffer = unsafe { self.device.create_framebuffer(&info, None) };
        let framebuffer = self.track_handle(framebuffer, ash::Device::destroy_framebuffer);
        images.pop();
        GBuffer { colors: images, depth, desc, render_pass, framebuffer }
    }

    /// The last of `images` is the depth attachment.
    fn create_gbuffer_pass(&mut self, images: &[Image], view_mask: u32) -> vk::RenderPass {
        let attachments = Vec::from_iter(images.iter().map(|image| {
            vk::AttachmentDescription::default()
                .format(image.format)
                .samples(vk::SampleCountFlags::TYPE_1)
                .load_op(vk::AttachmentLoadOp::CLEAR)
                .stencil_load_op(vk::AttachmentLoadOp::CLEAR)
                .final_layout(ImageLayout::SHADER_READ_ONLY_OPTIMAL)
        }));
        let color_count = images.len() as u32 - 1;
        let layout = ImageLayout::COLOR_ATTACHMENT_OPTIMAL;
        let colors =
            Vec::from_iter((0..color_count).map(|attachment| vk::AttachmentReference { attachment, layout }));
        let depth = vk::AttachmentReference {
            attachment: color_count,
            layout: ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        };
        let subpasses =
            [vk::SubpassDescription::default().color_attachments(&colors).depth_stencil_attachment(&depth)];
        let access = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
        let dependency = vk::SubpassDependency::default()
            .src_stage_mask(vk::PipelineStageFlags::ALL_GRAPHICS)
            .dst_stage_mask(vk::PipelineStageFlags::ALL_GRAPHICS)
            .src_access_mask(access)
            .dst_access_mask(access);
        let dependencies =
            [dependency.src_subpass(vk::SUBPASS_EXTERNAL), dependency.dst_subpass(vk::SUBPASS_EXTERNAL)];
        let view_masks = [view_mask];
        let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&view_masks);
        let mut info = vk::RenderPassCreateInfo::default()
            .attachments(&attachments)
            .subpasses(&subpasses)
            .dependencies(&dependencies);
        if view_mask != 0 {
            info = info.push_next(&mut multiview);
        }
        let render_pass = unsafe { self.device.create_render_pass(&info, None) };
        self.track_handle(render_pass, ash::Device::destroy_render_pass)
    }

    /// A frame that prepares all views, and then records each pass with its views in order. Returns the draw count.
    pub fn draw_passes(
        &mut self,
        renderer: &mut Renderer,
        time: f64,
        passes: &[(&GBuffer, &[(View, Queues)])],
    ) -> u32 {
        let views = Vec::from_iter(passes.iter().flat_map(|(_, draws)| draws.iter().map(|&(view, _)| view)));
        self.frame(time, |device, commands, frame| {
            unsafe { renderer.prepare(commands, frame, &views) }.unwrap();
            let mut draw_count = 0;
            for &(gbuffer, draws) in passes {
                gbuffer.record_pass(device, commands, || {
                    for &(view, queues) in draws {
                        draw_count += unsafe { renderer.draw(commands, view.target, queues) }.unwrap();
                    }
                });
            }
            draw_count
        })
    }

    /// Draws one view, and reads every colour attachment.
    pub fn render_gbuffer(
        &mut self,
        renderer: &mut Renderer,
        gbuffer: &GBuffer,
        view: View,
        time: f64,
    ) -> Vec<TestImage> {
        self.draw_passes(renderer, time, &[(gbuffer, &[(view, Queues::All)])]);
        gbuffer.colors.iter().map(|&image| self.read(image, 0)).collect()
    }
}

impl GBuffer {
    pub fn describe_target(&self) -> TargetDesc {
        let pass = if self.desc.is_dynamic {
            let color_formats = self.colors.iter().map(|image| image.format).collect();
            Pass::Dynamic {
                color_formats,
                depth_format: self.depth.format,
                stencil_format: vk::Format::UNDEFINED,
            }
        } else {
            Pass::Subpass {
                render_pass: self.render_pass,
                subpass: 0,
                color_attachments: self.colors.len() as u32,
            }
        };
        TargetDesc::new(pass, Encoding::Linear)
    }

    /// Adds a target, and returns the view of it that the unit quad fills. Depth is 0.5 - z / 20.
    pub fn add_flat_view(&self, renderer: &mut Renderer, options: TargetOptions) -> View {
        let target = unsafe { renderer.add_target_with_options(self.describe_target(), options) }.unwrap();
        let projection = glam::camera::rh::proj::vulkan::orthographic(-0.5, 0.5, -0.5, 0.5, -10.0, 10.0);
        View::new(target, glam::Mat4::IDENTITY, projection, self.depth.extent)
    }

    pub fn record_pass<T>(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        draw: impl FnOnce() -> T,
    ) -> T {
        let color = vk::ClearValue { color: vk::ClearColorValue { float32: [CLEAR_VALUE; 4] } };
        let mut clear_values = vec![color; self.colors.len()];
        clear_values
            .push(vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } });
        if self.desc.is_dynamic {
            return self.record_dynamic_pass(device, commands, &clear_values, draw);
        }
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(self.render_pass)
            .framebuffer(self.framebuffer)
            .render_area(self.depth.extent.into())
            .clear_values(&clear_values);
        unsafe { device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE) };
        let result = draw();
        unsafe { device.cmd_end_render_pass(commands) };
        result
    }

    fn record_dynamic_pass<T>(
        &self,
        device: &ash::Device,
        commands: vk::CommandBuffer,
        clear_values: &[vk::ClearValue],
        draw: impl FnOnce() -> T,
    ) -> T {
        let access = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
        let mut attachments = vec![];
        let mut first_barriers = vec![];
        let mut last_barriers = vec![];
        for (image, &clear_value) in self.colors.iter().chain([&self.depth]).zip(clear_values) {
            let (layout, aspect) = if image.image == self.depth.image {
                (ImageLayout::DEPTH_STENCIL_ATTACHMENT_OPTIMAL, vk::ImageAspectFlags::DEPTH)
            } else {
                (ImageLayout::COLOR_ATTACHMENT_OPTIMAL, vk::ImageAspectFlags::COLOR)
            };
            let attachment =
                vk::RenderingAttachmentInfo::default().image_view(image.view).image_layout(layout);
            attachments.push(attachment.load_op(vk::AttachmentLoadOp::CLEAR).clear_value(clear_value));
            let range = vk::ImageSubresourceRange::default()
                .aspect_mask(aspect)
                .level_count(1)
                .layer_count(vk::REMAINING_ARRAY_LAYERS);
            let barrier = vk::ImageMemoryBarrier::default()
                .src_access_mask(access)
                .dst_access_mask(access)
                .image(image.image)
                .subresource_range(range);
            first_barriers.push(barrier.new_layout(layout));
            last_barriers.push(barrier.old_layout(layout).new_layout(ImageLayout::SHADER_READ_ONLY_OPTIMAL));
        }
        let info = vk::RenderingInfo::default()
            .render_area(self.depth.extent.into())
            .layer_count(1)
            .view_mask(self.desc.view_mask)
            .color_attachments(&attachments[..self.colors.len()])
            .depth_attachment(&attachments[self.colors.len()]);
        let stages = vk::PipelineStageFlags::ALL_COMMANDS;
        unsafe {
            device.cmd_pipeline_barrier(
                commands,
                stages,
                stages,
                Default::default(),
                &[],
                &[],
                &first_barriers,
            );
            device.cmd_begin_rendering(commands, &info);
            let result = draw();
            device.cmd_end_rendering(commands);
            device.cmd_pipeline_barrier(
                commands,
                stages,
                stages,
                Default::default(),
                &[],
                &[],
                &last_barriers,
            );
            result
        }
    }
}
