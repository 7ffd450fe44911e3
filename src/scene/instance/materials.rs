//! The materials and textures of a scene instance.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::resource_cache::ResourceCache;
use crate::material::{Pixels, Slot};
use crate::renderer::{MaterialId, TextureDesc, TextureId};
use crate::scene::assets::Assets;
use crate::scene::change_set::ImageRegion;
use crate::scene::default_textures::list_default_textures;
use crate::scene::id_list::IdList;
use crate::scene::model::{Scene, SceneMaterial, SceneMaterialId, TextureFile};
use crate::scene::source::Source;
use crate::{Error, Renderer, Result};

#[derive(Default)]
pub struct InstanceMaterials {
    entries: IdList<SceneMaterialId, MaterialEntry>,
    ids_by_name: HashMap<String, MaterialId>,
    textures: ResourceCache<TextureFile, Pixels, TextureId>,
    /// Materials that left the scene. They are removed once no object uses them.
    pending_removals: Vec<MaterialEntry>,
}

struct MaterialEntry {
    id: MaterialId,
    name: String,
    textures: BTreeMap<Slot, TextureId>,
}

impl InstanceMaterials {
    pub fn get(&self, id: SceneMaterialId) -> Option<MaterialId> {
        Some(self.entries.get(id)?.id)
    }

    pub fn list_textures(&self, id: SceneMaterialId) -> impl Iterator<Item = (Slot, TextureId)> {
        self.entries.get(id).into_iter().flat_map(|entry| entry.textures.clone())
    }

    pub fn find(&self, name: &str) -> Option<MaterialId> {
        self.ids_by_name.get(name).copied()
    }

    /// Gives each material the id that its name has in `scene`, so that it keeps its clock.
    pub fn match_by_name(&mut self, scene: &Scene) {
        let new_ids: HashMap<_, _> = scene.materials.iter().map(|(id, entry)| (&entry.name, id)).collect();
        let mut old_entries = std::mem::take(&mut self.entries);
        for old_id in Vec::from_iter(old_entries.ids()) {
            let Some(entry) = old_entries.remove(old_id) else { continue };
            let unmatched_entry = match new_ids.get(&entry.name) {
                Some(&new_id) => self.entries.insert(new_id, entry),
                None => Some(entry),
            };
            if let Some(entry) = unmatched_entry {
                self.schedule_removal(entry);
            }
        }
    }

    /// Copies `regions` of `pixels` into every texture that was uploaded from `source`.
    pub fn update_regions(
        &mut self,
        renderer: &mut Renderer,
        source: &Source,
        pixels: &Arc<Pixels>,
        regions: &[ImageRegion],
    ) -> Result<()> {
        for texture in self.textures.find_resources(|file| file.source == *source) {
            for region in regions {
                if region.origin.cmplt(region.end.min(pixels.size())).all() {
                    let part = pixels.crop(region.origin, region.end);
                    renderer.update_texture(texture, region.origin.into(), &part)?;
                }
            }
            self.textures.set_data(texture, pixels);
        }
        Ok(())
    }

    /// Returns the texture of each slot of `material`, and uploads those that are missing or outdated.
    pub fn upload_textures(
        &mut self,
        renderer: &mut Renderer,
        material: &SceneMaterial,
        assets: &Assets,
    ) -> Result<BTreeMap<Slot, TextureId>> {
        let mut textures = BTreeMap::new();
        let mut images = Vec::from_iter(list_default_textures(material));
        for (&slot, file) in &material.textures {
            let Some(pixels) = assets.images.get(&file.source) else {
                let message =
                    format!("`assets` lacks the image {} of material `{}`", file.source, material.name);
                return Err(Error::Invalid(message));
            };
            images.push((slot, file, pixels));
        }
        for (slot, file, pixels) in images {
            let texture = self.textures.get_or_upload(file, pixels, || {
                let name = &file.source.name();
                renderer.add_texture(&TextureDesc { name, pixels, srgb: file.srgb, sampling: file.sampling })
            })?;
            textures.insert(slot, texture);
        }
        Ok(textures)
    }

    /// Adds or updates the material `id`. `textures` is the result of `upload_textures`.
    pub fn set_material(
        &mut self,
        renderer: &mut Renderer,
        id: SceneMaterialId,
        material: &SceneMaterial,
        textures: &BTreeMap<Slot, TextureId>,
    ) -> Result<()> {
        if let Some(entry) = self.entries.get(id) {
            renderer.set_material(entry.id, material.material)?;
        } else {
            let renderer_id = renderer.add_material(&material.name, material.material, &[])?;
            let entry =
                MaterialEntry { id: renderer_id, name: material.name.clone(), textures: BTreeMap::new() };
            self.entries.insert(id, entry);
        }
        let entry = &mut self.entries[id];
        if self.ids_by_name.get(&entry.name) == Some(&entry.id) {
            self.ids_by_name.remove(&entry.name);
        }
        entry.name.clone_from(&material.name);
        self.ids_by_name.insert(entry.name.clone(), entry.id);

        let slots: Vec<Slot> = entry.textures.keys().chain(textures.keys()).copied().collect();
        for slot in slots {
            let texture = textures.get(&slot).copied();
            if entry.textures.get(&slot).copied() == texture {
                continue;
            }
            renderer.set_texture(entry.id, slot, texture)?;
            if let Some(old_texture) = entry.textures.remove(&slot) {
                self.textures.release_reference(old_texture);
            }
            if let Some(texture) = texture {
                entry.textures.insert(slot, texture);
                self.textures.add_reference(texture);
            }
        }
        Ok(())
    }

    /// Takes the material `id` out of the instance. `remove_detached_materials` removes it from the renderer.
    pub fn detach_material(&mut self, id: SceneMaterialId) {
        if let Some(entry) = self.entries.remove(id) {
            self.schedule_removal(entry);
        }
    }

    fn schedule_removal(&mut self, entry: MaterialEntry) {
        if self.ids_by_name.get(&entry.name) == Some(&entry.id) {
            self.ids_by_name.remove(&entry.name);
        }
        self.pending_removals.push(entry);
    }

    /// Removes the detached materials, which no object may still use.
    pub fn remove_detached_materials(&mut self, renderer: &mut Renderer) -> Result<()> {
        while let Some(entry) = self.pending_removals.last() {
            renderer.remove_material(entry.id)?;
            for &texture in entry.textures.values() {
                self.textures.release_reference(texture);
            }
            self.pending_removals.pop();
        }
        Ok(())
    }

    pub fn remove_unused_textures(&mut self, renderer: &mut Renderer) -> Result<()> {
        self.textures.remove_unreferenced(|texture| renderer.remove_texture(texture))
    }
}
