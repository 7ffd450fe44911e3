//! Submits a simulation to the device, in pieces short enough for a desktop driver's watchdog.

use std::sync::Arc;
use std::time::{Duration, Instant};

use flowmat::simulation::{Domain, Goal, RunResult, RunStatus, Simulation, SimulationRun, SolverOptions};
use indicatif::{ProgressBar, ProgressStyle};

use crate::error::Result;
use crate::host::gpu::{Frames, Gpu};

/// The intended duration of one submission. Windows resets a device after two seconds.
const SUBMISSION_DURATION: Duration = Duration::from_millis(50);
const PROGRESS_BAR_LENGTH: f64 = 1000.0;

pub struct Solution {
    pub result: RunResult,
    /// The wall-clock time spent stepping, without setup, upload and read-back.
    pub solver_seconds: f64,
}

/// `on_progress` is called after each submission, and cancels the run by returning `Err`.
pub fn solve(
    gpu: &Arc<Gpu>,
    domain: Domain,
    goal: Goal,
    options: SolverOptions,
    on_progress: &dyn Fn(RunStatus) -> Result<()>,
) -> Result<Solution> {
    let mut run = SimulationRun::new(&gpu.context, domain, goal, options)?;
    // Dropped before `run`, so that an error waits for the frames in flight.
    let mut frames = Frames::new(gpu)?;
    let style = ProgressStyle::with_template("{wide_bar} {msg}").unwrap_or(ProgressStyle::default_bar());
    let bar = ProgressBar::new(PROGRESS_BAR_LENGTH as u64)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear);

    let mut max_batch_count = 1;
    let mut solver_time = Duration::ZERO;
    let mut status = run.status();
    let mut frame_start = Instant::now();
    let mut last_report_time = frame_start;
    loop {
        let frame = frames.begin(0.0)?;
        if status.is_stepping {
            solver_time += frame_start.elapsed();
        }
        frame_start = Instant::now();
        if let Some(result) = frames.record_timed(|commands| run.record(commands, frame, max_batch_count))? {
            return Ok(Solution { result, solver_seconds: solver_time.as_secs_f64() });
        }
        frames.submit(None)?;
        on_progress(run.status())?;

        let previous = std::mem::replace(&mut status, run.status());
        if !previous.is_stepping {
            max_batch_count = 1;
            last_report_time = frame_start;
        } else if status.step_count > previous.step_count {
            let batch_count =
                (status.step_count - previous.step_count).div_ceil(Simulation::STEPS_PER_BATCH.into());
            let batch_duration = (frame_start - last_report_time).div_f64(batch_count as f64);
            let affordable_count = SUBMISSION_DURATION.div_duration_f64(batch_duration) as u32;
            max_batch_count = affordable_count.clamp(1, 4 * max_batch_count).min(Simulation::MAX_BATCH_COUNT);
            last_report_time = frame_start;
            bar.set_position((status.fraction * PROGRESS_BAR_LENGTH) as u64);
            bar.set_message(describe_status(status));
        }
    }
}

pub fn describe_status(status: RunStatus) -> String {
    let size = status.grid_size;
    let text = format!("{}x{} cells, {:.0} s simulated", size.x, size.y, status.time);
    match status.imbalance {
        Some(imbalance) => format!("{text}, outflow within {:.0}% of inflow", 100.0 * imbalance),
        None => text,
    }
}
