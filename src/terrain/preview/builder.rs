//! Creates a preview, and updates a region of it.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use glam::UVec2;

use super::landform::{Shore, create_landform_map};
use super::mesh::{MeshSettings, create_chunk_meshes};
use super::shape_map::{ShapeInputs, create_shape_map};
use crate::image::{Pixels, iter_coordinates};
use crate::mesh::{Bounds, Mesh};
use crate::parallel::create_field;
use crate::terrain::error::{TerrainError, check_parameter};
use crate::terrain::grid::Grid;
use crate::terrain::heightfield::Heightfield;
use crate::terrain::simplify::{CHUNK_SIZE, count_chunks, find_affected_chunks};
use crate::terrain::water_mesh::{WaterMeshSettings, WaterSurface};

/// A smaller terrain is interpolated to this many cells a side, so that its mesh is smooth.
const MIN_SIDE: u32 = 256;
/// The largest image that every Vulkan device has.
const MAX_SIDE: u32 = 4096;
/// The default error of the mesh, as a fraction of the terrain's longer side.
const RELATIVE_MESH_ERROR: f32 = 1e-3;
/// How far the skirt reaches below the lowest point, as a fraction of the terrain's shorter side.
const SKIRT_DEPTH: f32 = 0.03;

/// Options of [`create_preview`].
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct PreviewSettings {
    /// The largest vertical error of the mesh at a cell centre, in metres. The default is 0.1% of
    /// the terrain's longer side. Near water the error is smaller.
    pub max_error: Option<f32>,
}

/// A terrain that is ready to draw with the `terrain` material. A clone shares all data.
#[derive(Debug, Clone)]
pub struct Preview {
    grid: Grid,
    mesh_settings: MeshSettings,
    shape_inputs: Arc<ShapeInputs>,
    chunks: Vec<PreviewChunk>,
    shape_map: Arc<Pixels>,
    landform_map: Arc<Pixels>,
}

/// A square of a [`Preview`]. Adjacent chunks meet without cracks.
#[derive(Debug, Clone)]
pub struct PreviewChunk {
    /// The surface, with uvs over the whole terrain; `None` if all its cells are no-data. A terrain
    /// without no-data also has four vertical sides. It is replaced whenever `texels` change.
    pub mesh: Option<Arc<Mesh>>,
    /// Its columns and rows in the shape map. The range may be empty.
    pub texels: Range<UVec2>,
}

/// Creates the preview of `bed`.
///
/// `water_depths` is a field over the same extent, with its own column and row counts. It gives
/// the river a gravel bed and wet banks, and fits the mesh to [`create_water_mesh`]'s result.
///
/// [`create_water_mesh`]: crate::terrain::create_water_mesh
pub fn create_preview(
    bed: &Heightfield,
    water_depths: Option<(UVec2, &[f32])>,
    settings: &PreviewSettings,
) -> Result<Preview, TerrainError> {
    let extent = bed.grid().extent();
    let max_error = settings.max_error.unwrap_or(RELATIVE_MESH_ERROR * extent.max_element());
    check_parameter(max_error >= 0.0, "max_error", max_error, "a length of at least 0")?;

    // The water lies on the simulation's grid, so the mesh does too.
    let magnified_size = bed.size() * MIN_SIDE.div_ceil(bed.size().max_element());
    let full_size = water_depths.map_or(magnified_size, |(size, _)| size);
    let size = full_size.min(UVec2::splat(MAX_SIDE));
    let mesh_bed = resample_bed(bed, size)?;
    let grid = mesh_bed.grid();
    let mut water = None;
    if let Some((_, depths)) = water_depths {
        let depths = crate::terrain::resample_field(depths, full_size, size)?;
        water = Some(WaterSurface::new(&mesh_bed, &depths, &WaterMeshSettings::for_grid(grid))?);
    }

    let has_no_data = bed.heights().iter().any(|height| height.is_nan());
    let skirt_height = mesh_bed.height_range()[0] - SKIRT_DEPTH * extent.min_element();
    let tolerances = water
        .as_ref()
        .map(|water| Arc::from(create_field(size, |cell| water.get_bed_tolerance(grid.cell_to_index(cell)))));
    let mesh_settings =
        MeshSettings { max_error, tolerances, skirt_height: (!has_no_data).then_some(skirt_height) };
    let shore = water.as_ref().map(Shore::new).transpose()?;
    let landform_map = create_landform_map(bed, shore.as_ref())?;
    let shape_inputs = ShapeInputs::new(bed, grid, shore, has_no_data)?;
    let shape_map = create_shape_map(&mesh_bed, &shape_inputs, UVec2::ZERO..size)?;

    let chunk_counts = count_chunks(grid);
    let meshes = create_chunk_meshes(&mesh_bed, &mesh_settings, UVec2::ZERO..chunk_counts)?;
    let mut chunks = vec![];
    for (chunk, mesh) in iter_coordinates(chunk_counts).zip(meshes) {
        chunks.push(PreviewChunk { mesh, texels: get_chunk_texels(chunk..chunk + 1, size) });
    }
    Ok(Preview {
        grid,
        mesh_settings,
        shape_inputs: Arc::new(shape_inputs),
        chunks,
        shape_map: Arc::new(shape_map),
        landform_map: Arc::new(landform_map),
    })
}

