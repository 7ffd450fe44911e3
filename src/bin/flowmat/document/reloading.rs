//! Merges a new load of the document's files with the unsaved work.

use std::collections::BTreeSet;

use super::model::{Document, get_solved_mask_key};
use super::path_spellings::PathSpellings;
use super::save_state::SaveState;
use super::scene_delta::{SceneDelta, have_equal_contents};
use super::session::EditSession;
use flowmat::scene::{ChangeSet, Source};

/// Replaces the document with `loaded`, and repeats the unsaved work on it. The undo stack is kept unless
/// the scene or an image has changed. No undo step may be open.
pub fn reload_document(session: &mut EditSession, mut loaded: Document) {
    let current = session.document();
    PathSpellings::from_document(current).respell_document(&mut loaded);
    let current_state = session.save_state();
    let is_scene_unchanged = have_equal_contents(&loaded.scene, current_state.saved_scene());
    if is_scene_unchanged {
        // The undo stack refers to the present ids.
        loaded.scene.clone_from(current_state.saved_scene());
    }
    let mut save_state = SaveState::from_document(&loaded);
    if is_scene_unchanged {
        loaded.scene.clone_from(&current.scene);
    } else if current_state.is_scene_modified() {
        SceneDelta::new(current_state.saved_scene(), &current.scene).apply_delta(&mut loaded.scene);
    }

    let stale_images = find_stale_images(session, &loaded);
    let keeps_history = is_scene_unchanged && stale_images.is_empty();
    let used_images = list_used_images(&loaded);
    let mut changes = ChangeSet { settings: true, ..ChangeSet::default() };
    for (source, pixels) in &current.assets.images {
        let is_modified = current_state.is_image_modified(source);
        if stale_images.contains(source) || !(keeps_history || is_modified || used_images.contains(source)) {
            continue;
        }
        loaded.assets.images.insert(source.clone(), pixels.clone());
        let loaded_image = save_state.images.remove(source);
        let Some(mut saved_image) = current_state.images.get(source).cloned() else {
            changes.add_image(source.clone());
            continue;
        };
        // The file was rewritten with the same pixels. Unsaved edits stay based on the earlier version.
        if let Some(loaded_image) = loaded_image
            && loaded_image.fingerprint != saved_image.fingerprint
            && !is_modified
        {
            saved_image = loaded_image;
        }
        save_state.images.insert(source.clone(), saved_image);
        if is_modified {
            changes.add_image(source.clone());
        }
    }
    for (source, mesh) in &current.assets.meshes {
        let is_used = || loaded.scene.objects.values().any(|object| object.mesh == *source);
        if !loaded.assets.meshes.contains_key(source) && (keeps_history || is_used()) {
            loaded.assets.meshes.insert(source.clone(), mesh.clone());
        }
    }
    if current_state.is_scene_modified() {
        changes
            .materials
            .extend(loaded.scene.materials.ids().chain(save_state.saved_scene().materials.ids()));
        changes.objects.extend(loaded.scene.objects.ids().chain(save_state.saved_scene().objects.ids()));
    }
    save_state.record_changes(&loaded, &changes);

    if !keeps_history {
        session.clear_history();
    }
    session.replace_document(loaded, save_state);
}

/// The images without unsaved edits whose file has other pixels now.
fn find_stale_images(session: &EditSession, loaded: &Document) -> BTreeSet<Source> {
    let images = &session.document().assets.images;
    let mut stale_images = BTreeSet::new();
    for (source, pixels) in loaded.assets.images.iter().filter(|(source, _)| source.path().is_some()) {
        let saved_image = session.save_state().images.get(source);
        let is_same_version = saved_image.is_some_and(|saved| {
            loaded.report.files.get(source).is_some_and(|file| file.to_string() == saved.fingerprint)
        });
        if !is_same_version
            && !session.save_state().is_image_modified(source)
            && images.get(source).is_some_and(|current| current != pixels)
        {
            stale_images.insert(source.clone());
            // A solved mask describes one version of its map.
            stale_images.insert(get_solved_mask_key(source));
        }
    }
    stale_images
}

/// The textures of `document`, and the masks of its flow maps.
fn list_used_images(document: &Document) -> BTreeSet<Source> {
    let mut sources = BTreeSet::new();
    for texture in document.scene.textures() {
        sources.insert(texture.source.clone());
        sources.insert(get_solved_mask_key(&texture.source));
    }
    sources.extend(document.scene.flow_maps.iter().filter_map(|link| link.mask.clone()));
    sources
}
