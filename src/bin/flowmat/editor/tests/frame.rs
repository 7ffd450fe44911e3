//! Menus, dialogs, recent files and the layout.

use egui::{Key, Modifiers, vec2};

use super::fixture::{SCENE, TestEditor, create_project};
use flowmat::scene::Source;

#[test]
fn a_file_opens_from_the_dialog_and_is_recent_in_the_next_run() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "map.png");
    editor.choose_file(&["File", "Open…"], project.path("scene.toml"));
    editor.wait_for_background_work();
    assert!(editor.find_widget("Select ball").is_some());
    drop(editor);

    let mut editor = TestEditor::open_source(&project, Source::Builtin("pools.toml".into()));
    editor.click(&["File", "Open Recent"]);
    assert!(editor.get_rect("scene.toml").top() < editor.get_rect("map.png").top());
    editor.click(&["scene.toml"]);
    editor.wait_for_background_work();
    assert_eq!(editor.workspace().session.document().source, project.source("scene.toml"));
}

#[test]
fn save_as_keeps_comments_and_paths_and_leaves_the_original() {
    let project = create_project();
    std::fs::create_dir(project.path("copies")).unwrap();
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&["Select box", "Edit", "Delete"]);
    editor.choose_file(&["File", "Save As…"], project.path("copies/second"));
    assert!(!editor.workspace().session.has_unsaved_work());
    assert_eq!(project.read_text("scene.toml"), SCENE);
    let text = project.read_text("copies/second.toml");
    for part in ["# Two shapes", "# by eye", "# The first shape", "../map.png"] {
        assert!(text.contains(part), "{text}");
    }
    assert_eq!(TestEditor::open(&project, "copies/second.toml").scene().objects.len(), 1);
    editor.click(&["Undo step"]);
    assert_eq!(editor.scene().objects.len(), 2);
}

#[test]
fn an_example_is_saved_with_its_comments_and_edits() {
    let project = create_project();
    let mut editor = TestEditor::open_source(&project, Source::Builtin("lava.toml".into()));
    editor.click(&["Add", "Cube"]);
    editor.choose_file(&["File", "Save As…"], project.path("mine.toml"));
    assert!(project.read_text("mine.toml").starts_with('#'));
    assert_eq!(TestEditor::open(&project, "mine.toml").scene(), editor.scene());
}

#[test]
fn unsaved_work_is_asked_about_and_survives_the_end_of_the_process() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&["Add", "Torus", "File", "Quit", "Cancel (Esc)"]);
    assert!(!editor.workspace().is_closed);
    drop(editor);
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&["Select torus", "File", "Quit", "Save (Enter)"]);
    assert!(editor.workspace().is_closed && project.read_text("scene.toml").contains("torus"));
}

#[test]
fn the_layout_is_remembered_hidden_and_reset() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    let default_viewport = editor.get_rect("Scene view");
    let separator = default_viewport.left_center() - vec2(1.0, 0.0);
    editor.drag(separator, separator + vec2(80.0, 0.0));
    editor.click(&["Export tab"]);
    let viewport = editor.get_rect("Scene view");
    assert!(viewport.left() > default_viewport.left() + 50.0, "{viewport}");
    drop(editor);

    let mut editor = TestEditor::open(&project, "scene.toml");
    assert_eq!(editor.get_rect("Scene view"), viewport);
    assert!(editor.find_widget("Export Animation…").is_some());
    editor.press_key(Modifiers::NONE, Key::P);
    assert!(editor.find_widget("File").is_none() && editor.get_rect("Scene view").width() > 1260.0);
    editor.press_key(Modifiers::NONE, Key::P);
    editor.click(&["View", "Reset Layout"]);
    assert_eq!(editor.get_rect("Scene view"), default_viewport);

    project.write("data/editor.json", "{ damaged");
    assert_eq!(TestEditor::open(&project, "scene.toml").get_rect("Scene view"), default_viewport);
}

#[test]
fn a_tab_docks_where_it_is_released_and_stays_there() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    let viewport = editor.get_rect("Scene view");
    editor.drag(editor.get_rect("Map tab").center(), viewport.lerp_inside(vec2(0.4, 0.93)));
    drop(editor);
    let editor = TestEditor::open(&project, "scene.toml");
    let map_view = editor.get_rect("Map view");
    assert!(map_view.top() > editor.get_rect("Scene view").bottom() && viewport.contains_rect(map_view));
}

#[test]
fn frame_statistics_are_shown_on_request() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    assert!(!editor.shows_text("draws"));
    editor.click(&["View", "Frame Statistics"]);
    assert!(editor.shows_text("0 draws"));
}
