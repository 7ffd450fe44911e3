//! Writes a TIFF with new samples, and with the georeferencing and metadata of an original.

use std::io::{Cursor, Write};

use flate2::write::ZlibEncoder;
use half::f16;
use tiff::decoder::Decoder;
use tiff::encoder::TiffEncoder;
use tiff::tags::{ByteOrder, CompressionMethod, SampleFormat, Tag, Type, ValueBuffer};

use super::texels::extract_channels;
use super::tiff_raster::{Raster, RasterLayout};
use super::validation::encoder_error;
use crate::material::Pixels;
use crate::parallel;
use crate::scene::error::Problem;

/// Descriptions and resolutions; GeoTIFF's tags; GDAL's metadata, no-data value and camera model.
const METADATA_TAGS: [u16; 17] =
    [269, 270, 282, 283, 296, 306, 315, 33432, 33550, 33922, 34264, 34735, 34736, 34737, 42112, 42113, 50844];
/// In bytes, before compression.
const STRIP_SIZE: usize = 1 << 18;

/// Returns the file `original` with `edits`, each an index and a value, applied to its first band.
/// Every other sample keeps its bits.
pub fn patch_first_band(original: &[u8], edits: &[(usize, f32)]) -> Result<Vec<u8>, Problem> {
    let mut raster = Raster::open(original.to_vec())?;
    let layout = raster.layout;
    if layout.bit_depth < 8 {
        return Err(encoder_error(format!("it has {}-bit samples; expected at least 8", layout.bit_depth)));
    }
    let mut samples = raster.read_samples()?;
    let sample_size = layout.bit_depth / 8;
    for &(index, value) in edits {
        let sample = &mut samples[index * layout.samples_per_texel * sample_size..][..sample_size];
        match (layout.sample_format, layout.bit_depth) {
            (SampleFormat::IEEEFP, 16) => sample.copy_from_slice(&f16::from_f32(value).to_ne_bytes()),
            (SampleFormat::IEEEFP, 32) => sample.copy_from_slice(&value.to_ne_bytes()),
            (SampleFormat::IEEEFP, _) => sample.copy_from_slice(&f64::from(value).to_ne_bytes()),
            (_, 8) => sample.copy_from_slice(&(value as i64 as u8).to_ne_bytes()),
            (_, 16) => sample.copy_from_slice(&(value as i64 as u16).to_ne_bytes()),
            (_, 32) => sample.copy_from_slice(&(value as i64 as u32).to_ne_bytes()),
            _ => sample.copy_from_slice(&(value as i64).to_ne_bytes()),
        }
    }
    let interpretation_tags = [Tag::PhotometricInterpretation, Tag::ExtraSamples, Tag::Orientation];
    encode(original, &layout, &samples, &interpretation_tags)
}

/// Returns a file of `pixels` with as many bands as `original`, up to four.
pub fn encode_pixels(original: &[u8], pixels: &Pixels) -> Result<Vec<u8>, Problem> {
    let mut layout = RasterLayout::read(&mut Decoder::new(Cursor::new(original))?)?;
    layout.size = pixels.size();
    layout.samples_per_texel = layout.samples_per_texel.min(4);
    layout.bit_depth = 2 * pixels.bytes().len() / layout.size.element_product() as usize;
    layout.sample_format = if pixels.is_float() { SampleFormat::IEEEFP } else { SampleFormat::Uint };
    encode(original, &layout, &extract_channels(pixels, layout.samples_per_texel), &[])
}

/// The bands are grey or RGB, with any alpha last, unless `extra_tags` of `original` say otherwise.
fn encode(
    original: &[u8],
    layout: &RasterLayout,
    samples: &[u8],
    extra_tags: &[Tag],
) -> Result<Vec<u8>, Problem> {
    const STRAIGHT_ALPHA: u16 = 2;
    let mut decoder = Decoder::new(Cursor::new(original))?;
    let uncompressed = CompressionMethod::None.to_u16();
    let is_compressed = decoder.find_tag_unsigned(Tag::Compression)?.unwrap_or(uncompressed) != uncompressed;
    let row_size = samples.len() / layout.size.y as usize;
    let strip_row_count = (STRIP_SIZE / row_size).max(1);
    let encode_strip = |strip: &[u8]| {
        if !is_compressed {
            return Ok(strip.to_vec());
        }
        let mut stream = ZlibEncoder::new(Vec::new(), flate2::Compression::default());
        stream.write_all(strip)?;
        stream.finish()
    };
    let strips: std::io::Result<Vec<_>> =
        parallel::map(samples.chunks(strip_row_count * row_size), encode_strip).into_iter().collect();
    let strips = strips.map_err(encoder_error)?;

    let mut file = Cursor::new(Vec::new());
    let mut write_file = || -> tiff::TiffResult<()> {
        let mut encoder = TiffEncoder::new(&mut file)?;
        let mut directory = encoder.image_directory()?;
        let mut offsets = Vec::new();
        let mut byte_counts = Vec::new();
        for strip in &strips {
            offsets.push(u32::try_from(directory.write_data(strip.as_slice())?)?);
            byte_counts.push(u32::try_from(strip.len())?);
        }
        // The values of tags start on a word boundary.
        if strips.iter().map(Vec::len).sum::<usize>() % 2 == 1 {
            directory.write_data(0_u8)?;
        }
        let band_count = layout.samples_per_texel;
        let compression = if is_compressed { CompressionMethod::Deflate.to_u16() } else { uncompressed };
        directory.write_tag(Tag::ImageWidth, layout.size.x)?;
        directory.write_tag(Tag::ImageLength, layout.size.y)?;
        directory.write_tag(Tag::SamplesPerPixel, band_count as u16)?;
        directory.write_tag(Tag::BitsPerSample, vec![layout.bit_depth as u16; band_count].as_slice())?;
        directory.write_tag(Tag::SampleFormat, vec![layout.sample_format.to_u16(); band_count].as_slice())?;
        directory.write_tag(Tag::Compression, compression)?;
        directory.write_tag(Tag::RowsPerStrip, strip_row_count as u32)?;
        directory.write_tag(Tag::StripOffsets, offsets.as_slice())?;
        directory.write_tag(Tag::StripByteCounts, byte_counts.as_slice())?;
        directory.write_tag(Tag::PhotometricInterpretation, if band_count < 3 { 1_u16 } else { 2 })?;
        if band_count.is_multiple_of(2) {
            directory.write_tag(Tag::ExtraSamples, STRAIGHT_ALPHA)?;
        }
        for &tag in METADATA_TAGS.map(Tag::from_u16_exhaustive).iter().chain(extra_tags) {
            let mut value = ValueBuffer::empty(Type::BYTE);
            if decoder.image_ifd().find_tag_buf(tag, &mut value)?.is_some() {
                value.set_byte_order(ByteOrder::native());
                directory.write_tag_buf(tag, &value)?;
            }
        }
        directory.finish()
    };
    write_file().map_err(encoder_error)?;
    Ok(file.into_inner())
}
