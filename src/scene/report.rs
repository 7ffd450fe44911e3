//! The record of one load.

use std::collections::BTreeMap;

use super::fingerprint::FileFingerprint;
use super::source::Source;

/// The files that a load accessed and its warnings, whether it succeeded or not.
#[derive(Debug, Clone, Default)]
pub struct LoadReport {
    /// Every file that the load read or failed to find, with its fingerprint before the read.
    pub files: BTreeMap<Source, FileFingerprint>,
    /// Messages about input that was ignored, assumed or looks wrong.
    pub notes: Vec<String>,
}

impl LoadReport {
    /// Whether every file still has its recorded fingerprint.
    pub fn is_current(&self) -> bool {
        self.files.iter().all(|(file, fingerprint)| file.fingerprint() == *fingerprint)
    }

    /// Records the current fingerprint of `source`, unless it has one already. Call it before reading.
    pub fn record_file(&mut self, source: &Source) {
        if !self.files.contains_key(source) {
            self.files.insert(source.clone(), source.fingerprint());
        }
    }

    /// Adds the files and notes of `other`.
    pub(super) fn merge(&mut self, other: &Self) {
        for (source, &fingerprint) in &other.files {
            self.files.entry(source.clone()).or_insert(fingerprint);
        }
        self.notes.extend_from_slice(&other.notes);
    }
}
