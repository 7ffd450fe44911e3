//! The outliner, picking, gizmos, drops and the camera.

use egui::{Key, Modifiers, PointerButton, vec2};
use glam::{Vec3, vec3};

use super::fixture::{TestEditor, create_project};
use crate::document::Item;
use flowmat::material::{Pixels, Slot};

const BOX_POSITION: Vec3 = vec3(1.0, 0.0, 0.0);

#[test]
fn a_click_selects_the_object_under_it_with_its_material() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    for (position, name) in [(vec3(1.3, -0.3, 0.5), "box"), (vec3(-1.0, 0.0, 0.5), "ball")] {
        editor.click_at(editor.project(position));
        assert_eq!(
            editor.workspace().selection.items(),
            [Item::Object(editor.scene().find_object(name).unwrap())]
        );
        assert_eq!(editor.workspace().selected_material(), Some(editor.get_object(name).material));
    }
    // Inside the sphere's bounding box, and beside the sphere.
    editor.click_at(editor.project(vec3(-1.45, -0.45, 0.0)));
    assert_eq!(editor.workspace().selection.items(), []);
}

#[test]
fn each_gizmo_drag_is_one_step_and_leaves_the_camera() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    let camera = editor.workspace().camera;
    let original = editor.get_object("box").clone();
    let center = editor.project(BOX_POSITION);
    let handle = center + vec2(50.0, 0.0);

    editor.click(&["Select box"]);
    editor.drag(handle, handle + (editor.project(vec3(1.5, 0.0, 0.0)) - center) + vec2(0.0, 30.0));
    let position = editor.get_object("box").position;
    assert!((position.x - 1.5).abs() < 0.02 && position.y == 0.0 && position.z == 0.0, "{position}");
    editor.click(&["Undo step"]);
    assert_eq!(*editor.get_object("box"), original);

    // A quarter turn anticlockwise, along the ring about Z.
    editor.click(&["Rotate"]);
    editor.drag(center + vec2(53.0, 53.0), center + vec2(53.0, -53.0));
    let rotation = editor.get_object("box").rotation;
    assert!(rotation.abs_diff_eq(vec3(0.0, 0.0, 90.0), 2.0), "{rotation}");
    editor.click(&["Undo step", "Scale"]);
    editor.drag(handle, handle + vec2(50.0, 0.0));
    let scale = editor.get_object("box").scale;
    assert!(scale.abs_diff_eq(vec3(2.0, 1.0, 1.0), 0.05), "{scale}");
    editor.click(&["Undo step"]);
    assert!(!editor.workspace().session.has_unsaved_work() && editor.workspace().camera == camera);
}

#[test]
fn escape_cancels_a_gizmo_drag() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&["Select box"]);
    let handle = editor.project(BOX_POSITION) + vec2(50.0, 0.0);
    editor.set_button(PointerButton::Primary, handle, true);
    editor.move_pointer(handle + vec2(40.0, 0.0));
    assert_ne!(editor.get_object("box").position, BOX_POSITION);
    editor.press_key(Modifiers::NONE, Key::Escape);
    editor.set_button(PointerButton::Primary, handle + vec2(80.0, 0.0), false);
    assert!(!editor.workspace().session.has_unsaved_work() && !editor.workspace().session.can_undo());
}

#[test]
fn objects_are_added_duplicated_renamed_filtered_and_deleted() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&["Add to the scene", "Cylinder", "Duplicate the selection"]);
    editor.type_text("Position Y", "2.5", Key::Enter);
    assert_eq!(editor.get_object("cylinder-2").position.y, 2.5);
    editor.type_text("Name", "ball", Key::Enter);
    assert!(editor.shows_text("the name `ball` is already used"));
    editor.type_text("Name", "pillar", Key::Enter);
    editor.type_text("Filter", "PILL", Key::Enter);
    assert!(editor.find_widget("Select pillar").is_some() && editor.find_widget("Select ball").is_none());
    editor.type_text("Filter", "l", Key::Enter);
    editor.click(&["Select lava material", "Delete the selection"]);
    assert!(editor.shows_text("`lava` is still used"));
    editor.click(&["Select cylinder"]);
    editor.press_key(Modifiers::NONE, Key::Delete);
    let names = Vec::from_iter(editor.scene().objects.values().filter_map(|object| object.name.as_deref()));
    assert_eq!(names, ["ball", "box", "pillar"]);
}

#[test]
fn a_dropped_mesh_or_texture_goes_where_it_lands() {
    let project = create_project();
    project.write("rock.obj", "v 0 0 0\nv 0.1 0 0\nv 0 0.1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
    project.write_image("bricks.png", &Pixels::rgba8(2, 1, &[200, 90, 40, 255, 90, 30, 200, 255]).unwrap());
    project.write("current.png", project.read("map.png"));
    let mut editor = TestEditor::open(&project, "scene.toml");
    let box_front = editor.project(vec3(1.0, 0.0, 0.5));
    editor.drop_file(project.path("bricks.png"), box_front);
    assert_eq!(editor.get_material("wall").textures[&Slot::Main].source, project.source("bricks.png"));
    editor.drop_file(project.path("current.png"), editor.project(vec3(-1.0, 0.0, 0.5)));
    assert_eq!(editor.get_material("lava").textures[&Slot::Flow].source, project.source("current.png"));
    editor.drop_file(project.path("rock.obj"), box_front);
    assert!(editor.get_object("rock").position.abs_diff_eq(vec3(1.0, 0.0, 0.5), 0.01));
    project.write("broken.png", "not an image");
    editor.drop_file(project.path("broken.png"), box_front);
    assert!(editor.shows_text("broken.png"));
    editor.click(&["Undo step"; 3]);
    assert!(!editor.workspace().session.has_unsaved_work());
}

#[test]
fn the_camera_frames_the_selection_flies_and_is_saved() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&["Select box", "View", "Frame Selection"]);
    assert_eq!(editor.workspace().camera.target(), BOX_POSITION);
    let center = editor.get_rect("Scene view").center();
    editor.set_button(PointerButton::Secondary, center, true);
    editor.press_key(Modifiers::NONE, Key::A);
    editor.set_button(PointerButton::Secondary, center, false);
    let target = editor.workspace().camera.target();
    assert!(target.x < 0.95 && target.z == 0.0 && editor.workspace().diagram.is_none(), "{target}");
    editor.click(&["Save scene"]);
    let reopened = TestEditor::open(&project, "scene.toml");
    assert!(reopened.workspace().camera.target().abs_diff_eq(target, 1e-3));
}
