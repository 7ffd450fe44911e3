use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, FormatFeatureFlags as F};
use glam::UVec2;

use super::context::Context;
use super::host_allocator::MemoryResource;
use super::memory::{Memory, MemoryLocation};
use super::owned::Owned;
use crate::Result;
use crate::error::ensure;

/// The format features that mipmap generation and trilinear filtering require.
pub const MIP_FEATURES: F =
    F::from_raw(F::SAMPLED_IMAGE_FILTER_LINEAR.as_raw() | F::BLIT_SRC.as_raw() | F::BLIT_DST.as_raw());

/// Describes a 2D image.
pub struct ImageDesc<'a> {
    /// The debug name.
    pub name: &'a str,
    /// The size of level 0 in texels.
    pub size: UVec2,
    /// The texel format.
    pub format: vk::Format,
    /// The usage flags.
    pub usage: vk::ImageUsageFlags,
    /// The mip level count.
    pub levels: u32,
    /// The sample count.
    pub samples: vk::SampleCountFlags,
}

impl<'a> ImageDesc<'a> {
    /// One level and one sample.
    pub fn new(name: &'a str, size: UVec2, format: vk::Format, usage: vk::ImageUsageFlags) -> Self {
        Self { name, size, format, usage, levels: 1, samples: vk::SampleCountFlags::TYPE_1 }
    }

    /// With mips down to one texel, and the usage that making them takes.
    pub fn with_mips(self) -> Self {
        let usage = self.usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST;
        Self { levels: MipChain::full_count(self.size), usage, ..self }
    }
}

/// The mip chain of a 2D image, whoever owns it.
#[derive(Debug, Clone, Copy)]
pub struct MipChain {
    /// The Vulkan handle.
    pub image: vk::Image,
    /// The aspect that barriers, copies and views address.
    pub aspect: vk::ImageAspectFlags,
    /// The size of level 0 in texels.
    pub size: UVec2,
    /// The mip level count.
    pub count: u32,
}

impl MipChain {
    /// Describes a colour image.
    pub fn color(image: vk::Image, size: UVec2, count: u32) -> Self {
        Self { image, aspect: vk::ImageAspectFlags::COLOR, size, count }
    }

    /// The level count of a chain that ends at one texel.
    pub fn full_count(size: UVec2) -> u32 {
        size.max_element().max(1).bit_width()
    }

    /// The size of `level` in texels.
    pub fn size_of(&self, level: u32) -> UVec2 {
        (self.size >> level).max(UVec2::ONE)
    }

    /// The size of `level` as a Vulkan extent.
    pub fn extent(&self, level: u32) -> vk::Extent3D {
        let size = self.size_of(level);
        vk::Extent3D { width: size.x, height: size.y, depth: 1 }
    }

    /// The subresource of `level`, for copies.
    pub fn layer(&self, level: u32) -> vk::ImageSubresourceLayers {
        vk::ImageSubresourceLayers::default().aspect_mask(self.aspect).mip_level(level).layer_count(1)
    }

    /// The subresource range of `levels`, for barriers and views.
    pub fn range(&self, levels: Range<u32>) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(self.aspect)
            .base_mip_level(levels.start)
            .level_count(levels.end - levels.start)
            .layer_count(1)
    }

    /// Creates a view of `levels`.
    pub fn view(
        &self,
        context: &Arc<Context>,
        name: &str,
        format: vk::Format,
        levels: Range<u32>,
    ) -> Result<Owned<vk::ImageView>> {
        // One channel shows as grey, as it does from a greyscale file.
        let red = if format == vk::Format::BC4_UNORM_BLOCK {
            vk::ComponentSwizzle::R
        } else {
            vk::ComponentSwizzle::IDENTITY
        };
        let info = vk::ImageViewCreateInfo::default()
            .components(vk::ComponentMapping::default().g(red).b(red))
            .image(self.image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(format)
            .subresource_range(self.range(levels));
        Owned::new(context, name, &info)
    }
}

/// A 2D image with its memory and a view of all its levels.
pub struct Image {
    /// A view of all levels.
    pub view: Owned<vk::ImageView>,
    _image: Owned<vk::Image>,
    _memory: Memory,
    /// The handle, size and level count.
    pub levels: MipChain,
    /// The texel format.
    pub format: vk::Format,
}

impl Image {
    /// Creates an optimally tiled image in device-local memory.
    pub fn new(context: &Arc<Context>, desc: &ImageDesc) -> Result<Self> {
        Self::with_layers(context, desc, 1)
    }

    /// Like [`new`](Self::new), for an array image. `view` and `levels` address its first layer.
    pub fn with_layers(context: &Arc<Context>, desc: &ImageDesc, layer_count: u32) -> Result<Self> {
        let &ImageDesc { name, size, format, usage, levels, samples } = desc;
        let limit = context.limits.max_image_dimension2_d;
        ensure!(
            size.min_element() > 0 && size.max_element() <= limit,
            Unsupported,
            "{name}: a size of {}x{} is outside this device's range of 1 to {limit} a side",
            size.x,
            size.y
        );
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(vk::Extent3D { width: size.x, height: size.y, depth: 1 })
            .mip_levels(levels)
            .array_layers(layer_count)
            .samples(samples)
            .usage(usage);
        let image = Owned::<vk::Image>::new(context, name, &info)?;
        // SAFETY: the image was just created on this device.
        let memory =
            unsafe { Memory::bind(context, name, MemoryResource::Image(*image), MemoryLocation::Device) }?;
        let aspect = match format {
            vk::Format::D16_UNORM | vk::Format::X8_D24_UNORM_PACK32 | vk::Format::D32_SFLOAT => {
                vk::ImageAspectFlags::DEPTH
            }
            _ => vk::ImageAspectFlags::COLOR,
        };
        let levels = MipChain { image: *image, aspect, size, count: levels };
        let view = levels.view(context, name, format, 0..levels.count)?;
        Ok(Self { view, _image: image, _memory: memory, levels, format })
    }
}
