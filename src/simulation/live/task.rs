//! The device's side of live water, which a renderer owns and records each frame.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ash::vk;
use glam::UVec2;

use super::inputs::{LiveInputs, StateRequest};
use super::material::get_flow_scale;
use super::surface::Surface;
use super::transfer::{
    LiveConstants, LivePushConstants, MAX_REUSED_SIZE, Transfer, TransferBuffer, TransferWriter,
};
use crate::Result;
use crate::renderer::Frame;
use crate::renderer::frame_task::FrameTask;
use crate::simulation::domain::Domain;
use crate::simulation::layout::{
    ForcedCell, GRAVITY, PushConstants, STEPS_PER_BATCH, VEC4_SIZE, WORKGROUP_SIZE,
};
use crate::simulation::pipelines::{PipelineFactory, load_pipeline};
use crate::simulation::resources::{ResourceSizes, Resources};
use crate::simulation::sample_grid::SampleGrid;
use crate::simulation::solver::{create_constants, spread_workgroups};
use crate::simulation::tiling::TileShape;
use crate::vulkan::{
    Access, Buffer, Commands, ComputePipeline, Context, Descriptor, DescriptorSet, Workgroups,
};

const COMPUTE: Access = Access::STORAGE_READ_WRITE;
/// The end time of the steps, which they never reach.
const ENDLESS_TIME: f32 = 1e30;

/// What the handle and the task both hold. It has no Vulkan object, so it may outlive the device.
pub struct SharedState {
    pub inputs: Mutex<LiveInputs>,
    pub samples: Arc<SampleGrid>,
}

impl SharedState {
    pub fn lock_inputs(&self) -> MutexGuard<'_, LiveInputs> {
        self.inputs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct LivePipelines {
    schedule: ComputePipeline,
    step: ComputePipeline,
    forcing: ComputePipeline,
    edit: ComputePipeline,
    surface: ComputePipeline,
    samples: ComputePipeline,
    state: ComputePipeline,
}

pub struct LiveTask {
    shared: Arc<SharedState>,
    context: Arc<Context>,
    pipelines: LivePipelines,
    resources: Resources,
    pub surface: Surface,
    surface_sets: [DescriptorSet; 2],
    /// The initial state, until its frame has completed.
    staging: Option<Buffer>,
    /// `step_index` is that of the next step, and `item_count` the number of forced cells.
    constants: PushConstants,
    live_constants: LiveConstants,
    /// The next steps that visit every tile, since an edit may have reached tiles that are not scheduled.
    dense_step_count: u32,
    /// Whether the scheduled tiles lack some that the steps of the latest frame changed.
    needs_dense_surface: bool,
    /// Whether the mesh holds the rise of a step, which a frame without steps must clear.
    has_rise: bool,
    writer: TransferWriter,
    staged_transfer: Option<(Transfer, TransferBuffer)>,
    /// Each with its frame number, oldest first.
    pending_transfers: VecDeque<(u64, Transfer, TransferBuffer)>,
    free_buffers: Vec<TransferBuffer>,
    recorded_frame_number: Option<u64>,
}

impl LivePipelines {
    fn new(context: &Arc<Context>, tile_shape: TileShape) -> Result<Self> {
        let solver_factory =
            PipelineFactory { context, tile_shape, push_constant_size: size_of::<PushConstants>() };
        let factory =
            PipelineFactory { push_constant_size: size_of::<LivePushConstants>(), ..solver_factory };
        Ok(Self {
            schedule: load_pipeline!(solver_factory, "schedule")?,
            step: solver_factory.create_step_pipeline()?,
            forcing: load_pipeline!(solver_factory, "forcing")?,
            edit: load_pipeline!(factory, "live_edit")?,
            surface: load_pipeline!(factory, "live_surface")?,
            samples: load_pipeline!(factory, "live_samples")?,
            state: load_pipeline!(factory, "live_state")?,
        })
    }
}

impl LiveTask {
    pub fn new(context: &Arc<Context>, domain: &Domain, shared: Arc<SharedState>) -> Result<Self> {
        let tile_shape = TileShape::select(domain.image_size(), context);
        let pipelines = LivePipelines::new(context, tile_shape)?;
        // The first step ends a batch, so it reads state 1, writes state 0 and flags the wet tiles.
        let constants = PushConstants {
            step_index: STEPS_PER_BATCH - 1,
            item_count: domain.forcing.cells.len() as u32,
            ..create_constants(domain, tile_shape)
        };
        let forced_cell_count = shared.lock_inputs().forced_cell_capacity as u32;
        let sizes = ResourceSizes {
            tile_count: constants.tile_count.element_product(),
            forced_cell_count,
            measurement_count: forced_cell_count,
            field_sums: UVec2::ONE,
        };
        let (resources, staging) = Resources::new(context, domain, &pipelines.step, sizes)?;
        let surface = Surface::new(context, domain.grid())?;
        let mut descriptors = resources.descriptors;
        for set in &mut descriptors {
            set[4] = Descriptor::Buffer(surface.vertices.handle());
            set[5] = Descriptor::Buffer(surface.indices.handle());
            set[6] = Descriptor::from_storage_image(*surface.flow_map.view);
        }
        let surface_sets = [
            pipelines.surface.allocate_set("even live water surface", &descriptors[0])?,
            pipelines.surface.allocate_set("odd live water surface", &descriptors[1])?,
        ];
        let flow_scale = get_flow_scale(domain.grid());
        Ok(Self {
            shared,
            context: context.clone(),
            pipelines,
            resources,
            surface,
            surface_sets,
            staging: Some(staging),
            constants,
            live_constants: LiveConstants {
                flow_scale_x: flow_scale.x,
                flow_scale_z: flow_scale.y,
                ..LiveConstants::default()
            },
            dense_step_count: 1,
            needs_dense_surface: true,
            has_rise: false,
            writer: TransferWriter::default(),
            staged_transfer: None,
            pending_transfers: VecDeque::new(),
            free_buffers: Vec::new(),
            recorded_frame_number: None,
        })
    }

