//! The render pass: multisampled colour and depth, resolved into an image that can be read back.

use ash::vk::{self, AccessFlags as A, ImageLayout as L, ImageUsageFlags as U, PipelineStageFlags as S};
use image::RgbaImage;

use super::Result;
use super::gpu::Gpu;
use super::resources::region;

pub const SIZE: vk::Extent2D = vk::Extent2D { width: 512, height: 512 };
pub const SAMPLES: vk::SampleCountFlags = vk::SampleCountFlags::TYPE_4;
const COLOR: vk::Format = vk::Format::R8G8B8A8_SRGB;
const DEPTH: vk::Format = vk::Format::D16_UNORM;

pub struct Canvas {
    pub render_pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    resolved: vk::Image,
}

impl Canvas {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let (_, color) = gpu.image(SIZE, COLOR, SAMPLES, U::COLOR_ATTACHMENT)?;
        let (_, depth) = gpu.image(SIZE, DEPTH, SAMPLES, U::DEPTH_STENCIL_ATTACHMENT)?;
        let (resolved, resolved_view) =
            gpu.image(SIZE, COLOR, vk::SampleCountFlags::TYPE_1, U::COLOR_ATTACHMENT | U::TRANSFER_SRC)?;
        let (render_pass, views) = (create_render_pass(gpu)?, [color, depth, resolved_view]);
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(render_pass)
            .attachments(&views)
            .width(SIZE.width)
            .height(SIZE.height)
            .layers(1);
        // SAFETY: the views match the pass's attachments.
        let framebuffer =
            unsafe { gpu.own(gpu.device.create_framebuffer(&info, None), ash::Device::destroy_framebuffer) }?;
        Ok(Self { render_pass, framebuffer, resolved })
    }

    /// Records `draw` inside the render pass.
    pub fn pass(
        &self,
        gpu: &Gpu,
        commands: vk::CommandBuffer,
        draw: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let clear = [
            vk::ClearValue { color: vk::ClearColorValue { float32: [0.0, 0.0, 0.0, 1.0] } },
            vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } },
        ];
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(self.render_pass)
            .framebuffer(self.framebuffer)
            .render_area(SIZE.into())
            .clear_values(&clear);
        // SAFETY: `commands` is recording, outside any pass.
        unsafe { gpu.device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE) };
        let outcome = draw();
        // SAFETY: the pass began above.
        unsafe { gpu.device.cmd_end_render_pass(commands) };
        outcome
    }

    /// What the last pass drew.
    pub fn read(&self, gpu: &Gpu) -> Result<RgbaImage> {
        let mut picture = RgbaImage::new(SIZE.width, SIZE.height);
        let (buffer, mapped) = gpu.buffer(&picture, vk::BufferUsageFlags::TRANSFER_DST)?;
        let to_host =
            [vk::MemoryBarrier::default().src_access_mask(A::TRANSFER_WRITE).dst_access_mask(A::HOST_READ)];
        gpu.run(1, |commands, _| {
            let (device, layout) = (&gpu.device, L::TRANSFER_SRC_OPTIMAL);
            // SAFETY: the pass left the image in this layout, and the buffer is as large.
            unsafe {
                device.cmd_copy_image_to_buffer(commands, self.resolved, layout, buffer, &[region(SIZE)]);
                device.cmd_pipeline_barrier(
                    commands,
                    S::TRANSFER,
                    S::HOST,
                    Default::default(),
                    &to_host,
                    &[],
                    &[],
                );
            }
            Ok(())
        })?;
        // SAFETY: the copy has finished, and the buffer is as long as the picture.
        unsafe { mapped.copy_to(picture.as_mut_ptr(), picture.len()) };
        Ok(picture)
    }
}

fn create_render_pass(gpu: &Gpu) -> Result<vk::RenderPass> {
    let multisampled = vk::AttachmentDescription::default()
        .samples(SAMPLES)
        .load_op(vk::AttachmentLoadOp::CLEAR)
        .store_op(vk::AttachmentStoreOp::DONT_CARE);
    let resolved = vk::AttachmentDescription::default()
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::DONT_CARE)
        .store_op(vk::AttachmentStoreOp::STORE);
    let attachments = [
        multisampled.format(COLOR).final_layout(L::COLOR_ATTACHMENT_OPTIMAL),
        multisampled.format(DEPTH).final_layout(L::DEPTH_STENCIL_ATTACHMENT_OPTIMAL),
        resolved.format(COLOR).final_layout(L::TRANSFER_SRC_OPTIMAL),
    ];
    let color = [vk::AttachmentReference { attachment: 0, layout: L::COLOR_ATTACHMENT_OPTIMAL }];
    let depth = vk::AttachmentReference { attachment: 1, layout: L::DEPTH_STENCIL_ATTACHMENT_OPTIMAL };
    let resolve = [vk::AttachmentReference { attachment: 2, layout: L::COLOR_ATTACHMENT_OPTIMAL }];
    let subpasses = [vk::SubpassDescription::default()
        .color_attachments(&color)
        .depth_stencil_attachment(&depth)
        .resolve_attachments(&resolve)];

    let stages = S::COLOR_ATTACHMENT_OUTPUT | S::EARLY_FRAGMENT_TESTS | S::LATE_FRAGMENT_TESTS;
    let writes = A::COLOR_ATTACHMENT_WRITE | A::DEPTH_STENCIL_ATTACHMENT_WRITE;
    let after_drawing = vk::SubpassDependency::default().src_stage_mask(stages).src_access_mask(writes);
    let dependencies = [
        // The frames in flight share the attachments, so each waits for the one before.
        after_drawing.src_subpass(vk::SUBPASS_EXTERNAL).dst_stage_mask(stages).dst_access_mask(writes),
        after_drawing
            .dst_subpass(vk::SUBPASS_EXTERNAL)
            .dst_stage_mask(S::TRANSFER)
            .dst_access_mask(A::TRANSFER_READ),
    ];
    let info = vk::RenderPassCreateInfo::default()
        .attachments(&attachments)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    // SAFETY: every pointer in `info` outlives the call.
    unsafe { gpu.own(gpu.device.create_render_pass(&info, None), ash::Device::destroy_render_pass) }
}
