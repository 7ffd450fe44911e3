//! The Rust side of the blocks in `shaders/compute/simulation/common.glsl`.

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2};

use crate::shader_block::shader_block;
pub use crate::shader_constants::compute::simulation::common::*;
pub use crate::shader_constants::compute::simulation::forcing::*;
use crate::terrain::Edge;

/// The bed height of walls and no-data cells, far above any water.
pub const WALL_HEIGHT: f32 = 1e9;
/// The size of one element of the `measurements` buffer, and of one texel of the state.
pub const VEC4_SIZE: u64 = 16;
/// The byte offset of `forcing_dispatch` in the schedule buffer; `tile_dispatch` starts at 0.
pub const FORCING_DISPATCH_OFFSET: u64 = 2 * VEC4_SIZE;
/// The byte size of the schedule buffer before `active_tiles`.
pub const SCHEDULE_HEADER_SIZE: u64 = 3 * VEC4_SIZE;

/// A time as whole seconds and a fraction, so that a step stays resolved after any duration.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, Pod, Zeroable)]
pub struct SplitTime(pub [f32; 2]);

impl SplitTime {
    pub fn from_seconds(seconds: f64) -> Self {
        Self([seconds.floor() as f32, seconds.fract() as f32])
    }

    pub fn to_seconds(self) -> f64 {
        f64::from(self.0[0]) + f64::from(self.0[1])
    }
}

#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub struct Clock {
    pub time: SplitTime,
    pub rate_bits: u32,
    pub time_step: f32,
}

/// The control buffer before `tile_flags`.
#[repr(C)]
#[derive(Debug, Clone, Copy, Pod, Zeroable)]
pub struct ControlHeader {
    pub clocks: [Clock; CLOCK_COUNT as usize],
    pub batch_start_time: SplitTime,
    pub step_count: u32,
    pub padding: u32,
}

#[repr(C)]
#[derive(Debug, Clone, Copy, Default, Pod, Zeroable)]
pub struct ForcedCell {
    pub texel: [u32; 2],
    pub flags: u32,
    pub source_rate: f32,
    pub boundary_values: [f32; 4],
    pub ghost_depths: [f32; 4],
}

impl ForcedCell {
    /// Returns a `BOUNDARY_` value, or 0 if the side is interior or a wall.
    pub fn get_boundary_kind(&self, edge: Edge) -> u32 {
        (self.flags >> (4 * edge as u32)) & 15
    }

    pub fn set_boundary(&mut self, edge: Edge, kind: u32, value: f32) {
        self.flags |= kind << (4 * edge as u32);
        self.boundary_values[edge as usize] = value;
        if kind != BOUNDARY_OPEN && value > 0.0 {
            self.flags |= WET_FLAG;
        }
    }
}

shader_block! {
    pub struct PushConstants {
        image_size: UVec2,
        tile_size: UVec2,
        tile_count: UVec2,
        inverse_cell_size: Vec2,
        end_time: [f32; 2],
        friction: f32,
        min_rate: f32,
        step_index: u32,
        batch_parity: u32,
        item_count: u32,
        output_offset: u32,
        is_snapshot: u32,
        foam_lifetime: f32,
    }
}

#[cfg(test)]
mod tests {
    use super::PushConstants;
    use crate::shader_reflection::ShaderInterface;
    use crate::vulkan::include_spirv;

    #[test]
    fn push_constants_match_the_shaders() {
        ShaderInterface::reflect(include_spirv!("volume.comp"))
            .assert_block_matches::<PushConstants>("PushConstants");
    }
}
