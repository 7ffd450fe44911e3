//! The numbers in C's handles.

use slotmap::{Key, KeyData};

/// Converts between keys and handle ids. It scrambles a key's version differently for each
/// renderer, so that another renderer's handle reads as stale.
#[derive(Clone, Copy)]
pub(super) struct Ids(u64);

impl Ids {
    pub fn new(generation: u64) -> Self {
        // The index stays, and so does the version's lowest bit, which keeps an id from being zero.
        Self(generation.wrapping_mul(0x9e37_79b9) << 33)
    }

    pub fn id(self, key: impl Key) -> u64 {
        key.data().as_ffi() ^ self.0
    }

    pub fn key<K: Key>(self, id: u64) -> K {
        KeyData::from_ffi(id ^ self.0).into()
    }
}