    fn read_completed_transfers(&mut self, completed_frame: Option<u64>) {
        while let Some((_, transfer, buffer)) =
            self.pending_transfers.pop_front_if(|pending| Some(pending.0) <= completed_frame)
        {
            let elements: &[[f32; 4]] = bytemuck::cast_slice(buffer.buffer.bytes());
            transfer.store_samples(elements, &self.shared.samples);
            let mut inputs = self.shared.lock_inputs();
            inputs.pacing.apply_report(elements[0], transfer.step_count);
            let is_superseded =
                self.pending_transfers.iter().any(|pending| !pending.1.saved_tiles.is_empty());
            if !transfer.saved_tiles.is_empty()
                && !is_superseded
                && matches!(inputs.state_request, StateRequest::InFlight)
            {
                let state = transfer.decode_state(elements, self.shared.samples.tiling);
                inputs.state_request = StateRequest::Complete(state);
            }
            if buffer.buffer.size <= MAX_REUSED_SIZE {
                self.free_buffers.push(buffer);
            }
            self.staging = None;
        }
    }

    fn get_parity(&self) -> usize {
        self.constants.step_index as usize % 2
    }

    fn record_steps(&mut self, commands: Commands, transfer: &Transfer, buffer: &TransferBuffer) {
        if let Some(cells) = &transfer.forced_cells {
            let size = VEC4_SIZE * cells.len() as u64;
            self.constants.item_count = (size / size_of::<ForcedCell>() as u64) as u32;
            if size > 0 {
                let _label = commands.label(c"upload sources and sinks");
                let region =
                    vk::BufferCopy { src_offset: VEC4_SIZE * u64::from(cells.start), dst_offset: 0, size };
                commands.barrier(COMPUTE.or(Access::COPY_TARGET), Access::COPY_TARGET);
                commands.copy_buffer(buffer.buffer.handle(), self.resources.forced_cells.handle(), &[region]);
                commands.barrier(Access::COPY_TARGET, COMPUTE);
            }
        }
        self.constants.min_rate = transfer.min_signal_rate;
        self.constants.friction = GRAVITY * transfer.manning.powi(2);
        self.constants.end_time = [if transfer.is_first { 0.0 } else { ENDLESS_TIME }, 0.0];
        self.needs_dense_surface = false;
        let mut disturbance_count = transfer.hull_count + transfer.impulse_count;
        for step_number in 0..transfer.step_count.max(1) {
            if step_number > 0 {
                commands.barrier(COMPUTE.or(Access::INDIRECT), COMPUTE);
            }
            if self.constants.step_index == 0 {
                self.record_schedule(commands);
                self.needs_dense_surface |= step_number > 0;
            }
            if transfer.moves_bed || (step_number == 0 && transfer.forced_cells.is_some()) {
                // This step, and a whole batch after it, in which both images get the edit and its tiles are flagged.
                self.dense_step_count = 1 + STEPS_PER_BATCH;
            }
            let is_dense = self.dense_step_count > 0;
            self.dense_step_count = self.dense_step_count.saturating_sub(1);
            self.needs_dense_surface |= is_dense;
            let set = &self.resources.sets[self.get_parity()];
            let (constants, tiles) = self.select_tiles(is_dense);
            self.pipelines.step.dispatch(commands, set, &constants, tiles);
            if !transfer.edited_tiles.is_empty() {
                let constants = LivePushConstants {
                    solver: PushConstants { item_count: disturbance_count, ..self.constants },
                    live: LiveConstants { list_offset: transfer.edited_tiles.start, ..self.live_constants },
                };
                let tiles = spread_workgroups(transfer.edited_tiles.len() as u32);
                commands.barrier(COMPUTE, COMPUTE);
                self.pipelines.edit.dispatch(commands, &buffer.sets[self.get_parity()], &constants, tiles);
            }
            if self.constants.item_count > 0 {
                let cells = spread_workgroups(self.constants.item_count.div_ceil(WORKGROUP_SIZE));
                commands.barrier(COMPUTE, COMPUTE);
                self.pipelines.forcing.dispatch(commands, set, &self.constants, cells);
            }
            disturbance_count = transfer.hull_count;
            self.constants.step_index = (self.constants.step_index + 1) % STEPS_PER_BATCH;
        }
    }

