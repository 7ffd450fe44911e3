//! The Paint and Map panels, pen pressure, and the overlays' legends.

use egui::{Event, Key, Modifiers, PointerButton, Pos2, TouchDeviceId, TouchId, TouchPhase, vec2};
use glam::{UVec2, Vec2, Vec4};

use super::fixture::{Project, TestEditor, create_workspace};
use crate::document::tests::fixture::{create_channel_mask, create_map, fill_cells, read_motion};
use flowmat::bake::Cell;
use flowmat::material::Pixels;
use flowmat::scene::Falloff;

/// A plane of 10 by 10 whose water moves along +u at 0.5 * 0.4 * 1.25 * 10 = 2.5 m/s.
fn create_project() -> Project {
    let project = Project::with_map(&create_map(|_| Vec2::X / 2.0));
    let keys = "strength = 0.4\nspeed = 1.25\n[[objects]]\nmesh = 'plane'\nscale = [10, 1, 10]\n[camera]\nposition = [0, 20, 5]\n";
    project.write("scene.toml", project.read_text("scene.toml") + keys);
    project
}

fn get_map<'a>(editor: &'a TestEditor, project: &Project) -> &'a Pixels {
    &editor.workspace().session.document().assets.images[&project.source("map.png")]
}

fn get_center_texel(editor: &TestEditor, project: &Project) -> Vec4 {
    get_map(editor, project).at(UVec2::splat(48))
}

fn wait_for_painting(editor: &mut TestEditor) {
    editor.wait_until("the painting", |editor| !editor.workspace().flow_editor.is_solving());
}

#[test]
fn a_comb_in_the_map_view_keeps_the_speed_and_becomes_a_stroke_of_the_layer() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&[
        "Map tab",
        "UV layout",
        "Green",
        "Paint tab",
        "Comb",
        "Keep speed",
        "Falloff",
        "Constant",
    ]);
    let center = editor.get_rect("Map view").center();
    editor.drag(center + vec2(0.0, 80.0), center - vec2(0.0, 80.0));
    wait_for_painting(&mut editor);
    let motion = read_motion(get_map(&editor, &project), 48, 48);
    assert!(motion.abs_diff_eq(Vec2::Y / 2.0, 1e-3), "{motion}");
    editor.move_pointer(center);
    assert!(editor.shows_text("2.50 m/s") && editor.shows_text("1 stroke on map.png"));
    let stroke = &editor.scene().flow_maps[0].strokes[0];
    assert_eq!(stroke.settings.falloff, Falloff::Constant);
    assert!((stroke.radius - 0.8).abs() < 1e-4, "{}", stroke.radius);

    let painted = get_center_texel(&editor, &project);
    editor.click(&["Merge strokes into map"]);
    assert!(editor.shows_text("No strokes") && get_center_texel(&editor, &project) == painted);
    editor.press_key(Modifiers::COMMAND, Key::Z);
    assert!(editor.shows_text("1 stroke"));
}

fn create_touch(pos: Pos2, phase: TouchPhase, force: f32) -> Event {
    Event::Touch { device_id: TouchDeviceId(1), id: TouchId(1), phase, pos, force: Some(force) }
}

#[test]
fn pen_pressure_and_strength_scale_the_foam_brush() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&["Paint tab", "Foam"]);
    editor.type_text("Strength", "80", Key::Enter);
    let [start, end] = [-3.0, 3.0].map(|x| editor.project(glam::Vec3::X * x));
    editor.harness.event(create_touch(start, TouchPhase::Start, 0.5));
    editor.set_button(PointerButton::Primary, start, true);
    editor.move_pointer(end);
    editor.harness.event(create_touch(end, TouchPhase::End, 0.0));
    editor.set_button(PointerButton::Primary, end, false);
    wait_for_painting(&mut editor);
    let foam = get_center_texel(&editor, &project).z;
    assert!((foam - 0.4).abs() < 0.05, "the pen gave {foam}");

    editor.press_key(Modifiers::COMMAND, Key::Z);
    editor.drag(start, end);
    wait_for_painting(&mut editor);
    let foam = get_center_texel(&editor, &project).z;
    assert!((foam - 0.8).abs() < 0.05, "the mouse gave {foam}");
}

#[test]
fn each_overlay_has_a_legend_with_its_unit_or_says_what_is_missing() {
    let project = create_project();
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&["Paint tab", "Speed map"]);
    assert!(editor.shows_text("Speed (m/s)"));
    assert_eq!(editor.workspace().display_scene.legend().unwrap().max_value, 3.0);
    for (button, text) in [("Stretch map", "Stretch (%)"), ("Foam map", "No foam"), ("Depth map", "No depth")]
    {
        editor.click(&[button]);
        assert!(editor.shows_text(text), "{button} does not show {text}");
    }
}

#[test]
fn a_mask_that_another_program_edited_is_followed_in_the_background_before_save_as() {
    let project = Project::with_linked_river();
    let mut mask = create_channel_mask();
    fill_cells(&mut mask, Cell::Land, |position| position.as_vec2().distance(Vec2::splat(48.0)) < 8.0);
    project.write_image("map.mask.png", &mask.to_pixels());
    let workspace = create_workspace(&project, project.source("scene.toml"), Default::default());
    assert!(workspace.flow_editor.is_solving() && !workspace.session.has_unsaved_work());
    drop(workspace);

    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.choose_file(&["File", "Save As…"], project.path("copy.toml"));
    assert!(project.read_text("copy.toml").contains("map.mask.png"));
    assert_eq!(read_motion(&project.read_image("map.png"), 48, 48), Vec2::ZERO);
}
