//! A validated grid of heights.

use glam::{UVec2, Vec2};

use super::error::TerrainError;
use super::grid::Grid;
use super::resample::resample_field;

/// Heights in metres at the cell centres of a [`Grid`]. NaN is no-data; at least one cell has data.
#[derive(Clone)]
pub struct Heightfield {
    grid: Grid,
    heights: Vec<f32>,
    height_range: [f32; 2],
}

impl Heightfield {
    /// The largest magnitude of a height, in metres.
    pub const MAX_HEIGHT: f32 = 1e6;

    /// `heights` is in row-major order, with row 0 at -Z. Fails if `size` and `cell_size` are no
    /// valid [`Grid`], the length differs, a height exceeds the limit, or every cell is no-data.
    pub fn new(size: UVec2, cell_size: Vec2, heights: Vec<f32>) -> Result<Self, TerrainError> {
        Self::from_grid(Grid::new(size, cell_size)?, heights)
    }

    /// As [`new`](Self::new), on an existing grid.
    pub fn from_grid(grid: Grid, heights: Vec<f32>) -> Result<Self, TerrainError> {
        grid.check_field("heights", &heights)?;
        let mut lowest = f32::INFINITY;
        let mut highest = f32::NEG_INFINITY;
        for (index, &height) in heights.iter().enumerate() {
            if height.abs() > Self::MAX_HEIGHT {
                let cell = grid.index_to_cell(index);
                return Err(TerrainError::Height { cell, actual: height, limit: Self::MAX_HEIGHT });
            }
            if height < lowest {
                lowest = height;
            }
            if height > highest {
                highest = height;
            }
        }
        if lowest > highest {
            return Err(TerrainError::NoData { cell_count: heights.len() });
        }
        Ok(Self { grid, heights, height_range: [lowest, highest] })
    }

    /// The geometry, which converts between cells, indices and world positions.
    #[inline]
    pub fn grid(&self) -> Grid {
        self.grid
    }

    /// Column and row counts.
    #[inline]
    pub fn size(&self) -> UVec2 {
        self.grid.size()
    }

    /// Metres along X and Z.
    #[inline]
    pub fn cell_size(&self) -> Vec2 {
        self.grid.cell_size()
    }

    /// Metres, in row-major order with row 0 at -Z. NaN is no-data.
    #[inline]
    pub fn heights(&self) -> &[f32] {
        &self.heights
    }

    /// Returns the storage of [`heights`](Self::heights).
    pub fn into_heights(self) -> Vec<f32> {
        self.heights
    }

    /// The lowest and the highest height.
    pub fn height_range(&self) -> [f32; 2] {
        self.height_range
    }

    /// After a change, the caller restores the invariants with [`set_height_range`](Self::set_height_range).
    #[cfg(feature = "terrain")]
    pub(super) fn heights_mut(&mut self) -> &mut [f32] {
        &mut self.heights
    }

    #[cfg(feature = "terrain")]
    pub(super) fn set_height_range(&mut self, height_range: [f32; 2]) {
        self.height_range = height_range;
    }

    /// The bilinearly interpolated height at a world X and Z; `None` outside the grid and in a
    /// no-data cell.
    pub fn sample_height(&self, position: Vec2) -> Option<f32> {
        let cell = self.grid.world_to_cell(position)?;
        if self.heights[self.grid.cell_to_index(cell)].is_nan() {
            return None;
        }
        Some(self.grid.interpolate(&self.heights, self.grid.world_to_coordinates(position)))
    }

    /// The same terrain with other column and row counts; see [`resample_field`].
    pub fn resample(&self, size: UVec2) -> Result<Self, TerrainError> {
        let grid = self.grid.with_size(size)?;
        Self::from_grid(grid, resample_field(&self.heights, self.size(), size)?)
    }
}

/// No-data cells compare equal to each other.
impl PartialEq for Heightfield {
    fn eq(&self, other: &Self) -> bool {
        let is_same_height = |(a, b): (&f32, &f32)| a == b || (a.is_nan() && b.is_nan());
        self.grid == other.grid && self.heights.iter().zip(&other.heights).all(is_same_height)
    }
}

impl std::fmt::Debug for Heightfield {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Heightfield")
            .field("grid", &self.grid)
            .field("height_range", &self.height_range)
            .finish_non_exhaustive()
    }
}
