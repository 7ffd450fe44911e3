//! Reference-counted renderer resources, shared by key.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Weak};

use crate::Result;

/// Maps each key to the resource that was uploaded from its current data.
pub struct ResourceCache<Key, Data, Id> {
    current: HashMap<Key, Id>,
    /// Also holds superseded resources until their last reference is released.
    entries: HashMap<Id, CacheEntry<Key, Data>>,
    /// Resources whose reference count may be zero.
    removal_candidates: Vec<Id>,
}

struct CacheEntry<Key, Data> {
    key: Key,
    /// Identifies the uploaded data without keeping it alive. While a weak pointer exists, the data
    /// cannot change at this address: `Arc::make_mut` moves it to a new allocation.
    data: Weak<Data>,
    reference_count: usize,
}

impl<Key, Data, Id> Default for ResourceCache<Key, Data, Id> {
    fn default() -> Self {
        Self { current: HashMap::new(), entries: HashMap::new(), removal_candidates: Vec::new() }
    }
}

impl<Key: Clone + Eq + Hash, Data, Id: Copy + Eq + Hash> ResourceCache<Key, Data, Id> {
    /// Returns the resource of `key`, after calling `upload` unless it was uploaded from `data`.
    pub fn get_or_upload(
        &mut self,
        key: &Key,
        data: &Arc<Data>,
        upload: impl FnOnce() -> Result<Id>,
    ) -> Result<Id> {
        if let Some(&id) = self.current.get(key)
            && self.entries[&id].data.as_ptr() == Arc::as_ptr(data)
        {
            return Ok(id);
        }
        let id = upload()?;
        self.entries
            .insert(id, CacheEntry { key: key.clone(), data: Arc::downgrade(data), reference_count: 0 });
        self.current.insert(key.clone(), id);
        self.removal_candidates.push(id);
        Ok(id)
    }

    /// Returns the current resources whose keys satisfy `predicate`.
    pub fn find_resources(&self, predicate: impl Fn(&Key) -> bool) -> Vec<Id> {
        self.current.iter().filter(|(key, _)| predicate(key)).map(|(_, &id)| id).collect()
    }

    /// Records that the resource `id` was updated in place and now equals `data`.
    pub fn set_data(&mut self, id: Id, data: &Arc<Data>) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.data = Arc::downgrade(data);
        }
    }

    pub fn add_reference(&mut self, id: Id) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.reference_count += 1;
        }
    }

    pub fn release_reference(&mut self, id: Id) {
        if let Some(entry) = self.entries.get_mut(&id) {
            entry.reference_count -= 1;
            if entry.reference_count == 0 {
                self.removal_candidates.push(id);
            }
        }
    }

    /// Calls `remove` for each resource without references. One for which it fails stays a candidate.
    pub fn remove_unreferenced(&mut self, mut remove: impl FnMut(Id) -> Result<()>) -> Result<()> {
        while let Some(&id) = self.removal_candidates.last() {
            if let Some(entry) = self.entries.get(&id)
                && entry.reference_count == 0
            {
                remove(id)?;
                if self.current.get(&entry.key) == Some(&id) {
                    self.current.remove(&entry.key);
                }
                self.entries.remove(&id);
            }
            self.removal_candidates.pop();
        }
        Ok(())
    }
}
