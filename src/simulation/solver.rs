//! Records time steps into the host's command buffer, and reads their results back by frame number.

use std::collections::VecDeque;
use std::sync::Arc;

use ash::vk;
use glam::UVec3;

use super::domain::Domain;
use super::error::{SimulationError, check_range};
use super::field::FlowField;
use super::layout::{
    COURANT_NUMBER, ControlHeader, DISPATCH_WIDTH, FORCING_DISPATCH_OFFSET, GRAVITY, PushConstants,
    STEPS_PER_BATCH, SplitTime, VEC4_SIZE, WORKGROUP_SIZE,
};
use super::pipelines::Pipelines;
use super::progress::{MeasurementLayout, PROBE_INTERVAL, ProbeSample, Progress};
use super::resources::{ResourceSizes, Resources};
use super::tiling::TileShape;
use crate::terrain::Grid;
use crate::vulkan::{Access, Buffer, Commands, Context, Readback, Workgroups};

const COMPUTE: Access = Access::STORAGE_READ_WRITE;
/// The least lifetime of foam in seconds, and the least number of cells that it drifts at 1 m/s.
const FOAM_LIFETIME: f32 = 3.0;
const FOAM_CELL_COUNT: f32 = 1.5;

/// Choices that hold for the life of a [`Simulation`].
#[derive(Debug, Clone, Copy, Default)]
pub struct SolverOptions {
    /// Whether foam is made and carried. Without it, [`FlowField::foam`] is zero.
    pub foam: bool,
    /// `None` selects a shape for the device and the grid.
    pub tile_shape: Option<TileShape>,
}

/// Shallow water on the host's device. It never submits and never waits.
///
/// Record its commands outside any render pass, into command buffers that run on one queue in the order
/// of recording. Every recorded buffer must be submitted, and must have completed before the drop.
pub struct Simulation {
    resources: Resources,
    pipelines: Pipelines,
    context: Arc<Context>,
    grid: Grid,
    constants: PushConstants,
    layout: MeasurementLayout,
    staging: Option<Buffer>,
    is_initialized: bool,
    /// The time from which the sums accumulate.
    average_start_time: Option<f64>,
    /// Each with its batch count, oldest first.
    pending_reports: VecDeque<(Readback, u32)>,
    free_reports: Vec<Readback>,
    /// With the total weight of its sums.
    pending_field: Option<(Readback, f32)>,
    progress: Option<Progress>,
    probe_samples: Vec<ProbeSample>,
}

impl Simulation {
    /// The time steps in a batch.
    pub const STEPS_PER_BATCH: u32 = STEPS_PER_BATCH;
    /// The most batches in one call of [`record_batches`](Self::record_batches).
    pub const MAX_BATCH_COUNT: u32 = 64;
    /// The latest end time, in seconds.
    pub const MAX_TIME: f64 = 1e7;

    /// Fails at once if the device cannot hold a simulation on `grid`.
    pub fn check_capacity(context: &Context, grid: Grid) -> Result<(), SimulationError> {
        Resources::check_capacity(context, grid.size(), grid.cell_size().max_element())
    }

    /// Allocates the state and compiles the shaders. The first recording uploads `domain`.
    pub fn new(
        context: &Arc<Context>,
        domain: &Domain,
        options: SolverOptions,
    ) -> Result<Self, SimulationError> {
        Self::with_pipelines(context, domain, options, None)
    }

