//! The object index of each instance that one camera draws, and the ranges of them that need uploading.
//!
//! A group whose objects may be drawn in any order has a range with spare capacity, in which single
//! objects are added and removed. The instances of sorted queues and of merged batches follow the last range.

use std::ops::Range;

use slotmap::SecondaryMap;

use crate::renderer::resources::objects::GroupId;

struct InstanceRange {
    used: Range<u32>,
    capacity_end: u32,
}

#[derive(Default)]
pub struct InstanceList {
    pub object_indices: Vec<u32>,
    dirty_ranges: Vec<Range<u32>>,
    group_ranges: SecondaryMap<GroupId, InstanceRange>,
    /// The end of the last group's range. Freed ranges count until the next `clear`.
    pub allocated_count: usize,
    /// The instance at which each object was last stored. It is valid only if the object is still there.
    instance_of_object: Vec<u32>,
}

impl InstanceList {
    pub fn clear(&mut self) {
        self.object_indices.clear();
        self.dirty_ranges.clear();
        self.group_ranges.clear();
        self.allocated_count = 0;
    }

    /// Allows for every object index below `object_count`.
    pub fn set_object_count(&mut self, object_count: usize) {
        self.instance_of_object.resize(object_count, 0);
    }

    /// Returns the used part of the group's range.
    pub fn find_range(&self, group: GroupId) -> Option<Range<u32>> {
        Some(self.group_ranges.get(group)?.used.clone())
    }

    pub fn get_object_indices(&self, instances: Range<u32>) -> &[u32] {
        &self.object_indices[instances.start as usize..instances.end as usize]
    }

    pub fn free_range(&mut self, group: GroupId) {
        self.group_ranges.remove(group);
    }

    /// Drops the instances that follow the last group's range.
    pub fn truncate_to_ranges(&mut self) {
        self.object_indices.truncate(self.allocated_count);
    }

    pub fn append(&mut self, object_indices: impl Iterator<Item = u32>) -> Range<u32> {
        let start = self.object_indices.len() as u32;
        self.object_indices.extend(object_indices);
        self.mark_appended(start)
    }

    /// Appends a copy of each range in which every object index is followed by the range's material index.
    /// Returns the new instances, counted in such pairs from the start of the list.
    pub fn append_with_materials(&mut self, ranges: impl Iterator<Item = (Range<u32>, u32)>) -> Range<u32> {
        let start = self.object_indices.len() as u32;
        self.object_indices.resize(start.next_multiple_of(2) as usize, 0);
        for (range, material_index) in ranges {
            for instance in range {
                let object_index = self.object_indices[instance as usize];
                self.object_indices.extend([object_index, material_index]);
            }
        }
        start.div_ceil(2)..self.mark_appended(start).end / 2
    }

    /// Marks the entries from `start` to the end of the list as dirty, and returns their range.
    fn mark_appended(&mut self, start: u32) -> Range<u32> {
        let appended = start..self.object_indices.len() as u32;
        match self.dirty_ranges.last_mut() {
            Some(last) if last.end == start => last.end = appended.end,
            _ => self.dirty_ranges.push(appended.clone()),
        }
        appended
    }

    /// Makes the instances that follow the last range the range of `group`.
    pub fn allocate_range(&mut self, group: GroupId, capacity: usize) {
        let used = self.allocated_count as u32..self.object_indices.len() as u32;
        for instance in used.clone() {
            self.instance_of_object[self.object_indices[instance as usize] as usize] = instance;
        }
        self.allocated_count += capacity;
        self.object_indices.resize(self.allocated_count, 0);
        self.group_ranges.insert(group, InstanceRange { used, capacity_end: self.allocated_count as u32 });
    }

    /// Adds an object to its group's range or removes it, and returns the used part. Returns `None` if
    /// the group has no range or the range is full.
    pub fn set_presence(
        &mut self,
        group: GroupId,
        object_index: u32,
        is_present: bool,
    ) -> Option<Range<u32>> {
        let InstanceRange { used, capacity_end } = self.group_ranges.get_mut(group)?;
        let old_instance = self.instance_of_object[object_index as usize];
        let was_present =
            used.contains(&old_instance) && self.object_indices[old_instance as usize] == object_index;
        if was_present == is_present {
            return Some(used.clone());
        }
        if is_present && used.end == *capacity_end {
            return None;
        }
        // An added object goes at the end, and the last object replaces a removed one.
        let instance = if is_present { used.end } else { old_instance };
        let stored_object =
            if is_present { object_index } else { self.object_indices[used.end as usize - 1] };
        used.end = if is_present { used.end + 1 } else { used.end - 1 };
        self.object_indices[instance as usize] = stored_object;
        self.instance_of_object[stored_object as usize] = instance;
        self.dirty_ranges.push(instance..instance + 1);
        Some(used.clone())
    }

    pub fn mark_all_dirty(&mut self) {
        self.dirty_ranges.push(0..self.object_indices.len() as u32);
    }

    /// Yields the first instance and the contents of each range to upload. None overlap, as copies require.
    pub fn drain_dirty_ranges(&mut self) -> impl Iterator<Item = (usize, &[u32])> {
        self.dirty_ranges.sort_unstable_by_key(|range| range.start);
        self.dirty_ranges.dedup_by(|next, merged| {
            let is_adjacent = next.start <= merged.end;
            if is_adjacent {
                merged.end = merged.end.max(next.end);
            }
            is_adjacent
        });
        self.dirty_ranges.drain(..).map(|range| {
            (range.start as usize, &self.object_indices[range.start as usize..range.end as usize])
        })
    }
}
