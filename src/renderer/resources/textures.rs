//! Textures, made from pixels or borrowed from the host.

use ash::vk;
use glam::UVec2;
use slotmap::SlotMap;

use super::formats;
use crate::error::{Error, Result, ensure};
use crate::image::{Codec, ColorSpace, Filter, PixelView, Pixels, Sampling, Storage};
use crate::material::definition::TextureProperties;
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::TextureId;
use crate::renderer::samplers::SamplerMode;
use crate::vulkan::{Access, Image, ImageDesc, ImageUpload};

/// A texture to be made from pixels, with mips.
#[derive(Debug, Clone, Copy)]
pub struct TextureDesc<'a> {
    /// Shown in debuggers and errors.
    pub name: &'a str,
    /// Copied before the call returns.
    pub pixels: &'a Pixels,
    /// The values are sRGB colours, which a linear renderer decodes.
    pub srgb: bool,
    /// Wrapping and filtering.
    pub sampling: Sampling,
}

impl<'a> TextureDesc<'a> {
    /// Colours, for the main slot.
    pub fn color(name: &'a str, pixels: &'a Pixels) -> Self {
        Self { srgb: true, ..Self::data(name, pixels) }
    }

    /// Numbers that are never decoded: a flow map, noise or normals.
    pub fn data(name: &'a str, pixels: &'a Pixels) -> Self {
        Self { name, pixels, srgb: false, sampling: Sampling::default() }
    }
}

/// A 2D image view that the host owns. Its top row is v = 1.
#[derive(Debug, Clone, Copy)]
pub struct HostTexture {
    /// Its image is in `SHADER_READ_ONLY_OPTIMAL` whenever flowmat's commands run.
    pub view: vk::ImageView,
    /// The view's format. In a linear renderer, 8-bit colours need an sRGB one.
    pub format: vk::Format,
    /// Wrapping and filtering.
    pub sampling: Sampling,
}

impl HostTexture {
    /// One that repeats and filters linearly.
    pub fn new(view: vk::ImageView, format: vk::Format) -> Self {
        Self { view, format, sampling: Sampling::default() }
    }
}

pub fn describe_pixels(pixels: PixelView, is_srgb: bool, color_space: ColorSpace) -> TextureProperties {
    // In a gamma renderer and for floats, `is_srgb` has no effect, so hosts may leave it false for colours.
    let is_data = !is_srgb && color_space == ColorSpace::Linear && !pixels.is_float();
    let is_signed = matches!(pixels.storage, Storage::Blocks { codec: Codec::Bc5Signed, .. });
    TextureProperties { is_coarse: pixels.is_coarse(), is_data, is_signed }
}

pub struct Texture {
    pub view: vk::ImageView,
    pub sampler: vk::Sampler,
    pub sampling: Sampling,
    /// `None` for the host's.
    pub image: Option<Image>,
    pub properties: TextureProperties,
    /// Shaders read its values decoded from sRGB.
    is_srgb_decoded: bool,
    /// What `formats::select_format` gave for its pixels, if it was made from any.
    source_format: Option<vk::Format>,
    pub use_count: usize,
}

pub struct Textures {
    pub entries: SlotMap<TextureId, Texture>,
    /// Bound for empty slots.
    pub white: TextureId,
    /// The textures whose contents changed since the last prepared frame, possibly with repeats.
    pub modified: Vec<TextureId>,
    /// The sum of `Texture::count_widened_texels`.
    widened_texel_count: u64,
}

impl Texture {
    fn from_view(device: &mut RenderDevice, view: vk::ImageView, sampling: Sampling) -> Result<Self> {
        Ok(Self {
            view,
            sampler: device.samplers.get_or_create(sampling, SamplerMode::Full)?,
            sampling,
            image: None,
            properties: TextureProperties { is_coarse: true, is_data: false, is_signed: false },
            is_srgb_decoded: false,
            source_format: None,
            use_count: 0,
        })
    }

    pub fn from_image(device: &mut RenderDevice, image: Image, sampling: Sampling) -> Result<Self> {
        let texture = Self::from_view(device, *image.view, sampling)?;
        Ok(Self { image: Some(image), ..texture })
    }

    pub fn descriptor(&self) -> vk::DescriptorImageInfo {
        vk::DescriptorImageInfo {
            image_view: self.view,
            sampler: self.sampler,
            image_layout: Access::SAMPLED.layout,
        }
    }

    /// Returns the descriptor for a compute shader that selects the mip level itself.
    pub fn create_isotropic_descriptor(&self, device: &mut RenderDevice) -> Result<vk::DescriptorImageInfo> {
        Ok(self.descriptor().sampler(device.samplers.get_or_create(self.sampling, SamplerMode::Isotropic)?))
    }

    /// Zero unless `formats::select_storage_format` chose another format for it.
    fn count_widened_texels(&self) -> u64 {
        match (&self.image, self.source_format) {
            (Some(image), Some(format)) if image.format != format => {
                image.levels.size.as_u64vec2().element_product()
            }
            _ => 0,
        }
    }

    /// The longer side in texels; unknown for the host's.
    pub fn max_side(&self) -> Option<u32> {
        Some(self.image.as_ref()?.levels.size.max_element())
    }
}

