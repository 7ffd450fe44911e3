//! Depression filling, accumulation, outlets and the initial depth.

use flowmat::glam::Vec2;
use flowmat::terrain::{
    Drainage, Edge, Heightfield, TerrainError, estimate_initial_depth, find_no_data_outlets,
};
use proptest::prelude::*;

use super::fixtures::{assert_close, create_terrain, generate_rough_terrain};
use crate::support::property::create_config;

/// The fixed point of `level = max(height, lowest neighbouring level)`, by iteration from above.
fn relax_levels(terrain: &Heightfield, is_outlet: impl Fn(usize) -> bool) -> Vec<f32> {
    let heights = terrain.heights();
    let mut levels: Vec<f32> = heights.iter().map(|height| height + f32::INFINITY).collect();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for index in (0..heights.len()).filter(|&index| !heights[index].is_nan()) {
            let lowest = terrain
                .grid()
                .neighbor_indices(index)
                .map(|neighbor| levels[neighbor])
                .fold(f32::INFINITY, f32::min);
            let level = if is_outlet(index) { heights[index] } else { lowest.max(heights[index]) };
            has_changed |= level != levels[index];
            levels[index] = level;
        }
    }
    levels
}

proptest! {
    #![proptest_config(create_config(96))]

    #[test]
    fn levels_are_the_lowest_that_drain(terrain in generate_rough_terrain(14), outlet_stride in 5..90_usize) {
        let is_outlet = |index: usize| index % outlet_stride == 3;
        assert_close(Drainage::new(&terrain, is_outlet).levels(), &relax_levels(&terrain, is_outlet), 0.0);
    }

    #[test]
    fn paths_descend_to_outlets_and_accumulate(terrain in generate_rough_terrain(12), outlet_stride in 5..90_usize) {
        let is_outlet = |index: usize| index.is_multiple_of(outlet_stride);
        let drainage = Drainage::new(&terrain, is_outlet);
        let levels = drainage.levels();
        let mut expected = vec![0.0; levels.len()];
        for start in 0..levels.len() {
            let path: Vec<usize> = drainage.trace_path(start).take(levels.len() + 1).collect();
            prop_assert!(!levels[start].is_finite() || is_outlet(path[path.len() - 1]));
            for &[index, receiver] in path.array_windows() {
                prop_assert!(levels[receiver] <= levels[index]);
                prop_assert!(terrain.grid().neighbor_indices(index).any(|neighbor| neighbor == receiver));
            }
            for index in path {
                expected[index] += 1.0;
            }
        }
        prop_assert_eq!(drainage.accumulate(vec![1.0; levels.len()]).unwrap(), expected);
    }
}

fn estimate_from_left_to_right(terrain: &Heightfield, discharge: f32) -> Result<Vec<f32>, TerrainError> {
    let grid = terrain.grid();
    let share = discharge / grid.size().y as f32;
    let inflows: Vec<(usize, f32)> = grid.edge_indices(Edge::Left).map(|index| (index, share)).collect();
    estimate_initial_depth(terrain, &inflows, &Vec::from_iter(grid.edge_indices(Edge::Right)), 0.03)
}

#[test]
fn initial_depth_on_a_slope_is_the_normal_depth() {
    let slope = 0.005_f32;
    let terrain = create_terrain([200, 8], 1.0, |position| -slope * position.x);
    let normal_depth = (0.03 * 0.7 / slope.sqrt()).powf(0.6);
    let depths = estimate_from_left_to_right(&terrain, 8.0 * 0.7).unwrap();
    assert_close(&depths, &vec![normal_depth; depths.len()], 0.05 * normal_depth);
}

#[test]
fn initial_depth_fills_only_the_lakes_on_the_way() {
    let terrain = create_terrain([60, 40], 1.0, |position| {
        let is_in_pit = position.x.abs() < 5.0 && (position.y.abs() < 3.0 || position.y > 15.0);
        if is_in_pit { -3.0 } else { 0.3 * position.y.abs() - 0.01 * position.x }
    });
    let grid = terrain.grid();
    let find_index = |x, z| grid.cell_to_index(grid.world_to_cell(Vec2::new(x, z)).unwrap());
    let outlets = Vec::from_iter(grid.edge_indices(Edge::Right));
    let depths = estimate_initial_depth(&terrain, &[(find_index(-29.0, 0.0), 0.01)], &outlets, 0.03).unwrap();
    let sill = 0.3 * 0.5 - 0.01 * 5.5;
    assert_close(&[depths[find_index(0.0, 2.0)], depths[find_index(0.0, 18.0)]], &[sill + 3.0, 0.0], 0.05);
}

#[test]
fn enclosed_inflow_has_no_outflow() {
    let terrain = create_terrain([9, 3], 1.0, |position| if position.x == 0.0 { f32::NAN } else { 0.0 });
    assert!(matches!(estimate_from_left_to_right(&terrain, 1.0), Err(TerrainError::NoOutflow { .. })));
}

#[test]
fn no_data_is_an_outlet_only_at_the_lower_end() {
    let create_channel = |slope: f32| {
        create_terrain([60, 21], 1.0, move |position| {
            if position.x > 20.0 || position.y.abs() > 8.0 {
                f32::NAN
            } else {
                0.2 * position.y.abs() + slope * position.x
            }
        })
    };
    let terrain = create_channel(-0.01);
    let outlets = find_no_data_outlets(&terrain);
    assert!(outlets.len() >= 5, "{outlets:?}");
    for index in outlets {
        assert_eq!(terrain.grid().cell_to_world(terrain.grid().index_to_cell(index)).x, 19.5);
    }
    assert!(find_no_data_outlets(&create_channel(0.01)).is_empty());
}
