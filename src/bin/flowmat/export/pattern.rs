//! The names of numbered frames.

use std::path::{Path, PathBuf};

use crate::output;

const MAX_DIGIT_COUNT: usize = 20;

/// A file name that contains `%d` or `%04d`.
pub struct FramePattern {
    pub directory: PathBuf,
    prefix: String,
    digit_count: usize,
    suffix: String,
}

impl FramePattern {
    pub fn parse(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_str()?;
        name.rmatch_indices('%').find_map(|(offset, _)| {
            let (width, suffix) = name[offset + 1..].split_once('d')?;
            let digit_count = if width.is_empty() {
                0
            } else {
                width.parse().ok().filter(|&count| count <= MAX_DIGIT_COUNT)?
            };
            let directory = output::parent_directory(path).into();
            Some(Self { directory, prefix: name[..offset].into(), digit_count, suffix: suffix.into() })
        })
    }

    pub fn format_path(&self, frame_index: u32) -> PathBuf {
        let Self { directory, prefix, digit_count, suffix } = self;
        directory.join(format!("{prefix}{frame_index:0digit_count$}{suffix}"))
    }

    /// The indices of the frames that are in the directory, in no particular order.
    pub fn list_existing_frames(&self) -> impl Iterator<Item = u32> {
        self.directory.read_dir().into_iter().flatten().flatten().filter_map(|entry| {
            let name = entry.file_name();
            let frame_index = name.to_str()?.strip_circumfix(&self.prefix, &self.suffix)?.parse().ok()?;
            (self.format_path(frame_index).file_name()? == name).then_some(frame_index)
        })
    }
}
