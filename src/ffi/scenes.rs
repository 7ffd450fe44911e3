//! Scene files.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

use slotmap::DefaultKey;

use super::archive::{CallbackAssets, FlowmatArchive};
use super::arguments::{required, text, unknown};
use super::currents::{FlowmatFlowMap, add_flow_map};
use super::lighting::FlowmatEnvironment;
use super::loaded_scene::{LoadedScene, SceneContents};
use super::locators::{FlowmatLocator, add_locator};
use super::materials::FlowmatMaterial;
use super::objects::{FlowmatObject, matrix};
use super::registry::{
    Entry, FlowmatRenderer, modify_queries, modify_renderer, read_queries, read_renderer, read_renderer_into,
    write_renderer,
};
use super::simulations::publish_scene_simulations;
use super::status::{FlowmatResult, guard, guard_into};
use super::targets::FlowmatTarget;
use crate::material::Slot;
use crate::scene::{Object, Scene, SceneInstance, Source};
use crate::{Error, Result};

/// Names a scene of one renderer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatScene {
    /// Zero is null.
    pub id: u64,
}

/// What a scene file says beside its materials and objects, in the scene's own space.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatSceneInfo {
    /// The clear colour, as a colour picker shows it.
    pub background: [f32; 4],
    /// The lowest corner of a box around all that it draws.
    pub bounds_min: [f32; 3],
    /// The highest corner.
    pub bounds_max: [f32; 3],
    /// Whether it has a `[camera]`. If not, the next four fields are zero.
    pub has_camera: bool,
    /// The eye.
    pub camera_position: [f32; 3],
    /// The point at the centre of the view. Y is up.
    pub camera_target: [f32; 3],
    /// The vertical field of view in degrees.
    pub camera_fov: f32,
    /// Above zero, the view is orthographic and this high.
    pub camera_height: f32,
    /// The light of its `[environment]`, or else the default daylight.
    pub environment: FlowmatEnvironment,
    /// The loader's warnings, one on each line, or "". Valid until the scene is reloaded or removed.
    pub notes: *const c_char,
}

/// The arguments of flowmat_velocity_at_point() for one object of a scene.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatSceneCurrent {
    /// The object's material.
    pub material: FlowmatMaterial,
    /// A new flow map, which you may remove.
    pub flow_map: FlowmatFlowMap,
    /// A new locator, which you may remove.
    pub locator: FlowmatLocator,
    /// The object's transform in the scene's own space.
    pub transform: [f32; 16],
}

impl Entry {
    pub(super) fn get_scene(&self, scene: FlowmatScene) -> Result<&LoadedScene> {
        self.scenes.get(self.ids.key(scene.id)).ok_or(Error::Stale("scene"))
    }

    /// Updates the query state after a scene has added, changed or removed materials.
    pub(super) fn publish_scene(&self, key: DefaultKey) -> Result<()> {
        publish_scene_simulations(self)?;
        for material in self.scenes[key].list_materials() {
            self.publish_material(material)?;
        }
        modify_queries(self.handle, |queries| {
            queries.materials.retain(|material, _| self.renderer.material(material).is_ok());
            Ok(())
        })
    }
}

/// Decodes a scene without locking the renderer.
///
/// # Safety
/// `path` is null or a C string, and the callbacks of `archive` are as the header describes them.
unsafe fn load_contents(
    renderer: FlowmatRenderer,
    path: *const c_char,
    archive: Option<&FlowmatArchive>,
) -> Result<SceneContents> {
    let color_space = read_queries(renderer, |queries| Ok(queries.color_space))?;
    // SAFETY: passed on to the caller.
    let path = unsafe { text(path, "path") }?;
    let Some(&callbacks) = archive else { return SceneContents::load(&Source::new(&*path), color_space) };
    // SAFETY: passed on to the caller; it is closed below.
    let assets = Arc::new(unsafe { CallbackAssets::new(callbacks) }?);
    let contents = SceneContents::load(&Source::from_assets(assets.clone(), &path), color_space);
    assets.close();
    contents
}

