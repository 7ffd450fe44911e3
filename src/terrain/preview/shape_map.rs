//! The map of a texel a cell that shaders/materials/terrain.glsl reads as `shape`: the distance
//! inside the outline of no-data, the normal's X and Z, and the height above the nearest water.

use std::ops::Range;

use glam::{UVec2, Vec4};

use super::landform::{Shore, create_map, encode_distance};
use super::plane::Plane;
use crate::image::Pixels;
use crate::terrain::distance::compute_shore_distances;
use crate::terrain::error::TerrainError;
use crate::terrain::grid::Grid;
use crate::terrain::heightfield::Heightfield;
use crate::terrain::simplify::compute_normal;

/// The radius in cells of the filter that removes the steps from an outline.
const OUTLINE_BLUR_RADIUS: usize = 2;
/// How far the smooth outline lies inside the cells' own, in cells, so that the mesh covers it.
const OUTLINE_INSET: f32 = 0.45;

/// The fields of the map that do not follow from the heights.
#[derive(Debug)]
pub struct ShapeInputs {
    water_levels: Option<Plane>,
    beach_width: f32,
    /// In cells of the terrain; positive inside.
    outline_distances: Option<Plane>,
}

impl ShapeInputs {
    /// `grid` is that of the map and of `shore`.
    pub fn new(
        bed: &Heightfield,
        grid: Grid,
        shore: Option<Shore>,
        has_no_data: bool,
    ) -> Result<Self, TerrainError> {
        let outline_distances = has_no_data.then(|| measure_outline_distances(bed, grid)).transpose()?;
        let beach_width = shore.as_ref().map_or(1.0, |shore| shore.beach_width);
        Ok(Self { water_levels: shore.map(|shore| shore.levels), beach_width, outline_distances })
    }
}

fn measure_outline_distances(bed: &Heightfield, grid: Grid) -> Result<Plane, TerrainError> {
    let has_data = Vec::from_iter(bed.heights().iter().map(|height| !height.is_nan()));
    let cell_grid = Grid::new(bed.size(), glam::Vec2::ONE)?;
    let distances = Plane { grid: cell_grid, values: compute_shore_distances(cell_grid, &has_data)? };
    let mut smooth_distances = distances.blur(OUTLINE_BLUR_RADIUS).values;
    for (distance, has_data) in smooth_distances.iter_mut().zip(has_data) {
        // The filter would erase a strip of data that is narrower than itself.
        let is_erased = has_data && *distance < -OUTLINE_INSET;
        *distance = if is_erased { 1.0 } else { *distance - OUTLINE_INSET };
    }
    Plane::from_field(&smooth_distances, bed.size(), grid)
}

/// Creates the region `texels` of the map.
pub fn create_shape_map(
    bed: &Heightfield,
    inputs: &ShapeInputs,
    texels: Range<UVec2>,
) -> Result<Pixels, TerrainError> {
    let grid = bed.grid();
    create_map(texels.end - texels.start, |offset| {
        let cell = texels.start + offset;
        let index = grid.cell_to_index(cell);
        let normal = compute_normal(grid, cell, |index| bed.heights()[index]);
        let freeboard =
            inputs.water_levels.as_ref().map(|levels| bed.heights()[index] - levels.values[index]);
        let freeboard = freeboard.filter(|freeboard| !freeboard.is_nan());
        Vec4::new(
            inputs.outline_distances.as_ref().map_or(1.0, |distances| 0.5 + 0.125 * distances.values[index]),
            0.5 + 0.5 * normal.x,
            0.5 + 0.5 * normal.z,
            freeboard.map_or(1.0, |freeboard| encode_distance(freeboard / inputs.beach_width)),
        )
    })
}
