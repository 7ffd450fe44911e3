//! Set 2 of the forward pass: the previous frame, the effect controls of objects, and the material table.

use super::camera_history::CameraHistory;
use crate::error::Result;
use crate::renderer::device::RenderDevice;
use crate::renderer::resources::store::Resources;
use crate::vulkan::{Buffer, Descriptor, DescriptorSet};

#[derive(Default)]
pub struct ObjectSet {
    pub set: Option<DescriptorSet>,
    /// The revisions of the transforms, the previous transforms, the effects and the table that `set` refers to.
    bound_revisions: Option<[u64; 4]>,
}

impl ObjectSet {
    /// Writes the set again if one of its buffers was replaced. A buffer that does not exist is read by no
    /// pipeline, and has `placeholder_uniforms` or the transforms in its place.
    pub fn update(
        &mut self,
        device: &mut RenderDevice,
        name: &str,
        resources: &Resources,
        history: Option<&CameraHistory>,
        placeholder_uniforms: &Buffer,
    ) -> Result<()> {
        let Resources { objects, material_table, .. } = resources;
        let previous_transforms = objects.history.as_ref().map(|history| &history.previous);
        let revisions = [
            objects.buffer_revision,
            previous_transforms.map_or(0, |array| array.buffer_revision),
            objects.effect_records.buffer_revision,
            material_table.records.buffer_revision,
        ];
        let Some(transforms) = &objects.transform_buffer else { return Ok(()) };
        if self.bound_revisions == Some(revisions) {
            return Ok(());
        }
        let buffers = [
            history.map_or(placeholder_uniforms, |history| &history.uniform_buffer),
            previous_transforms.and_then(|array| array.buffer.as_ref()).unwrap_or(transforms),
            objects.effect_records.buffer.as_ref().unwrap_or(transforms),
            material_table.records.buffer.as_ref().unwrap_or(transforms),
        ];
        let descriptors = buffers.map(|buffer| Descriptor::Buffer(buffer.handle()));
        let set = device.layouts.object_sets.allocate_set(name, &descriptors)?;
        device.deletion_queue.replace(&mut self.set, Some(set));
        self.bound_revisions = Some(revisions);
        Ok(())
    }
}
