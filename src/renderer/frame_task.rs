//! Compute work that a renderer owns, and records at the start of each frame.

use slotmap::SlotMap;

use super::frame::Frame;
use crate::error::Result;
use crate::vulkan::Commands;

slotmap::new_key_type! {
    pub struct TaskId;
}

pub trait FrameTask: Send + Sync {
    /// Does all the work of a frame that can fail. If the frame fails later, it is called again before `record`.
    fn stage(&mut self, frame: Frame) -> Result<()>;

    /// Records what was staged, with the barriers that make the results visible to draws.
    fn record(&mut self, commands: Commands, frame_number: u64);
}

#[derive(Default)]
pub struct FrameTasks {
    pub entries: SlotMap<TaskId, Box<dyn FrameTask>>,
}

impl FrameTasks {
    pub fn stage(&mut self, frame: Frame) -> Result<()> {
        for task in self.entries.values_mut() {
            task.stage(frame)?;
        }
        Ok(())
    }

    pub fn record(&mut self, commands: Commands, frame: Frame) {
        for task in self.entries.values_mut() {
            task.record(commands, frame.number);
        }
    }
}
