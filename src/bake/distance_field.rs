//! The distance from each texel to land, and the drag that follows from it.

use glam::Vec2;

use super::mask::{Cell, Mask};
use crate::terrain::compute_texel_distances;

/// Distances are stored in this many steps a texel.
const STEPS_PER_TEXEL: f32 = 8.0;
/// The thickness of the boundary layer, as a fraction of the water's mean distance from land.
pub const BOUNDARY_LAYER_FRACTION: f32 = 0.6;
/// Keeps the conductivity positive.
const MAX_DRAG: f32 = 0.98;

/// The conductivity at `distance` from a bank whose boundary layer has `thickness`.
pub fn compute_conductivity(drag: f32, distance: f32, thickness: f32) -> f32 {
    if drag > 0.0 { 1.0 - drag.min(MAX_DRAG) * (-distance / thickness).exp() } else { 1.0 }
}

pub struct DistanceField {
    /// In steps, saturated.
    distances: Vec<u16>,
}

impl DistanceField {
    pub fn from_mask(mask: &Mask) -> Self {
        let cells = mask.cells();
        let step_size = Vec2::splat(STEPS_PER_TEXEL);
        let distances = compute_texel_distances(mask.size(), step_size, |index| cells[index] == Cell::Land);
        Self { distances: distances.iter().map(|&distance| (distance + 0.5) as u16).collect() }
    }

    /// In texels.
    pub fn get_distance(&self, index: usize) -> f32 {
        f32::from(self.distances[index]) / STEPS_PER_TEXEL
    }

    /// Returns a function from a texel's index to its conductivity.
    pub fn create_conductivity(&self, drag: f32) -> impl Fn(usize) -> f32 + Sync {
        let mut sum = 0;
        let mut water_count = 0;
        let mut max_distance = 0;
        for &distance in &self.distances {
            sum += u64::from(distance);
            water_count += u64::from(distance > 0);
            max_distance = max_distance.max(distance);
        }
        let thickness = BOUNDARY_LAYER_FRACTION * sum as f32 / water_count as f32;
        let table = (0..=max_distance).map(|distance| compute_conductivity(drag, distance.into(), thickness));
        let table = Vec::from_iter(table);
        move |index| table[usize::from(self.distances[index])]
    }
}
