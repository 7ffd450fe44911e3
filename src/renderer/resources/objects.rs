//! Objects, kept in groups that can each be one instanced draw.
//!
//! An object's index addresses the arrays here and the GPU's buffer of transforms, so moving it
//! uploads 48 bytes and touches nothing else.

use std::collections::HashMap;
use std::sync::Arc;

use ash::vk;
use glam::{Mat3, Mat4, Vec4};
use slotmap::{Key, SecondaryMap, SlotMap};

use super::object_array::{ObjectArray, stage_elements};
use super::transform_history::{TransformHistory, TransformRows};
use crate::error::{Error, Result, ensure};
use crate::material::ObjectEffects;
use crate::material::effect_variant::ObjectEffectRecord;
use crate::mesh::Bounds;
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::{MaterialId, MeshId, ObjectId};
use crate::vulkan::{Buffer, Context, Owned};

slotmap::new_key_type! {
    pub struct GroupId;
}

/// What the objects of one instanced draw have in common.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct GroupKey {
    pub material: MaterialId,
    pub mesh: MeshId,
    /// The transform reverses the winding.
    pub is_mirrored: bool,
}

/// The visible objects of one key.
pub struct Group {
    pub key: GroupKey,
    pub object_indices: Vec<u32>,
}

/// What an object's bounding sphere is computed from, besides its transform.
#[derive(Clone, Copy)]
pub struct CullingShape {
    /// In the mesh's space; `None` for a mesh that is never culled.
    pub bounds: Option<Bounds>,
    /// Added to the radius, in world units.
    pub margin: f32,
}

#[derive(Clone, Copy, Default)]
pub struct Membership {
    /// Null while the object is hidden.
    pub group: GroupId,
    index_in_group: u32,
    /// It is in `Objects::moved`.
    pub has_moved: bool,
    /// It entered its group since the last prepared frame.
    pub has_joined: bool,
}

#[derive(Default)]
pub struct Objects {
    pub keys: SlotMap<ObjectId, GroupKey>,
    transforms: Vec<TransformRows>,
    /// Centre and radius in the world. Those of hidden objects may be outdated.
    pub spheres: Vec<Vec4>,
    pub memberships: Vec<Membership>,
    pub groups: SlotMap<GroupId, Group>,
    group_ids: HashMap<GroupKey, GroupId>,
    /// The objects that moved or entered a group since the last prepared frame.
    pub moved: Vec<u32>,
    /// The objects that left the group which they were in at that frame.
    pub departed: Vec<(GroupId, u32)>,
    /// The pipeline or queue of a group changed since that frame.
    pub are_batches_outdated: bool,
    pub transform_buffer: Option<Buffer>,
    /// Counts the replacements of `transform_buffer`.
    pub buffer_revision: u64,
    /// The buffer is new, and still lacks the objects that did not move.
    needs_full_upload: bool,
    /// Only of the objects whose effects were set.
    effects: SecondaryMap<ObjectId, ObjectEffects>,
    /// Empty until the effects of any object are set.
    pub effect_records: ObjectArray<ObjectEffectRecord>,
    /// `None` until a target needs motion vectors.
    pub history: Option<TransformHistory>,
}

fn get_object_index(object: ObjectId) -> usize {
    // The low half of a key is its index, which the map reuses, so indices stay dense.
    object.data().as_ffi() as u32 as usize
}

/// Whether shaders read the transforms as texels. Lavapipe loads from a storage buffer one float of one vertex at a
/// time, which doubles its geometry stage's time for small meshes. A GPU's limit on texels may be too low.
pub fn reads_transform_texels(context: &Context) -> bool {
    let vk::PhysicalDeviceLimits { max_texel_buffer_elements, max_storage_buffer_range, .. } = context.limits;
    context.software && max_texel_buffer_elements >= max_storage_buffer_range / size_of::<Vec4>() as u32
}

/// Views as many rows of `transform_buffer` as the device allows.
pub fn create_transform_view(
    context: &Arc<Context>,
    transform_buffer: &Buffer,
) -> Result<Owned<vk::BufferView>> {
    let max_range = u64::from(context.limits.max_texel_buffer_elements) * size_of::<Vec4>() as u64;
    let info = vk::BufferViewCreateInfo::default()
        .buffer(transform_buffer.handle())
        .format(vk::Format::R32G32B32A32_SFLOAT)
        .range(transform_buffer.size.min(max_range));
    Owned::new(context, "flowmat transforms", &info)
}

