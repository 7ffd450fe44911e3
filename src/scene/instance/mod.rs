//! Puts a scene and its assets in a renderer, and applies changes to them.

mod environment;
mod level;
mod materials;
mod objects;
mod parts;
mod resource_cache;
mod terrain;
mod water;

use std::collections::HashSet;

use glam::Mat4;

use self::environment::InstanceEnvironment;
use self::level::InstanceLevel;
use self::materials::InstanceMaterials;
use self::objects::{InstanceObjects, ObjectBinding};
use self::terrain::InstanceTerrain;
use self::water::{InstanceWater, WaterUpdate};
use super::assets::Assets;
use super::change_set::{ChangeSet, ImageChange};
use super::model::{Scene, SceneMaterialId, SceneObjectId};
use crate::renderer::{MaterialId, ObjectId, TargetId};
use crate::simulation::LiveWater;
use crate::{Error, Renderer, Result};

/// The textures, meshes, materials and objects of one [`Scene`] in a [`Renderer`].
///
/// Pass the same renderer to every method, and create it with the scene's `color_space`. A renderer
/// can hold several instances beside the host's own objects. The instance keeps neither the scene
/// nor its assets alive, but for those that live water reads.
/// The host may change what it looks up, but only the instance removes it.
///
/// A method that fails leaks nothing and can be repeated. Uploads come first, so if one fails the
/// renderer still draws the previous state.
#[derive(Default)]
pub struct SceneInstance {
    materials: InstanceMaterials,
    objects: InstanceObjects,
    terrain: InstanceTerrain,
    level: InstanceLevel,
    ribbon: InstanceLevel,
    environment: InstanceEnvironment,
    water: InstanceWater,
    root_transform: Mat4,
}

/// The entries that one call brings up to date with `scene`.
struct Update<'a> {
    scene: &'a Scene,
    assets: &'a Assets,
    material_ids: Vec<SceneMaterialId>,
    object_ids: Vec<SceneObjectId>,
    /// Set if the ids of `scene` are unrelated to those of the previous update.
    match_materials_by_name: bool,
}

impl SceneInstance {
    /// Adds everything that `scene` draws to `renderer`.
    pub fn new(renderer: &mut Renderer, scene: &Scene, assets: &Assets) -> Result<Self> {
        let mut instance = Self::default();
        match instance.synchronize(renderer, scene, assets) {
            Ok(()) => Ok(instance),
            Err(error) => instance.remove(renderer).and(Err(error)),
        }
    }

    /// The renderer's material for the scene's material `id`.
    pub fn material(&self, id: SceneMaterialId) -> Option<MaterialId> {
        self.materials.get(id)
    }

    /// The renderer's object for the scene's object `id`. It is replaced when its mesh or material is.
    pub fn object(&self, id: SceneObjectId) -> Option<ObjectId> {
        self.objects.get(id)
    }

    /// The scene's live water, in the scene's own space. What the host does to it lasts until the scene
    /// changes the same thing. It is replaced when its grid or its initial state is.
    pub fn live_water(&self) -> Option<&LiveWater> {
        self.water.get()
    }

    /// Returns live water to its initial state, by replacing it. `scene` is the one of the last update.
    pub fn restart_live_water(
        &mut self,
        renderer: &mut Renderer,
        scene: &Scene,
        assets: &Assets,
    ) -> Result<()> {
        self.water.needs_restart = true;
        self.update_water(renderer, scene, assets, &[])
    }

    fn update_water(
        &mut self,
        renderer: &mut Renderer,
        scene: &Scene,
        assets: &Assets,
        object_ids: &[SceneObjectId],
    ) -> Result<()> {
        let Self { materials, objects, water, root_transform, .. } = self;
        let update =
            WaterUpdate { scene, assets, object_ids, materials, objects, root_transform: *root_transform };
        water.apply_update(renderer, update)
    }

