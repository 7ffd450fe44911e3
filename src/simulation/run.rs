//! A whole simulation, from a domain to its result, spread over the host's frames.

use std::sync::Arc;

use glam::UVec2;

use super::convergence::{ConvergenceMonitor, Verdict};
use super::domain::Domain;
use super::error::{SimulationError, check_range};
use super::field::FlowField;
use super::levels::{create_levels, extrapolate_field, refine_field};
use super::progress::{ProbeSample, Progress};
use super::solver::{Simulation, SolverOptions};
use crate::renderer::Frame;
use crate::terrain::Heightfield;
use crate::vulkan::{Commands, Context};

/// The windows after which a grid is given up as unsteady.
const MAX_WINDOW_COUNT: u32 = 60;
/// In seconds. Shorter steps are lost to rounding in the device's clock.
const MIN_TIME_STEP: f64 = 1e-6;

/// When a run ends, and what it returns.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Goal {
    /// The state after exactly so many seconds.
    Duration(f64),
    /// The time average of the flow once it is statistically steady.
    SteadyState,
}

/// How far a run has come.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RunStatus {
    /// An estimate of the part of the work that is done, from 0 to 1.
    pub fraction: f64,
    /// The column and row counts of the current grid.
    pub grid_size: UVec2,
    /// False while a grid is being set up or read back.
    pub is_stepping: bool,
    /// The seconds simulated on the current grid.
    pub time: f64,
    /// The steps taken on the current grid.
    pub step_count: u64,
    /// The change of volume over the last window as a fraction of its inflow, once there is one.
    pub imbalance: Option<f64>,
}

/// What a run produced.
#[derive(Debug, Clone)]
pub struct RunResult {
    /// The heights under `field`.
    pub bed: Heightfield,
    /// The state at the end, or the steady average.
    pub field: FlowField,
    /// False if the flow did not become steady; `field` is then the average of the last windows.
    pub converged: bool,
    /// The change of volume over the last window as a fraction of its inflow; `None` for a duration.
    pub imbalance: Option<f64>,
    /// The seconds simulated on the finest grid.
    pub simulated_seconds: f64,
    /// The steps taken on the finest grid.
    pub step_count: u64,
    /// The water that the solver created or lost on the finest grid, as a fraction of all that it held.
    pub volume_error: f64,
    /// The samples of the probes on the finest grid.
    pub probe_samples: Vec<ProbeSample>,
}

enum Phase {
    /// Waiting for the report of the initial state.
    Starting,
    Stepping {
        start: Progress,
        monitor: Option<ConvergenceMonitor>,
    },
    Reading {
        start: Progress,
        converged: bool,
        imbalance: Option<f64>,
    },
}

/// Drives a [`Simulation`] to a [`Goal`], under the same contract: it never submits and never waits.
/// A steady state is approached on coarse grids first.
pub struct SimulationRun {
    /// `None` after the result, and after a failure to start a level.
    simulation: Option<Simulation>,
    context: Arc<Context>,
    options: SolverOptions,
    goal: Goal,
    /// The grids still to run, finest first; the last is the current one.
    levels: Vec<Domain>,
    has_initial_water: bool,
    /// The current grid started from the steady state of a coarser one.
    is_refined: bool,
    phase: Phase,
    progress: Option<Progress>,
}

impl SimulationRun {
    /// Fails at once if the grid does not fit the device, or if a steady flow has no way out.
    pub fn new(
        context: &Arc<Context>,
        domain: Domain,
        goal: Goal,
        options: SolverOptions,
    ) -> Result<Self, SimulationError> {
        Simulation::check_capacity(context, domain.grid())?;
        let has_initial_water = !domain.depth.is_empty();
        let levels = match goal {
            Goal::Duration(seconds) => {
                check_range("duration", seconds, 0.0, Simulation::MAX_TIME)?;
                vec![domain]
            }
            Goal::SteadyState => create_levels(domain)?,
        };
        let phase = Phase::Starting;
        let context = context.clone();
        let mut run = Self {
            simulation: None,
            context,
            options,
            goal,
            levels,
            has_initial_water,
            is_refined: false,
            phase,
            progress: None,
        };
        run.start_level()?;
        Ok(run)
    }

    /// How far the run had come at the last completed frame.
    pub fn status(&self) -> RunStatus {
        let imbalance = match &self.phase {
            Phase::Stepping { monitor: Some(monitor), .. } => monitor.imbalance,
            Phase::Reading { imbalance, .. } => *imbalance,
            _ => None,
        };
        let time = self.progress.map_or(0.0, |progress| progress.time);
        let level_fraction = match (self.goal, &self.phase) {
            (Goal::Duration(seconds), _) => time / seconds.max(f64::MIN_POSITIVE),
            (Goal::SteadyState, Phase::Starting) => 0.0,
            (Goal::SteadyState, Phase::Stepping { monitor, .. }) => {
                monitor.as_ref().map_or(0.0, |monitor| monitor.estimate_fraction(time))
            }
            (Goal::SteadyState, Phase::Reading { .. }) => 1.0,
        };
        // Each grid is counted as three times the work of all coarser ones together.
        let level_end = 0.25f64.powi(self.levels.len() as i32 - 1);
        let level_start = if self.goal == Goal::SteadyState { 0.25 * level_end } else { 0.0 };
        RunStatus {
            fraction: level_start + (level_end - level_start) * level_fraction,
            grid_size: self.levels.last().map_or(UVec2::ZERO, |domain| domain.grid().size()),
            is_stepping: matches!(self.phase, Phase::Stepping { .. }),
            time,
            step_count: self.progress.map_or(0, |progress| progress.step_count),
            imbalance,
        }
    }

