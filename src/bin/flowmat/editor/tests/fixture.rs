//! An editor on a temporary project, whose file dialogs give prepared answers.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use egui::accesskit::Role;
use egui::{Event, Key, Modifiers, PointerButton, Pos2};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use glam::{UVec2, Vec3};

use crate::document::Document;
pub use crate::document::tests::fixture::Project;
use crate::editor::dispatch::{perform_action, poll_background_work};
use crate::editor::interface::Interface;
use crate::editor::keys::Action;
use crate::editor::scene_view::SceneView;
use crate::editor::theme::install_theme;
use crate::editor::workspace::{Services, Workspace};
use crate::host::gpu::{Gpu, GpuOptions};
use crate::host::scene_renderer::RenderSettings;
use flowmat::scene::{Loader, Object, Scene, SceneMaterial, Source};
use flowmat::simulation::LiveWater;

const TIMEOUT: Duration = Duration::from_secs(180);
/// Of the images that [`TestEditor::render_frame`] returns.
pub const IMAGE_SIZE: UVec2 = UVec2::splat(96);

pub const SCENE: &str = "# Two shapes
[materials.lava]
kind = 'flow' # by eye
main = 'builtin:lava.jpg'
flow = 'map.png'
speed = 0.5

[materials.wall]
kind = 'texture'

# The first shape
[[objects]]
name = 'ball'
mesh = 'sphere'
material = 'lava'
position = [-1, 0, 0]

[[objects]]
name = 'box'
mesh = 'cube'
material = 'wall'
position = [1, 0, 0]

[camera]
position = [0, 0, 6]
";

/// A project with [`SCENE`] as scene.toml.
pub fn create_project() -> Project {
    let project = Project::with_map(&crate::document::tests::fixture::create_map(|position| {
        position.as_vec2() / 96.0 - 0.5
    }));
    project.write("scene.toml", SCENE);
    project
}

#[derive(Debug)]
struct TestFile(PathBuf);

impl egui::DroppedFile for TestFile {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

pub struct State {
    workspace: Workspace,
    interface: Interface,
    scene_view: Option<SceneView>,
}

pub struct TestEditor {
    pub harness: Harness<'static, State>,
    dialog_answer: Rc<RefCell<Option<PathBuf>>>,
}

fn create_gpu_options() -> GpuOptions {
    GpuOptions {
        quality: Default::default(),
        device: None,
        msaa: None,
        anisotropy: 1,
        allows_coarse_shading: false,
        validate: true,
    }
}

/// The next file dialog takes `dialog_answer`.
pub fn create_workspace(
    project: &Project,
    source: Source,
    dialog_answer: Rc<RefCell<Option<PathBuf>>>,
) -> Workspace {
    let services = Services {
        gpu_options: create_gpu_options(),
        data_directory: project.path("data"),
        dialog_backend: Box::new(move |_| Box::pin(std::future::ready(dialog_answer.take()))),
        waker: Arc::new(|| {}),
    };
    let mut loader = Loader::default();
    let document = Document::read(&mut loader, source).unwrap();
    Workspace::new(document, loader, services)
}

fn run_frame(ui: &mut egui::Ui, state: &mut State) {
    let mut actions = vec![];
    state.interface.show(ui, &mut state.workspace, Default::default(), &mut actions);
    for action in actions {
        match &mut state.scene_view {
            Some(view) if action == Action::RestartWater => view.restart_water(&mut state.workspace).unwrap(),
            _ => perform_action(&mut state.workspace, action),
        }
    }
    poll_background_work(&mut state.workspace);
    if let Some(view) = &mut state.scene_view {
        return view.update_scene(&mut state.workspace).unwrap();
    }
    state.workspace.update_display_scene();
    state.workspace.display_scene.take_update();
}

impl TestEditor {
    pub fn open(project: &Project, name: &str) -> Self {
        Self::open_source(project, project.source(name))
    }

    pub fn open_source(project: &Project, source: Source) -> Self {
        let dialog_answer = Rc::new(RefCell::new(None));
        let workspace = create_workspace(project, source, dialog_answer.clone());
        let state = State { interface: Interface::new(&workspace), workspace, scene_view: None };
        let harness = Harness::builder().with_size([1280.0, 1000.0]).build_ui_state(run_frame, state);
        install_theme(&harness.ctx);
        let mut editor = Self { harness, dialog_answer };
        editor.settle();
        editor
    }

    pub fn workspace(&self) -> &Workspace {
        &self.harness.state().workspace
    }

    /// Runs a frame `seconds` later, and returns the scene's pixels. From the first call on, the editor has a device.
    pub fn render_frame(&mut self, seconds: f64) -> Vec<[u8; 3]> {
        self.harness.step();
        let State { workspace, scene_view, .. } = self.harness.state_mut();
        let view = scene_view.get_or_insert_with(|| {
            let gpu = Gpu::new_headless(&create_gpu_options()).unwrap();
            let settings = RenderSettings { sample_count: 1, has_depth: true, is_bgra: false };
            SceneView::new(&gpu, workspace, IMAGE_SIZE, settings).unwrap()
        });
        workspace.playback.add_time(seconds);
        view.render_to_pixels(workspace).unwrap().1
    }

