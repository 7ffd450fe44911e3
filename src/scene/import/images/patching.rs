//! Writes a grey image again in its own format, with other values in some texels.

use std::io::Cursor;

use glam::UVec2;
use image::codecs::jpeg::JpegEncoder;
use image::{ImageDecoder, ImageFormat};

use super::format::{Format, detect_format};
use super::reader::{read_data_image, run_decoder};
use super::texels::{Sample, create_pixels};
use super::validation::encoder_error;
use super::{common, containers, exr, tiff_writer};
use crate::material::{Pixels, Texels};
use crate::scene::error::{FileError, Problem};
use crate::scene::source::Source;

/// Returns the file `source` with `edits` applied. Each is the index of a texel of the upright
/// image, and its new value as a code or a float.
pub fn patch_image(source: &Source, edits: &[(usize, f32)]) -> Result<Vec<u8>, FileError> {
    let format = detect_format(&source.read_header()?, &source.extension());
    let format = format.map_err(|problem| problem.in_file(source))?;
    let bytes = source.read()?;
    let pixels = read_data_image(source)?;
    run_decoder(source, || {
        let pixels = patch_pixels(&pixels, edits)?;
        match format {
            Format::Common(format) => encode_common(format, &bytes, &pixels),
            Format::Tiff => tiff_writer::encode_pixels(&bytes, &pixels),
            Format::Exr => exr::replace_texels(&bytes, &pixels, edits.iter().map(|edit| edit.0)),
            Format::Dds => containers::encode_dds(&bytes, &pixels),
            Format::Ktx2 => containers::encode_ktx2(&bytes, &pixels),
        }
    })
}

fn patch_pixels(pixels: &Pixels, edits: &[(usize, f32)]) -> Result<Pixels, Problem> {
    let size = pixels.size();
    match pixels.decompressed().texels() {
        Texels::U8(texels) => patch_texels(size, texels.clone(), edits, u8::MAX.into()),
        Texels::U16(texels) => patch_texels(size, texels.clone(), edits, u16::MAX.into()),
        Texels::F32(texels) => patch_texels(size, texels.clone(), edits, 1.0),
        _ => Err(encoder_error("its texels are block-compressed")),
    }
}

/// Sets green and blue too, unless the image uses only red.
fn patch_texels<T: Sample>(
    size: UVec2,
    mut texels: Vec<[T; 4]>,
    edits: &[(usize, f32)],
    full_scale: f32,
) -> Result<Pixels, Problem> {
    let uses_channel = |channel: usize| texels.iter().any(|texel| texel[channel].to_normalized() != 0.0);
    let channel_count = if uses_channel(0) && !uses_channel(1) && !uses_channel(2) { 1 } else { 3 };
    for &(index, value) in edits {
        let texel =
            texels.get_mut(index).ok_or_else(|| encoder_error("its size changed while it was read"))?;
        texel[..channel_count].fill(T::from_normalized(value / full_scale));
    }
    create_pixels(size, texels)
}

fn encode_common(format: ImageFormat, original: &[u8], pixels: &Pixels) -> Result<Vec<u8>, Problem> {
    let color_type = common::create_decoder(format, Cursor::new(original))?.color_type();
    let samples = super::texels::extract_channels(pixels, color_type.channel_count().into());
    let UVec2 { x: width, y: height } = pixels.size();
    let mut file = Cursor::new(Vec::new());
    let result = if format == ImageFormat::Jpeg {
        JpegEncoder::new_with_quality(&mut file, 100).encode(&samples, width, height, color_type.into())
    } else {
        image::write_buffer_with_format(&mut file, &samples, width, height, color_type, format)
    };
    result.map_err(encoder_error)?;
    Ok(file.into_inner())
}
