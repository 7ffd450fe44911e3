//! The state of the window that is independent of the GPU, and the actions on it.

mod actions;
mod files;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::Vec3;

use super::baker::Baker;
use super::derived_assets::DerivedAssets;
use super::display_scene::{DisplayScene, OverlayOptions};
use super::exporter::Exporter;
use super::file_dialogs::{DialogBackend, FileDialogs};
use super::importer::Importer;
use super::jobs::Progress;
use super::keys::{self, Action};
use super::layout::Panel;
use super::live_overlay::LiveOverlay;
use super::map_panel::MapPanel;
use super::messages::Messages;
use super::painter::{PaintOutcome, Painter};
use super::picking::round_position;
use super::playback::Playback;
use super::preferences::PreferenceStore;
use super::reloader::Reloader;
use super::selection::Selection;
use super::tools::{SceneTool, Tools};
use crate::diagram::{Diagram, Legend};
use crate::document::{self, Document, EditError, EditSession, FlowEditor, Item, Waker};
use crate::host::camera::OrbitCamera;
use crate::host::gpu::GpuOptions;
use flowmat::scene::{Loader, Scene, SceneMaterialId, Source};

/// What follows once the present document is closed.
pub enum CloseTarget {
    Quit,
    Open(Box<Document>),
}

/// What a workspace needs from its surroundings.
pub struct Services {
    pub gpu_options: GpuOptions,
    /// Holds the backups and the preferences.
    pub data_directory: PathBuf,
    pub dialog_backend: DialogBackend,
    pub waker: Waker,
}

pub struct Workspace {
    pub session: EditSession,
    pub flow_editor: FlowEditor,
    pub display_scene: DisplayScene,
    pub live_overlay: LiveOverlay,
    pub camera: OrbitCamera,
    pub playback: Playback,
    pub painter: Painter,
    pub map_panel: MapPanel,
    pub exporter: Exporter,
    pub importer: Importer,
    pub baker: Baker,
    pub derived_assets: DerivedAssets,
    pub dialogs: FileDialogs,
    pub preferences: PreferenceStore,
    pub selection: Selection,
    pub tools: Tools,
    /// The panel that the next frame brings to the front.
    pub requested_panel: Option<Panel>,
    /// The panel whose name field takes the keyboard in the next frame.
    pub renaming_panel: Option<Panel>,
    pub messages: Messages,
    pub diagram: Option<Diagram>,
    pub is_help_visible: bool,
    pub is_panel_visible: bool,
    pub is_statistics_visible: bool,
    /// A drag is one undo step, which stays open until the button is released.
    pub is_pointer_down: bool,
    pub is_closed: bool,
    selected_material: Option<SceneMaterialId>,
    /// Actions that wait for the solver.
    deferred_actions: Vec<Action>,
    /// Set while the close dialog is shown.
    pending_close: Option<CloseTarget>,
    /// The scene that is being read to replace this one.
    opening_scene: Option<Source>,
    reloader: Reloader,
    data_directory: PathBuf,
    pub waker: Waker,
}

/// Starts a session on `document`, restores its backup, and appends what the user should know to `notes`.
fn start_session(
    document: Document,
    data_directory: &Path,
    waker: &Waker,
    notes: &mut Vec<String>,
) -> EditSession {
    let mut session = EditSession::new(document, document::get_backup_root(data_directory), waker.clone());
    let report = document::recover_unsaved_work(&mut session);
    if report.is_restored {
        let modifier = keys::get_command_key_name(egui::os::OperatingSystem::from_target_os());
        notes.push(format!("restored unsaved work; {modifier}+S saves it, and {modifier}+Z undoes it"));
    }
    notes.extend(report.notes);
    session
}

fn create_default_camera(document: &Document) -> OrbitCamera {
    OrbitCamera::from_scene(&document.scene, &document.assets)
}

/// The live water's material, or the first that takes a flow map, or else the first material.
fn find_default_material(scene: &Scene) -> Option<SceneMaterialId> {
    let live_material = scene.find_live_water_material();
    let flow_material = scene.materials.iter().find(|(_, material)| material.material.flow().is_some());
    live_material.or(flow_material.map(|(id, _)| id)).or(scene.materials.ids().next())
}