fn find_object<'a>(scene: &'a Scene, name: &str) -> Result<&'a Object> {
    let object = scene.objects.values().find(|object| object.name.as_deref() == Some(name));
    object.ok_or_else(|| create_object_error(scene, name))
}

fn create_object_error(scene: &Scene, name: &str) -> Error {
    unknown("object", name, scene.objects.values().filter_map(|object| object.name.as_deref()))
}

/// Loads a scene file with every file that it references, and adds all that it draws. `path` is UTF-8. It
/// is on disk, or in `archive` if that is not null. The scene's `color_space` must be the renderer's.
///
/// Files are decoded on worker threads before the renderer is locked, so your other threads keep drawing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_load_scene(
    renderer: FlowmatRenderer,
    path: *const c_char,
    archive: Option<&FlowmatArchive>,
    scene: Option<&mut MaybeUninit<FlowmatScene>>,
) -> FlowmatResult {
    guard_into(scene, || {
        // SAFETY: the header asks this of the host.
        let contents = unsafe { load_contents(renderer, path, archive) }?;
        write_renderer(renderer, |entry| {
            let instance = SceneInstance::new(&mut entry.renderer, &contents.scene, &contents.assets)?;
            let key = entry.scenes.insert(LoadedScene::new(contents, instance));
            entry.publish_scene(key)?;
            Ok(FlowmatScene { id: entry.ids.id(key) })
        })
    })
}

/// Replaces the contents of a scene with those of a file, as for flowmat_load_scene(). A material whose name
/// is unchanged keeps its handle and its clock; find objects again. After a failure the old contents stay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_reload_scene(
    renderer: FlowmatRenderer,
    scene: FlowmatScene,
    path: *const c_char,
    archive: Option<&FlowmatArchive>,
) -> FlowmatResult {
    guard(|| {
        // SAFETY: the header asks this of the host.
        let contents = unsafe { load_contents(renderer, path, archive) }?;
        write_renderer(renderer, |entry| {
            let key = entry.ids.key(scene.id);
            let loaded = entry.scenes.get_mut(key).ok_or(Error::Stale("scene"))?;
            loaded.instance.synchronize(&mut entry.renderer, &contents.scene, &contents.assets)?;
            *loaded = LoadedScene::new(contents, std::mem::take(&mut loaded.instance));
            entry.publish_scene(key)
        })
    })
}

/// Gives the material of the table `[materials.NAME]`. You may change it, but only the scene removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_find_material(
    renderer: FlowmatRenderer,
    scene: FlowmatScene,
    name: *const c_char,
    material: Option<&mut MaybeUninit<FlowmatMaterial>>,
) -> FlowmatResult {
    read_renderer_into(renderer, material, |entry| {
        let loaded = entry.get_scene(scene)?;
        // SAFETY: the header asks this of the host.
        let name = unsafe { text(name, "name") }?;
        let known_names = loaded.contents.scene.materials.values().map(|material| &*material.name);
        let key =
            loaded.instance.find_material(&name).ok_or_else(|| unknown("material", &name, known_names))?;
        Ok(FlowmatMaterial { id: entry.ids.id(key) })
    })
}

/// Gives the object that has this `name`. You may move or hide it, but only the scene removes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_find_object(
    renderer: FlowmatRenderer,
    scene: FlowmatScene,
    name: *const c_char,
    object: Option<&mut MaybeUninit<FlowmatObject>>,
) -> FlowmatResult {
    read_renderer_into(renderer, object, |entry| {
        let loaded = entry.get_scene(scene)?;
        // SAFETY: the header asks this of the host.
        let name = unsafe { text(name, "name") }?;
        let key = loaded.instance.find_object(&name);
        let key = key.ok_or_else(|| create_object_error(&loaded.contents.scene, &name))?;
        Ok(FlowmatObject { id: entry.ids.id(key) })
    })
}

