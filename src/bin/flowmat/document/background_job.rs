//! One computation on a thread of its own, which the flow editor polls.

use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::task::Poll;
use std::time::Instant;

use super::autosave::Waker;

pub struct BackgroundJob<T> {
    result: Receiver<T>,
    pub started_at: Instant,
}

impl<T: Send + 'static> BackgroundJob<T> {
    /// `waker` is called when `compute` has returned, unless the job was dropped.
    pub fn start(waker: &Waker, compute: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, result) = channel();
        let waker = waker.clone();
        std::thread::spawn(move || {
            if sender.send(compute()).is_ok() {
                waker();
            }
        });
        Self { result, started_at: Instant::now() }
    }

    /// The result is `None` if the thread panicked.
    pub fn poll_result(&self, should_wait: bool) -> Poll<Option<T>> {
        if should_wait {
            return Poll::Ready(self.result.recv().ok());
        }
        match self.result.try_recv() {
            Err(TryRecvError::Empty) => Poll::Pending,
            result => Poll::Ready(result.ok()),
        }
    }
}

/// Freeing a large image takes milliseconds.
pub fn drop_in_background(value: impl Send + 'static) {
    std::thread::spawn(move || drop(value));
}
