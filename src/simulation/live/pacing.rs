//! Chooses how many steps a frame takes, so that the simulated time follows the host's.
//!
//! The device chooses the length of each step, and no step is shortened to end at a frame: alternating
//! long and short steps would amplify the shortest waves. So the count comes from the last step length
//! that was read back, and each report corrects the error.

use crate::simulation::layout::{COURANT_NUMBER, SplitTime};

/// The least number of steps in a second of the host's time.
const MIN_STEP_RATE: f64 = 60.0;

#[derive(Clone, Copy)]
pub struct Pacing {
    pub time_scale: f32,
    pub max_step_count: u32,
    /// The signal rate that the sources require.
    pub source_signal_rate: f32,
    target_time: f64,
    /// Whether `target_time` is set by the host, instead of following the frames.
    is_manual: bool,
    previous_frame_time: Option<f64>,
    /// The simulated time of the last report.
    pub reported_time: f64,
    /// The device's clock in that report. It wraps after 2^24 seconds.
    reported_clock: f64,
    reported_signal_rate: f32,
    /// The steps that were planned after that report.
    pending_step_count: u32,
}

impl Pacing {
    pub fn new(time_scale: f32, max_step_count: u32) -> Self {
        Self {
            time_scale,
            max_step_count,
            source_signal_rate: 0.0,
            target_time: 0.0,
            is_manual: false,
            previous_frame_time: None,
            reported_time: 0.0,
            reported_clock: 0.0,
            reported_signal_rate: 0.0,
            pending_step_count: 0,
        }
    }

    /// The signal rate that bounds the step where the water does not.
    pub fn get_min_signal_rate(&self) -> f32 {
        let time_scale = if self.time_scale > 0.0 { self.time_scale } else { 1.0 };
        self.source_signal_rate.max(COURANT_NUMBER * MIN_STEP_RATE as f32 / time_scale)
    }

    pub fn estimate_time_step(&self) -> f64 {
        f64::from(COURANT_NUMBER / self.reported_signal_rate.max(self.get_min_signal_rate()))
    }

    fn predict_time(&self) -> f64 {
        self.reported_time + f64::from(self.pending_step_count) * self.estimate_time_step()
    }

    pub fn set_target_time(&mut self, target_time: Option<f64>) {
        self.is_manual = target_time.is_some();
        self.target_time = target_time.unwrap_or(self.predict_time());
    }

    /// The steps between those that are planned and the target.
    pub fn count_missing_steps(&self) -> u32 {
        ((self.target_time - self.predict_time()) / self.estimate_time_step()).round() as u32
    }

    /// Moves the target to a frame that shows `frame_time`, and returns the step count of that frame.
    pub fn begin_frame(&mut self, frame_time: f64) -> u32 {
        let previous_frame_time = self.previous_frame_time.replace(frame_time).unwrap_or(frame_time);
        if !self.is_manual {
            let duration = (frame_time - previous_frame_time).max(0.0) * f64::from(self.time_scale);
            // Time that a frame cannot catch up on is dropped, so that a slow frame does not slow the next.
            let max_time = self.predict_time() + f64::from(self.max_step_count) * self.estimate_time_step();
            self.target_time = (self.target_time + duration).min(max_time);
            if duration == 0.0 {
                return 0;
            }
        }
        self.count_missing_steps().min(self.max_step_count)
    }

    pub fn add_pending_steps(&mut self, step_count: u32) {
        self.pending_step_count += step_count;
    }

    /// Takes in the first element of a transfer buffer, whose frame took `step_count` steps.
    pub fn apply_report(&mut self, report: [f32; 4], step_count: u32) {
        let clock = SplitTime([report[0], report[1]]).to_seconds();
        let duration = clock - std::mem::replace(&mut self.reported_clock, clock);
        self.reported_time +=
            if duration >= 0.0 { duration } else { f64::from(step_count) * self.estimate_time_step() };
        self.reported_signal_rate = report[2];
        self.pending_step_count -= step_count;
    }
}
