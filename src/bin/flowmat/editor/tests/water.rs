//! The water tools, and the way from a heightmap to exported files.

use egui::{Key, Modifiers, PointerButton};
use glam::{Vec2, vec2};

use super::fixture::{Project, TestEditor};
use super::valley::{get_height, get_terrain, open_valley, project_ground, use_tool};
use crate::document::{has_water, list_presets};
use flowmat::material::{Slot, Value};
use flowmat::scene::{Loader, Source, WATER_OBJECT_NAME};

#[test]
fn a_heightmap_becomes_an_exported_river_with_the_mouse_alone() {
    let project = Project::new();
    project.write_valley();
    let mut editor = TestEditor::open_source(&project, Source::Builtin("pools.toml".into()));
    editor.choose_file(&["Open"], project.path("valley.png"));
    editor.wait_for_background_work();
    assert!(editor.shows_text("assuming cells of 1 m") && editor.find_widget("Size X").is_some());
    assert!(!editor.shows_text(project.path("").to_str().unwrap()));
    use_tool(&mut editor, "Spring", &[vec2(-20.0, 0.0)]);
    use_tool(&mut editor, "Boulder", &[vec2(5.0, 0.0)]);
    editor.click(&["Muddy river"]);
    let color = editor.get_material("river").material.get("deep_color").unwrap();
    assert!(editor.scene().has_live_water() && editor.get_object("boulder").obstacle);
    let live_scene = editor.scene().clone();
    for _ in 0..2 {
        editor.click(&["Bake"]);
        editor.wait_for_background_work();
    }
    assert!(!editor.scene().has_live_water());
    editor.click(&["Undo step"; 2]);
    assert_eq!(*editor.scene(), live_scene);
    editor.click(&["Redo step"; 2]);
    editor.choose_file(&["Export tab", "Export Files…"], project.path("engine"));
    editor.wait_for_background_work();
    for name in ["flow.png", "depth.tif", "shore.tif", "water.glb"] {
        assert_eq!(project.read(&format!("engine/{name}")), project.read(&format!("valley-bakes/2/{name}")));
    }
    editor.click(&["File", "Quit", "Save (Enter)"]);
    assert!(editor.workspace().is_closed && !project.path("valley-bakes/1").exists());
    drop(editor);

    let mut editor = TestEditor::open_source(&project, Source::Builtin("pools.toml".into()));
    editor.click(&["File", "Open Recent", "valley.toml"]);
    editor.wait_for_background_work();
    let water = &editor.scene().materials[editor.get_object(WATER_OBJECT_NAME).material];
    assert_eq!(water.material.get("deep_color").unwrap(), color);
    assert_eq!(water.material.get("flow_blue").unwrap(), Value::Name("foam".into()));
    // Below the spring the water runs to the right, which is low red in the default axes.
    let flow_map = &editor.workspace().session.document().assets.images[&water.textures[&Slot::Flow].source];
    assert!(flow_map.at(flow_map.size() * glam::uvec2(3, 4) / 8).x < 0.45);
}

#[test]
fn a_cancelled_bake_changes_nothing() {
    let (project, mut editor) = open_valley();
    editor.click(&["Water tab", "Set Cell size"]);
    editor.type_text("Cell size", "0.1", Key::Enter);
    use_tool(&mut editor, "Spring", &[vec2(-20.0, 0.0)]);
    let scene = editor.scene().clone();
    editor.click(&["Bake the Water", "Cancel baking"]);
    editor.wait_for_background_work();
    assert!(editor.shows_text("the bake was cancelled") && *editor.scene() == scene);
    assert!(!project.path("scene-bakes").exists());
}

#[test]
fn springs_and_sinks_land_under_the_pointer_and_are_dragged_and_deleted() {
    let (_project, mut editor) = open_valley();
    use_tool(&mut editor, "Spring", &[vec2(-20.0, 3.0)]);
    use_tool(&mut editor, "Sink", &[vec2(20.0, -3.0)]);
    let camera = editor.workspace().camera;
    editor.drag(project_ground(&editor, vec2(-20.0, 3.0)), project_ground(&editor, vec2(-9.0, 8.0)));
    editor.type_text("Flow rate", "7", Key::Enter);
    let settings = &editor.scene().simulation.as_ref().unwrap().settings;
    assert!(
        settings.sources[0].position.distance(vec2(-9.0, 8.0)) < 0.2 && settings.sources[0].discharge == 7.0
    );
    assert!(settings.sinks.len() == 1 && settings.sinks[0].position.distance(vec2(20.0, -3.0)) < 0.2);
    assert_eq!(editor.workspace().camera, camera);
    editor.press_key(Modifiers::NONE, Key::Delete);
    assert!(!has_water(editor.scene()));
    editor.click(&["Undo step"; 5]);
    assert!(!editor.workspace().session.has_unsaved_work());
}

