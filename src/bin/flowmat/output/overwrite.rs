//! Which existing files a command may replace.

use std::path::Path;

use super::digest::is_unmodified;
use crate::error::{AppError, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Overwrite {
    /// For an output that the user named.
    Always,
    /// For a derived name: only a file whose embedded digest matches its contents.
    IfUnmodified,
    /// The same for a command with `--force`, whose value it holds.
    IfUnmodifiedOrForced(bool),
    /// For a scene. Holds the value of `--force`.
    IfForced(bool),
    Never,
}

impl Overwrite {
    /// Fails if a file exists at `path` and may not be replaced. A file that already equals
    /// `new_contents` always may, since nothing is lost.
    pub(super) fn check(self, path: &Path, new_contents: Option<&[u8]>) -> Result<()> {
        let Ok(metadata) = path.metadata() else { return Ok(()) };
        let reason = match self {
            Self::Always | Self::IfForced(true) | Self::IfUnmodifiedOrForced(true) => return Ok(()),
            Self::IfUnmodified | Self::IfUnmodifiedOrForced(false) if is_unmodified(path) => return Ok(()),
            Self::IfUnmodified => {
                "and flowmat did not write it or it was modified since; move it, or choose another output"
            }
            Self::IfUnmodifiedOrForced(false) => {
                "and flowmat did not write it or it was modified since; add --force to replace it, or choose another output"
            }
            Self::IfForced(false) => {
                "and may have been edited; add --force to replace it, or choose another name"
            }
            Self::Never => "already; choose another name",
        };
        if let Some(contents) = new_contents
            && metadata.len() == contents.len() as u64
            && std::fs::read(path).is_ok_and(|existing| existing == contents)
        {
            return Ok(());
        }
        Err(AppError::OutputExists { path: path.into(), reason })
    }
}
