//! The material panel.

use egui::{Key, vec2};

use super::fixture::{SCENE, TestEditor, create_project};
use crate::document::list_presets;
use flowmat::material::{Pixels, Slot};

fn get_speed(editor: &TestEditor) -> f64 {
    editor.get_material("lava").material.flow().unwrap().speed
}

#[test]
fn a_parameter_is_dragged_typed_reset_and_saved() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    let field = editor.get_rect("Speed").center();
    editor.drag(field, field + vec2(40.0, 0.0));
    assert!(get_speed(&editor) > 0.6);
    editor.click(&["Undo step"]);
    assert!(!editor.workspace().session.can_undo());
    for (text, key, expected) in
        [("3", Key::Escape, 0.5), ("NaN", Key::Enter, 0.5), ("0.123456", Key::Enter, 0.123456)]
    {
        editor.type_text("Speed", text, key);
        assert_eq!(get_speed(&editor), expected, "{text}");
    }
    // Entering the field and leaving it keeps the digits that it does not show.
    editor.click(&["Speed", "Save scene"]);
    assert_eq!(project.read_text("scene.toml"), SCENE.replace("0.5", "0.123456"));
    editor.click(&["Reset Speed"]);
    assert_eq!(get_speed(&editor), 0.05);
    assert!(editor.find_widget("Reset Speed").is_none());
}

#[test]
fn a_texture_is_chosen_typed_dropped_and_cleared() {
    let project = create_project();
    for name in ["red.png", "green.png", "blue.png"] {
        project.write_image(name, &Pixels::rgba8(1, 1, &[9; 4]).unwrap());
    }
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&["Select wall material"]);
    let get_name =
        |editor: &TestEditor| Some(editor.get_material("wall").textures.get(&Slot::Main)?.source.stem());
    editor.choose_file(&["Choose main texture"], project.path("red.png"));
    editor.type_text("Path of main texture", "green.png", Key::Escape);
    assert_eq!(get_name(&editor).unwrap(), "red");
    editor.type_text("Path of main texture", "\"green.png\"", Key::Enter);
    assert_eq!(get_name(&editor).unwrap(), "green");
    editor.drop_file(project.path("blue.png"), editor.get_rect("Choose main texture").center());
    assert_eq!(get_name(&editor).unwrap(), "blue");
    editor.click(&["Clear main texture"]);
    assert_eq!(get_name(&editor), None);
}

#[test]
fn a_change_of_kind_and_every_preset_keep_the_flow() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    let original = editor.get_material("lava").clone();
    editor.click(&["Kind", "River"]);
    assert_eq!(editor.get_material("lava").material.kind.name(), "river");
    let mut looks = vec![editor.get_material("lava").clone()];
    for preset in list_presets() {
        editor.click(&[&preset.name]);
        assert!(!looks.contains(editor.get_material("lava")), "{}", preset.name);
        looks.push(editor.get_material("lava").clone());
    }
    assert_eq!(looks.len(), 7);
    for look in &looks {
        assert_eq!(look.textures[&Slot::Flow], original.textures[&Slot::Flow]);
        let flow = look.material.flow().unwrap();
        assert_eq!([flow.speed, flow.strength.into()], [0.5, 1.0]);
    }
    editor.click(&["Undo step"; 7]);
    assert_eq!(*editor.get_material("lava"), original);
}
