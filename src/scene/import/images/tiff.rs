//! TIFF: what its samples mean as colours.

use std::io::{Cursor, Read, Seek};

use glam::{UVec2, Vec3, Vec4};
use tiff::decoder::Decoder;
use tiff::tags::{CompressionMethod, PhotometricInterpretation as Photometric, SampleFormat, Tag};

use super::orientation::Orientation;
use super::texels::{DecodedImage, Sample, allocate_texels, count_texels, create_pixels};
use super::tiff_raster::{Raster, RasterLayout, unsupported_error};
use super::validation::{allocate_zeroed, damaged_error};
use crate::material::Pixels;
use crate::scene::error::Problem;

/// Values of the tag `ExtraSamples`.
const PREMULTIPLIED_ALPHA: u16 = 1;
const STRAIGHT_ALPHA: u16 = 2;

enum ColorModel {
    Gray,
    InvertedGray,
    /// Two bands without alpha, as in a flow map.
    RedGreen,
    Rgb,
    Cmyk,
    YCbCr,
    Palette(Vec<Vec3>),
}

struct ColorLayout {
    model: ColorModel,
    alpha_index: Option<usize>,
    is_premultiplied: bool,
}

pub(super) fn read_decoded_size(reader: impl Read + Seek) -> Result<u64, Problem> {
    let layout = RasterLayout::read(&mut Decoder::new(reader)?)?;
    let bytes_per_texel = match (layout.sample_format, layout.bit_depth) {
        (SampleFormat::Uint, ..=8) => 4,
        (SampleFormat::Uint, _) => 8,
        _ => 16,
    };
    Ok(count_texels(layout.size) * bytes_per_texel)
}

pub(super) fn decode(bytes: Vec<u8>) -> Result<DecodedImage, Problem> {
    let mut decoder = Decoder::new(Cursor::new(&bytes))?;
    let layout = RasterLayout::read(&mut decoder)?;
    let colors = ColorLayout::read(&mut decoder, &layout)?;
    let orientation = Orientation::from_exif(decoder.find_tag_unsigned(Tag::Orientation)?.unwrap_or(1));
    let mut raster = Raster::open(bytes)?;

    let max_code = |bit_depth: usize| (1u128 << bit_depth) as f32 - 1.0;
    let pixels = match (layout.sample_format, layout.bit_depth) {
        (SampleFormat::IEEEFP, _) => colors.read_pixels::<f32>(&mut raster, 1.0)?,
        (SampleFormat::Uint, ..=8) => colors.read_pixels::<u8>(&mut raster, max_code(layout.bit_depth))?,
        (SampleFormat::Uint, 16) => colors.read_pixels::<u16>(&mut raster, max_code(16))?,
        (sample_format, bit_depth) => {
            let mut min_value = 0f32;
            let mut max_magnitude = 0f32;
            raster.visit_rows(|_, samples| {
                for &value in samples {
                    min_value = min_value.min(value);
                    max_magnitude = max_magnitude.max(value.abs());
                }
            })?;
            // Pillow and NumPy store 8-bit and 16-bit codes in wider integers without scaling them.
            let narrow_depth =
                [8, 16].into_iter().find(|&depth| bit_depth > 16 && max_magnitude <= max_code(depth));
            let full_depth = bit_depth - usize::from(sample_format == SampleFormat::Int);
            let full_scale = max_code(narrow_depth.unwrap_or(full_depth));
            if min_value < 0.0 {
                colors.read_pixels::<f32>(&mut raster, full_scale)?
            } else {
                colors.read_pixels::<u16>(&mut raster, full_scale)?
            }
        }
    };
    Ok(DecodedImage { pixels: orientation.apply(pixels)?, is_premultiplied: colors.is_premultiplied })
}

/// The size and the unscaled values of the first band, top row first as stored. NaN is kept.
pub fn read_first_channel(bytes: Vec<u8>) -> Result<(UVec2, Vec<f32>), Problem> {
    let mut raster = Raster::open(bytes)?;
    let RasterLayout { size, samples_per_texel, .. } = raster.layout;
    let mut values = allocate_zeroed::<f32>(count_texels(size) as usize)?;
    raster.visit_rows(|first_index, samples| {
        for (value, texel) in values[first_index..].iter_mut().zip(samples.chunks_exact(samples_per_texel)) {
            *value = texel[0];
        }
    })?;
    Ok((size, values))
}

