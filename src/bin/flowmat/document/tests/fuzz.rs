//! Damaged backups, recorded strokes and embedded masks.

use std::sync::Arc;

use glam::Vec2;
use proptest::prelude::*;

use super::fixture::{MAP_SIZE, Project, create_map};
use super::mutation::{apply_mutations, generate_mutations};
use super::property::create_config;
use crate::document::backup_directory::{MANIFEST_NAME, create_backup_name};
use crate::document::linked_files::read_embedded_mask;
use crate::document::{
    Document, EditSession, FlowEditor, NewBake, recover_unsaved_work, replay_painting, save_document,
};
use flowmat::material::FlowAxes;
use flowmat::scene::{Loader, Scene};

const STROKES: &str = "[[flow_maps]]
path = 'map.png'
strokes = [
    { tool = 'comb', radius = 0.1, strength = 0.5, object = 0, points = [[0.2, 0.2, 1], [0.3, 0.25, 0.5]] },
    { tool = 'smooth', radius = 0.05, hardness = 0.5, points = [[0.5, 0.5, 1]] },
    { tool = 'swirl', radius = 0.1, speed = 1, points = [[0.9, 0.1, 1], [0.95, 0.1, 1]] },
]
";

/// A manifest of each version, with a line for each key.
fn format_manifests(project: &Project) -> [String; 2] {
    let directory = project.path("").display().to_string();
    let base = project.read_text("scene.toml").replace("= 'map", &format!("= '{directory}map"));
    let base = base.replace("= 'scene-", &format!("= '{directory}scene-"));
    let edited = format!(
        "{base}[[objects]]\nmaterial = 'land'\nscale = 2\n[materials.new]\nkind = 'water'\nphase = 1\n"
    );
    let images = ["map.png", "map.mask.png"]
        .map(|name| serde_json::json!({"source": project.path(name), "stamp": "Stamp(None)", "base_hash": 1, "copy": name}));
    let scene = serde_json::json!({
        "base": base, "edited": edited, "material_origins": [0, 1, null], "object_origins": [0, 1, null],
    });
    let changes = serde_json::json!([
        {"material": "river", "key": "speed", "to": {"Parameter": {"Numbers": [2]}}},
        {"material": "river", "key": "flow", "to": "Empty"},
    ]);
    [
        format!("{:#}", serde_json::json!({"changes": changes, "images": images})),
        format!("{:#}", serde_json::json!({"version": 2, "scene": scene, "images": images})),
    ]
}

/// Opens the scene beside a backup with `manifest`, and saves what is restored. Returns whether anything was.
fn recover_and_save(project: &Project, manifest: &[u8]) -> bool {
    let original_files = project.read_all_files();
    let backup = format!("backups/{}-a", create_backup_name(&project.source("scene.toml")));
    std::fs::create_dir_all(project.path(&backup)).unwrap();
    project.write(&format!("{backup}/{MANIFEST_NAME}"), manifest);
    for name in ["map.png", "map.mask.png"] {
        project.write(&format!("{backup}/{name}"), project.read(name));
    }
    let read_document = || Document::read(&mut Loader::default(), project.source("scene.toml")).unwrap();
    let mut session = EditSession::new(read_document(), project.path("backups"), Arc::new(|| {}));
    let report = recover_unsaved_work(&mut session);
    let mut flow_editor = FlowEditor::new(Arc::new(|| {}));
    flow_editor.follow_masks(&mut session);
    // A mask that dams the river is refused.
    let _ = flow_editor.finish_step(&mut session);
    // A damaged path may name any directory, which a save must not reach from a test.
    let mut paths = session.document().assets.images.keys().filter_map(|source| source.path());
    if !report.is_restored {
        assert!(
            report.notes.len() == 1 && project.path(&backup).exists(),
            "a damaged backup is reported and kept"
        );
    } else if paths.all(|path| path.parent() == Some(&project.path("")))
        && save_document(&mut session).is_ok()
    {
        read_document();
    }
    drop(session);
    std::fs::remove_dir_all(project.path("")).unwrap();
    std::fs::create_dir(project.path("")).unwrap();
    for (name, contents) in original_files {
        project.write(&name, contents);
    }
    report.is_restored
}

#[test]
fn a_mutated_backup_is_restored_or_kept_and_never_ruins_the_scene() {
    let project = Project::with_linked_river();
    for manifest in format_manifests(&project) {
        assert!(recover_and_save(&project, manifest.as_bytes()));
        proptest!(create_config(20), |(mutations in generate_mutations(manifest.as_bytes()))| {
            recover_and_save(&project, &apply_mutations(manifest.as_bytes(), &mutations));
        });
    }
}

#[test]
fn mutated_strokes_are_replayed_or_refused() {
    let baked_map = create_map(|_| Vec2::X / 2.0);
    let project = Project::with_map(&baked_map);
    let replay = |wrap: &str, strokes: &[u8]| {
        let text = project.read_text("scene.toml").replace("clamp", wrap) + &String::from_utf8_lossy(strokes);
        let scene = Scene::from_toml(&text, &project.source("scene.toml")).ok()?;
        let source = project.source("map.png");
        let bake =
            NewBake { scene: &scene, map: &source, axes: FlowAxes::LeftDown, mesh: None, solved_mask: None };
        let mut map = baked_map.clone();
        replay_painting(&bake, &mut map);
        Some(map)
    };
    assert!(replay("clamp", STROKES.as_bytes()).unwrap() != baked_map);
    proptest!(create_config(40), |(wrap in "clamp|repeat", mutations in generate_mutations(STROKES.as_bytes()))| {
        let map = replay(&wrap, &apply_mutations(STROKES.as_bytes(), &mutations));
        prop_assert!(map.is_none_or(|map| map.size() == MAP_SIZE));
    });
}

#[test]
fn a_mutated_embedded_mask_is_intact_or_absent() {
    let project = Project::with_linked_river();
    let read_mask = || read_embedded_mask(&project.source("map.png"), MAP_SIZE);
    let expected = read_mask().unwrap();
    let file = project.read("map.png");
    let header = &file[..file.windows(4).position(|name| name == b"IDAT").unwrap() + 4];
    proptest!(create_config(150), |(mutations in generate_mutations(header))| {
        project.write("map.png", apply_mutations(header, &mutations));
        prop_assert!(read_mask().is_none_or(|mask| mask == expected));
    });
}
