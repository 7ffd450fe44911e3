//! The JSON Schema of scene files, under Python's `jsonschema`, against the reader.

use std::process::Command;

use flowmat::material::Kind;
use serde_json::{Value, json};

use crate::support::directory::TestDirectory;
use crate::support::test_image::TestImage;

const FLOW: &str = "[materials.m]\nkind = 'flow'";

fn read_schema(directory: &TestDirectory) -> Value {
    serde_json::from_slice(&directory.run(&["schema"]).stdout).unwrap()
}

/// Returns the validation errors of each text.
fn validate_texts(directory: &TestDirectory, texts: &[String]) -> Vec<String> {
    directory.write("schema.json", read_schema(directory).to_string());
    directory.write("texts.json", json!(texts).to_string());
    let output = Command::new("/usr/bin/python3")
        .args(["-c", include_str!("validate.py")])
        .args(["schema.json", "texts.json"].map(|name| directory.path(name)))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn read_project_files(directory_path: &str, extension: &str) -> impl Iterator<Item = String> {
    let entries = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(directory_path).read_dir().unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(move |path| path.extension() == Some(extension.as_ref()))
        .map(|path| std::fs::read_to_string(path).unwrap())
}

#[test]
fn every_scene_of_the_project_and_its_manual_is_valid() {
    let mut texts = Vec::from_iter(
        read_project_files("assets", "toml").chain(read_project_files("tests/fixtures", "toml")),
    );
    let files = texts.len();
    for page in read_project_files("docs", "md") {
        let blocks = page.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next());
        // The others are for cargo.
        let scenes = blocks.filter(|text| !text.starts_with("[dependencies]") && !text.starts_with("env."));
        texts.extend(scenes.map(|text| {
            if text.contains("[materials.") || text.contains("[terrain]") {
                text.into()
            } else {
                format!("{FLOW}\n{text}")
            }
        }));
    }
    assert!(files > 5 && texts.len() > files + 2);
    for (text, faults) in texts.iter().zip(validate_texts(&TestDirectory::new(), &texts)) {
        assert_eq!(faults, "", "{text}");
    }
}

#[test]
fn schema_and_reader_refuse_the_same_mistakes() {
    let mistakes = [
        ("strenght = 1", "strenght"),
        ("force = [1, 1]", "force"),
        ("normal = 'a.png'", "normal"),
        ("speed = '0.5'", "speed"),
        ("speed = 1e10", "speed"),
        ("tiling = [1, 2, 3]", "tiling"),
        ("blend = 'add'", "blend"),
        ("queue = 2.5", "queue"),
        ("centered = 1", "centered"),
        ("main = ''", "main"),
        ("main = { wrap = 'clamp' }", "path"),
        ("main = { path = 'a.png', wrap = 'edge' }", "wrap"),
        ("unity = 'a.mat'", "unity"),
        ("map = { _A = 'flow' }", "map"),
        ("[materials.n]\nspeed = 1", "kind"),
        ("[materials.n]\nkind = 'lava'", "kind"),
        ("[objects]\nmesh = 'quad'", "objects"),
        ("[[objects]]\nmesh = 'ball'", "mesh"),
        ("[[objects]]\nposition = [1, 2]", "position"),
        ("[camera]\nfov = 180", "fov"),
        ("[camrea]", "camrea"),
        ("main = true", "main"),
        ("[terrain]\nsize = 1", "heightmap"),
        ("[terrain]\nmesh = 'a.glb'\nheightmap = 'a.png'", "heightmap"),
        ("[terrain]\nmesh = 'a.glb'\nsize = [0, 1]", "size"),
        ("[simulation]", "terrain"),
        ("[terrain]\nmesh = 'a.glb'\n[simulation]\nmanning = -1", "manning"),
        ("[terrain]\nmesh = 'a.glb'\n[simulation]\nboundaries.left = {}", "left"),
        ("[terrain]\nmesh = 'a.glb'\n[simulation]\nsources = [{ position = [0, 0] }]", "discharge"),
        ("[[flow_maps]]\nmask = 'a.png'", "path"),
    ];
    let at_the_top = [("version = 2", "version"), ("background = [255, 0, 0]", "background")];
    let (texts, keys): (Vec<_>, Vec<_>) =
        (mistakes.map(|(lines, key)| (format!("{FLOW}\n{lines}"), key)).into_iter())
            .chain(at_the_top.map(|(line, key)| (format!("{line}\n{FLOW}"), key)))
            .unzip();
    let directory = TestDirectory::new();
    for ((text, key), faults) in texts.iter().zip(keys).zip(validate_texts(&directory, &texts)) {
        assert!(faults.contains(key), "{text}: {faults}");
        directory.assert_open_fails("s.toml", text, key);
    }
}