#[test]
fn a_drawn_river_and_strokes_shape_the_terrain_as_a_fresh_load_does() {
    let (project, mut editor) = open_valley();
    let original = get_terrain(&editor).clone();
    use_tool(&mut editor, "River", &[vec2(-24.0, 0.0), vec2(24.0, 0.0)]);
    editor.click_at(editor.project(glam::vec3(0.0, original.sample_height(Vec2::ZERO).unwrap(), 0.0)));
    let points = &editor.scene().rivers.values().next().unwrap().points;
    assert_eq!(Vec::from_iter(points.iter().map(|point| point.position.x.round())), [-24.0, 0.0, 24.0]);
    editor.drag(editor.project(points[1].position), project_ground(&editor, vec2(0.0, 9.0)));
    assert!(get_height(&editor, vec2(0.0, 9.0)) < original.sample_height(vec2(0.0, 9.0)).unwrap() - 0.5);

    for (tool, z, expected_change) in [("Raise", -14.0, 0.8), ("Lower", -20.0, -0.8)] {
        use_tool(&mut editor, tool, &[]);
        let end = project_ground(&editor, vec2(10.0, z));
        editor.set_button(PointerButton::Primary, project_ground(&editor, vec2(-10.0, z)), true);
        editor.move_pointer(end);
        // It shows while the button is still down.
        let change = get_height(&editor, vec2(0.0, z)) - original.sample_height(vec2(0.0, z)).unwrap();
        assert!((change - expected_change).abs() < 0.1, "{tool}: {change}");
        editor.set_button(PointerButton::Primary, end, false);
    }
    let edited = get_terrain(&editor).clone();
    editor.click(&["Save scene"]);
    let (_, assets, _) = Loader::default().open(&project.source("scene.toml")).unwrap();
    assert_eq!(*assets.terrain.unwrap().heightfield, edited);
    editor.click(&["Undo step"; 6]);
    editor.wait_for_background_work();
    assert_eq!(*get_terrain(&editor), original);
}

#[test]
fn a_dropped_heightmap_replaces_the_terrain_whose_size_can_be_typed() {
    let (project, mut editor) = open_valley();
    project.write("other.png", project.read("valley.png"));
    editor.drop_file(project.path("other.png"), editor.get_rect("Scene view").center());
    assert_eq!(*editor.scene().terrain.as_ref().unwrap().source.file(), project.source("other.png"));
    editor.type_text("Size X", "200", Key::Enter);
    editor.wait_for_background_work();
    assert_eq!(get_terrain(&editor).grid().extent(), vec2(200.0, 48.0));
}

#[test]
fn a_ribbon_is_drawn_on_a_mesh_baked_and_exported() {
    let project = Project::new();
    let floor = "[[objects]]\nmesh = 'plane'\nposition = [0, 3, 0]\nscale = [12, 1, 12]\n";
    let camera = "[camera]\nposition = [0, 18, 9]\ntarget = [0, 3, 0]\n";
    project.write("scene.toml", format!("[materials.floor]\nkind = 'flow'\n{floor}{camera}"));
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.click(&["River"]);
    // The banks lie the default depth above the floor.
    let expected_positions = [[-4.0, 3.2, 0.0], [0.0, 3.2, 2.0], [4.0, 3.2, 0.0]].map(glam::Vec3::from);
    for position in expected_positions {
        editor.click_at(editor.project(position));
    }
    let points = &editor.scene().rivers.values().next().unwrap().points;
    assert_eq!(points.len(), 3);
    for (point, expected) in points.iter().zip(expected_positions) {
        assert!(point.position.distance(expected) < 0.05, "{} is not {expected}", point.position);
    }

    editor.click(&["Bake"]);
    editor.wait_for_background_work();
    editor.click(&["Muddy river"]);
    let preset = list_presets().find(|preset| preset.name == "Muddy river").unwrap();
    let water = &editor.scene().materials[editor.get_object(WATER_OBJECT_NAME).material];
    assert_eq!(water.material.get("deep_color"), preset.material.get("deep_color"));
    editor.choose_file(&["Export tab", "Export Files…"], project.path("engine"));
    editor.wait_for_background_work();
    for name in ["flow.png", "water.glb"] {
        assert_eq!(project.read(&format!("engine/{name}")), project.read(&format!("scene-bakes/1/{name}")));
    }
}
