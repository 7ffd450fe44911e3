//! Backups of strokes that are under way, and backups of version 1.

use std::path::Path;

use glam::Vec2;

use super::fixture::{Project, create_map};
use crate::document::Tool;
use crate::document::backup_directory::create_backup_name;

#[test]
fn a_stroke_that_is_under_way_is_backed_up_and_solved_after_recovery() {
    let create_projects = [|| Project::with_map(&create_map(|_| Vec2::X / 2.0)), Project::with_linked_river];
    for create_project in create_projects {
        for tool in [Tool::Comb, Tool::Land] {
            let reference_project = create_project();
            let mut reference = reference_project.open("scene.toml");
            reference.click(tool, 48, 48);

            let project = create_project();
            project.open("scene.toml").paint_dab(tool, 48, 48);
            let restored = project.open("scene.toml");
            assert_ne!(restored.get_image("map.png"), project.read_image("map.png"));
            assert_eq!(restored.get_image("map.png"), reference.get_image("map.png"));
        }
    }
}

#[test]
fn restored_work_replaces_its_map_unless_the_pixels_have_changed() {
    for (motion, expected_name) in [(Vec2::X / 2.0, "map.png"), (Vec2::Y, "map-painted.png")] {
        let project = Project::with_map(&create_map(|_| Vec2::X / 2.0));
        let mut editor = project.open("scene.toml");
        editor.click(Tool::Comb, 48, 48);
        let painted_map = editor.get_image("map.png");
        drop(editor);
        project.write_image("new.png", &create_map(|_| motion));
        std::fs::rename(project.path("new.png"), project.path("map.png")).unwrap();

        project.open("scene.toml").save();
        assert!(project.read_image(expected_name) == painted_map, "{expected_name}");
    }
}

/// Release 0.1.0 left the fixture when it was killed after a rock, a combed stroke, a new map with a
/// stroke, and a change of `flow_axes`.
#[cfg(unix)]
#[test]
fn a_backup_of_version_1_is_restored_whole() {
    use std::os::unix::fs::MetadataExt;

    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/backup_version_1");
    let project = Project::new();
    let backup = format!("backups/{}-wRd9Lj", create_backup_name(&project.source("scene.toml")));
    std::fs::create_dir_all(project.path(&backup)).unwrap();
    for (from, to) in [(fixture.clone(), project.path("")), (fixture.join("backup"), project.path(&backup))] {
        for file in from.read_dir().unwrap().flatten().filter(|file| file.path().is_file()) {
            std::fs::copy(file.path(), to.join(file.file_name())).unwrap();
        }
    }
    // The manifest holds absolute paths, and the times and inodes of the files.
    let manifest_name = format!("{backup}/work.json");
    let text = project.read_text(&manifest_name).replace("/project/", project.path("").to_str().unwrap());
    let mut manifest: serde_json::Value = serde_json::from_str(&text).unwrap();
    for image in manifest["images"].as_array_mut().unwrap() {
        let Ok(file) = std::fs::metadata(image["source"].as_str().unwrap()) else { continue };
        let identity = (file.ino(), file.ctime(), file.ctime_nsec());
        image["stamp"] =
            format!("Stamp(Some(({}, Some({:?}), {identity:?})))", file.len(), file.modified().unwrap())
                .into();
    }
    project.write(&manifest_name, manifest.to_string());
    let copies = [
        ("river.png", "river-93efa4bc.png"),
        ("river.mask.png", "river.mask-72298253.png"),
        ("scene-land.png", "scene-land-80939d15.png"),
        ("scene-flow.png", "scene-flow-9c98deea.png"),
    ];
    let expected_images = copies.map(|(name, copy)| (name, project.read_image(&format!("{backup}/{copy}"))));

    project.open("scene.toml").save();
    for (name, expected) in expected_images {
        assert_eq!(project.read_image(name), expected, "{name}");
    }
    let text = project.read_text("scene.toml");
    assert_eq!(text.matches("flow_axes = \"right-up\"").count(), 2, "{text}");
    assert!(text.contains("flow = \"scene-flow.png\"") && text.contains("# Right half"), "{text}");
    assert!(!project.path(&backup).exists() && !project.open("scene.toml").session.has_unsaved_work());
}
