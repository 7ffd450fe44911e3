//! Files without a header: RAW, R16 and R32 from terrain tools, and SRTM's HGT tiles.

use glam::{DVec2, UVec2};

use super::projection::HorizontalUnit;
use super::raster::{Encoding, Raster, validate_size};
use crate::parallel;
use crate::scene::error::Problem;
use crate::terrain::{RawFormat, TerrainSettings};

pub const EXTENSIONS: [&str; 4] = ["raw", "r8", "r16", "r32"];
/// A layout whose roughness exceeds this is not a terrain; white noise has about 2.
const MAX_ROUGHNESS: f64 = 0.6;
const ROUGHNESS_SAMPLE_COUNT: usize = 4096;

/// A possible interpretation of a file.
#[derive(Clone, Copy)]
pub struct Layout {
    pub size: UVec2,
    pub format: RawFormat,
}

fn get_sample_size(format: RawFormat) -> usize {
    match format {
        RawFormat::U8 => 1,
        RawFormat::U16Le | RawFormat::U16Be => 2,
        RawFormat::F32Le => 4,
    }
}

#[inline]
fn read_sample(bytes: &[u8], format: RawFormat, index: usize) -> f32 {
    match format {
        RawFormat::U8 => bytes[index].into(),
        RawFormat::U16Le => u16::from_le_bytes(bytes.as_chunks().0[index]).into(),
        RawFormat::U16Be => u16::from_be_bytes(bytes.as_chunks().0[index]).into(),
        RawFormat::F32Le => f32::from_le_bytes(bytes.as_chunks().0[index]),
    }
}

/// The layouts that fit a file's length, extension and settings; at least one.
///
/// Without `resolution`, a file is square or has the proportions of `size`.
pub fn list_layouts(
    byte_count: u64,
    extension: &str,
    settings: &TerrainSettings,
) -> Result<Vec<Layout>, Problem> {
    let formats: &[RawFormat] = match (&settings.raw_format, extension) {
        (Some(format), _) => std::slice::from_ref(format),
        (None, "r8") => &[RawFormat::U8],
        (None, "r16") => &[RawFormat::U16Le, RawFormat::U16Be],
        (None, "r32") => &[RawFormat::F32Le],
        (None, _) => &[RawFormat::U16Le, RawFormat::U16Be, RawFormat::U8, RawFormat::F32Le],
    };
    let aspect_ratio = settings.size.map_or(1.0, |size| f64::from(size.x) / f64::from(size.y));
    let mut layouts = Vec::new();
    for &format in formats {
        let sample_size = get_sample_size(format) as u64;
        let guess_size = |aspect_ratio: f64| {
            let row_count = ((byte_count / sample_size) as f64 / aspect_ratio).sqrt();
            DVec2::new(row_count * aspect_ratio, row_count).round().as_uvec2()
        };
        let row_count = guess_size(aspect_ratio).y;
        let other_column_count = (byte_count / sample_size / u64::from(row_count.max(1))) as u32;
        let sizes = match settings.resolution {
            Some(resolution) => vec![resolution],
            None => vec![UVec2::new(other_column_count, row_count), guess_size(1.0)],
        };
        for size in sizes {
            // With samples on corners, the proportions differ by up to one sample.
            let is_proportional = (f64::from(size.x) - aspect_ratio * f64::from(size.y)).abs()
                <= (aspect_ratio - 1.0).abs() + 0.5;
            let is_plausible = settings.resolution.is_some() || size.x == size.y || is_proportional;
            if is_plausible && size.as_u64vec2().element_product() * sample_size == byte_count {
                layouts.push(Layout { size, format });
            }
        }
    }
    let Some(first) = layouts.first() else {
        let names: Vec<&str> = formats.iter().map(|format| format.name()).collect();
        let shape = settings.resolution.map_or("a square".into(), |size| format!("a {}x{}", size.x, size.y));
        return Err(Problem::Invalid(format!(
            "has {byte_count} bytes, which is not {shape} grid of {} samples; \
             set `resolution = [columns, rows]` and `raw_format` in [terrain]",
            names.join(" or ")
        )));
    };
    let first_size = first.size;
    layouts.retain(|layout| validate_size(layout.size).is_ok());
    if layouts.is_empty() {
        validate_size(first_size)?;
    }
    Ok(layouts)
}

