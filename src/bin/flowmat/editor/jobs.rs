//! Work on a background thread, which reports its progress and can be cancelled.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;

use crate::error::{AppError, Result};

#[derive(Clone, Default)]
pub struct JobStatus {
    /// From 0 to 1, or `None` if it is unknown.
    pub fraction: Option<f32>,
    pub detail: String,
}

/// The state that a job shares with the window.
#[derive(Default)]
pub struct Progress {
    status: Mutex<JobStatus>,
    is_cancelled: AtomicBool,
}

impl Progress {
    pub fn status(&self) -> JobStatus {
        self.status.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Returns [`AppError::Interrupted`] once the job has been cancelled.
    pub fn report(&self, fraction: Option<f32>, detail: impl Into<String>) -> Result<()> {
        *self.status.lock().unwrap_or_else(PoisonError::into_inner) =
            JobStatus { fraction, detail: detail.into() };
        if self.is_cancelled() { Err(AppError::Interrupted) } else { Ok(()) }
    }

    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }
}

pub struct Job<Output> {
    pub progress: Arc<Progress>,
    thread: Option<JoinHandle<Result<Output>>>,
}

impl<Output: Send + 'static> Job<Output> {
    pub fn start(work: impl FnOnce(&Progress) -> Result<Output> + Send + 'static) -> Self {
        let progress = Arc::new(Progress::default());
        let worker_progress = progress.clone();
        Self { progress, thread: Some(std::thread::spawn(move || work(&worker_progress))) }
    }

    /// Returns the outcome once, after the work has ended.
    pub fn take_outcome(&mut self) -> Option<Result<Output>> {
        let thread = self.thread.take_if(|thread| thread.is_finished())?;
        Some(thread.join().unwrap_or(Err(AppError::WorkerPanicked)))
    }
}

impl<Output> Drop for Job<Output> {
    fn drop(&mut self) {
        self.progress.cancel();
        // The worker must remove its temporary files before the process ends.
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}
