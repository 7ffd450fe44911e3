//! A document that is being edited.

use std::path::PathBuf;
use std::sync::Arc;

use super::autosave::{Autosave, Waker};
use super::command::{Command, SceneSettings};
use super::history::History;
use super::model::{Document, create_revision};
use super::save_state::{SaveState, SavedImage};
use super::tiles::coalesce_regions;
use flowmat::material::Pixels;
use flowmat::scene::{Assets, Camera, ChangeSet, FileFingerprint, ImageChange, Scene, Source};

/// Executes commands on a document, and distributes their change sets.
pub struct EditSession {
    document: Document,
    history: History,
    save_state: SaveState,
    autosave: Autosave,
    /// The changes that [`take_changes`](Self::take_changes) has not returned yet.
    pending_changes: ChangeSet,
    revision: u64,
}

impl EditSession {
    /// Backups go to a directory under `backup_root`.
    pub fn new(document: Document, backup_root: PathBuf, waker: Waker) -> Self {
        let save_state = SaveState::from_document(&document);
        Self {
            autosave: Autosave::start(backup_root, waker, &document, &save_state),
            document,
            history: History::default(),
            save_state,
            pending_changes: ChangeSet::default(),
            revision: create_revision(),
        }
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    pub(super) fn save_state(&self) -> &SaveState {
        &self.save_state
    }

    pub(super) fn autosave(&self) -> &Autosave {
        &self.autosave
    }

    pub fn has_unsaved_work(&self) -> bool {
        self.save_state.has_unsaved_work()
    }

    /// Changes whenever an undo step ends or is undone, and when the document is replaced.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    pub fn can_undo(&self) -> bool {
        self.history.can_undo()
    }

    pub fn can_redo(&self) -> bool {
        self.history.can_redo()
    }

    /// Whether commands were executed since the last commit.
    pub fn has_open_step(&self) -> bool {
        self.history.has_open_step()
    }

    /// The changes since the last call, for the scene instance.
    pub fn take_changes(&mut self) -> ChangeSet {
        let mut changes = std::mem::take(&mut self.pending_changes);
        for change in changes.images.values_mut() {
            if let ImageChange::Regions(regions) = change {
                coalesce_regions(regions);
            }
        }
        changes
    }

    /// Applies `commands` in order, as part of the open undo step.
    pub fn execute(&mut self, commands: impl IntoIterator<Item = Command>) {
        let mut changes = ChangeSet::default();
        for mut command in commands {
            if !command.is_no_op(&self.document) {
                changes.merge(command.apply(&mut self.document));
                self.history.record(command);
            }
        }
        self.publish_changes(changes);
    }

    /// Closes the open undo step and backs it up.
    pub fn commit(&mut self) {
        if self.has_open_step() {
            self.history.commit(&self.document);
            self.end_revision();
        }
    }

    /// Reverts the open undo step.
    pub fn cancel(&mut self) {
        let changes = self.history.cancel(&mut self.document);
        self.publish_changes(changes);
        self.end_revision();
    }

    /// Stores the view outside the undo stack, since moving the view is not an edit.
    pub fn set_camera(&mut self, camera: Camera) {
        let settings =
            SceneSettings { camera: Some(camera), ..SceneSettings::from_scene(&self.document.scene) };
        let changes = Command::Settings(Box::new(settings)).apply(&mut self.document);
        self.publish_changes(changes);
    }

    /// Returns `false` if there is no step to undo.
    pub fn undo(&mut self) -> bool {
        self.step_history(History::undo)
    }

    /// Returns `false` if there is no step to redo.
    pub fn redo(&mut self) -> bool {
        self.step_history(History::redo)
    }

    fn step_history(&mut self, step: fn(&mut History, &mut Document) -> Option<ChangeSet>) -> bool {
        self.commit();
        let Some(changes) = step(&mut self.history, &mut self.document) else { return false };
        self.publish_changes(changes);
        self.end_revision();
        true
    }

    /// Changes what is drawn for the terrain, the rivers or the sky. That follows from the scene, so it is no edit.
    pub fn modify_derived_assets<Output>(
        &mut self,
        modify: impl FnOnce(&Scene, &mut Assets) -> Output,
    ) -> Output {
        self.pending_changes.terrain = true;
        self.pending_changes.settings = true;
        self.pending_changes.rivers.extend(self.document.scene.rivers.ids());
        modify(&self.document.scene, &mut self.document.assets)
    }

    /// The scene as its file has it.
    pub fn saved_scene(&self) -> &Scene {
        self.save_state.saved_scene()
    }

    /// Deletes the backup. Only a later edit creates another.
    pub fn discard_backup(&self) {
        self.autosave.discard_backup();
    }

    /// Adds an unmodified image, outside the undo stack. `fingerprint` is that of its file, if it has one.
    /// No command in the history may refer to a previous image of the same `source`.
    pub(super) fn load_image(&mut self, source: Source, pixels: Arc<Pixels>, fingerprint: FileFingerprint) {
        self.save_state.images.insert(source.clone(), SavedImage::new(pixels.clone(), fingerprint));
        let changes = Command::Image(source, Some(pixels)).apply(&mut self.document);
        self.save_state.record_changes(&self.document, &changes);
        self.pending_changes.merge(changes);
        self.autosave.replace_replica(&self.document, &self.save_state);
    }

    /// Gives the image `source` an equal `copy` of its pixels, if it still has `original`. This is not an edit.
    pub(super) fn replace_image_storage(
        &mut self,
        source: &Source,
        original: &Arc<Pixels>,
        copy: Arc<Pixels>,
    ) {
        if let Some(image) =
            self.document.assets.images.get_mut(source).filter(|image| Arc::ptr_eq(image, original))
        {
            *image = copy;
        }
    }

    /// Sets the version of the file `source` that the unsaved edits to its image are based on. A save does
    /// not overwrite any other version.
    pub(super) fn set_base_fingerprint(&mut self, source: &Source, base_fingerprint: String) {
        let saved_image = self.save_state.images.remove(source);
        let has_conflict = base_fingerprint != source.fingerprint().to_string();
        let pixels = saved_image.and_then(|image| image.pixels);
        let saved_image =
            SavedImage { pixels, fingerprint: base_fingerprint, is_own_output: false, has_conflict };
        self.save_state.images.insert(source.clone(), saved_image);
        self.autosave.replace_replica(&self.document, &self.save_state);
    }

    /// Replaces the document after a save or a reload. The scene instance must then be synchronized.
    pub(super) fn replace_document(&mut self, document: Document, save_state: SaveState) {
        self.document = document;
        self.save_state = save_state;
        self.autosave.replace_replica(&self.document, &self.save_state);
        self.end_revision();
    }

    fn end_revision(&mut self) {
        self.revision = create_revision();
        self.autosave.request_backup();
    }

    pub(super) fn clear_history(&mut self) {
        self.history = History::default();
    }

    fn publish_changes(&mut self, changes: ChangeSet) {
        if changes.is_empty() {
            return;
        }
        self.save_state.record_changes(&self.document, &changes);
        self.autosave.record_changes(&self.document, &changes);
        self.pending_changes.merge(changes);
    }
}
