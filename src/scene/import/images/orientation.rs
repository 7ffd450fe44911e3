//! The order in which a file stores its rows and columns.

use glam::{BVec2, UVec2};

use super::texels::remap_texels;
use crate::material::Pixels;
use crate::scene::error::Problem;

/// Turns a stored image upright: first the transposition, then the flips.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Orientation {
    pub transpose: bool,
    pub flip_x: bool,
    pub flip_y: bool,
}

impl Orientation {
    /// From the `Orientation` tag of EXIF and TIFF. An unknown `value` means upright.
    pub fn from_exif(value: u16) -> Self {
        Self {
            transpose: matches!(value, 5..=8),
            flip_x: matches!(value, 2 | 3 | 6 | 7),
            flip_y: matches!(value, 3 | 4 | 7 | 8),
        }
    }

    pub fn apply(self, pixels: Pixels) -> Result<Pixels, Problem> {
        if self == Self::default() {
            return Ok(pixels);
        }
        let transpose = |value: UVec2| if self.transpose { UVec2::new(value.y, value.x) } else { value };
        let size = transpose(pixels.size());
        let flips = BVec2::new(self.flip_x, self.flip_y);
        let to_source = |position| transpose(UVec2::select(flips, size - 1 - position, position));
        remap_texels(&pixels, size, to_source, |texel| texel)
    }
}
