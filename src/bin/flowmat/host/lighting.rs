//! The light that the command gives a scene, and the passes that show it: sky, sun shadow and tone mapping.

use std::collections::HashSet;
use std::sync::{Arc, Weak};

use flowmat::material::Pixels;
use flowmat::mesh::Bounds;
use flowmat::renderer::{TargetId, View};
use flowmat::scene::{Assets, ChangeSet, Scene, SceneInstance, SceneMaterialId};
use flowmat::vulkan::Context;
use flowmat::{Renderer, Result};
use glam::Vec3;

use super::camera::OrbitCamera;
use super::gpu::{Frames, Gpu};
use super::shadow_map::ShadowMap;
use super::sky::Sky;
use super::target_formats::{TargetFormats, is_flat_scene};

pub struct Lighting {
    pub sky: Option<Sky>,
    pub shadow_map: Option<ShadowMap>,
    /// Multiplies the image before tone mapping.
    pub exposure_scale: f32,
    /// Identifies the map that `sky` holds.
    sky_map: Option<Weak<Pixels>>,
    /// The materials that were in an opaque queue when the shadow was last invalidated.
    opaque_material_ids: HashSet<SceneMaterialId>,
    target: TargetId,
    formats: TargetFormats,
}

impl Lighting {
    /// Call [`Self::update`] before the first frame.
    pub fn new(gpu: &Gpu, renderer: &mut Renderer, formats: TargetFormats, target: TargetId) -> Result<Self> {
        renderer.set_quality(target, gpu.quality)?;
        let create_shadow_map = |format| ShadowMap::new(&gpu.context, renderer, format, gpu.quality);
        let shadow_map = formats.shadow.map(create_shadow_map).transpose()?;
        Ok(Self {
            sky: None,
            shadow_map,
            exposure_scale: 1.0,
            sky_map: None,
            opaque_material_ids: HashSet::new(),
            target,
            formats,
        })
    }

    /// Gives the target the environment of `scene`, which `instance` holds.
    pub fn apply_environment(
        &self,
        renderer: &mut Renderer,
        instance: &mut SceneInstance,
        scene: &Scene,
    ) -> Result<()> {
        instance.apply_environment(renderer, scene, self.target)?;
        if is_flat_scene(scene) {
            let mut lighting = scene.get_lighting();
            lighting.up = Vec3::Z;
            renderer.set_environment(self.target, &lighting)?;
        }
        Ok(())
    }

    /// Follows a change of the scene.
    pub fn update(
        &mut self,
        context: &Arc<Context>,
        frames: &mut Frames,
        scene: &Scene,
        assets: &Assets,
    ) -> Result<()> {
        let lighting = scene.get_lighting();
        self.exposure_scale =
            scene.environment.as_ref().map_or(1.0, |environment| environment.exposure.exp2());

        let has_map = scene.environment.as_ref().is_some_and(|environment| environment.map.is_some());
        let map = assets.environment_map.as_ref().filter(|_| has_map);
        let has_sky = scene.has_sky() && !is_flat_scene(scene);
        if has_sky != self.sky.is_some() || map.map(Arc::as_ptr) != self.sky_map.as_ref().map(Weak::as_ptr) {
            frames.wait_for_all()?;
            self.sky = has_sky.then(|| Sky::new(context, self.formats, map.map(Arc::as_ref))).transpose()?;
            self.sky_map = map.map(Arc::downgrade);
        }
        if let Some(sky) = &mut self.sky {
            sky.set_environment(&lighting, scene.color_space);
        }
        Ok(())
    }

    /// Makes the next frame draw the shadow map, unless `changes` touch only transparent materials such as water.
    pub fn invalidate_shadow(&mut self, scene: &Scene, assets: &Assets, changes: Option<&ChangeSet>) {
        let Some(shadow_map) = &mut self.shadow_map else { return };
        let opaque_materials = scene.materials.iter().filter(|(_, entry)| entry.material.is_opaque_queue());
        let opaque_ids: HashSet<_> = opaque_materials.map(|(id, _)| id).collect();
        let can_change_shadows = |changes: &ChangeSet| {
            let mut textures = opaque_ids.iter().flat_map(|&id| scene.materials[id].textures.values());
            let other_changes =
                ChangeSet { materials: Default::default(), images: Default::default(), ..changes.clone() };
            !other_changes.is_empty()
                || changes
                    .materials
                    .iter()
                    .any(|id| opaque_ids.contains(id) || self.opaque_material_ids.contains(id))
                || textures.any(|texture| changes.images.contains_key(&texture.source))
        };
        if changes.is_none_or(can_change_shadows) {
            let bounds = update_scene_bounds(shadow_map.scene_bounds(), scene, assets, changes);
            shadow_map.invalidate(bounds, scene.get_lighting().sun_direction);
        }
        self.opaque_material_ids = opaque_ids;
    }

    /// Returns the sun's view if this frame must draw the shadow map.
    pub fn prepare_shadow(&mut self, renderer: &mut Renderer, camera: &OrbitCamera) -> Result<Option<View>> {
        let (focus, distance) = camera.get_focus();
        let update = self.shadow_map.as_mut().and_then(|shadow_map| shadow_map.update(focus, distance));
        let Some((view, shadow)) = update else { return Ok(None) };
        // SAFETY: this frame draws the map before the target, and the map outlives the last frame.
        unsafe { renderer.set_sun_shadow(self.target, Some(shadow)) }?;
        Ok(Some(view))
    }
}

/// A box around the scene. In a scene of many objects, an edit of objects only grows `previous`, because
/// visiting all of them would take longer than a frame.
fn update_scene_bounds(
    previous: Bounds,
    scene: &Scene,
    assets: &Assets,
    changes: Option<&ChangeSet>,
) -> Bounds {
    const MAX_VISITED_OBJECT_COUNT: usize = 2000;
    let is_object_edit = |changes: &&ChangeSet| !changes.terrain && changes.meshes.is_empty();
    let Some(changes) =
        changes.filter(is_object_edit).filter(|_| scene.objects.len() > MAX_VISITED_OBJECT_COUNT)
    else {
        return assets.bounds(scene);
    };
    let mut points = vec![previous.min, previous.max];
    for object in changes.objects.iter().filter_map(|&id| scene.objects.get(id)) {
        if let Some(mesh) = assets.meshes.get(&object.mesh) {
            points.extend(mesh.bounds().corners().map(|corner| object.transform().transform_point3(corner)));
        }
    }
    Bounds::around(points)
}
