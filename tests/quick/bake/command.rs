//! `flowmat bake`: its messages, and the files that it may and may not replace.

use std::collections::BTreeMap;
use std::path::PathBuf;

use flowmat::bake::{Cell, Mask, Options};
use flowmat::material::FlowAxes;
use flowmat::scene::{Scene, Source, read_image};
use glam::{UVec2, Vec2, uvec2, vec2};

use super::fields::{create_mask, create_river, solve_mask};
use crate::support::directory::TestDirectory;

/// The land image is 2048 texels long, so a narrow mask keeps these tests fast.
const SIZE: UVec2 = uvec2(256, 8);
const BAKE_SCENE: &str = "bake first.png -o flow.png --scene scene.toml";

fn create_rock_mask(size: UVec2, rock_x: f32) -> Mask {
    create_river(size, |position| position.distance(vec2(rock_x, 4.0)) > 2.5)
}

fn save_mask(directory: &TestDirectory, name: &str, mask: &Mask) {
    let samples = mask.cells().iter().flat_map(|cell| cell.color().into_iter().take(3));
    let image = image::RgbImage::from_vec(mask.size().x, mask.size().y, samples.collect()).unwrap();
    image.save(directory.path(name)).unwrap();
}

/// first.png has a rock at x = 64, and second.png one at x = 192.
fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    save_mask(&directory, "first.png", &create_rock_mask(SIZE, 64.0));
    save_mask(&directory, "second.png", &create_rock_mask(SIZE, 192.0));
    directory
}

/// Returns the standard error.
#[track_caller]
pub fn run_command(directory: &TestDirectory, line: &str) -> String {
    String::from_utf8(directory.run(&Vec::from_iter(line.split(' '))).stderr).unwrap()
}

fn read_all_files(directory: &TestDirectory) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = directory.path("").read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths
        .filter(|path| !path.ends_with("out.png"))
        .map(|path| (path.clone(), std::fs::read(path).unwrap()))
        .collect()
}

/// The command fails with all of `causes`, and changes no file.
#[track_caller]
pub fn assert_refused(directory: &TestDirectory, line: &str, causes: &[&str]) {
    let files = read_all_files(directory);
    directory.assert_refusal(directory.command(&Vec::from_iter(line.split(' '))), causes);
    assert!(read_all_files(directory) == files, "`{line}` changed a file");
}

/// Saves an image again, as another program does: with the same pixels and without private chunks.
fn strip_metadata(directory: &TestDirectory, name: &str) {
    image::open(directory.path(name)).unwrap().save(directory.path(name)).unwrap();
}

fn read_scene(directory: &TestDirectory, name: &str) -> Scene {
    let source = Source::new(directory.path(name));
    Scene::from_toml(&source.read_text().unwrap(), &source).unwrap()
}

/// The scene's flow map, mask and land all show a rock at `rock_x`, and its water moves rightwards.
#[track_caller]
fn assert_consistent(directory: &TestDirectory, name: &str, rock_x: f32) {
    let scene = read_scene(directory, name);
    let open_texture = |material: &str| {
        let entry = &scene.materials[scene.find_material(material).unwrap()];
        let source = &entry.textures.values().next().unwrap().source;
        (source.clone(), image::open(source.path().unwrap()).unwrap().into_rgba32f())
    };
    let (map_source, map) = open_texture("river");
    let size = UVec2::from(map.dimensions());
    let expected = create_rock_mask(size, rock_x);
    let mask_path = map_source.path().unwrap().with_extension("mask.png");
    assert_eq!(Mask::from_pixels(&read_image(&Source::new(mask_path)).unwrap()), expected);

    let axes = scene.materials[scene.find_material("river").unwrap()].material.flow().unwrap().flow_axes;
    for (texel, expected) in map.pixels().zip(solve_mask(&expected, Options::default()).motion) {
        let actual = (2.0 * vec2(texel[0], texel[1]) - 1.0) * axes.direction();
        assert!(actual.abs_diff_eq(expected, 1e-4), "{actual} for {expected}");
    }
    let (_, land) = open_texture("land");
    for x in [64.0, 192.0] {
        let texel = (vec2(x, 4.0) * land.width() as f32 / size.x as f32).as_uvec2();
        assert_eq!(land[(texel.x, texel.y)][3], f32::from(x == rock_x), "the land's alpha at x = {x}");
    }
    for object in scene.objects.values() {
        assert!((object.scale.x / object.scale.z * size.y as f32 / size.x as f32 - 1.0).abs() < 1e-4);
    }
}

#[test]
fn each_encoding_holds_the_solved_flow() {
    let directory = create_directory();
    let message = run_command(&directory, "bake first.png");
    assert!(
        message.contains("first.png: water: white; land: black; inflow: red; outflow: blue"),
        "{message}"
    );
    run_command(&directory, "bake first.png --axes right-up --bits 8 -o small.png");
    let baked = solve_mask(&create_rock_mask(SIZE, 64.0), Options::default());
    for (name, sign, texel_size, step) in
        [("first-flow.png", -1.0, 8, 1.0 / 65535.0), ("small.png", 1.0, 4, 1.0 / 255.0)]
    {
        let map = image::open(directory.path(name)).unwrap();
        assert_eq!(map.color().bytes_per_pixel(), texel_size);
        for ((texel, motion), foam) in map.into_rgba32f().pixels().zip(&baked.motion).zip(&baked.foam) {
            let expected = (sign * motion / 2.0 + 0.5).extend(*foam).extend(1.0);
            assert!(expected.abs_diff_eq(texel.0.into(), 0.52 * step), "{name}: {texel:?} for {expected}");
        }
    }
    assert!(!directory.path("small.mask.png").exists());
}

