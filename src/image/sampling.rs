//! Texture addressing and filtering.

use crate::parameter::choice;

choice! {
    /// What a texture shows outside 0 to 1.
    pub enum Wrap {
        /// Itself again.
        Repeat = "repeat",
        /// Its edge.
        Clamp = "clamp",
        /// Itself, reflected.
        Mirror = "mirror",
    }
}

impl Wrap {
    /// Maps any texel `index` into `0..count`.
    pub fn apply(self, index: i64, count: i64) -> i64 {
        match self {
            Self::Repeat => index.rem_euclid(count),
            Self::Clamp => index.clamp(0, count - 1),
            Self::Mirror => index.rem_euclid(2 * count).min(2 * count - 1 - index.rem_euclid(2 * count)),
        }
    }
}

choice! {
    /// How a texture is read between its texels.
    pub enum Filter {
        /// Blends texels and mips, anisotropically where that is enabled.
        Linear = "linear" | "trilinear",
        /// Blends texels of the nearest mip.
        Bilinear = "bilinear",
        /// Takes the nearest texel of the nearest mip.
        Point = "point" | "nearest",
    }
}

/// How a texture is sampled. The default repeats and filters linearly.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Sampling {
    /// Along u, then v.
    pub wrap: [Wrap; 2],
    /// Between texels.
    pub filter: Filter,
}
