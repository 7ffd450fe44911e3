//! Reads dropped and imported files on a background thread, one after another.

use std::collections::VecDeque;
use std::sync::Arc;

use super::jobs::{Job, Progress};
use crate::document::{Document, ImportTarget};
use crate::error::Result;
use flowmat::scene::{Loader, Source};

#[derive(Default)]
pub struct Importer {
    queue: VecDeque<(Source, ImportTarget)>,
    job: Option<(Job<Document>, ImportTarget)>,
}

impl Importer {
    pub fn progress(&self) -> Option<&Arc<Progress>> {
        self.job.as_ref().map(|(job, _)| &job.progress)
    }

    pub fn request_import(&mut self, source: Source, target: ImportTarget) {
        self.queue.push_back((source, target));
        self.start_next_job();
    }

    pub fn cancel_imports(&mut self) {
        self.queue.clear();
        if let Some(progress) = self.progress() {
            progress.cancel();
        }
    }

    /// Returns a file that has just been read, as a document of its own.
    pub fn take_file(&mut self) -> Option<(Result<Document>, ImportTarget)> {
        let outcome = self.job.as_mut()?.0.take_outcome()?;
        let (job, target) = self.job.take()?;
        self.start_next_job();
        (!job.progress.is_cancelled()).then_some((outcome, target))
    }

    fn start_next_job(&mut self) {
        if self.job.is_none()
            && let Some((source, target)) = self.queue.pop_front()
        {
            let job = Job::start(move |progress| {
                progress.report(None, source.name())?;
                Document::read(&mut Loader::default(), source)
            });
            self.job = Some((job, target));
        }
    }
}
