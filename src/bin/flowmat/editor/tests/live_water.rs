//! Live water on a device: its overlays and its restart.

use std::time::{Duration, Instant};

use egui::{Key, Modifiers};
use glam::{Vec2, vec2};

use super::fixture::{IMAGE_SIZE, Project, TestEditor};
use crate::diagram::Quantity;
use flowmat::simulation::WaterSample;

/// The valley between walls, with a lake whose surface is at 2.2 m.
const LAKE: &str = "[terrain]
heightmap = 'valley.png'
size = [64, 48]
height_range = [0, 6]

[simulation]
live = true
initial_level = 2.2
boundaries = { left = 'wall', right = 'wall', top = 'wall', bottom = 'wall' }

[camera]
position = [0, 100, 1]
";

fn open_lake() -> (Project, TestEditor) {
    let project = Project::new();
    project.write_valley();
    project.write("scene.toml", LAKE);
    let mut editor = TestEditor::open(&project, "scene.toml");
    editor.render_frame(0.0);
    (project, editor)
}

/// Renders, with time paused, until the overlay shows the water's present state.
fn render_overlay(editor: &mut TestEditor) -> Vec<[u8; 3]> {
    let start = Instant::now();
    loop {
        let pixels = editor.render_frame(0.0);
        if !editor.workspace().live_overlay.is_outdated() {
            editor.settle();
            return pixels;
        }
        assert!(start.elapsed() < Duration::from_secs(180), "timeout while waiting for the overlay");
    }
}

/// The pixel that shows the lake's surface at X and Z.
fn get_pixel(editor: &TestEditor, pixels: &[[u8; 3]], position: Vec2) -> [u8; 3] {
    let (view, projection) = editor.workspace().camera.matrices(IMAGE_SIZE);
    let clip = (projection * view).project_point3(glam::vec3(position.x, 2.2, position.y));
    let pixel = ((clip.truncate() + 1.0) / 2.0 * IMAGE_SIZE.as_vec2()).as_uvec2();
    pixels[(pixel.y * IMAGE_SIZE.x + pixel.x) as usize]
}

fn sample_depth(editor: &TestEditor, position: Vec2) -> f32 {
    let mut samples = [WaterSample::default()];
    editor.get_live_water().sampler().sample(&[position], &mut samples).unwrap();
    samples[0].depth
}

#[test]
fn overlays_colour_the_live_water_by_their_legends() {
    let (_project, mut editor) = open_lake();
    let plain = editor.render_frame(0.0);
    editor.click(&["View", "Depth Overlay"]);
    let pixels = render_overlay(&mut editor);
    let legend = editor.workspace().get_legend().unwrap();
    assert!(editor.shows_text("Depth (m)") && legend.quantity == Quantity::Depth && legend.max_value == 3.0);
    // Along the valley's axis the bed falls from 1.5 m at the left edge to 0 at the right.
    for x in [-24.0, 24.0] {
        let depth = 2.2 - 1.5 * (31.5 - x) / 63.0;
        let expected = legend.get_color(depth / legend.max_value);
        let actual = get_pixel(&editor, &pixels, vec2(x, 0.0));
        let is_close = actual.iter().zip(expected).all(|(actual, expected)| actual.abs_diff(expected) < 28);
        assert!(is_close, "at x = {x} the colour is {actual:?}; expected {expected:?}");
    }
    let bank = vec2(0.0, 22.0);
    assert_eq!(get_pixel(&editor, &pixels, bank), get_pixel(&editor, &plain, bank));

    for (entry, text) in
        [("Speed Overlay", "Speed (m/s)"), ("Foam Overlay", "Foam (%)"), ("Stretch Overlay", "Stretch (%)")]
    {
        editor.click(&["View", entry]);
        assert_ne!(render_overlay(&mut editor), pixels);
        assert!(editor.shows_text(text), "{entry} does not show {text}");
    }
    editor.click(&["View", "Stretch Overlay"]);
    let pixels = render_overlay(&mut editor);
    assert_eq!(get_pixel(&editor, &pixels, Vec2::ZERO), get_pixel(&editor, &plain, Vec2::ZERO));
}

#[test]
fn the_water_restarts_from_its_initial_state_under_an_overlay() {
    let (_project, mut editor) = open_lake();
    editor.press_key(Modifiers::NONE, Key::A);
    editor.click(&["Spring"]);
    editor.click_at(editor.project(glam::vec3(0.0, 0.75, 0.0)));
    editor.type_text("Flow rate", "200", Key::Enter);
    for _ in 0..30 {
        editor.render_frame(0.1);
    }
    let initial_depth = 2.2 - 0.75;
    assert!(sample_depth(&editor, Vec2::ZERO) > initial_depth + 0.1);
    render_overlay(&mut editor);
    let arrows = editor.workspace().live_overlay.image().unwrap().clone();

    editor.click(&["Water tab", "Restart the Water"]);
    render_overlay(&mut editor);
    assert_eq!(editor.get_live_water().time(), 0.0);
    assert!((sample_depth(&editor, Vec2::ZERO) - initial_depth).abs() < 0.02);
    assert_ne!(*editor.workspace().live_overlay.image().unwrap(), arrows);
    assert!(!editor.shows_text("error"));
}
