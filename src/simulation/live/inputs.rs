//! What the host has asked of live water, as plain data that the next frame consumes.

use super::bed::LiveBed;
use super::disturbance::Disturbance;
use super::pacing::Pacing;
use crate::simulation::domain::Domain;
use crate::simulation::error::{SimulationError, check_range};
use crate::simulation::field::FlowField;
use crate::simulation::forcing::Forcing;
use crate::simulation::layout::{ForcedCell, WET_FLAG};
use crate::simulation::settings::SimulationSettings;
use crate::terrain::Heightfield;

/// The cells that sources and sinks may cover, beyond those at the start.
const SPARE_FORCED_CELL_COUNT: usize = 65_536;

#[derive(Default)]
pub enum StateRequest {
    #[default]
    None,
    Requested,
    InFlight,
    Complete(FlowField),
}

pub struct LiveInputs {
    pub pacing: Pacing,
    pub bed: LiveBed,
    pub hulls: Vec<Disturbance>,
    pub impulses: Vec<Disturbance>,
    pub state_request: StateRequest,
    pub forced_cell_capacity: usize,
    /// The list that replaces the device's at the next step.
    pub new_forced_cells: Option<Vec<ForcedCell>>,
    pub settings: SimulationSettings,
    /// The bed from which `boundary_forcing` was computed.
    boundary_bed: Heightfield,
    boundary_forcing: Forcing,
}

impl LiveInputs {
    pub fn new(domain: &Domain, mut pacing: Pacing) -> Result<Self, SimulationError> {
        let grid = domain.grid();
        let edge_cell_count = 2 * grid.size().element_sum() as usize;
        let capacity = domain.forcing.cells.len() + edge_cell_count + SPARE_FORCED_CELL_COUNT;
        pacing.source_signal_rate = domain.forcing.compute_source_signal_rate(grid);
        Ok(Self {
            pacing,
            bed: LiveBed::new(&domain.bed),
            hulls: Vec::new(),
            impulses: Vec::new(),
            state_request: StateRequest::None,
            forced_cell_capacity: capacity.min(grid.cell_count()),
            new_forced_cells: None,
            settings: domain.settings.clone(),
            boundary_bed: domain.bed.clone(),
            boundary_forcing: Forcing::from_boundaries(&domain.bed, &domain.settings)?,
        })
    }

    /// Takes the boundaries, sources and sinks of `settings`. A failure changes nothing.
    pub fn set_settings(&mut self, settings: SimulationSettings) -> Result<(), SimulationError> {
        if settings == self.settings && !self.bed.has_edge_changed {
            return Ok(());
        }
        settings.validate()?;
        if self.bed.has_edge_changed {
            self.boundary_bed = Heightfield::from_grid(self.boundary_bed.grid(), self.bed.heights.clone())?;
        }
        let mut new_boundary_forcing = None;
        if self.bed.has_edge_changed
            || settings.boundaries != self.settings.boundaries
            || settings.manning != self.settings.manning
            || settings.sources.is_empty() != self.settings.sources.is_empty()
        {
            let mut forcing = Forcing::from_boundaries(&self.boundary_bed, &settings)?;
            forcing.close_removed_boundaries(&self.boundary_forcing);
            new_boundary_forcing = Some(forcing);
        }
        let mut forcing = new_boundary_forcing.as_ref().unwrap_or(&self.boundary_forcing).clone();
        forcing.add_sources_and_sinks(&self.boundary_bed, &settings)?;
        let capacity = self.forced_cell_capacity as f64;
        check_range(
            "cell count of boundaries, sources and sinks",
            forcing.cells.len() as f64,
            0.0,
            capacity,
        )?;

        self.pacing.source_signal_rate = forcing.compute_source_signal_rate(self.boundary_bed.grid());
        // Only the device knows which ghost cells hold water.
        let cells =
            forcing.cells.into_values().map(|cell| ForcedCell { flags: cell.flags | WET_FLAG, ..cell });
        self.new_forced_cells = Some(cells.collect());
        if let Some(forcing) = new_boundary_forcing {
            self.boundary_forcing = forcing;
        }
        self.bed.has_edge_changed = false;
        self.settings = settings;
        Ok(())
    }

    /// Applies `edit` to the bed, and fits the boundaries to the result.
    pub fn edit_bed<T>(
        &mut self,
        edit: impl FnOnce(&mut LiveBed) -> Result<T, SimulationError>,
    ) -> Result<T, SimulationError> {
        let result = edit(&mut self.bed)?;
        if self.bed.has_edge_changed {
            self.set_settings(self.settings.clone())?;
        }
        Ok(result)
    }
}
