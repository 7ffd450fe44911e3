//! Colour spaces and the sRGB transfer function.

use glam::Vec4;

use crate::parameter::choice;

choice! {
    /// The space in which materials filter, shade and blend.
    pub enum ColorSpace {
        /// Colours are decoded from sRGB first.
        Linear = "linear",
        /// Nothing is converted.
        Gamma = "gamma",
    }
}

impl ColorSpace {
    /// Takes a colour as a picker shows it into this space. Alpha is never converted.
    pub fn decode(self, color: Vec4) -> Vec4 {
        match self {
            Self::Linear => color.truncate().map(to_linear).extend(color.w),
            Self::Gamma => color,
        }
    }
}

/// The sRGB encoding of IEC 61966-2-1.
#[cfg(feature = "scene")]
pub(crate) fn encode_srgb(value: f32) -> f32 {
    if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
}

/// The sRGB decoding of IEC 61966-2-1.
fn to_linear(c: f32) -> f32 {
    if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) }
}