    /// Returns the renderer's material for the table `[materials.NAME]`.
    pub fn find_material(&self, name: &str) -> Option<MaterialId> {
        self.materials.find(name)
    }

    /// Returns the renderer's object for the `[[objects]]` entry with this `name`, or else for the
    /// first primitive of that node of the level.
    pub fn find_object(&self, name: &str) -> Option<ObjectId> {
        self.objects.find(name).or_else(|| self.level.parts.find_object(name))
    }

    /// Gives `target` the sun, the sky, the fog and the map of the scene's `[environment]`, or the default
    /// daylight. Call it again after the table changes. The map is replaced and removed with the instance's.
    pub fn apply_environment(
        &mut self,
        renderer: &mut Renderer,
        scene: &Scene,
        target: TargetId,
    ) -> Result<()> {
        let mut lighting = scene.get_lighting();
        for direction in [&mut lighting.sun_direction, &mut lighting.up] {
            *direction = self.root_transform.transform_vector3(*direction);
        }
        renderer.set_environment(target, &lighting)?;
        self.environment.add_target(renderer, target)
    }

    /// Sets the matrix from the scene's space to the host's world, which is the identity at first.
    pub fn set_transform(&mut self, renderer: &mut Renderer, scene: &Scene, transform: Mat4) -> Result<()> {
        if !transform.is_finite() {
            return Err(Error::Invalid(format!("`transform` must be finite; got {transform}")));
        }
        self.root_transform = transform;
        if let Some(water) = self.water.object() {
            renderer.set_transform(water, transform)?;
        }
        self.terrain.parts.set_root_transform(renderer, transform)?;
        self.level.parts.set_root_transform(renderer, transform)?;
        self.ribbon.parts.set_root_transform(renderer, transform)?;
        for (id, object) in scene.objects.iter() {
            if let Some(renderer_id) = self.objects.get(id) {
                renderer.set_transform(renderer_id, transform * object.transform())?;
            }
        }
        Ok(())
    }

    /// Applies `changes`, which lists every edit of `scene` and `assets` since the last update.
    ///
    /// Parameters, transforms and image regions are updated in place, without visiting the other
    /// materials and objects. Replacing a whole image or a mesh searches the scene for its users.
    pub fn apply_changes(
        &mut self,
        renderer: &mut Renderer,
        scene: &Scene,
        assets: &Assets,
        changes: &ChangeSet,
    ) -> Result<()> {
        let mut replaced_images = HashSet::new();
        for (source, change) in &changes.images {
            if let ImageChange::Regions(regions) = change
                && let Some(pixels) = assets.images.get(source)
            {
                match self.materials.update_regions(renderer, source, pixels, regions) {
                    Ok(()) => continue,
                    // The texture has another format than the pixels, as after painting a compressed image.
                    Err(Error::Invalid(_)) => {}
                    Err(error) => return Err(error),
                }
            }
            replaced_images.insert(source);
        }

        let mut material_ids = changes.materials.clone();
        if !replaced_images.is_empty() {
            for (id, material) in scene.materials.iter() {
                if material.textures.values().any(|file| replaced_images.contains(&file.source)) {
                    material_ids.insert(id);
                }
            }
        }
        let mut object_ids = changes.objects.clone();
        if !changes.meshes.is_empty() {
            for (id, object) in scene.objects.iter() {
                if changes.meshes.contains(&object.mesh) {
                    object_ids.insert(id);
                }
            }
        }
        let update = Update {
            scene,
            assets,
            material_ids: Vec::from_iter(material_ids),
            object_ids: Vec::from_iter(object_ids),
            match_materials_by_name: false,
        };
        self.apply_update(renderer, &update)
    }

