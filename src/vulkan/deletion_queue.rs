//! Defers the destruction of resources until the device can no longer be using them.

use std::collections::VecDeque;

type Resource = Box<dyn Send + Sync>;

#[derive(Default)]
pub struct DeletionQueue {
    /// Pushed since the last `end_frame`. The next frame may still record uploads to them.
    unassigned: Vec<Resource>,
    /// Each with the number of the last frame that may use it, in ascending order.
    pending: VecDeque<(u64, Resource)>,
}

impl DeletionQueue {
    pub fn push(&mut self, resource: impl Send + Sync + 'static) {
        self.unassigned.push(Box::new(resource));
    }

    /// Stores `new` in `owner`, and pushes the previous value.
    pub fn replace<T: Send + Sync + 'static>(&mut self, owner: &mut Option<T>, new: Option<T>) {
        if let Some(old) = std::mem::replace(owner, new) {
            self.push(old);
        }
    }

    /// Assigns the resources pushed since the last call to `frame_number`.
    pub fn end_frame(&mut self, frame_number: u64) {
        self.pending.extend(self.unassigned.drain(..).map(|resource| (frame_number, resource)));
    }

    /// Drops the resources of `completed_frame` and of all frames before it.
    pub fn release(&mut self, completed_frame: u64) {
        while self.pending.pop_front_if(|(frame_number, _)| *frame_number <= completed_frame).is_some() {}
    }
}
