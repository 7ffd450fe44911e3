//! Errors of terrain construction and processing.

use glam::{UVec2, Vec2};

/// Why a terrain operation failed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum TerrainError {
    /// A side of the grid is zero or exceeds the limit.
    #[error("the grid is {}x{} cells; the limit is 1 to {max_side} a side", actual.x, actual.y)]
    GridSize {
        /// The requested column and row counts.
        actual: UVec2,
        /// The largest supported side.
        max_side: u32,
    },
    /// A cell size is outside the supported range.
    #[error("`cell_size` is {} by {} m; expected {min} to {max} m", actual.x, actual.y)]
    CellSize {
        /// The requested cell size.
        actual: Vec2,
        /// The smallest supported value.
        min: f32,
        /// The largest supported value.
        max: f32,
    },
    /// A field does not have one value for each cell.
    #[error("`{name}` has {actual} values; expected {expected}, one for each cell")]
    FieldLength {
        /// The parameter's name.
        name: &'static str,
        /// The field's length.
        actual: usize,
        /// The grid's cell count.
        expected: usize,
    },
    /// A height is infinite or exceeds the limit.
    #[error(
        "the height at column {}, row {} is {actual:e} m; expected at most {limit} m in magnitude, or no-data",
        cell.x, cell.y
    )]
    Height {
        /// The column and row.
        cell: UVec2,
        /// The height.
        actual: f32,
        /// The largest supported magnitude.
        limit: f32,
    },
    /// No cell has a height.
    #[error("all {cell_count} cells are no-data; expected at least one height")]
    NoData {
        /// The grid's cell count.
        cell_count: usize,
    },
    /// Water that enters the terrain cannot leave it.
    #[error(
        "water that enters at [{}, {}] reaches no outflow; expected a path to an open boundary or a sink",
        position.x, position.y
    )]
    NoOutflow {
        /// World X and Z of the inflow.
        position: Vec2,
    },
    /// A spline is invalid.
    #[error("rivers[{index}]: {cause}")]
    River {
        /// The index of the spline.
        index: usize,
        /// The invalid key.
        cause: Box<TerrainError>,
    },
    /// The splines exceed a limit.
    #[error("the splines give {actual} or more {name}; the limit is {limit}")]
    RiverLimit {
        /// What was counted.
        name: &'static str,
        /// The count at which the limit was passed.
        actual: usize,
        /// The largest supported count.
        limit: usize,
    },
    /// A river with a discharge does not touch the terrain.
    #[error(
        "rivers[{index}] passes over no cell with data; the terrain spans ±{} m in X and ±{} m in Z",
        half_extent.x, half_extent.y
    )]
    RiverOutside {
        /// The index of the spline.
        index: usize,
        /// Half of the terrain's extent.
        half_extent: Vec2,
    },
    /// A generated mesh or texture was rejected.
    #[error("the generated {name} is invalid: {cause}")]
    Output {
        /// What was generated.
        name: &'static str,
        /// The message of its constructor.
        cause: String,
    },
    /// A parameter is outside its domain.
    #[error("`{name}` is {actual}; expected {expected}")]
    Parameter {
        /// The parameter's name, which is its scene key if it has one.
        name: &'static str,
        /// The value.
        actual: String,
        /// The domain.
        expected: &'static str,
    },
}

/// Returns [`TerrainError::Parameter`] unless `is_valid`.
pub(super) fn check_parameter(
    is_valid: bool,
    name: &'static str,
    actual: impl std::fmt::Display,
    expected: &'static str,
) -> Result<(), TerrainError> {
    if is_valid {
        return Ok(());
    }
    Err(TerrainError::Parameter { name, actual: actual.to_string(), expected })
}
