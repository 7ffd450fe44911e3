//! Writes the unsaved work to its files, all of them or none.

use std::collections::BTreeSet;
use std::path::Path;

use super::linked_files::{copy_bake_chunks, embed_mask, read_embedded_mask};
use super::model::{Document, get_solved_mask_key};
use super::paint_layer::get_strokes;
use super::save_state::{SaveState, SavedImage};
use super::session::EditSession;
use crate::error::{AppError, Result};
use crate::output::{Overwrite, Transaction, embed_digest, encode_pixels, is_unmodified, parent_directory};
use flowmat::bake::Mask;
use flowmat::scene::{FlowMapLink, Origin, Scene, Source};

/// Saves the document, which is a scene file afterwards. No undo step may be open. Returns one line for
/// each file that was written. If it fails, no file has changed.
pub fn save_document(session: &mut EditSession) -> Result<Vec<String>> {
    write_document(session, None)
}

/// Like [`save_document`], but the scene goes to `path`, which replaces any file of that name. The previous
/// scene file stays as it is.
pub fn save_document_as(session: &mut EditSession, path: &Path) -> Result<Vec<String>> {
    let target = Source::File(path.into()).absolute();
    let document = session.document();
    if document.origin == Origin::SceneFile && document.source.is_same_file(&target) {
        return save_document(session);
    }
    write_document(session, Some(target))
}

fn write_document(session: &mut EditSession, new_source: Option<Source>) -> Result<Vec<String>> {
    let save_state = session.save_state();
    let mut plan = SavePlan::new(session.document().clone(), save_state);
    if let Some(new_source) = &new_source {
        plan.document.source = new_source.clone();
    }
    plan.relocate_images(save_state)?;

    let mut transaction = Transaction::new();
    plan.write_images(&mut transaction)?;
    if new_source.is_some() {
        plan.write_scene_copy(&mut transaction, session.document(), save_state.saved_scene())?;
    } else {
        plan.write_scene(&mut transaction, save_state.saved_scene())?;
    }
    transaction.commit()?;

    let mut saved_images = save_state.images.clone();
    for (source, pixels) in &plan.document.assets.images {
        if plan.images.contains(source) || source.path().is_none() {
            let saved_image = SavedImage::new(pixels.clone(), source.fingerprint());
            saved_images.insert(source.clone(), SavedImage { is_own_output: true, ..saved_image });
        }
    }
    // The commands on the undo stack refer to images by their previous names.
    if !plan.relocated_images.is_empty() {
        session.clear_history();
    }
    let save_state = SaveState::new(plan.document.scene.clone(), saved_images);
    session.replace_document(plan.document, save_state);
    Ok(plan.messages)
}

struct SavePlan {
    /// The document as it will be after the save.
    document: Document,
    /// The image files to write.
    images: BTreeSet<Source>,
    /// The subset of `images` that replaces a file which must not be overwritten.
    relocated_images: BTreeSet<Source>,
    messages: Vec<String>,
}

impl SavePlan {
    fn new(document: Document, save_state: &SaveState) -> Self {
        let mut images: BTreeSet<Source> = save_state.modified_images().cloned().collect();
        for source in document.assets.images.keys() {
            if images.remove(&get_solved_mask_key(source)) {
                images.insert(source.clone());
            }
        }
        Self { document, images, relocated_images: BTreeSet::new(), messages: vec![] }
    }

    /// Gives new names to the images whose file must not be overwritten.
    fn relocate_images(&mut self, save_state: &SaveState) -> Result<()> {
        let mut sources: Vec<Source> = self.images.iter().cloned().collect();
        // Flow maps come first, because one that is relocated takes its mask along.
        sources.sort_by_cached_key(|source| self.document.scene.find_flow_map_link(source).is_none());
        for source in sources {
            if !self.images.contains(&source) {
                continue;
            }
            let Some(reason) = find_overwrite_hazard(&self.document, save_state, &source)? else { continue };
            let extension = if self.document.assets.images[&source].is_float() { "exr" } else { "png" };
            let new_source = self.document.find_unused_source(&source, "-painted", extension);
            self.relocate_flow_map_link(&source, &new_source);
            self.relocate_image(&source, &new_source);
            self.messages.push(format!("{source} {reason}, so the painting was saved as {new_source}"));
        }
        Ok(())
    }

