//! The host's images, and the render pass that draws to them.

use anyhow::Result;
use flowmat::ash::{self, vk};
use image::RgbaImage;
use peer::scene::BACKGROUND;
use vk::{AccessFlags as A, ImageLayout as L, ImageUsageFlags as U, PipelineStageFlags as S};

use crate::gpu::Gpu;

pub const COLOR: vk::Format = vk::Format::R8G8B8A8_SRGB;
const DEPTH: vk::Format = vk::Format::D32_SFLOAT;

#[derive(Clone, Copy)]
pub struct Image {
    pub handle: vk::Image,
    format: vk::Format,
    size: vk::Extent2D,
}

impl Image {
    pub fn new(gpu: &Gpu, size: vk::Extent2D, format: vk::Format, usage: U) -> Result<Self> {
        let info =
            vk::ImageCreateInfo { mip_levels: 1, array_layers: 1, format, usage, ..Default::default() }
                .image_type(vk::ImageType::TYPE_2D)
                .samples(vk::SampleCountFlags::TYPE_1)
                .extent(size.into());
        // SAFETY: the description is complete, and the memory is new and fits the image.
        unsafe {
            let handle = gpu.own(gpu.device.create_image(&info, None), ash::Device::destroy_image)?;
            let needs = gpu.device.get_image_memory_requirements(handle);
            gpu.device.bind_image_memory(
                handle,
                gpu.memory(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?,
                0,
            )?;
            Ok(Self { handle, format, size })
        }
    }

    fn whole(&self) -> vk::ImageSubresourceRange {
        let aspect_mask =
            if self.format == DEPTH { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        vk::ImageSubresourceRange { aspect_mask, level_count: 1, layer_count: 1, ..Default::default() }
    }

    fn view(&self, gpu: &Gpu) -> Result<vk::ImageView> {
        let info = vk::ImageViewCreateInfo::default()
            .image(self.handle)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(self.format)
            .subresource_range(self.whole());
        // SAFETY: the image has memory.
        unsafe { gpu.own(gpu.device.create_image_view(&info, None), ash::Device::destroy_image_view) }
    }

    /// Copies out an 8-bit colour image that is in `layout`, and leaves it in another.
    pub fn read(&self, gpu: &Gpu, layout: L) -> Result<RgbaImage> {
        let (device, mut screenshot) = (&gpu.device, RgbaImage::new(self.size.width, self.size.height));
        let info = vk::BufferCreateInfo::default()
            .size(screenshot.len() as u64)
            .usage(vk::BufferUsageFlags::TRANSFER_DST);
        let mappable = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the memory is new, mappable and fits the buffer.
        let (buffer, mapped) = unsafe {
            let buffer = gpu.own(device.create_buffer(&info, None), ash::Device::destroy_buffer)?;
            let memory = gpu.memory(device.get_buffer_memory_requirements(buffer), mappable)?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            (buffer, device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>())
        };
        let to_source = vk::ImageMemoryBarrier::default()
            .image(self.handle)
            .subresource_range(self.whole())
            .src_access_mask(A::MEMORY_WRITE)
            .dst_access_mask(A::TRANSFER_READ)
            .old_layout(layout)
            .new_layout(L::TRANSFER_SRC_OPTIMAL);
        let layer =
            vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
        let region = vk::BufferImageCopy::default().image_subresource(layer).image_extent(self.size.into());
        let to_host =
            vk::MemoryBarrier::default().src_access_mask(A::TRANSFER_WRITE).dst_access_mask(A::HOST_READ);
        gpu.submit(|commands| {
            let flags = vk::DependencyFlags::empty();
            // SAFETY: the buffer is as large as the image.
            unsafe {
                device.cmd_pipeline_barrier(
                    commands,
                    S::ALL_COMMANDS,
                    S::TRANSFER,
                    flags,
                    &[],
                    &[],
                    &[to_source],
                );
                device.cmd_copy_image_to_buffer(
                    commands,
                    self.handle,
                    to_source.new_layout,
                    buffer,
                    &[region],
                );
                device.cmd_pipeline_barrier(commands, S::TRANSFER, S::HOST, flags, &[to_host], &[], &[]);
            }
            Ok(())
        })?;
        // SAFETY: the copy has finished, and the buffer is as long as the screenshot.
        unsafe { mapped.copy_to(screenshot.as_mut_ptr(), screenshot.len()) };
        Ok(screenshot)
    }
}

/// sRGB colour and depth, both cleared by the pass.
pub struct Canvas {
    pub render_pass: vk::RenderPass,
    framebuffer: vk::Framebuffer,
    color: Image,
}

impl Canvas {
    pub fn new(gpu: &Gpu, size: vk::Extent2D) -> Result<Self> {
        let color = Image::new(gpu, size, COLOR, U::COLOR_ATTACHMENT | U::TRANSFER_SRC)?;
        let depth = Image::new(gpu, size, DEPTH, U::DEPTH_STENCIL_ATTACHMENT)?;
        let (render_pass, views) = (create_render_pass(gpu)?, [color.view(gpu)?, depth.view(gpu)?]);
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(render_pass)
            .attachments(&views)
            .width(size.width)
            .height(size.height)
            .layers(1);
        // SAFETY: the views match the pass's attachments.
        let framebuffer =
            unsafe { gpu.own(gpu.device.create_framebuffer(&info, None), ash::Device::destroy_framebuffer) }?;
        Ok(Self { render_pass, framebuffer, color })
    }

    /// Records `draw` inside the render pass.
    pub fn pass(
        &self,
        gpu: &Gpu,
        commands: vk::CommandBuffer,
        draw: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let clear = [
            vk::ClearValue { color: vk::ClearColorValue { float32: BACKGROUND } },
            vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } },
        ];
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(self.render_pass)
            .framebuffer(self.framebuffer)
            .render_area(self.color.size.into())
            .clear_values(&clear);
        // SAFETY: `commands` is recording, outside any pass.
        unsafe { gpu.device.cmd_begin_render_pass(commands, &info, vk::SubpassContents::INLINE) };
        let outcome = draw();
        // SAFETY: the pass began above.
        unsafe { gpu.device.cmd_end_render_pass(commands) };
        outcome
    }

    pub fn read(&self, gpu: &Gpu) -> Result<RgbaImage> {
        self.color.read(gpu, L::COLOR_ATTACHMENT_OPTIMAL)
    }
}

/// It needs no dependency, since each frame has finished before the next is recorded.
fn create_render_pass(gpu: &Gpu) -> Result<vk::RenderPass> {
    let color = [vk::AttachmentReference { attachment: 0, layout: L::COLOR_ATTACHMENT_OPTIMAL }];
    let depth = vk::AttachmentReference { attachment: 1, layout: L::DEPTH_STENCIL_ATTACHMENT_OPTIMAL };
    let cleared = vk::AttachmentDescription::default()
        .samples(vk::SampleCountFlags::TYPE_1)
        .load_op(vk::AttachmentLoadOp::CLEAR);
    let attachments = [
        cleared.format(COLOR).store_op(vk::AttachmentStoreOp::STORE).final_layout(color[0].layout),
        cleared.format(DEPTH).store_op(vk::AttachmentStoreOp::DONT_CARE).final_layout(depth.layout),
    ];
    let subpasses =
        [vk::SubpassDescription::default().color_attachments(&color).depth_stencil_attachment(&depth)];
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: every pointer in `info` outlives the call.
    unsafe { gpu.own(gpu.device.create_render_pass(&info, None), ash::Device::destroy_render_pass) }
}
