//! The host's frame numbers and time.

use crate::error::{Result, ensure};
use crate::material::MAX_TIME;

/// Which frame the host is recording, and which it knows to have finished.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame {
    /// Never decreases.
    pub number: u64,
    /// The GPU has finished this frame and all before it. With N frames in flight, after waiting
    /// for the oldest, it is `number.checked_sub(N)`.
    pub completed: Option<u64>,
    /// In seconds. It may stand still or run backwards.
    pub time: f64,
}

impl Frame {
    pub(super) fn validate(self, previous: Option<Self>) -> Result<()> {
        let Self { number, completed, time } = self;
        ensure!(
            time.abs() <= MAX_TIME,
            Invalid,
            "a time of {time} is not within {MAX_TIME:e} seconds of zero"
        );
        ensure!(
            completed < Some(number),
            Invalid,
            "frame {number} is being recorded, so it cannot have finished"
        );
        let previous_number = previous.map_or(0, |frame| frame.number);
        ensure!(number >= previous_number, Invalid, "frame {number} cannot follow frame {previous_number}");
        Ok(())
    }
}
