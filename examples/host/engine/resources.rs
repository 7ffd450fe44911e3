//! Buffers and images, each with memory of its own.

use ash::vk::{self, AccessFlags as A, ImageLayout as L, PipelineStageFlags as S};

use super::Result;
use super::gpu::Gpu;

#[derive(Clone, Copy)]
pub struct Texture {
    pub view: vk::ImageView,
    pub format: vk::Format,
}

impl Gpu {
    fn memory(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> Result<vk::DeviceMemory> {
        // SAFETY: a plain query.
        let types =
            unsafe { self.instance.get_physical_device_memory_properties(self.physical) }.memory_types;
        let fits = |&index: &usize| {
            needs.memory_type_bits >> index & 1 == 1 && types[index].property_flags.contains(flags)
        };
        let index = (0..types.len()).find(fits).ok_or("the device has no suitable memory")?;
        let info =
            vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index as u32);
        // SAFETY: the type is one of the device's.
        unsafe { self.own(self.device.allocate_memory(&info, None), ash::Device::free_memory) }
    }

    /// A buffer that holds `bytes`, and where it stays mapped.
    pub fn buffer(&self, bytes: &[u8], usage: vk::BufferUsageFlags) -> Result<(vk::Buffer, *const u8)> {
        let info = vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage);
        let mappable = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the memory is new, mappable and at least as long as `bytes`.
        unsafe {
            let buffer = self.own(self.device.create_buffer(&info, None), ash::Device::destroy_buffer)?;
            let memory = self.memory(self.device.get_buffer_memory_requirements(buffer), mappable)?;
            self.device.bind_buffer_memory(buffer, memory, 0)?;
            let mapped = self.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
            mapped.copy_from(bytes.as_ptr(), bytes.len());
            Ok((buffer, mapped))
        }
    }

    pub fn image(
        &self,
        size: vk::Extent2D,
        format: vk::Format,
        samples: vk::SampleCountFlags,
        usage: vk::ImageUsageFlags,
    ) -> Result<(vk::Image, vk::ImageView)> {
        // SAFETY: a plain query.
        let limit = unsafe { self.instance.get_physical_device_properties(self.physical) }
            .limits
            .max_image_dimension2_d;
        if size.width.max(size.height) > limit {
            return Err(format!("this device takes images of up to {limit} texels a side").into());
        }
        let info = vk::ImageCreateInfo {
            mip_levels: 1,
            array_layers: 1,
            format,
            samples,
            usage,
            ..Default::default()
        }
        .image_type(vk::ImageType::TYPE_2D)
        .extent(size.into());
        let is_depth = usage.contains(vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT);
        let view = vk::ImageViewCreateInfo::default()
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(format)
            .subresource_range(whole(if is_depth {
                vk::ImageAspectFlags::DEPTH
            } else {
                vk::ImageAspectFlags::COLOR
            }));
        // SAFETY: the descriptions are complete, and the memory is new and fits the image.
        unsafe {
            let image = self.own(self.device.create_image(&info, None), ash::Device::destroy_image)?;
            let needs = self.device.get_image_memory_requirements(image);
            self.device.bind_image_memory(
                image,
                self.memory(needs, vk::MemoryPropertyFlags::DEVICE_LOCAL)?,
                0,
            )?;
            let view = self.device.create_image_view(&view.image(image), None);
            Ok((image, self.own(view, ash::Device::destroy_image_view)?))
        }
    }

    /// Uploads pixels, and leaves them ready for fragment shaders.
    pub fn texture(&self, pixels: &image::RgbaImage, format: vk::Format) -> Result<Texture> {
        let size = vk::Extent2D { width: pixels.width(), height: pixels.height() };
        let usage = vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST;
        let (image, view) = self.image(size, format, vk::SampleCountFlags::TYPE_1, usage)?;
        let (staging, _) = self.buffer(pixels, vk::BufferUsageFlags::TRANSFER_SRC)?;
        let new = (S::TOP_OF_PIPE, A::empty(), L::UNDEFINED);
        let copying = (S::TRANSFER, A::TRANSFER_WRITE, L::TRANSFER_DST_OPTIMAL);
        let sampled = (S::FRAGMENT_SHADER, A::SHADER_READ, L::SHADER_READ_ONLY_OPTIMAL);
        self.run(1, |commands, _| {
            self.transition(commands, image, new, copying);
            // SAFETY: the buffer is as large as the image.
            unsafe {
                self.device.cmd_copy_buffer_to_image(commands, staging, image, copying.2, &[region(size)])
            };
            self.transition(commands, image, copying, sampled);
            Ok(())
        })?;
        Ok(Texture { view, format })
    }

    fn transition(&self, commands: vk::CommandBuffer, image: vk::Image, from: (S, A, L), to: (S, A, L)) {
        let barrier = vk::ImageMemoryBarrier::default()
            .image(image)
            .subresource_range(whole(vk::ImageAspectFlags::COLOR))
            .src_access_mask(from.1)
            .dst_access_mask(to.1)
            .old_layout(from.2)
            .new_layout(to.2);
        // SAFETY: `commands` is recording, outside any pass.
        unsafe {
            self.device.cmd_pipeline_barrier(commands, from.0, to.0, Default::default(), &[], &[], &[barrier])
        }
    }
}

fn whole(aspect_mask: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange { aspect_mask, level_count: 1, layer_count: 1, ..Default::default() }
}

/// A copy between a whole colour image and a tightly packed buffer.
pub fn region(size: vk::Extent2D) -> vk::BufferImageCopy {
    let layer = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR).layer_count(1);
    vk::BufferImageCopy::default().image_subresource(layer).image_extent(size.into())
}
