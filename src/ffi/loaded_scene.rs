//! What the C API keeps of a scene file.

use std::collections::HashSet;
use std::ffi::CString;

use crate::Result;
use crate::error::ensure;
use crate::image::ColorSpace;
use crate::mesh::Bounds;
use crate::renderer::{MaterialId, ObjectId};
use crate::scene::{Assets, Loader, Scene, SceneInstance, Source};
use crate::vulkan::Context;

/// A decoded scene that is in no renderer yet.
pub(super) struct SceneContents {
    pub scene: Scene,
    pub assets: Assets,
    pub bounds: Bounds,
    /// The loader's notes, one on each line.
    pub notes: CString,
}

pub(super) struct LoadedScene {
    /// Its assets lack the images that only colour slots use.
    pub contents: SceneContents,
    pub instance: SceneInstance,
    /// Those that the host can find by name, and so could try to remove.
    named_objects: HashSet<ObjectId>,
}

impl SceneContents {
    /// Fails if the scene is not in `color_space`, since it would not look as it was saved.
    pub fn load(source: &Source, color_space: ColorSpace) -> Result<Self> {
        let mut loader = Loader::default();
        let (scene, assets, _) = loader.open(source)?;
        ensure!(
            scene.color_space == color_space,
            Invalid,
            "{source}: its `color_space` is {}, but the renderer's is {}; change one of them",
            scene.color_space.name(),
            color_space.name()
        );
        let notes = Context::create_label(&loader.report().notes.join("\n"));
        Ok(Self { bounds: assets.bounds(&scene), scene, assets, notes })
    }

    /// Keeps the images that queries may read.
    fn drop_color_images(&mut self) {
        let mut images = std::mem::take(&mut self.assets.images);
        for material in self.scene.materials.values() {
            for (slot, texture) in &material.textures {
                if !slot.is_color() {
                    self.assets.images.extend(images.remove_entry(&texture.source));
                }
            }
        }
    }
}

impl LoadedScene {
    /// `instance` is up to date with `contents`.
    pub fn new(mut contents: SceneContents, instance: SceneInstance) -> Self {
        contents.drop_color_images();
        let names = contents.scene.objects.values().filter_map(|object| object.name.as_deref());
        let level_parts = contents.assets.level.iter().flat_map(|level| &level.parts);
        let names = names.chain(level_parts.filter_map(|part| part.name.as_deref()));
        let named_objects = names.filter_map(|name| instance.find_object(name)).collect();
        Self { contents, instance, named_objects }
    }

    pub fn owns_object(&self, object: ObjectId) -> bool {
        self.named_objects.contains(&object)
    }

    pub fn owns_material(&self, material: MaterialId) -> bool {
        self.contents.scene.materials.ids().any(|id| self.instance.material(id) == Some(material))
    }

    pub fn list_materials(&self) -> Vec<MaterialId> {
        self.contents.scene.materials.ids().filter_map(|id| self.instance.material(id)).collect()
    }
}
