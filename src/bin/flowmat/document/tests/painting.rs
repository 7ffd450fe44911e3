//! The brushes in world space, the layer of strokes, and the queue that paints them.

use std::sync::Arc;
use std::time::{Duration, Instant};

use glam::{UVec2, Vec2, vec2};
use proptest::prelude::*;

use super::fixture::{MAP_SIZE, Project, TestEditor, create_map, read_motion};
use super::property::create_config;
use crate::document::{Brush, NewBake, Tool, create_blank_map, get_strokes, replay_painting};
use flowmat::material::{FlowAxes, FlowBlue, Pixels, iter_coordinates};
use flowmat::scene::{BrushSettings, Falloff};

/// A strip of 8 by 4 along +X. Its second island is transposed, so mirrored, and at another scale.
const STRIP: &str = "v 0 0 0\nv 0 0 4\nv 4 0 0\nv 4 0 4\nv 8 0 0\nv 8 0 4
vt 0.05 0.95\nvt 0.05 0.65\nvt 0.85 0.95\nvt 0.85 0.65\nvt 0.3 0.55\nvt 0.7 0.55\nvt 0.3 0.05\nvt 0.7 0.05
f 1/1 2/2 4/4 3/3\nf 3/5 4/6 6/8 5/7\n";
const STRIP_AREA: f32 = 32.0;

/// The uv of the point of the strip with the world X and Z of `point`.
fn get_strip_uv(point: Vec2) -> Vec2 {
    if point.x < 4.0 {
        vec2(0.05 + 0.2 * point.x, 0.95 - 0.075 * point.y)
    } else {
        vec2(0.3 + 0.1 * point.y, 0.55 - 0.125 * (point.x - 4.0))
    }
}

fn get_strip_texel(point: Vec2) -> UVec2 {
    let uv = get_strip_uv(point);
    (vec2(uv.x, 1.0 - uv.y) * MAP_SIZE.as_vec2()).as_uvec2()
}

/// The world X and Z of the velocity that `map` shows at `point`.
fn read_strip_velocity(map: &Pixels, point: Vec2) -> Vec2 {
    let texel = get_strip_texel(point);
    let motion = read_motion(map, texel.x, texel.y);
    if point.x < 4.0 { motion / vec2(0.2, -0.075) } else { vec2(motion.y / -0.125, motion.x / 0.1) }
}

/// The strip, with water that moves at 2 along +X.
fn create_strip_project() -> Project {
    let project =
        Project::with_map(&create_map(|texel| if texel.y < 38 { vec2(0.4, 0.0) } else { vec2(0.0, -0.25) }));
    project.write("strip.obj", STRIP);
    project.write("scene.toml", project.read_text("scene.toml") + "[[objects]]\nmesh = 'strip.obj'\n");
    project
}

fn create_brush(tool: Tool, size: f32, settings: BrushSettings) -> Brush {
    Brush { tool, size, settings }
}

fn create_hard_settings() -> BrushSettings {
    BrushSettings { falloff: Falloff::Constant, ..BrushSettings::default() }
}

fn paint(editor: &mut TestEditor, brush: Brush, points: &[Vec2]) -> Pixels {
    editor.paint_stroke(&brush, points, 1.0);
    editor.finish_step();
    editor.get_image("map.png")
}

#[test]
fn a_brush_is_round_in_the_world_across_a_seam() {
    proptest!(create_config(6), |(x in 3.2f32..4.8, z in 1.5f32..2.5, radius in 0.9f32..1.3)| {
        let center = vec2(x, z);
        let brush = create_brush(Tool::Foam, radius / STRIP_AREA.sqrt(), create_hard_settings());
        let map = paint(&mut create_strip_project().open("scene.toml"), brush, &[get_strip_uv(center)]);
        for step in 0..24 {
            let direction = Vec2::from_angle(step as f32 / 24.0 * std::f32::consts::TAU);
            let foam = [-0.15, 0.15].map(|margin| map.at(get_strip_texel(center + direction * (radius + margin))).z);
            prop_assert_eq!(foam, [1.0, 0.0], "towards {}", direction);
        }
    });
}

