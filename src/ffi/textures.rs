//! Textures, from pixels or from the host's image views.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use ash::vk::{Format as VkFormat, ImageView as VkImageView};

use super::arguments::{array, choose, known_format, label, required};
use super::registry::{FlowmatRenderer, modify_renderer, modify_renderer_into};
use super::status::FlowmatResult;
use crate::Result;
use crate::error::ensure;
use crate::image::{Filter, PixelView, Sampling, Storage, Wrap};
use crate::renderer::HostTexture;

/// Names a texture of one renderer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatTexture {
    /// Zero is null.
    pub id: u64,
}

/// The type of each of a texel's four channels.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FlowmatPrecision {
    /// `uint8_t`, 0 to 255.
    FlowmatPrecisionU8,
    /// `uint16_t`, 0 to 65535.
    FlowmatPrecisionU16,
    /// `float`. Colours are taken to be linear already.
    FlowmatPrecisionF32,
}

/// What a texture shows outside 0 to 1.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FlowmatWrap {
    /// Itself again.
    FlowmatWrapRepeat,
    /// Its edge.
    FlowmatWrapClamp,
    /// Itself, reflected.
    FlowmatWrapMirror,
}

/// How a texture is read between its texels.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FlowmatFilter {
    /// Blends texels and mips, anisotropically where that is enabled.
    FlowmatFilterLinear,
    /// Blends texels of the nearest mip.
    FlowmatFilterBilinear,
    /// Takes the nearest texel of the nearest mip.
    FlowmatFilterPoint,
}

/// How a texture is sampled. Zeroed, it repeats and filters linearly.
#[repr(C)]
pub struct FlowmatSampling {
    /// Along u.
    pub wrap_u: MaybeUninit<FlowmatWrap>,
    /// Along v.
    pub wrap_v: MaybeUninit<FlowmatWrap>,
    /// Between texels.
    pub filter: MaybeUninit<FlowmatFilter>,
}

/// An image in your memory: red, green, blue and straight alpha, top row first, with no padding.
#[repr(C)]
pub struct FlowmatPixels {
    /// In texels.
    pub width: u32,
    /// In texels.
    pub height: u32,
    /// The type of a channel.
    pub precision: MaybeUninit<FlowmatPrecision>,
    /// The texels.
    pub data: *const c_void,
    /// Bytes at `data`: exactly width * height * 4 * the size of a channel.
    pub size: usize,
}

/// A texture to be made from pixels.
#[repr(C)]
pub struct FlowmatTextureDesc {
    /// Shown in debuggers and errors. May be null.
    pub name: *const c_char,
    /// The image.
    pub pixels: FlowmatPixels,
    /// Set it for colours. Leave it false for flow maps, noise and other data.
    pub srgb: bool,
    /// Wrapping and filtering.
    pub sampling: FlowmatSampling,
}

/// A single-sampled 2D image view of yours, with sampled usage. Its top row is v = 1.
#[repr(C)]
pub struct FlowmatHostTextureDesc {
    /// Its image is in `SHADER_READ_ONLY_OPTIMAL` whenever flowmat's commands run.
    pub view: VkImageView,
    /// The view's format. In a linear renderer, 8-bit colours want an sRGB one.
    pub format: VkFormat,
    /// Wrapping and filtering.
    pub sampling: FlowmatSampling,
}

impl FlowmatSampling {
    pub(super) fn read(&self) -> Result<Sampling> {
        use {FlowmatFilter::*, FlowmatWrap::*};
        let wraps = [
            (FlowmatWrapRepeat, Wrap::Repeat),
            (FlowmatWrapClamp, Wrap::Clamp),
            (FlowmatWrapMirror, Wrap::Mirror),
        ];
        let filters = [
            (FlowmatFilterLinear, Filter::Linear),
            (FlowmatFilterBilinear, Filter::Bilinear),
            (FlowmatFilterPoint, Filter::Point),
        ];
        Ok(Sampling {
            wrap: [choose(self.wrap_u, "wrap_u", &wraps)?, choose(self.wrap_v, "wrap_v", &wraps)?],
            filter: choose(self.filter, "filter", &filters)?,
        })
    }
}

impl FlowmatPixels {
    /// # Safety
    /// `data` is null or points to `size` bytes.
    pub(super) unsafe fn read(&self) -> Result<PixelView<'_>> {
        use FlowmatPrecision::*;
        let &Self { width, height, precision, data, size } = self;
        let storages = [
            (FlowmatPrecisionU8, (Storage::U8, 4)),
            (FlowmatPrecisionU16, (Storage::U16, 8)),
            (FlowmatPrecisionF32, (Storage::F32, 16)),
        ];
        let (storage, texel_size) = choose(precision, "precision", &storages)?;
        let needed = u128::from(width) * u128::from(height) * texel_size;
        ensure!(
            size as u128 == needed,
            Invalid,
            "{width}x{height} texels take {needed} bytes, but `size` is {size}"
        );
        ensure!(size > 0, Invalid, "an image cannot have a size of {width}x{height}");
        // SAFETY: passed on to the caller.
        let bytes = unsafe { array(data.cast::<u8>(), size, "data") }?;
        Ok(PixelView { size: glam::uvec2(width, height), storage, bytes })
    }
}

/// Makes a texture, with mips, from pixels. An image over the device's size limit is refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_texture(
    renderer: FlowmatRenderer,
    desc: Option<&FlowmatTextureDesc>,
    texture: Option<&mut MaybeUninit<FlowmatTexture>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, texture, |entry| {
        let desc = required(desc, "desc")?;
        // SAFETY: the header asks this of the host.
        let (name, pixels) = unsafe { (label(desc.name, "flowmat texture"), desc.pixels.read()?) };
        let key = entry.renderer.add_texture_from(&name, pixels, desc.srgb, desc.sampling.read()?)?;
        Ok(FlowmatTexture { id: entry.ids.id(key) })
    })
}

/// Uses one of your images as a texture. The view must stay valid until the texture is removed
/// and the frame then being recorded has finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_host_texture(
    renderer: FlowmatRenderer,
    desc: Option<&FlowmatHostTextureDesc>,
    texture: Option<&mut MaybeUninit<FlowmatTexture>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, texture, |entry| {
        let desc = required(desc, "desc")?;
        let host = HostTexture {
            view: desc.view,
            format: known_format(desc.format)?,
            sampling: desc.sampling.read()?,
        };
        // SAFETY: the header asks this of the host.
        let key = unsafe { entry.renderer.add_host_texture(&host) }?;
        Ok(FlowmatTexture { id: entry.ids.id(key) })
    })
}

/// Replaces the part of a texture whose top left texel is (x, y), and renews its mips. The pixels
/// must have the texture's own precision.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_update_texture(
    renderer: FlowmatRenderer,
    texture: FlowmatTexture,
    x: u32,
    y: u32,
    pixels: Option<&FlowmatPixels>,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        // SAFETY: the header asks this of the host.
        let pixels = unsafe { required(pixels, "pixels")?.read() }?;
        entry.renderer.update_texture_from(entry.ids.key(texture.id), [x, y], pixels)
    })
}

/// Tells that the contents of a texture of yours changed. The next flowmat_prepare reads it again
/// for the materials that are steady or are rivers.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_touch_texture(renderer: FlowmatRenderer, texture: FlowmatTexture) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.touch_texture(entry.ids.key(texture.id)))
}

/// Removes a texture that no material uses.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_texture(
    renderer: FlowmatRenderer,
    texture: FlowmatTexture,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.remove_texture(entry.ids.key(texture.id)))
}
