//! Single-band TIFF, with the tags of GeoTIFF and GDAL.

use std::collections::HashMap;
use std::io::{Cursor, Read, Seek};

use glam::DVec2;
use tiff::decoder::Decoder;
use tiff::tags::{PhotometricInterpretation, SampleFormat, Tag};

use super::projection::{FOOT, HorizontalUnit, US_SURVEY_FOOT, parse_length_unit};
use super::raster::{Encoding, Raster};
use crate::scene::error::Problem;
use crate::scene::import::images::tiff::read_first_channel;

const GDAL_METADATA: Tag = Tag::Unknown(42112);
/// Keys of the GeoKey directory.
const MODEL_TYPE_KEY: u16 = 1024;
const PROJECTED_CRS_KEY: u16 = 3072;
const LINEAR_UNITS_KEY: u16 = 3076;
const VERTICAL_UNITS_KEY: u16 = 4099;
/// Values of those keys.
const GEOGRAPHIC_MODEL: u16 = 2;
const WEB_MERCATOR_CRS: u16 = 3857;

/// Whether a TIFF holds heights: it is georeferenced with at most two bands, or has one band of a
/// type other than 8-bit or 16-bit codes. Any other is read as an image.
pub fn is_elevation_model(reader: impl Read + Seek) -> Result<bool, Problem> {
    let mut decoder = Decoder::new(reader)?;
    let band_count: u16 = decoder.find_tag_unsigned(Tag::SamplesPerPixel)?.unwrap_or(1);
    let photometric = decoder.find_tag_unsigned(Tag::PhotometricInterpretation)?;
    if photometric == Some(PhotometricInterpretation::RGBPalette.to_u16()) {
        return Ok(false);
    }
    let is_georeferenced = read_transform(&mut decoder)?.is_some();
    let has_codes = matches!(read_encoding(&mut decoder)?, Encoding::Codes(_));
    Ok((is_georeferenced && band_count <= 2) || (band_count == 1 && !has_codes))
}

pub fn decode(bytes: Vec<u8>) -> Result<Raster, Problem> {
    let mut decoder = Decoder::new(Cursor::new(&bytes))?;
    let encoding = read_encoding(&mut decoder)?;
    let value_range = read_value_range(&mut decoder)?;
    let transform = read_transform(&mut decoder)?;
    let keys = read_geo_keys(&mut decoder)?;
    let citation = read_text(&mut decoder, Tag::GeoAsciiParamsTag);
    let metadata = read_text(&mut decoder, GDAL_METADATA);
    let no_data = read_text(&mut decoder, Tag::GdalNodata);
    let (size, values) = read_first_channel(bytes)?;

    let mut raster = Raster::new("TIFF", size, values, encoding);
    raster.value_range = value_range;
    raster.no_data = no_data.trim().replace(',', ".").parse().ok();
    let Some(transform) = transform else {
        // Pillow and NumPy store 16-bit codes in wider integers.
        let [lowest, highest] = raster.find_value_range();
        if encoding == Encoding::Integers && lowest >= 0.0 && (9000.0..=65535.0).contains(&highest) {
            raster.encoding = Encoding::Codes(16);
            raster.value_range = [0.0, u16::MAX.into()];
        }
        return Ok(raster);
    };
    raster.format = "GeoTIFF";
    let unit = if keys.get(&MODEL_TYPE_KEY) == Some(&GEOGRAPHIC_MODEL) {
        HorizontalUnit::Degree
    } else if keys.get(&PROJECTED_CRS_KEY) == Some(&WEB_MERCATOR_CRS) {
        HorizontalUnit::WebMercator
    } else {
        let stated = keys.get(&LINEAR_UNITS_KEY).and_then(|&code| get_unit_length(code));
        let cited = || parse_length_unit(citation.split(['|', '+']).next()?);
        HorizontalUnit::Linear(stated.or_else(cited).unwrap_or(1.0))
    };
    let center_y = transform.origin_y + 0.5 * f64::from(size.y) * transform.row_step_y;
    raster.cell_size = Some(unit.convert_cell_size(transform.cell_size, center_y));
    raster.is_bottom_up = transform.row_step_y > 0.0;

    let get_item = |name| find_metadata_item(&metadata, name);
    let stated_unit = keys.get(&VERTICAL_UNITS_KEY).and_then(|&code| get_unit_length(code));
    let named_unit = || parse_length_unit(get_item("UNITTYPE").or_else(|| get_item("UNITS"))?);
    let unit_length = stated_unit.or_else(named_unit).unwrap_or(unit.get_default_height_scale());
    let get_number = |name| get_item(name)?.trim().parse::<f64>().ok();
    raster.height_scale = unit_length * get_number("SCALE").unwrap_or(1.0);
    raster.height_offset = unit_length * get_number("OFFSET").unwrap_or(0.0);
    Ok(raster)
}

