//! The host's own buffers and images, and images on their way in and out of them.

use ash::vk;

use super::Host;
use crate::support::test_image::TestImage;

#[derive(Clone, Copy)]
pub struct Image {
    pub image: vk::Image,
    pub view: vk::ImageView,
    pub format: vk::Format,
    pub extent: vk::Extent2D,
    /// The array layer that is read or overwritten.
    pub layer: u32,
}

impl Host {
    pub(super) fn allocate_memory(
        &mut self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
    ) -> vk::DeviceMemory {
        let types =
            unsafe { self.instance.get_physical_device_memory_properties(self.physical_device) }.memory_types;
        let fits = |&index: &u32| {
            needs.memory_type_bits >> index & 1 == 1 && types[index as usize].property_flags.contains(flags)
        };
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index((0..32).find(fits).unwrap());
        self.track_handle(unsafe { self.device.allocate_memory(&info, None) }, ash::Device::free_memory)
    }

    /// A mapped buffer that holds `bytes`.
    pub fn buffer(&mut self, bytes: &[u8], usage: vk::BufferUsageFlags) -> (vk::Buffer, *const u8) {
        let info = vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage);
        let buffer =
            self.track_handle(unsafe { self.device.create_buffer(&info, None) }, ash::Device::destroy_buffer);
        let mappable = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let memory =
            self.allocate_memory(unsafe { self.device.get_buffer_memory_requirements(buffer) }, mappable);
        unsafe {
            self.device.bind_buffer_memory(buffer, memory, 0).unwrap();
            let mapped =
                self.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default()).unwrap().cast::<u8>();
            mapped.copy_from(bytes.as_ptr(), bytes.len());
            (buffer, mapped)
        }
    }

    pub fn create_image(
        &mut self,
        size: (usize, usize),
        levels: u32,
        format: vk::Format,
        usage: vk::ImageUsageFlags,
    ) -> Image {
        self.create_layered_image(size, levels, None, format, usage)
    }

    /// With a `layer_count`, the view is an array.
    pub fn create_layered_image(
        &mut self,
        (width, height): (usize, usize),
        levels: u32,
        layer_count: Option<u32>,
        format: vk::Format,
        usage: vk::ImageUsageFlags,
    ) -> Image {
        let extent = vk::Extent2D { width: width as u32, height: height as u32 };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(extent.into())
            .mip_levels(levels)
            .array_layers(layer_count.unwrap_or(1))
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(
                usage
                    | vk::ImageUsageFlags::SAMPLED
                    | vk::ImageUsageFlags::TRANSFER_SRC
                    | vk::ImageUsageFlags::TRANSFER_DST,
            );
        let image =
            self.track_handle(unsafe { self.device.create_image(&info, None) }, ash::Device::destroy_image);
        let memory = self
            .allocate_memory(unsafe { self.device.get_image_memory_requirements(image) }, Default::default());
        unsafe { self.device.bind_image_memory(image, memory, 0) }.unwrap();
        let aspect = match format {
            vk::Format::D32_SFLOAT | vk::Format::D32_SFLOAT_S8_UINT => vk::ImageAspectFlags::DEPTH,
            _ => vk::ImageAspectFlags::COLOR,
        };
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect)
            .level_count(levels)
            .layer_count(layer_count.unwrap_or(1));
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(layer_count.map_or(vk::ImageViewType::TYPE_2D, |_| vk::ImageViewType::TYPE_2D_ARRAY))
            .format(format)
            .subresource_range(range);
        let view = self.track_handle(
            unsafe { self.device.create_image_view(&info, None) },
            ash::Device::destroy_image_view,
        );
        Image { image, view, format, extent, layer: 0 }
    }

    /// Copies between a buffer and a level of an image, which ends up ready to be sampled.
    fn transfer(&mut self, image: Image, level: u32, buffer: vk::Buffer, upload: bool) {
        use vk::ImageLayout as Layout;
        let aspect = vk::ImageAspectFlags::COLOR;
        let region = [vk::BufferImageCopy::default()
            .image_subresource(
                vk::ImageSubresourceLayers::default()
                    .aspect_mask(aspect)
                    .mip_level(level)
                    .base_array_layer(image.layer)
                    .layer_count(1),
            )
            .image_extent(vk::Extent3D {
                width: image.extent.width >> level,
                height: image.extent.height >> level,
                depth: 1,
            })];
        self.frame(0.0, |device, commands, _| unsafe {
            let (all, access) = (
                vk::PipelineStageFlags::ALL_COMMANDS,
                vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE,
            );
            let change = |old_layout, new_layout| {
                let range = vk::ImageSubresourceRange::default()
                    .aspect_mask(aspect)
                    .base_mip_level(level)
                    .level_count(1)
                    .base_array_layer(image.layer)
                    .layer_count(1);
                let barrier = vk::ImageMemoryBarrier { old_layout, new_layout, ..Default::default() }
                    .src_access_mask(access)
                    .dst_access_mask(access)
                    .image(image.image)
                    .subresource_range(range);
                device.cmd_pipeline_barrier(commands, all, all, Default::default(), &[], &[], &[barrier]);
            };
            let layout = if upload { Layout::TRANSFER_DST_OPTIMAL } else { Layout::TRANSFER_SRC_OPTIMAL };
            if upload {
                change(Layout::UNDEFINED, layout);
                device.cmd_copy_buffer_to_image(commands, buffer, image.image, layout, &region);
            } else {
                change(Layout::SHADER_READ_ONLY_OPTIMAL, layout);
                device.cmd_copy_image_to_buffer(commands, image.image, layout, buffer, &region);
            }
            change(layout, Layout::SHADER_READ_ONLY_OPTIMAL);
        });
        self.wait_idle();
    }

    /// An image of the host's own that holds the image.
    pub fn upload(&mut self, contents: &TestImage, format: vk::Format) -> Image {
        let image = self.create_image((contents.width, contents.height), 1, format, Default::default());
        self.overwrite(image, contents);
        image
    }

    pub fn overwrite(&mut self, image: Image, contents: &TestImage) {
        let (buffer, _) = self.buffer(&contents.to_bytes(), vk::BufferUsageFlags::TRANSFER_SRC);
        self.transfer(image, 0, buffer, true);
    }

    /// The stored values of one level of an RGBA image of bytes or half floats.
    pub fn read(&mut self, image: Image, level: u32) -> TestImage {
        let (width, height) =
            ((image.extent.width >> level) as usize, (image.extent.height >> level) as usize);
        let halves = image.format == vk::Format::R16G16B16A16_SFLOAT;
        let size = width * height * if halves { 8 } else { 4 };
        let (buffer, mapped) = self.buffer(&vec![0; size], vk::BufferUsageFlags::TRANSFER_DST);
        self.transfer(image, level, buffer, false);
        let bytes = unsafe { std::slice::from_raw_parts(mapped, size) };
        if !halves {
            return TestImage::from_bytes(width, height, bytes);
        }
        let texels =
            bytemuck::cast_slice::<_, [half::f16; 4]>(bytes).iter().map(|texel| texel.map(f64::from).into());
        TestImage { width, height, texels: texels.collect() }
    }
}