    /// Like [`new`](Self::new), but shares the pipelines of `previous` if they suit.
    pub(super) fn with_pipelines(
        context: &Arc<Context>,
        domain: &Domain,
        options: SolverOptions,
        previous: Option<Self>,
    ) -> Result<Self, SimulationError> {
        let grid = domain.grid();
        Self::check_capacity(context, grid)?;
        let tile_shape = options.tile_shape.unwrap_or(TileShape::select(domain.image_size(), context));
        tile_shape.validate()?;
        let pipelines = match previous.map(|simulation| simulation.pipelines) {
            Some(pipelines) if tile_shape.has_same_columns(pipelines.tile_shape) => pipelines,
            _ => Pipelines::new(context, tile_shape)?,
        };
        let mut constants = create_constants(domain, tile_shape);
        if !options.foam {
            constants.foam_lifetime = 0.0;
        }
        let layout = MeasurementLayout {
            forced_cell_count: domain.forcing.cells.len() as u32,
            row_count: grid.size().y,
            probe_count: domain.probe_cells.len() as u32,
        };
        let sizes = ResourceSizes {
            tile_count: constants.tile_count.element_product(),
            forced_cell_count: layout.forced_cell_count,
            measurement_count: layout.get_length(Self::MAX_BATCH_COUNT),
            field_sums: grid.size(),
        };
        let (resources, staging) = Resources::new(context, domain, &pipelines.step, sizes)?;
        Ok(Self {
            resources,
            pipelines,
            context: context.clone(),
            grid,
            constants,
            layout,
            staging: Some(staging),
            is_initialized: false,
            average_start_time: None,
            pending_reports: VecDeque::new(),
            free_reports: Vec::new(),
            pending_field: None,
            progress: None,
            probe_samples: Vec::new(),
        })
    }

    /// The time at which the water stops, which starts at zero.
    pub fn end_time(&self) -> f64 {
        SplitTime(self.constants.end_time).to_seconds()
    }

    /// Lets the batches that are recorded from now on advance until exactly `seconds`.
    pub fn set_end_time(&mut self, seconds: f64) -> Result<(), SimulationError> {
        check_range("duration", seconds, self.end_time() - 1e-6, Self::MAX_TIME)?;
        self.constants.end_time = SplitTime::from_seconds(seconds.max(self.end_time())).0;
        Ok(())
    }

    /// Whether a completed frame has reached the end time.
    pub fn has_reached_end(&self) -> bool {
        self.progress.is_some_and(|progress| progress.time >= self.end_time())
    }

    /// How many more batches the end time probably takes, beyond those in flight.
    pub fn estimate_remaining_batches(&self) -> u32 {
        let in_flight: u32 = self.pending_reports.iter().map(|report| report.1).sum();
        let Some(progress) = self.progress else { return u32::from(in_flight == 0) };
        let step_count = (self.end_time() - progress.time) / progress.time_step;
        ((step_count / f64::from(STEPS_PER_BATCH)).ceil() as u32).saturating_sub(in_flight)
    }

    /// Records up to [`MAX_BATCH_COUNT`](Self::MAX_BATCH_COUNT) batches and a report. The device chooses
    /// each time step, and skips the batches after the end time. Results do not depend on how batches
    /// are divided among calls.
    pub fn record_batches(
        &mut self,
        commands: Commands,
        frame_number: u64,
        batch_count: u32,
    ) -> crate::Result<()> {
        let batch_count = batch_count.min(Self::MAX_BATCH_COUNT);
        let mut report = self.allocate_report()?;
        let _label = commands.label(c"shallow water");
        self.record_initialization(commands);
        for batch_index in 0..batch_count {
            self.record_batch(commands, batch_index);
        }

        let constants = PushConstants { output_offset: self.layout.forced_cell_count, ..self.constants };
        let rows = Workgroups::Direct(UVec3::new(self.layout.row_count, 1, 1));
        self.pipelines.volume.dispatch(commands, &self.resources.sets[0], &constants, rows);
        commands.barrier(COMPUTE, Access::COPY_SOURCE);
        let header_size = size_of::<ControlHeader>() as u64;
        let header = vk::BufferCopy::default().size(header_size);
        let size = self.layout.get_report_size(batch_count) - header_size;
        let measurements = vk::BufferCopy::default().dst_offset(header_size).size(size);
        report.record_buffer_copy(commands, frame_number, &self.resources.control, &[header]);
        report.record_buffer_copy(commands, frame_number, &self.resources.measurements, &[measurements]);
        commands.barrier(Access::COPY_SOURCE, COMPUTE);
        self.pending_reports.push_back((report, batch_count));
        Ok(())
    }

    /// Restarts the time average at the end time, which the water must have reached.
    pub fn record_average_start(&mut self, commands: Commands) {
        self.record_initialization(commands);
        self.resources.record_clear_sums(commands);
        self.average_start_time = Some(self.end_time());
    }

