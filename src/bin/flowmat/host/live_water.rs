//! Brings live water to the time of a frame that is written to a file.

use super::scene_renderer::SceneRenderer;
use crate::error::{AppError, Result};
use crate::interrupt;

/// Every step from time zero is simulated, so a later time would take too long.
const MAX_SIMULATED_SECONDS: f64 = 3600.0;

impl SceneRenderer {
    /// Steps any live water until it shows `time`, in as many submissions as that takes. From then on it
    /// no longer follows the time of the frames. The next frame uses the same slot as it would have.
    pub fn advance_live_water(&mut self, time: f64) -> Result<()> {
        let Some(water) = self.instance.live_water() else { return Ok(()) };
        let seconds = time.max(0.0) * f64::from(water.time_scale());
        if seconds > MAX_SIMULATED_SECONDS {
            return Err(AppError::Usage(format!(
                "a time of {time} s needs {seconds} s of live water; the limit is {MAX_SIMULATED_SECONDS} s"
            )));
        }
        water.set_target_time(Some(seconds))?;
        let slot_index = self.frames.slot_index();
        while water.count_missing_steps() > 0 || self.frames.slot_index() != slot_index {
            interrupt::check()?;
            let frame = self.frames.begin(time)?;
            self.frames.record_timed(|commands| {
                // SAFETY: the buffer was just begun, and `Frames` submits in order on one queue.
                unsafe { self.renderer.record_simulations(commands.handle, frame) }
            })?;
            self.frames.submit(None)?;
            self.frames.wait_for_all()?;
        }
        Ok(())
    }
}
