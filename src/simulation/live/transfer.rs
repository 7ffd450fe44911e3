//! What the host and the device exchange in one frame of live water.
//!
//! Shaders read and write it directly in host memory, so a frame needs no copy command. It is an array
//! of `vec4`: the clock, the disturbances, and then the sections that [`Transfer`] locates.

use std::ops::Range;
use std::sync::Arc;

use glam::{UVec2, Vec4};

use super::bed::list_cells;
use super::inputs::{LiveInputs, StateRequest};
use crate::Result;
use crate::shader_block::shader_block;
use crate::shader_constants::compute::simulation::live::{
    BED_FINAL, BED_GRADUAL, BED_INITIAL, LIVE_TILE_SIDE,
};
use crate::simulation::field::FlowField;
use crate::simulation::layout::{DRY_DEPTH, PushConstants, VEC4_SIZE, WALL_HEIGHT};
use crate::simulation::resources::Resources;
use crate::simulation::sample_grid::{SampleGrid, TILE_CELL_COUNT, Tiling};
use crate::vulkan::{Buffer, ComputePipeline, Context, Descriptor, DescriptorSet};

/// A frame reads back at most this many tiles for recent queries, and this many others.
const MAX_QUERIED_TILE_COUNT: usize = 448;
const BACKGROUND_TILE_COUNT: u32 = 64;
const TRANSFER_BINDING: usize = 4;
/// A larger buffer serves one frame and is then freed.
pub const MAX_REUSED_SIZE: u64 = 8 << 20;

shader_block! {
    pub struct LiveConstants {
        list_offset: u32,
        foam_index: u32,
        is_first_frame: u32,
        duration: f32,
        flow_scale_x: f32,
        flow_scale_z: f32,
    }
}

/// The push constants of the shaders that include live.glsl.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct LivePushConstants {
    pub solver: PushConstants,
    pub live: LiveConstants,
}

pub struct TransferBuffer {
    /// By the parity of the step, like the solver's.
    pub sets: [DescriptorSet; 2],
    pub buffer: Buffer,
}

impl TransferBuffer {
    pub fn new(
        context: &Arc<Context>,
        pipeline: &ComputePipeline,
        resources: &Resources,
        size: u64,
    ) -> Result<Self> {
        let name = "live water transfer";
        let size = if size <= MAX_REUSED_SIZE { size.next_power_of_two() } else { size };
        let buffer = Buffer::host_storage(context, name, size)?;
        let mut descriptors = resources.descriptors;
        for set in &mut descriptors {
            set[TRANSFER_BINDING] = Descriptor::Buffer(buffer.handle());
        }
        let sets =
            [pipeline.allocate_set(name, &descriptors[0])?, pipeline.allocate_set(name, &descriptors[1])?];
        Ok(Self { sets, buffer })
    }
}

/// The work of one frame, with the ranges of its sections in elements.
#[derive(Default)]
pub struct Transfer {
    /// Whether it uploads the initial state, and takes one step of zero length instead of `step_count`.
    pub is_first: bool,
    pub step_count: u32,
    /// The seconds that the steps probably take.
    pub duration: f64,
    pub min_signal_rate: f32,
    pub manning: f32,
    pub hull_count: u32,
    pub impulse_count: u32,
    pub edited_tiles: Range<u32>,
    pub moves_bed: bool,
    /// Replaces the device's list.
    pub forced_cells: Option<Range<u32>>,
    pub sampled_tiles: Range<u32>,
    /// Every tile if the state was requested, and otherwise none.
    pub saved_tiles: Range<u32>,
}

impl Transfer {
    /// Whether it changes the water, and so consumes the edits.
    pub fn has_steps(&self) -> bool {
        self.is_first || self.step_count > 0
    }

    pub fn get_sample_offset(&self) -> u32 {
        self.saved_tiles.end
    }

    pub fn get_state_offset(&self) -> u32 {
        self.get_sample_offset() + (self.sampled_tiles.len() * TILE_CELL_COUNT) as u32
    }

    pub fn get_byte_size(&self) -> u64 {
        VEC4_SIZE * (u64::from(self.get_state_offset()) + (self.saved_tiles.len() * TILE_CELL_COUNT) as u64)
    }

    /// Clears what this frame applies from `inputs`.
    pub fn consume_inputs(&self, inputs: &mut LiveInputs) {
        inputs.pacing.add_pending_steps(self.step_count);
        if self.has_steps() {
            inputs.impulses.clear();
            inputs.new_forced_cells = None;
            inputs.bed.moving_tiles.retain(|_, remaining_duration| {
                let is_gradual = !self.is_first && *remaining_duration > 0.0;
                *remaining_duration -= self.duration;
                is_gradual
            });
        }
        if !self.saved_tiles.is_empty() {
            inputs.state_request = StateRequest::InFlight;
        }
    }

    /// Stores the tiles that the completed frame read back.
    pub fn store_samples(&self, elements: &[[f32; 4]], samples: &SampleGrid) {
        let tiles = &elements[self.sampled_tiles.start as usize..self.sampled_tiles.end as usize];
        let blocks = elements[self.get_sample_offset() as usize..].chunks(TILE_CELL_COUNT);
        for (tile, values) in tiles.iter().zip(blocks) {
            samples.store_tile(samples.tiling.get_tile(UVec2::new(tile[0] as u32, tile[1] as u32)), values);
        }
    }

