//! One instanced draw of a draw list.

use std::ops::Range;

use ash::vk;

use crate::material::Blend;
use crate::renderer::resources::objects::{GroupId, GroupKey, Objects};

pub const ALL_TRIANGLES: Range<u32> = 0..u32::MAX;

/// The instances of one group or, in a merged batch, of several, of which the fields describe the first.
#[derive(Clone)]
pub struct Batch {
    pub key: GroupKey,
    pub group: GroupId,
    pub blend: Blend,
    /// Null if the target does not draw the material.
    pub pipeline: vk::Pipeline,
    /// `pipeline` reads colours or second uvs.
    pub uses_extra_attributes: bool,
    /// `pipeline` takes the fragment shading rate from the command buffer.
    pub has_dynamic_shading_rate: bool,
    /// In a merged batch, each instance is a pair of entries of the instance list.
    pub instances: Range<u32>,
    /// The part of the mesh that may be in the frustum. Its end may lie beyond the last triangle.
    pub triangles: Range<u32>,
    /// The part that may be above the camera, for `Stage::Volume`.
    pub volume_triangles: Range<u32>,
    /// Set 1 of a merged batch. It outlives the frame even if its material is removed after `prepare`.
    pub merged_set: Option<vk::DescriptorSet>,
    /// Orders the batches of an unsorted queue: a depth key, then an object index.
    pub sort_key: (i32, u32),
}

impl Batch {
    pub fn new(objects: &Objects, group: GroupId, blend: Blend, instances: Range<u32>) -> Self {
        Self {
            key: objects.groups[group].key,
            group,
            blend,
            pipeline: vk::Pipeline::null(),
            uses_extra_attributes: false,
            has_dynamic_shading_rate: false,
            instances,
            triangles: ALL_TRIANGLES,
            volume_triangles: ALL_TRIANGLES,
            merged_set: None,
            sort_key: (0, 0),
        }
    }
}

/// Whether two draws give the same image in either order.
pub fn blends_commute(first: Blend, second: Blend) -> bool {
    first == second && matches!(first, Blend::Additive | Blend::Multiply)
}
