//! Conversion between a flow map's texels and the motion that they show, in uv units with v up.

use glam::{UVec2, Vec2, Vec4};

use flowmat::material::{Flow, Pixels};

/// Smaller components are still water, because no 16-bit code is exactly the midpoint.
const STILL_THRESHOLD: f32 = 2e-5;

pub fn decode_motion(map: &Pixels, flow: &Flow, position: UVec2) -> Vec2 {
    let motion = flow.motion(map.at(position).with_z(1.0), map.is_coarse()) * get_time_direction(flow);
    Vec2::select(motion.abs().cmplt(Vec2::splat(STILL_THRESHOLD)), Vec2::ZERO, motion)
}

/// The texel at `position` with red and green set to show `motion`. Blue and alpha are unchanged.
pub fn encode_motion(map: &Pixels, flow: &Flow, position: UVec2, motion: Vec2) -> Vec4 {
    let midpoint = flow.flow_midpoint;
    let range = midpoint.max(1.0 - midpoint);
    let value = midpoint + motion * get_time_direction(flow) * flow.flow_axes.direction() * range;
    map.at(position).with_x(value.x).with_y(value.y)
}

/// -1 if a negative `speed` or `strength` runs the map backwards, and otherwise 1.
fn get_time_direction(flow: &Flow) -> f32 {
    if flow.speed * f64::from(flow.strength) < 0.0 { -1.0 } else { 1.0 }
}
