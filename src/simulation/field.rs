//! The result of a simulation as plain data.

use glam::{DVec2, Vec2};
use rayon::prelude::*;

use super::layout::DRY_DEPTH;
use crate::parallel;
use crate::terrain::{Edge, Grid};

/// Depth, velocity and foam at the cell centres of a grid, at one time or averaged over an interval.
#[derive(Debug, Clone, PartialEq)]
pub struct FlowField {
    /// The grid of every field.
    pub grid: Grid,
    /// In metres.
    pub depth: Vec<f32>,
    /// Discharge over depth along X and Z, in metres a second; zero where dry.
    pub velocity: Vec<Vec2>,
    /// The fraction of the surface that foam covers.
    pub foam: Vec<f32>,
}

impl FlowField {
    /// Shallower water, in metres, counts as dry in maps, meshes and statistics.
    pub const WET_DEPTH: f32 = 0.005;

    /// The number of cells deeper than [`WET_DEPTH`](Self::WET_DEPTH).
    pub fn count_wet_cells(&self) -> usize {
        self.depth.par_iter().filter(|&&depth| depth > Self::WET_DEPTH).count()
    }

    /// The velocity of a cell in uv units a second, where u runs along +X and v along -Z.
    pub(crate) fn get_uv_velocity(&self, index: usize) -> Vec2 {
        self.velocity[index] * Vec2::new(1.0, -1.0) / self.grid.extent()
    }

    /// The mean width of the water in metres, or 0 if there is none.
    pub fn measure_channel_width(&self) -> f32 {
        measure_channel_width(self.grid, &self.depth)
    }

    /// Dries every cell that no chain of moving or wet cells joins to one of `seed_indices`.
    pub(super) fn remove_isolated_water(&mut self, seed_indices: Vec<usize>) {
        let mut is_connected = vec![false; self.depth.len()];
        let mut stack = seed_indices;
        while let Some(index) = stack.pop() {
            if std::mem::replace(&mut is_connected[index], true) {
                continue;
            }
            for neighbour in self.grid.neighbor_indices(index) {
                if !is_connected[neighbour] && self.depth[neighbour] > 10.0 * DRY_DEPTH {
                    stack.push(neighbour);
                }
            }
        }
        for (index, is_connected) in is_connected.into_iter().enumerate() {
            if !is_connected && self.depth[index] > 0.0 {
                self.depth[index] = 0.0;
                self.velocity[index] = Vec2::ZERO;
                self.foam[index] = 0.0;
            }
        }
    }

    /// `sums` holds depth, both discharges and foam, each multiplied by `total_weight`.
    pub(super) fn from_sums(grid: Grid, sums: &[[f32; 4]], total_weight: f32) -> Self {
        let compute_velocity = |&[depth, discharge_x, discharge_z, _]: &[f32; 4]| {
            if depth > DRY_DEPTH * total_weight {
                Vec2::new(discharge_x, discharge_z) / depth
            } else {
                Vec2::ZERO
            }
        };
        Self {
            grid,
            depth: parallel::create_elements(sums.len(), |index| sums[index][0] / total_weight),
            velocity: parallel::create_elements(sums.len(), |index| compute_velocity(&sums[index])),
            foam: parallel::create_elements(sums.len(), |index| (sums[index][3] / total_weight).min(1.0)),
        }
    }
}

/// Twice the wet area over the length of its shore, which for a long channel is its width in metres.
pub(super) fn measure_channel_width(grid: Grid, depth: &[f32]) -> f32 {
    let is_wet = |index: usize| depth[index] > FlowField::WET_DEPTH;
    let measure_cell = |index: usize| {
        let cell = grid.index_to_cell(index).as_ivec2();
        let mut shore_length = 0.0;
        for offset in Edge::ALL.map(Edge::outward_offset) {
            if !grid.find_index(cell + offset).is_some_and(is_wet) {
                shore_length += grid.cell_size().dot(offset.as_vec2().perp()).abs();
            }
        }
        DVec2::new(grid.cell_size().element_product().into(), shore_length.into())
    };
    // Summed in order, so that the result does not depend on the thread count.
    let totals: DVec2 = (0..depth.len()).filter(|&index| is_wet(index)).map(measure_cell).sum();
    (2.0 * totals.x / totals.y.max(f64::MIN_POSITIVE)) as f32
}