impl Workspace {
    /// `loader` has just loaded `document`.
    pub fn new(document: Document, loader: Loader, services: Services) -> Self {
        let Services { gpu_options, data_directory, dialog_backend, waker } = services;
        let reloader = Reloader::new(loader, &document, waker.clone());
        let mut notes = document.report.notes.clone();
        let session = start_session(document, &data_directory, &waker, &mut notes);
        let mut workspace = Self {
            camera: create_default_camera(session.document()),
            derived_assets: DerivedAssets::new(session.saved_scene()),
            session,
            flow_editor: FlowEditor::new(waker.clone()),
            display_scene: DisplayScene::default(),
            live_overlay: LiveOverlay::default(),
            playback: Playback::default(),
            painter: Painter::default(),
            map_panel: MapPanel::default(),
            baker: Baker::new(gpu_options.clone()),
            exporter: Exporter::new(gpu_options),
            importer: Importer::default(),
            dialogs: FileDialogs::new(dialog_backend, waker.clone()),
            preferences: PreferenceStore::open(data_directory.join("editor.json")),
            selection: Selection::default(),
            tools: Tools::default(),
            requested_panel: None,
            renaming_panel: None,
            messages: Messages::default(),
            diagram: None,
            is_help_visible: false,
            is_panel_visible: true,
            is_statistics_visible: false,
            is_pointer_down: false,
            is_closed: false,
            selected_material: None,
            deferred_actions: vec![],
            pending_close: None,
            opening_scene: None,
            reloader,
            data_directory,
            waker,
        };
        workspace.finish_opening(notes);
        workspace
    }

    fn add_to_recent_files(&mut self) {
        if let Some(path) = self.session.document().source.path() {
            self.preferences.add_recent_file(path);
        }
    }

    /// The work on background threads, each with its name in the status bar.
    pub fn list_jobs(&self) -> Vec<(&'static str, Arc<Progress>)> {
        let jobs = [
            ("Baking", self.baker.progress()),
            ("Exporting", self.exporter.progress()),
            ("Importing", self.importer.progress()),
        ];
        jobs.into_iter().filter_map(|(name, progress)| Some((name, progress?.clone()))).collect()
    }

    /// Whether a job is running that is long enough to report its progress.
    pub fn has_long_job(&self) -> bool {
        self.list_jobs().iter().any(|(_, progress)| progress.status().fraction.is_some())
    }

    pub fn opening_scene(&self) -> Option<&Source> {
        self.opening_scene.as_ref()
    }

    /// Selects only `item`, and the material that draws it.
    pub fn select_item(&mut self, item: Item) {
        self.selection.replace([item]);
        match item {
            Item::Material(id) => self.select_material(id),
            Item::Object(id) => {
                self.selected_material =
                    self.session.document().scene.objects.get(id).map(|object| object.material)
            }
            _ => {}
        }
    }

    /// Where a new object goes: at the centre of the view, on the terrain if there is one.
    pub fn find_placement(&self) -> Vec3 {
        let target = self.camera.target();
        let terrain = self.session.document().assets.terrain.as_ref();
        let height =
            terrain.and_then(|terrain| terrain.heightfield.sample_height(glam::vec2(target.x, target.z)));
        round_position(target.with_y(height.unwrap_or(target.y)))
    }

    pub fn can_bake(&self) -> bool {
        let scene = &self.session.document().scene;
        self.baker.progress().is_none()
            && (scene.terrain.is_some() || scene.rivers.values().any(|river| river.has_length()))
    }

    /// Makes the effect of an edit on the water visible, as part of the same undo step.
    pub fn start_live_water(&mut self) {
        let outcome = document::start_live_water(&mut self.session);
        self.show_refusal(outcome);
    }

    /// Scales the tools' settings to the terrain, and puts away a tool that needs one if there is none.
    pub fn fit_tools_to_scene(&mut self) {
        match &self.session.document().assets.terrain {
            Some(terrain) => {
                self.tools.fit_to_river_width(document::estimate_river_width(terrain.heightfield.grid()))
            }
            None if self.tools.active_tool.needs_terrain() => self.tools.active_tool = SceneTool::default(),
            None => {}
        }
    }

