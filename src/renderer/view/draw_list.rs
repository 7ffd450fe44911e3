//! Which objects one camera draws, in which order, and in how few draws.
//!
//! The list is kept from frame to frame. Only a change of the camera, a pipeline or a queue rebuilds it
//! from every object; objects that are moved, added or removed are patched in.

use std::cmp::Reverse;

use slotmap::SecondaryMap;

use super::batch::{Batch, blends_commute};
use super::batch_merging::{BatchMerger, MIN_MERGED_BATCH_COUNT, MergeCriteria};
use super::frustum::Frustum;
use super::instance_list::InstanceList;
use crate::material::{Blend, Material};
use crate::renderer::resources::objects::{GroupId, Objects};
use crate::renderer::resources::store::Resources;

/// Opaque groups up to this size are drawn near to far. In larger ones, sorting costs more than
/// the overdraw that it saves.
const MAX_SORTED_OPAQUE_COUNT: usize = 32;
/// Each instance range reserves `count / SLACK` spare entries. If more than `count / SLACK` of all
/// objects leave their groups, rebuilding is cheaper than patching.
const SLACK: usize = 8;

#[derive(Clone, Copy)]
struct QueuedGroup {
    queue: i32,
    blend: Blend,
    id: GroupId,
}

/// An object of a sorted queue that is in the frustum.
#[derive(Clone, Copy)]
struct SortedObject {
    depth_key: i32,
    index: u32,
    group: QueuedGroup,
}

#[derive(Default)]
pub struct DrawList {
    pub instances: InstanceList,
    pub batches: Vec<Batch>,
    /// The batches of the opaque queues come first.
    pub opaque_batch_count: usize,
    /// The batch index of each group whose objects may be drawn in any order, unless it is merged.
    unsorted_batch_indices: SecondaryMap<GroupId, usize>,
    /// Scratch space for all groups, by queue.
    queued_groups: Vec<QueuedGroup>,
    /// By queue, then far to near.
    sorted_objects: Vec<SortedObject>,
    sorted_groups: SecondaryMap<GroupId, QueuedGroup>,
    merger: BatchMerger,
    /// The `MaterialTable::class_revision` that the batches were merged for.
    class_revision: u64,
}

impl SortedObject {
    fn get_sort_key(&self) -> (i32, Reverse<i32>, u32) {
        (self.group.queue, Reverse(self.depth_key), self.index)
    }
}

impl QueuedGroup {
    /// Where any order is correct, opaque objects go near to far, and blended ones after them.
    fn compute_unsorted_key(&self, index: u32, objects: &Objects, frustum: &Frustum) -> i32 {
        if self.blend == Blend::Opaque {
            frustum.compute_depth_key(objects.spheres[index as usize])
        } else {
            i32::MAX
        }
    }

    /// Returns `None` for an object outside the frustum.
    fn create_sorted_object(self, index: u32, objects: &Objects, frustum: &Frustum) -> Option<SortedObject> {
        let sphere = objects.spheres[index as usize];
        if !frustum.intersects_sphere(sphere) {
            return None;
        }
        Some(SortedObject { depth_key: frustum.compute_depth_key(sphere), index, group: self })
    }
}

fn split_by_queue(groups: &[QueuedGroup]) -> impl Iterator<Item = &[QueuedGroup]> {
    groups.chunk_by(|first, second| first.queue == second.queue)
}

