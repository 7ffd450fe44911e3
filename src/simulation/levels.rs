//! Coarse grids on which a steady state is approached cheaply, and the transfer to the next finer one.

use glam::{IVec2, Vec2};
use rayon::prelude::*;

use super::domain::Domain;
use super::error::SimulationError;
use super::field::{FlowField, measure_channel_width};
use super::settings::SimulationSettings;
use crate::terrain::estimate_initial_depth;

/// A coarse grid must resolve the river with this many cells across, and the terrain with this many a side.
const MIN_CHANNEL_CELL_COUNT: f32 = 4.0;
const MIN_SIDE: u32 = 16;
/// The width of the river is first measured on a grid of at most this many cells.
const ANALYSIS_CELL_COUNT: usize = 512 * 512;
/// The error of a steady level halves with the cell size, and so does its change from one grid to the next.
const LEVEL_CHANGE_RATIO: f32 = 0.5;
/// Bounds an extrapolation, as a fraction of the depth. A larger change is a new feature of the bed.
const MAX_EXTRAPOLATION: f32 = 0.05;

/// Returns `domain` and its coarser versions, finest first. The last has its lakes filled and its
/// channel wet; the others take their water from [`refine_field`].
pub fn create_levels(mut domain: Domain) -> Result<Vec<Domain>, SimulationError> {
    if domain.forcing.inflows.is_empty() {
        return Ok(vec![domain]);
    }
    if !domain.depth.is_empty() {
        // A coarse grid would blur the water that the user put there.
        let estimate = estimate_depth(&domain)?;
        for (depth, estimated_depth) in domain.depth.iter_mut().zip(estimate) {
            *depth = depth.max(estimated_depth);
        }
        return Ok(vec![domain]);
    }
    // Averaging can remove a thin wall of no-data, which only the finest grid shows to enclose a source.
    let has_no_data = domain.bed.heights().iter().any(|height| height.is_nan());
    let mut levels = vec![domain];
    while let Some(coarser) = levels.last().and_then(create_coarser_level) {
        levels.push(coarser);
    }
    let is_small = |level: &Domain| !has_no_data && level.grid().cell_count() <= ANALYSIS_CELL_COUNT;
    let mut analysis_index = levels.iter().position(is_small).unwrap_or(0);
    let channel_width = loop {
        let level = &mut levels[analysis_index];
        match estimate_depth(level) {
            Ok(depth) => level.depth = depth,
            Err(error) if analysis_index == 0 => return Err(error),
            Err(_) => {}
        }
        let channel_width = measure_channel_width(level.grid(), &level.depth);
        if analysis_index == 0 || resolves_channel(level, channel_width) {
            break channel_width;
        }
        levels.truncate(analysis_index);
        analysis_index -= 1;
    };
    // Averaging can also close an outlet with no-data; such a level is left out.
    while levels.len() > analysis_index + 1
        && let Some(mut coarsest) = levels.pop()
    {
        if resolves_channel(&coarsest, channel_width)
            && let Ok(depth) = estimate_depth(&coarsest)
        {
            coarsest.depth = depth;
            levels.push(coarsest);
            break;
        }
    }
    Ok(levels)
}

fn resolves_channel(level: &Domain, channel_width: f32) -> bool {
    channel_width >= MIN_CHANNEL_CELL_COUNT * level.grid().cell_size().max_element()
}

/// Returns `None` if the grid would be too small, or if averaging covers a source with no-data.
fn create_coarser_level(finer: &Domain) -> Option<Domain> {
    let size = (finer.grid().size() + 1) / 2;
    if size.min_element() < MIN_SIDE {
        return None;
    }
    let settings = SimulationSettings { probes: Vec::new(), ..finer.settings.clone() };
    Domain::new(finer.bed.resample(size).ok()?, &settings).ok()
}

fn estimate_depth(domain: &Domain) -> Result<Vec<f32>, SimulationError> {
    let forcing = &domain.forcing;
    Ok(estimate_initial_depth(&domain.bed, &forcing.inflows, &forcing.outlets, domain.settings.manning)?)
}

/// Richardson extrapolation: moves the level of `field` to where the next finer grid probably has it, and
/// keeps its discharge. `refined_depth` is the steady depth of the next coarser grid, refined to this one.
pub fn extrapolate_field(field: &mut FlowField, refined_depth: &[f32]) {
    let cells = field.depth.par_iter_mut().zip(&mut field.velocity).zip(refined_depth);
    cells.for_each(|((depth, velocity), &refined_depth)| {
        if depth.min(refined_depth) > FlowField::WET_DEPTH {
            let relative_change = LEVEL_CHANGE_RATIO * (*depth - refined_depth) / *depth;
            let scale = 1.0 + relative_change.clamp(-MAX_EXTRAPOLATION, MAX_EXTRAPOLATION);
            *depth *= scale;
            *velocity /= scale;
        }
    });
}