    /// The original map keeps its mask file, and the relocated map gets a copy.
    fn relocate_flow_map_link(&mut self, map: &Source, new_map: &Source) {
        let images = &mut self.document.assets.images;
        if let Some(solved_mask) = images.remove(&get_solved_mask_key(map)) {
            images.insert(get_solved_mask_key(new_map), solved_mask);
        }
        let Some(link) = self.document.scene.find_flow_map_link(map).cloned() else { return };
        self.document.scene.flow_maps.retain(|other| *other != link);
        self.document.scene.set_flow_map_link(FlowMapLink { flow_map: new_map.clone(), ..link.clone() });
        if let Some(mask) = link.mask.filter(|mask| self.document.assets.images.contains_key(mask)) {
            let new_mask = self.document.find_unused_source(new_map, ".mask", "png");
            self.relocate_image(&mask, &new_mask);
            self.relocated_images.remove(&new_mask);
        }
    }

    fn relocate_image(&mut self, source: &Source, new_source: &Source) {
        let Document { scene, assets, .. } = &mut self.document;
        if let Some(pixels) = assets.images.remove(source) {
            assets.images.insert(new_source.clone(), pixels);
        }
        for material in scene.materials.values_mut() {
            for texture in material.textures.values_mut().filter(|texture| texture.source == *source) {
                texture.source = new_source.clone();
                texture.swizzle = Default::default();
            }
        }
        for link in &mut scene.flow_maps {
            for linked in [&mut link.mask, &mut link.land].into_iter().flatten() {
                if linked.is_same_file(source) {
                    *linked = new_source.clone();
                }
            }
        }
        self.images.remove(source);
        self.images.insert(new_source.clone());
        self.relocated_images.insert(new_source.clone());
    }

    fn write_images(&mut self, transaction: &mut Transaction) -> Result<()> {
        let images = &self.document.assets.images;
        for source in &self.images {
            let Some(path) = source.path() else { continue };
            let mut bytes = copy_bake_chunks(encode_pixels(path, &images[source])?, source);
            // A mask that no link refers to is only a guess, unless the map embeds it already.
            if let Some(solved_mask) = images.get(&get_solved_mask_key(source))
                && (self.document.scene.find_flow_map_link(source).is_some_and(|link| link.mask.is_some())
                    || read_embedded_mask(source, solved_mask.size()).is_some())
            {
                bytes = embed_mask(bytes, &Mask::from_pixels(solved_mask));
            }
            // A bake may replace a map that has a digest. It finds the scenes beside the map, and repeats their painting.
            let scene_path =
                self.document.source.path().filter(|_| self.document.origin == Origin::SceneFile);
            if !get_strokes(&self.document.scene, source).is_empty()
                && scene_path.is_some_and(|scene_path| is_in_same_directory(scene_path, path))
                && is_unmodified(path)
            {
                bytes = embed_digest(path, &bytes).unwrap_or(bytes);
            }
            transaction.write(path, &bytes, Overwrite::Always)?;
            if !self.relocated_images.contains(source) {
                self.messages.push(format!("saved {source}"));
            }
        }
        Ok(())
    }

    fn write_scene(&mut self, transaction: &mut Transaction, saved_scene: &Scene) -> Result<()> {
        let document = &mut self.document;
        let existing_path = document.source.path().filter(|_| document.origin == Origin::SceneFile);
        let Some(path) = existing_path.map(Path::to_owned) else {
            document.source = document.find_unused_source(&document.source, "", "toml");
            document.origin = Origin::SceneFile;
            document.inferred_links.clear();
            let path = document.source.path().map_or_default(Path::to_owned);
            return self.write_new_scene(transaction, &path);
        };
        if !path.exists() {
            // Another program has removed or renamed the file since it was read.
            document.inferred_links.clear();
            return self.write_new_scene(transaction, &path);
        }
        if self.images.is_empty() && document.scene == *saved_scene {
            return Ok(());
        }
        // Links that were inferred from file names are written now, so that they survive renaming.
        let mut scene_in_file = saved_scene.clone();
        scene_in_file.flow_maps.retain(|link| !document.inferred_links.contains(&link.flow_map));
        document.inferred_links.clear();
        if document.scene == scene_in_file {
            return Ok(());
        }
        // Only the edits are applied to the present text, so changes by other programs are kept.
        let text = document.source.read_text()?;
        self.write_scene_edits(transaction, &path, &text, scene_in_file, Overwrite::Always)
    }

