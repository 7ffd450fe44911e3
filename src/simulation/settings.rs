//! The `[simulation]` table of a scene as plain data. Units are metres and seconds.

use glam::Vec2;

use super::error::{SimulationError, check_range};
use crate::terrain::{Edge, Grid, Heightfield};

/// In cubic metres a second; about fifty times the Amazon's.
const MAX_DISCHARGE: f64 = 1e7;
const MAX_MANNING: f64 = 10.0;
const MAX_PROBE_COUNT: f64 = 1000.0;

/// What enters and leaves a terrain, and how rough its bed is.
#[derive(Debug, Clone, PartialEq)]
pub struct SimulationSettings {
    /// The side of a cell. `None` means one cell for each terrain sample.
    pub cell_size: Option<f32>,
    /// Manning's roughness coefficient; 0 is frictionless.
    pub manning: f32,
    /// The height of the initial water surface. `None` means dry.
    pub initial_level: Option<f64>,
    /// The condition on each edge of the terrain.
    pub boundaries: Boundaries,
    /// Discs over which water is added.
    pub sources: Vec<WaterSource>,
    /// Discs in which all water is removed.
    pub sinks: Vec<Sink>,
    /// World X and Z of the points whose depth and velocity are recorded over time.
    pub probes: Vec<Vec2>,
}

impl Default for SimulationSettings {
    fn default() -> Self {
        Self {
            cell_size: None,
            manning: 0.03,
            initial_level: None,
            boundaries: Boundaries::default(),
            sources: Vec::new(),
            sinks: Vec::new(),
            probes: Vec::new(),
        }
    }
}

impl SimulationSettings {
    /// Checks the range of every number. Positions are checked against a terrain by
    /// [`Domain::new`](super::Domain::new).
    pub fn validate(&self) -> Result<(), SimulationError> {
        let max_height = f64::from(Heightfield::MAX_HEIGHT);
        let check_radius = |radius: f32| check_range("radius", radius, 0.0, Grid::MAX_CELL_SIZE.into());
        check_range("manning", self.manning, 0.0, MAX_MANNING)?;
        check_range("number of probes", self.probes.len() as f64, 0.0, MAX_PROBE_COUNT)?;
        if let Some(cell_size) = self.cell_size {
            check_range("cell_size", cell_size, Grid::MIN_CELL_SIZE.into(), Grid::MAX_CELL_SIZE.into())?;
        }
        if let Some(level) = self.initial_level {
            check_range("initial_level", level, -max_height, max_height)?;
        }
        for edge in Edge::ALL {
            match self.boundaries.get(edge) {
                Boundary::Open | Boundary::Wall => {}
                Boundary::Discharge(discharge) => check_range("discharge", discharge, 0.0, MAX_DISCHARGE)?,
                Boundary::Level(level) => check_range("level", level, -max_height, max_height)?,
            }
        }
        for source in &self.sources {
            check_radius(source.radius)?;
            check_range("discharge", source.discharge, 0.0, MAX_DISCHARGE)?;
        }
        for sink in &self.sinks {
            check_radius(sink.radius)?;
        }
        Ok(())
    }

    /// The grid on which a terrain of `terrain_grid` is simulated: the same extent, with cells of `cell_size`.
    pub fn select_grid(&self, terrain_grid: Grid) -> Result<Grid, SimulationError> {
        self.validate()?;
        let Some(cell_size) = self.cell_size else { return Ok(terrain_grid) };
        let size = (terrain_grid.extent() / cell_size).round();
        if size.max_element() > Grid::MAX_SIDE as f32 {
            return Err(SimulationError::GridSize { cell_size, size, max_side: Grid::MAX_SIDE });
        }
        Ok(terrain_grid.with_cell_size(cell_size)?)
    }

    /// Whether any water enters, or is there from the start.
    pub fn has_water(&self) -> bool {
        let is_inflow =
            |edge| matches!(self.boundaries.get(edge), Boundary::Discharge(_) | Boundary::Level(_));
        self.initial_level.is_some() || !self.sources.is_empty() || Edge::ALL.into_iter().any(is_inflow)
    }
}

/// The conditions on the four edges of a terrain.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Boundaries {
    /// The edge at -X: column 0.
    pub left: Boundary,
    /// The edge at +X.
    pub right: Boundary,
    /// The edge at -Z: row 0.
    pub top: Boundary,
    /// The edge at +Z.
    pub bottom: Boundary,
}

impl Boundaries {
    /// The same condition on all four edges.
    pub fn uniform(boundary: Boundary) -> Self {
        Self { left: boundary, right: boundary, top: boundary, bottom: boundary }
    }

    /// The condition on `edge`.
    pub fn get(&self, edge: Edge) -> Boundary {
        [self.left, self.right, self.top, self.bottom][edge as usize]
    }

    /// Replaces the condition on `edge`.
    pub fn set(&mut self, edge: Edge, boundary: Boundary) {
        *[&mut self.left, &mut self.right, &mut self.top, &mut self.bottom][edge as usize] = boundary;
    }
}

/// The condition on one edge.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Boundary {
    /// Water leaves without backing up, and none enters.
    #[default]
    Open,
    /// No water crosses.
    Wall,
    /// This many cubic metres a second enter through the lowest part of the edge.
    Discharge(f32),
    /// The water surface is held at this height.
    Level(f64),
}

/// A spring.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WaterSource {
    /// World X and Z of the centre.
    pub position: Vec2,
    /// The radius of the disc; it always covers at least one cell.
    pub radius: f32,
    /// In cubic metres a second.
    pub discharge: f32,
}

/// A drain.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sink {
    /// World X and Z of the centre.
    pub position: Vec2,
    /// The radius of the disc; it always covers at least one cell.
    pub radius: f32,
}
