//! Image encoding.

use std::io::{self, Cursor, Write};
use std::path::Path;

use flowmat::material::Pixels;
use glam::UVec2;
use image::{ColorType, ImageFormat};

use crate::error::{AppError, Result};

pub type PngLayout = (png::ColorType, png::BitDepth);

/// RGB or RGBA with 8 bits a channel.
pub fn get_png_layout(has_alpha: bool) -> PngLayout {
    let color_type = if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb };
    (color_type, png::BitDepth::Eight)
}

/// Writes the header to `target`.
pub fn create_png_writer<W: Write>(
    target: W,
    size: UVec2,
    (color_type, bit_depth): PngLayout,
) -> std::result::Result<png::Writer<W>, png::EncodingError> {
    let mut encoder = png::Encoder::new(target, size.x, size.y);
    encoder.set_color(color_type);
    encoder.set_depth(bit_depth);
    encoder.set_compression(png::Compression::Fast);
    if bit_depth == png::BitDepth::Eight {
        // Nearly as small as adaptive filtering, and faster.
        encoder.set_filter(png::Filter::Paeth);
    }
    encoder.write_header()
}

/// `samples` of 16 bits are big-endian.
pub fn encode_png(
    size: UVec2,
    layout: PngLayout,
    samples: &[u8],
) -> std::result::Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::with_capacity(samples.len() / 2);
    let mut writer = create_png_writer(&mut bytes, size, layout)?;
    writer.write_image_data(samples)?;
    writer.finish()?;
    Ok(bytes)
}

/// Encodes `pixels` in their own precision, in the format that the extension of `path` names.
pub fn encode_pixels(path: &Path, pixels: &Pixels) -> Result<Vec<u8>> {
    let pixels = pixels.decompressed();
    let color_type = match (pixels.is_coarse(), pixels.is_float()) {
        (true, _) => ColorType::Rgba8,
        (false, false) => ColorType::Rgba16,
        (false, true) => ColorType::Rgba32F,
    };
    let to_write_error = |cause| AppError::write(path, io::Error::other(cause));
    let format = ImageFormat::from_path(path).map_err(to_write_error)?;
    let size = pixels.size();
    let mut bytes = Cursor::new(vec![]);
    image::write_buffer_with_format(&mut bytes, pixels.bytes(), size.x, size.y, color_type, format)
        .map_err(to_write_error)?;
    Ok(bytes.into_inner())
}
