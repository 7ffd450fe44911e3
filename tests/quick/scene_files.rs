//! Reading scene files.

use std::sync::Arc;

use flowmat::scene::{
    Camera, FlowMapLink, Loader, Scene, SceneSimulation, SceneTerrain, Source, TerrainSource,
};
use flowmat::simulation::{Boundaries, Boundary, SimulationSettings, Sink, WaterSource};
use flowmat::terrain::{RawFormat, SampleAlignment, TerrainSettings};
use glam::{DVec2, Vec3, dvec2, uvec2, vec2, vec3};

use crate::support::directory::TestDirectory;
use crate::support::files::encode_text_variants;
use crate::support::image_files::encode_exr;
use crate::support::test_image::TestImage;
use crate::support::unity_files::{assert_key, format_material, format_meta};

pub const VERSION_1: &str = include_str!("../fixtures/version-1.toml");
pub const TERRAIN: &str = include_str!("../fixtures/terrain.toml");

/// Creates a directory with the files that `VERSION_1` references.
pub fn create_version_1_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.save_image("map.png", &TestImage::waves(1, 0.1));
    directory.write("map.png.meta", format_meta(2, ""));
    directory.write("River.mat", format_material(2, &[("_Current", 2)], &[]));
    directory.write("quad.obj", "v 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n");
    directory
}

fn parse_scene(text: &str) -> Scene {
    Scene::from_toml(text, &Source::new("s.toml")).unwrap()
}

#[track_caller]
fn assert_parse_error(text: &str, expected: &str) {
    let actual = Scene::from_toml(text, &Source::new("s.toml")).expect_err(text).to_string();
    assert!(actual.contains(expected), "expected `{expected}` in: {actual}");
}

#[test]
fn version_1_opens_in_every_encoding() {
    let directory = create_version_1_directory();
    let loaded = directory.open("s.toml", VERSION_1);
    assert_key(&loaded, "main_tiling", &[4.0, 5.0]);
    assert_key(&loaded, "flow_midpoint", &[0.25]);
    let object = loaded.scene.objects.values().next().unwrap();
    assert_eq!(loaded.scene.materials[object.material].name, "haze");
    assert_eq!([object.position, object.scale], [vec3(1., 2., 3.), vec3(4., 5., 6.)]);
    assert_eq!(
        loaded.scene.camera,
        Some(Camera { position: vec3(0., 5., 9.), target: Vec3::X, fov: 30.0, height: None })
    );
    for bytes in encode_text_variants(&VERSION_1.replace("= 1\n", "= 1.0\n").replace("2600", "2600.0")) {
        assert_eq!(directory.open("S.TOML", bytes).scene, loaded.scene);
    }
}

#[test]
fn terrain_and_simulation_keys_are_read() {
    let scene = parse_scene(TERRAIN);
    let expected_terrain = SceneTerrain {
        strokes: vec![],
        source: TerrainSource::Heightmap(Source::new("valley.r16")),
        settings: TerrainSettings {
            size: Some(vec2(256.0, 128.0)),
            height_range: Some([-5.0, 40.0]),
            height_scale: None,
            samples: Some(SampleAlignment::Corners),
            no_data: Some(-3.4028235e38),
            resolution: Some(uvec2(513, 257)),
            raw_format: Some(RawFormat::U16Be),
            flip_rows: true,
        },
        material: scene.find_material("ground"),
        water_depth: Some(Source::new("state/depth.tif")),
    };
    assert_eq!(scene.terrain, Some(expected_terrain));
    let settings = SimulationSettings {
        cell_size: Some(0.5),
        manning: 0.04,
        initial_level: Some(1.5),
        boundaries: Boundaries {
            left: Boundary::Discharge(10.0),
            right: Boundary::Open,
            top: Boundary::Wall,
            bottom: Boundary::Level(2.5),
        },
        sources: vec![WaterSource { position: vec2(-100.0, 8.0), radius: 2.0, discharge: 5.0 }],
        sinks: vec![Sink { position: vec2(90.0, 0.0), radius: 4.0 }],
        probes: vec![vec2(0.0, 0.0), vec2(1.5, -2.0)],
    };
    assert_eq!(scene.simulation, Some(SceneSimulation { settings, ..SceneSimulation::default() }));
    assert!(scene.objects[scene.find_object("boulder").unwrap()].obstacle);
    let expected_link = FlowMapLink {
        flow_map: Source::new("flow.png"),
        mask: Some(Source::new("flow.mask.png")),
        land: Some(Source::new("land.png")),
        strokes: vec![],
    };
    assert_eq!(scene.find_flow_map_link(&Source::new("./flow.png")), Some(&expected_link));
    let upper_case_text = TERRAIN.replace("\"wall\"", "'WALL'").replace("\"corners\"", "'Corners'");
    assert_eq!(parse_scene(&upper_case_text), scene);
}

