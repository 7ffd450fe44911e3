//! Numbered PNG files.

use std::io::{self, Write};
use std::path::Path;

use super::frame::Frame;
use super::pattern::FramePattern;
use super::plan::ExportPlan;
use super::sink::{FrameEncoder, FrameSink};
use crate::error::{AppError, Result};
use crate::output::{StagedFile, Transaction, embed_digest, is_unmodified, reject_input_overwrite};

pub struct SequenceSink<'a> {
    pattern: FramePattern,
    transaction: &'a mut Transaction,
}

impl<'a> SequenceSink<'a> {
    pub fn new(plan: &ExportPlan, transaction: &'a mut Transaction) -> Result<Self> {
        let pattern =
            plan.frame_pattern().ok_or_else(|| plan.write_error(io::Error::other("the name holds no %d")))?;
        transaction.create_directory(&pattern.directory)?;
        Ok(Self { pattern, transaction })
    }
}

impl FrameSink for SequenceSink<'_> {
    fn create_encoder(&mut self, frame_index: u32) -> Result<FrameEncoder> {
        let path = self.pattern.format_path(frame_index);
        let staged_file = self.transaction.create_file(&path)?;
        Ok(Box::new(move |frame| {
            write_png(&frame, &path, staged_file).map_err(|cause| AppError::write(&path, cause))?;
            Ok(vec![])
        }))
    }

    /// The encoder has written the file.
    fn write_frame(&mut self, _: u32, _: Vec<u8>) -> Result<()> {
        Ok(())
    }
}

fn write_png(frame: &Frame, path: &Path, mut staged_file: StagedFile) -> io::Result<()> {
    let png = frame.encode_png()?;
    staged_file.file.write_all(&embed_digest(path, &png).unwrap_or(png))?;
    // The transaction would flush the replacements one after another, after the last frame.
    if path.exists() { staged_file.file.sync_data() } else { Ok(()) }
}

/// Removes the frames past the end of `plan` that an earlier export wrote, since a program that reads the
/// sequence would append them. Returns a note about them, and about the files that must stay.
pub fn remove_stale_frames(plan: &ExportPlan) -> Option<String> {
    let pattern = plan.frame_pattern()?;
    let mut stale_indices =
        Vec::from_iter(pattern.list_existing_frames().filter(|&index| index >= plan.frame_count));
    stale_indices.sort_unstable();
    let inputs = plan.document.inputs();
    let mut removed_paths = vec![];
    let mut kept_paths = vec![];
    for index in stale_indices {
        let path = pattern.format_path(index);
        // The frames outside a `--range` belong to other runs, whose duration may differ.
        let is_removable = !plan.has_explicit_range
            && path.symlink_metadata().is_ok_and(|file| file.is_file() && !file.permissions().readonly())
            && is_unmodified(&path)
            && reject_input_overwrite(&path, &inputs).is_ok();
        if is_removable && std::fs::remove_file(&path).is_ok() {
            removed_paths.push(path);
        } else {
            kept_paths.push(path);
        }
    }
    let mut clauses = vec![];
    for (verb, paths) in [("removed", removed_paths), ("kept", kept_paths)] {
        if let Some(first_path) = paths.first() {
            let first_path = first_path.display();
            clauses.push(format!(
                "{verb} {} frames of an earlier, longer run, from {first_path} on",
                paths.len()
            ));
        }
    }
    (!clauses.is_empty()).then(|| clauses.join("; "))
}
