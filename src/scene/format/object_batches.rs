//! Finds the objects in the text of a scene file, so that a long list can be parsed in batches.
//!
//! A TOML tree takes 40 times the memory of its text. The scan only matches brackets and leaves all
//! validation to the parser: every byte of the file is in one batch or in the remainder.

use std::ops::Range;

use toml::de::DeTable;

/// The number of objects in a full batch. Its tokens and its tree fit the CPU's cache.
const BATCH_LENGTH: usize = 64;

/// Consecutive `[[objects]]` tables, or consecutive elements of `objects = [...]`.
pub struct ObjectBatch {
    /// In bytes, from the first object's opening bracket.
    pub range: Range<usize>,
    /// The byte offset of the last object's opening bracket.
    pub last_object_offset: usize,
    /// The indices of its objects in the file's list.
    pub indices: Range<usize>,
    /// Whether the objects are inline tables.
    pub is_inline: bool,
}

/// Returns all batches but the first, in file order. That one stays in the remainder of the file, where
/// it declares the list for the parser's checks of other keys and headers.
pub fn find_object_batches(text: &str) -> Vec<ObjectBatch> {
    let mut scanner = Scanner { text, ..Scanner::default() };
    scanner.scan();
    if !scanner.batches.is_empty() {
        scanner.batches.remove(0);
    }
    scanner.batches
}

#[derive(Default)]
struct Scanner<'a> {
    text: &'a str,
    batches: Vec<ObjectBatch>,
    /// The batch whose end has not been found yet.
    open_batch: Option<ObjectBatch>,
    /// The number of brackets and braces that are open.
    depth: usize,
    /// The byte offset of the current statement, until its first bracket.
    statement_offset: Option<usize>,
    has_seen_header: bool,
    is_in_inline_list: bool,
    /// Whether a comma or the opening bracket has followed the last element of the inline list.
    expects_element: bool,
}

impl Scanner<'_> {
    fn scan(&mut self) {
        let text = self.text;
        let mut offset = text.len() - text.trim_start_matches('\u{feff}').len();
        self.statement_offset = Some(offset);
        while let Some(&byte) = text.as_bytes().get(offset) {
            match byte {
                b'"' | b'\'' | b'#' => {
                    let token = toml_parser::Source::new(&text[offset..]).lex().next();
                    offset += token.map_or(1, |token| token.span().len().max(1));
                    continue;
                }
                b'\n' if self.depth == 0 => self.statement_offset = Some(offset + 1),
                b',' if self.depth == 1 => self.expects_element = true,
                b'[' | b'{' => self.open_bracket(byte, offset),
                b']' | b'}' => self.close_bracket(offset),
                _ => {}
            }
            offset += 1;
        }
        // After an unclosed bracket, the parser must see all that follows to report the right error.
        if self.depth == 0 {
            self.close_batch(text.len());
        }
    }

    fn open_bracket(&mut self, bracket: u8, offset: usize) {
        if let Some(statement_offset) = self.statement_offset.take()
            && bracket == b'['
        {
            let prefix = self.text[statement_offset..offset].trim_ascii();
            if prefix.is_empty() {
                self.has_seen_header = true;
                if starts_with_object_header(&self.text[offset..]) {
                    self.add_object(offset);
                } else {
                    self.close_batch(offset);
                }
            } else if !self.has_seen_header {
                let key = prefix.trim_end_matches('=').trim_ascii_end().trim_matches(['"', '\'']);
                self.is_in_inline_list = key == "objects";
                self.expects_element = true;
            }
        } else if self.is_in_inline_list && self.depth == 1 && self.expects_element {
            self.expects_element = false;
            self.add_object(offset);
        }
        self.depth += 1;
    }

    fn close_bracket(&mut self, offset: usize) {
        self.depth = self.depth.saturating_sub(1);
        if self.depth == 0 && self.is_in_inline_list {
            self.is_in_inline_list = false;
            self.close_batch(offset);
        }
    }

    fn add_object(&mut self, offset: usize) {
        if self.open_batch.as_ref().is_some_and(|batch| batch.indices.len() == BATCH_LENGTH) {
            self.close_batch(offset);
        }
        let first_index = self.batches.last().map_or(0, |batch| batch.indices.end);
        let batch = self.open_batch.get_or_insert(ObjectBatch {
            range: offset..offset,
            last_object_offset: offset,
            indices: first_index..first_index,
            is_inline: self.is_in_inline_list,
        });
        batch.last_object_offset = offset;
        batch.indices.end += 1;
    }

    fn close_batch(&mut self, end_offset: usize) {
        let Some(mut batch) = self.open_batch.take() else { return };
        batch.range.end = end_offset;
        // A list in both syntaxes is a duplicate key, which the parser finds in the remainder.
        if self.batches.first().is_none_or(|first| first.is_inline == batch.is_inline) {
            self.batches.push(batch);
        }
    }
}

/// Whether `text` starts with `[[objects]]`, in any spelling.
fn starts_with_object_header(text: &str) -> bool {
    if text.starts_with("[[objects]]") {
        return true;
    }
    let line = text.lines().next().unwrap_or_default();
    line.starts_with("[[")
        && DeTable::parse(line)
            .is_ok_and(|root| root.get_ref().get("objects").is_some_and(|list| list.get_ref().is_array()))
}
