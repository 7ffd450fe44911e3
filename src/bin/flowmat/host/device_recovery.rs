//! Recreates everything on a device after a failure.
//!
//! Scenes are plain data, so a lost device, a lost surface and a failed allocation have one remedy: drop
//! all resources, and create them again from the instance up.

use std::time::{Duration, Instant};

use super::gpu::Frames;
use crate::error::{AppError, Result};

/// The delay before each consecutive attempt, in milliseconds. A driver takes seconds to reset.
const RETRY_DELAYS: [u64; 6] = [0, 200, 400, 800, 1600, 3200];
/// After this many presented frames some have finished, so the device is known to work.
const STABLE_FRAME_COUNT: u64 = 2 * Frames::IN_FLIGHT as u64;

/// Owns `Resources`, which own their device.
pub struct DeviceRecovery<Resources> {
    resources: Option<Resources>,
    /// Since `resources` were created.
    presented_frame_count: u64,
    /// Since a device was last stable.
    failure_count: usize,
    retry_at: Instant,
    recovered_errors: Vec<AppError>,
}

impl<Resources> DeviceRecovery<Resources> {
    pub fn new(resources: Resources) -> Self {
        Self {
            resources: Some(resources),
            presented_frame_count: 0,
            failure_count: 0,
            retry_at: Instant::now(),
            recovered_errors: vec![],
        }
    }

    /// Calls `create` if there are no resources and the retry delay has elapsed. Returns `Err` after
    /// `RETRY_DELAYS.len()` consecutive device recreations have failed.
    pub fn recreate_device(&mut self, create: impl FnOnce() -> Result<Resources>) -> Result<()> {
        if self.resources.is_none() && Instant::now() >= self.retry_at {
            match create() {
                Ok(resources) => self.resources = Some(resources),
                Err(error) => self.handle_failure(error)?,
            }
        }
        Ok(())
    }

    /// Runs `work` on the resources, and drops them if it fails. Returns `None` if there were none or it
    /// failed, and `Err` as [`recreate_device`](Self::recreate_device) does.
    pub fn with_device<T>(&mut self, work: impl FnOnce(&mut Resources) -> Result<T>) -> Result<Option<T>> {
        match self.resources.as_mut().map(work).transpose() {
            Err(error) => self.handle_failure(error).map(|()| None),
            outcome => outcome,
        }
    }

    pub fn record_presented_frame(&mut self) {
        self.presented_frame_count += 1;
        if self.presented_frame_count >= STABLE_FRAME_COUNT {
            self.failure_count = 0;
        }
    }

    /// The errors since the last call, each of which led to another attempt.
    pub fn take_recovered_errors(&mut self) -> Vec<AppError> {
        std::mem::take(&mut self.recovered_errors)
    }

    fn handle_failure(&mut self, error: AppError) -> Result<()> {
        self.resources = None;
        self.presented_frame_count = 0;
        let Some(&delay) = RETRY_DELAYS.get(self.failure_count) else { return Err(error) };
        self.failure_count += 1;
        self.retry_at = Instant::now() + Duration::from_millis(delay);
        self.recovered_errors.push(error);
        Ok(())
    }
}