#[test]
fn schema_and_reader_give_each_kind_the_same_keys() {
    let directory = TestDirectory::new();
    directory.save_image("a.png", &TestImage::white_noise(1, 2));
    let schema = read_schema(&directory);
    let keys = schema["properties"]["materials"]["additionalProperties"]["properties"].as_object().unwrap();
    let kinds = Kind::NAMES.iter().map(|name| flowmat::material::Material::from(Kind::named(name).unwrap()));
    let mut known = Vec::new();
    for material in kinds.clone() {
        known.extend(material.parameters().map(|parameter| parameter.name));
        known.extend(material.slots().iter().map(|slot| slot.name()));
    }
    assert!(known.iter().all(|&name| keys[name]["description"].is_string()));

    let mut texts = Vec::new();
    for (name, key) in keys.iter().filter(|(name, _)| !["kind", "unity", "map"].contains(&name.as_str())) {
        let usual = kinds.clone().find_map(|material| material.get(name).ok()).map(|value| match value {
            flowmat::material::Value::Numbers(numbers) if numbers.len() == 1 => json!(numbers[0]),
            flowmat::material::Value::Numbers(numbers) => json!(numbers),
            flowmat::material::Value::Switch(on) => json!(on),
            flowmat::material::Value::Name(name) => json!(name),
        });
        let mut values = key["enum"].as_array().cloned().unwrap_or_default();
        values.extend([usual.unwrap_or(json!("a.png")), json!(2)]);
        for value in values {
            texts.extend(
                Kind::NAMES.iter().map(|kind| format!("[materials.m]\nkind = '{kind}'\n{name} = {value}")),
            );
        }
    }
    for (text, faults) in texts.iter().zip(validate_texts(&directory, &texts)) {
        directory.write("s.toml", text);
        assert_eq!(directory.try_open("s.toml").is_ok(), faults.is_empty(), "{text}: {faults}");
    }
}

#[test]
fn stated_defaults_are_those_of_the_reader() {
    let directory = TestDirectory::new();
    directory.save_image("a.png", &TestImage::white_noise(1, 2));
    let top = &read_schema(&directory)["properties"];
    let slot = &top["materials"]["additionalProperties"]["properties"]["flow"];
    let scene = |tables: [&Value; 4]| {
        let [top, texture, object, camera] = tables.map(|keys| {
            let keys = keys.as_object().into_iter().flatten();
            String::from_iter(
                keys.filter_map(|(name, key)| Some(format!("{name} = {}\n", key.get("default")?))),
            )
        });
        let text = format!(
            "{top}{FLOW}\n[materials.m.flow]\npath = 'a.png'\n{texture}[[objects]]\n{object}[camera]\n{camera}"
        );
        (text.lines().count(), directory.open("s.toml", text).scene)
    };
    let (bare_lines, bare) = scene([&Value::Null; 4]);
    let (lines, full) = scene([
        top,
        &slot["properties"],
        &top["objects"]["items"]["properties"],
        &top["camera"]["properties"],
    ]);
    assert_eq!((lines - bare_lines, full), (20, bare));
}
