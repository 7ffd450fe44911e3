//! Image files to pixels. Gamma, sRGB and ICC tags are ignored, as engines ignore them.

mod budget;
mod common;
mod containers;
mod exr;
mod format;
mod orientation;
mod patching;
mod reader;
mod swizzle;
mod texels;
pub mod tiff;
mod tiff_raster;
pub mod tiff_writer;
mod validation;

pub use budget::check_texture_budget;
pub use format::{Format, detect_format, is_image};
pub use patching::patch_image;
pub use reader::{
    ImageOptions, is_decoding, read_data_image, read_decoded_size, read_image, read_image_with_options,
    run_decoder,
};
pub use swizzle::{ParseSwizzleError, Swizzle};
