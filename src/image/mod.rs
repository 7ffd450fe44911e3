//! Images in memory: texel formats, block compression, colour spaces and sampling.
//!
//! [`material`](crate::material) re-exports all of it.

mod codec;
mod color;
#[cfg(feature = "terrain")]
mod dilation;
mod editing;
mod pixel_view;
mod pixels;
mod sampling;
mod texels;

pub use codec::Codec;
pub use color::ColorSpace;
#[cfg(feature = "scene")]
pub(crate) use color::encode_srgb;
#[cfg(feature = "terrain")]
pub(crate) use dilation::dilate;
pub(crate) use pixel_view::{PixelView, Storage};
pub use pixels::{Pixels, iter_coordinates};
pub use sampling::{Filter, Sampling, Wrap};
pub use texels::Texels;
