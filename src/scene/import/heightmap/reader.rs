//! Dispatch to the heightmap decoders.

use std::io::{Seek, SeekFrom};

use glam::UVec2;

use super::conversion::{Heightmap, convert_mesh, convert_raster};
use super::image::convert_image;
use super::raster::{Encoding, Raster};
use super::{ascii_grid, geotiff, raw};
use crate::scene::error::{FileError, Problem};
use crate::scene::import::images::{
    Format, check_texture_budget, detect_format, is_image, read_data_image, run_decoder,
};
use crate::scene::import::meshes::{is_mesh, read_geometry};
use crate::scene::report::LoadReport;
use crate::scene::source::Source;
use crate::terrain::{TerrainSettings, is_heightmap};

/// Which decoder reads a file.
#[derive(Clone, Copy, PartialEq)]
pub enum FileKind {
    AsciiGrid,
    Raw,
    Hgt,
    ElevationTiff,
    /// With the name of its format.
    Image(&'static str),
    Mesh,
}

/// Whether the file's format can only be a heightmap: RAW, HGT, ESRI ASCII, or a TIFF of heights.
/// It reads only the header.
pub fn has_heightmap_format(source: &Source) -> bool {
    detect_kind(source).is_ok_and(|kind| !matches!(kind, FileKind::Image(_) | FileKind::Mesh))
}

/// Whether the file has a heightmap's format, or is an image that [`is_heightmap`] accepts.
pub fn is_heightmap_file(source: &Source) -> bool {
    match detect_kind(source) {
        Ok(FileKind::Image(_)) => {
            check_texture_budget([source]).is_ok()
                && read_data_image(source).is_ok_and(|pixels| is_heightmap(&pixels))
        }
        Ok(FileKind::Mesh) | Err(_) => false,
        Ok(_) => true,
    }
}

/// Reads a terrain from a heightmap or a mesh. `report` receives the files and what was assumed.
pub fn read_heightmap(
    source: &Source,
    settings: &TerrainSettings,
    report: &mut LoadReport,
) -> Result<Heightmap, FileError> {
    report.record_file(source);
    settings.validate().map_err(|error| Problem::from(error).in_file(source))?;
    let mut settings = *settings;
    let heightmap = match detect_kind(source)? {
        FileKind::Mesh => convert_mesh(&read_geometry(source, report)?, settings),
        kind => {
            let raster = read_raster(source, kind, &mut settings, report)?;
            convert_raster(raster, settings)
        }
    };
    let heightmap = heightmap.map_err(|problem| problem.in_file(source))?;
    report.notes.extend(heightmap.notes.iter().map(|note| format!("{source}: {note}")));
    Ok(heightmap)
}

/// Reads a raster of values in metres, such as water depths, with its column and row counts.
/// No-data is NaN. Fails for 8-bit and 16-bit images, whose codes have no unit.
pub fn read_field(source: &Source, report: &mut LoadReport) -> Result<(UVec2, Vec<f32>), FileError> {
    report.record_file(source);
    let mut raster = read_raster(source, detect_kind(source)?, &mut TerrainSettings::default(), report)?;
    if let Encoding::Codes(bit_depth) = raster.encoding {
        let message =
            format!("holds {bit_depth}-bit codes; expected metres in a float TIFF, an EXR or an ASCII grid");
        return Err(Problem::Unsupported(message).in_file(source));
    }
    raster.mask_no_data(None);
    if raster.is_bottom_up {
        raster.flip_rows();
    }
    for value in &mut raster.values {
        *value = (f64::from(*value) * raster.height_scale + raster.height_offset) as f32;
    }
    Ok((raster.size, raster.values))
}

pub fn detect_kind(source: &Source) -> Result<FileKind, FileError> {
    let header = source.read_header()?;
    let extension = source.extension();
    // An image keeps its format under a heightmap's extension, if its magic number is long enough.
    match (detect_format(&header, &extension), &*extension) {
        (Err(_), "hgt") => Ok(FileKind::Hgt),
        (Err(_), "asc") => Ok(FileKind::AsciiGrid),
        (Err(_), _) | (_, "r8") if raw::EXTENSIONS.contains(&&*extension) => Ok(FileKind::Raw),
        _ if is_mesh(source, &header) => Ok(FileKind::Mesh),
        (Ok(Format::Tiff), _) => {
            let reader = source.open()?;
            let is_elevation_model = run_decoder(source, || geotiff::is_elevation_model(reader))?;
            Ok(if is_elevation_model { FileKind::ElevationTiff } else { FileKind::Image("TIFF") })
        }
        _ if extension != "toml" && ascii_grid::is_ascii_grid(source) => Ok(FileKind::AsciiGrid),
        (Ok(Format::Exr), _) => Ok(FileKind::Image("EXR")),
        (Ok(Format::Common(::image::ImageFormat::Png)), _) => Ok(FileKind::Image("PNG")),
        _ if is_image(source, &header) => Ok(FileKind::Image("image")),
        _ => {
            let message =
                "is not a heightmap; expected PNG, RAW, R16, EXR, GeoTIFF, an ESRI ASCII grid or a mesh";
            Err(Problem::Unsupported(message.into()).in_file(source))
        }
    }
}

/// Records the layout of a RAW file in `settings`.
pub fn read_raster(
    source: &Source,
    kind: FileKind,
    settings: &mut TerrainSettings,
    report: &mut LoadReport,
) -> Result<Raster, FileError> {
    let in_file = |problem: Problem| problem.in_file(source);
    match kind {
        FileKind::AsciiGrid => ascii_grid::read(source, report),
        FileKind::Hgt => raw::decode_hgt(&source.read()?, &source.stem()).map_err(in_file),
        FileKind::Image(format) => convert_image(format, &read_data_image(source)?).map_err(in_file),
        FileKind::Mesh => Err(in_file(Problem::Unsupported("is a mesh; expected a raster".into()))),
        FileKind::ElevationTiff => {
            let bytes = source.read()?.into_owned();
            run_decoder(source, || geotiff::decode(bytes))
        }
        FileKind::Raw => {
            let byte_count = source.open()?.seek(SeekFrom::End(0)).map_err(|error| in_file(error.into()))?;
            let layouts = raw::list_layouts(byte_count, &source.extension(), settings).map_err(in_file)?;
            let (raster, layout) = raw::decode(&source.read()?, &layouts, settings).map_err(in_file)?;
            settings.resolution = Some(layout.size);
            settings.raw_format = Some(layout.format);
            Ok(raster)
        }
    }
}