    /// Records the copy that [`take_field`](Self::take_field) returns: the average from its start until
    /// the end time, which ends it; or, if none was started, the present state.
    pub fn record_field_readback(&mut self, commands: Commands, frame_number: u64) -> crate::Result<()> {
        let size = VEC4_SIZE * self.grid.cell_count() as u64;
        let mut readback = Readback::new(&self.context, "water field", size)?;
        let _label = commands.label(c"read water field");
        self.record_initialization(commands);
        let duration = self.average_start_time.take().map(|start_time| self.end_time() - start_time);
        let duration = duration.filter(|&duration| duration > 0.0);
        if duration.is_none() {
            self.resources.record_clear_sums(commands);
            let constants = PushConstants { is_snapshot: 1, ..self.constants };
            self.pipelines.accumulate.dispatch(
                commands,
                &self.resources.sets[0],
                &constants,
                self.get_all_tiles(),
            );
        }
        let sums = &self.resources.field_sums.levels;
        commands.transition(sums, COMPUTE, Access::COPY_SOURCE);
        readback.record_image_copy(commands, frame_number, sums);
        commands.transition(sums, Access::COPY_SOURCE, COMPUTE);
        self.pending_field = Some((readback, duration.unwrap_or(1.0) as f32));
        Ok(())
    }

    /// Reads the reports of all frames up to `completed_frame`, and returns the latest so far.
    pub fn poll_progress(&mut self, completed_frame: Option<u64>) -> Option<Progress> {
        let cell_area = self.grid.cell_size().as_dvec2().element_product();
        while let Some((report, batch_count)) =
            self.pending_reports.pop_front_if(|(report, _)| !report.is_pending(completed_frame))
        {
            if let Some(bytes) = report.get_bytes(completed_frame) {
                let bytes = &bytes[..self.layout.get_report_size(batch_count) as usize];
                let min_rate = self.constants.min_rate;
                self.progress =
                    Some(self.layout.decode_report(bytes, cell_area, min_rate, &mut self.probe_samples));
            }
            self.free_reports.push(report);
            self.staging = None;
        }
        self.progress
    }

    /// Returns the recorded field once its frame has completed.
    pub fn take_field(&mut self, completed_frame: Option<u64>) -> Option<FlowField> {
        let (readback, total_weight) = self.pending_field.as_ref()?;
        let sums = bytemuck::cast_slice(readback.get_bytes(completed_frame)?);
        let field = FlowField::from_sums(self.grid, sums, *total_weight);
        self.pending_field = None;
        Some(field)
    }

    /// The samples of all probes in the reports read so far, by time and then by probe.
    pub fn probe_samples(&self) -> &[ProbeSample] {
        &self.probe_samples
    }

    /// Makes sure that the next [`record_batches`](Self::record_batches) cannot fail.
    pub(super) fn reserve_report(&mut self) -> crate::Result<()> {
        let report = self.allocate_report()?;
        self.free_reports.push(report);
        Ok(())
    }

    fn allocate_report(&mut self) -> crate::Result<Readback> {
        let size = self.layout.get_report_size(Self::MAX_BATCH_COUNT);
        match self.free_reports.pop() {
            Some(report) => Ok(report),
            None => Readback::new(&self.context, "simulation report", size),
        }
    }

    fn get_all_tiles(&self) -> Workgroups {
        spread_workgroups(self.constants.tile_count.element_product())
    }

    /// Uploads the state, and takes a step of zero length over all tiles. That step finds the first
    /// time step and the first active tiles.
    fn record_initialization(&mut self, commands: Commands) {
        let Some(staging) = self.staging.as_ref().filter(|_| !self.is_initialized) else { return };
        self.resources.record_upload(commands, staging);
        let constants = PushConstants {
            end_time: [0.0; 2],
            step_index: STEPS_PER_BATCH - 1,
            is_snapshot: 1,
            ..self.constants
        };
        let forcing_workgroups = spread_workgroups(self.layout.forced_cell_count.div_ceil(WORKGROUP_SIZE));
        self.record_step(commands, constants, self.get_all_tiles(), forcing_workgroups);
        self.is_initialized = true;
    }

