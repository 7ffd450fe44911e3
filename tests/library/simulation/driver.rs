//! Runs simulations on the test host, and builds their terrains.

use std::sync::Arc;

use flowmat::simulation::{
    Boundaries, Boundary, Domain, Goal, RunResult, SimulationError, SimulationRun, SimulationSettings,
    SolverOptions,
};
use flowmat::terrain::{Grid, Heightfield};
use flowmat::vulkan::{Commands, Context};
use glam::{UVec2, Vec2};

use crate::gpu::host::Host;

pub const GRAVITY: f64 = 9.81;

pub struct SimulationHost {
    pub context: Arc<Context>,
    pub host: Host,
}

impl SimulationHost {
    pub fn new() -> Self {
        let host = Host::new();
        let desc = host.desc(true);
        // SAFETY: the host outlives the context, and every run waits for the device before it is dropped.
        let context = unsafe {
            Context::new(desc.instance, desc.physical_device, desc.device, desc.pipeline_cache, desc.features)
        };
        Self { context: context.unwrap(), host }
    }

    pub fn run(&mut self, domain: Domain, goal: Goal) -> RunResult {
        self.try_run(domain, goal, SolverOptions::default(), 64).unwrap()
    }

    pub fn try_run(
        &mut self,
        domain: Domain,
        goal: Goal,
        options: SolverOptions,
        max_batch_count: u32,
    ) -> Result<RunResult, SimulationError> {
        run_on_host(&mut self.host, &self.context, domain, goal, options, max_batch_count)
    }
}

pub fn run_on_host(
    host: &mut Host,
    context: &Arc<Context>,
    domain: Domain,
    goal: Goal,
    options: SolverOptions,
    max_batch_count: u32,
) -> Result<RunResult, SimulationError> {
    let mut run = SimulationRun::new(context, domain, goal, options)?;
    loop {
        let outcome = host.frame(0.0, |_, command_buffer, frame| {
            // SAFETY: the host is recording this buffer.
            let commands = unsafe { Commands::new(context, command_buffer) };
            run.record(commands, frame, max_batch_count)
        });
        if let Some(outcome) = outcome.transpose() {
            host.wait_idle();
            return outcome;
        }
    }
}

/// Evaluates `function` at the world X and Z of each cell.
pub fn sample_grid(grid: Grid, mut function: impl FnMut(f64, f64) -> f64) -> Vec<f32> {
    let positions = (0..grid.cell_count()).map(|index| grid.cell_to_world(grid.index_to_cell(index)));
    Vec::from_iter(positions.map(|position| function(position.x.into(), position.y.into()) as f32))
}

pub fn create_bed(size: [u32; 2], cell_size: [f32; 2], height: impl FnMut(f64, f64) -> f64) -> Heightfield {
    let grid = Grid::new(UVec2::from(size), Vec2::from(cell_size)).unwrap();
    Heightfield::from_grid(grid, sample_grid(grid, height)).unwrap()
}

pub fn create_walled_settings(manning: f32) -> SimulationSettings {
    SimulationSettings {
        manning,
        boundaries: Boundaries::uniform(Boundary::Wall),
        ..SimulationSettings::default()
    }
}

/// A frictionless walled domain with `depth` at time zero.
pub fn create_basin(bed: Heightfield, depth: impl FnMut(f64, f64) -> f64) -> Domain {
    let initial_depth = sample_grid(bed.grid(), depth);
    let mut domain = Domain::new(bed, &create_walled_settings(0.0)).unwrap();
    domain.set_initial_depth(initial_depth).unwrap();
    domain
}

pub fn measure_relative_error(actual: &[f32], expected: &[f32]) -> f64 {
    let error: f64 =
        actual.iter().zip(expected).map(|(actual, expected)| f64::from(actual - expected).abs()).sum();
    error / expected.iter().map(|&expected| f64::from(expected).abs()).sum::<f64>()
}
