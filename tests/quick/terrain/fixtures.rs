//! Terrains and assertions that the terrain tests share.

use flowmat::glam::{UVec2, Vec2};
use flowmat::scene::{Heightmap, LoadReport, Source, read_heightmap};
use flowmat::terrain::{Grid, Heightfield, RiverNetwork, RiverSpline, SplinePoint, TerrainSettings};
use proptest::prelude::*;

use crate::support::directory::TestDirectory;

/// The value at the world position of each cell's centre.
pub fn sample_field<T>(grid: Grid, get_value: impl Fn(Vec2) -> T) -> Vec<T> {
    (0..grid.cell_count()).map(|index| get_value(grid.cell_to_world(grid.index_to_cell(index)))).collect()
}

pub fn create_terrain(size: [u32; 2], cell_size: f32, get_height: impl Fn(Vec2) -> f32) -> Heightfield {
    let grid = Grid::new(size.into(), Vec2::splat(cell_size)).unwrap();
    Heightfield::from_grid(grid, sample_field(grid, get_height)).unwrap()
}

/// A meandering valley, 3 m deep, that falls 1% towards +X.
pub fn get_valley_height(position: Vec2) -> f32 {
    let offset = position.y - 6.0 * (position.x / 12.0).sin();
    3.0 * (1.0 - (-(offset / 9.0).powi(2)).exp()) - 0.01 * position.x
}

/// White noise in few distinct heights, so with flats and pits, and with no-data and oblong cells.
pub fn generate_rough_terrain(max_side: u32) -> impl Strategy<Value = Heightfield> {
    (1..=max_side, 1..=max_side, 0.3..3.0_f32, 0.3..3.0_f32, 0..3_u32).prop_flat_map(
        |(column_count, row_count, cell_width, cell_length, no_data_weight)| {
            let height = (0..12_u32, -6..6_i8).prop_map(move |(choice, step)| {
                if choice < no_data_weight { f32::NAN } else { f32::from(step) }
            });
            let heights = prop::collection::vec(height, (column_count * row_count) as usize);
            heights.prop_filter_map("every cell is no-data", move |heights| {
                Heightfield::new(
                    UVec2::new(column_count, row_count),
                    Vec2::new(cell_width, cell_length),
                    heights,
                )
                .ok()
            })
        },
    )
}

/// A river of constant width and depth, without a discharge.
pub fn create_spline(positions: &[[f32; 3]], width: f32, depth: f32) -> RiverSpline {
    let points = positions.iter().map(|&position| SplinePoint { position: position.into(), width, depth });
    RiverSpline { points: points.collect(), ..RiverSpline::default() }
}

pub fn create_network(splines: &[RiverSpline]) -> RiverNetwork {
    RiverNetwork::new(splines).unwrap()
}

/// Splines within 30 m of the origin, whose points often coincide or lie above each other.
pub fn generate_tangled_splines() -> impl Strategy<Value = Vec<RiverSpline>> {
    let coordinate = || prop_oneof![(-2..=2).prop_map(|step| 12.0 * step as f32), -30.0..30.0_f32];
    let point = (coordinate(), coordinate(), coordinate(), 2.0..12.0_f32, 0.0..3.0_f32)
        .prop_map(|(x, y, z, width, depth)| SplinePoint { position: [x, 0.2 * y, z].into(), width, depth });
    let spline = prop::collection::vec(point, 0..6)
        .prop_map(|points| RiverSpline { points, ..RiverSpline::default() });
    prop::collection::vec(spline, 1..4)
}

/// Writes a file and reads it as a heightmap. An error is returned as its message.
pub fn import_file(
    name: &str,
    contents: impl AsRef<[u8]>,
    settings: TerrainSettings,
) -> Result<Heightmap, String> {
    let directory = TestDirectory::new();
    directory.write(name, contents);
    let source = Source::new(directory.path(name));
    read_heightmap(&source, &settings, &mut LoadReport::default()).map_err(|error| error.to_string())
}

/// NaN is close only to NaN.
#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let is_close = actual == expected
            || (actual - expected).abs() <= tolerance
            || (actual.is_nan() && expected.is_nan());
        assert!(is_close, "value {index} is {actual}; expected {expected} within {tolerance}");
    }
}

#[track_caller]
pub fn assert_refused(result: Result<Heightmap, String>, causes: &[&str]) {
    let message = result.unwrap_err();
    assert!(causes.iter().all(|cause| message.contains(cause)), "{causes:?} are not all in: {message}");
}
