//! The coarse map that shaders/materials/terrain.glsl reads as `landform`: boulders, hollows, the
//! visible fraction of the sky, and the distance from the shore.

use glam::{UVec2, Vec4};

use super::plane::{Plane, smoothstep};
use crate::image::{Pixels, Texels};
use crate::parallel::create_field;
use crate::terrain::distance::compute_shore_distances;
use crate::terrain::error::TerrainError;
use crate::terrain::heightfield::Heightfield;
use crate::terrain::water_mesh::WaterSurface;

/// The texel count of the map's longer side.
const MAP_SIDE: f32 = 512.0;
/// The half-width in metres of the largest bump that counts as a boulder.
const MAX_BOULDER_RADIUS: f32 = 2.0;
/// The radii in texels at which hollows occlude the sky.
const OCCLUSION_RADII: [usize; 3] = [2, 7, 24];
/// The width of the gravel along the shore, as a fraction of the river's.
const RELATIVE_BEACH_WIDTH: f32 = 0.16;
/// In metres, unless that is less than a texel or a cell.
const MAX_BEACH_WIDTH: f32 = 4.0;

/// The water, on its own grid.
pub struct Shore {
    /// Metres from the shore, negative in the water.
    distances: Plane,
    /// The height of the nearest water surface.
    pub levels: Plane,
    /// The unit in which both maps store distances from the water, in metres.
    pub beach_width: f32,
}

impl Shore {
    pub fn new(water: &WaterSurface) -> Result<Self, TerrainError> {
        let grid = water.grid();
        let longer_side = grid.extent().max_element();
        let is_wet = create_field(grid.size(), |cell| water.get_depth(grid.cell_to_index(cell)) > 0.0);
        let mut distances = compute_shore_distances(grid, &is_wet)?;
        let mut wet_sum = 0.0;
        let mut wet_count = 0.0;
        for distance in &mut distances {
            *distance = -distance.clamp(-longer_side, longer_side);
            if *distance < 0.0 {
                wet_sum -= f64::from(*distance);
                wet_count += 1.0;
            }
        }
        // The mean distance across a channel is a quarter of its width.
        let river_width = (4.0 * wet_sum / f64::max(wet_count, 1.0)) as f32;
        let resolution = grid.cell_size().max_element().max(longer_side / MAP_SIDE);
        let levels = Plane::from_fn(grid, |_, index| water.get_level(index));
        Ok(Self {
            distances: Plane { grid, values: distances },
            levels: Plane::from_field(&levels.values, grid.size(), grid)?,
            beach_width: (RELATIVE_BEACH_WIDTH * river_width).min(MAX_BEACH_WIDTH).max(resolution),
        })
    }
}

pub fn create_landform_map(bed: &Heightfield, shore: Option<&Shore>) -> Result<Pixels, TerrainError> {
    let extent = bed.grid().extent();
    let size = (extent / extent.max_element() * MAP_SIDE).round().as_uvec2().max(UVec2::splat(16));
    let grid = bed.grid().with_size(size)?;
    let heights = Plane::from_field(bed.heights(), bed.size(), grid)?;
    let prominences = measure_prominence(&heights, bed.cell_size().max_element());
    let (concavities, sky_visibilities) = measure_hollows(&heights);
    let mut shore_codes = vec![1.0; grid.cell_count()];
    if let Some(Shore { distances, beach_width, .. }) = shore {
        shore_codes = Plane::from_field(&distances.values, distances.grid.size(), grid)?.values;
        for code in &mut shore_codes {
            *code = encode_distance(*code / beach_width);
        }
    }
    create_map(size, |cell| {
        let index = grid.cell_to_index(cell);
        let concavity = 0.5 + 0.2 * concavities[index];
        Vec4::new(0.5 * prominences.values[index], concavity, sky_visibilities[index], shore_codes[index])
    })
}

/// Maps any signed distance into 0 to 1, with the most precision near zero.
pub fn encode_distance(distance: f32) -> f32 {
    0.5 + 0.5 * distance / (1.0 + distance.abs())
}

/// Creates 8-bit pixels from values that are clamped to 0 to 1.
pub fn create_map(size: UVec2, get_texel: impl Fn(UVec2) -> Vec4 + Sync) -> Result<Pixels, TerrainError> {
    let texels = create_field(size, |cell| (get_texel(cell) * 255.0 + 0.5).as_u8vec4().to_array());
    Pixels::new(size.x, size.y, Texels::U8(texels))
        .map_err(|cause| TerrainError::Output { name: "map", cause: cause.to_string() })
}

/// The morphological top-hat, which is the height of bumps narrower than a square, where it is
/// high enough for a boulder.
fn measure_prominence(heights: &Plane, source_cell_size: f32) -> Plane {
    let grid = heights.grid;
    let radius = MAX_BOULDER_RADIUS.min(grid.extent().max_element() / 14.0).max(2.0 * source_cell_size);
    let cell_radius = ((radius / grid.cell_size().max_element()).round() as usize).clamp(2, 48);
    let radius = cell_radius as f32 * grid.cell_size().max_element();
    // The heights have no NaN, and plain comparisons vectorise better than `f32::min` and `f32::max`.
    let select_min = |a: f32, b: f32| if a < b { a } else { b };
    let select_max = |a: f32, b: f32| if a > b { a } else { b };
    let opened = heights.filter_extremum(cell_radius, select_min).filter_extremum(cell_radius, select_max);
    let top_hat = Plane::from_fn(grid, |_, index| (heights.values[index] - opened.values[index]) / radius);
    // A bump is rock only near ground that is both raised and steep.
    let seeds = Plane::from_fn(grid, |cell, index| {
        smoothstep(0.04, 0.12, top_hat.values[index])
            * smoothstep(0.55, 0.9, heights.compute_gradient(cell).length())
    });
    let seed_density = seeds.blur(cell_radius.div_ceil(4));
    // The ground around a boulder is often a little convex too.
    let summits = top_hat.filter_extremum(cell_radius.div_ceil(2), select_max);
    Plane::from_fn(grid, |_, index| {
        let top_hat = top_hat.values[index];
        let summit = smoothstep(0.2, 0.35, top_hat);
        (top_hat / (0.04 + 0.22 * summits.values[index])).min(2.0)
            * smoothstep(0.02, 0.2, seed_density.values[index]).max(summit)
    })
}

/// The concavity and the sky visibility of each cell.
fn measure_hollows(heights: &Plane) -> (Vec<f32>, Vec<f32>) {
    let cell_size = heights.grid.cell_size().max_element();
    let mut concavities = vec![0.0; heights.values.len()];
    let mut occlusions = vec![0.0; heights.values.len()];
    for radius in OCCLUSION_RADII {
        let blurred = heights.blur(radius);
        for (index, (mean, height)) in blurred.values.iter().zip(&heights.values).enumerate() {
            let rise = (mean - height) / (radius as f32 * cell_size);
            concavities[index] += rise;
            occlusions[index] += rise.max(0.0);
        }
    }
    let variance =
        concavities.iter().map(|concavity| concavity * concavity).sum::<f32>() / concavities.len() as f32;
    for concavity in &mut concavities {
        *concavity /= variance.sqrt().max(0.02);
    }
    (concavities, occlusions.into_iter().map(|occlusion: f32| (-1.5 * occlusion).exp()).collect())
}
