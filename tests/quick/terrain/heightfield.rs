//! Grid geometry, resampling, terrace removal, distances and heightmap recognition.

use flowmat::glam::{UVec2, Vec2, Vec3};
use flowmat::material::{Pixels, Texels};
use flowmat::terrain::{Grid, Heightfield, TerrainError, compute_shore_distances, dequantize, is_heightmap};
use proptest::prelude::*;

use super::fixtures::{
    assert_close, create_terrain, generate_rough_terrain, get_valley_height, sample_field,
};
use crate::support::property::create_config;

#[test]
fn invalid_heightfields_are_refused() {
    let create = |size: [u32; 2], cell_size, heights: &[f32]| {
        Heightfield::new(size.into(), Vec2::splat(cell_size), heights.to_vec()).unwrap_err()
    };
    assert!(matches!(create([0, 1], 1.0, &[]), TerrainError::GridSize { .. }));
    assert!(matches!(create([16385, 1], 1.0, &[]), TerrainError::GridSize { .. }));
    assert!(matches!(create([1, 1], f32::NAN, &[0.0]), TerrainError::CellSize { .. }));
    assert!(matches!(create([2, 1], 1.0, &[0.0]), TerrainError::FieldLength { actual: 1, expected: 2, .. }));
    assert!(matches!(create([1, 1], 1.0, &[f32::INFINITY]), TerrainError::Height { .. }));
    assert!(matches!(create([1, 1], 1.0, &[f32::NAN]), TerrainError::NoData { .. }));
}

#[test]
fn grid_is_centered_with_row_zero_at_negative_z() {
    let grid = Grid::new(UVec2::new(4, 2), Vec2::new(2.0, 3.0)).unwrap();
    assert_eq!(grid.cell_to_world(UVec2::ZERO), Vec2::new(-3.0, -1.5));
    assert_eq!(grid.world_to_cell(Vec2::new(4.0, -3.0)), Some(UVec2::new(3, 0)));
    assert_eq!(grid.world_to_cell(Vec2::new(4.1, 0.0)), None);
    assert_eq!(grid.world_to_uv(Vec2::new(-4.0, -3.0)), Vec2::new(0.0, 1.0));
}

#[test]
fn sampling_is_bilinear_and_ignores_no_data() {
    let get_height = |position: Vec2| position.x * position.y + position.x;
    let terrain = create_terrain(
        [6, 6],
        1.0,
        |position| if position.x > 2.0 { f32::NAN } else { get_height(position) },
    );
    assert_close(
        &[terrain.sample_height(Vec2::new(0.3, -1.2)).unwrap()],
        &[get_height(Vec2::new(0.3, -1.2))],
        1e-6,
    );
    assert_close(
        &[terrain.sample_height(Vec2::new(1.9, 0.5)).unwrap()],
        &[get_height(Vec2::new(1.5, 0.5))],
        1e-6,
    );
    assert_eq!(terrain.sample_height(Vec2::new(2.1, 0.0)), None);
}

#[test]
fn refining_a_cliff_does_not_overshoot() {
    let cliff = create_terrain([12, 12], 1.0, |position| if position.length() < 3.0 { 5.0 } else { 0.0 });
    assert_close(&cliff.resample(UVec2::new(29, 43)).unwrap().height_range(), &[0.0, 5.0], 1e-5);
}

#[test]
fn dequantized_valley_floor_has_no_steps() {
    // Steps of 0.25 m make terraces 50 cells long.
    let terrain = create_terrain([256, 64], 0.5, |position| 4.0 * get_valley_height(position));
    let codes: Vec<f32> = terrain.heights().iter().map(|height| height.round()).collect();
    let values = dequantize(terrain.size(), &codes).unwrap();
    let get_floor = |column: usize| values[column..].iter().step_by(256).copied().fold(f32::MAX, f32::min);
    for column in 40..200 {
        let drop = get_floor(column) - get_floor(column + 4);
        assert!(
            (-0.02..0.3).contains(&drop),
            "the floor drops {drop} codes at column {column}; expected 0.08"
        );
    }
}

#[test]
fn dequantizing_restores_a_ramp_and_keeps_a_plateau() {
    let ramp = create_terrain([100, 5], 1.0, |position| position.x / 20.0);
    let codes: Vec<f32> = ramp.heights().iter().map(|height| height.round()).collect();
    assert_close(&dequantize(ramp.size(), &codes).unwrap()[15..80], &ramp.heights()[15..80], 0.01);
    let plateau = create_terrain([20, 20], 1.0, |position| if position.length() < 5.0 { 4.0 } else { 0.0 });
    assert_eq!(dequantize(plateau.size(), plateau.heights()).unwrap(), plateau.heights());
}