impl DrawList {
    /// Takes in what changed since the last frame, or with `needs_rebuild` everything. Returns whether the
    /// batches are new, in which case the caller must assign their pipelines.
    pub fn update(&mut self, criteria: &MergeCriteria, frustum: &Frustum, needs_rebuild: bool) -> bool {
        let Resources { objects, materials, material_table, .. } = criteria.resources;
        let may_merge = self.has_merged_batches() || self.batches.len() >= MIN_MERGED_BATCH_COUNT;
        let needs_merging = may_merge && self.class_revision != material_table.class_revision;
        self.class_revision = material_table.class_revision;
        let object_count = objects.spheres.len();
        self.instances.set_object_count(object_count);
        let needs_rebuild = needs_rebuild
            || objects.departed.len() * SLACK > object_count
            || self.instances.allocated_count > 2 * object_count;
        if needs_rebuild {
            self.instances.clear();
            self.sorted_objects.clear();
            self.sorted_groups.clear();
        } else if self.patch_ranges(objects, frustum) && !needs_merging {
            return false;
        }

        let mut groups = std::mem::take(&mut self.queued_groups);
        groups.clear();
        for (id, group) in &objects.groups {
            let material = &materials.entries[group.key.material].material;
            groups.push(QueuedGroup { queue: material.queue(), blend: material.surface.blend, id });
        }
        groups.sort_unstable_by_key(|group| group.queue);
        self.cull_unlisted_groups(&groups, objects, frustum);
        if needs_rebuild {
            self.sorted_objects.sort_unstable_by_key(SortedObject::get_sort_key);
        } else {
            self.merge_moved_objects(objects, frustum);
        }
        self.build_batches(&groups, criteria, frustum);
        self.queued_groups = groups;
        true
    }

    pub fn has_merged_batches(&self) -> bool {
        !self.merger.merged_groups.is_empty()
    }

    /// Whether any of the group's objects are drawn by a merged batch.
    pub fn is_merged(&self, group: GroupId) -> bool {
        self.merger.merged_groups.contains_key(group)
    }

    /// Updates or frees the instance range of each changed group. Returns whether the batches are still valid.
    fn patch_ranges(&mut self, objects: &Objects, frustum: &Frustum) -> bool {
        let mut are_batches_valid = true;
        let mut patch_range = |group_id, index, is_present, has_membership_changed: bool| {
            // A small group is listed again, so that its order does not depend on its history.
            let needs_sorting = has_membership_changed
                && objects
                    .groups
                    .get(group_id)
                    .is_none_or(|group| group.object_indices.len() <= MAX_SORTED_OPAQUE_COUNT);
            let old_range = self.instances.find_range(group_id);
            match self.instances.set_presence(group_id, index, is_present) {
                // A merged batch holds a copy of the range.
                Some(used) if !needs_sorting && self.merger.merged_groups.contains_key(group_id) => {
                    are_batches_valid &= old_range == Some(used);
                }
                Some(used) if !needs_sorting => {
                    self.batches[self.unsorted_batch_indices[group_id]].instances = used
                }
                _ => {
                    self.instances.free_range(group_id);
                    are_batches_valid = false;
                }
            }
        };
        for &(group_id, index) in &objects.departed {
            patch_range(group_id, index, false, true);
        }
        for &index in &objects.moved {
            if objects.is_visible(index as usize) {
                let membership = objects.memberships[index as usize];
                let is_in_frustum = frustum.intersects_sphere(objects.spheres[index as usize]);
                patch_range(membership.group, index, is_in_frustum, membership.has_joined);
            }
        }
        are_batches_valid
    }

    /// Lists the objects in the frustum of each group that has neither a range nor sorted objects.
    fn cull_unlisted_groups(&mut self, groups: &[QueuedGroup], objects: &Objects, frustum: &Frustum) {
        self.instances.truncate_to_ranges();
        for queue in split_by_queue(groups) {
            let allows_any_order = queue[0].queue <= Material::LAST_OPAQUE_QUEUE
                || queue.iter().all(|group| blends_commute(group.blend, queue[0].blend));
            for &group in queue {
                let indices = &objects.groups[group.id].object_indices;
                if allows_any_order && self.instances.find_range(group.id).is_none() {
                    self.sorted_groups.remove(group.id);
                    let is_in_frustum =
                        |index: &u32| frustum.intersects_sphere(objects.spheres[*index as usize]);
                    let start = self.instances.append(indices.iter().copied().filter(is_in_frustum)).start;
                    let listed = &mut self.instances.object_indices[start as usize..];
                    if listed.len() <= MAX_SORTED_OPAQUE_COUNT {
                        listed.sort_unstable_by_key(|&index| {
                            (group.compute_unsorted_key(index, objects, frustum), index)
                        });
                    }
                    self.instances.allocate_range(group.id, indices.len() + indices.len() / SLACK);
                } else if !allows_any_order && self.sorted_groups.insert(group.id, group).is_none() {
                    self.instances.free_range(group.id);
                    let listed = indices
                        .iter()
                        .filter_map(|&index| group.create_sorted_object(index, objects, frustum));
                    self.sorted_objects.extend(listed);
                }
            }
        }
    }

