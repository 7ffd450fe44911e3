//! Separable resampling of fields with no-data.

use std::borrow::Cow;

use glam::{UVec2, Vec2};

use super::error::TerrainError;
use super::grid::Grid;
use crate::parallel::create_field;

/// Resamples a field of `source_size` cells to `target_size` cells over the same extent.
///
/// An axis that becomes coarser is averaged by area, and one that becomes finer is interpolated by
/// a monotone cubic. Both reproduce a plane, which is extrapolated over the outer half cell. An
/// unchanged axis is copied exactly. A target cell is NaN if most of it is NaN in the source.
pub fn resample_field(
    field: &[f32],
    source_size: UVec2,
    target_size: UVec2,
) -> Result<Vec<f32>, TerrainError> {
    Grid::new(source_size, Vec2::ONE)?.check_field("field", field)?;
    Grid::new(target_size, Vec2::ONE)?;
    let mut result = Cow::Borrowed(field);
    if target_size.x != source_size.x {
        let column_count = source_size.x as usize;
        result = Cow::Owned(create_field(source_size.with_x(target_size.x), |cell| {
            let row = &field[cell.y as usize * column_count..];
            Line { values: row, stride: 1, length: column_count }.resample(cell.x, target_size.x)
        }));
    }
    if target_size.y != source_size.y {
        let stride = target_size.x as usize;
        result = Cow::Owned(create_field(target_size, |cell| {
            let column = &result[cell.x as usize..];
            Line { values: column, stride, length: source_size.y as usize }.resample(cell.y, target_size.y)
        }));
    }
    Ok(result.into_owned())
}

/// A row or a column of a field.
struct Line<'a> {
    values: &'a [f32],
    stride: usize,
    length: usize,
}

impl Line<'_> {
    /// NaN outside the line.
    #[inline]
    fn get_value(&self, index: isize) -> f32 {
        if (index as usize) < self.length { self.values[index as usize * self.stride] } else { f32::NAN }
    }

    #[inline]
    fn resample(&self, target_index: u32, target_length: u32) -> f32 {
        let ratio = self.length as f64 / f64::from(target_length);
        let start = f64::from(target_index) * ratio;
        if ratio > 1.0 { self.average(start, start + ratio) } else { self.interpolate(start + 0.5 * ratio) }
    }

    /// The mean over an interval, in which cell `i` spans `i` to `i + 1`.
    #[inline]
    fn average(&self, start: f64, end: f64) -> f32 {
        let mut sum = 0.0;
        let mut weight_sum = 0.0;
        for index in start as isize..=end as isize {
            let value = self.get_value(index);
            if !value.is_nan() {
                let weight = end.min(index as f64 + 1.0) - start.max(index as f64);
                sum += weight * f64::from(value);
                weight_sum += weight;
            }
        }
        if 2.0 * weight_sum >= end - start { (sum / weight_sum) as f32 } else { f32::NAN }
    }

    /// Cubic Hermite interpolation from the cell that contains `position` towards its neighbour.
    #[inline]
    fn interpolate(&self, position: f64) -> f32 {
        let index = position as isize;
        let offset = (position - index as f64 - 0.5) as f32;
        let step = if offset < 0.0 { -1 } else { 1 };
        let t = offset.abs();
        let value = self.get_value(index);
        let difference = self.get_value(index + step) - value;
        let start_slope = self.get_slope(index) * step as f32;
        if difference.is_nan() {
            return value + t * start_slope;
        }
        let end_slope = self.get_slope(index + step) * step as f32;
        let quadratic = 3.0 * difference - 2.0 * start_slope - end_slope;
        let cubic = start_slope + end_slope - 2.0 * difference;
        value + t * (start_slope + t * (quadratic + t * cubic))
    }

    /// The monotonized central difference; beside no-data, the minmod of two one-sided differences.
    #[inline]
    fn get_slope(&self, index: isize) -> f32 {
        let get_difference = |start: isize| self.get_value(start + 1) - self.get_value(start);
        let backward = get_difference(index - 1);
        let forward = get_difference(index);
        if backward.is_nan() {
            return minmod(forward, get_difference(index + 1));
        }
        if forward.is_nan() {
            return minmod(backward, get_difference(index - 2));
        }
        minmod(0.5 * (backward + forward), 2.0 * minmod(backward, forward))
    }
}

/// The argument of smaller magnitude, or 0 if the signs differ or either is NaN.
#[inline]
fn minmod(a: f32, b: f32) -> f32 {
    if a * b > 0.0 { if a.abs() < b.abs() { a } else { b } } else { 0.0 }
}