/// Decodes `bytes` in the smoothest of `layouts`, which is returned too.
pub fn decode(
    bytes: &[u8],
    layouts: &[Layout],
    settings: &TerrainSettings,
) -> Result<(Raster, Layout), Problem> {
    let fitting = layouts.iter().filter(|layout| {
        layout.size.as_usizevec2().element_product() * get_sample_size(layout.format) == bytes.len()
    });
    let smoothest =
        fitting.map(|&layout| (layout, measure_roughness(bytes, layout))).min_by(|a, b| a.1.total_cmp(&b.1));
    let Some((layout, roughness)) = smoothest else {
        return Err(Problem::Invalid("its length changed while it was read; try again".into()));
    };
    if settings.resolution.is_none() && roughness > MAX_ROUGHNESS {
        return Err(Problem::Invalid(format!(
            "is noise when read as {}x{} samples of {}; set `resolution = [columns, rows]` and `raw_format` in [terrain]",
            layout.size.x,
            layout.size.y,
            layout.format.name()
        )));
    }
    let sample_count = bytes.len() / get_sample_size(layout.format);
    let values = parallel::create_elements(sample_count, |index| read_sample(bytes, layout.format, index));
    let encoding = match layout.format {
        RawFormat::F32Le => Encoding::Floats,
        format => Encoding::Codes(8 * get_sample_size(format) as u32),
    };
    Ok((Raster::new("RAW", layout.size, values, encoding), layout))
}

/// The mean second difference of some samples, relative to their mean deviation.
fn measure_roughness(bytes: &[u8], Layout { size, format }: Layout) -> f64 {
    if size.min_element() < 3 {
        return 0.0;
    }
    let column_count = size.x as usize;
    let interior = (size - 2).as_dvec2();
    let mut values = Vec::new();
    let mut curvature_sum = 0.0;
    for step in 0..ROUGHNESS_SAMPLE_COUNT {
        // A low-discrepancy sequence, which no periodic pattern of a wrong layout escapes.
        let cell =
            ((DVec2::new(0.754_877_666, 0.569_840_291) * step as f64).fract() * interior).as_usizevec2() + 1;
        let index = cell.y * column_count + cell.x;
        let get_value = |index| f64::from(read_sample(bytes, format, index));
        let get_curvature =
            |stride| (get_value(index - stride) + get_value(index + stride) - 2.0 * get_value(index)).abs();
        let curvature = 0.5 * (get_curvature(1) + get_curvature(column_count));
        if curvature.is_finite() {
            curvature_sum += curvature;
            values.push(get_value(index));
        }
    }
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let deviation_sum: f64 = values.iter().map(|value| (value - mean).abs()).sum();
    // Integer codes that are read as floats are huge or tiny.
    let is_plausible = mean == 0.0 || (1e-9..1e9).contains(&mean.abs());
    if is_plausible { curvature_sum / deviation_sum.max(f64::MIN_POSITIVE) } else { f64::INFINITY }
}

/// A square tile of one degree in big-endian metres. Its name, as in `N40W106`, gives the latitude.
pub fn decode_hgt(bytes: &[u8], stem: &str) -> Result<Raster, Problem> {
    let side = (bytes.len() / 2).isqrt();
    if side < 2 || 2 * side * side != bytes.len() {
        return Err(Problem::Invalid(format!(
            "has {} bytes; expected a square of 16-bit samples",
            bytes.len()
        )));
    }
    let size = validate_size(UVec2::splat(side as u32))?;
    let values = bytes.as_chunks().0.iter().map(|&sample| i16::from_be_bytes(sample).into()).collect();
    let mut raster = Raster::new("SRTM HGT", size, values, Encoding::Integers);
    let degrees = stem.get(1..3).and_then(|digits| digits.parse::<f64>().ok());
    let south = match stem.chars().next() {
        Some('N' | 'n') => degrees,
        Some('S' | 's') => degrees.map(|degrees| -degrees),
        _ => None,
    };
    let Some(south) = south else {
        return Err(Problem::Invalid(
            "its name gives no latitude; expected a name such as N40W106.hgt".into(),
        ));
    };
    raster.cell_size =
        Some(HorizontalUnit::Degree.convert_cell_size(DVec2::splat(1.0 / (side - 1) as f64), south + 0.5));
    Ok(raster)
}

/// Returns `bytes` with `edits`, each a sample's index and value. Without `format`, it is an HGT tile.
pub fn patch(mut bytes: Vec<u8>, format: Option<RawFormat>, edits: &[(usize, f32)]) -> Vec<u8> {
    let sample_size = format.map_or(2, get_sample_size);
    for &(index, value) in edits {
        let Some(sample) = bytes.chunks_exact_mut(sample_size).nth(index) else { continue };
        match format {
            Some(RawFormat::U8) => sample[0] = value as u8,
            Some(RawFormat::U16Le) => sample.copy_from_slice(&(value as u16).to_le_bytes()),
            Some(RawFormat::U16Be) => sample.copy_from_slice(&(value as u16).to_be_bytes()),
            Some(RawFormat::F32Le) => sample.copy_from_slice(&value.to_le_bytes()),
            None => sample.copy_from_slice(&(value as i16).to_be_bytes()),
        }
    }
    bytes
}
