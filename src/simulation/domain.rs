//! A validated problem: the bed, the water on it at time zero, and what enters and leaves.

use glam::{UVec2, Vec2};

use super::error::{SimulationError, check_range};
use super::field::FlowField;
use super::forcing::{Forcing, locate_cell};
use super::layout::{PADDING, WALL_HEIGHT};
use super::settings::SimulationSettings;
use crate::parallel;
use crate::terrain::{Edge, Grid, Heightfield};

/// In metres a second.
const MAX_INITIAL_SPEED: f64 = 1e4;

/// A bed with its initial water, boundaries, sources, sinks and probes. It needs no device.
#[derive(Clone)]
pub struct Domain {
    pub(super) bed: Heightfield,
    pub(super) settings: SimulationSettings,
    pub(super) forcing: Forcing,
    pub(super) probe_cells: Vec<UVec2>,
    /// Empty if the bed starts dry.
    pub(super) depth: Vec<f32>,
    /// At cell centres; empty if the water starts at rest.
    pub(super) velocity: Vec<Vec2>,
    /// Empty if the water starts without foam.
    pub(super) foam: Vec<f32>,
}

impl Domain {
    /// Validates `settings` against `bed`, whose grid becomes the simulation's; see
    /// [`SimulationSettings::select_grid`].
    pub fn new(bed: Heightfield, settings: &SimulationSettings) -> Result<Self, SimulationError> {
        settings.validate()?;
        let forcing = Forcing::new(&bed, settings)?;
        let mut probe_cells = Vec::new();
        for (index, &position) in settings.probes.iter().enumerate() {
            probe_cells.push(locate_cell(&bed, "probe", index, position)?);
        }
        let mut depth = Vec::new();
        if let Some(level) = settings.initial_level {
            let heights = bed.heights();
            depth = parallel::create_elements(heights.len(), |index| {
                (level - f64::from(heights[index])).max(0.0) as f32
            });
        }
        let settings = settings.clone();
        Ok(Self { bed, settings, forcing, probe_cells, depth, velocity: Vec::new(), foam: Vec::new() })
    }

    /// Replaces the initial water by `depth`, at rest. NaN and negative values are dry.
    pub fn set_initial_depth(&mut self, mut depth: Vec<f32>) -> Result<(), SimulationError> {
        self.bed.grid().check_field("initial_depth", &depth)?;
        for value in &mut depth {
            *value = value.max(0.0);
            check_range("initial_depth", *value, 0.0, Heightfield::MAX_HEIGHT.into())?;
        }
        self.depth = depth;
        self.velocity = Vec::new();
        self.foam = Vec::new();
        Ok(())
    }

    /// Replaces the initial water by a baked or a saved state, whose fields have a value for each cell.
    pub fn set_initial_state(&mut self, state: FlowField) -> Result<(), SimulationError> {
        self.grid().check_field("initial_velocity", &state.velocity)?;
        self.grid().check_field("initial_foam", &state.foam)?;
        for component in state.velocity.iter().flat_map(Vec2::to_array) {
            check_range("initial_velocity", component, -MAX_INITIAL_SPEED, MAX_INITIAL_SPEED)?;
        }
        for &coverage in &state.foam {
            check_range("initial_foam", coverage, 0.0, 1.0)?;
        }
        self.set_initial_depth(state.depth)?;
        self.velocity = state.velocity;
        self.foam = state.foam;
        Ok(())
    }

    /// The heights that the water flows over.
    pub fn bed(&self) -> &Heightfield {
        &self.bed
    }

    /// The grid of the simulation.
    pub fn grid(&self) -> Grid {
        self.bed.grid()
    }

    /// The size of the state images.
    pub(super) fn image_size(&self) -> UVec2 {
        self.bed.size() + 2 * PADDING
    }

    /// Fills `texels` with the initial contents of a state image.
    pub(super) fn write_state(&self, texels: &mut [[f32; 4]]) {
        let grid = self.grid();
        let row_length = self.image_size().x as usize;
        parallel::update_rows(texels, row_length, |image_row, row_texels| {
            for (image_column, texel) in row_texels.iter_mut().enumerate() {
                let cell = UVec2::new(image_column as u32, image_row as u32).as_ivec2() - PADDING as i32;
                *texel = match grid.find_index(cell) {
                    Some(index) if !self.bed.heights()[index].is_nan() => {
                        let right_index = grid.find_index(cell + Edge::Right.outward_offset());
                        let top_index = grid.find_index(cell + Edge::Top.outward_offset());
                        [
                            self.depth.get(index).copied().unwrap_or(0.0),
                            self.interpolate_face_velocity(index, right_index).x,
                            self.interpolate_face_velocity(index, top_index).y,
                            self.bed.heights()[index],
                        ]
                    }
                    _ => [0.0, 0.0, 0.0, WALL_HEIGHT],
                };
            }
        });
        // A ghost cell continues the bed of the cell that it serves.
        for (&index, cell) in &self.forcing.cells {
            for edge in Edge::ALL {
                if cell.get_boundary_kind(edge) != 0 {
                    let ghost = UVec2::from(cell.texel).wrapping_add_signed(edge.outward_offset());
                    texels[ghost.y as usize * row_length + ghost.x as usize] =
                        [0.0, 0.0, 0.0, self.bed.heights()[index]];
                }
            }
        }
    }

    /// The initial velocity between two cells, which is zero unless both are wet.
    fn interpolate_face_velocity(&self, index: usize, neighbour_index: Option<usize>) -> Vec2 {
        match neighbour_index {
            Some(neighbour)
                if !self.velocity.is_empty() && self.depth[index].min(self.depth[neighbour]) > 0.0 =>
            {
                0.5 * (self.velocity[index] + self.velocity[neighbour])
            }
            _ => Vec2::ZERO,
        }
    }
}
