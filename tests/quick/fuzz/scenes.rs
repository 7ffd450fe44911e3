//! Scene files with every table, and the files of a Unity project.

use std::path::Path;

use flowmat::scene::{Loader, Scene, Source};
use proptest::prelude::*;

use crate::support::directory::TestDirectory;
use crate::support::mutation::{apply_mutations, generate_mutations};
use crate::support::property::create_config;
use crate::support::unity_files::{FLOW, MAT, create_project, format_material};

const RIVERS: &str = "[[rivers]]
discharge = 3
points = [
    { position = [-9, 2, 0], width = 4 },
    { position = [0, 1, 3], width = 3, depth = 0.5 },
    { position = [9, 1, 0], width = 4, depth = 1.5 },
]
[[rivers]]
points = [{ position = [1, 2, 9], width = 2 }, { position = [0, 1, 3], width = 2 }]
";

const SCENE: &str = "version = 1
background = [0, 0, 0]
[environment]
sun_direction = [1, 2, 3]
exposure = 1
[terrain]
heightmap = 'a.r8'
size = [24, 24]
height_range = [0, 4]
resolution = [16, 16]
no_data = 0
strokes = [{ radius = 3, height = 1, points = [[0, 0], [5, 5]] }]
[simulation]
cell_size = 2
manning = 0.04
initial_level = 1
boundaries = { left = { discharge = 1 }, bottom = { level = 2 } }
sources = [{ position = [-5, 8], radius = 2, discharge = 5 }]
probes = [[0, 0]]
[materials.m]
kind = 'river'
speed = 1
tiling = [2, 2]
[[objects]]
mesh = 'cube'
position = [1, 2, 3]
scale = 2
obstacle = true
[[objects]]
name = 'b'
rotation = [0, 90, 0]
[camera]
fov = 40
[[flow_maps]]
path = 'flow.png'
strokes = [{ tool = 'comb', radius = 1, object = 0, points = [[0.5, 0.5, 1]] }]
";

/// Whether the rivers of `scene` may be within their limits, and yet take seconds to triangulate.
fn has_long_rivers(scene: &Scene) -> bool {
    let points = || scene.rivers.values().flat_map(|river| &river.points);
    let max_distance = points().map(|point| point.position.length()).fold(0.0, f32::max);
    let min_width = points().map(|point| point.width).fold(f32::INFINITY, f32::min);
    (100.0..1e7).contains(&(max_distance / min_width))
}

#[test]
fn mutated_terrains_and_rivers_are_read_or_refused() {
    let directory = TestDirectory::new();
    directory.write("a.r8", Vec::from_iter(0..=255));
    let read_scene = || Ok(Loader::default().read_scene(&Source::new(directory.path("s.toml")))?.0);
    directory.assert_reader_survives_mutations("s.toml", SCENE.as_bytes(), &|| read_scene().map(drop));

    let load_scene = || {
        let scene = read_scene()?;
        if has_long_rivers(&scene) { Ok(()) } else { Loader::default().load_assets(&scene).map(drop) }
    };
    directory.assert_reader_survives_mutations("s.toml", RIVERS.as_bytes(), &load_scene);
    // Few cases, since each builds the preview of a terrain.
    for text in [SCENE, &format!("[terrain]\nheightmap = 'a.r8'\nsize = [24, 24]\n{RIVERS}")] {
        directory.count_refused_mutations("s.toml", text.as_bytes(), 8, &load_scene);
    }
}

#[test]
fn mutated_unity_settings_are_read_or_refused() {
    let directory = create_project(1);
    directory.write(MAT, format_material(2, FLOW, &[]));
    let mut refusal_count = 0;
    for name in ["Assets/Art/main.png.meta", "ProjectSettings/ProjectSettings.asset"] {
        refusal_count += directory
            .count_refused_mutations(name, &directory.read(name), 150, &|| directory.try_open(MAT).map(drop));
    }
    assert!(refusal_count > 0);
}

proptest! {
    #![proptest_config(create_config(150))]

    /// Another program may change the file in any way while its scene is open.
    #[test]
    fn a_save_into_a_mutated_file_is_valid_toml_or_refused(mutations in generate_mutations(SCENE.as_bytes())) {
        let saved = Scene::from_toml(SCENE, &Source::new("s.toml")).unwrap();
        let edited_text = SCENE.replace("[1, 2, 3]", "[3, 2, 1]").replace("[[0, 0]]", "[[1, 1], [2, 2]]").replace("= 1", "= 1.0");
        let edited = Scene::from_toml(&edited_text.replace("speed = 1", "speed = 2"), &Source::new("s.toml")).unwrap();
        let text = String::from_utf8_lossy(&apply_mutations(SCENE.as_bytes(), &mutations)).into_owned();
        if let Ok(updated_text) = edited.update_toml(&text, &saved, Path::new(".")) {
            prop_assert!(updated_text.parse::<toml_edit::DocumentMut>().is_ok(), "{}", updated_text);
        }
    }
}
