//! How the flow map of live water is encoded, and the material parameters that decode it.

use glam::{Vec2, Vec4};

use crate::material::{FlowAlpha, FlowAxes, FlowBlue, Material, River};
use crate::terrain::Grid;

/// The speed in metres a second, along the grid's longer side, of a flow vector of length 1.
const FULL_SCALE_SPEED: f32 = 4.0;
/// The least side of one repeat of the ripple texture, in metres and in cells.
const MIN_RIPPLE_SIZE: f32 = 5.0;
const MIN_RIPPLE_CELL_COUNT: f32 = 6.0;

/// The uv speed of a flow vector of length 1.
pub fn get_full_scale(grid: Grid) -> f32 {
    FULL_SCALE_SPEED / grid.extent().max_element()
}

/// The flow map's offset from its midpoint for 1 m/s along X and along Z.
pub fn get_flow_scale(grid: Grid) -> Vec2 {
    let uv_velocity = Vec2::new(1.0, -1.0) / grid.extent();
    0.5 * FlowAxes::LeftDown.direction() * uv_velocity / get_full_scale(grid)
}

/// Sets the parameters with which `material` shows the flow map at its true speed.
pub fn adapt_material(grid: Grid, mut material: Material) -> Material {
    material.surface.tiling = Vec2::ONE;
    material.surface.offset = Vec2::ZERO;
    if let Some(flow) = material.flow_mut() {
        flow.flow_axes = FlowAxes::LeftDown;
        flow.flow_midpoint = 0.5;
        flow.flow_blue = FlowBlue::Foam;
        flow.flow_alpha = FlowAlpha::None;
        if flow.speed.abs() > 1e-6 {
            flow.strength = get_full_scale(grid) / flow.speed as f32;
        }
    }
    material
}

pub fn create_default_material(grid: Grid) -> Material {
    let ripple_size = MIN_RIPPLE_SIZE.max(MIN_RIPPLE_CELL_COUNT * grid.cell_size().max_element());
    let mut river = River {
        clarity: 0.6,
        refraction: 0.18,
        ripples: 0.5,
        roughness: 0.04,
        fast: 0.6,
        shallow_color: Vec4::new(0.55, 0.86, 0.8, 1.0),
        deep_color: Vec4::new(0.02, 0.29, 0.36, 1.0),
        ..River::default()
    };
    river.flow.main_tiling = grid.extent() / ripple_size;
    river.flow.speed = f64::from((MIN_RIPPLE_SIZE / ripple_size).max(0.25));
    adapt_material(grid, river.into())
}