#[test]
fn heightmaps_are_told_from_masks_and_flow_maps() {
    let check = |name: &str, expected: bool, get_color: &dyn Fn(Vec2) -> Vec3| {
        let grid = Grid::new(UVec2::splat(96), Vec2::splat(0.5)).unwrap();
        let encode = |position| (255.0 * get_color(position)).round().extend(255.0).as_u8vec4().to_array();
        let pixels = Pixels::new(96, 96, Texels::U8(sample_field(grid, encode))).unwrap();
        assert_eq!(is_heightmap(&pixels), expected, "{name}");
    };
    let get_mask = |position: Vec2, half_width: f32, softness: f32| {
        0.5 + 0.5 * ((half_width - (position.y - 4.0 * (position.x / 8.0).sin()).abs()) / softness).tanh()
    };
    let get_noise = |position: Vec2| ((position.dot(Vec2::new(12.9, 78.2))).sin() * 437.5).fract().abs();
    check("valley", true, &|position| Vec3::splat(0.1 + get_valley_height(position) / 4.0));
    check("slope", true, &|position| Vec3::splat(0.5 + position.x / 200.0));
    check("island", true, &|position| Vec3::splat((1.0 - position.length() / 15.0).max(0.0)));
    check("mask", false, &|position| Vec3::splat(get_mask(position, 8.0, 0.01)));
    check("soft mask", false, &|position| Vec3::splat(get_mask(position, 8.0, 3.0)));
    check("thin soft mask", false, &|position| Vec3::splat(get_mask(position, 1.5, 1.5)));
    check("scanned mask", false, &|position| {
        Vec3::splat(0.7 * get_mask(position, 8.0, 0.5) + 0.15 * get_noise(position))
    });
    check("flow map", false, &|position| (0.5 + position / 60.0).extend(0.0));
    check("white noise", false, &|position| Vec3::splat(get_noise(position)));
    check("blank", false, &|_| Vec3::splat(0.5));
}

proptest! {
    #![proptest_config(create_config(48))]

    #[test]
    fn resampling_to_the_same_size_is_exact(terrain in generate_rough_terrain(9)) {
        prop_assert_eq!(terrain.resample(terrain.size()).unwrap(), terrain);
    }

    #[test]
    fn coarsening_conserves_volume(size in [1..12_u32, 1..12_u32], frequency in 0.1..3.0_f32) {
        let terrain = create_terrain([17, 13], 1.0, |position| (frequency * position.x * position.y + 1.0).sin());
        let get_volume = |terrain: &Heightfield| terrain.heights().iter().sum::<f32>() * terrain.cell_size().element_product();
        assert_close(&[get_volume(&terrain.resample(size.into()).unwrap())], &[get_volume(&terrain)], 1e-3);
    }

    #[test]
    fn refining_reproduces_a_plane(size in [7..40_u32, 5..40_u32], slope in [-2.0..2.0_f32, -2.0..2.0_f32]) {
        let get_height = |position: Vec2| position.dot(slope.into());
        let refined = create_terrain([7, 5], 1.5, get_height).resample(size.into()).unwrap();
        assert_close(refined.heights(), &sample_field(refined.grid(), get_height), 1e-4);
    }

    #[test]
    fn dequantized_values_stay_in_their_intervals(terrain in generate_rough_terrain(14)) {
        let codes: Vec<f32> = terrain.heights().iter().map(|height| (height / 3.0).round()).collect();
        assert_close(&dequantize(terrain.size(), &codes).unwrap(), &codes, 0.5);
    }

    #[test]
    fn shore_distances_match_brute_force(terrain in generate_rough_terrain(14), level in -6.0..6.0_f32) {
        let grid = terrain.grid();
        let is_wet: Vec<bool> = terrain.heights().iter().map(|&height| height < level).collect();
        let positions = sample_field(grid, |position| position);
        let mut expected = Vec::new();
        for (position, &is_cell_wet) in positions.iter().zip(&is_wet) {
            let others = positions.iter().zip(&is_wet).filter(|(_, is_other_wet)| **is_other_wet != is_cell_wet);
            let distance = others.map(|(other, _)| other.distance(*position)).fold(f32::INFINITY, f32::min);
            expected.push((distance - 0.5 * grid.cell_size().min_element()) * if is_cell_wet { 1.0 } else { -1.0 });
        }
        assert_close(&compute_shore_distances(grid, &is_wet).unwrap(), &expected, 1e-4);
    }
}
