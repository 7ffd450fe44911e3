//! Keeps copy-on-write of large images off the window's thread.
//!
//! The save state, autosave and the solver share an image with the document until its first edit, which would
//! then copy all of it.

use std::sync::Arc;
use std::task::Poll;

use super::autosave::Waker;
use super::background_job::{BackgroundJob, drop_in_background};
use super::session::EditSession;
use flowmat::material::Pixels;
use flowmat::scene::Source;

/// A smaller image is copied in about a millisecond.
const MIN_BYTE_COUNT: usize = 3 << 20;

struct CopyJob {
    source: Source,
    original: Arc<Pixels>,
    job: BackgroundJob<Pixels>,
}

#[derive(Default)]
pub struct ImageClaims(Option<CopyJob>);

impl ImageClaims {
    /// Returns whether the image `source` can be edited without being copied. If not, a copy is under way, and
    /// `waker` is called when it is worth asking again.
    pub fn claim_image(&mut self, session: &mut EditSession, source: &Source, waker: &Waker) -> bool {
        if let Some(Poll::Ready(copy)) = self.0.as_ref().map(|copy| copy.job.poll_result(false))
            && let Some(CopyJob { source, original, .. }) = self.0.take()
            && let Some(copy) = copy
        {
            session.replace_image_storage(&source, &original, Arc::new(copy));
            drop_in_background(original);
        }
        let Some(image) = session.document().assets.images.get(source) else { return true };
        if Arc::strong_count(image) == 1 || image.bytes().len() < MIN_BYTE_COUNT {
            return true;
        }
        self.0.get_or_insert_with(|| {
            let shared = image.clone();
            let job = BackgroundJob::start(waker, move || Pixels::clone(&shared));
            CopyJob { source: source.clone(), original: image.clone(), job }
        });
        false
    }
}
