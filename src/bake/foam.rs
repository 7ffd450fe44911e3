//! Foam: emitted where water heads into a bank, and advected downstream as it decays.

use glam::{UVec2, Vec2, uvec2, vec2};

use super::distance_field::DistanceField;
use crate::parallel;

/// Foam is traced on about this many cells squared, so it looks the same at any resolution.
const GRID_SIDE: f32 = 256.0;
/// The largest distance from a bank at which foam is emitted, in cells.
const EMISSION_DISTANCE: f32 = 6.0;
/// The distance over which foam decays to zero, in cells.
const TRAIL_LENGTH: usize = 64;
/// The cosines of the angle between the flow and the bank's normal over which emission ramps up.
const EMISSION_COSINES: [f32; 2] = [0.25, 0.55];
/// Emission is full above this fraction of the mean speed.
const FULL_EMISSION_SPEED: f32 = 0.2;
const MIN_EMISSION: f32 = 0.05;

/// The foam of water that heads into a bank. `distance` is a fraction of the largest at which foam is emitted,
/// `cosine` is that between the flow and the bank's normal, and `speed` is a fraction of the mean.
pub fn compute_emission(distance: f32, cosine: f32, speed: f32) -> f32 {
    let proximity = (1.0 - distance * distance).max(0.0);
    let incidence = (cosine - EMISSION_COSINES[0]) / (EMISSION_COSINES[1] - EMISSION_COSINES[0]);
    proximity * incidence.clamp(0.0, 1.0) * (speed / FULL_EMISSION_SPEED).min(1.0)
}

/// Returns the foam of each texel. Texels without velocity have none.
pub fn trace_foam(size: UVec2, velocity: &[Vec2], distances: &DistanceField) -> Vec<f32> {
    let cell_size = (size.as_vec2().element_product().sqrt() / GRID_SIDE).max(1.0);
    let grid_size = (size.as_vec2() / cell_size).ceil().as_uvec2();
    let find_texel = |position: Vec2| get_clamped_index((position * cell_size).as_uvec2(), size);
    let get_distance = |position: Vec2| distances.get_distance(find_texel(position)) / cell_size;
    let get_direction = |position: Vec2| velocity[find_texel(position)].normalize_or_zero();
    let iter_centers = || iter_positions(grid_size).map(|cell| cell.as_vec2() + 0.5);
    let speeds = Vec::from_iter(iter_centers().map(|position| velocity[find_texel(position)].length()));
    // Weighted by speed, so that backwaters do not count.
    let mean_speed = speeds.iter().map(|speed| speed * speed).sum::<f32>() / speeds.iter().sum::<f32>();

    let mut foam = vec![0.0f32; speeds.len()];
    for (mut position, speed) in iter_centers().zip(speeds).filter(|&(_, speed)| speed > 0.0) {
        let distance = get_distance(position) / EMISSION_DISTANCE;
        if distance >= 1.0 {
            continue;
        }
        let bank_normal = vec2(
            get_distance(position - Vec2::X) - get_distance(position + Vec2::X),
            get_distance(position - Vec2::Y) - get_distance(position + Vec2::Y),
        ) / 2.0;
        let cosine = get_direction(position).dot(bank_normal);
        let emission = compute_emission(distance, cosine, speed / mean_speed);
        if emission <= MIN_EMISSION {
            continue;
        }
        for step in 0..TRAIL_LENGTH {
            let value = &mut foam[get_clamped_index(position.as_uvec2(), grid_size)];
            *value = value.max(emission * (1.0 - step as f32 / TRAIL_LENGTH as f32));
            position += get_direction(position + get_direction(position) / 2.0);
        }
    }
    let foam = blur_along_axis(&foam, grid_size, UVec2::X);
    let foam = blur_along_axis(&foam, grid_size, UVec2::Y);
    upsample_foam(&foam, grid_size, cell_size, velocity, size.x as usize)
}

fn get_clamped_index(position: UVec2, size: UVec2) -> usize {
    let position = position.min(size - 1);
    position.y as usize * size.x as usize + position.x as usize
}

fn iter_positions(size: UVec2) -> impl Iterator<Item = UVec2> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| uvec2(x, y)))
}

fn blur_along_axis(values: &[f32], size: UVec2, axis: UVec2) -> Vec<f32> {
    let get_value = |position: UVec2| values[get_clamped_index(position, size)];
    let blur_cell = |position: UVec2| {
        (get_value(position.saturating_sub(axis)) + 2.0 * get_value(position) + get_value(position + axis))
            / 4.0
    };
    iter_positions(size).map(blur_cell).collect()
}

/// Interpolates `foam` bilinearly at each texel that has velocity.
fn upsample_foam(
    foam: &[f32],
    grid_size: UVec2,
    cell_size: f32,
    velocity: &[Vec2],
    width: usize,
) -> Vec<f32> {
    // Returns the cells on either side of a texel's centre, and the weight of the second.
    let find_cells = |texel: usize, cell_count: u32| {
        let position = ((texel as f32 + 0.5) / cell_size - 0.5).clamp(0.0, (cell_count - 1) as f32);
        (position as usize, position.ceil() as usize, position.fract())
    };
    let lerp = |a: f32, b: f32, weight: f32| a + (b - a) * weight;
    let grid_width = grid_size.x as usize;
    let columns = Vec::from_iter((0..width).map(|x| find_cells(x, grid_size.x)));
    let mut output = vec![0.0; velocity.len()];
    let rows = output.chunks_mut(width).zip(velocity.chunks(width));
    parallel::for_each(rows.enumerate(), |(y, (row, velocity))| {
        let (upper, lower, weight) = find_cells(y, grid_size.y);
        let grid_row = Vec::from_iter(
            (0..grid_width).map(|x| lerp(foam[upper * grid_width + x], foam[lower * grid_width + x], weight)),
        );
        for ((value, &velocity), &(left, right, weight)) in row.iter_mut().zip(velocity).zip(&columns) {
            if velocity != Vec2::ZERO {
                *value = lerp(grid_row[left], grid_row[right], weight);
            }
        }
    });
    output
}
