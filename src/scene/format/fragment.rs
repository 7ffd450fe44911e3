//! Parts of a scene file that are TOML documents of their own.

use std::borrow::Cow;

use super::object_batches::ObjectBatch;
use crate::scene::error::{FileError, Problem};
use crate::scene::source::Source;

const INLINE_LIST_PREFIX: &str = "objects = [";

/// A TOML document that consists of parts of a file, and maps its offsets back to that file.
pub struct Fragment<'a> {
    pub source: &'a Source,
    pub file_text: &'a str,
    pub text: Cow<'a, str>,
    /// In order, and at least one.
    parts: Vec<PartOffsets>,
}

/// The byte offsets at which one part starts.
struct PartOffsets {
    in_fragment: usize,
    in_file: usize,
}

impl<'a> Fragment<'a> {
    /// Creates the document that has only the key `objects`, with those of `batch`.
    pub fn from_batch(source: &'a Source, file_text: &'a str, batch: &ObjectBatch) -> Self {
        let mut text = Cow::Borrowed(&file_text[batch.range.clone()]);
        let mut offsets = PartOffsets { in_fragment: 0, in_file: batch.range.start };
        if batch.is_inline {
            text = format!("{INLINE_LIST_PREFIX}{text}]").into();
            offsets.in_fragment = INLINE_LIST_PREFIX.len();
        }
        Self { source, file_text, text, parts: vec![offsets] }
    }

    /// Creates the document of all that is in none of `batches`.
    pub fn from_remainder(source: &'a Source, file_text: &'a str, batches: &[ObjectBatch]) -> Self {
        let mut text = Cow::Borrowed("");
        let mut parts = Vec::new();
        let mut start = 0;
        let gaps = batches.iter().map(|batch| batch.range.clone());
        for gap in gaps.chain(std::iter::once(file_text.len()..file_text.len())) {
            parts.push(PartOffsets { in_fragment: text.len(), in_file: start });
            text += &file_text[start..gap.start];
            start = gap.end;
        }
        Self { source, file_text, text, parts }
    }

    /// Converts a byte offset in [`text`](Self::text) to one in the file.
    pub fn get_file_offset(&self, offset: usize) -> usize {
        let part_count = self.parts.partition_point(|part| part.in_fragment <= offset);
        let part = &self.parts[part_count.saturating_sub(1)];
        self.file_text.floor_char_boundary(part.in_file + offset.saturating_sub(part.in_fragment))
    }

    /// Creates an error on the file's line that holds the byte `offset` of [`text`](Self::text).
    pub fn create_error(&self, offset: usize, message: String) -> FileError {
        let preceding_text = &self.file_text[..self.get_file_offset(offset)];
        let line = 1 + preceding_text.bytes().filter(|&byte| byte == b'\n').count();
        FileError { file: self.source.clone(), line: Some(line), problem: Problem::Invalid(message) }
    }
}
