//! Rearranging the channels of an image.

use std::fmt;
use std::str::FromStr;

use glam::Vec4;

use super::texels::remap_texels;
use crate::material::Pixels;
use crate::scene::error::Problem;

/// The source of red, green, blue and alpha, written as in `"g, 1-r, b, 1"`.
///
/// Each is `r`, `g`, `b`, `a`, `gray` (the mean of red, green and blue), `1-` before one of those,
/// `0` or `1`. The default changes nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Swizzle([Component; 4]);

/// Text that is not a [`Swizzle`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a swizzle; expected four of r, g, b, a, gray, 0, 1 and 1-r to 1-gray, as in \"g, 1-r, b, 1\""
)]
pub struct ParseSwizzleError(String);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Component {
    /// An index into `INPUT_NAMES`.
    input_index: u8,
    is_inverted: bool,
}

const INPUT_NAMES: [&str; 7] = ["r", "g", "b", "a", "gray", "0", "1"];

impl Component {
    fn parse(text: &str) -> Option<Self> {
        let name = text.strip_prefix("1-").unwrap_or(text);
        let input_index = INPUT_NAMES.iter().position(|known| known.eq_ignore_ascii_case(name))?;
        Some(Self { input_index: input_index as u8, is_inverted: name.len() < text.len() })
    }
}

impl Swizzle {
    /// From the text of four components.
    pub(crate) fn from_components(components: &[impl AsRef<str>]) -> Option<Self> {
        let components = components.iter().map(|text| Component::parse(text.as_ref()));
        Some(Self(components.collect::<Option<Vec<_>>>()?.try_into().ok()?))
    }

    pub(crate) fn apply(self, pixels: Pixels) -> Result<Pixels, Problem> {
        if self == Self::default() {
            return Ok(pixels);
        }
        remap_texels(&pixels, pixels.size(), |position| position, |texel| self.apply_to_texel(texel))
    }

    /// Rearranges the channels of one texel.
    pub fn apply_to_texel(self, texel: Vec4) -> Vec4 {
        let gray = texel.truncate().element_sum() / 3.0;
        let inputs = [texel.x, texel.y, texel.z, texel.w, gray, 0.0, 1.0];
        Vec4::from(self.0.map(|component| {
            let value = inputs[usize::from(component.input_index)];
            if component.is_inverted { 1.0 - value } else { value }
        }))
    }
}

impl Default for Swizzle {
    fn default() -> Self {
        Self([0, 1, 2, 3].map(|input_index| Component { input_index, is_inverted: false }))
    }
}

impl FromStr for Swizzle {
    type Err = ParseSwizzleError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let compact = text.replace(' ', "");
        Self::from_components(&Vec::from_iter(compact.split(',')))
            .ok_or_else(|| ParseSwizzleError(text.into()))
    }
}

impl fmt::Display for Swizzle {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let components = self.0.map(|component| {
            let prefix = if component.is_inverted { "1-" } else { "" };
            format!("{prefix}{}", INPUT_NAMES[usize::from(component.input_index)])
        });
        formatter.write_str(&components.join(", "))
    }
}