/// Replaces the initial water of `fine` by `coarse_field`, which lies on `coarse_heights`. The water
/// level is interpolated rather than the depth, so that a lake stays flat over the finer bed.
pub fn refine_field(coarse_field: &FlowField, coarse_heights: &[f32], fine: &mut Domain) {
    let coarse_grid = coarse_field.grid;
    let fine_grid = fine.grid();
    let fine_heights = fine.bed.heights();
    let interpolate_cell = |index: usize| {
        let coordinates =
            coarse_grid.world_to_coordinates(fine_grid.cell_to_world(fine_grid.index_to_cell(index)));
        let corner = coordinates.floor();
        let mut weight_sum = 0.0;
        let mut depth_sum = 0.0;
        let mut velocity_sum = Vec2::ZERO;
        let mut max_depth = 0.0f32;
        for offset in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
            let Some(coarse_index) = coarse_grid.find_index(corner.as_ivec2() + offset) else { continue };
            let coarse_depth = coarse_field.depth[coarse_index];
            if coarse_depth > FlowField::WET_DEPTH {
                let weight = (1.0 - (coordinates - corner - offset.as_vec2()).abs()).element_product();
                weight_sum += weight;
                depth_sum += weight * (coarse_heights[coarse_index] - fine_heights[index] + coarse_depth);
                velocity_sum += weight * coarse_field.velocity[coarse_index];
                max_depth = max_depth.max(coarse_depth);
            }
        }
        // Both a dry neighbourhood and a no-data cell give NaN.
        let depth = depth_sum / weight_sum;
        if depth > 0.0 { (depth.min(2.0 * max_depth), velocity_sum / weight_sum) } else { (0.0, Vec2::ZERO) }
    };
    (fine.depth, fine.velocity) = (0..fine_grid.cell_count()).into_par_iter().map(interpolate_cell).unzip();
}

#[cfg(test)]
mod tests {
    use glam::UVec2;

    use super::*;
    use crate::simulation::settings::Boundary;
    use crate::terrain::Heightfield;

    /// The levels of a 1200 by 256 m terrain with a straight, steep-sided channel of `width` metres.
    fn create_channel_levels(width: f32) -> Vec<Domain> {
        let size = UVec2::new(1200, 256);
        let mut heights = Vec::new();
        for row in 0..size.y {
            let bank_height = 4.0 * ((row as f32 - 127.5).abs() - 0.5 * width).max(0.0);
            heights.extend((0..size.x).map(|column| bank_height - 0.004 * column as f32));
        }
        let mut settings = SimulationSettings::default();
        settings.boundaries.left = Boundary::Discharge(0.5 * width);
        let grid = crate::terrain::Grid::new(size, Vec2::ONE).unwrap();
        create_levels(Domain::new(Heightfield::from_grid(grid, heights).unwrap(), &settings).unwrap())
            .unwrap()
    }

    #[test]
    fn extrapolation_predicts_a_first_order_error_and_keeps_the_discharge() {
        let get_depth = |cell_size: f32| 2.0 + 0.03 * cell_size;
        let grid = crate::terrain::Grid::new(UVec2::splat(2), Vec2::ONE).unwrap();
        // The cells converge, change abruptly, were dry, and are dry.
        let depth = vec![get_depth(2.0), 1.0, 1.0, 0.0];
        let mut field = FlowField { grid, depth, velocity: vec![Vec2::X; 4], foam: vec![0.0; 4] };
        extrapolate_field(&mut field, &[get_depth(4.0), 3.0, 0.0, 1.0]);
        for (actual, expected) in field.depth.iter().zip([get_depth(1.0), 0.95, 1.0, 0.0]) {
            assert!((actual - expected).abs() < 1e-5, "{actual} instead of {expected}");
        }
        assert!((field.depth[0] * field.velocity[0].x - get_depth(2.0)).abs() < 1e-5);
    }

    #[test]
    fn coarsest_level_has_four_to_eight_cells_across_the_river_and_starts_wet() {
        for (width, expected_count) in [(4.0, 1), (12.0, 2), (48.0, 4)] {
            let levels = create_channel_levels(width);
            assert_eq!(levels.len(), expected_count, "width {width}");
            assert!(levels[expected_count - 1].depth.iter().any(|&depth| depth > 0.1), "width {width}");
        }
    }
}
