//! Writes an edited terrain in the format, the units and the range of the file that it came from.

use super::conversion::{SampleMapping, map_samples};
use super::raster::{Encoding, Raster};
use super::reader::{FileKind, detect_kind, read_raster};
use super::{ascii_grid, raw};
use crate::scene::error::{FileError, Problem};
use crate::scene::import::images::{patch_image, run_decoder, tiff_writer};
use crate::scene::report::LoadReport;
use crate::scene::source::Source;
use crate::terrain::{Grid, Heightfield, TerrainError, TerrainSettings};

/// The extensions of projection and world files, which georeference the file of the same stem.
const SIDECAR_EXTENSIONS: [&str; 9] = ["prj", "hdr", "wld", "tfw", "tifw", "pgw", "pngw", "jgw", "bpw"];

/// A heightmap file in memory.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeightmapFile {
    /// The contents, which the settings of the original read.
    pub contents: Vec<u8>,
    /// The extension and the contents of each file that georeferences the original. It belongs
    /// beside the new file, under the same stem.
    pub sidecars: Vec<(&'static str, Vec<u8>)>,
}

/// Returns a copy of the heightmap `source` with the heights that `edit` makes of its own, or
/// `None` if it is a mesh. Samples that `edit` leaves, and no-data, keep their stored values.
///
/// `edit` gets one cell for each sample, also where they lie on corners, and
/// [`Heightmap::min_height`](super::Heightmap::min_height).
pub fn edit_heightmap_file(
    source: &Source,
    settings: &TerrainSettings,
    edit: impl FnOnce(&Heightfield, f32) -> Result<Heightfield, TerrainError>,
) -> Result<Option<HeightmapFile>, FileError> {
    let in_file = |problem: Problem| problem.in_file(source);
    settings.validate().map_err(|error| in_file(error.into()))?;
    let kind = detect_kind(source)?;
    if kind == FileKind::Mesh {
        return Ok(None);
    }
    let mut settings = *settings;
    let raster = read_raster(source, kind, &mut settings, &mut LoadReport::default())?;
    let edits = list_edits(raster, settings, edit).map_err(in_file)?;
    let contents = match (kind, settings.raw_format) {
        (FileKind::AsciiGrid, _) => ascii_grid::patch(&source.read_long_text()?, &edits).into_bytes(),
        (FileKind::Hgt, _) => raw::patch(source.read()?.into_owned(), None, &edits),
        (FileKind::Raw, format) => raw::patch(source.read()?.into_owned(), format, &edits),
        (FileKind::ElevationTiff, _) => {
            let bytes = source.read()?;
            run_decoder(source, || tiff_writer::patch_first_band(&bytes, &edits))?
        }
        (FileKind::Image(_) | FileKind::Mesh, _) => patch_image(source, &edits)?,
    };
    let mut sidecars = Vec::new();
    for extension in SIDECAR_EXTENSIONS {
        let sidecar = source.sibling(&format!("{}.{extension}", source.stem()));
        if sidecar.exists() {
            sidecars.push((extension, sidecar.read()?.into_owned()));
        }
    }
    Ok(Some(HeightmapFile { contents, sidecars }))
}

/// The index in the file and the new stored value of each sample that `edit` changes, by ascending index.
fn list_edits(
    mut raster: Raster,
    mut settings: TerrainSettings,
    edit: impl FnOnce(&Heightfield, f32) -> Result<Heightfield, TerrainError>,
) -> Result<Vec<(usize, f32)>, Problem> {
    let (mapping, mut heights) = map_samples(&mut raster, &mut settings)?;
    mapping.convert_to_metres(&mut heights);
    let SampleMapping { scale, offset, value_range: [min_value, max_value], .. } = mapping;
    let grid = Grid::new(raster.size, mapping.grid.cell_size())?;
    let original = Heightfield::from_grid(grid, heights)?;
    let edited = edit(&original, mapping.get_min_height())?;
    grid.check_field("heights", edited.heights())?;

    let no_data = settings.no_data.or(raster.no_data).map(|value| value as f32);
    let mut edits = Vec::new();
    for stored_index in 0..grid.cell_count() {
        let mut cell = grid.index_to_cell(stored_index);
        if mapping.is_flipped {
            cell.y = grid.size().y - 1 - cell.y;
        }
        let index = grid.cell_to_index(cell);
        let height = edited.heights()[index];
        if height == original.heights()[index] || height.is_nan() || original.heights()[index].is_nan() {
            continue;
        }
        let mut value = (((f64::from(height) - offset) / scale) as f32).max(min_value).min(max_value);
        if raster.encoding != Encoding::Floats {
            // Adding zero turns -0 into +0.
            value = value.round() + 0.0;
        }
        if Some(value) == no_data {
            let step = if raster.encoding == Encoding::Floats { 1e-3 } else { 1.0 };
            value +=
                f32::copysign(step, ((f64::from(original.heights()[index]) - offset) / scale) as f32 - value);
        }
        edits.push((stored_index, value));
    }
    Ok(edits)
}
