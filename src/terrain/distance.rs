//! The exact Euclidean distance transform of Felzenszwalb and Huttenlocher, in linear time.

use glam::{UVec2, Vec2};

use super::error::TerrainError;
use super::grid::Grid;
use crate::parallel::update_rows;

/// The distance in metres from each cell centre to the nearest centre of a cell whose index
/// satisfies `is_target`; infinite if there is none.
pub fn compute_distances(grid: Grid, is_target: impl Fn(usize) -> bool + Sync) -> Vec<f32> {
    compute_texel_distances(grid.size(), grid.cell_size(), is_target)
}

/// [`compute_distances`] for an image of `size`, in the units of `cell_size`.
pub fn compute_texel_distances(
    size: UVec2,
    cell_size: Vec2,
    is_target: impl Fn(usize) -> bool + Sync,
) -> Vec<f32> {
    let column_count = size.x as usize;
    // First the distance in rows within each column.
    let mut distances = vec![0.0; column_count * size.y as usize];
    update_rows(&mut distances, size.x as usize, |row_index, row| {
        for (column, distance) in row.iter_mut().enumerate() {
            *distance = if is_target(row_index * column_count + column) { 0.0 } else { f32::INFINITY };
        }
    });
    sweep_rows(distances.chunks_mut(column_count));
    sweep_rows(distances.chunks_mut(column_count).rev());
    update_rows(&mut distances, size.x as usize, |_, row| transform_row(cell_size, row));
    distances
}

/// The signed distance in metres from each cell centre to the shore: positive in wet cells and
/// negative in dry ones. The shore lies half a cell before the nearest centre of the other kind.
/// The edge of the grid is no shore, so the distance is infinite if all cells are of one kind.
pub fn compute_shore_distances(grid: Grid, is_wet: &[bool]) -> Result<Vec<f32>, TerrainError> {
    grid.check_field("is_wet", is_wet)?;
    let half_cell = 0.5 * grid.cell_size().min_element();
    let mut distances = compute_distances(grid, |index| !is_wet[index]);
    let distances_to_water = compute_distances(grid, |index| is_wet[index]);
    for (distance, distance_to_water) in distances.iter_mut().zip(distances_to_water) {
        *distance =
            if distance_to_water == 0.0 { *distance - half_cell } else { half_cell - distance_to_water };
    }
    Ok(distances)
}

fn sweep_rows<'a>(rows: impl Iterator<Item = &'a mut [f32]>) {
    let mut previous_row: &[f32] = &[];
    for row in rows {
        for (distance, previous) in row.iter_mut().zip(previous_row) {
            *distance = distance.min(previous + 1.0);
        }
        previous_row = row;
    }
}

/// The squared distance to the nearest target of one column, as a function of the position in a row.
#[derive(Clone, Copy)]
struct Parabola {
    apex_position: f64,
    apex_value: f64,
    /// The position from which this parabola is the lowest.
    start: f64,
}

/// Replaces distances in rows with the square root of the lower envelope of their parabolas.
fn transform_row(cell_size: Vec2, row: &mut [f32]) {
    let cell_size = cell_size.as_dvec2();
    let mut envelope: Vec<Parabola> = Vec::with_capacity(row.len());
    for (column, &row_distance) in row.iter().enumerate() {
        // A target between two others is the nearest only to itself.
        let is_interior =
            row_distance == 0.0 && column > 0 && row[column - 1] == 0.0 && row.get(column + 1) == Some(&0.0);
        if row_distance.is_infinite() || is_interior {
            continue;
        }
        let apex_position = column as f64 * cell_size.x;
        let apex_value = (f64::from(row_distance) * cell_size.y).powi(2);
        let mut start = f64::NEG_INFINITY;
        while let Some(last) = envelope.last() {
            start = 0.5 * (apex_position + last.apex_position)
                + 0.5 * (apex_value - last.apex_value) / (apex_position - last.apex_position);
            if start > last.start {
                break;
            }
            envelope.pop();
        }
        envelope.push(Parabola { apex_position, apex_value, start });
    }
    let mut remaining = &envelope[..];
    for (column, distance) in row.iter_mut().enumerate().filter(|(_, distance)| **distance > 0.0) {
        let position = column as f64 * cell_size.x;
        while remaining.get(1).is_some_and(|next| next.start <= position) {
            remaining = &remaining[1..];
        }
        let Some(parabola) = remaining.first() else { return };
        *distance = ((position - parabola.apex_position).powi(2) + parabola.apex_value).sqrt() as f32;
    }
}
