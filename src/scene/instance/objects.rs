//! The objects and meshes of a scene instance.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Mat4;

use super::resource_cache::ResourceCache;
use crate::mesh::Mesh;
use crate::renderer::{MaterialId, MeshId, ObjectId};
use crate::scene::assets::Assets;
use crate::scene::id_list::IdList;
use crate::scene::model::{MeshSource, Object, SceneObjectId};
use crate::{Error, Renderer, Result};

#[derive(Default)]
pub struct InstanceObjects {
    entries: IdList<SceneObjectId, ObjectEntry>,
    ids_by_name: HashMap<Arc<str>, SceneObjectId>,
    meshes: ResourceCache<MeshSource, Mesh, MeshId>,
}

/// The resources that an object is drawn with. The renderer fixes them when it adds the object.
#[derive(Clone, Copy, PartialEq)]
pub struct ObjectBinding {
    pub mesh: MeshId,
    pub material: MaterialId,
}

struct ObjectEntry {
    id: ObjectId,
    binding: ObjectBinding,
    name: Option<Arc<str>>,
}

impl InstanceObjects {
    pub fn get(&self, id: SceneObjectId) -> Option<ObjectId> {
        Some(self.entries.get(id)?.id)
    }

    pub fn find(&self, name: &str) -> Option<ObjectId> {
        self.get(*self.ids_by_name.get(name)?)
    }

    pub fn ids(&self) -> impl Iterator<Item = SceneObjectId> {
        self.entries.ids()
    }

    pub fn get_binding(&self, id: SceneObjectId) -> Option<ObjectBinding> {
        Some(self.entries.get(id)?.binding)
    }

    /// Returns the mesh of `source`, and uploads it if it is missing or outdated.
    pub fn upload_mesh(
        &mut self,
        renderer: &mut Renderer,
        source: &MeshSource,
        assets: &Assets,
    ) -> Result<MeshId> {
        let Some(mesh) = assets.meshes.get(source) else {
            return Err(Error::Invalid(format!("`assets` lacks the mesh `{}`", source.name())));
        };
        self.meshes.get_or_upload(source, mesh, || renderer.add_mesh(&source.name(), mesh))
    }

    /// Adds the object `id`, or updates its name, transform and effects. An existing one must have `binding`.
    pub fn set_object(
        &mut self,
        renderer: &mut Renderer,
        id: SceneObjectId,
        object: &Object,
        binding: ObjectBinding,
        root_transform: Mat4,
    ) -> Result<()> {
        let transform = root_transform * object.transform();
        if let Some(entry) = self.entries.get(id) {
            renderer.set_transform(entry.id, transform)?;
        } else {
            let renderer_id = renderer.add_object(binding.mesh, binding.material, transform)?;
            self.meshes.add_reference(binding.mesh);
            self.entries.insert(id, ObjectEntry { id: renderer_id, binding, name: None });
        }
        self.set_name(id, object.name.as_deref());
        renderer.set_object_effects(self.entries[id].id, object.effects)
    }

    fn set_name(&mut self, id: SceneObjectId, name: Option<&str>) {
        let entry = &mut self.entries[id];
        if let Some(old_name) = entry.name.take()
            && self.ids_by_name.get(&old_name) == Some(&id)
        {
            self.ids_by_name.remove(&old_name);
        }
        if let Some(name) = name {
            let name = Arc::<str>::from(name);
            self.ids_by_name.insert(name.clone(), id);
            entry.name = Some(name);
        }
    }

    pub fn remove_object(&mut self, renderer: &mut Renderer, id: SceneObjectId) -> Result<()> {
        let Some(entry) = self.entries.get(id) else { return Ok(()) };
        renderer.remove_object(entry.id)?;
        self.meshes.release_reference(entry.binding.mesh);
        self.set_name(id, None);
        self.entries.remove(id);
        Ok(())
    }

    pub fn remove_unused_meshes(&mut self, renderer: &mut Renderer) -> Result<()> {
        self.meshes.remove_unreferenced(|mesh| renderer.remove_mesh(mesh))
    }
}