impl Preview {
    /// The chunks, in row-major order.
    pub fn chunks(&self) -> &[PreviewChunk] {
        &self.chunks
    }

    /// The mesh of each chunk that has one.
    pub fn meshes(&self) -> impl Iterator<Item = &Arc<Mesh>> {
        self.chunks.iter().filter_map(|chunk| chunk.mesh.as_ref())
    }

    /// The box around all meshes.
    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.meshes().flat_map(|mesh| mesh.bounds().corners()))
    }

    /// The texture of the material's `shape` slot.
    pub fn shape_map(&self) -> &Arc<Pixels> {
        &self.shape_map
    }

    /// The texture of the material's `landform` slot.
    pub fn landform_map(&self) -> &Arc<Pixels> {
        &self.landform_map
    }

    /// Whether the terrain has no-data cells, along which the mesh should end where the shape map's red is 0.5.
    pub fn has_outline(&self) -> bool {
        self.mesh_settings.skirt_height.is_none()
    }

    /// Rebuilds the chunks and the shape map around `cells` of `bed`, whose heights have changed.
    /// The landform map and the water keep their state, which only [`create_preview`] renews.
    pub fn update_heights(&mut self, bed: &Heightfield, cells: Range<UVec2>) -> Result<(), TerrainError> {
        /// The reach of the resampling filter, in cells of `bed`.
        const FILTER_RADIUS: f32 = 2.0;
        let extent = bed.grid().extent();
        let has_same_extent = extent.abs_diff_eq(self.grid.extent(), 1e-4 * extent.max_element());
        check_parameter(has_same_extent, "bed", extent, "the extent that the preview was created with")?;
        let size = self.grid.size();
        let scale = size.as_vec2() / bed.size().as_vec2();
        let start = ((cells.start.as_vec2() - FILTER_RADIUS) * scale).as_uvec2();
        let end = ((cells.end.as_vec2() + FILTER_RADIUS) * scale).ceil().as_uvec2().min(size);
        if start.cmpge(end).any() {
            return Ok(());
        }

        let mesh_bed = resample_bed(bed, size)?;
        let chunks = find_affected_chunks(self.grid, start..end);
        let meshes = create_chunk_meshes(&mesh_bed, &self.mesh_settings, chunks.clone())?;
        let texels = get_chunk_texels(chunks.clone(), size);
        let shape_region = create_shape_map(&mesh_bed, &self.shape_inputs, texels.clone())?;
        Arc::make_mut(&mut self.shape_map).paste(texels.start, &shape_region);
        let column_count = count_chunks(self.grid).x;
        for (offset, mesh) in iter_coordinates(chunks.end - chunks.start).zip(meshes) {
            let chunk = chunks.start + offset;
            self.chunks[(chunk.y * column_count + chunk.x) as usize].mesh = mesh;
        }
        Ok(())
    }
}

fn resample_bed(bed: &Heightfield, size: UVec2) -> Result<Cow<'_, Heightfield>, TerrainError> {
    Ok(if size == bed.size() { Cow::Borrowed(bed) } else { Cow::Owned(bed.resample(size)?) })
}

fn get_chunk_texels(chunks: Range<UVec2>, size: UVec2) -> Range<UVec2> {
    (chunks.start * CHUNK_SIZE).min(size)..(chunks.end * CHUNK_SIZE).min(size)
}