    /// Lists the tiles that water can reach in the next batch of steps.
    fn record_schedule(&mut self, commands: Commands) {
        self.constants.batch_parity ^= 1;
        let tile_count = self.constants.tile_count.element_product();
        let workgroups = spread_workgroups(tile_count.div_ceil(WORKGROUP_SIZE));
        self.pipelines.schedule.dispatch(commands, &self.resources.sets[0], &self.constants, workgroups);
        commands.barrier(COMPUTE, COMPUTE.or(Access::INDIRECT));
    }

    /// Returns the arguments of a dispatch over all tiles if `is_dense`, and otherwise over the scheduled ones.
    fn select_tiles(&self, is_dense: bool) -> (PushConstants, Workgroups) {
        let tiles = if is_dense {
            spread_workgroups(self.constants.tile_count.element_product())
        } else {
            let offset = VEC4_SIZE * u64::from(self.constants.batch_parity);
            Workgroups::Indirect { buffer: self.resources.schedule.handle(), offset }
        };
        (PushConstants { is_snapshot: is_dense.into(), ..self.constants }, tiles)
    }

    fn record_surface(&mut self, commands: Commands, transfer: &Transfer) {
        let (solver, tiles) = self.select_tiles(self.needs_dense_surface);
        let live = LiveConstants {
            duration: transfer.duration as f32,
            is_first_frame: transfer.is_first.into(),
            ..self.live_constants
        };
        let set = &self.surface_sets[self.get_parity()];
        self.pipelines.surface.dispatch(commands, set, &LivePushConstants { solver, live }, tiles);
        self.live_constants.foam_index ^= 1;
        self.has_rise = transfer.step_count > 0;
    }

