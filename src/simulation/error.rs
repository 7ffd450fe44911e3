//! Why a simulation cannot be set up or continued.

use glam::{UVec2, Vec2};

use crate::terrain::TerrainError;

/// Why a simulation cannot be set up or continued.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SimulationError {
    /// A setting is outside its range.
    #[error("`{name}` is {actual}; expected {min} to {max}")]
    Range {
        /// The key of the setting.
        name: &'static str,
        /// Its value.
        actual: f64,
        /// The least valid value.
        min: f64,
        /// The greatest valid value.
        max: f64,
    },
    /// A source, sink or probe is not on the terrain.
    #[error(
        "the position of {kind} {index} is {position}, which is outside the terrain or in a no-data cell; \
         the terrain spans X = ±{} and Z = ±{}", half_extent.x, half_extent.y
    )]
    Position {
        /// `source`, `sink` or `probe`.
        kind: &'static str,
        /// Its index in the settings.
        index: usize,
        /// Its world X and Z.
        position: Vec2,
        /// Half the size of the terrain.
        half_extent: Vec2,
    },
    /// An edge with a discharge has only no-data cells.
    #[error(
        "the `{edge}` boundary has a discharge, but every cell of that edge is no-data; use `sources` instead"
    )]
    NoDataEdge {
        /// The name of the edge.
        edge: &'static str,
    },
    /// The grid has too many cells.
    #[error(
        "`cell_size` {cell_size} gives a grid of {:.0}x{:.0} cells; the limit is {max_side} a side. \
         Choose a larger `cell_size`", size.x, size.y
    )]
    GridSize {
        /// In metres.
        cell_size: f32,
        /// The column and row counts.
        size: Vec2,
        /// The largest column or row count.
        max_side: u32,
    },
    /// The grid does not fit the device.
    #[error(
        "a grid of {}x{} cells needs {} MiB of device memory; the device's limit is {} MiB. \
         Choose a larger `cell_size`", size.x, size.y, required_bytes >> 20, available_bytes >> 20
    )]
    DeviceMemory {
        /// The column and row counts.
        size: UVec2,
        /// What the simulation allocates.
        required_bytes: u64,
        /// The size of the largest device-local heap.
        available_bytes: u64,
    },
    /// The water is so deep or fast for its cells that time would barely advance.
    #[error(
        "the stable time step fell to {time_step:e} s, below the limit of {min_time_step:e} s; \
         choose a larger `cell_size` or a smaller discharge"
    )]
    TimeStep {
        /// In seconds.
        time_step: f64,
        /// In seconds.
        min_time_step: f64,
    },
    /// A rectangle of cells is not inside the grid.
    #[error(
        "the region at `origin` {origin} with `size` {size} reaches outside the grid of {grid_size} cells"
    )]
    Region {
        /// Its first column and row.
        origin: UVec2,
        /// Its column and row counts.
        size: UVec2,
        /// The column and row counts of the grid.
        grid_size: UVec2,
    },
    /// A field or grid is invalid.
    #[error(transparent)]
    Terrain(#[from] TerrainError),
    /// Vulkan failed.
    #[error(transparent)]
    Device(#[from] crate::Error),
}

/// For callers that handle every fault of their input alike.
impl From<SimulationError> for crate::Error {
    fn from(error: SimulationError) -> Self {
        match error {
            SimulationError::Device(error) => error,
            SimulationError::DeviceMemory { .. } => Self::Unsupported(error.to_string()),
            _ => Self::Invalid(error.to_string()),
        }
    }
}

/// Fails unless `actual` is from `min` to `max`. NaN is never in range.
pub(super) fn check_range(
    name: &'static str,
    actual: impl Into<f64>,
    min: f64,
    max: f64,
) -> Result<(), SimulationError> {
    let actual = actual.into();
    if !(min..=max).contains(&actual) {
        return Err(SimulationError::Range { name, actual, min, max });
    }
    Ok(())
}
