//! A scene with the contents of its files.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::output::{parent_directory, print_stderr};
use flowmat::material::{ColorSpace, Flow, Pixels, Slot};
use flowmat::scene::{Assets, LoadReport, MotionField, Origin, Scene, SceneMaterial, Source, TextureFile};

#[derive(Clone)]
pub struct Document {
    pub source: Source,
    pub origin: Origin,
    pub scene: Scene,
    /// Also holds the masks of the flow maps, which are not rendered.
    pub assets: Assets,
    pub report: LoadReport,
    /// Changes whenever an object or a mesh does.
    pub object_revision: u64,
    /// The flow maps whose link in `scene` was inferred from file names, and is not in the scene file.
    pub(super) inferred_links: BTreeSet<Source>,
}

/// A material's flow map, with the parameters that decode it.
#[derive(Clone, Copy)]
pub struct FlowMap<'a> {
    pub file: &'a TextureFile,
    pub pixels: &'a Pixels,
    pub flow: Flow,
    pub srgb: bool,
}

/// A number that no other call returns, so that a cache can tell documents and their states apart.
pub(super) fn create_revision() -> u64 {
    static NEXT_REVISION: AtomicU64 = AtomicU64::new(0);
    NEXT_REVISION.fetch_add(1, Ordering::Relaxed)
}

impl FlowMap<'_> {
    pub fn field(&self) -> MotionField {
        MotionField::from_flow_map(self.pixels, &self.flow, self.srgb)
    }
}

impl Document {
    pub fn print_notes(&self) {
        for note in &self.report.notes {
            print_stderr!("note: {note}");
        }
    }

    /// The directory of its file, or the working directory if it is built in.
    pub fn get_directory(&self) -> PathBuf {
        match self.source.path() {
            Some(path) => parent_directory(path).to_owned(),
            None => std::env::current_dir().unwrap_or_default(),
        }
    }

    /// Every file on disk that the document depends on.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.report.files.keys().filter_map(Source::path).map(Into::into).collect()
    }

    pub fn flow_map<'a>(&'a self, material: &'a SceneMaterial) -> Option<FlowMap<'a>> {
        let file = material.textures.get(&Slot::Flow)?;
        Some(FlowMap {
            file,
            pixels: self.assets.images.get(&file.source)?,
            flow: *material.material.flow()?,
            srgb: file.srgb && self.scene.color_space == ColorSpace::Linear,
        })
    }

    /// Each flow map once, as the first material that uses it decodes it.
    pub fn flow_maps(&self) -> impl Iterator<Item = FlowMap<'_>> {
        let mut visited = BTreeSet::new();
        let maps = self.scene.materials.values().filter_map(|material| self.flow_map(material));
        maps.filter(move |map| visited.insert(&map.file.source))
    }

    /// A copy for another thread, with the images and what refers to them, but with no objects or meshes.
    pub(super) fn clone_images(&self) -> Self {
        let materials = self.scene.materials.clone();
        let mut assets = Assets::default();
        assets.images.clone_from(&self.assets.images);
        Self {
            source: self.source.clone(),
            origin: self.origin,
            scene: Scene { materials, flow_maps: self.scene.flow_maps.clone(), ..Scene::default() },
            assets,
            report: LoadReport::default(),
            object_revision: create_revision(),
            inferred_links: BTreeSet::new(),
        }
    }

    /// The key of the file `source` in `assets.images`, which may spell its path differently.
    pub(super) fn find_image_key(&self, source: &Source) -> Option<&Source> {
        let images = &self.assets.images;
        let exact_key = images.get_key_value(source).map(|(key, _)| key);
        exact_key.or_else(|| images.keys().find(|key| key.is_same_file(source)))
    }

    /// `STEM{suffix}.{extension}`, numbered if a file or an open image has that name. It lies beside
    /// `base`, or in the document's directory if `base` is built in.
    pub(super) fn find_unused_source(&self, base: &Source, suffix: &str, extension: &str) -> Source {
        let directory =
            base.path().map_or_else(|| self.get_directory(), |path| parent_directory(path).into());
        let stem = base.stem();
        let mut path = directory.join(format!("{stem}{suffix}.{extension}"));
        let mut number = 1;
        while path.symlink_metadata().is_ok() || self.assets.images.contains_key(&Source::File(path.clone()))
        {
            number += 1;
            path = directory.join(format!("{stem}{suffix}-{number}.{extension}"));
        }
        Source::File(path)
    }
}

/// The key in `assets.images` of the mask that `map` was last solved for. It names no file: a save embeds
/// that image in the map.
pub(super) fn get_solved_mask_key(map: &Source) -> Source {
    Source::Builtin(format!("solved mask of {map}"))
}
