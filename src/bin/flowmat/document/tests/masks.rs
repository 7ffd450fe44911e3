//! Painting on masks, and masks that another program edits.

use std::time::{Duration, SystemTime};

use glam::{UVec2, Vec2, vec2};

use super::fixture::{MAP_SIZE, Project, bake_map, create_channel_mask, create_map, fill_cells, read_motion};
use crate::document::linked_files::embed_mask;
use crate::document::{Document, Tool};
use flowmat::bake::Cell;
use flowmat::material::{Pixels, iter_coordinates};
use flowmat::scene::Loader;

const ROCK_RADIUS: f32 = 8.0;

/// A wall one texel thick. Its texels hold the mean of the water on both sides, and are not compared.
fn is_wall(position: UVec2) -> bool {
    position.x == 76 && position.y < 50
}

/// Ideal flow around a cylinder differs from the free stream by (radius / distance)². The bound allows
/// twice that, plus 5% for the speed-up beside walls.
#[track_caller]
fn assert_flows_around_rock(before: &Pixels, after: &Pixels, center: UVec2) {
    let free_stream = read_motion(before, center.x, center.y);
    assert_eq!(read_motion(after, center.x, center.y), Vec2::ZERO);
    let upstream =
        (center.as_vec2() - free_stream.normalize() * vec2(1.0, -1.0) * (ROCK_RADIUS + 2.0)).as_uvec2();
    let speed_ratio = read_motion(after, upstream.x, upstream.y).length()
        / read_motion(before, upstream.x, upstream.y).length();
    assert!(speed_ratio < 0.7, "the speed in front of the rock changed by a factor of {speed_ratio}");
    for position in iter_coordinates(MAP_SIZE).filter(|&position| !is_wall(position)) {
        let distance = position.as_vec2().distance(center.as_vec2());
        let original = read_motion(before, position.x, position.y);
        let change = read_motion(after, position.x, position.y).distance(original);
        let limit = 2.0 * free_stream.length() * (ROCK_RADIUS / distance).powi(2)
            + 0.05 * original.length().max(free_stream.length());
        assert!(
            distance < 3.0 * ROCK_RADIUS || change < limit,
            "{position} changed by {change}; expected under {limit}"
        );
    }
}

fn create_walled_map() -> Pixels {
    let mut mask = create_channel_mask();
    fill_cells(&mut mask, Cell::Land, is_wall);
    bake_map(&mask)
}

#[test]
fn a_rock_changes_only_the_flow_around_it_in_any_map() {
    let swirl = create_map(|position| {
        let offset = position.as_vec2() - 47.5;
        vec2(offset.y, offset.x) / 30.0 * (1.0 - offset.length() / 46.0).max(0.0)
    });
    let diagonal = create_map(|position| vec2(-0.3, 0.2 + 0.05 * (position.x as f32 / 9.0).sin()));
    for map in [swirl, diagonal, create_walled_map()] {
        let project = Project::with_map(&map);
        let mut editor = project.open("scene.toml");
        editor.click(Tool::Land, 28, 60);
        editor.save();
        assert_flows_around_rock(&map, &project.read_image("map.png"), UVec2::new(28, 60));
        assert!(project.read_text("scene.toml").contains("map.mask.png"));
        assert!(!project.open("scene.toml").session.has_unsaved_work());
    }
}

#[test]
fn a_rock_in_still_water_moves_nothing() {
    let map = create_map(|_| Vec2::ZERO);
    let project = Project::with_map(&map);
    let mut editor = project.open("scene.toml");
    editor.click(Tool::Land, 48, 48);
    assert_eq!(editor.get_image("map.png"), map);
}

#[test]
fn an_inflow_and_an_outflow_add_their_flow_to_a_painted_map() {
    let project = Project::with_map(&create_map(|_| Vec2::ZERO));
    let mut editor = project.open("scene.toml");
    editor.click(Tool::Comb, 48, 86);
    editor.click(Tool::Inflow, 16, 30);
    editor.click(Tool::Outflow, 80, 30);
    let map = editor.get_image("map.png");
    assert!(read_motion(&map, 48, 30).normalize().x > 0.99);
    assert!((read_motion(&map, 48, 86).y - 0.7).abs() < 0.02, "the combed stroke is lost");
}