impl GroupKey {
    pub fn new(material: MaterialId, mesh: MeshId, transform: Mat4) -> Result<Self> {
        ensure!(transform.is_finite(), Invalid, "`transform` must be finite; got {transform}");
        Ok(Self { material, mesh, is_mirrored: Mat3::from_mat4(transform).determinant() < 0.0 })
    }
}

impl CullingShape {
    fn compute_sphere(self, transform: Mat4) -> Vec4 {
        let Some(bounds) = self.bounds else { return transform.w_axis.with_w(f32::INFINITY) };
        let (center, half_extent) = bounds.transform(transform);
        center.extend(half_extent.length() + self.margin)
    }
}

impl Objects {
    /// Counts all objects, hidden ones included.
    pub fn count_by_material_and_mesh(&self) -> HashMap<(MaterialId, MeshId), usize> {
        let mut object_counts = HashMap::new();
        for key in self.keys.values() {
            *object_counts.entry((key.material, key.mesh)).or_insert(0) += 1;
        }
        object_counts
    }

    pub fn get_key(&self, object: ObjectId) -> Result<GroupKey> {
        self.keys.get(object).copied().ok_or(Error::Stale("object"))
    }

    pub fn get_transform(&self, index: u32) -> Mat4 {
        let [x_row, y_row, z_row] = self.transforms[index as usize];
        Mat4::from_cols(x_row, y_row, z_row, Vec4::W).transpose()
    }

    pub fn is_visible(&self, index: usize) -> bool {
        !self.memberships[index].group.is_null()
    }

    /// Whether anything changed that a draw list must take in.
    pub fn has_changes(&self) -> bool {
        self.are_batches_outdated || !self.moved.is_empty() || !self.departed.is_empty()
    }

    /// Fails if the transform buffer cannot hold one more object.
    pub fn ensure_capacity(&self, limits: &vk::PhysicalDeviceLimits) -> Result<()> {
        let max_count = (1 << limits.max_storage_buffer_range.ilog2()) / size_of::<TransformRows>() - 1;
        ensure!(self.keys.len() < max_count, Unsupported, "this device holds at most {max_count} objects");
        Ok(())
    }

    pub fn add(&mut self, key: GroupKey, transform: Mat4, shape: CullingShape) -> ObjectId {
        let object = self.keys.insert(key);
        let index = get_object_index(object);
        let count = self.memberships.len().max(index + 1);
        self.transforms.resize(count, TransformRows::default());
        self.spheres.resize(count, Vec4::ZERO);
        self.memberships.resize(count, Membership::default());
        self.store_transform(index, transform, shape);
        self.join_group(index, key);
        self.reset_history(index);
        if !self.effect_records.is_empty() {
            self.store_effect_record(index, ObjectEffectRecord::NEUTRAL);
        }
        object
    }

    pub fn get_effects(&self, object: ObjectId) -> Result<ObjectEffects> {
        self.get_key(object)?;
        Ok(self.effects.get(object).copied().unwrap_or_default())
    }

    pub fn set_effects(&mut self, object: ObjectId, effects: ObjectEffects, record: ObjectEffectRecord) {
        self.effects.insert(object, effects);
        self.store_effect_record(get_object_index(object), record);
    }

    fn store_effect_record(&mut self, index: usize, record: ObjectEffectRecord) {
        self.effect_records.grow(self.transforms.len(), ObjectEffectRecord::NEUTRAL);
        self.effect_records.set(index, record);
    }

    pub fn reset_motion(&mut self, object: ObjectId) -> Result<()> {
        self.get_key(object)?;
        self.reset_history(get_object_index(object));
        Ok(())
    }

    fn reset_history(&mut self, index: usize) {
        if let Some(history) = &mut self.history {
            history.reset_object(index);
        }
    }

    pub fn set_transform(&mut self, object: ObjectId, key: GroupKey, transform: Mat4, shape: CullingShape) {
        let index = get_object_index(object);
        self.store_transform(index, transform, shape);
        let old_key = std::mem::replace(&mut self.keys[object], key);
        if key != old_key && self.is_visible(index) {
            self.leave_group(index);
            self.join_group(index, key);
        }
    }

