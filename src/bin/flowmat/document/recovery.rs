//! Restores the unsaved work that an ended process left in a backup directory.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use super::backup_directory::BackupDirectory;
use super::backup_format::Manifest;
use super::command::Command;
use super::linked_files::{default_mask_source, infer_link};
use super::model::{Document, get_solved_mask_key};
use super::path_spellings::PathSpellings;
use super::session::EditSession;
use crate::error::Result;
use flowmat::scene::{ChangeSet, Loader, Scene, Source, read_image};

#[derive(Default)]
pub struct RecoveryReport {
    pub is_restored: bool,
    /// One for each backup that was left in place.
    pub notes: Vec<String>,
}

/// Restores the newest backup of the document as the open undo step.
pub fn recover_unsaved_work(session: &mut EditSession) -> RecoveryReport {
    let mut report = RecoveryReport::default();
    for directory in
        BackupDirectory::find_orphans(session.autosave().backup_root(), &session.document().source)
    {
        let path = directory.path().display();
        if report.is_restored {
            report.notes.push(format!(
                "older unsaved work in {path} will be restored when this scene is next opened"
            ));
        } else if let Err(error) = restore_backup(session, directory.path()) {
            report.notes.push(format!("the unsaved work in {path} could not be restored: {error}"));
        } else {
            report.is_restored = true;
            session.autosave().use_directory(directory);
        }
    }
    report
}

/// If it fails, `session` is unchanged.
fn restore_backup(session: &mut EditSession, directory: &Path) -> Result<()> {
    let manifest = Manifest::read(directory)?;
    let mut restored = session.document().clone();
    let mut changes = ChangeSet::default();
    for image in &manifest.images {
        let source = Source::new(&image.source);
        let pixels = read_image(&Source::File(directory.join(&image.copy)))?;
        restored.assets.images.insert(source.clone(), Arc::new(pixels));
        changes.add_image(source);
    }
    if let Some(mut delta) = manifest.parse_scene_delta(directory)? {
        let mut spellings = PathSpellings::from_document(&restored);
        spellings.respell_scene(&mut delta.base);
        spellings.respell_scene(&mut delta.edited);
        changes.merge(delta.apply_delta(&mut restored.scene));
    }
    if manifest.version.is_none() {
        changes
            .materials
            .extend(manifest.material_changes.iter().filter_map(|change| change.apply(&mut restored.scene)));
    }

    // The edits may refer to files that the saved scene does not.
    let mut new_images = HashMap::new();
    for source in restored.scene.textures().map(|texture| &texture.source) {
        if !restored.assets.images.contains_key(source) {
            new_images.insert(source.clone(), (source.fingerprint(), Arc::new(read_image(source)?)));
        }
    }
    for (source, (_, pixels)) in &new_images {
        restored.assets.images.insert(source.clone(), pixels.clone());
    }
    let objects =
        restored.scene.objects.values().filter(|object| !restored.assets.meshes.contains_key(&object.mesh));
    let new_meshes = Loader::default()
        .load_assets(&Scene { objects: objects.cloned().collect(), ..Scene::default() })?
        .meshes;
    changes.meshes.extend(new_meshes.keys().cloned());
    restored.assets.meshes.extend(new_meshes);
    if manifest.version.is_none() {
        link_version_1_masks(&mut restored, &mut changes);
    }

    for (source, (fingerprint, pixels)) in new_images {
        session.load_image(source, pixels, fingerprint);
    }
    for image in manifest.images {
        session.set_base_fingerprint(&Source::new(&image.source), image.resolve_base_fingerprint());
    }
    session.execute(Command::from_changes(&restored, &changes));
    Ok(())
}

/// Version 1 related a mask to its map by name, and backed it up only together with its solution.
fn link_version_1_masks(document: &mut Document, changes: &mut ChangeSet) {
    let maps: Vec<Source> = document.flow_maps().map(|map| map.file.source.clone()).collect();
    for map in maps {
        let mask = default_mask_source(&map);
        if !changes.images.contains_key(&mask) {
            continue;
        }
        let solved_mask = document.assets.images[&mask].clone();
        document.assets.images.insert(get_solved_mask_key(&map), solved_mask);
        changes.add_image(get_solved_mask_key(&map));
        let link = infer_link(&document.scene, &document.source, &map);
        document.scene.set_flow_map_link(link);
        changes.settings = true;
    }
}
