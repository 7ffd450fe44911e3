//! Where a river leaves a terrain through no-data cells.

use std::collections::HashSet;

use glam::IVec2;
use rayon::prelude::*;

use super::grid::Edge;
use super::heightfield::Heightfield;

/// The radius in cells of the neighbourhood whose mean height separates bed from banks.
const NEIGHBORHOOD_RADIUS: i32 = 12;
/// The outlet may lie this fraction of the relief above the lowest cell on the grid's edge.
const RELIEF_TOLERANCE: f32 = 0.02;

/// The indices of the cells where a river runs into no-data at its lower end, lowest first.
///
/// They are the lowest cell beside no-data and the stretch of that border around it which lies
/// below the local mean height. There are none if the grid's edge is lower.
pub fn find_no_data_outlets(bed: &Heightfield) -> Vec<usize> {
    let grid = bed.grid();
    let heights = bed.heights();
    let is_on_border = |index: usize| {
        !heights[index].is_nan() && grid.neighbor_indices(index).any(|neighbor| heights[neighbor].is_nan())
    };
    let lowest = (0..heights.len())
        .into_par_iter()
        .filter(|&index| heights[index].is_nan())
        .flat_map_iter(|index| grid.neighbor_indices(index))
        .filter(|&index| !heights[index].is_nan())
        .min_by(|&a, &b| heights[a].total_cmp(&heights[b]).then(a.cmp(&b)));
    let Some(lowest) = lowest else { return Vec::new() };

    let [min_height, max_height] = bed.height_range();
    let min_edge_height = heights[lowest] - RELIEF_TOLERANCE * (max_height - min_height);
    if Edge::ALL
        .into_iter()
        .flat_map(|edge| grid.edge_indices(edge))
        .any(|index| heights[index] < min_edge_height)
    {
        return Vec::new();
    }

    let max_outlet_height = measure_mean_height(bed, lowest);
    let mut outlets = vec![lowest];
    let mut visited = HashSet::from([lowest]);
    let mut next = 0;
    while let Some(&index) = outlets.get(next) {
        next += 1;
        for neighbor in grid.block_indices(grid.index_to_cell(index).as_ivec2()) {
            if heights[neighbor] <= max_outlet_height && is_on_border(neighbor) && visited.insert(neighbor) {
                outlets.push(neighbor);
            }
        }
    }
    outlets
}

/// The mean height of the cells with data around cell `center`.
fn measure_mean_height(bed: &Heightfield, center: usize) -> f32 {
    let center = bed.grid().index_to_cell(center).as_ivec2();
    let mut sum = 0.0;
    let mut count = 0.0;
    for row in -NEIGHBORHOOD_RADIUS..=NEIGHBORHOOD_RADIUS {
        for column in -NEIGHBORHOOD_RADIUS..=NEIGHBORHOOD_RADIUS {
            let Some(index) = bed.grid().find_index(center + IVec2::new(column, row)) else { continue };
            if !bed.heights()[index].is_nan() {
                sum += f64::from(bed.heights()[index]);
                count += 1.0;
            }
        }
    }
    (sum / count) as f32
}
