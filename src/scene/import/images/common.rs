//! PNG, JPEG, TGA, BMP and WebP, through the `image` crate.

use std::io::{BufRead, Cursor, Seek};

use glam::UVec2;
use image::{ImageDecoder, ImageError, ImageFormat, ImageReader};
use rayon::prelude::*;

use super::orientation::Orientation;
use super::texels::{DecodedImage, Sample, allocate_texels, count_texels, create_pixels};
use super::validation::{
    SUPPORTED_FORMATS, allocate_zeroed, damaged_error, decoder_io_error, out_of_memory_error, validate_size,
};
use crate::material::Pixels;
use crate::scene::error::Problem;

pub fn read_decoded_size(format: ImageFormat, reader: impl BufRead + Seek) -> Result<u64, Problem> {
    let decoder = create_decoder(format, reader)?;
    let size = validate_size(decoder.dimensions().into())?;
    Ok(count_texels(size) * 4 * u64::from(get_sample_size(&decoder)))
}

pub fn decode(format: ImageFormat, bytes: &[u8]) -> Result<DecodedImage, Problem> {
    if format == ImageFormat::Jpeg && !is_jpeg_complete(bytes) {
        return Err(damaged_error("it has no end marker"));
    }
    if format == ImageFormat::WebP && !is_riff_complete(bytes) {
        return Err(damaged_error("it is shorter than its header says"));
    }
    let mut decoder = create_decoder(format, Cursor::new(bytes))?;
    let size = validate_size(decoder.dimensions().into())?;
    // Malformed metadata does not invalidate the pixels.
    let exif_value = decoder.orientation().map_or(1, |orientation| orientation.to_exif());
    let pixels = match get_sample_size(&decoder) {
        1 => read_pixels::<u8>(decoder, size)?,
        2 => read_pixels::<u16>(decoder, size)?,
        _ => read_pixels::<f32>(decoder, size)?,
    };
    Ok(DecodedImage {
        pixels: Orientation::from_exif(exif_value.into()).apply(pixels)?,
        is_premultiplied: false,
    })
}

pub fn create_decoder<'a>(
    format: ImageFormat,
    reader: impl BufRead + Seek + 'a,
) -> Result<impl ImageDecoder + 'a, Problem> {
    let mut reader = ImageReader::with_format(reader, format);
    reader.no_limits();
    Ok(reader.into_decoder()?)
}

/// In bytes.
fn get_sample_size(decoder: &impl ImageDecoder) -> u8 {
    decoder.color_type().bytes_per_pixel() / decoder.color_type().channel_count()
}

fn read_pixels<T: Sample>(decoder: impl ImageDecoder, size: UVec2) -> Result<Pixels, Problem> {
    let channel_count = usize::from(decoder.color_type().channel_count());
    let mut texels = allocate_texels::<T>(size)?;
    if channel_count == 4 {
        decoder.read_image(bytemuck::cast_slice_mut(texels.as_flattened_mut()))?;
        return create_pixels(size, texels);
    }
    let mut samples = allocate_zeroed::<T>(texels.len() * channel_count)?;
    decoder.read_image(bytemuck::cast_slice_mut(&mut samples))?;
    match channel_count {
        1 => expand_to_rgba(&samples, &mut texels, |[gray]| [gray, gray, gray, T::ONE]),
        2 => expand_to_rgba(&samples, &mut texels, |[gray, alpha]| [gray, gray, gray, alpha]),
        _ => expand_to_rgba(&samples, &mut texels, |[red, green, blue]| [red, green, blue, T::ONE]),
    }
    create_pixels(size, texels)
}

fn expand_to_rgba<T: Sample, const N: usize>(
    samples: &[T],
    texels: &mut [[T; 4]],
    expand: impl Fn([T; N]) -> [T; 4] + Sync,
) {
    texels
        .par_iter_mut()
        .zip(samples.as_chunks::<N>().0)
        .for_each(|(texel, &stored)| *texel = expand(stored));
}

/// The WebP decoder invents the end of a file that is slightly truncated.
fn is_riff_complete(bytes: &[u8]) -> bool {
    let Some((&[_, _, _, _, length @ ..], body)) = bytes.split_first_chunk::<8>() else { return false };
    u32::from_le_bytes(length) as usize <= body.len()
}

/// The JPEG decoder silently fills a truncated image with grey, so look for the end marker.
fn is_jpeg_complete(bytes: &[u8]) -> bool {
    const START_OF_SCAN: [u8; 2] = [0xFF, 0xDA];
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    // Metadata segments are skipped by length, since a thumbnail in one has markers of its own.
    let mut remainder = bytes.get(2..).unwrap_or_default();
    while let &[0xFF, 0xE0..=0xEF | 0xFE, high, low, ..] = remainder {
        remainder = remainder.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    remainder.windows(2).skip_while(|pair| *pair != START_OF_SCAN).any(|pair| pair == END_OF_IMAGE)
}

impl From<ImageError> for Problem {
    fn from(error: ImageError) -> Self {
        match error {
            ImageError::Unsupported(cause) => {
                Self::Unsupported(format!("{cause}; save it as plain RGB or RGBA in {SUPPORTED_FORMATS}"))
            }
            ImageError::Limits(cause) if cause.kind() == image::error::LimitErrorKind::InsufficientMemory => {
                out_of_memory_error()
            }
            ImageError::IoError(cause) => decoder_io_error(cause),
            cause => damaged_error(cause),
        }
    }
}
