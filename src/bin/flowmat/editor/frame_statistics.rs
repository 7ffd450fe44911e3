//! The times of the window's frames, and the log that `view --frame-log` writes.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Duration;

use crate::error::Result;
use crate::output::{self, Overwrite};

#[derive(Clone, Copy, Default)]
pub struct FrameStatistics {
    /// The processor time of the window's thread since the previous frame. `None` if the platform has no such clock.
    pub cpu_ms: Option<f64>,
    /// `None` if the device has no timestamps.
    pub gpu_ms: Option<f64>,
    /// Includes the waits for the device and the display.
    pub frame_ms: f64,
    pub draw_count: u32,
}

impl FrameStatistics {
    pub fn format_gpu_time(&self) -> String {
        self.gpu_ms.map_or("unknown".into(), |gpu_ms| format!("{gpu_ms:.2} ms"))
    }
}

/// The processor time that the calling thread has used.
pub fn read_thread_time() -> Option<Duration> {
    cfg_select! {
        unix => rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().ok(),
        _ => None,
    }
}

/// A CSV file with a row for each presented frame.
pub struct FrameLog {
    path: PathBuf,
    text: String,
}

impl FrameLog {
    /// Fails if `path` could not be written later.
    pub fn new(path: PathBuf) -> Result<Self> {
        output::check_writable(&path, Overwrite::Never)?;
        Ok(Self { path, text: "cpu_ms,gpu_ms,frame_ms,draw_count,is_editing\n".into() })
    }

    /// `is_editing` says that an undo step was open, as it is during a drag or a stroke.
    pub fn add_frame(&mut self, statistics: FrameStatistics, is_editing: bool) {
        let FrameStatistics { cpu_ms, gpu_ms, frame_ms, draw_count } = statistics;
        let [cpu_time, gpu_time] =
            [cpu_ms, gpu_ms].map(|time| time.map_or_default(|time| format!("{time:.3}")));
        writeln!(self.text, "{cpu_time},{gpu_time},{frame_ms:.3},{draw_count},{}", u8::from(is_editing))
            .expect("writing to a String succeeds");
    }

    pub fn write_file(&self) -> Result<()> {
        output::write_file(&self.path, self.text.as_bytes(), Overwrite::Never)
    }
}
