//! The interface of an output format.

use std::io;

use super::frame::Frame;
use crate::error::Result;

/// The part of the work on one frame that can run in parallel with that on others.
pub type FrameEncoder = Box<dyn FnOnce(Frame) -> Result<Vec<u8>> + Send>;

/// Writes into files that a transaction has staged.
pub trait FrameSink {
    /// Is called for each frame, in order.
    fn create_encoder(&mut self, frame_index: u32) -> Result<FrameEncoder>;

    /// Receives the encoder's result for each frame, in order.
    fn write_frame(&mut self, frame_index: u32, encoded: Vec<u8>) -> Result<()>;

    /// Completes the staged files. Returns a note for the user, if there is one.
    fn finish(self: Box<Self>) -> io::Result<Option<String>> {
        Ok(None)
    }
}
