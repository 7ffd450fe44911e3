//! Heights and water on a grid, in the host's arrays.

use glam::{UVec2, Vec2};

use super::arguments::array;
use crate::Result;
use crate::simulation::{FlowField, SimulationError};
use crate::terrain::{Grid, Heightfield};

/// A terrain that is centred on the origin, with a height at the centre of each cell. Column 0 is at
/// -X and row 0 at -Z. Units are metres.
#[repr(C)]
pub struct FlowmatHeightfield {
    /// By rows. NaN is a cell without data, which water does not enter.
    pub heights: *const f32,
    /// The number of cells along X.
    pub column_count: u32,
    /// The number of cells along Z.
    pub row_count: u32,
    /// The size of a cell along X and Z.
    pub cell_size: [f32; 2],
}

/// Water on the cells of a terrain, by rows. A null array stands for zeros.
#[repr(C)]
pub struct FlowmatWaterState {
    /// One float for each cell, in metres.
    pub depths: *const f32,
    /// Two for each cell: along X and Z, in metres a second.
    pub velocities: *const f32,
    /// One for each cell: the fraction that foam covers.
    pub foam: *const f32,
}

impl FlowmatHeightfield {
    pub(super) fn read_grid(&self) -> Result<Grid> {
        let size = UVec2::new(self.column_count, self.row_count);
        Ok(Grid::new(size, self.cell_size.into()).map_err(SimulationError::from)?)
    }

    /// # Safety
    /// `heights` is null or has a value for each cell.
    pub(super) unsafe fn read(&self) -> Result<Heightfield> {
        let grid = self.read_grid()?;
        // SAFETY: passed on to the caller.
        let heights = unsafe { array(self.heights, grid.cell_count(), "heights") }?;
        Ok(Heightfield::from_grid(grid, heights.to_vec()).map_err(SimulationError::from)?)
    }
}

impl FlowmatWaterState {
    /// # Safety
    /// Each array is null or has its values for each cell of `grid`.
    pub(super) unsafe fn read(&self, grid: Grid) -> Result<FlowField> {
        // SAFETY: passed on to the caller.
        unsafe {
            Ok(FlowField {
                grid,
                depth: read_optional_field(self.depths, grid, "depths")?,
                velocity: read_optional_field(self.velocities.cast::<Vec2>(), grid, "velocities")?,
                foam: read_optional_field(self.foam, grid, "foam")?,
            })
        }
    }
}

/// # Safety
/// `first` is null or points to a value for each cell of `grid`.
unsafe fn read_optional_field<T: Clone + Default>(first: *const T, grid: Grid, name: &str) -> Result<Vec<T>> {
    if first.is_null() {
        return Ok(vec![T::default(); grid.cell_count()]);
    }
    // SAFETY: passed on to the caller.
    Ok(unsafe { array(first, grid.cell_count(), name) }?.to_vec())
}