    /// Reads what `frame.completed` made available, and records at most `max_batch_count` batches of the
    /// next work. Call it once a frame until it returns the result, after which no frame is in flight
    /// that uses the run. A call that the driver fails has recorded nothing, and can be repeated.
    pub fn record(
        &mut self,
        commands: Commands,
        frame: Frame,
        max_batch_count: u32,
    ) -> Result<Option<RunResult>, SimulationError> {
        if self.simulation.is_none() {
            self.start_level()?;
        }
        let Some(simulation) = &mut self.simulation else { return Ok(None) };
        self.progress = simulation.poll_progress(frame.completed);
        simulation.reserve_report()?;
        if let Some(progress) = self.progress {
            if progress.time_step < MIN_TIME_STEP {
                return Err(SimulationError::TimeStep {
                    time_step: progress.time_step,
                    min_time_step: MIN_TIME_STEP,
                });
            }
            if let Phase::Reading { start, converged, imbalance } = self.phase {
                let Some(field) = simulation.take_field(frame.completed) else { return Ok(None) };
                return self.finish_level(field, start, progress, converged, imbalance);
            }
            if simulation.has_reached_end() {
                self.start_next_interval(commands, frame.number, progress)?;
            }
        }
        if let Some(simulation) = &mut self.simulation
            && matches!(self.phase, Phase::Starting | Phase::Stepping { .. })
        {
            let batch_count = simulation.estimate_remaining_batches().min(max_batch_count.max(1));
            if batch_count > 0 {
                simulation.record_batches(commands, frame.number, batch_count)?;
            }
        }
        Ok(None)
    }

    fn start_level(&mut self) -> Result<(), SimulationError> {
        let Some(domain) = self.levels.last() else { return Ok(()) };
        let options = SolverOptions { foam: self.options.foam && self.levels.len() == 1, ..self.options };
        self.simulation =
            Some(Simulation::with_pipelines(&self.context, domain, options, self.simulation.take())?);
        self.phase = Phase::Starting;
        self.progress = None;
        Ok(())
    }

    /// Called when the water has reached the end time: sets a later one, or reads the field back.
    fn start_next_interval(
        &mut self,
        commands: Commands,
        frame_number: u64,
        progress: Progress,
    ) -> Result<(), SimulationError> {
        let (Some(simulation), Some(domain)) = (&mut self.simulation, self.levels.last()) else {
            return Ok(());
        };
        match (&mut self.phase, self.goal) {
            (Phase::Starting, Goal::Duration(seconds)) => {
                simulation.set_end_time(seconds)?;
                self.phase = Phase::Stepping { start: progress, monitor: None };
            }
            (Phase::Starting, Goal::SteadyState) => {
                let monitor = ConvergenceMonitor::new(
                    progress,
                    domain.grid().size().max_element(),
                    self.levels.len() == 1,
                    MAX_WINDOW_COUNT,
                );
                simulation.set_end_time(monitor.window_duration)?;
                self.phase = Phase::Stepping { start: progress, monitor: Some(monitor) };
            }
            (Phase::Stepping { start, monitor }, _) => {
                let mut verdict = Verdict::Steady;
                // A copy, so that a failed readback leaves the window to be judged again.
                let mut next_monitor = *monitor;
                if let Some(next) = &mut next_monitor {
                    verdict = next.finish_window(progress);
                    let end_time = progress.time + next.window_duration;
                    if verdict != Verdict::Steady && end_time > Simulation::MAX_TIME {
                        verdict = Verdict::NotConverged;
                    }
                    if verdict == Verdict::Unsteady {
                        simulation.record_average_start(commands);
                    }
                    if matches!(verdict, Verdict::Unsteady | Verdict::Settling) {
                        *monitor = next_monitor;
                        return simulation.set_end_time(end_time);
                    }
                }
                simulation.record_field_readback(commands, frame_number)?;
                let imbalance = next_monitor.and_then(|monitor| monitor.imbalance);
                self.phase =
                    Phase::Reading { start: *start, converged: verdict == Verdict::Steady, imbalance };
            }
            (Phase::Reading { .. }, _) => {}
        }
        Ok(())
    }

    /// Starts the next finer grid from `field`, or returns the result if there is none.
    fn finish_level(
        &mut self,
        mut field: FlowField,
        start: Progress,
        end: Progress,
        converged: bool,
        imbalance: Option<f64>,
    ) -> Result<Option<RunResult>, SimulationError> {
        let Some(domain) = self.levels.pop() else { return Ok(None) };
        if self.goal == Goal::SteadyState && !self.has_initial_water && !domain.forcing.inflows.is_empty() {
            // The starting guess can leave water where the river never goes.
            field.remove_isolated_water(domain.forcing.list_feeding_cells());
        }
        if let Some(finer) = self.levels.last_mut() {
            if self.is_refined {
                extrapolate_field(&mut field, &domain.depth);
            }
            refine_field(&field, domain.bed.heights(), finer);
            self.is_refined = true;
            self.start_level()?;
            return Ok(None);
        }
        let simulation = self.simulation.take();
        let supplied_volume = start.volume + (end.inflow_volume - start.inflow_volume);
        let accounted_volume = end.volume + (end.outflow_volume - start.outflow_volume);
        Ok(Some(RunResult {
            bed: domain.bed,
            field,
            converged,
            imbalance,
            simulated_seconds: end.time,
            step_count: end.step_count,
            volume_error: (accounted_volume - supplied_volume) / supplied_volume.max(f64::MIN_POSITIVE),
            probe_samples: simulation
                .map(|simulation| simulation.probe_samples().to_vec())
                .unwrap_or_default(),
        }))
    }
}
