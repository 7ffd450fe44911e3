//! The contents of a backup directory: a JSON manifest, and a copy of each modified image.

use std::collections::BTreeSet;
use std::hash::Hasher;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use twox_hash::XxHash64;

use super::backup_directory::{MANIFEST_NAME, create_backup_name};
use super::backup_version_1::MaterialChange;
use super::model::{Document, get_solved_mask_key};
use super::save_state::SaveState;
use super::scene_delta::SceneDelta;
use crate::error::{AppError, Result};
use crate::output::{Overwrite, Transaction, encode_pixels};
use flowmat::material::Pixels;
use flowmat::scene::{FileFingerprint, Problem, Scene, Source, read_image};

const VERSION: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    /// Absent in version 1.
    pub version: Option<u32>,
    /// Version 1 only.
    #[serde(default, rename = "changes", skip_serializing)]
    pub material_changes: Vec<MaterialChange>,
    /// Absent if only images are modified.
    scene: Option<SceneRecord>,
    pub images: Vec<ImageRecord>,
}

/// A [`SceneDelta`] whose scenes are the text of scene files in the root directory.
#[derive(Serialize, Deserialize)]
struct SceneRecord {
    base: String,
    edited: String,
    material_origins: Vec<Option<usize>>,
    object_origins: Vec<Option<usize>>,
}

#[derive(Serialize, Deserialize)]
pub struct ImageRecord {
    pub source: String,
    /// The version of the file `source` that the edits are based on.
    #[serde(rename = "stamp")]
    fingerprint: String,
    /// The hash of that version's pixels. Absent in version 1, and if they are unknown.
    base_hash: Option<u64>,
    /// The name of the copy in the backup directory.
    pub copy: String,
}

impl ImageRecord {
    /// The fingerprint of the version that the edits are based on. It is the file's current one if only
    /// the file's time, permissions or inode have changed.
    pub fn resolve_base_fingerprint(&self) -> String {
        let source = Source::new(&self.source);
        let current_fingerprint = source.fingerprint().to_string();
        if let Some(base_hash) = self.base_hash
            && current_fingerprint != self.fingerprint
            && read_image(&source).is_ok_and(|pixels| hash_pixels(&pixels) == base_hash)
        {
            return current_fingerprint;
        }
        self.fingerprint.clone()
    }
}

fn hash_pixels(pixels: &Pixels) -> u64 {
    let mut hasher = XxHash64::with_seed(pixels.size().x.into());
    hasher.write(pixels.decompressed().bytes());
    hasher.finish()
}

impl Manifest {
    pub fn read(directory: &Path) -> Result<Self> {
        let source = Source::File(directory.join(MANIFEST_NAME));
        let invalid = |message: String| Problem::Invalid(message).in_file(&source);
        let manifest: Self =
            serde_json::from_slice(&source.read()?).map_err(|cause| invalid(cause.to_string()))?;
        if let Some(version) = manifest.version.filter(|&version| version > VERSION) {
            return Err(invalid(format!("`version` is {version}; expected at most {VERSION}")).into());
        }
        Ok(manifest)
    }

    /// The paths in the scenes are absolute, with symbolic links to directories resolved.
    pub fn parse_scene_delta(&self, directory: &Path) -> Result<Option<SceneDelta>> {
        let Some(record) = &self.scene else { return Ok(None) };
        let source = Source::File(get_root_directory(directory).join(MANIFEST_NAME));
        Ok(Some(SceneDelta {
            base: Scene::from_toml(&record.base, &source)?,
            edited: Scene::from_toml(&record.edited, &source)?,
            material_origins: record.material_origins.clone(),
            object_origins: record.object_origins.clone(),
        }))
    }
}

fn get_root_directory(directory: &Path) -> PathBuf {
    directory.ancestors().last().unwrap_or(directory).to_owned()
}

/// Writes the unsaved work of `document` into `directory`. The copies of `current_images` are there
/// already. Returns the images that the backup now holds.
pub fn write_backup(
    directory: &Path,
    document: &Document,
    save_state: &SaveState,
    current_images: &BTreeSet<Source>,
) -> Result<BTreeSet<Source>> {
    let sources = list_backup_images(document, save_state);
    let mut transaction = Transaction::new();
    let mut images = vec![];
    for source in &sources {
        let pixels = &document.assets.images[source];
        let copy =
            format!("{}.{}", create_backup_name(source), if pixels.is_float() { "exr" } else { "png" });
        if !current_images.contains(source) {
            let path = directory.join(&copy);
            transaction.write(&path, &encode_pixels(&path, pixels)?, Overwrite::Always)?;
        }
        let saved_image = save_state.images.get(source);
        let fingerprint = saved_image
            .map_or_else(|| FileFingerprint::default().to_string(), |image| image.fingerprint.clone());
        let base_pixels =
            saved_image.filter(|image| !image.has_conflict).and_then(|image| image.pixels.as_deref());
        let base_hash = base_pixels.map(hash_pixels);
        images.push(ImageRecord { source: source.to_string(), fingerprint, base_hash, copy });
    }
    let scene = save_state.is_scene_modified().then(|| {
        let delta = SceneDelta::new(save_state.saved_scene(), &document.scene);
        let root = get_root_directory(directory);
        SceneRecord {
            base: delta.base.to_toml(&root),
            edited: delta.edited.to_toml(&root),
            material_origins: delta.material_origins,
            object_origins: delta.object_origins,
        }
    });
    let path = directory.join(MANIFEST_NAME);
    let manifest = Manifest { version: Some(VERSION), material_changes: vec![], scene, images };
    let json = serde_json::to_vec(&manifest).map_err(|cause| AppError::write(&path, cause.into()))?;
    // The manifest is last, so that it never names a copy that does not exist.
    transaction.write(&path, &json, Overwrite::Always)?;
    transaction.commit()?;
    Ok(sources)
}

/// The modified images, and the solved mask of each map whose mask is modified: a solve that was still
/// running is repeated from it.
fn list_backup_images(document: &Document, save_state: &SaveState) -> BTreeSet<Source> {
    let mut sources: BTreeSet<Source> = save_state.modified_images().cloned().collect();
    for map in document.flow_maps() {
        let link = document.scene.find_flow_map_link(&map.file.source);
        let solved_mask = get_solved_mask_key(&map.file.source);
        if link.and_then(|link| link.mask.as_ref()).is_some_and(|mask| sources.contains(mask))
            && document.assets.images.contains_key(&solved_mask)
        {
            sources.insert(solved_mask);
        }
    }
    sources
}