    /// Reads `tiles` back to `output_offset` in `buffer`.
    fn record_readback(
        &self,
        commands: Commands,
        pipeline: &ComputePipeline,
        buffer: &TransferBuffer,
        tiles: &Range<u32>,
        output_offset: u32,
    ) {
        let constants = LivePushConstants {
            solver: PushConstants { output_offset, ..self.constants },
            live: LiveConstants { list_offset: tiles.start, ..self.live_constants },
        };
        let workgroups = spread_workgroups(tiles.len() as u32);
        pipeline.dispatch(commands, &buffer.sets[self.get_parity()], &constants, workgroups);
    }
}

impl FrameTask for LiveTask {
    fn stage(&mut self, frame: Frame) -> Result<()> {
        self.read_completed_transfers(frame.completed);
        if self.staged_transfer.is_some() || self.recorded_frame_number == Some(frame.number) {
            return Ok(());
        }
        let mut inputs = self.shared.lock_inputs();
        let is_first = self.recorded_frame_number.is_none();
        // A copy, so that a failure below changes nothing.
        let mut pacing = inputs.pacing;
        let step_count = pacing.begin_frame(frame.time);
        let step_count = if is_first { 0 } else { step_count };
        let mut transfer = Transfer {
            is_first,
            step_count,
            duration: f64::from(step_count) * inputs.pacing.estimate_time_step(),
            min_signal_rate: inputs.pacing.get_min_signal_rate(),
            manning: inputs.settings.manning,
            ..Transfer::default()
        };
        self.writer.write(&mut transfer, &inputs, &self.shared.samples);
        let size = transfer.get_byte_size();
        let mut buffer = match self.free_buffers.pop() {
            Some(buffer) if buffer.buffer.size >= size => buffer,
            _ => TransferBuffer::new(&self.context, &self.pipelines.edit, &self.resources, size)?,
        };
        let bytes: &[u8] = bytemuck::cast_slice(&self.writer.elements);
        buffer.buffer.mapped()[..bytes.len()].copy_from_slice(bytes);
        inputs.pacing = pacing;
        transfer.consume_inputs(&mut inputs);
        self.staged_transfer = Some((transfer, buffer));
        Ok(())
    }

    fn record(&mut self, commands: Commands, frame_number: u64) {
        let Some((transfer, buffer)) = self.staged_transfer.take() else { return };
        let _label = commands.label(c"live water");
        if let Some(staging) = self.staging.as_ref().filter(|_| transfer.is_first) {
            self.resources.record_upload(commands, staging);
        }
        if transfer.has_steps() {
            self.record_steps(commands, &transfer, &buffer);
        }
        let writes_surface = transfer.has_steps() || self.has_rise;
        if writes_surface {
            self.surface.record_write_barrier(commands, transfer.is_first);
        }
        // First, so that its writes to host memory overlap the surface pass.
        let offset = transfer.get_sample_offset();
        self.record_readback(commands, &self.pipelines.samples, &buffer, &transfer.sampled_tiles, offset);
        if writes_surface {
            self.record_surface(commands, &transfer);
        }
        if !transfer.saved_tiles.is_empty() {
            let offset = transfer.get_state_offset();
            commands.barrier(COMPUTE, COMPUTE);
            self.record_readback(commands, &self.pipelines.state, &buffer, &transfer.saved_tiles, offset);
        }
        if writes_surface {
            self.surface.record_read_barrier(commands);
        } else {
            commands.barrier(COMPUTE, COMPUTE.or(Access::HOST_READ));
        }
        self.pending_transfers.push_back((frame_number, transfer, buffer));
        self.recorded_frame_number = Some(frame_number);
    }
}