#[test]
fn the_interpretation_gaps_and_still_water_are_reported() {
    let directory = TestDirectory::new();
    let image = image::RgbImage::from_fn(64, 48, |x, y| {
        let is_water = (x > 0 && (10..20).contains(&y)) || ((20..40).contains(&x) && (30..40).contains(&y));
        if is_water { [0, 162, 232] } else { [34, 177, 76] }.into()
    });
    image.save(directory.path("sketch.png")).unwrap();
    let message = run_command(&directory, "bake sketch.png --from left --to right");
    for part in [
        "water: #00a2e8; land: #22b14c; inflow: the left edge; outflow: the right edge",
        "rows 10 to 19 stops 1 texel short of the left edge",
        "of the water is still, for example at x = 20, y = 35",
    ] {
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn a_default_output_is_replaced_only_while_it_is_unmodified() {
    let directory = create_directory();
    run_command(&directory, "bake first.png");
    run_command(&directory, "bake first.png --drag 0");
    strip_metadata(&directory, "first-flow.png");
    assert_refused(&directory, "bake first.png", &["first-flow.png exists", "-o"]);
    run_command(&directory, "bake first.png -o first-flow.png");
}

#[test]
fn files_that_were_not_named_are_never_replaced() {
    let directory = create_directory();
    directory.write("art.mask.png", directory.read("second.png"));
    assert_refused(&directory, "bake first.png -o art.png", &["art.mask.png exists"]);
    directory.write("level-land.png", directory.read("second.png"));
    assert_refused(&directory, "bake first.png --scene level.toml", &["level-land.png exists"]);
    assert_refused(&directory, "bake first.png --scene level.toml --force", &["level-land.png exists"]);

    run_command(&directory, BAKE_SCENE);
    let mut land = image::open(directory.path("scene-land.png")).unwrap().into_rgba8();
    land[(0, 0)][0] ^= 1;
    land.save(directory.path("scene-land.png")).unwrap();
    assert_refused(&directory, "bake second.png --scene scene.toml", &["scene-land.png exists"]);
}

#[test]
fn another_scene_is_replaced_only_with_force() {
    let directory = create_directory();
    for text in ["[materials.a]\nkind = 'flow'\nflow = 'painted.png'\n", "not a scene"] {
        directory.write("scene.toml", text);
        assert_refused(&directory, BAKE_SCENE, &["scene.toml exists", "--force"]);
    }
    run_command(&directory, &format!("{BAKE_SCENE} --force"));
    assert_consistent(&directory, "scene.toml", 64.0);
}

#[test]
fn a_tuned_and_renamed_scene_follows_another_mask_other_axes_and_another_size() {
    let directory = create_directory();
    run_command(&directory, BAKE_SCENE);
    let text = String::from_utf8(directory.read("scene.toml")).unwrap();
    let tuned = text.replace("clarity = 0.65", "clarity = 0.3 # by eye");
    assert_ne!(tuned, text);
    std::fs::remove_file(directory.path("scene.toml")).unwrap();
    directory.write("level.toml", &tuned);

    assert!(run_command(&directory, "bake second.png --scene level.toml").contains("kept level.toml"));
    assert_eq!(directory.read("level.toml"), tuned.as_bytes());
    assert_consistent(&directory, "level.toml", 192.0);
    assert!(!directory.path("level-land.png").exists());

    save_mask(&directory, "wide.png", &create_rock_mask(uvec2(256, 16), 64.0));
    run_command(&directory, "bake wide.png --axes right-up -o other.png --scene level.toml");
    assert_consistent(&directory, "level.toml", 64.0);
    run_command(&directory, "bake second.png --scene level.toml");
    assert_consistent(&directory, "level.toml", 192.0);
    let scene = read_scene(&directory, "level.toml");
    let river = &scene.materials[scene.find_material("river").unwrap()];
    assert_eq!(river.material.flow().unwrap().flow_axes, FlowAxes::RightUp);
    assert_eq!(scene.flow_maps.len(), 1);
    assert!(String::from_utf8(directory.read("level.toml")).unwrap().contains("clarity = 0.3 # by eye"));
}

#[test]
fn a_scene_that_was_not_named_keeps_its_text_and_stays_consistent() {
    let directory = create_directory();
    run_command(&directory, &format!("{BAKE_SCENE} --axes right-down"));
    let text = directory.read("scene.toml");
    run_command(&directory, "bake second.png -o flow.png");
    assert_consistent(&directory, "scene.toml", 192.0);
    assert_eq!(directory.read("scene.toml"), text);
    save_mask(&directory, "wide.png", &create_rock_mask(uvec2(256, 16), 64.0));
    assert_refused(&directory, "bake wide.png -o flow.png", &["256x8", "256x16", "--scene scene.toml"]);
    assert_refused(
        &directory,
        "bake first.png -o flow.png --axes left-up",
        &["right-down", "--scene scene.toml"],
    );
}

#[test]
fn an_edited_mask_is_kept_and_can_be_baked() {
    let directory = create_directory();
    run_command(&directory, BAKE_SCENE);
    directory.write("flow.mask.png", directory.read("second.png"));
    assert_refused(&directory, BAKE_SCENE, &["flow.mask.png exists"]);
    run_command(&directory, "bake flow.mask.png --scene scene.toml");
    assert_consistent(&directory, "scene.toml", 192.0);
    assert_eq!(directory.read("flow.mask.png"), directory.read("second.png"));
}

#[test]
fn the_files_of_version_1_are_baked_again_without_links_or_digests() {
    let directory = create_directory();
    run_command(&directory, BAKE_SCENE);
    let mut scene = read_scene(&directory, "scene.toml");
    scene.flow_maps.clear();
    std::fs::remove_file(directory.path("scene.toml")).unwrap();
    directory.write("level.toml", scene.to_toml(&directory.path("")));
    for name in ["flow.png", "flow.mask.png", "scene-land.png"] {
        strip_metadata(&directory, name);
    }
    // Nothing proves that the old mask was not painted, until the same mask is baked again.
    assert_refused(&directory, "bake second.png -o flow.png --scene level.toml", &["flow.mask.png exists"]);
    run_command(&directory, "bake first.png -o flow.png --axes left-up --scene level.toml");
    assert_consistent(&directory, "level.toml", 64.0);
    run_command(&directory, "bake second.png --scene level.toml");
    assert_consistent(&directory, "level.toml", 192.0);
}

#[test]
fn one_read_only_file_leaves_all_unchanged() {
    let directory = create_directory();
    run_command(&directory, BAKE_SCENE);
    for name in ["flow.png", "flow.mask.png", "scene-land.png", "scene.toml"] {
        let writable = directory.path(name).metadata().unwrap().permissions();
        let mut read_only = writable.clone();
        read_only.set_readonly(true);
        std::fs::set_permissions(directory.path(name), read_only).unwrap();
        assert_refused(
            &directory,
            "bake second.png --axes right-up --scene scene.toml",
            &[name, "read-only"],
        );
        std::fs::set_permissions(directory.path(name), writable).unwrap();
    }
}

#[test]
fn refusals_name_the_mask_and_the_cause() {
    let directory = TestDirectory::new();
    for (row, cause) in [
        ([Cell::Land; 4], "no water"),
        ([Cell::Water, Cell::Water, Cell::Water, Cell::Outflow], "no inflow"),
        ([Cell::Inflow, Cell::Water, Cell::Water, Cell::Water], "no outflow"),
        ([Cell::Inflow, Cell::Water, Cell::Land, Cell::Outflow], "blocked"),
    ] {
        save_mask(&directory, "mask.png", &create_mask(uvec2(4, 3), |position| row[position.x as usize]));
        assert_refused(&directory, "bake mask.png -o out.png", &["mask.png", cause]);
    }
    assert_refused(&directory, "bake mask.png -o ./mask.png", &["one of the inputs"]);
    assert_refused(&directory, "bake mask.png --from top --to top", &["different edges"]);
    assert_refused(&directory, "bake mask.png --drag -1", &["0 to 1"]);
    assert_refused(&directory, "bake mask.png --water mauve", &["mauve", "RRGGBB"]);
    save_mask(&directory, "mask.png", &create_rock_mask(SIZE, 64.0));
    assert_refused(&directory, "bake mask.png --scene a.toml -o a-land.png", &["a-land.png"]);

    let stripes = image::RgbImage::from_fn(32, 32, |_, y| {
        if y / 8 == 1 { [34, 177, 76] } else { [139, 69, 19] }.into()
    });
    stripes.save(directory.path("mask.png")).unwrap();
    assert_refused(&directory, "bake mask.png --from left --to right", &["ambiguous", "--water 22b14c"]);
    run_command(&directory, "bake mask.png --from left --to right --water 22b14c");
}

#[test]
fn a_heightmap_is_refused_and_pointed_to_simulate() {
    let directory = TestDirectory::new();
    let heights = image::ImageBuffer::from_fn(64, 64, |x, y| {
        let uv = uvec2(x, y).as_vec2() / 64.0 - Vec2::splat(0.5);
        image::Luma([((0.3 + 2.4 * uv.y * uv.y - 0.15 * uv.x) * 65535.0) as u16])
    });
    heights.save(directory.path("valley.png")).unwrap();
    directory.write("valley.r16", bytemuck::cast_slice::<u16, u8>(&heights));
    for name in ["valley.png", "valley.r16"] {
        let causes = ["heightmap", &format!("flowmat simulate {name}")];
        assert_refused(&directory, &format!("bake {name} --from left --to right"), &causes);
    }
}
