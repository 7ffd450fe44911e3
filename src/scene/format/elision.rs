//! Hides the unchanged objects of a long list from the TOML editor while a file is updated.
//!
//! Each unchanged batch keeps its last object. The others become one comment before it, which the
//! editor preserves, and which is then replaced by their original text.

use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use super::object_batches::find_object_batches;
use crate::scene::id_list::ListId;
use crate::scene::model::{Scene, SceneObjectId};

pub struct ElidedObjects<'a> {
    text: &'a str,
    /// The parts of `text` that are hidden, in order.
    ranges: Vec<Range<usize>>,
    /// By the index of an object's id.
    is_elided: Vec<bool>,
    /// The number of hidden objects.
    pub count: usize,
    /// A comment line that occurs in no file.
    marker: String,
}

impl<'a> ElidedObjects<'a> {
    /// Selects objects of `text` that need no update from `saved` to `scene`.
    pub fn select(text: &'a str, saved: &Scene, scene: &Scene) -> Self {
        let marker = format!("#{:016x}\n", RandomState::new().hash_one(()));
        let is_elided = vec![false; saved.objects.next_id().index()];
        let mut elided = Self { text, ranges: Vec::new(), is_elided, count: 0, marker };
        let ids: Vec<_> = saved.objects.ids().collect();
        let batches = find_object_batches(text);
        if batches.last().is_none_or(|batch| batch.indices.end != ids.len()) {
            return elided;
        }
        for batch in batches {
            let batch_ids = &ids[batch.indices];
            if batch_ids.iter().any(|&id| saved.objects.get(id) != scene.objects.get(id)) {
                continue;
            }
            elided.ranges.push(batch.range.start..batch.last_object_offset);
            for id in &batch_ids[..batch_ids.len() - 1] {
                elided.is_elided[id.index()] = true;
                elided.count += 1;
            }
        }
        elided
    }

    /// Selects no object of `text`.
    pub fn none(text: &'a str) -> Self {
        Self { text, ranges: Vec::new(), is_elided: Vec::new(), count: 0, marker: String::new() }
    }

    pub fn contains(&self, id: SceneObjectId) -> bool {
        self.is_elided.get(id.index()) == Some(&true)
    }

    /// Returns the text with a marker in place of each hidden part.
    pub fn create_shortened_text(&self) -> String {
        let mut shortened_text = String::new();
        let mut start = 0;
        for range in &self.ranges {
            shortened_text += &self.text[start..range.start];
            shortened_text += &self.marker;
            start = range.end;
        }
        shortened_text + &self.text[start..]
    }

    /// Replaces the markers in `shortened_text`. Returns `None` if one is missing.
    pub fn restore(&self, mut shortened_text: &str) -> Option<String> {
        let mut text = String::with_capacity(self.text.len() + shortened_text.len());
        for range in &self.ranges {
            let preceding_text;
            (preceding_text, shortened_text) = shortened_text.split_once(&self.marker)?;
            text += preceding_text;
            text += &self.text[range.clone()];
        }
        Some(text + shortened_text)
    }
}