    /// Removes the objects that changed from the sorted ones, and merges in those that are in the frustum.
    fn merge_moved_objects(&mut self, objects: &Objects, frustum: &Frustum) {
        self.sorted_objects.retain(|object| {
            let membership = objects.memberships[object.index as usize];
            membership.group == object.group.id
                && !membership.has_moved
                && self.sorted_groups.contains_key(object.group.id)
        });
        for &index in &objects.moved {
            if let Some(group) = self.sorted_groups.get(objects.memberships[index as usize].group) {
                self.sorted_objects.extend(group.create_sorted_object(index, objects, frustum));
            }
        }
        // Unlike the unstable sort, it takes linear time for the part that is already in order.
        self.sorted_objects.sort_by_key(SortedObject::get_sort_key);
    }

    fn build_batches(&mut self, groups: &[QueuedGroup], criteria: &MergeCriteria, frustum: &Frustum) {
        let objects = &criteria.resources.objects;
        self.batches.clear();
        self.merger.merged_groups.clear();
        self.opaque_batch_count = 0;
        let sorted_objects = std::mem::take(&mut self.sorted_objects);
        let mut remaining_objects = &sorted_objects[..];
        for queue in split_by_queue(groups) {
            let first_batch = self.batches.len();
            let is_opaque_queue = queue[0].queue <= Material::LAST_OPAQUE_QUEUE;
            self.add_unsorted_batches(queue, objects, frustum);
            let object_count =
                remaining_objects.partition_point(|object| object.group.queue == queue[0].queue);
            self.add_sorted_batches(&remaining_objects[..object_count], objects);
            remaining_objects = &remaining_objects[object_count..];
            self.merger.merge_queue(
                &mut self.batches,
                first_batch,
                is_opaque_queue,
                &mut self.instances,
                criteria,
            );
            if object_count == 0 {
                for (batch_index, batch) in self.batches.iter().enumerate().skip(first_batch) {
                    self.unsorted_batch_indices.insert(batch.group, batch_index);
                }
            }
            if is_opaque_queue {
                self.opaque_batch_count = self.batches.len();
            }
        }
        self.sorted_objects = sorted_objects;
    }

    /// Adds one batch for each group of `queue` that has an instance range.
    fn add_unsorted_batches(&mut self, queue: &[QueuedGroup], objects: &Objects, frustum: &Frustum) {
        let first_batch = self.batches.len();
        for group in queue {
            let Some(instances) = self.instances.find_range(group.id) else { continue };
            let first_member = objects.groups[group.id].object_indices[0];
            let first_drawn = if instances.is_empty() {
                first_member
            } else {
                self.instances.object_indices[instances.start as usize]
            };
            let sort_key = (group.compute_unsorted_key(first_drawn, objects, frustum), first_member);
            self.batches.push(Batch { sort_key, ..Batch::new(objects, group.id, group.blend, instances) });
        }
        self.batches[first_batch..].sort_unstable_by_key(|batch| batch.sort_key);
    }

    /// Adds batches that draw `far_to_near` in order, except that objects whose blends commute are regrouped.
    fn add_sorted_batches(&mut self, far_to_near: &[SortedObject], objects: &Objects) {
        let get_group = |index: &u32| objects.memberships[*index as usize].group;
        let can_join = |first: &SortedObject, second: &SortedObject| {
            first.group.id == second.group.id || blends_commute(first.group.blend, second.group.blend)
        };
        for run in far_to_near.chunk_by(can_join) {
            let group = run[0].group;
            let instances = self.instances.append(run.iter().map(|object| object.index));
            if !blends_commute(group.blend, group.blend) {
                self.batches.push(Batch::new(objects, group.id, group.blend, instances));
                continue;
            }
            let mut start = instances.start;
            let indices = &mut self.instances.object_indices[start as usize..];
            indices.sort_unstable_by_key(|index| (get_group(index), *index));
            for members in indices.chunk_by(|first, second| get_group(first) == get_group(second)) {
                let end = start + members.len() as u32;
                self.batches.push(Batch::new(objects, get_group(&members[0]), group.blend, start..end));
                start = end;
            }
        }
    }
}