#[test]
fn combing_has_one_world_velocity_on_all_islands_or_keeps_the_speed() {
    let direction = vec2(0.8, 0.6);
    let points = [-0.3, 0.3].map(|distance| get_strip_uv(vec2(4.0, 2.0) + distance * direction));
    for keeps_speed in [false, true] {
        let settings = BrushSettings { keeps_speed, speed: 0.3, ..create_hard_settings() };
        let map = paint(
            &mut create_strip_project().open("scene.toml"),
            create_brush(Tool::Comb, 0.25, settings),
            &points,
        );
        // The longer uv axes of the islands are 4 / 0.3 and 4 / 0.4 long.
        let expected = direction * if keeps_speed { 2.0 } else { 0.3 * (400.0f32 / 3.0).sqrt() };
        for point in [vec2(3.5, 2.0), vec2(4.5, 2.0)] {
            let actual = read_strip_velocity(&map, point);
            assert!(
                actual.distance(expected) < 0.01,
                "at {point} the velocity is {actual}; expected {expected}"
            );
        }
    }
}

#[test]
fn a_rock_on_a_seam_deflects_the_water_on_both_islands() {
    let project = create_strip_project();
    let brush = create_brush(Tool::Land, 0.7 / STRIP_AREA.sqrt(), BrushSettings::default());
    let map = paint(&mut project.open("scene.toml"), brush, &[get_strip_uv(vec2(4.0, 2.0))]);
    for (offset, sign) in [(vec2(-0.75, 0.75), 1.0), (vec2(-0.75, -0.75), -1.0), (vec2(0.75, 0.75), -1.0)] {
        let actual = read_strip_velocity(&map, vec2(4.0, 2.0) + offset);
        // The dipole gives 0.87 in open water.
        assert!(
            (0.5..1.2).contains(&(sign * actual.y)),
            "at {offset} from the rock the velocity is {actual}"
        );
    }
}

#[test]
fn each_brush_writes_its_motion_and_wraps_only_on_a_repeating_map() {
    for (wrap, wrapped_speed) in [("repeat", 0.5), ("clamp", 0.0)] {
        let project = Project::with_map(&Pixels::rgba8(100, 100, &[128, 128, 7, 9].repeat(10_000)).unwrap());
        project.write("scene.toml", project.read_text("scene.toml").replace("clamp", wrap));
        let mut editor = project.open("scene.toml");
        let cases = [
            (Tool::Comb, &[vec2(0.01, 0.499), vec2(0.01, 0.5)][..], [96, 50], vec2(0.0, wrapped_speed)),
            (Tool::Speed, &[vec2(0.01, 0.5)], [2, 50], vec2(0.0, 0.575)),
            (Tool::Smooth, &[vec2(0.1, 0.5)], [12, 50], vec2(0.0, 0.1)),
            (Tool::Erase, &[vec2(0.01, 0.5)], [2, 50], Vec2::ZERO),
            (Tool::Swirl, &[vec2(0.5, 0.5)], [50, 43], vec2(-0.5, 0.03)),
        ];
        for (tool, points, [x, y], expected) in cases {
            let settings = BrushSettings { hardness: 0.9, speed: 0.5, ..BrushSettings::default() };
            let map = paint(&mut editor, create_brush(tool, 0.1, settings), points);
            let actual = read_motion(&map, x, y);
            assert!(actual.abs_diff_eq(expected, 0.05), "{tool:?} gave {actual}; expected {expected}");
            assert!(map.bytes().chunks(4).all(|texel| texel[2..] == [7, 9]), "blue or alpha changed");
        }
    }
}

