//! The colour encoding of attachments.

use crate::image::ColorSpace;
use crate::shader_constants::passes::view::{CONVERSION_NONE, CONVERSION_TO_LINEAR, CONVERSION_TO_SRGB};

/// What a colour attachment holds. Opaque draws are exact on all three. Blending is exact for a
/// linear renderer on the first two, and for a gamma renderer on the last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Encoding {
    /// Linear values, as a float attachment usually does.
    Linear,
    /// The format is sRGB, so the hardware encodes.
    Srgb,
    /// sRGB-encoded values in a UNORM format, which shaders must encode themselves.
    Encoded,
}

impl Encoding {
    /// Returns the specialization constant `COLOR_CONVERSION` for materials that shade in `color_space`.
    pub(super) fn select_conversion(self, color_space: ColorSpace) -> u32 {
        match (color_space, self) {
            (ColorSpace::Linear, Self::Encoded) => CONVERSION_TO_SRGB,
            (ColorSpace::Gamma, Self::Linear | Self::Srgb) => CONVERSION_TO_LINEAR,
            _ => CONVERSION_NONE,
        }
    }
}
