//! Masks for the tests, and measurements of flow fields.

use flowmat::bake::{Baked, Cell, Edge, Mask, Options, bake};
use glam::{UVec2, Vec2, uvec2, vec2};

pub const NO_DRAG: Options = Options { drag: 0.0 };
pub const ROCK_CENTER: Vec2 = vec2(192.0, 128.0);
pub const ROCK_RADIUS: f32 = 20.0;

/// Texel centres, top row first.
pub fn iter_centers(size: UVec2) -> impl Iterator<Item = Vec2> {
    (0..size.y).flat_map(move |y| (0..size.x).map(move |x| uvec2(x, y).as_vec2() + 0.5))
}

pub fn create_mask(size: UVec2, mut get_cell: impl FnMut(Vec2) -> Cell) -> Mask {
    let mut mask = Mask::new(size, Cell::Land);
    for (cell, position) in mask.cells_mut().iter_mut().zip(iter_centers(size)) {
        *cell = get_cell(position);
    }
    mask
}

/// Returns a river that flows from left to right.
pub fn create_river(size: UVec2, mut is_water: impl FnMut(Vec2) -> bool) -> Mask {
    let mut mask = create_mask(size, |position| if is_water(position) { Cell::Water } else { Cell::Land });
    mask.open_edges(Edge::Left, Edge::Right);
    mask
}

pub fn create_rock_river() -> Mask {
    create_river(uvec2(384, 256), |position| position.distance(ROCK_CENTER) > ROCK_RADIUS)
}

/// The ideal flow past the rock of [`create_rock_river`], in a ring around it.
pub fn get_cylinder_flow(position: Vec2) -> Option<Vec2> {
    let z = (position - ROCK_CENTER) / ROCK_RADIUS;
    (1.25..3.0).contains(&z.length()).then(|| Vec2::X - z.rotate(z) / z.length().powi(4))
}

pub fn solve_mask(mask: &Mask, options: Options) -> Baked {
    bake(mask, options, &|_| {}).unwrap()
}

/// Returns a field from velocities in texels, rightwards and downwards.
pub fn create_field(size: UVec2, get_velocity: impl Fn(Vec2) -> Vec2) -> Baked {
    let to_uv = |position| get_velocity(position) * vec2(1.0, -1.0) / size.as_vec2();
    Baked {
        size,
        motion: iter_centers(size).map(to_uv).collect(),
        foam: vec![0.0; size.element_product() as usize],
    }
}

pub fn get_index(size: UVec2, position: Vec2) -> usize {
    position.y as usize * size.x as usize + position.x as usize
}

/// In texels, rightwards and downwards.
pub fn get_velocity(field: &Baked, position: Vec2) -> Vec2 {
    field.motion[get_index(field.size, position)] * field.size.as_vec2() * vec2(1.0, -1.0)
}

/// Returns the relative RMS error after the best fit of scale, wherever `get_expected` gives a value.
pub fn measure_error(field: &Baked, get_expected: impl Fn(Vec2) -> Option<Vec2>) -> f32 {
    let mut pairs = vec![];
    for position in iter_centers(field.size) {
        if let Some(expected) = get_expected(position) {
            pairs.push((get_velocity(field, position), expected));
        }
    }
    let sum_terms = |term: &dyn Fn(Vec2, Vec2) -> f32| pairs.iter().map(|&(a, b)| term(a, b)).sum::<f32>();
    let scale = sum_terms(&|actual, expected| actual.dot(expected)) / sum_terms(&|_, b| b.length_squared());
    assert!(scale > 0.0, "the flow is reversed: scale {scale}");
    let error = sum_terms(&|actual, expected| actual.distance_squared(expected * scale));
    (error / sum_terms(&|actual, _| actual.length_squared())).sqrt()
}

/// Compares the flux through all inner columns in which no texel is clamped, at least a quarter of them.
#[track_caller]
pub fn assert_flux_is_conserved(mask: &Mask, field: &Baked, tolerance: f32) {
    let width = mask.size().x as usize;
    let mut fluxes = vec![0.0; width];
    for (index, position) in iter_centers(mask.size()).enumerate() {
        if mask.cells()[index] == Cell::Water {
            let is_clamped = field.motion[index].abs().max_element() > 0.9999;
            fluxes[index % width] += if is_clamped { f32::NAN } else { get_velocity(field, position).x };
        }
    }
    let fluxes = Vec::from_iter(fluxes[1..width - 1].iter().filter(|flux| !flux.is_nan()));
    assert!(4 * fluxes.len() >= width, "only {} of {width} columns are not clamped", fluxes.len());
    let deviation = fluxes.iter().map(|&flux| (flux / fluxes[0] - 1.0).abs()).fold(0.0, f32::max);
    assert!(*fluxes[0] > 0.0 && deviation < tolerance, "a flux of {} deviates by {deviation}", fluxes[0]);
}
