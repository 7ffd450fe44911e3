//! Long object lists, which are read and saved in batches.

use std::path::Path;

use flowmat::scene::{MeshSource, Scene, Source};
use glam::{Vec3, vec3};
use proptest::prelude::*;

use crate::support::property::create_config;

const OBJECT_COUNT: usize = 300;
const MATERIALS: &str = "[materials.a]\nkind = 'flow'\n[materials.b]\nkind = 'water'\n";

#[derive(Debug, Clone, Copy)]
enum Layout {
    Headers,
    /// With other spellings of the header, and with materials between the objects.
    Interleaved,
    Inline,
}

const LAYOUTS: [Layout; 3] = [Layout::Headers, Layout::Interleaved, Layout::Inline];

/// A name that holds what would end an object, were it not in a string.
fn format_name(index: usize) -> String {
    format!("{index} # ] }},\n[[objects]]\n{{ \"")
}

fn format_scene(layout: Layout) -> String {
    let mut text = String::new();
    for index in 0..OBJECT_COUNT {
        let name = format!("name = '''{}'''", format_name(index));
        let position = format!("position = [\n{index}, # ] '\n 0, 0]");
        let material = format!("material = \"{}\"", ["a", "b"][index % 2]);
        let header = match layout {
            Layout::Inline => {
                text += &format!("  # before {index} {{\n  {{ {name}, {position}, {material} }},\n");
                continue;
            }
            Layout::Interleaved if index % 7 == 3 => " [[ \"\\u006fbjects\" ]] # [".into(),
            Layout::Interleaved if index % 50 == 49 => {
                format!("[materials.m{index}]\nkind = 'flow'\n[[objects]]")
            }
            _ => "[[objects]]".into(),
        };
        text += &format!("# before {index} [\n{header}\n{name}\n{position}\n{material}\n\n");
    }
    match layout {
        Layout::Inline => format!("objects = [\n{text}]\n{MATERIALS}"),
        _ => format!("version = 1\n{text}{MATERIALS}"),
    }
}

fn parse_scene(text: &str) -> Result<Scene, String> {
    Scene::from_toml(text, &Source::new("s.toml")).map_err(|error| error.to_string())
}

#[test]
fn every_layout_gives_the_objects_in_file_order() {
    for layout in LAYOUTS {
        for line_ending in ["\n", "\r\n"] {
            let scene = parse_scene(&format_scene(layout).replace('\n', line_ending)).unwrap();
            assert_eq!(scene.objects.len(), OBJECT_COUNT);
            for (index, object) in scene.objects.values().enumerate() {
                assert_eq!(object.name.as_ref().unwrap().replace('\r', ""), format_name(index), "{layout:?}");
                assert_eq!(object.position, vec3(index as f32, 0.0, 0.0));
                assert_eq!(scene.materials[object.material].name, ["a", "b"][index % 2]);
            }
        }
    }
}

/// Replaces the first `old` after the comment of the object `index`. Returns the error, and the line of the edit.
fn break_object(text: &str, index: usize, old: &str, new: &str) -> (String, usize) {
    let start = text.find(&format!("# before {index} ")).unwrap();
    let offset = start + text[start..].find(old).unwrap();
    let broken_text = format!("{}{new}{}", &text[..offset], &text[offset + old.len()..]);
    (parse_scene(&broken_text).expect_err(new), 1 + text[..offset].matches('\n').count())
}

#[test]
fn an_error_has_the_same_message_and_its_line_in_every_batch() {
    for layout in LAYOUTS {
        let text = format_scene(layout);
        for (old, new) in [
            ("material = \"", "material = \"x"),
            ("material =", "matrial ="),
            ("material =", "position ="),
            ("material = \"", "material = \"\\x"),
            ("material = ", "material "),
            ("position = [", "position = [4, 5, "),
            (" 0, 0]", " 0, 0 0]"),
        ] {
            let (first_error, first_line) = break_object(&text, 1, old, new);
            for index in [63, 65, 127, 129, 191, 299] {
                let (error, line) = break_object(&text, index, old, new);
                assert_eq!(error, first_error.replace(&format!(":{first_line}:"), &format!(":{line}:")));
            }
        }
        let (error, line) = break_object(&text, 200, "'''200", "'''7");
        assert!(error.starts_with(&format!("s.toml:{line}: an earlier object is also named `7")), "{error}");

        let (error, line) = break_object(&text, 299, "kind = 'water'", "kind = 'wet'");
        assert!(error.starts_with(&format!("s.toml:{line}: `kind` must be")), "{error}");
    }
}