    /// Writes the scene to its new source, with the comments of the scene file of `original`.
    fn write_scene_copy(
        &mut self,
        transaction: &mut Transaction,
        original: &Document,
        saved_scene: &Scene,
    ) -> Result<()> {
        let document = &mut self.document;
        let path = document.source.path().map_or_default(Path::to_owned);
        let mut scene_in_file = saved_scene.clone();
        scene_in_file.flow_maps.retain(|link| !document.inferred_links.contains(&link.flow_map));
        document.inferred_links.clear();
        document.origin = Origin::SceneFile;
        let scene = document.scene.clone();
        let text = relocate_scene_text(original, &scene_in_file, document);
        let text = text.unwrap_or_else(|| scene.to_toml(parent_directory(&path)));
        self.write_scene_edits(transaction, &path, &text, scene, Overwrite::Always)
    }

    fn write_new_scene(&mut self, transaction: &mut Transaction, path: &Path) -> Result<()> {
        let scene = self.document.scene.clone();
        let text = scene.to_toml(parent_directory(path));
        self.write_scene_edits(transaction, path, &text, scene, Overwrite::Never)
    }

    /// Writes `text`, which describes `scene_in_text`, with the document's differences from that applied.
    fn write_scene_edits(
        &mut self,
        transaction: &mut Transaction,
        path: &Path,
        text: &str,
        mut scene_in_text: Scene,
        overwrite: Overwrite,
    ) -> Result<()> {
        // Without the key, a load infers a float map's midpoint from its texels, which painting changes.
        // NaN differs from every midpoint, so the key is written.
        for (id, material) in self.document.scene.materials.iter() {
            if let Some(map) = self.document.flow_map(material)
                && map.pixels.is_float()
                && self.images.contains(&map.file.source)
                && let Some(flow) =
                    scene_in_text.materials.get_mut(id).and_then(|old| old.material.flow_mut())
            {
                flow.flow_midpoint = f32::NAN;
            }
        }
        let text = self.document.scene.update_toml(text, &scene_in_text, parent_directory(path));
        let text = text.map_err(|cause| AppError::write(path, std::io::Error::other(cause)))?;
        self.messages.push(format!("saved {}", path.display()));
        transaction.write(path, text.as_bytes(), overwrite)
    }
}

/// The text of `original`, which describes `scene_in_file`, edited to describe `copy` from the directory of
/// `copy`. Returns `None` if there is no such text, or it cannot be read from there.
fn relocate_scene_text(original: &Document, scene_in_file: &Scene, copy: &Document) -> Option<String> {
    if original.origin != Origin::SceneFile {
        return None;
    }
    let text = original.source.read_text().ok()?;
    // The edited text of a built-in scene could not refer to files on disk.
    let is_built_in = original.source.path().is_none();
    let text = if is_built_in {
        text
    } else {
        copy.scene.update_toml(&text, scene_in_file, &original.get_directory()).ok()?
    };
    // Read from the new directory, the text has the wrong paths, and differs in nothing else.
    let misread_scene = Scene::from_toml(&text, &copy.source).ok()?;
    let directory = copy.get_directory();
    let text = Scene::from_toml(&text, &original.source)
        .ok()?
        .update_toml(&text, &misread_scene, &directory)
        .ok()?;
    if is_built_in { copy.scene.update_toml(&text, scene_in_file, &directory).ok() } else { Some(text) }
}

/// Why overwriting the file of the image `source` could lose data, as the predicate of a sentence.
fn find_overwrite_hazard(
    document: &Document,
    save_state: &SaveState,
    source: &Source,
) -> Result<Option<&'static str>> {
    let Some(path) = source.path() else { return Ok(Some("is built in")) };
    if !path.exists() {
        return Ok(None);
    }
    let Some(saved_image) = save_state.images.get(source).filter(|image| image.is_current(source)) else {
        return Ok(Some("was changed by another program"));
    };
    if document
        .scene
        .textures()
        .any(|texture| texture.source == *source && texture.swizzle != Default::default())
    {
        return Ok(Some("is read with a swizzle"));
    }
    let is_lossless = match source.extension().as_str() {
        _ if saved_image.is_own_output => true,
        "png" => source.read_header()?.starts_with(crate::output::PNG_SIGNATURE),
        "tga" => document.assets.images[source].is_coarse(),
        _ => false,
    };
    Ok((!is_lossless).then_some("is in a format that may be lossy or hold more than flowmat writes"))
}

fn is_in_same_directory(first: &Path, second: &Path) -> bool {
    parent_directory(first).canonicalize().ok() == parent_directory(second).canonicalize().ok()
}