#[test]
fn strength_pressure_and_falloff_scale_the_foam_and_reversing_removes_it() {
    let center = Vec2::splat(0.5);
    let falloffs = [
        (Falloff::Smooth, 0.844),
        (Falloff::Linear, 0.75),
        (Falloff::Sharp, 0.5625),
        (Falloff::Constant, 1.0),
    ];
    for (falloff, expected) in falloffs {
        let settings = BrushSettings { falloff, hardness: 0.0, ..BrushSettings::default() };
        let project = Project::with_map(&create_map(|_| Vec2::X / 2.0));
        let map = paint(
            &mut project.open("scene.toml"),
            create_brush(Tool::Foam, 46.0 / 96.0, settings),
            &[center],
        );
        let actual = map.at(UVec2::new(59, 48)).z;
        assert!((actual - expected).abs() < 0.002, "{falloff:?} gave {actual} at a quarter of the radius");
    }
    for (strength, pressure) in [(0.4, 1.0), (0.8, 0.5)] {
        let project = Project::with_map(&create_map(|_| Vec2::X / 2.0));
        let mut editor = project.open("scene.toml");
        let before = editor.get_image("map.png").at(MAP_SIZE / 2);
        let brush = create_brush(Tool::Foam, 0.2, BrushSettings { strength, ..BrushSettings::default() });
        editor.paint_stroke(
            &brush,
            &Vec::from_iter((0..=20).map(|step| vec2(0.05 * step as f32, 0.5))),
            pressure,
        );
        editor.finish_step();
        let after = editor.get_image("map.png").at(MAP_SIZE / 2);
        assert!((after.z - 0.4).abs() < 0.03 && after.with_z(0.0) == before, "one pass gave {after}");
        let material = &editor.session.document().scene.materials.values().next().unwrap().material;
        assert_eq!(material.flow().unwrap().flow_blue, FlowBlue::Foam);
        let reversed = BrushSettings { is_reversed: true, ..create_hard_settings() };
        assert_eq!(
            paint(&mut editor, create_brush(Tool::Foam, 0.2, reversed), &[center]).at(MAP_SIZE / 2),
            before
        );
    }
}

#[test]
fn flow_brushes_leave_land_alone() {
    let project = Project::with_linked_river();
    let mut editor = project.open("scene.toml");
    let before = editor.get_image("map.png");
    editor.click(Tool::Comb, 48, 8);
    let after = editor.get_image("map.png");
    assert!(iter_coordinates(UVec2::new(96, 8)).all(|texel| after.at(texel) == before.at(texel)));
    assert!(read_motion(&after, 48, 8).y > 0.69);
}

fn replay_on(project: &Project, editor: &TestEditor, mut map: Pixels) -> Pixels {
    let scene = &editor.session.document().scene;
    let bake = NewBake {
        scene,
        map: &project.source("map.png"),
        axes: FlowAxes::LeftDown,
        mesh: None,
        solved_mask: None,
    };
    let notes = replay_painting(&bake, &mut map);
    assert!(notes.iter().all(|note| !note.contains("not repeated")), "{notes:?}");
    map
}

#[test]
fn strokes_survive_a_killed_process_and_a_save_and_replay_to_the_same_map() {
    let point = (0.1f32..7.9, 0.1f32..3.9).prop_map(|(x, z)| get_strip_uv(vec2(x, z)));
    let settings = (0.2f32..1.0, prop::sample::select(Falloff::ALL), any::<bool>(), any::<bool>());
    let stroke =
        (prop::sample::select(Tool::FLOW_TOOLS), 0.05f32..0.3, settings, prop::collection::vec(point, 2..6));
    proptest!(create_config(6), |(strokes in prop::collection::vec(stroke, 1..5))| {
        let project = create_strip_project();
        let mut editor = project.open("scene.toml");
        let baked = editor.get_image("map.png");
        for (tool, size, (strength, falloff, keeps_speed, is_reversed), points) in strokes {
            let settings = BrushSettings { strength, falloff, keeps_speed, is_reversed, ..BrushSettings::default() };
            paint(&mut editor, create_brush(tool, size, settings), &points);
        }
        let painted = editor.get_image("map.png");
        let get_layer = |editor: &TestEditor| get_strokes(&editor.session.document().scene, &project.source("map.png")).to_vec();
        let layer = get_layer(&editor);
        while editor.session.undo() {}
        prop_assert!(get_layer(&editor).is_empty() && editor.get_image("map.png") == baked);
        while editor.session.redo() {}
        drop(editor);

        let mut recovered = project.open("scene.toml");
        prop_assert!(get_layer(&recovered) == layer && recovered.get_image("map.png") == painted);
        recovered.save();
        drop(recovered);
        let reopened = project.open("scene.toml");
        prop_assert_eq!(get_layer(&reopened), layer);
        prop_assert!(replay_on(&project, &reopened, baked) == painted);
    });
}