/// The format and the bit depth of the first band.
fn read_sample_type(decoder: &mut Decoder<impl Read + Seek>) -> Result<(SampleFormat, u16), Problem> {
    let mut read_first = |tag| -> Result<u16, Problem> {
        Ok(decoder.find_tag_unsigned_vec(tag)?.and_then(|values| values.first().copied()).unwrap_or(1))
    };
    Ok((SampleFormat::from_u16_exhaustive(read_first(Tag::SampleFormat)?), read_first(Tag::BitsPerSample)?))
}

fn read_value_range(decoder: &mut Decoder<impl Read + Seek>) -> Result<[f32; 2], Problem> {
    let (sample_format, bit_depth) = read_sample_type(decoder)?;
    let code_count = 2.0_f32.powi(bit_depth.into());
    Ok(match sample_format {
        SampleFormat::Uint => [0.0, code_count - 1.0],
        SampleFormat::Int => [-0.5 * code_count, 0.5 * code_count - 1.0],
        _ => [f32::NEG_INFINITY, f32::INFINITY],
    })
}

fn read_encoding(decoder: &mut Decoder<impl Read + Seek>) -> Result<Encoding, Problem> {
    let (sample_format, bit_depth) = read_sample_type(decoder)?;
    Ok(match sample_format {
        SampleFormat::IEEEFP => Encoding::Floats,
        SampleFormat::Uint if bit_depth <= 16 => Encoding::Codes(bit_depth.into()),
        _ => Encoding::Integers,
    })
}

/// From columns and rows to the file's coordinates.
struct Transform {
    cell_size: DVec2,
    /// The north coordinate of row 0, and its change with each row.
    origin_y: f64,
    row_step_y: f64,
}

fn read_transform(decoder: &mut Decoder<impl Read + Seek>) -> Result<Option<Transform>, Problem> {
    let mut read_numbers = |tag| -> Result<Vec<f64>, Problem> {
        Ok(decoder.find_tag(tag)?.and_then(|value| value.into_f64_vec().ok()).unwrap_or_default())
    };
    if let [scale_x, scale_y, ..] = read_numbers(Tag::ModelPixelScaleTag)?[..] {
        let origin_y = match read_numbers(Tag::ModelTiepointTag)?[..] {
            [_, row, _, _, y, ..] => y + row * scale_y,
            _ => 0.0,
        };
        return Ok(Some(Transform {
            cell_size: DVec2::new(scale_x, scale_y).abs(),
            origin_y,
            row_step_y: -scale_y,
        }));
    }
    if let [xx, xy, _, _, yx, yy, _, origin_y, ..] = read_numbers(Tag::ModelTransformationTag)?[..] {
        return Ok(Some(Transform {
            cell_size: DVec2::new(xx.hypot(yx), xy.hypot(yy)),
            origin_y,
            row_step_y: yy,
        }));
    }
    Ok(None)
}

/// The keys whose value is stored in the directory itself.
fn read_geo_keys(decoder: &mut Decoder<impl Read + Seek>) -> Result<HashMap<u16, u16>, Problem> {
    let directory: Vec<u16> = decoder.find_tag_unsigned_vec(Tag::GeoKeyDirectoryTag)?.unwrap_or_default();
    let mut keys = HashMap::new();
    for &[key, location, _, value] in directory.as_chunks().0.iter().skip(1) {
        if location == 0 {
            keys.insert(key, value);
        }
    }
    Ok(keys)
}

/// Empty if the tag is absent or is not text.
fn read_text(decoder: &mut Decoder<impl Read + Seek>, tag: Tag) -> String {
    decoder.get_tag_ascii_string(tag).unwrap_or_default()
}

/// Metres for each unit of an EPSG code.
fn get_unit_length(code: u16) -> Option<f64> {
    match code {
        9001 => Some(1.0),
        9002 => Some(FOOT),
        9003 => Some(US_SURVEY_FOOT),
        9036 => Some(1000.0),
        _ => None,
    }
}

/// The text of `<Item name="NAME" ...>text</Item>`.
fn find_metadata_item<'a>(metadata: &'a str, name: &str) -> Option<&'a str> {
    let start = metadata.to_ascii_uppercase().find(&format!("NAME=\"{name}\""))?;
    metadata[start..].split(['>', '<']).nth(1)
}