impl ColorLayout {
    fn read(decoder: &mut Decoder<impl Read + Seek>, layout: &RasterLayout) -> Result<Self, Problem> {
        let sample_count = layout.samples_per_texel;
        let extra_samples = decoder.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?.unwrap_or_default();
        let alpha_kind = extra_samples
            .first()
            .copied()
            .filter(|&kind| matches!(kind, PREMULTIPLIED_ALPHA | STRAIGHT_ALPHA));
        let is_jpeg =
            decoder.find_tag_unsigned(Tag::Compression)? == Some(CompressionMethod::ModernJPEG.to_u16());
        let photometric = Photometric::from_u16(decoder.get_tag_unsigned(Tag::PhotometricInterpretation)?);
        let (model, color_count) = match photometric {
            Some(Photometric::WhiteIsZero) => (ColorModel::InvertedGray, 1),
            Some(Photometric::BlackIsZero) if sample_count == 1 || alpha_kind.is_some() => {
                (ColorModel::Gray, 1)
            }
            Some(Photometric::BlackIsZero) if sample_count == 2 => (ColorModel::RedGreen, 2),
            Some(Photometric::BlackIsZero | Photometric::RGB) => (ColorModel::Rgb, 3),
            Some(Photometric::CMYK) => (ColorModel::Cmyk, 4),
            Some(Photometric::YCbCr) if is_jpeg => (ColorModel::YCbCr, 3),
            Some(Photometric::RGBPalette) => (ColorModel::Palette(read_palette(decoder, layout)?), 1),
            Some(other) => return Err(unsupported_error(format!("{other:?}"))),
            None => return Err(unsupported_error("an unknown colour model")),
        };
        if sample_count < color_count {
            return Err(damaged_error(format!(
                "it has {sample_count} samples a texel; expected {color_count}"
            )));
        }
        // An RGB image may declare a further channel that is not alpha.
        let is_alpha =
            alpha_kind.is_some() || extra_samples.is_empty() || photometric != Some(Photometric::RGB);
        let alpha_index = (is_alpha && sample_count > color_count).then_some(color_count);
        Ok(Self { model, alpha_index, is_premultiplied: alpha_kind == Some(PREMULTIPLIED_ALPHA) })
    }

    /// `full_scale` is the sample value that means 1.
    fn read_pixels<T: Sample>(&self, raster: &mut Raster, full_scale: f32) -> Result<Pixels, Problem> {
        let RasterLayout { size, samples_per_texel, .. } = raster.layout;
        let mut texels = allocate_texels::<T>(size)?;
        raster.visit_rows(|first_index, samples| {
            for (texel, stored) in
                texels[first_index..].iter_mut().zip(samples.chunks_exact(samples_per_texel))
            {
                *texel = self.convert_to_rgba(stored, full_scale).to_array().map(T::from_normalized);
            }
        })?;
        create_pixels(size, texels)
    }

    fn convert_to_rgba(&self, samples: &[f32], full_scale: f32) -> Vec4 {
        let channel = |index: usize| samples[index] / full_scale;
        let first_three = || Vec3::from_slice(samples) / full_scale;
        let color = match &self.model {
            ColorModel::Gray => Vec3::splat(channel(0)),
            ColorModel::InvertedGray => Vec3::splat(1.0 - channel(0)),
            ColorModel::RedGreen => Vec3::new(channel(0), channel(1), 0.0),
            ColorModel::Rgb => first_three(),
            ColorModel::Cmyk => (1.0 - first_three()) * (1.0 - channel(3)),
            ColorModel::YCbCr => convert_ycbcr_to_rgb(first_three()),
            ColorModel::Palette(colors) => colors[samples[0] as usize],
        };
        color.extend(self.alpha_index.map_or(1.0, channel))
    }
}

/// The full-range BT.601 matrix of JPEG.
fn convert_ycbcr_to_rgb(ycbcr: Vec3) -> Vec3 {
    const NEUTRAL_CHROMA: f32 = 128.0 / 255.0;
    let blue_chroma = ycbcr.y - NEUTRAL_CHROMA;
    let red_chroma = ycbcr.z - NEUTRAL_CHROMA;
    ycbcr.x + blue_chroma * Vec3::new(0.0, -0.344_136, 1.772) + red_chroma * Vec3::new(1.402, -0.714_136, 0.0)
}

/// Has an entry for every value of a sample.
fn read_palette(
    decoder: &mut Decoder<impl Read + Seek>,
    layout: &RasterLayout,
) -> Result<Vec<Vec3>, Problem> {
    if layout.sample_format != SampleFormat::Uint || layout.bit_depth > 16 {
        return Err(unsupported_error(format!("a palette with {}-bit or signed indices", layout.bit_depth)));
    }
    let codes = decoder.get_tag_u16_vec(Tag::ColorMap)?;
    let entry_count = 1 << layout.bit_depth;
    if codes.len() != 3 * entry_count {
        return Err(damaged_error(format!(
            "its palette has {} values; expected {}",
            codes.len(),
            3 * entry_count
        )));
    }
    // Writers widen 8-bit colours by 256 or by 257, so only the high byte is reliable.
    let read_entry =
        |index| [0, 1, 2].map(|channel| ((codes[channel * entry_count + index] >> 8) as u8).to_normalized());
    Ok((0..entry_count).map(|index| read_entry(index).into()).collect())
}
