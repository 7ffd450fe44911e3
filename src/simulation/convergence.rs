//! Decides when a flow is statistically steady.
//!
//! Eddies never stop, so no field converges. The volume on the terrain does: time is cut into windows,
//! and the flow is steady once the volume changes by a small fraction of the inflow in consecutive ones.

use super::progress::Progress;

/// The largest change of volume over a window, as a fraction of the inflow.
const TOLERANCE: f64 = 0.025;
/// Without inflow, the change is measured against this fraction of the volume.
const STILL_WATER_FRACTION: f64 = 1e-3;
/// Consecutive steady windows on the finest grid. A coarse grid only supplies a guess, and needs one.
const REQUIRED_WINDOW_COUNT: u32 = 2;
/// A window is this fraction of the time that water takes to pass through.
const WINDOW_FRACTION: f64 = 0.08;
/// The least steps in a window, which then spans several periods of an eddy that the grid resolves.
const MIN_WINDOW_STEP_COUNT: f64 = 400.0;

/// What a finished window means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// The volume still changes; the average must restart.
    Unsteady,
    /// The window was steady, and belongs to the average.
    Settling,
    /// Enough consecutive windows were steady.
    Steady,
    /// The window limit was reached first.
    NotConverged,
}

#[derive(Clone, Copy)]
pub struct ConvergenceMonitor {
    window_start: Progress,
    window_count: u32,
    max_window_count: u32,
    steady_window_count: u32,
    required_window_count: u32,
    /// Bounds a window, since a large lake holds water for far longer than its level takes to settle.
    max_window_step_count: f64,
    /// The volume change of the last window, as a fraction of its inflow.
    pub imbalance: Option<f64>,
    /// The length of the current window, in seconds.
    pub window_duration: f64,
}

impl ConvergenceMonitor {
    /// `longest_side` is in cells.
    pub fn new(start: Progress, longest_side: u32, is_finest: bool, max_window_count: u32) -> Self {
        Self {
            window_start: start,
            window_count: 0,
            max_window_count,
            steady_window_count: 0,
            required_window_count: if is_finest { REQUIRED_WINDOW_COUNT } else { 1 },
            max_window_step_count: MIN_WINDOW_STEP_COUNT.max(2.0 * f64::from(longest_side)),
            imbalance: None,
            window_duration: MIN_WINDOW_STEP_COUNT * start.time_step,
        }
    }

    /// A guess at the part of the run that is done at `time`, which approaches 1 as windows pass.
    pub fn estimate_fraction(&self, time: f64) -> f64 {
        let window_count =
            f64::from(self.window_count) + (time - self.window_start.time) / self.window_duration;
        1.0 - (-window_count / 3.0).exp()
    }

    /// Judges the window that ends at `end`, and sizes the next.
    pub fn finish_window(&mut self, end: Progress) -> Verdict {
        let start = std::mem::replace(&mut self.window_start, end);
        let inflow = end.inflow_volume - start.inflow_volume;
        let reference_volume = inflow.max(STILL_WATER_FRACTION * end.volume).max(f64::MIN_POSITIVE);
        let imbalance = (end.volume - start.volume).abs() / reference_volume;
        self.imbalance = Some(imbalance);
        self.window_count += 1;

        let duration = end.time - start.time;
        let mean_time_step = duration / (end.step_count - start.step_count).max(1) as f64;
        let residence_time = duration * end.volume / reference_volume;
        let step_count = (WINDOW_FRACTION * residence_time / mean_time_step).max(MIN_WINDOW_STEP_COUNT);
        // Windows lengthen, so that a slow oscillation averages out in the end.
        let growth = 1.0 + 0.05 * f64::from(self.window_count - 1);
        self.window_duration = growth * mean_time_step * step_count.min(self.max_window_step_count);

        // The first window holds the waves of the initial state.
        let is_steady = imbalance <= TOLERANCE && self.window_count > 1;
        self.steady_window_count = if is_steady { self.steady_window_count + 1 } else { 0 };
        if self.steady_window_count >= self.required_window_count {
            Verdict::Steady
        } else if self.window_count >= self.max_window_count {
            Verdict::NotConverged
        } else if is_steady {
            Verdict::Settling
        } else {
            Verdict::Unsteady
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Feeds a monitor one volume after each window, with an inflow of 1 m³/s and steps of 0.25 s.
    fn judge_volumes(volumes: &[f64], max_window_count: u32) -> Vec<Verdict> {
        let mut progress = Progress {
            time: 0.0,
            time_step: 0.25,
            step_count: 0,
            volume: 50.0,
            inflow_volume: 0.0,
            outflow_volume: 0.0,
        };
        let mut monitor = ConvergenceMonitor::new(progress, 100, true, max_window_count);
        let mut verdicts = Vec::new();
        for &volume in volumes {
            progress.time += monitor.window_duration;
            progress.step_count = (progress.time / progress.time_step) as u64;
            progress.inflow_volume = progress.time;
            progress.volume = volume;
            verdicts.push(monitor.finish_window(progress));
        }
        verdicts
    }

    #[test]
    fn flow_is_steady_after_two_consecutive_balanced_windows() {
        use Verdict::{Settling, Steady, Unsteady};
        let verdicts = judge_volumes(&[50.0, 51.0, 60.0, 59.0, 60.0], 60);
        assert_eq!(verdicts, [Unsteady, Settling, Unsteady, Settling, Steady]);
    }

    #[test]
    fn flow_that_keeps_filling_ends_as_not_converged() {
        let verdicts = judge_volumes(&[60.0, 70.0, 80.0], 3);
        assert_eq!(verdicts, [Verdict::Unsteady, Verdict::Unsteady, Verdict::NotConverged]);
    }
}