#[test]
fn a_new_bake_keeps_rocks_strokes_and_projections_and_shows_through_elsewhere() {
    let project = create_strip_project();
    let mut editor = project.open("scene.toml");
    paint(
        &mut editor,
        create_brush(Tool::Land, 0.15, BrushSettings::default()),
        &[get_strip_uv(vec2(6.0, 2.0))],
    );
    let settings = BrushSettings { keeps_speed: true, ..create_hard_settings() };
    paint(
        &mut editor,
        create_brush(Tool::Comb, 0.1, settings),
        &[1.9, 2.0].map(|z| get_strip_uv(vec2(1.0, z))),
    );
    editor.save();
    let faster = create_map(|texel| if texel.y < 38 { vec2(0.6, 0.0) } else { vec2(0.0, -0.375) });
    let map = replay_on(&project, &editor, faster.clone());
    for (point, expected) in
        [(vec2(1.0, 2.0), vec2(0.0, 3.0)), (vec2(2.0, 0.5), vec2(3.0, 0.0)), (vec2(6.0, 2.0), Vec2::ZERO)]
    {
        let actual = read_strip_velocity(&map, point);
        assert!(actual.distance(expected) < 0.1, "at {point} the velocity is {actual}; expected {expected}");
    }

    let material = editor.session.document().scene.find_material("river").unwrap();
    editor.flow_editor.make_incompressible(&mut editor.session, material).unwrap();
    editor.finish_step();
    let projected = read_strip_velocity(&replay_on(&project, &editor, faster), vec2(1.0, 2.0));
    assert!(projected.x > 0.7, "after the projection the velocity is {projected}");
}

/// The map is large enough to be copied on another thread before its first edit.
#[test]
fn queued_strokes_and_solves_advance_without_waiting_and_are_separate_undo_steps() {
    let blank = create_blank_map(UVec2::splat(640)).unwrap();
    let project = Project::with_map(&blank);
    let mut editor = project.open("scene.toml");
    let storage = Arc::as_ptr(&editor.session.document().assets.images[&project.source("map.png")]);
    for (tool, x) in [(Tool::Swirl, 0.3), (Tool::Land, 0.3), (Tool::Foam, 0.7)] {
        editor.paint_stroke(
            &create_brush(tool, if tool == Tool::Land { 0.01 } else { 0.1 }, create_hard_settings()),
            &[vec2(x, 0.5)],
            1.0,
        );
        editor.flow_editor.end_stroke();
    }
    assert_eq!(Arc::as_ptr(&editor.session.document().assets.images[&project.source("map.png")]), storage);
    let start = Instant::now();
    while editor.flow_editor.is_solving() {
        assert!(start.elapsed() < Duration::from_secs(180), "timeout while waiting for the queue");
        editor.flow_editor.advance(&mut editor.session).unwrap();
        std::thread::sleep(Duration::from_millis(1));
    }
    let map = editor.get_image("map.png");
    assert_eq!(map.at(UVec2::new(448, 320)).z, 1.0);
    assert!(read_motion(&map, 192, 320) == Vec2::ZERO && read_motion(&map, 240, 320).y > 0.5);
    assert_eq!([(); 4].map(|()| editor.session.undo()), [true, true, true, false]);
    assert_eq!(editor.get_image("map.png"), blank);
}