#[test]
fn errors_between_batches_are_found() {
    for index in [63, 127] {
        let (error, _) = break_object(&format_scene(Layout::Inline), index, "\" },\n", "\" }\n");
        assert!(error.contains("not valid TOML"), "{error}");
    }
    let text = format_scene(Layout::Headers);
    let (error, line) = break_object(&text, 299, "[materials.a]", "materials.a]");
    assert!(error.starts_with(&format!("s.toml:{line}: this is not valid TOML")), "{error}");
    let (error, line) = break_object(&text, 200, " 0, 0]", " 0, 0");
    assert!(error.starts_with(&format!("s.toml:{}: this is not valid TOML", line + 1)), "{error}");
    let (error, line) = break_object(&text, 200, "[[objects]]", "[objects.extra]");
    assert!(error.starts_with(&format!("s.toml:{line}: unknown key `extra`")), "{error}");
    let error = parse_scene(&format!("objects = [{{}}]\n{text}")).unwrap_err();
    assert!(error.contains("duplicate key"), "{error}");
}

#[test]
fn a_new_file_has_every_object_between_the_materials_and_the_camera() {
    let scene = parse_scene(&(format_scene(Layout::Headers) + "[camera]\nfov = 30\n")).unwrap();
    let text = scene.to_toml(Path::new("."));
    assert_eq!(parse_scene(&text).unwrap(), scene);
    assert!(text.contains("kind = \"water\"\n\n[[objects]]\nname = "), "{text}");
    assert!(
        text.contains("mesh = \"quad\"\nmaterial = \"b\"\nposition = [299, 0, 0]\n\n[camera]\n"),
        "{text}"
    );
}

#[test]
fn a_renamed_material_is_renamed_in_every_batch() {
    for layout in LAYOUTS {
        let text = format_scene(layout);
        let saved = parse_scene(&text).unwrap();
        let mut scene = saved.clone();
        scene.materials[saved.find_material("a").unwrap()].name = "c".into();
        let updated_text = scene.update_toml(&text, &saved, Path::new(".")).unwrap();
        assert_eq!(updated_text.matches("material = \"c\"").count(), OBJECT_COUNT / 2);
    }
}

proptest! {
    #![proptest_config(create_config(16))]

    #[test]
    fn a_save_applies_the_edits_and_keeps_all_other_comments(
        layout in prop::sample::select(&LAYOUTS[..]),
        moved_indices in prop::collection::vec(0..OBJECT_COUNT, 0..3),
        first_removed_index in prop_oneof![Just(0), Just(64), 0..OBJECT_COUNT],
        removed_count in prop_oneof![0..3_usize, Just(64), 0..OBJECT_COUNT],
        adds_object: bool,
    ) {
        let text = format_scene(layout);
        let saved = parse_scene(&text).unwrap();
        let ids = Vec::from_iter(saved.objects.ids());
        let mut scene = saved.clone();
        // The TOML editor gives all headers of a list one spelling.
        let resaved_text = scene.update_toml(&text, &saved, Path::new(".")).unwrap();
        prop_assert!(resaved_text == text || matches!(layout, Layout::Interleaved));
        for index in moved_indices {
            scene.objects[ids[index]].scale = Vec3::splat(2.0);
        }
        let removed_indices = first_removed_index..OBJECT_COUNT.min(first_removed_index + removed_count);
        for &id in &ids[removed_indices.clone()] {
            scene.objects.remove(id);
        }
        if adds_object {
            let mut object = saved.objects[ids[0]].clone();
            object.name = None;
            object.mesh = MeshSource::Primitive(flowmat::mesh::Primitive::Cube);
            scene.objects.push(object);
        }

        let updated_text = scene.update_toml(&text, &saved, Path::new(".")).unwrap();
        let reread = parse_scene(&updated_text).unwrap();
        let describe = |scene: &Scene| {
            let objects = scene.objects.values();
            Vec::from_iter(objects.map(|object| {
                (object.name.clone(), object.mesh.clone(), object.scale, scene.materials[object.material].name.clone())
            }))
        };
        prop_assert_eq!(describe(&reread), describe(&scene));
        for index in (0..OBJECT_COUNT).filter(|index| !removed_indices.contains(index)) {
            prop_assert!(updated_text.contains(&format!("# before {index} ")), "comment {}", index);
        }
    }
}