    #[track_caller]
    pub fn get_live_water(&self) -> &LiveWater {
        self.harness.state().scene_view.as_ref().unwrap().scene_renderer.instance.live_water().unwrap()
    }

    pub fn scene(&self) -> &Scene {
        &self.workspace().session.document().scene
    }

    #[track_caller]
    pub fn get_object(&self, name: &str) -> &Object {
        &self.scene().objects[self.scene().find_object(name).unwrap()]
    }

    #[track_caller]
    pub fn get_material(&self, name: &str) -> &SceneMaterial {
        &self.scene().materials[self.scene().find_material(name).unwrap()]
    }

    /// Runs the queued input, and the frames that show its effect.
    pub fn settle(&mut self) {
        self.harness.run_steps(3);
    }

    #[track_caller]
    pub fn wait_until(&mut self, description: &str, condition: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !condition(self) {
            assert!(start.elapsed() < TIMEOUT, "timeout while waiting for {description}");
            std::thread::sleep(Duration::from_millis(20));
            self.harness.step();
        }
        self.settle();
    }

    pub fn wait_for_background_work(&mut self) {
        self.wait_until("the background work", |editor| {
            let workspace = editor.workspace();
            !workspace.dialogs.is_open()
                && workspace.list_jobs().is_empty()
                && !workspace.flow_editor.is_solving()
                && workspace.opening_scene().is_none()
                && !workspace.derived_assets.is_loading()
        });
    }

    /// The last widget with this label. Plain text is no widget.
    pub fn find_widget<'a>(&'a self, label: &'a str) -> Option<Node<'a>> {
        self.harness.query_all_by_label(label).rfind(|node| node.accesskit_node().role() != Role::Label)
    }

    #[track_caller]
    pub fn get_rect(&self, label: &str) -> egui::Rect {
        let Some(widget) = self.find_widget(label) else { panic!("no widget has the label `{label}`") };
        widget.rect()
    }

    pub fn shows_text(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    /// Clicks the widgets in turn.
    #[track_caller]
    pub fn click(&mut self, labels: &[&str]) {
        for label in labels {
            self.click_at(self.get_rect(label).center());
        }
    }

    /// Clicks the widgets, of which the last opens a dialog, and chooses `path` there.
    #[track_caller]
    pub fn choose_file(&mut self, labels: &[&str], path: PathBuf) {
        self.dialog_answer.replace(Some(path));
        self.click(labels);
        self.wait_until("the dialog", |editor| !editor.workspace().dialogs.is_open());
    }

    pub fn move_pointer(&mut self, position: Pos2) {
        self.harness.event(Event::PointerMoved(position));
        self.harness.run_steps(2);
    }

    pub fn set_button(&mut self, button: PointerButton, position: Pos2, pressed: bool) {
        self.move_pointer(position);
        self.harness.event(Event::PointerButton {
            pos: position,
            button,
            pressed,
            modifiers: Modifiers::NONE,
        });
        self.settle();
    }

    pub fn click_at(&mut self, position: Pos2) {
        self.set_button(PointerButton::Primary, position, true);
        self.set_button(PointerButton::Primary, position, false);
    }

    pub fn drag(&mut self, start: Pos2, end: Pos2) {
        self.set_button(PointerButton::Primary, start, true);
        for fraction in [0.25, 0.5, 0.75] {
            self.move_pointer(start.lerp(end, fraction));
        }
        self.set_button(PointerButton::Primary, end, false);
    }

    pub fn press_key(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.settle();
    }

    /// Replaces the text of a field, and ends with `last_key`.
    #[track_caller]
    pub fn type_text(&mut self, label: &str, text: &str, last_key: Key) {
        self.click(&[label]);
        self.press_key(Modifiers::COMMAND, Key::A);
        self.harness.event(Event::Text(text.into()));
        self.press_key(Modifiers::NONE, last_key);
    }

    pub fn drop_file(&mut self, path: PathBuf, position: Pos2) {
        self.move_pointer(position);
        self.harness.input_mut().dropped_files.push(Arc::new(TestFile(path)));
        self.settle();
        self.wait_for_background_work();
    }

    /// Where the viewport shows the world position.
    pub fn project(&self, position: Vec3) -> Pos2 {
        let rect = self.get_rect("Scene view");
        let (view, projection) =
            self.workspace().camera.matrices(glam::uvec2(rect.width() as u32, rect.height() as u32));
        let clip = (projection * view).project_point3(position);
        rect.lerp_inside(egui::vec2(clip.x + 1.0, clip.y + 1.0) / 2.0)
    }
}
