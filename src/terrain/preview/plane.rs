//! A field with its grid, and filters on it.

use glam::{UVec2, Vec2};

use crate::parallel::{create_field, update_rows};
use crate::terrain::error::TerrainError;
use crate::terrain::grid::Grid;
use crate::terrain::resample::resample_field;

/// One value for each cell of a grid.
#[derive(Debug, Clone)]
pub struct Plane {
    pub grid: Grid,
    pub values: Vec<f32>,
}

impl Plane {
    /// `get_value` receives each cell's column and row, and its index.
    pub fn from_fn(grid: Grid, get_value: impl Fn(UVec2, usize) -> f32 + Sync) -> Self {
        Self { grid, values: create_field(grid.size(), |cell| get_value(cell, grid.cell_to_index(cell))) }
    }

    /// `values`, a field of `size` cells, on `grid`. No-data is filled from its surroundings.
    pub fn from_field(values: &[f32], size: UVec2, grid: Grid) -> Result<Self, TerrainError> {
        let mut reduced = Self::reduce_field(values, size, grid)?;
        reduced.fill_no_data()?;
        if reduced.grid.size() == grid.size() {
            return Ok(Self { grid, values: reduced.values });
        }
        Ok(Self { grid, values: resample_field(&reduced.values, reduced.grid.size(), grid.size())? })
    }

    fn reduce_field(values: &[f32], size: UVec2, grid: Grid) -> Result<Self, TerrainError> {
        let grid = grid.with_size(size.min(grid.size()))?;
        Ok(Self { grid, values: resample_field(values, size, grid.size())? })
    }

    /// Replaces NaN by interpolating ever coarser means of the other values; by 0 if there are none.
    fn fill_no_data(&mut self) -> Result<(), TerrainError> {
        if !self.values.iter().any(|value| value.is_nan()) {
            return Ok(());
        }
        if self.values.len() == 1 {
            self.values[0] = 0.0;
            return Ok(());
        }
        let coarse_grid = Grid::new((self.grid.size() + 1) / 2, Vec2::ONE)?;
        let mut coarse = Self::from_fn(coarse_grid, |cell, _| {
            self.grid.interpolate(&self.values, 2.0 * cell.as_vec2() + 0.5)
        });
        coarse.fill_no_data()?;
        update_rows(&mut self.values, self.grid.size().x as usize, |row_index, row| {
            for (column, value) in row.iter_mut().enumerate().filter(|(_, value)| value.is_nan()) {
                let coordinates = 0.5 * (Vec2::new(column as f32, row_index as f32) - 0.5);
                *value = coarse_grid.interpolate(&coarse.values, coordinates);
            }
        });
        Ok(())
    }

    /// The slope along X and Z.
    #[inline]
    pub fn compute_gradient(&self, cell: UVec2) -> Vec2 {
        let low = cell.saturating_sub(UVec2::ONE);
        let high = (cell + 1).min(self.grid.size() - 1);
        let get_value = |column, row| self.values[self.grid.cell_to_index(UVec2::new(column, row))];
        let difference = Vec2::new(
            get_value(high.x, cell.y) - get_value(low.x, cell.y),
            get_value(cell.x, high.y) - get_value(cell.x, low.y),
        );
        difference / ((high - low).max(UVec2::ONE).as_vec2() * self.grid.cell_size())
    }

    /// Two box filters of `radius` cells: a tent.
    pub fn blur(&self, radius: usize) -> Self {
        let filter = |line: &[f32], output: &mut [f32]| {
            let length = 2 * radius + 1;
            let mut sum: f64 = line[..length - 1].iter().copied().map(f64::from).sum();
            for (index, value) in output.iter_mut().enumerate() {
                sum += f64::from(line[index + length - 1]);
                *value = (sum / length as f64) as f32;
                sum -= f64::from(line[index]);
            }
        };
        let filter_twice = |plane: &Self| plane.filter_rows(radius, filter).filter_rows(radius, filter);
        filter_twice(&filter_twice(self).transpose()).transpose()
    }

    /// Folds each square of `radius` cells with `select`: `f32::min` erodes and `f32::max` dilates.
    pub fn filter_extremum(&self, radius: usize, select: impl Fn(f32, f32) -> f32 + Sync) -> Self {
        let filter = |line: &[f32], output: &mut [f32]| {
            // Each pass doubles the length of the windows, until two overlapping ones cover a side.
            let side = 2 * radius + 1;
            let mut windows = line.to_vec();
            let mut length = 1;
            while 2 * length <= side {
                windows = windows.iter().zip(&windows[length..]).map(|(&a, &b)| select(a, b)).collect();
                length *= 2;
            }
            for (value, (&a, &b)) in output.iter_mut().zip(windows.iter().zip(&windows[side - length..])) {
                *value = select(a, b);
            }
        };
        self.filter_rows(radius, filter).transpose().filter_rows(radius, filter).transpose()
    }

    /// Calls `filter` with each row, extended by `radius` values at both ends, and its output.
    /// The extension is a point reflection, which continues a slope.
    fn filter_rows(&self, radius: usize, filter: impl Fn(&[f32], &mut [f32]) + Sync) -> Self {
        let mut values = vec![0.0; self.values.len()];
        update_rows(&mut values, self.grid.size().x as usize, |row_index, output| {
            let row = &self.values[row_index * output.len()..][..output.len()];
            let last = row.len() - 1;
            let mut line = Vec::with_capacity(row.len() + 2 * radius);
            line.extend((1..=radius).rev().map(|offset| 2.0 * row[0] - row[offset.min(last)]));
            line.extend_from_slice(row);
            line.extend((1..=radius).map(|offset| 2.0 * row[last] - row[last.saturating_sub(offset)]));
            filter(&line, output);
        });
        Self { grid: self.grid, values }
    }

    pub fn transpose(&self) -> Self {
        Self::from_fn(self.grid.transpose(), |cell, _| {
            self.values[self.grid.cell_to_index(UVec2::new(cell.y, cell.x))]
        })
    }
}

/// 0 at `start`, 1 at `end` and smooth between them; `end` may be the lower.
#[inline]
pub fn smoothstep(start: f32, end: f32, value: f32) -> f32 {
    let t = ((value - start) / (end - start)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