    /// Replaces the contents with `scene`, as after a reload, where no change set exists.
    ///
    /// Images and meshes that `assets` shares with the previous state are not uploaded again, and a
    /// material whose name is unchanged keeps its renderer id and its clock.
    pub fn synchronize(&mut self, renderer: &mut Renderer, scene: &Scene, assets: &Assets) -> Result<()> {
        let material_ids = scene.materials.ids().collect();
        let mut object_ids: Vec<_> = scene.objects.ids().collect();
        object_ids.extend(self.objects.ids().filter(|&id| scene.objects.get(id).is_none()));
        let update = Update { scene, assets, material_ids, object_ids, match_materials_by_name: true };
        self.apply_update(renderer, &update)
    }

    /// Removes everything that the instance added to `renderer`. Dropping it removes nothing.
    pub fn remove(&mut self, renderer: &mut Renderer) -> Result<()> {
        self.synchronize(renderer, &Scene::default(), &Assets::default())
    }

    fn apply_update(&mut self, renderer: &mut Renderer, update: &Update) -> Result<()> {
        let result = self.update_entries(renderer, update);
        self.materials.remove_unused_textures(renderer)?;
        self.objects.remove_unused_meshes(renderer)?;
        self.terrain.parts.remove_unused_resources(renderer)?;
        self.level.parts.remove_unused_resources(renderer)?;
        self.ribbon.parts.remove_unused_resources(renderer)?;
        self.environment.remove_unused_textures(renderer)?;
        result
    }

    fn update_entries(&mut self, renderer: &mut Renderer, update: &Update) -> Result<()> {
        let Update { scene, assets, material_ids, object_ids, .. } = update;
        let mut updated_materials = Vec::new();
        for &id in material_ids {
            if let Some(material) = scene.materials.get(id) {
                updated_materials.push((
                    id,
                    material,
                    self.materials.upload_textures(renderer, material, assets)?,
                ));
            }
        }
        let mut updated_objects = Vec::new();
        for &id in object_ids {
            if let Some(object) = scene.objects.get(id) {
                if scene.materials.get(object.material).is_none() {
                    return Err(Error::Invalid(format!(
                        "{id:?} uses {:?}, which was removed",
                        object.material
                    )));
                }
                updated_objects.push((id, object, self.objects.upload_mesh(renderer, &object.mesh, assets)?));
            }
        }
        let terrain_resources = self.terrain.upload_resources(renderer, scene, assets)?;
        let environment_map = self.environment.upload_map(renderer, scene, assets)?;
        let level_update = self.level.upload_resources(renderer, scene, assets)?;
        let ribbon = assets.ribbon.as_ref().filter(|_| scene.draws_ribbon());
        let ribbon_update = self.ribbon.upload_list(renderer, ribbon)?;

        if update.match_materials_by_name {
            self.materials.match_by_name(scene);
        }
        for (id, material, textures) in updated_materials {
            self.materials.set_material(renderer, id, material, &textures)?;
        }
        // In reverse, because the renderer reuses the slot that was freed last, and draws in slot order.
        for &id in object_ids.iter().rev() {
            if scene.objects.get(id).is_none() {
                self.objects.remove_object(renderer, id)?;
            }
        }
        for (id, object, mesh) in updated_objects {
            let material = self.materials.get(object.material).ok_or(Error::Stale("material"))?;
            let binding = ObjectBinding { mesh, material };
            if self.objects.get_binding(id) != Some(binding) {
                self.objects.remove_object(renderer, id)?;
            }
            self.objects.set_object(renderer, id, object, binding, self.root_transform)?;
        }
        let terrain_material =
            scene.terrain.as_ref().and_then(|terrain| self.materials.get(terrain.material?));
        self.terrain.set_terrain(renderer, terrain_resources, terrain_material, self.root_transform)?;
        self.environment.set_map(renderer, environment_map)?;
        self.level.set_level(renderer, level_update, self.root_transform)?;
        self.ribbon.set_level(renderer, ribbon_update, self.root_transform)?;

        for &id in material_ids {
            if scene.materials.get(id).is_none() {
                self.materials.detach_material(id);
            }
        }
        self.materials.remove_detached_materials(renderer)?;
        self.update_water(renderer, scene, assets, object_ids)
    }
}
