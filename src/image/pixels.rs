//! Images that own their texels.

use std::borrow::Cow;

use bytemuck::cast_slice;
use glam::{UVec2, Vec2, Vec4};

use super::color::ColorSpace;
use super::pixel_view::{PixelView, Storage};
use super::sampling::{Filter, Sampling};
use super::texels::Texels;
use crate::error::{Result, ensure};

/// An image whose texel data matches its size.
#[derive(Clone, PartialEq)]
pub struct Pixels {
    pub(super) size: UVec2,
    pub(super) texels: Texels,
}

impl Pixels {
    /// Fails if a side is zero or the texels do not fill the size.
    pub fn new(width: u32, height: u32, texels: Texels) -> Result<Self> {
        let size = UVec2::new(width, height);
        let texel_count = u64::from(width) * u64::from(height);
        ensure!(texel_count > 0, Invalid, "an image cannot have a size of {width}x{height}");
        let (actual, expected, unit) = match texels {
            Texels::U8(ref texels) => (texels.len(), texel_count, "texels"),
            Texels::U16(ref texels) => (texels.len(), texel_count, "texels"),
            Texels::F32(ref texels) => (texels.len(), texel_count, "texels"),
            Texels::Blocks { codec, levels, ref bytes } => {
                let max_levels = size.max_element().bit_width();
                ensure!(
                    (1..=max_levels).contains(&levels),
                    Invalid,
                    "{width}x{height} has 1 to {max_levels} levels, not {levels}"
                );
                let level_sizes = (0..levels).map(|level| codec.level_bytes(size, level) as u64);
                (bytes.len(), level_sizes.fold(0, u64::saturating_add), "bytes")
            }
        };
        ensure!(actual as u64 == expected, Invalid, "{width}x{height} takes {expected} {unit}, not {actual}");
        Ok(Self { size, texels })
    }

    /// Copies four bytes a texel: red, green, blue and alpha, top row first.
    pub fn rgba8(width: u32, height: u32, bytes: &[u8]) -> Result<Self> {
        let (texels, remainder) = bytes.as_chunks();
        ensure!(
            remainder.is_empty(),
            Invalid,
            "`bytes` has length {}; expected a multiple of 4",
            bytes.len()
        );
        Self::new(width, height, Texels::U8(texels.to_vec()))
    }

    /// Copies the first mip level of `view`, decompressing it if necessary.
    pub(crate) fn from_view(view: PixelView) -> Self {
        Self { size: view.size, texels: view.to_uncompressed_texels() }
    }

    #[inline]
    pub(crate) fn view(&self) -> PixelView<'_> {
        let (storage, bytes) = match self.texels {
            Texels::U8(ref texels) => (Storage::U8, cast_slice(texels)),
            Texels::U16(ref texels) => (Storage::U16, cast_slice(texels)),
            Texels::F32(ref texels) => (Storage::F32, cast_slice(texels)),
            Texels::Blocks { codec, levels, ref bytes } => (Storage::Blocks { codec, levels }, &bytes[..]),
        };
        PixelView { size: self.size, storage, bytes }
    }

    /// Width and height.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// The data.
    pub fn texels(&self) -> &Texels {
        &self.texels
    }

    /// The texel data in its stored precision.
    pub fn bytes(&self) -> &[u8] {
        self.view().bytes
    }

    /// Whether the channels have 8 bits or fewer.
    pub fn is_coarse(&self) -> bool {
        self.view().is_coarse()
    }

    /// Whether it holds floats, which are never sRGB-encoded.
    pub fn is_float(&self) -> bool {
        self.view().is_float()
    }

    /// The first mip level as uncompressed texels.
    pub fn decompressed(&self) -> Cow<'_, Self> {
        match self.texels {
            Texels::Blocks { .. } => Cow::Owned(Self::from_view(self.view())),
            _ => Cow::Borrowed(self),
        }
    }

    /// The texel at a column and row, counted from the top left.
    pub fn at(&self, coordinates: UVec2) -> Vec4 {
        self.texel(coordinates.y as usize * self.size.x as usize + coordinates.x as usize)
    }

    /// Samples the first mip level as a GPU does, with v up, after decoding texels into `space`.
    pub fn sample(&self, uv: Vec2, sampling: Sampling, space: ColorSpace) -> Vec4 {
        let fetch_texel = |position: Vec2| {
            let x = sampling.wrap[0].apply(position.x as i64, self.size.x.into());
            let y = sampling.wrap[1].apply(position.y as i64, self.size.y.into());
            let texel = self.at(UVec2::new(x as u32, y as u32));
            if self.is_float() { texel } else { space.decode(texel) }
        };
        let position = Vec2::new(uv.x, 1.0 - uv.y) * self.size.as_vec2();
        if sampling.filter == Filter::Point {
            return fetch_texel(position.floor());
        }
        let corner = (position - 0.5).floor();
        let weights = (position - 0.5).fract_gl();
        let filter_row = |left: Vec2| fetch_texel(left).lerp(fetch_texel(left + Vec2::X), weights.x);
        filter_row(corner).lerp(filter_row(corner + Vec2::Y), weights.y)
    }

    /// The texel at a row-major index, with integer codes scaled to 0..1.
    pub fn texel(&self, index: usize) -> Vec4 {
        self.view().texel(index)
    }
}

impl std::fmt::Debug for Pixels {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Pixels").field("size", &self.size).finish_non_exhaustive()
    }
}

/// Iterates over the coordinates of a grid in row-major order.
pub fn iter_coordinates(size: UVec2) -> impl Iterator<Item = UVec2> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| UVec2::new(x, y)))
}