    fn record_batch(&mut self, commands: Commands, batch_index: u32) {
        let pipelines = &self.pipelines;
        let first_set = &self.resources.sets[0];
        let constants = PushConstants { item_count: self.layout.forced_cell_count, ..self.constants };
        let tile_count = constants.tile_count.element_product();
        pipelines.schedule.dispatch(
            commands,
            first_set,
            &constants,
            spread_workgroups(tile_count.div_ceil(WORKGROUP_SIZE)),
        );
        commands.barrier(COMPUTE, COMPUTE.or(Access::INDIRECT));

        let buffer = self.resources.schedule.handle();
        let active_tiles =
            Workgroups::Indirect { buffer, offset: VEC4_SIZE * u64::from(constants.batch_parity) };
        let forced_cells = Workgroups::Indirect { buffer, offset: FORCING_DISPATCH_OFFSET };
        for step_index in 0..STEPS_PER_BATCH {
            let constants = PushConstants { step_index, ..constants };
            if self.layout.probe_count > 0 {
                let output_offset = self.layout.get_probe_offset(batch_index * STEPS_PER_BATCH + step_index);
                let constants =
                    PushConstants { item_count: self.layout.probe_count, output_offset, ..constants };
                let workgroups = spread_workgroups(self.layout.probe_count.div_ceil(WORKGROUP_SIZE));
                pipelines.probe.dispatch(
                    commands,
                    &self.resources.sets[step_index as usize % 2],
                    &constants,
                    workgroups,
                );
                commands.barrier(COMPUTE, COMPUTE);
            }
            self.record_step(commands, constants, active_tiles, forced_cells);
        }

        if constants.foam_lifetime > 0.0 {
            for pipeline in [&pipelines.foam_advection, &pipelines.foam_production] {
                pipeline.dispatch(commands, first_set, &constants, active_tiles);
                commands.barrier(COMPUTE, COMPUTE);
            }
        }
        if self.average_start_time.is_some() {
            pipelines.accumulate.dispatch(commands, first_set, &constants, active_tiles);
        }
        commands.barrier(COMPUTE.or(Access::INDIRECT), COMPUTE);
        self.constants.batch_parity ^= 1;
    }

    fn record_step(
        &self,
        commands: Commands,
        constants: PushConstants,
        tiles: Workgroups,
        forced_cells: Workgroups,
    ) {
        let set = &self.resources.sets[constants.step_index as usize % 2];
        self.pipelines.step.dispatch(commands, set, &constants, tiles);
        commands.barrier(COMPUTE, COMPUTE);
        if self.layout.forced_cell_count > 0 {
            let constants = PushConstants { item_count: self.layout.forced_cell_count, ..constants };
            self.pipelines.forcing.dispatch(commands, set, &constants, forced_cells);
            commands.barrier(COMPUTE, COMPUTE);
        }
    }
}

/// Lays `count` workgroups out as the shaders' `get_workgroup_index` expects.
pub(super) fn spread_workgroups(count: u32) -> Workgroups {
    Workgroups::Direct(UVec3::new(count.min(DISPATCH_WIDTH), count.div_ceil(DISPATCH_WIDTH), 1))
}

/// The push constants of the first step on `domain`, with foam.
pub(super) fn create_constants(domain: &Domain, tile_shape: TileShape) -> PushConstants {
    let cell_size = domain.grid().cell_size();
    let tile_size = tile_shape.tile_size();
    PushConstants {
        image_size: domain.image_size(),
        tile_size,
        tile_count: (domain.image_size() + tile_size - 1) / tile_size,
        inverse_cell_size: cell_size.recip(),
        friction: GRAVITY * domain.settings.manning.powi(2),
        min_rate: compute_min_rate(domain),
        foam_lifetime: FOAM_LIFETIME.max(FOAM_CELL_COUNT * cell_size.max_element()),
        ..PushConstants::default()
    }
}

/// The signal rate that bounds the time step while there is little water to bound it.
fn compute_min_rate(domain: &Domain) -> f32 {
    let source_bound = domain.forcing.compute_source_signal_rate(domain.grid());
    let probe_bound =
        if domain.probe_cells.is_empty() { 0.0 } else { COURANT_NUMBER / PROBE_INTERVAL as f32 };
    source_bound.max(probe_bound).max(1e-3)
}
