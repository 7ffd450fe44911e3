//! Decoded images, and per-texel operations that keep their precision.

use glam::{UVec2, Vec4};

use super::validation::allocate_zeroed;
use crate::material::{Pixels, Texels};
use crate::parallel;
use crate::scene::error::Problem;

/// A decoder's result.
pub struct DecodedImage {
    pub pixels: Pixels,
    /// Whether the file declares that its colours are multiplied by alpha.
    pub is_premultiplied: bool,
}

/// The type of one channel of [`Texels`].
pub trait Sample: bytemuck::Pod + Send + Sync {
    const ONE: Self;
    /// Integers map to 0..=1.
    fn to_normalized(self) -> f32;
    /// Integers round and saturate.
    fn from_normalized(value: f32) -> Self;
    fn into_texels(texels: Vec<[Self; 4]>) -> Texels;
}

macro_rules! impl_integer_sample {
    ($type:ty, $variant:path) => {
        impl Sample for $type {
            const ONE: Self = Self::MAX;

            fn to_normalized(self) -> f32 {
                f32::from(self) / f32::from(Self::MAX)
            }

            fn from_normalized(value: f32) -> Self {
                (value * f32::from(Self::MAX) + 0.5) as Self
            }

            fn into_texels(texels: Vec<[Self; 4]>) -> Texels {
                $variant(texels)
            }
        }
    };
}
impl_integer_sample!(u8, Texels::U8);
impl_integer_sample!(u16, Texels::U16);

impl Sample for f32 {
    const ONE: Self = 1.0;

    fn to_normalized(self) -> f32 {
        self
    }

    fn from_normalized(value: f32) -> Self {
        value
    }

    fn into_texels(texels: Vec<[Self; 4]>) -> Texels {
        Texels::F32(texels)
    }
}

pub fn count_texels(size: UVec2) -> u64 {
    size.as_u64vec2().element_product()
}

pub fn allocate_texels<T: Sample>(size: UVec2) -> Result<Vec<[T; 4]>, Problem> {
    allocate_zeroed(count_texels(size) as usize)
}

pub fn create_pixels<T: Sample>(size: UVec2, texels: Vec<[T; 4]>) -> Result<Pixels, Problem> {
    Ok(Pixels::new(size.x, size.y, T::into_texels(texels))?)
}

/// Builds an image of `size` whose texel at `position` is `convert` of the texel of `pixels` at
/// `to_source(position)`. Compressed data is decompressed.
pub fn remap_texels(
    pixels: &Pixels,
    size: UVec2,
    to_source: impl Fn(UVec2) -> UVec2 + Sync,
    convert: impl Fn(Vec4) -> Vec4 + Sync,
) -> Result<Pixels, Problem> {
    let source_width = pixels.size().x as usize;
    let to_index = |position| {
        let source = to_source(position);
        source.y as usize * source_width + source.x as usize
    };
    match pixels.decompressed().texels() {
        Texels::U8(texels) => remap_samples(texels, size, to_index, convert),
        Texels::U16(texels) => remap_samples(texels, size, to_index, convert),
        Texels::F32(texels) => remap_samples(texels, size, to_index, convert),
        Texels::Blocks { .. } => unreachable!("`decompressed` returns plain texels"),
    }
}

fn remap_samples<T: Sample>(
    source: &[[T; 4]],
    size: UVec2,
    to_index: impl Fn(UVec2) -> usize + Sync,
    convert: impl Fn(Vec4) -> Vec4 + Sync,
) -> Result<Pixels, Problem> {
    let mut texels = allocate_texels::<T>(size)?;
    parallel::update_rows(&mut texels, size.x as usize, |y, row| {
        for (x, texel) in row.iter_mut().enumerate() {
            let value = source[to_index(UVec2::new(x as u32, y as u32))].map(T::to_normalized);
            *texel = convert(value.into()).to_array().map(T::from_normalized);
        }
    });
    create_pixels(size, texels)
}

/// Divides colours by alpha. A colour under zero alpha is kept.
pub fn unpremultiply_alpha(pixels: Pixels) -> Result<Pixels, Problem> {
    /// Below this alpha the quotient is noise, and filtering would spread it into visible texels.
    const MIN_ALPHA: f32 = 1.0 / 1024.0;
    if let Texels::F32(texels) = pixels.texels()
        && texels.iter().all(|texel| texel[3] == 1.0)
    {
        return Ok(pixels);
    }
    let divide = |texel: Vec4| {
        if (MIN_ALPHA..1.0).contains(&texel.w) { (texel / texel.w).with_w(texel.w) } else { texel }
    };
    remap_texels(&pixels, pixels.size(), |position| position, divide)
}

/// The interleaved samples of uncompressed `pixels` as grey, grey and alpha, RGB or RGBA, by `channel_count`.
pub fn extract_channels(pixels: &Pixels, channel_count: usize) -> Vec<u8> {
    let channels = if channel_count == 2 { &[0, 3] } else { &[0, 1, 2, 3][..channel_count] };
    let texel_size = pixels.bytes().len() / count_texels(pixels.size()) as usize;
    let sample_size = texel_size / 4;
    let mut samples = Vec::with_capacity(pixels.bytes().len() / 4 * channel_count);
    for texel in pixels.bytes().chunks_exact(texel_size) {
        for channel in channels {
            samples.extend_from_slice(&texel[channel * sample_size..][..sample_size]);
        }
    }
    samples
}
