//! `flowmat inspect`, on maps whose properties are known by construction.

use std::f64::consts::TAU;

use glam::{DVec2, DVec4, dvec2};
use serde_json::{Value, json};

use crate::support::directory::TestDirectory;
use crate::support::flow_maps::{create_flow_map, vortex};
use crate::support::reference::encode;
use crate::support::test_image::TestImage;

fn inspect(image: &TestImage) -> (Value, String) {
    let directory = TestDirectory::new();
    directory.save_image("map.png", image);
    let report = directory.run_json(&["inspect", "map.png"]);
    (report["materials"][0]["flow_map"].clone(), report["problems"].to_string())
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, tolerance: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() <= tolerance, "{value} is not {expected}");
}

#[test]
fn a_sound_map_is_measured_and_passes() {
    let (report, problems) = inspect(&create_flow_map(|uv| dvec2(0.5 + 0.4 * (uv.y * TAU).sin(), 0.5)));
    assert_eq!(
        (&report["size"], &report["precision"], &report["tiles"]),
        (&json!([256, 256]), &json!("8-bit"), &json!([true, true]))
    );
    assert_near(&report["range"][0][1], 0.9, 0.003);
    assert_near(&report["folds_at_strength"], 1.0 / (0.8 * TAU), 0.01);
    assert_eq!(problems, "[]");

    let (report, problems) = inspect(&create_flow_map(|uv| 0.5 + vortex(uv)));
    assert_near(&report["still_share"], 1.0 - TAU / 2.0 * 0.16, 0.015);
    assert_eq!((&report["still_value"], &*problems), (&json!(0.5), "[]"));
    assert_eq!(inspect(&create_flow_map(|uv| dvec2(0.5, uv.x))).0["tiles"], json!([false, true]));
}

#[test]
fn each_common_mistake_is_named() {
    let (report, problems) = inspect(&create_flow_map(|uv| 0.4 + vortex(uv)));
    assert_near(&report["still_value"], 0.4, 0.003);
    assert!(problems.contains("flow_midpoint = 0.4"), "{problems}");

    let (report, problems) =
        inspect(&create_flow_map(|uv| encode((0.5 + vortex(uv)).extend(0.0)).truncate()));
    assert!(report["srgb_curve"] == true && problems.contains("sRGB"), "{problems}");

    let (_, problems) = inspect(&create_flow_map(|uv| 0.5 + vortex(uv) * dvec2(1.0, -1.0)));
    assert!(problems.contains("left-up") && problems.contains("right-down"), "{problems}");

    let normals = TestImage::from_fn(256, 256, |uv| {
        (0.5 + ((uv * TAU).map(f64::sin) * 0.5).extend(1.0).normalize() / 2.0).extend(1.0)
    });
    assert_eq!(inspect(&normals).0["normal_map"], true);
    assert_eq!(
        inspect(&create_flow_map(|uv| 0.5 + vortex(uv) * 0.1).map(|texel| texel.with_z(1.0))).0["normal_map"],
        false
    );
}

#[test]
fn a_scene_that_folds_its_texture_is_told_what_to_try() {
    let directory = TestDirectory::new();
    directory.save_image("map.png", &create_flow_map(|uv| 0.5 + vortex(uv)));
    directory.write("scene.toml", "[materials.m]\nkind = 'flow'\nflow = 'map.png'");
    let text =
        String::from_utf8(directory.run(&["inspect", "scene.toml", "-o", "lines.png"]).stdout).unwrap();
    assert!(text.contains("folds at strength 1; try strength = 0."), "{text}");
    let lines = TestImage::load(&directory.path("lines.png"));
    let still = lines.sample(DVec2::splat(0.05));
    assert!(
        still.abs_diff_eq(DVec4::new(0.27, 0.0, 0.33, 1.0), 0.02) && lines.sample(dvec2(0.7, 0.5)).y > 0.2,
        "{still}"
    );
}

#[test]
fn materials_that_share_a_map_are_each_reported_as_they_would_be_alone() {
    let directory = TestDirectory::new();
    directory.save_image("map.png", &create_flow_map(|uv| 0.5 + vortex(uv)));
    let report = |keys: &[&str]| {
        let table = |(n, keys)| format!("[materials.m{n}]\nkind = 'flow'\nflow = 'map.png'\n{keys}\n");
        let tables = String::from_iter(keys.iter().enumerate().map(table));
        directory.write("s.toml", tables + "[[objects]]\nmaterial = 'm0'\n");
        directory.run_json(&["inspect", "s.toml"])
    };
    let keys =
        ["", "strength = 9", "flow_midpoint = 0.3", "flow_axes = 'right-down'", "flow_blue = 'speed'", ""];
    let (together, mut problems) = (report(&keys), vec![]);
    for (index, alone) in keys.map(|keys| report(&[keys])).iter().enumerate() {
        assert_eq!(together["materials"][index]["flow_map"], alone["materials"][0]["flow_map"]);
        let new = alone["problems"].as_array().unwrap().iter().filter(|&problem| !problems.contains(problem));
        problems.extend(Vec::from_iter(new.cloned()));
    }
    assert_eq!(together["problems"], json!(problems));
}