#[test]
fn terrain_needs_no_material_or_object() {
    let scene = parse_scene("[terrain]\nmesh = 'level.glb'\n[simulation]");
    assert!(scene.materials.is_empty() && scene.objects.is_empty());
    assert_eq!(scene.simulation, Some(SceneSimulation::default()));

    let scene = parse_scene("[terrain]\nmesh = 'level.glb'\n[materials.m]\nkind = 'flow'");
    assert!(scene.objects.is_empty(), "a terrain scene has no implicit quad");

    let scene = parse_scene("[terrain]\nmesh = 'level.glb'\n[[objects]]\nmesh = 'cube'\nobstacle = true");
    let obstacle = scene.objects.values().next().unwrap();
    assert_eq!(scene.materials[obstacle.material].name, "stone");
}

#[test]
fn invalid_terrain_and_simulation_keys_are_reported_with_their_line() {
    for (lines, expected) in [
        ("size = [0, 1]", ":3: `size` must be positive; got 0"),
        ("height_range = [5, 1]", ":3: `height_range` is [5, 1]"),
        ("height_range = 40", ":3: `height_range` must be a list of 2"),
        ("resolution = 2.5", ":3: `resolution` must be a whole number"),
        ("samples = 'edges'", ":3: `samples` must be one of \"centers\", \"corners\""),
        ("mesh = 'a.glb'", ":3: `terrain` takes `heightmap` or `mesh`, not both"),
        ("material = 'grass'", ":3: no material is named `grass`"),
        ("hieght_range = [0, 1]", ":3: unknown key `hieght_range`; did you mean `height_range`"),
        ("[simulation]\nmanning = -1", ":4: `manning` must lie between 0 and 10"),
        ("[simulation]\ncell_size = 0", ":4: `cell_size` must be positive"),
        ("[simulation]\ncell_size = nan", ":4: `cell_size` must be a finite number"),
        (
            "[simulation]\ninitial_level = 1\ninitial_depth = 'a.tif'",
            ":5: `simulation` takes `initial_level` or",
        ),
        ("[simulation]\nboundaries = { left = 'shut' }", ":4: `left` must be one of \"open\", \"wall\", or"),
        ("[simulation]\nboundaries = { left = {} }", ":4: `left` needs exactly one of"),
        ("[simulation]\nboundaries.top = { level = 1, discharge = 1 }", ":4: `top` needs exactly one of"),
        ("[simulation]\nboundaries.left.discharge = -1", ":4: `discharge` must not be negative; got -1"),
        ("[simulation]\nboundaries = { rihgt = 'wall' }", "did you mean `right`"),
        ("[simulation]\nsources = [\n{ position = [0, 0] }]", ":5: `sources` needs a `discharge`"),
        ("[simulation]\nsinks = [{ position = [0, 0, 0] }]", ":4: `position` must be a list of 2"),
        ("[simulation.sinks]\nposition = [0, 0]", ":3: `sinks` must be a list; write [[simulation.sinks]]"),
        ("[simulation]\nprobes = [0, 0]", ":4: `probes` must be a list of 2"),
        ("[[objects]]\nname = 'a'\n[[objects]]\nname = 'a'", ":6: an earlier object is also named `a`"),
        ("[[flow_maps]]\npath = 'a'\n[[flow_maps]]\npath = 'a'", ":6: an earlier [[flow_maps]] entry"),
    ] {
        assert_parse_error(&format!("[terrain]\nheightmap = 'a.png'\n{lines}"), expected);
    }
    assert_parse_error("[terrain]", ":1: `terrain` needs a `heightmap` or a `mesh`");
    assert_parse_error("[materials.m]\nkind = 'flow'\n[simulation]", ":3: [simulation] needs a [terrain]");
}

