//! `[[rivers]]` in scene files: reading, saving and loading their assets.

use flowmat::scene::{Scene, Source};
use flowmat::terrain::{RiverSpline, SplinePoint};
use glam::{Vec2, Vec3};
use proptest::prelude::*;

use crate::support::directory::TestDirectory;
use crate::support::property::create_config;

const RIVERS: &str = "# The main river.
[[rivers]]
discharge = 3
points = [
    { position = [-9, 2, 0], width = 4 },  # the spring
    { position = [9, 2, 0], width = 4, depth = 1.5 },
]

[[rivers]]
name = 'brook'
[[rivers.points]]
position = [0, 2, 6]
width = 1
";

fn parse_scene(text: &str) -> Scene {
    Scene::from_toml(text, &Source::new("s.toml")).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

#[test]
fn rivers_alone_are_a_scene_with_a_ribbon() {
    let loaded = TestDirectory::new().open("s.toml", RIVERS);
    let first = loaded.scene.rivers.values().next().unwrap();
    assert_eq!((first.discharge, first.points[0].depth, first.points[1].depth), (Some(3.0), 1.0, 1.5));
    assert!(loaded.scene.objects.is_empty() && loaded.notes.contains("rivers[1] is left out"));
    let bounds = loaded.assets.bounds(&loaded.scene);
    assert_eq!([bounds.min, bounds.max], [Vec3::new(-9.0, 2.0, -2.0), Vec3::new(9.0, 2.0, 2.0)]);
}

#[test]
fn terrain_is_loaded_carved_down_to_its_lowest_code() {
    let directory = TestDirectory::new();
    directory.write("a.r8", [255; 32 * 32]);
    let loaded =
        directory.open("s.toml", format!("[terrain]\nheightmap = 'a.r8'\nheight_range = [1, 2]\n{RIVERS}"));
    let terrain = loaded.assets.terrain.unwrap().heightfield;
    assert_eq!(
        [Vec2::ZERO, Vec2::splat(12.0)].map(|position| terrain.sample_height(position)),
        [Some(1.0), Some(2.0)]
    );
    assert!(loaded.assets.ribbon.is_none() && loaded.notes.contains("stops at 1 m"), "{}", loaded.notes);
}

#[test]
fn bad_keys_are_reported_with_their_line() {
    let directory = TestDirectory::new();
    directory.assert_open_fails("s.toml", RIVERS.replace("width = 1", "width = 0"), ":13: `width`");
    directory.assert_open_fails("s.toml", RIVERS.replace("depth", "dept"), "did you mean `depth`");
    directory.assert_open_fails("s.toml", RIVERS.replace("[9, 2, 0]", "[9, 0]"), ":6: `position`");
}

#[test]
fn moving_a_point_changes_only_its_position() {
    let saved = parse_scene(RIVERS);
    let mut scene = saved.clone();
    scene.rivers.values_mut().next().unwrap().points[0].position.z = 0.5;
    let text = scene.update_toml(RIVERS, &saved, ".".as_ref()).unwrap();
    assert_eq!(text, RIVERS.replace("[-9, 2, 0]", "[-9, 2, 0.5]"));
}

proptest! {
    #![proptest_config(create_config(64))]

    #[test]
    fn saved_edits_read_back(edits in prop::collection::vec((0..6, 0..9_usize, 0.01..90.0_f32, any::<bool>()), 1..12)) {
        let mut text = format!("[materials.m]\nkind = 'river'\n{RIVERS}");
        let mut saved = parse_scene(&text);
        let mut scene = saved.clone();
        for (action, choice, number, saves) in edits {
            let existing_id = scene.rivers.ids().nth(choice % 3);
            let id = existing_id.unwrap_or_else(|| scene.rivers.push(RiverSpline::default()));
            let points = &mut scene.rivers[id].points;
            let index = choice % (points.len() + 1);
            match action {
                0 | 1 => points.insert(index, SplinePoint { position: Vec3::splat(number), width: number, depth: 1.0 }),
                2 if index < points.len() => drop(points.remove(index)),
                3 if index < points.len() => points[index].depth = number,
                4 => drop(scene.rivers.remove(id)),
                _ => scene.rivers[id].discharge = saves.then_some(number),
            }
            if saves {
                text = scene.update_toml(&text, &saved, ".".as_ref()).unwrap();
                saved = scene.clone();
                for text in [&text, &scene.to_toml(".".as_ref())] {
                    let actual = parse_scene(text);
                    prop_assert!(actual.rivers.values().eq(scene.rivers.values()) && actual.objects.is_empty(), "{}", text);
                }
            }
        }
    }
}
