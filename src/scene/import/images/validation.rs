//! Limits and errors that all image decoders share.

use std::fmt::Display;

use glam::UVec2;

use crate::scene::error::Problem;

/// The longest side that all desktop GPUs support.
pub const MAX_SIDE: u32 = 16384;
pub const SUPPORTED_FORMATS: &str = "PNG, JPEG, TGA, BMP, TIFF, WebP, EXR, HDR, DDS or KTX2";

/// Called on a header's size, before anything of that size is allocated.
pub fn validate_size(size: UVec2) -> Result<UVec2, Problem> {
    let UVec2 { x: width, y: height } = size;
    if size.min_element() == 0 {
        return Err(damaged_error(format!("its size is {width}x{height}")));
    }
    if size.max_element() > MAX_SIDE {
        return Err(Problem::TooLarge(format!(
            "the image is {width}x{height}, and the limit is {MAX_SIDE} a side; scale it down"
        )));
    }
    Ok(size)
}

/// Allocates `count` zeroed values, and reports a lack of memory instead of aborting.
pub fn allocate_zeroed<T: bytemuck::Zeroable>(count: usize) -> Result<Vec<T>, Problem> {
    bytemuck::try_zeroed_vec(count).map_err(|()| out_of_memory_error())
}

pub fn out_of_memory_error() -> Problem {
    Problem::TooLarge(
        "there is not enough memory to decode the image; scale it down, or raise the memory limit".into(),
    )
}

pub fn damaged_error(cause: impl Display) -> Problem {
    Problem::Invalid(format!("the image is damaged or cut short ({cause}); export it again"))
}

pub fn decoder_io_error(cause: std::io::Error) -> Problem {
    if cause.kind() == std::io::ErrorKind::OutOfMemory { out_of_memory_error() } else { damaged_error(cause) }
}

pub fn encoder_error(cause: impl std::fmt::Display) -> Problem {
    Problem::Unsupported(format!(
        "cannot be written in its own format ({cause}); convert it to a 16-bit PNG or a float TIFF"
    ))
}
