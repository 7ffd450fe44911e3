//! A [`PartList`] in a renderer.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Mat4;

use super::resource_cache::ResourceCache;
use crate::material::{Pixels, Sampling, Slot};
use crate::mesh::Mesh;
use crate::renderer::{MaterialId, MeshId, ObjectId, TextureDesc, TextureId};
use crate::scene::parts::{PartList, PartMaterial};
use crate::{Error, Renderer, Result};

type SlotTextures = Vec<(Slot, TextureId)>;

#[derive(Default)]
pub struct InstanceParts {
    materials: Vec<MaterialEntry>,
    objects: Vec<ObjectEntry>,
    indices_by_name: HashMap<Arc<str>, usize>,
    /// By the address of the mesh, which the cache's weak pointer keeps unique.
    meshes: ResourceCache<usize, Mesh, MeshId>,
    /// By the image's index.
    pub textures: ResourceCache<(usize, Sampling), Pixels, TextureId>,
}

/// The result of [`InstanceParts::upload_resources`], in the order of the list.
pub struct PartResources {
    meshes: Vec<MeshId>,
    textures: Vec<SlotTextures>,
}

struct MaterialEntry {
    id: MaterialId,
    textures: SlotTextures,
}

struct ObjectEntry {
    id: ObjectId,
    mesh: MeshId,
    material: MaterialId,
    transform: Mat4,
}

impl InstanceParts {
    /// The first object of the node `name`.
    pub fn find_object(&self, name: &str) -> Option<ObjectId> {
        Some(self.objects.get(*self.indices_by_name.get(name)?)?.id)
    }

    /// Uploads the meshes and textures of `list` that are missing or outdated.
    pub fn upload_resources(&mut self, renderer: &mut Renderer, list: &PartList) -> Result<PartResources> {
        let mut resources = PartResources { meshes: vec![], textures: vec![] };
        for part in &list.parts {
            let name = part.name.as_deref().unwrap_or("unnamed node");
            let address = Arc::as_ptr(&part.mesh).addr();
            let upload = || renderer.add_mesh(name, &part.mesh);
            resources.meshes.push(self.meshes.get_or_upload(&address, &part.mesh, upload)?);
        }
        for PartMaterial { name, textures, .. } in &list.materials {
            let mut slot_textures = vec![];
            for texture in textures {
                let name = &format!("{name} {}", texture.slot.name());
                let sampling = texture.sampling;
                let desc =
                    TextureDesc { name, pixels: &texture.pixels, srgb: texture.slot.is_color(), sampling };
                let key = (texture.image_index, sampling);
                let id =
                    self.textures.get_or_upload(&key, &texture.pixels, || renderer.add_texture(&desc))?;
                slot_textures.push((texture.slot, id));
            }
            resources.textures.push(slot_textures);
        }
        Ok(resources)
    }

    /// Replaces the contents with `list`. `material_override` draws all parts instead of their own.
    pub fn set_parts(
        &mut self,
        renderer: &mut Renderer,
        list: &PartList,
        resources: PartResources,
        material_override: Option<MaterialId>,
        root_transform: Mat4,
    ) -> Result<()> {
        for (index, (material, textures)) in list.materials.iter().zip(resources.textures).enumerate() {
            self.set_material(renderer, index, material, &textures)?;
        }
        self.indices_by_name.clear();
        for (index, (part, mesh)) in list.parts.iter().zip(resources.meshes).enumerate() {
            let own_material = self.materials.get(part.material_index).map(|entry| entry.id);
            let material = material_override.or(own_material).ok_or(Error::Stale("material"))?;
            self.set_object(renderer, index, (mesh, material), part.transform, root_transform)?;
            if let Some(name) = &part.name {
                self.indices_by_name.entry(name.clone()).or_insert(index);
            }
        }

        while let Some(entry) = self.objects[list.parts.len()..].last() {
            renderer.remove_object(entry.id)?;
            self.meshes.release_reference(entry.mesh);
            self.objects.pop();
        }
        while let Some(entry) = self.materials[list.materials.len()..].last() {
            renderer.remove_material(entry.id)?;
            for &(_, texture) in &entry.textures {
                self.textures.release_reference(texture);
            }
            self.materials.pop();
        }
        Ok(())
    }

    fn set_material(
        &mut self,
        renderer: &mut Renderer,
        index: usize,
        material: &PartMaterial,
        textures: &SlotTextures,
    ) -> Result<()> {
        if index == self.materials.len() {
            let id = renderer.add_material(&material.name, material.material, &[])?;
            self.materials.push(MaterialEntry { id, textures: vec![] });
        }
        let entry = &mut self.materials[index];
        if renderer.material(entry.id)? != material.material {
            renderer.set_material(entry.id, material.material)?;
        }
        if entry.textures == *textures {
            return Ok(());
        }
        while let Some(&(slot, texture)) = entry.textures.last() {
            renderer.set_texture(entry.id, slot, None)?;
            self.textures.release_reference(texture);
            entry.textures.pop();
        }
        for &(slot, texture) in textures {
            renderer.set_texture(entry.id, slot, Some(texture))?;
            self.textures.add_reference(texture);
            entry.textures.push((slot, texture));
        }
        Ok(())
    }

    fn set_object(
        &mut self,
        renderer: &mut Renderer,
        index: usize,
        (mesh, material): (MeshId, MaterialId),
        transform: Mat4,
        root_transform: Mat4,
    ) -> Result<()> {
        let is_current = |entry: &ObjectEntry| {
            entry.mesh == mesh && entry.material == material && entry.transform == transform
        };
        if self.objects.get(index).is_some_and(is_current) {
            return Ok(());
        }
        let id = renderer.add_object(mesh, material, root_transform * transform)?;
        self.meshes.add_reference(mesh);
        self.objects.push(ObjectEntry { id, mesh, material, transform });
        if index + 1 < self.objects.len() {
            let old_entry = self.objects.swap_remove(index);
            renderer.remove_object(old_entry.id)?;
            self.meshes.release_reference(old_entry.mesh);
        }
        Ok(())
    }

    pub fn set_root_transform(&self, renderer: &mut Renderer, root_transform: Mat4) -> Result<()> {
        for entry in &self.objects {
            renderer.set_transform(entry.id, root_transform * entry.transform)?;
        }
        Ok(())
    }

    pub fn remove_unused_resources(&mut self, renderer: &mut Renderer) -> Result<()> {
        self.textures.remove_unreferenced(|texture| renderer.remove_texture(texture))?;
        self.meshes.remove_unreferenced(|mesh| renderer.remove_mesh(mesh))
    }
}