    pub fn show(&mut self, object: ObjectId, shape: CullingShape) {
        let index = get_object_index(object);
        if !self.is_visible(index) {
            self.spheres[index] = shape.compute_sphere(self.get_transform(index as u32));
            self.join_group(index, self.keys[object]);
            self.reset_history(index);
        }
    }

    pub fn hide(&mut self, object: ObjectId) {
        self.leave_group(get_object_index(object));
    }

    pub fn remove(&mut self, object: ObjectId) -> Result<GroupKey> {
        let key = self.keys.remove(object).ok_or(Error::Stale("object"))?;
        self.hide(object);
        Ok(key)
    }

    /// Recomputes the spheres of each group for which `find_shape` returns a shape.
    pub fn refresh_bounds(&mut self, find_shape: impl Fn(GroupKey) -> Option<CullingShape>) {
        let groups = std::mem::take(&mut self.groups);
        for group in groups.values() {
            let Some(shape) = find_shape(group.key) else { continue };
            for &index in &group.object_indices {
                self.store_transform(index as usize, self.get_transform(index), shape);
            }
        }
        self.groups = groups;
    }

    fn store_transform(&mut self, index: usize, transform: Mat4, shape: CullingShape) {
        let rows = transform.transpose();
        self.transforms[index] = [rows.x_axis, rows.y_axis, rows.z_axis];
        self.spheres[index] = shape.compute_sphere(transform);
        self.mark_moved(index);
    }

    fn mark_moved(&mut self, index: usize) {
        if !self.memberships[index].has_moved {
            self.memberships[index].has_moved = true;
            self.moved.push(index as u32);
        }
    }

    fn join_group(&mut self, index: usize, key: GroupKey) {
        let create_group = || self.groups.insert(Group { key, object_indices: vec![] });
        let group_id = *self.group_ids.entry(key).or_insert_with(create_group);
        let object_indices = &mut self.groups[group_id].object_indices;
        let membership = &mut self.memberships[index];
        membership.group = group_id;
        membership.index_in_group = object_indices.len() as u32;
        membership.has_joined = true;
        object_indices.push(index as u32);
        self.mark_moved(index);
    }

    fn leave_group(&mut self, index: usize) {
        let group_id = std::mem::take(&mut self.memberships[index].group);
        let Some(group) = self.groups.get_mut(group_id) else { return };
        let index_in_group = self.memberships[index].index_in_group;
        group.object_indices.swap_remove(index_in_group as usize);
        if let Some(&swapped_index) = group.object_indices.get(index_in_group as usize) {
            self.memberships[swapped_index as usize].index_in_group = index_in_group;
        } else if group.object_indices.is_empty() {
            self.group_ids.remove(&group.key);
            self.groups.remove(group_id);
        }
        if !self.memberships[index].has_joined {
            self.departed.push((group_id, index as u32));
        }
    }

    /// Queues the upload of the transforms and effects that changed.
    pub fn stage_changes(&mut self, device: &mut RenderDevice, frame_number: u64) -> Result<()> {
        self.stage_transforms(device)?;
        self.effect_records.stage(device, "flowmat object effects")?;
        if let Some(history) = &mut self.history {
            history.update(frame_number, &self.transforms, &self.moved);
            history.previous.stage(device, "flowmat previous transforms")?;
        }
        Ok(())
    }

    fn stage_transforms(&mut self, device: &mut RenderDevice) -> Result<()> {
        let size = size_of_val(&*self.transforms);
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER;
        if device.grow_buffer(&mut self.transform_buffer, "flowmat transforms", size, usage)? {
            self.needs_full_upload = true;
            self.buffer_revision += 1;
        }
        let Some(buffer) = &self.transform_buffer else { return Ok(()) };
        stage_elements(
            &mut device.uploads,
            buffer,
            &self.transforms,
            &mut self.moved,
            self.needs_full_upload,
        )?;
        self.needs_full_upload = false;
        Ok(())
    }

    /// Lists the buffers that uploads may be queued for.
    pub fn list_buffers(&self) -> impl Iterator<Item = &Buffer> {
        let previous_transforms = self.history.iter().flat_map(|history| &history.previous.buffer);
        self.transform_buffer.iter().chain(&self.effect_records.buffer).chain(previous_transforms)
    }

    pub fn end_frame(&mut self) {
        for index in self.moved.drain(..) {
            let membership = &mut self.memberships[index as usize];
            membership.has_moved = false;
            membership.has_joined = false;
        }
        self.departed.clear();
        self.are_batches_outdated = false;
    }
}
