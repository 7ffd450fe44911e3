//! The terrain of a scene instance.

use std::sync::{Arc, Weak};

use glam::Mat4;

use super::parts::{InstanceParts, PartResources};
use crate::material::{Kind, Pixels, Sampling, Slot, Wrap};
use crate::mesh::Mesh;
use crate::renderer::MaterialId;
use crate::scene::assets::Assets;
use crate::scene::default_textures::list_default_textures;
use crate::scene::model::{Scene, SceneMaterial};
use crate::scene::parts::{Part, PartList, PartMaterial, PartTexture};
use crate::scene::queries::DEFAULT_TERRAIN_MATERIAL;
use crate::terrain::Preview;
use crate::{Error, Renderer, Result};

const DEBUG_NAME: &str = "terrain";
const SHAPE_IMAGE_INDEX: usize = 0;

#[derive(Default)]
pub struct InstanceTerrain {
    pub parts: InstanceParts,
    /// Identifies the preview that the shape texture holds: updates of its heights keep this map.
    landform_map: Weak<Pixels>,
    /// The chunks that the shape texture holds.
    chunk_meshes: Vec<Option<Weak<Mesh>>>,
}

impl InstanceTerrain {
    /// Uploads what is missing or outdated of the terrain of `scene`.
    pub fn upload_resources(
        &mut self,
        renderer: &mut Renderer,
        scene: &Scene,
        assets: &Assets,
    ) -> Result<(PartList, PartResources)> {
        let list = list_parts(scene, assets)?;
        let preview = assets.terrain.as_ref().map(|terrain| &terrain.preview);
        let preview = preview.filter(|_| !list.materials.is_empty());
        let landform_map = std::mem::take(&mut self.landform_map);
        if let Some(preview) = preview
            && landform_map.as_ptr() == Arc::as_ptr(preview.landform_map())
        {
            self.update_shape_texture(renderer, preview)?;
        }
        let resources = self.parts.upload_resources(renderer, &list)?;
        if let Some(preview) = preview {
            self.landform_map = Arc::downgrade(preview.landform_map());
            self.chunk_meshes =
                preview.chunks().iter().map(|chunk| chunk.mesh.as_ref().map(Arc::downgrade)).collect();
        }
        Ok((list, resources))
    }

    /// Copies the texels of each chunk that was rebuilt since the last upload.
    fn update_shape_texture(&mut self, renderer: &mut Renderer, preview: &Preview) -> Result<()> {
        for texture in self.parts.textures.find_resources(|&(index, _)| index == SHAPE_IMAGE_INDEX) {
            for (chunk, old_mesh) in preview.chunks().iter().zip(&self.chunk_meshes) {
                let is_rebuilt = chunk.mesh.as_ref().map(Arc::as_ptr) != old_mesh.as_ref().map(Weak::as_ptr);
                if is_rebuilt && chunk.texels.start.cmplt(chunk.texels.end).all() {
                    let region = preview.shape_map().crop(chunk.texels.start, chunk.texels.end);
                    renderer.update_texture(texture, chunk.texels.start.into(), &region)?;
                }
            }
            self.parts.textures.set_data(texture, preview.shape_map());
        }
        Ok(())
    }

    /// `scene_material` is the material that the terrain names, if any.
    pub fn set_terrain(
        &mut self,
        renderer: &mut Renderer,
        (list, resources): (PartList, PartResources),
        scene_material: Option<MaterialId>,
        root_transform: Mat4,
    ) -> Result<()> {
        let material_override = scene_material.filter(|_| list.materials.is_empty());
        self.parts.set_parts(renderer, &list, resources, material_override, root_transform)
    }
}

/// The list has a material unless the scene draws the terrain with another kind than `terrain`.
fn list_parts(scene: &Scene, assets: &Assets) -> Result<PartList> {
    let mut list = PartList::default();
    let Some(terrain) = &scene.terrain else { return Ok(list) };
    let Some(terrain_assets) = &assets.terrain else {
        return Err(Error::Invalid(format!("`assets` lacks the terrain {}", terrain.source.file())));
    };
    let mut material = &*DEFAULT_TERRAIN_MATERIAL;
    if let Some(id) = terrain.material {
        let create_error = || Error::Invalid(format!("the terrain uses {id:?}, which was removed"));
        material = scene.materials.get(id).ok_or_else(create_error)?;
    }
    list.materials.extend(create_material(material, &terrain_assets.preview, assets));
    let name = Some(Arc::from(DEBUG_NAME));
    for mesh in terrain_assets.preview.meshes() {
        list.parts.push(Part {
            name: name.clone(),
            mesh: mesh.clone(),
            material_index: 0,
            transform: Mat4::IDENTITY,
        });
    }
    Ok(list)
}

/// Copies a material of the kind `terrain` and adds the maps of `preview`, so that objects can share the original.
fn create_material(entry: &SceneMaterial, preview: &Preview, assets: &Assets) -> Option<PartMaterial> {
    let mut material = entry.material;
    if !matches!(material.kind, Kind::Terrain(_)) {
        return None;
    }
    let mut textures = vec![];
    let mut add_texture = |slot, pixels: &Arc<Pixels>, sampling| {
        if textures.iter().all(|texture: &PartTexture| texture.slot != slot) {
            textures.push(PartTexture {
                slot,
                image_index: textures.len(),
                pixels: pixels.clone(),
                sampling,
            });
        }
    };
    let clamped = Sampling { wrap: [Wrap::Clamp; 2], ..Sampling::default() };
    add_texture(Slot::Shape, preview.shape_map(), clamped);
    add_texture(Slot::Landform, preview.landform_map(), clamped);
    for (slot, file, pixels) in list_default_textures(entry) {
        add_texture(slot, pixels, file.sampling);
    }
    for (&slot, file) in &entry.textures {
        add_texture(slot, assets.images.get(&file.source)?, file.sampling);
    }
    if preview.has_outline() {
        material.surface.effects.dissolve = 0.5;
        material.surface.effects.dissolve_edge = 0.0;
        textures.retain(|texture| texture.slot != Slot::DissolveNoise);
        textures.push(PartTexture { slot: Slot::DissolveNoise, ..textures[SHAPE_IMAGE_INDEX].clone() });
    }
    Some(PartMaterial { name: DEBUG_NAME.into(), material, textures })
}