    fn update_derived_assets(&mut self) {
        let get_extent = |session: &EditSession| {
            Some(session.document().assets.terrain.as_ref()?.heightfield.grid().extent().length())
        };
        let previous_extent = get_extent(&self.session);
        let tool = self.tools.active_tool;
        let is_terrain_selected = matches!(
            self.selection.active_item(),
            Some(Item::Terrain | Item::River(_) | Item::RiverPoint(..))
        );
        let expects_edits = is_terrain_selected || tool.is_sculpting() || tool == SceneTool::River;
        if let Err(error) = self.derived_assets.update(&mut self.session, expects_edits) {
            self.messages.log_error(error);
        }
        match (previous_extent, get_extent(&self.session)) {
            (None, Some(_)) if self.camera.is_flat() => self.reset_view(),
            // A terrain of another size would otherwise be out of view.
            (_, Some(extent)) if previous_extent != Some(extent) => {
                let document = self.session.document();
                self.camera.frame_bounds(document.assets.bounds(&document.scene));
            }
            _ => {}
        }
    }

    pub fn reset_view(&mut self) {
        self.camera = create_default_camera(self.session.document());
    }

    /// Whether a result of background work may edit the document now, as an undo step of its own.
    pub fn is_between_steps(&self) -> bool {
        !self.is_closed && !self.session.has_open_step() && !self.flow_editor.is_solving()
    }

    /// The material that the panel shows and that actions apply to.
    pub fn selected_material(&self) -> Option<SceneMaterialId> {
        let scene = &self.session.document().scene;
        let selected = self.selected_material.filter(|&id| scene.materials.get(id).is_some());
        selected.or_else(|| find_default_material(scene))
    }

    pub fn select_material(&mut self, id: SceneMaterialId) {
        self.selected_material = Some(id);
    }

    /// Whether the selected material draws live water.
    pub fn is_live_water_selected(&self) -> bool {
        let scene = &self.session.document().scene;
        self.selected_material().is_some_and(|id| document::is_live_water_material(scene, id))
    }

    /// The overlay that is drawn. That of a flow map would have to be rebuilt in each frame of a drag.
    pub fn get_visible_diagram(&self) -> Option<Diagram> {
        self.diagram.filter(|_| self.tools.drag.is_none() || self.session.document().scene.has_live_water())
    }

    /// The scale of the overlay, if it has one.
    pub fn get_legend(&self) -> Option<Legend> {
        self.live_overlay.legend().or(self.display_scene.legend())
    }

    /// Passes the session's change sets on to [`display_scene`](Self::display_scene).
    pub fn update_display_scene(&mut self) {
        self.update_derived_assets();
        let is_mask_tool = self.painter.brush.tool.paints_mask();
        let options = OverlayOptions {
            diagram: self.get_visible_diagram(),
            shows_masks: self.painter.is_active && is_mask_tool,
        };
        let is_painting_flow = self.painter.is_stroking() || self.flow_editor.is_solving();
        let changes = self.session.take_changes();
        self.map_panel.record_changes(&changes);
        self.display_scene.update(
            self.session.document(),
            &self.flow_editor,
            changes,
            options,
            is_painting_flow,
        );
    }

    /// Selects the material that is being painted, or says why it cannot be.
    pub fn report_painting(&mut self, outcome: PaintOutcome) {
        if let Some(object) = outcome.object {
            self.select_material(self.session.document().scene.objects[object].material);
        }
        self.show_refusal(outcome.refusal.map_or(Ok(()), Err));
    }

    /// Works on the queued strokes and solves for one frame.
    pub fn poll_solver(&mut self) {
        let outcome = self.flow_editor.advance(&mut self.session);
        self.show_refusal(outcome);
    }

    /// Ends the open undo step, unless a drag or a solve is still adding to it.
    pub fn commit_if_idle(&mut self) {
        if !self.is_pointer_down && !self.flow_editor.is_solving() {
            self.finish_step();
        }
    }

    /// Waits for the solver, and ends the open undo step.
    pub fn finish_step(&mut self) {
        let outcome = self.flow_editor.finish_step(&mut self.session);
        self.show_refusal(outcome);
    }

    /// Shows `notes`, with paths relative to the document's directory.
    pub fn show_notes(&mut self, notes: &[String]) {
        let directory = self.session.document().get_directory();
        let mut text = notes.join("\n");
        if directory.parent().is_some() {
            text = text.replace(&directory.join("").display().to_string(), "");
        }
        self.messages.show_notice(text);
    }

    pub fn show_refusal(&mut self, outcome: Result<(), EditError>) {
        if let Err(error) = outcome {
            self.messages.show_notice(error.to_string());
        }
    }
}
