//! A cube map of the host's.

use ash::vk;
use glam::Vec3;

use super::Host;

impl Host {
    /// A cube whose faces +X, -X, +Y, -Y, +Z and -Z each have one colour, ready to be sampled.
    pub fn create_cube(&mut self, face_colors: [Vec3; 6]) -> vk::ImageView {
        let format = vk::Format::R16G16B16A16_SFLOAT;
        let info = vk::ImageCreateInfo::default()
            .flags(vk::ImageCreateFlags::CUBE_COMPATIBLE)
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width: 32, height: 32, depth: 1 })
            .mip_levels(1)
            .array_layers(6)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::SAMPLED | vk::ImageUsageFlags::TRANSFER_DST);
        let image =
            self.track_handle(unsafe { self.device.create_image(&info, None) }, ash::Device::destroy_image);
        let requirements = unsafe { self.device.get_image_memory_requirements(image) };
        let memory = self.allocate_memory(requirements, vk::MemoryPropertyFlags::empty());
        unsafe { self.device.bind_image_memory(image, memory, 0) }.unwrap();

        let range =
            vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR).level_count(1);
        let transfer_layout = vk::ImageLayout::TRANSFER_DST_OPTIMAL;
        self.frame(0.0, |device, commands, _| unsafe {
            let transition = |old_layout, new_layout| {
                let stages = vk::PipelineStageFlags::ALL_COMMANDS;
                let barrier = vk::ImageMemoryBarrier { old_layout, new_layout, ..Default::default() }
                    .src_access_mask(vk::AccessFlags::MEMORY_WRITE)
                    .dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE)
                    .image(image)
                    .subresource_range(range.layer_count(6));
                device.cmd_pipeline_barrier(
                    commands,
                    stages,
                    stages,
                    Default::default(),
                    &[],
                    &[],
                    &[barrier],
                );
            };
            transition(vk::ImageLayout::UNDEFINED, transfer_layout);
            for (layer, color) in (0..).zip(face_colors) {
                let color = vk::ClearColorValue { float32: color.extend(1.0).into() };
                let ranges = [range.base_array_layer(layer).layer_count(1)];
                device.cmd_clear_color_image(commands, image, transfer_layout, &color, &ranges);
            }
            transition(transfer_layout, vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL);
        });
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::CUBE)
            .format(format)
            .subresource_range(range.layer_count(6));
        self.track_handle(
            unsafe { self.device.create_image_view(&info, None) },
            ash::Device::destroy_image_view,
        )
    }
}
