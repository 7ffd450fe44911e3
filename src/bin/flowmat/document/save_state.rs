//! What the files hold, and which parts of the document differ from that.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use super::command::SceneSettings;
use super::model::Document;
use super::tiles::{TileOrigin, crop_tile, get_whole_region, list_tiles};
use flowmat::material::Pixels;
use flowmat::scene::{
    ChangeSet, FileFingerprint, ImageChange, Scene, SceneMaterialId, SceneObjectId, Source, read_image,
};

/// An image file when it was last read or written.
#[derive(Clone)]
pub struct SavedImage {
    /// `None` if the contents are unknown.
    pub pixels: Option<Arc<Pixels>>,
    /// A `FileFingerprint` as text, because backups store it.
    pub fingerprint: String,
    /// This process wrote the file, so its format is lossless.
    pub is_own_output: bool,
    /// The edits are based on an earlier version of the file than `pixels`.
    pub has_conflict: bool,
}

impl SavedImage {
    /// Whether the file `source` still holds this image. A new time or new permissions are no change.
    pub fn is_current(&self, source: &Source) -> bool {
        if self.fingerprint == source.fingerprint().to_string() {
            return true;
        }
        !self.has_conflict && read_image(source).is_ok_and(|pixels| Some(&pixels) == self.pixels.as_deref())
    }

    pub fn new(pixels: Arc<Pixels>, fingerprint: FileFingerprint) -> Self {
        Self {
            pixels: Some(pixels),
            fingerprint: fingerprint.to_string(),
            is_own_output: false,
            has_conflict: false,
        }
    }
}

#[derive(Clone)]
pub struct SaveState {
    scene: Scene,
    pub images: HashMap<Source, SavedImage>,
    has_modified_settings: bool,
    modified_materials: BTreeSet<SceneMaterialId>,
    modified_objects: BTreeSet<SceneObjectId>,
    /// No set is empty.
    modified_tiles: BTreeMap<Source, BTreeSet<TileOrigin>>,
}

impl SaveState {
    pub fn new(scene: Scene, images: HashMap<Source, SavedImage>) -> Self {
        Self {
            scene,
            images,
            has_modified_settings: false,
            modified_materials: BTreeSet::new(),
            modified_objects: BTreeSet::new(),
            modified_tiles: BTreeMap::new(),
        }
    }

    /// The state of a document that has just been loaded.
    pub fn from_document(document: &Document) -> Self {
        let mut images = HashMap::new();
        for (source, pixels) in &document.assets.images {
            let fingerprint = document.report.files.get(source).copied().unwrap_or_default();
            images.insert(source.clone(), SavedImage::new(pixels.clone(), fingerprint));
        }
        Self::new(document.scene.clone(), images)
    }

    pub fn saved_scene(&self) -> &Scene {
        &self.scene
    }

    pub fn is_scene_modified(&self) -> bool {
        self.has_modified_settings || !self.modified_materials.is_empty() || !self.modified_objects.is_empty()
    }

    pub fn is_image_modified(&self, source: &Source) -> bool {
        self.modified_tiles.contains_key(source)
    }

    pub fn modified_images(&self) -> impl Iterator<Item = &Source> {
        self.modified_tiles.keys()
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.is_scene_modified() || !self.modified_tiles.is_empty()
    }

    /// Updates the modified flags of the parts that `changes` names. A part that has returned to its
    /// saved value, by undo or otherwise, is no longer modified.
    pub fn record_changes(&mut self, document: &Document, changes: &ChangeSet) {
        let scene = &document.scene;
        if changes.settings {
            self.has_modified_settings =
                SceneSettings::from_scene(scene) != SceneSettings::from_scene(&self.scene);
        }
        for &id in &changes.materials {
            set_membership(
                &mut self.modified_materials,
                id,
                scene.materials.get(id) != self.scene.materials.get(id),
            );
        }
        for &id in &changes.objects {
            set_membership(
                &mut self.modified_objects,
                id,
                scene.objects.get(id) != self.scene.objects.get(id),
            );
        }
        for (source, change) in &changes.images {
            let mut tiles = self.modified_tiles.remove(source).unwrap_or_default();
            if let Some(pixels) = document.assets.images.get(source) {
                self.update_tiles(&mut tiles, source, pixels, change);
                if !tiles.is_empty() {
                    self.modified_tiles.insert(source.clone(), tiles);
                }
            }
        }
    }

    fn update_tiles(
        &self,
        tiles: &mut BTreeSet<TileOrigin>,
        source: &Source,
        pixels: &Pixels,
        change: &ImageChange,
    ) {
        let saved = self.images.get(source).and_then(|image| image.pixels.as_deref());
        let whole_image = [get_whole_region(pixels)];
        let regions = match change {
            ImageChange::Regions(regions) => regions.as_slice(),
            ImageChange::Whole => {
                tiles.clear();
                if saved.is_some_and(|saved| std::ptr::eq(saved, pixels) || saved == pixels) {
                    return;
                }
                &whole_image
            }
        };
        let saved = saved.filter(|saved| saved.has_same_layout(pixels));
        for origin in regions.iter().copied().flat_map(list_tiles) {
            let is_modified = saved.is_none_or(|saved| crop_tile(saved, origin) != crop_tile(pixels, origin));
            set_membership(tiles, origin, is_modified);
        }
    }
}

fn set_membership<T: Ord>(set: &mut BTreeSet<T>, value: T, is_member: bool) {
    if is_member {
        set.insert(value);
    } else {
        set.remove(&value);
    }
}
