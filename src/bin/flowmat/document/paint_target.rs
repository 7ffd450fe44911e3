//! What a brush paints on: a flow map, as one object of the document shows it.

use std::collections::HashMap;
use std::sync::Arc;

use super::error::EditError;
use super::flow_solver::MapSolver;
use super::model::Document;
use super::paint_layer::iter_map_objects;
use super::paint_surface::{PaintSurface, SurfaceKey};
use flowmat::material::{SlotUv, UvSource};
use flowmat::scene::{Scene, SceneMaterialId, SceneObjectId, Source};

/// More surfaces than this are not kept.
const MAX_CACHED_SURFACE_COUNT: usize = 8;

#[derive(Clone)]
pub struct PaintTarget {
    pub material: SceneMaterialId,
    pub map: Source,
    pub solver: MapSolver,
}

/// Whether `material` draws live water at present, so that its own flow map is not shown.
pub fn is_live_water_material(scene: &Scene, material: SceneMaterialId) -> bool {
    scene.has_live_water() && scene.find_live_water_material() == Some(material)
}

impl PaintTarget {
    /// The index of `object` among those that show the map.
    pub fn get_object_index(&self, document: &Document, object: SceneObjectId) -> u32 {
        iter_map_objects(&document.scene, &self.map).position(|(id, _)| id == object).unwrap_or(0) as u32
    }
}

#[derive(Default)]
pub struct SurfaceCache {
    surfaces: HashMap<SceneObjectId, Arc<PaintSurface>>,
    /// The last search for a material's object, with the `object_revision` that it was made in.
    last_search: Option<(u64, SceneMaterialId, Option<SceneObjectId>)>,
}

impl SurfaceCache {
    /// The first object that has `material`. Panels ask in every frame, so the answer is cached.
    pub fn find_material_object(
        &mut self,
        document: &Document,
        material: SceneMaterialId,
    ) -> Result<SceneObjectId, EditError> {
        let scene = &document.scene;
        let name = &scene.materials.get(material).ok_or(EditError::NoMaterial)?.name;
        self.last_search
            .take_if(|(revision, id, _)| *revision != document.object_revision || *id != material);
        let (.., object) = *self.last_search.get_or_insert_with(|| {
            let object = scene.objects.iter().find(|(_, object)| object.material == material);
            (document.object_revision, material, object.map(|(id, _)| id))
        });
        match object {
            Some(id) => Ok(id),
            None if is_live_water_material(scene, material) => Err(EditError::UnbakedWater),
            None => Err(EditError::NoObject { material: name.clone() }),
        }
    }

    /// Fails unless `id` shows a flow map that can be painted.
    pub fn get_target(&mut self, document: &Document, id: SceneObjectId) -> Result<PaintTarget, EditError> {
        let object = document.scene.objects.get(id).ok_or(EditError::NoMaterial)?;
        let material = &document.scene.materials[object.material];
        let name = || material.name.clone();
        let map = document.flow_map(material).ok_or_else(|| EditError::NoFlowMap { material: name() })?;
        if map.srgb {
            return Err(EditError::SrgbFlowMap { map: map.file.source.clone() });
        }
        let effects = &material.material.surface.effects;
        if effects.uv_source != UvSource::First || effects.flow_uv != SlotUv::Material {
            return Err(EditError::OtherUvs { material: name() });
        }
        let mesh = document
            .assets
            .meshes
            .get(&object.mesh)
            .ok_or_else(|| EditError::NoObject { material: name() })?;
        let key = SurfaceKey::new(&document.scene, object, mesh.clone(), map.pixels.size());
        if self.surfaces.get(&id).is_none_or(|surface| surface.key != key) {
            if self.surfaces.len() >= MAX_CACHED_SURFACE_COUNT {
                self.surfaces.clear();
            }
            self.surfaces.insert(id, Arc::new(PaintSurface::new(key)));
        }
        let surface = self.surfaces[&id].clone();
        if surface.faces.is_empty() {
            return Err(EditError::NoUvArea { material: name() });
        }
        let solver = MapSolver::new(surface, map.flow, map.file.sampling.wrap);
        Ok(PaintTarget { material: object.material, map: map.file.source.clone(), solver })
    }
}