#[test]
fn a_cancelled_rock_leaves_no_change() {
    let project = Project::with_linked_river();
    let mut editor = project.open("scene.toml");
    editor.paint_dab(Tool::Land, 48, 48);
    editor.flow_editor.cancel_step(&mut editor.session);
    editor.flow_editor.finish_step(&mut editor.session).unwrap();
    assert!(!editor.session.has_unsaved_work() && !editor.session.undo());
}

#[test]
fn a_renamed_scene_keeps_its_mask_and_land() {
    for project in [Project::with_version_1_river(), Project::with_linked_river()] {
        std::fs::rename(project.path("scene.toml"), project.path("level.toml")).unwrap();
        let mut editor = project.open("level.toml");
        assert!(!editor.session.has_unsaved_work());
        editor.click(Tool::Land, 48, 48);
        editor.save();
        let land = project.read_image("scene-land.png");
        assert_eq!([96, 40, 4].map(|y| land.at(UVec2::new(96, y)).w), [1.0, 0.0, 1.0]);
        let mask = project.read_image("map.mask.png");
        assert_eq!([48, 20, 2].map(|y| mask.at(UVec2::new(48, y)).y), [0.0, 1.0, 0.0]);
        let text = project.read_text("level.toml");
        assert!(text.contains("map.mask.png") && text.matches("scene-land.png").count() == 2, "{text}");
    }
}

fn draw_rock_in_mask_file(project: &Project) {
    let mut mask = create_channel_mask();
    fill_cells(&mut mask, Cell::Land, |position| {
        (position.as_vec2() + 0.5).distance(Vec2::splat(48.0)) < ROCK_RADIUS
    });
    project.write_image("map.mask.png", &mask.to_pixels());
    let file = std::fs::File::options().write(true).open(project.path("map.mask.png")).unwrap();
    file.set_modified(SystemTime::now() + Duration::from_secs(5)).unwrap();
}

#[test]
fn the_map_and_the_land_follow_a_mask_that_another_program_edited() {
    for create_project in [Project::with_version_1_river, Project::with_linked_river] {
        for is_open_meanwhile in [false, true] {
            let project = create_project();
            let original = project.read_image("map.png");
            let open_editor = is_open_meanwhile.then(|| project.open("scene.toml"));
            draw_rock_in_mask_file(&project);
            let headless = Document::load(&mut Loader::default(), project.source("scene.toml")).unwrap();
            assert!(
                headless.report.notes[0].contains("map.mask.png has changed"),
                "{:?}",
                headless.report.notes
            );

            let mut editor = open_editor.unwrap_or_else(|| project.open("scene.toml"));
            editor.reload();
            editor.save();
            let map = project.read_image("map.png");
            assert_flows_around_rock(&original, &map, UVec2::splat(48));
            assert_eq!(map, *headless.assets.images[&project.source("map.png")]);
            assert_eq!(project.read_image("scene-land.png").at(UVec2::splat(96)).w, 1.0);
            assert!(!project.open("scene.toml").session.has_unsaved_work());
        }
    }
}

#[test]
fn an_unrelated_file_with_the_name_of_the_mask_is_neither_read_nor_replaced() {
    let mask = create_channel_mask();
    let project = Project::with_map(&bake_map(&mask));
    project.write("map.png", embed_mask(project.read("map.png"), &mask));
    project.write_image("map.mask.png", &create_map(|_| Vec2::ONE));
    let unrelated = project.read("map.mask.png");
    let mut editor = project.open("scene.toml");
    editor.click(Tool::Land, 48, 48);
    editor.save();
    assert_eq!(project.read("map.mask.png"), unrelated);
    assert_flows_around_rock(&bake_map(&mask), &project.read_image("map.png"), UVec2::splat(48));
    assert!(project.read_text("scene.toml").contains("map.mask-2.png"));
}