impl Textures {
    pub fn new(device: &mut RenderDevice) -> Result<Self> {
        let mut textures = Self {
            entries: SlotMap::default(),
            white: TextureId::default(),
            modified: vec![],
            widened_texel_count: 0,
        };
        let pixels = PixelView { size: UVec2::ONE, storage: Storage::U8, bytes: &[255; 4] };
        textures.white = textures.add(device, "flowmat white", pixels, false, Sampling::default())?;
        textures.entries[textures.white].use_count = 1;
        Ok(textures)
    }

    pub fn add(
        &mut self,
        device: &mut RenderDevice,
        name: &str,
        pixels: PixelView,
        is_srgb: bool,
        sampling: Sampling,
    ) -> Result<TextureId> {
        let is_linear_renderer = device.color_space == ColorSpace::Linear;
        let is_srgb_decoded = is_srgb && is_linear_renderer;
        let source_format = formats::select_format(&device.context, pixels, is_srgb_decoded);
        let texel_count = self.widened_texel_count + pixels.size.as_u64vec2().element_product();
        let format = formats::select_storage_format(&device.context, source_format, texel_count);
        let desc = ImageDesc::new(name, pixels.size, format, vk::ImageUsageFlags::SAMPLED);
        let desc = match pixels.storage {
            Storage::Blocks { levels, .. } if formats::is_compressed(format) => {
                ImageDesc { levels, usage: desc.usage | vk::ImageUsageFlags::TRANSFER_DST, ..desc }
            }
            _ => desc.with_mips(),
        };
        let image = Image::new(&device.context, &desc)?;
        let mip_chain = image.levels;
        let mut texture = Texture::from_image(device, image, sampling)?;
        texture.is_srgb_decoded = is_srgb_decoded;
        texture.source_format = Some(source_format);
        texture.properties = describe_pixels(pixels, is_srgb, device.color_space);
        let (source, level_offsets) =
            formats::stage_pixels(&mut device.uploads, pixels, format, is_srgb_decoded)?;
        device.uploads.write_image(ImageUpload { image: mip_chain, source, level_offsets, region: None });
        self.widened_texel_count += texture.count_widened_texels();
        Ok(self.entries.insert(texture))
    }

    pub fn add_host_texture(
        &mut self,
        device: &mut RenderDevice,
        host_texture: &HostTexture,
    ) -> Result<TextureId> {
        let &HostTexture { view, format, sampling } = host_texture;
        ensure!(view != vk::ImageView::null(), Invalid, "the host's image view is null");
        formats::ensure_float(format)?;
        let required_features = match sampling.filter {
            Filter::Point => vk::FormatFeatureFlags::SAMPLED_IMAGE,
            _ => vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR,
        };
        ensure!(
            device.context.supports(format, required_features),
            Unsupported,
            "this device cannot filter {format:?}"
        );
        let mut texture = Texture::from_view(device, view, sampling)?;
        texture.properties.is_coarse = formats::is_coarse(format);
        texture.properties.is_signed = format!("{format:?}").contains("SNORM");
        Ok(self.entries.insert(texture))
    }

    pub fn update(
        &mut self,
        device: &mut RenderDevice,
        id: TextureId,
        origin: UVec2,
        pixels: PixelView,
    ) -> Result<()> {
        let texture = self.get(id)?;
        let Some(image) = &texture.image else {
            return Err(Error::Invalid("a host's texture is updated by the host".into()));
        };
        let size = image.levels.size;
        let end = origin.saturating_add(pixels.size);
        ensure!(
            end.cmple(size).all(),
            Invalid,
            "the region from {origin} to {end} reaches outside the texture, which is {}x{}",
            size.x,
            size.y
        );
        ensure!(!formats::is_compressed(image.format), Invalid, "a compressed texture cannot be updated");
        let format = formats::select_format(&device.context, pixels, texture.is_srgb_decoded);
        let expected = texture.source_format.unwrap_or(image.format);
        ensure!(
            format == expected,
            Invalid,
            "the precision of the pixels gives {format:?}; expected the texture's {expected:?}"
        );
        let (source, level_offsets) =
            formats::stage_pixels(&mut device.uploads, pixels, image.format, texture.is_srgb_decoded)?;
        let region = Some(origin..end);
        device.uploads.write_image(ImageUpload { image: image.levels, source, level_offsets, region });
        self.mark_modified(id)
    }

    pub fn mark_modified(&mut self, id: TextureId) -> Result<()> {
        self.get(id)?;
        self.modified.push(id);
        Ok(())
    }

    pub fn remove(&mut self, device: &mut RenderDevice, id: TextureId) -> Result<()> {
        if self.get(id)?.use_count > 0 {
            return Err(Error::InUse("texture"));
        }
        self.widened_texel_count -= self.entries[id].count_widened_texels();
        device.deletion_queue.push(self.entries.remove(id));
        Ok(())
    }

    pub fn get(&self, id: TextureId) -> Result<&Texture> {
        self.entries.get(id).ok_or(Error::Stale("texture"))
    }

    pub fn get_or_white(&self, id: Option<TextureId>) -> &Texture {
        &self.entries[id.unwrap_or(self.white)]
    }

    /// Counts one use fewer of `old` and one more of `new`.
    pub fn transfer_use(&mut self, old: Option<TextureId>, new: Option<TextureId>) {
        if let Some(old) = old {
            self.entries[old].use_count -= 1;
        }
        if let Some(new) = new {
            self.entries[new].use_count += 1;
        }
    }

    /// Lists the images that uploads may be queued for.
    pub fn list_images(&self) -> impl Iterator<Item = vk::Image> {
        self.entries.values().flat_map(|texture| &texture.image).map(|image| image.levels.image)
    }
}