/// Gives a scene's camera, light, background, bounds and warnings.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_get_scene_info(
    renderer: FlowmatRenderer,
    scene: FlowmatScene,
    info: Option<&mut MaybeUninit<FlowmatSceneInfo>>,
) -> FlowmatResult {
    read_renderer_into(renderer, info, |entry| {
        let contents = &entry.get_scene(scene)?.contents;
        let mut info = FlowmatSceneInfo {
            background: contents.scene.background.into(),
            bounds_min: contents.bounds.min.into(),
            bounds_max: contents.bounds.max.into(),
            environment: contents.scene.get_lighting().into(),
            notes: contents.notes.as_ptr(),
            ..FlowmatSceneInfo::default()
        };
        if let Some(camera) = contents.scene.camera {
            info.has_camera = true;
            info.camera_position = camera.position.into();
            info.camera_target = camera.target.into();
            info.camera_fov = camera.fov;
            info.camera_height = camera.height.unwrap_or(0.0);
        }
        Ok(info)
    })
}

/// Gives a target the sun, sky, fog and environment map of a scene. Call it again after the scene is reloaded
/// or turned. The map goes when the scene is removed.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_set_scene_environment(
    renderer: FlowmatRenderer,
    scene: FlowmatScene,
    target: FlowmatTarget,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let loaded = entry.scenes.get_mut(entry.ids.key(scene.id)).ok_or(Error::Stale("scene"))?;
        loaded.instance.apply_environment(
            &mut entry.renderer,
            &loaded.contents.scene,
            entry.ids.key(target.id),
        )
    })
}

/// Makes a flow map and a locator from the object that has this `name`, for velocity queries.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_scene_current(
    renderer: FlowmatRenderer,
    scene: FlowmatScene,
    name: *const c_char,
    current: Option<&mut MaybeUninit<FlowmatSceneCurrent>>,
) -> FlowmatResult {
    guard_into(current, || {
        // SAFETY: the header asks this of the host.
        let name = unsafe { text(name, "name") }?;
        read_renderer(renderer, |entry| {
            let LoadedScene { contents, instance, .. } = entry.get_scene(scene)?;
            let object = find_object(&contents.scene, &name)?;
            let Some(texture) = contents.scene.materials[object.material].textures.get(&Slot::Flow) else {
                return Err(Error::Invalid(format!("the material of the object `{name}` has no flow map")));
            };
            let material = instance.material(object.material).ok_or(Error::Stale("material"))?;
            let pixels = required(contents.assets.images.get(&texture.source), "flow map")?;
            let mesh = required(contents.assets.meshes.get(&object.mesh), "mesh")?;
            Ok(FlowmatSceneCurrent {
                material: FlowmatMaterial { id: entry.ids.id(material) },
                flow_map: add_flow_map(renderer, pixels.decompressed(), texture.sampling, texture.srgb)?,
                locator: add_locator(renderer, (**mesh).clone())?,
                transform: object.transform().to_cols_array(),
            })
        })
    })
}

/// Places a whole scene in your world. `transform` is as for flowmat_add_object(). It overrides what
/// flowmat_set_transform() did to the scene's objects.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_scene_transform(
    renderer: FlowmatRenderer,
    scene: FlowmatScene,
    transform: *const f32,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        // SAFETY: the header asks this of the host.
        let transform = unsafe { matrix(transform) }?;
        let loaded = entry.scenes.get_mut(entry.ids.key(scene.id)).ok_or(Error::Stale("scene"))?;
        loaded.instance.set_transform(&mut entry.renderer, &loaded.contents.scene, transform)
    })
}

/// Removes a scene with all that it added. First remove objects of yours that use its materials.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_scene(renderer: FlowmatRenderer, scene: FlowmatScene) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let key = entry.ids.key(scene.id);
        let loaded = entry.scenes.get_mut(key).ok_or(Error::Stale("scene"))?;
        let result = loaded.instance.remove(&mut entry.renderer);
        entry.publish_scene(key)?;
        result?;
        entry.scenes.remove(key);
        Ok(())
    })
}
