//! All resources of a renderer, and the operations that involve more than one type of them.

use ash::vk;
use glam::Mat4;

use super::material_table::MaterialTable;
use super::materials::Materials;
use super::meshes::Meshes;
use super::objects::{CullingShape, GroupKey, Objects};
use super::outputs::Outputs;
use super::textures::Textures;
use crate::error::Result;
use crate::image::ColorSpace;
use crate::material::ObjectEffects;
use crate::material::effect_variant::{ObjectEffectRecord, select_object_effect_bits};
use crate::renderer::device::RenderDevice;
use crate::renderer::ids::{MaterialId, MeshId, ObjectId};

pub struct Resources {
    pub textures: Textures,
    pub meshes: Meshes,
    pub materials: Materials,
    pub material_table: MaterialTable,
    pub objects: Objects,
    pub outputs: Outputs,
}

fn get_culling_shape(meshes: &Meshes, materials: &Materials, key: GroupKey) -> CullingShape {
    CullingShape {
        bounds: meshes.entries[key.mesh].geometry.source.bounds,
        margin: materials.entries[key.material].culling_margin,
    }
}

impl Resources {
    pub fn new(device: &mut RenderDevice) -> Result<Self> {
        Ok(Self {
            textures: Textures::new(device)?,
            meshes: Meshes::default(),
            materials: Materials::default(),
            material_table: MaterialTable::default(),
            objects: Objects::default(),
            outputs: Outputs::default(),
        })
    }

    pub fn add_object(
        &mut self,
        limits: &vk::PhysicalDeviceLimits,
        mesh: MeshId,
        material: MaterialId,
        transform: Mat4,
    ) -> Result<ObjectId> {
        let key = GroupKey::new(material, mesh, transform)?;
        self.objects.ensure_capacity(limits)?;
        self.meshes.get(mesh)?;
        self.materials.get(material)?;
        self.meshes.entries[mesh].use_count += 1;
        self.materials.entries[material].use_count += 1;
        Ok(self.objects.add(key, transform, get_culling_shape(&self.meshes, &self.materials, key)))
    }

    pub fn set_transform(&mut self, object: ObjectId, transform: Mat4) -> Result<()> {
        let old_key = self.objects.get_key(object)?;
        let key = GroupKey::new(old_key.material, old_key.mesh, transform)?;
        self.objects.set_transform(
            object,
            key,
            transform,
            get_culling_shape(&self.meshes, &self.materials, key),
        );
        Ok(())
    }

    pub fn set_object_effects(
        &mut self,
        object: ObjectId,
        effects: ObjectEffects,
        color_space: ColorSpace,
    ) -> Result<()> {
        if self.objects.get_effects(object)? == effects {
            return Ok(());
        }
        effects.validate()?;
        let material = self.objects.get_key(object)?.material;
        self.materials.enable_object_effects(material, select_object_effect_bits(&effects));
        self.objects.set_effects(object, effects, ObjectEffectRecord::new(&effects, color_space));
        Ok(())
    }

    pub fn set_visible(&mut self, object: ObjectId, is_visible: bool) -> Result<()> {
        let key = self.objects.get_key(object)?;
        if is_visible {
            self.objects.show(object, get_culling_shape(&self.meshes, &self.materials, key));
        } else {
            self.objects.hide(object);
        }
        Ok(())
    }

    pub fn remove_object(&mut self, object: ObjectId) -> Result<()> {
        let key = self.objects.remove(object)?;
        self.meshes.entries[key.mesh].use_count -= 1;
        self.materials.entries[key.material].use_count -= 1;
        Ok(())
    }

    /// Recomputes the bounding spheres of the visible objects whose key `is_affected` accepts.
    pub fn refresh_bounds(&mut self, is_affected: impl Fn(GroupKey) -> bool) {
        self.objects.refresh_bounds(|key| {
            is_affected(key).then(|| get_culling_shape(&self.meshes, &self.materials, key))
        });
    }

    /// Makes the updated geometry of meshes current.
    pub fn apply_mesh_updates(&mut self, device: &mut RenderDevice) {
        if !self.meshes.has_pending_updates() {
            return;
        }
        let updates = self.meshes.apply_updates(device);
        self.objects.are_batches_outdated |= updates.has_layout_changed;
        self.refresh_bounds(|key| updates.meshes.contains(&key.mesh));
    }

    /// Lists the buffers that uploads may be queued for.
    pub fn list_buffers(&self) -> impl Iterator<Item = vk::Buffer> {
        let material_buffers = self.materials.entries.values().map(|material| &material.uniform_buffer);
        let buffers = self.meshes.list_buffers().chain(material_buffers).chain(self.objects.list_buffers());
        buffers.chain(&self.material_table.records.buffer).map(|buffer| buffer.handle())
    }
}