    /// Returns the state that the completed frame saved.
    pub fn decode_state(&self, elements: &[[f32; 4]], tiling: Tiling) -> FlowField {
        let grid = tiling.grid;
        let mut state = FlowField { grid, depth: Vec::new(), velocity: Vec::new(), foam: Vec::new() };
        for cell in list_cells(UVec2::ZERO..grid.size()) {
            let [depth, velocity_x, velocity_z, foam] =
                elements[self.get_state_offset() as usize + tiling.get_tiled_index(cell)];
            state.depth.push(depth);
            state.velocity.push([velocity_x, velocity_z].into());
            state.foam.push(if depth > DRY_DEPTH { foam.clamp(0.0, 1.0) } else { 0.0 });
        }
        state
    }
}

/// Builds the host's part of each transfer, in storage that it reuses.
#[derive(Default)]
pub struct TransferWriter {
    pub elements: Vec<Vec4>,
    tiles: Vec<u32>,
    /// Where the next frame starts to list queried and other tiles.
    next_queried_tile: u32,
    next_background_tile: u32,
}

impl TransferWriter {
    /// Fills `elements`, and the fields of `transfer` that describe them.
    pub fn write(&mut self, transfer: &mut Transfer, inputs: &LiveInputs, samples: &SampleGrid) {
        let tiling = samples.tiling;
        self.elements.clear();
        self.elements.push(Vec4::ZERO);
        if transfer.has_steps() {
            self.write_edits(transfer, inputs, tiling);
            if let Some(cells) = &inputs.new_forced_cells {
                let start = self.get_offset();
                let elements: &[[f32; 4]] = bytemuck::cast_slice(cells);
                self.elements.extend(elements.iter().copied().map(Vec4::from_array));
                transfer.forced_cells = Some(start..self.get_offset());
            }
        }
        self.select_sampled_tiles(samples);
        transfer.sampled_tiles = self.write_tiles(tiling);
        if matches!(inputs.state_request, StateRequest::Requested) {
            self.tiles.extend(0..tiling.tile_count());
        }
        transfer.saved_tiles = self.write_tiles(tiling);
    }

    fn get_offset(&self) -> u32 {
        self.elements.len() as u32
    }

    /// Moves `tiles` to `elements`, each once.
    fn write_tiles(&mut self, tiling: Tiling) -> Range<u32> {
        let start = self.get_offset();
        self.tiles.sort_unstable();
        self.tiles.dedup();
        for tile in self.tiles.drain(..) {
            self.elements.push(tiling.get_origin(tile).as_vec2().extend(0.0).extend(0.0));
        }
        start..self.get_offset()
    }

    fn write_edits(&mut self, transfer: &mut Transfer, inputs: &LiveInputs, tiling: Tiling) {
        transfer.hull_count = inputs.hulls.len() as u32;
        transfer.impulse_count = inputs.impulses.len() as u32;
        for disturbance in inputs.hulls.iter().chain(&inputs.impulses) {
            self.elements.extend(disturbance.elements);
            self.tiles.extend(tiling.list_tiles(disturbance.cells.clone()));
        }
        self.tiles.extend(inputs.bed.moving_tiles.keys());
        transfer.moves_bed = !inputs.bed.moving_tiles.is_empty();
        transfer.edited_tiles = self.write_tiles(tiling);

        let grid = tiling.grid;
        for index in transfer.edited_tiles.clone() {
            let origin = self.elements[index as usize].as_uvec4().truncate().truncate();
            let Some(&remaining_duration) = inputs.bed.moving_tiles.get(&tiling.get_tile(origin)) else {
                continue;
            };
            let mode = match (transfer.is_first, remaining_duration > 0.0) {
                (true, _) => BED_INITIAL,
                (false, true) => BED_GRADUAL,
                (false, false) => BED_FINAL,
            };
            self.elements[index as usize].z = mode as f32;
            self.elements[index as usize].w = self.get_offset() as f32;
            let mut heights = [WALL_HEIGHT; TILE_CELL_COUNT];
            for (height, cell) in heights.iter_mut().zip(list_cells(origin..origin + LIVE_TILE_SIDE)) {
                if let Some(field_index) = grid.find_index(cell.as_ivec2()) {
                    // `min` also replaces the NaN of a no-data cell.
                    *height = inputs.bed.heights[field_index].min(WALL_HEIGHT);
                }
            }
            self.elements.extend(heights.as_chunks().0.iter().copied().map(Vec4::from_array));
        }
    }

    fn select_sampled_tiles(&mut self, samples: &SampleGrid) {
        let tile_count = samples.tiling.tile_count();
        for tile in (self.next_queried_tile..tile_count).chain(0..self.next_queried_tile) {
            if self.tiles.len() == MAX_QUERIED_TILE_COUNT {
                self.next_queried_tile = tile;
                break;
            }
            if samples.poll_tile_query(tile) {
                self.tiles.push(tile);
            }
        }
        for _ in 0..BACKGROUND_TILE_COUNT {
            self.tiles.push(self.next_background_tile);
            self.next_background_tile = (self.next_background_tile + 1) % tile_count;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::LivePushConstants;
    use crate::shader_block::{BlockMember, ShaderType};
    use crate::shader_reflection::ShaderInterface;
    use crate::simulation::layout::PushConstants;
    use crate::vulkan::include_spirv;

    impl ShaderType for LivePushConstants {
        fn list_members(path: &str, offset: usize) -> Vec<BlockMember> {
            let mut members = PushConstants::list_members(path, offset);
            let live_offset = offset + std::mem::offset_of!(Self, live);
            members.extend(super::LiveConstants::list_members(&format!("{path}.live"), live_offset));
            members
        }
    }

    #[test]
    fn push_constants_match_the_shaders() {
        ShaderInterface::reflect(include_spirv!("live_surface.comp"))
            .assert_block_matches::<LivePushConstants>("PushConstants");
    }
}
