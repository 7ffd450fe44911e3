//! A colour of a mask as a user sees and types it.

use std::fmt;
use std::str::FromStr;

use glam::Vec4;

const NAMES: [(&str, MaskColor); 5] = [
    ("white", MaskColor::Opaque([255; 3])),
    ("black", MaskColor::Opaque([0; 3])),
    ("red", MaskColor::Opaque([255, 0, 0])),
    ("blue", MaskColor::Opaque([0, 0, 255])),
    ("transparent", MaskColor::Transparent),
];

/// A colour of a mask. Its text form is `#rrggbb`, `white`, `black`, `red`, `blue` or `transparent`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MaskColor {
    /// 8-bit RGB.
    Opaque([u8; 3]),
    /// Any colour with an alpha below one half.
    Transparent,
}

/// The text is not a [`MaskColor`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a colour; expected RRGGBB in hexadecimal, white, black, red, blue or transparent")]
pub struct ParseMaskColorError(String);

impl MaskColor {
    pub(super) fn from_vec4(color: Vec4) -> Self {
        if color.w < 0.5 {
            return Self::Transparent;
        }
        Self::Opaque((color.truncate() * 255.0 + 0.5).as_u8vec3().to_array())
    }

    pub(super) fn to_vec4(self) -> Vec4 {
        match self {
            Self::Opaque([red, green, blue]) => Vec4::from([red, green, blue, 255].map(f32::from)) / 255.0,
            Self::Transparent => Vec4::ZERO,
        }
    }
}

impl fmt::Display for MaskColor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (NAMES.iter().find(|(_, color)| color == self), self) {
            (None, Self::Opaque([red, green, blue])) => write!(formatter, "#{red:02x}{green:02x}{blue:02x}"),
            (name, _) => formatter.write_str(name.map_or("", |(name, _)| name)),
        }
    }
}

impl FromStr for MaskColor {
    type Err = ParseMaskColorError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(&(_, color)) = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)) {
            return Ok(color);
        }
        let digits = text.strip_prefix('#').unwrap_or(text);
        match u32::from_str_radix(digits, 16).map(u32::to_be_bytes) {
            Ok([_, red, green, blue]) if digits.len() == 6 && !digits.starts_with('+') => {
                Ok(Self::Opaque([red, green, blue]))
            }
            _ => Err(ParseMaskColorError(text.into())),
        }
    }
}
