//! Merges small batches whose materials differ only in parameters into one draw.

use slotmap::SecondaryMap;

use super::batch::{Batch, blends_commute};
use super::instance_list::InstanceList;
use crate::material::Blend;
use crate::renderer::ids::MeshId;
use crate::renderer::resources::material_table::{MergeClassId, get_material_index};
use crate::renderer::resources::objects::{GroupId, Objects};
use crate::renderer::resources::store::Resources;

/// Fewer batches keep their own draws and labels, and need no second pipeline.
pub const MIN_MERGED_BATCH_COUNT: usize = 8;
/// Copying more instances whenever the list changes costs more than recording a draw for them.
const MAX_INSTANCE_COUNT: usize = 64;
/// Batches at one depth are tested for overlap in pairs. More than this many are assumed to overlap.
const MAX_TIE_COUNT: usize = 64;

/// What the batches of one merged draw have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct DrawKey {
    class: MergeClassId,
    mesh: MeshId,
    is_mirrored: bool,
}

#[derive(Clone, Copy)]
struct Candidate {
    /// `None` if the batch keeps its own draw.
    key: Option<DrawKey>,
    /// Its index among the queue's batches.
    batch_index: u32,
    /// The index of the batch at whose turn it is drawn.
    draw_index: u32,
    is_movable: bool,
}

/// What decides whether a batch is worth merging.
pub struct MergeCriteria<'a> {
    pub resources: &'a Resources,
    /// Loading the material for more vertices than this costs more than a draw.
    pub max_vertex_count: usize,
    /// Whether the shading cache, which needs a draw for each material, could serve these objects.
    pub is_cacheable: &'a dyn Fn(&[u32]) -> bool,
}

#[derive(Default)]
pub struct BatchMerger {
    /// The groups that have instances in a merged batch.
    pub merged_groups: SecondaryMap<GroupId, ()>,
    /// Scratch space for one queue.
    candidates: Vec<Candidate>,
    source_batches: Vec<Batch>,
}

impl MergeCriteria<'_> {
    fn find_key(&self, batch: &Batch, instances: &InstanceList) -> Option<DrawKey> {
        let class = self.resources.material_table.find_class(batch.key.material)?;
        let mesh_vertex_count = self.resources.meshes.entries[batch.key.mesh].geometry.source.count as usize;
        let object_indices = instances.get_object_indices(batch.instances.clone());
        let is_small = object_indices.len() <= MAX_INSTANCE_COUNT
            && object_indices.len() * mesh_vertex_count <= self.max_vertex_count
            && !(self.is_cacheable)(object_indices);
        is_small.then_some(DrawKey { class, mesh: batch.key.mesh, is_mirrored: batch.key.is_mirrored })
    }
}

/// Whether the bounding spheres of the first objects of any two batches of an unsorted queue may intersect.
fn may_overlap(batches: &[Batch], objects: &Objects) -> bool {
    if batches.len() > MAX_TIE_COUNT {
        return true;
    }
    let get_sphere = |batch: &Batch| objects.spheres[batch.sort_key.1 as usize];
    for (index, batch) in batches.iter().enumerate() {
        let sphere = get_sphere(batch);
        for other in batches[..index].iter().map(get_sphere) {
            if sphere.truncate().distance(other.truncate()) <= sphere.w + other.w {
                return true;
            }
        }
    }
    false
}

/// Of opaque surfaces at one depth the last drawn shows, so where they overlap they must keep their order.
fn pin_overlapping_ties(candidates: &mut [Candidate], batches: &[Batch], objects: &Objects) {
    let get_batch = |candidate: &Candidate| &batches[candidate.batch_index as usize];
    for tie in
        candidates.chunk_by_mut(|first, second| get_batch(first).sort_key.0 == get_batch(second).sort_key.0)
    {
        let tied_batches = &batches[tie[0].batch_index as usize..][..tie.len()];
        if tie.iter().any(|candidate| candidate.key != tie[0].key) && may_overlap(tied_batches, objects) {
            for candidate in tie {
                candidate.is_movable = false;
            }
        }
    }
}

/// Moves the candidates that can form a merged draw up to the first of them. The others keep their order.
fn gather_by_key(candidates: &mut [Candidate]) {
    let get_movable_key = |candidate: &Candidate| candidate.key.filter(|_| candidate.is_movable);
    candidates.sort_unstable_by_key(|candidate| (get_movable_key(candidate), candidate.batch_index));
    for run in candidates.chunk_by_mut(|first, second| get_movable_key(first) == get_movable_key(second)) {
        if get_movable_key(&run[0]).is_some() && run.len() >= MIN_MERGED_BATCH_COUNT {
            let draw_index = run[0].batch_index;
            for candidate in run {
                candidate.draw_index = draw_index;
            }
        }
    }
    candidates.sort_unstable_by_key(|candidate| (candidate.draw_index, candidate.batch_index));
}

impl BatchMerger {
    /// Merges the batches from `first_index` on, which are those of one queue. It changes their order only
    /// where that cannot change the image.
    pub fn merge_queue(
        &mut self,
        batches: &mut Vec<Batch>,
        first_index: usize,
        is_opaque_queue: bool,
        instances: &mut InstanceList,
        criteria: &MergeCriteria,
    ) {
        if batches.len() - first_index < MIN_MERGED_BATCH_COUNT {
            return;
        }
        self.source_batches.clear();
        self.source_batches.extend(batches.drain(first_index..));
        self.candidates.clear();
        for (batch_index, batch) in (0..).zip(&self.source_batches) {
            let key = criteria.find_key(batch, instances);
            self.candidates.push(Candidate { key, batch_index, draw_index: batch_index, is_movable: true });
        }
        self.reorder_candidates(is_opaque_queue, &criteria.resources.objects);

        for run in self.candidates.chunk_by(|first, second| first.key == second.key) {
            let sources = run.iter().map(|candidate| &self.source_batches[candidate.batch_index as usize]);
            if run[0].key.is_none() || run.len() < MIN_MERGED_BATCH_COUNT {
                batches.extend(sources.cloned());
                continue;
            }
            for source in sources.clone() {
                self.merged_groups.insert(source.group, ());
            }
            let first = &self.source_batches[run[0].batch_index as usize];
            let prepared = criteria.resources.materials.entries[first.key.material].prepared.as_ref();
            let ranges =
                sources.map(|source| (source.instances.clone(), get_material_index(source.key.material)));
            batches.push(Batch {
                instances: instances.append_with_materials(ranges),
                merged_set: prepared.map(|prepared| prepared.set.handle),
                ..first.clone()
            });
        }
    }

    fn reorder_candidates(&mut self, is_opaque_queue: bool, objects: &Objects) {
        let get_blend = |candidate: &Candidate| self.source_batches[candidate.batch_index as usize].blend;
        for segment in self.candidates.chunk_by_mut(|first, second| get_blend(first) == get_blend(second)) {
            let blend = get_blend(&segment[0]);
            if is_opaque_queue && blend == Blend::Opaque {
                pin_overlapping_ties(segment, &self.source_batches, objects);
                gather_by_key(segment);
            } else if blends_commute(blend, blend) {
                gather_by_key(segment);
            }
        }
    }
}
