//! Saving, opening, reloading and closing the workspace's document.

use std::path::Path;

use flowmat::scene::{Origin, Source};

use super::{CloseTarget, Workspace, create_default_camera, start_session};
use crate::document::{self, Document, FlowEditor, Item};
use crate::editor::close_dialog::CloseChoice;
use crate::editor::derived_assets::DerivedAssets;
use crate::editor::keys::Action;
use crate::editor::reloader::LoadResult;
use crate::editor::selection::Selection;
use crate::editor::tools::Tools;

impl Workspace {
    /// Saves the scene with the present view as its camera, under `new_path` if that is given. Returns
    /// whether it succeeded.
    pub fn save_document(&mut self, new_path: Option<&Path>) -> bool {
        self.finish_step();
        if self.camera != create_default_camera(self.session.document())
            && let Some(camera) = self.camera.to_scene_camera()
        {
            self.session.set_camera(camera);
        }
        if new_path.is_some() {
            self.baker.keep_bakes_of(self.session.saved_scene());
        }
        let outcome = match new_path {
            Some(path) => document::save_document_as(&mut self.session, path),
            None => document::save_document(&mut self.session),
        };
        match outcome {
            Ok(lines) if lines.is_empty() => self.messages.log_notice("nothing to save".into()),
            Ok(lines) => self.messages.log_notice(lines.join("\n")),
            Err(error) => {
                self.messages.log_error(error);
                return false;
            }
        }
        self.display_scene.invalidate();
        self.map_panel.invalidate();
        // The document may have become a scene file, or have new files to watch.
        self.reloader.watch_scene(self.session.document().source.clone());
        self.add_to_recent_files();
        true
    }

    /// Editing continues while `source` loads, so the close dialog appears only once it has loaded.
    pub fn open_scene(&mut self, source: Source) {
        self.opening_scene = Some(source.clone());
        self.reloader.open_scene(source.absolute());
    }

    pub fn is_confirming_close(&self) -> bool {
        self.pending_close.is_some()
    }

    /// Closes the document, or shows the close dialog if it has unsaved work.
    pub fn request_close(&mut self, target: CloseTarget) {
        self.painter.end_stroke();
        self.flow_editor.end_stroke();
        if matches!(target, CloseTarget::Quit) && self.flow_editor.is_solving() {
            return self.deferred_actions.push(Action::Quit);
        }
        self.finish_step();
        if self.session.has_unsaved_work() {
            self.pending_close = Some(target);
        } else {
            self.close_document(target);
        }
    }

    pub fn resolve_close(&mut self, choice: CloseChoice) {
        let Some(target) = self.pending_close.take() else { return };
        if choice == CloseChoice::Discard {
            self.session.discard_backup();
            self.close_document(target);
        } else if choice == CloseChoice::Save && self.save_document(None) {
            self.close_document(target);
        }
    }

    fn close_document(&mut self, target: CloseTarget) {
        self.baker.remove_unused_bakes(self.session.saved_scene());
        let document = match target {
            CloseTarget::Quit => return self.is_closed = true,
            CloseTarget::Open(document) => *document,
        };
        document.print_notes();
        let mut notes = document.report.notes.clone();
        self.reloader.watch_scene(document.source.clone());
        self.session = start_session(document, &self.data_directory, &self.waker, &mut notes);
        self.flow_editor = FlowEditor::new(self.waker.clone());
        self.camera = create_default_camera(self.session.document());
        self.selected_material = None;
        self.selection = Selection::default();
        self.tools = Tools::default();
        self.dialogs.discard_answer();
        self.importer.cancel_imports();
        self.deferred_actions.clear();
        self.finish_opening(notes);
    }

    pub(super) fn finish_opening(&mut self, notes: Vec<String>) {
        self.add_to_recent_files();
        // Its size is the first thing to correct.
        if self.session.document().origin == Origin::Heightmap {
            self.select_item(Item::Terrain);
        }
        self.finish_loading(notes);
    }

    /// Takes one document from the reloader, between undo steps. Returns whether there was one.
    pub fn receive_document(&mut self) -> bool {
        if !self.is_between_steps() {
            return false;
        }
        let Some(LoadResult { source, was_requested, document }) = self.reloader.try_receive() else {
            return false;
        };
        self.opening_scene.take_if(|_| was_requested);
        let is_same_scene = source == self.session.document().source;
        match document {
            _ if !is_same_scene && !was_requested => {}
            Err(error) if !is_same_scene => self.messages.log_error(error),
            // The last good scene stays on screen.
            Err(error) => self.messages.set_persistent_error(error),
            Ok(document) if !is_same_scene => self.request_close(CloseTarget::Open(Box::new(document))),
            // It was read during a save, and the reloader is already reading it again.
            Ok(document) if !document.report.is_current() => {}
            Ok(document) => self.reload_document(document),
        }
        true
    }

    fn reload_document(&mut self, loaded: Document) {
        let current = self.session.document();
        let previous_camera = current.scene.camera;
        let selected_name =
            self.selected_material.and_then(|id| Some(current.scene.materials.get(id)?.name.clone()));
        let mut notes = vec![];
        if current.report.notes != loaded.report.notes {
            loaded.print_notes();
            notes.clone_from(&loaded.report.notes);
        }
        document::reload_document(&mut self.session, loaded);
        let document = self.session.document();
        if document.scene.camera != previous_camera {
            self.camera = create_default_camera(document);
        }
        self.selected_material = selected_name.and_then(|name| document.scene.find_material(&name));
        self.finish_loading(notes);
    }

    fn finish_loading(&mut self, mut notes: Vec<String>) {
        notes.extend(self.flow_editor.follow_masks(&mut self.session));
        if !notes.is_empty() {
            self.show_notes(&notes);
        }
        self.messages.clear_persistent_error();
        self.derived_assets = DerivedAssets::new(self.session.saved_scene());
        self.display_scene.invalidate();
        self.map_panel.invalidate();
    }
}
