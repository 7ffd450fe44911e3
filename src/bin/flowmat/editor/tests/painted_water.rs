//! Painting on simulated water, and its replay over the next bake.

use egui::{Key, Pos2};
use glam::{UVec2, Vec2, Vec3, vec2};

use super::fixture::{Project, TestEditor};
use super::valley::{get_height, open_valley, use_tool};
use crate::document::decode_motion;
use crate::simulate::flow_map_file::{FULL_SCALE_KEYWORD, read_text_chunk};
use flowmat::material::iter_coordinates;
use flowmat::scene::WATER_OBJECT_NAME;

const ROCK: Vec2 = vec2(12.0, 0.0);
const COMBED: Vec2 = vec2(-8.0, 0.0);
const UNPAINTED: Vec2 = vec2(24.0, 0.0);

/// Where the viewport shows the water at X and Z.
fn project_water(editor: &TestEditor, position: Vec2) -> Pos2 {
    editor.project(Vec3::new(position.x, get_height(editor, position) + 0.4, position.y))
}

/// The baked map's motion at X and Z, in its uv directions.
fn read_water_motion(editor: &TestEditor, position: Vec2) -> Vec2 {
    let document = editor.workspace().session.document();
    let material = &document.scene.materials[editor.get_object(WATER_OBJECT_NAME).material];
    let map = document.flow_map(material).unwrap();
    let texel = (position / vec2(64.0, 48.0) + 0.5) * map.pixels.size().as_vec2();
    decode_motion(map.pixels, &map.flow, texel.as_uvec2())
}

/// The greatest sideways motion near [`ROCK`], relative to that of the unpainted stream.
fn measure_deflection(editor: &TestEditor) -> f32 {
    let mut deflection = 0.0f32;
    for offset in iter_coordinates(UVec2::new(9, 5)) {
        let position = ROCK + offset.as_vec2() - vec2(4.0, 2.0);
        deflection = deflection.max(read_water_motion(editor, position).y.abs());
    }
    deflection / read_water_motion(editor, UNPAINTED).length()
}

/// Bakes by a click of the comb on the live water.
fn open_baked_valley() -> (Project, TestEditor) {
    let (project, mut editor) = open_valley();
    use_tool(&mut editor, "Spring", &[vec2(-24.0, 0.0)]);
    editor.click(&["Paint tab", "Comb"]);
    assert!(editor.shows_text("Click the live water to bake it"));
    editor.click_at(project_water(&editor, COMBED));
    editor.wait_for_background_work();
    assert!(!editor.scene().has_live_water() && editor.scene().flow_maps.is_empty());
    (project, editor)
}

fn comb_upstream(editor: &mut TestEditor) {
    editor.drag(project_water(editor, COMBED + 6.0 * Vec2::X), project_water(editor, COMBED - 6.0 * Vec2::X));
}

#[track_caller]
fn assert_combed(editor: &TestEditor) {
    let motions = [COMBED, UNPAINTED].map(|position| read_water_motion(editor, position));
    assert!(motions[0].x < 0.0 && motions[1].x > 0.1, "{motions:?}");
}

#[test]
fn unsaved_strokes_and_land_survive_a_killed_process_and_a_bake_of_another_size() {
    let (project, mut editor) = open_baked_valley();
    assert!(measure_deflection(&editor) < 0.15, "{}", measure_deflection(&editor));
    comb_upstream(&mut editor);
    editor.click(&["Land"]);
    editor.click_at(project_water(&editor, ROCK));
    editor.wait_for_background_work();
    assert!(measure_deflection(&editor) > 0.25, "{}", measure_deflection(&editor));
    drop(editor);

    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.wait_for_background_work();
    editor.click(&["Water tab", "Set Cell size"]);
    editor.type_text("Cell size", "0.8", Key::Enter);
    editor.click(&["Bake the Water"]);
    editor.wait_for_background_work();
    assert!(editor.shows_text("kept the land") && editor.shows_text("repeated 1 painted stroke"));
    editor.click(&["Save scene"]);
    drop(editor);

    let editor = TestEditor::open(&project, "scene.toml");
    assert!(!editor.workspace().session.has_unsaved_work() && !editor.workspace().flow_editor.is_solving());
    let [link] = editor.scene().flow_maps.as_slice() else { panic!("{:?}", editor.scene().flow_maps) };
    assert_eq!(link.flow_map, project.source("scene-bakes/2/flow.png"));
    assert!(read_text_chunk(&link.flow_map, FULL_SCALE_KEYWORD).is_some());
    assert!(measure_deflection(&editor) > 0.25, "{}", measure_deflection(&editor));
    assert_combed(&editor);
}

#[test]
fn a_stroke_that_is_painted_during_a_bake_is_repeated_on_its_result() {
    let (project, mut editor) = open_baked_valley();
    // The bake's result waits for the end of the stroke, however soon it is ready.
    editor.harness.key_press(Key::B);
    editor.harness.event(egui::Event::PointerButton {
        pos: project_water(&editor, COMBED + 6.0 * Vec2::X),
        button: egui::PointerButton::Primary,
        pressed: true,
        modifiers: egui::Modifiers::NONE,
    });
    editor.set_button(egui::PointerButton::Primary, project_water(&editor, COMBED - 6.0 * Vec2::X), false);
    editor.wait_for_background_work();
    assert_eq!(editor.scene().flow_maps[0].flow_map, project.source("scene-bakes/2/flow.png"));
    assert_combed(&editor);
    editor.click(&["Undo step"]);
    assert_eq!(editor.scene().flow_maps[0].flow_map, project.source("scene-bakes/1/flow.png"));
    assert_combed(&editor);
}

#[test]
fn a_brush_on_live_water_bakes_it_instead_of_painting_the_hidden_map() {
    let (_project, mut editor) = open_baked_valley();
    editor.click(&["Live", "Foam"]);
    editor.click_at(project_water(&editor, COMBED));
    editor.wait_for_background_work();
    assert!(!editor.scene().has_live_water() && editor.scene().flow_maps.is_empty());
}
