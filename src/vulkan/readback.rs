//! Device-to-host copies whose result becomes readable when the host reports their frame completed.

use std::sync::Arc;

use ash::vk;

use super::access::Access;
use super::buffer::Buffer;
use super::commands::Commands;
use super::context::Context;
use super::image::MipChain;
use crate::Result;

/// A host-visible buffer and the number of the frame that last wrote it.
pub struct Readback {
    buffer: Buffer,
    frame_number: Option<u64>,
}

impl Readback {
    /// Allocates `size` bytes of cached host memory.
    pub fn new(context: &Arc<Context>, name: &str, size: u64) -> Result<Self> {
        Ok(Self { buffer: Buffer::host_cached(context, name, size)?, frame_number: None })
    }

    /// Records a copy of `regions` of `source`, which is in the `Access::COPY_SOURCE` state.
    pub fn record_buffer_copy(
        &mut self,
        commands: Commands,
        frame_number: u64,
        source: &Buffer,
        regions: &[vk::BufferCopy],
    ) {
        let _label = commands.label(c"read back");
        commands.copy_buffer(source.handle(), self.buffer.handle(), regions);
        commands.barrier(Access::COPY_TARGET, Access::HOST_READ);
        self.frame_number = Some(frame_number);
    }

    /// Records a copy of level 0 of `source`, which is in the `Access::COPY_SOURCE` state.
    pub fn record_image_copy(&mut self, commands: Commands, frame_number: u64, source: &MipChain) {
        commands.read_back(source, self.buffer.handle());
        self.frame_number = Some(frame_number);
    }

    /// The number of the frame that recorded the latest copy.
    pub fn frame_number(&self) -> Option<u64> {
        self.frame_number
    }

    /// Whether a recorded copy belongs to a frame after `completed_frame`.
    pub fn is_pending(&self, completed_frame: Option<u64>) -> bool {
        self.frame_number > completed_frame
    }

    /// Returns the copied bytes, or `None` if no copy was recorded or its frame has not completed.
    pub fn get_bytes(&self, completed_frame: Option<u64>) -> Option<&[u8]> {
        if self.frame_number.is_none() || self.is_pending(completed_frame) {
            return None;
        }
        Some(self.buffer.bytes())
    }
}