#[test]
fn common_mistakes_are_reported_with_their_cause() {
    let deep_list = format!("speed = {}{}", "[".repeat(81), "]".repeat(81));
    for (lines, expected) in [
        (r#"main = "art\water.png""#, "single quotes"),
        (r#"main = "art\new.png""#, "single quotes"),
        ("speed = '0.5'", "without quotes"),
        ("speed\u{a0}= 1", ":3: this line has a non-breaking space"),
        ("speed = 0,5", "decimal comma"),
        ("tiling = [0,5, 1,5]", "decimal comma"),
        ("tint = [0,5, 1, 1]", "decimal comma"),
        ("sped = 1", ":3: unknown key `sped`; did you mean `speed`"),
        ("main = { pth = 'a.png' }", ":3: unknown key `pth`; did you mean `path`"),
        ("main = { path = 'a.png', swizzle = 'rgb' }", ":3: `swizzle` is invalid"),
        ("[objects]", ":3: `objects` must be a list; write [[objects]], with two brackets"),
        ("[[objects]]\n[[objects]]\nmaterial = 'n'", ":5: no material is named `n`; did you mean `m`"),
        ("[[objects]]\nuv_set = 1", ":4: `uv_set` counts from 0"),
        (&deep_list, "recurs"),
    ] {
        assert_parse_error(&format!("[materials.m]\nkind = 'flow'\n{lines}\n"), expected);
    }
    assert_parse_error("later_key = 1\nversion = 2", ":2: `version` is 2, but this flowmat reads");
}

#[test]
fn one_file_under_several_paths_loads_once() {
    let directory = create_version_1_directory();
    directory.write("mön art/水 1.PNG", directory.read("map.png"));
    let text =
        "[materials.m]\nkind = 'flow'\nmain = 'mön art\\水 1.PNG'\nflow = './mön art/../mön art/水 1.PNG'";
    let images = Vec::from_iter(directory.open("s.toml", text).assets.images.into_values());
    assert!(images.len() == 2 && Arc::ptr_eq(&images[0], &images[1]));
}

#[test]
fn linked_files_are_watched_but_not_required() {
    let directory = create_version_1_directory();
    directory
        .write("s.toml", "[materials.m]\nkind = 'flow'\n[[flow_maps]]\npath = 'map.png'\nmask = 'mask.png'");
    let mut loader = Loader::default();
    loader.open(&Source::new(directory.path("s.toml"))).unwrap();
    assert!(loader.report().is_current());
    directory.write("mask.png", "created later");
    assert!(!loader.report().is_current());
}

#[test]
fn fingerprints_keep_the_text_that_recovery_directories_store() {
    let directory = create_version_1_directory();
    assert_eq!(Source::new(directory.path("absent")).fingerprint().to_string(), "Stamp(None)");
    let text = Source::new(directory.path("quad.obj")).fingerprint().to_string();
    assert!(text.starts_with("Stamp(Some((45, Some(SystemTime {"), "{text}");
}

#[test]
fn mutated_scenes_never_panic() {
    let text = VERSION_1.replace("builtin:water.jpg", "map.png");
    create_version_1_directory().assert_survives_mutations("s.toml", "s.toml", text.as_bytes());
}

#[test]
fn a_hundred_thousand_objects_keep_their_scales_in_either_form() {
    let mut text = String::from("[materials.m]\nkind = 'texture'\n");
    let mut expected = Vec::new();
    for factor in 1..=50_000 {
        text += &format!("[[objects]]\nscale = [{factor}, 2, 3]\n[[objects]]\nscale = {factor}\n");
        expected.extend([vec3(factor as f32, 2.0, 3.0), Vec3::splat(factor as f32)]);
    }
    assert!(parse_scene(&text).objects.values().map(|object| object.scale).eq(expected));
}

#[test]
fn one_number_stands_for_both_of_a_pair() {
    let river = "[materials.m]\nkind = 'river'";
    let loaded = TestDirectory::new().open("s.toml", format!("{river}\nmain_tiling = 3"));
    assert_key(&loaded, "main_tiling", &[3.0, 3.0]);
    assert_parse_error(&format!("{river}\nsun_direction = 1"), "list of 3");
}

#[test]
fn a_signed_flow_map_has_a_midpoint_of_0_unless_the_scene_states_one() {
    type Field = fn(DVec2) -> DVec2;
    let vortex: Field = |uv| (uv - 0.5).perp();
    let cases: [(Field, &str, f64); 6] = [
        (vortex, "", 0.0),
        (vortex, "flow_midpoint = 0.5", 0.5),
        // A narrow river in still land.
        (|uv| if uv.y < 0.03 { dvec2(0.8, -0.1) } else { DVec2::ZERO }, "", 0.0),
        // Unsigned maps: two that overshoot, and one with black land.
        (|uv| dvec2(uv.x - 0.03, 0.3), "", 0.5),
        (|uv| dvec2(if uv.y < 0.2 { -0.1 } else { 0.5 }, 0.5), "", 0.5),
        (|uv| if uv.y < 0.2 { dvec2(0.9, 0.5) } else { DVec2::ZERO }, "", 0.5),
    ];
    let directory = TestDirectory::new();
    for (field, keys, expected) in cases {
        let map = TestImage::from_fn(64, 64, |uv| field(uv).extend(0.0).extend(1.0));
        directory.write("map.exr", encode_exr(&map));
        let loaded =
            directory.open("scene.toml", format!("[materials.m]\nkind = 'flow'\nflow = 'map.exr'\n{keys}"));
        assert_key(&loaded, "flow_midpoint", &[expected]);
    }
}

#[test]
fn a_text_file_of_another_format_is_not_blamed_on_its_toml() {
    let directory = TestDirectory::new();
    for (name, text) in [("a.mtl", "newmtl a"), ("a.png.meta", "guid: a"), ("a.xyz", "1,5 2 3")] {
        directory.assert_open_fails(
            name,
            text,
            "is not a scene file, Unity material, image, heightmap or mesh",
        );
    }
    directory.assert_open_fails("a.toml", "newmtl a", "not valid TOML");
}
