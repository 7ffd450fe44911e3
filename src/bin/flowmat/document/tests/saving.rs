//! Which files a save writes.

use glam::{UVec2, Vec2};

use super::fixture::{MAP_SIZE, Project, TestEditor, create_map, read_motion};
use crate::document::{Tool, add_blank_map, save_document, set_texture};
use flowmat::material::{Pixels, Slot, Texels};

#[test]
fn a_save_writes_nothing_that_was_undone() {
    for project in [Project::with_map(&create_map(|_| Vec2::X / 2.0)), Project::with_version_1_river()] {
        let files = project.read_all_files();
        let fingerprint = project.source("map.png").fingerprint();
        let mut editor = project.open("scene.toml");
        editor.click(Tool::Comb, 20, 30);
        editor.click(Tool::Land, 48, 48);
        let material = editor.session.document().scene.find_material("river").unwrap();
        add_blank_map(&mut editor.session, material).unwrap();
        while editor.session.undo() {}
        assert!(!editor.session.has_unsaved_work());
        assert_eq!(editor.save(), [""; 0]);
        assert!(project.read_all_files() == files && project.source("map.png").fingerprint() == fingerprint);
    }
}

#[test]
fn a_save_writes_all_linked_files_or_none() {
    for name in ["map.png", "map.mask.png", "scene-land.png", "scene.toml"] {
        let project = Project::with_version_1_river();
        let files = project.read_all_files();
        let writable = project.path(name).metadata().unwrap().permissions();
        let mut read_only = writable.clone();
        read_only.set_readonly(true);
        std::fs::set_permissions(project.path(name), read_only).unwrap();
        let mut editor = project.open("scene.toml");
        editor.click(Tool::Land, 48, 48);
        let error = save_document(&mut editor.session).unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("read-only"), "{error}");
        assert!(project.read_all_files() == files && editor.session.has_unsaved_work());

        std::fs::set_permissions(project.path(name), writable).unwrap();
        assert_eq!(editor.save().len(), 4);
        assert!(project.read_all_files().iter().all(|(name, contents)| files[name] != *contents));
    }
}

#[test]
fn a_map_that_another_program_replaced_is_saved_beside_it_with_its_mask() {
    let project = Project::with_linked_river();
    let mut editor = project.open("scene.toml");
    editor.click(Tool::Land, 48, 48);
    project.write_image("map.png", &create_map(|_| Vec2::Y));
    let files = project.read_all_files();
    editor.reload();
    editor.save();
    assert!(["map.png", "map.mask.png"].iter().all(|&name| project.read(name) == files[name]));

    let mut reopened = project.open("scene.toml");
    assert_eq!(read_motion(&reopened.get_image("map-painted.png"), 48, 48), Vec2::ZERO);
    assert_eq!(reopened.get_image("map-painted.mask.png").at(UVec2::splat(48)).y, 0.0);
    reopened.click(Tool::Land, 20, 30);
    assert_eq!(reopened.save().len(), 3);
}

#[test]
fn a_rock_that_is_undone_after_a_save_stays_undone() {
    let map = create_map(|_| Vec2::X / 2.0);
    let project = Project::with_map(&map);
    let mut editor = project.open("scene.toml");
    editor.click(Tool::Land, 48, 48);
    editor.save();
    assert!(editor.session.undo());
    editor.save();
    let reopened = project.open("scene.toml");
    assert!(reopened.get_image("map.png") == map && !reopened.session.has_unsaved_work());
    assert_eq!(project.read_image("map.mask.png").at(UVec2::splat(48)).y, 1.0);
}

#[test]
fn a_scene_file_that_was_removed_is_written_again() {
    let project = Project::with_linked_river();
    let mut editor = project.open("scene.toml");
    editor.click(Tool::Land, 48, 48);
    let material = editor.session.document().scene.find_material("river").unwrap();
    set_texture(&mut editor.session, material, Slot::Main, Some(project.source("scene-land.png"))).unwrap();
    editor.session.commit();
    std::fs::remove_file(project.path("scene.toml")).unwrap();
    editor.save();
    assert_eq!(project.open("scene.toml").session.document().scene, editor.session.document().scene);
    assert_eq!(read_motion(&project.read_image("map.png"), 48, 48), Vec2::ZERO);
}

/// A signed map whose only negative texels are the four at its centre.
fn create_signed_map() -> Pixels {
    let texels = vec![[0.0, 0.0, 0.0, 1.0]; MAP_SIZE.element_product() as usize];
    let mut map = Pixels::new(MAP_SIZE.x, MAP_SIZE.y, Texels::F32(texels)).unwrap();
    for position in [[47, 47], [47, 48], [48, 47], [48, 48]] {
        map.set(position.into(), glam::vec4(-0.02, 0.0, 0.0, 1.0));
    }
    map
}

fn get_midpoint(editor: &TestEditor) -> f32 {
    editor.session.document().flow_maps().next().unwrap().flow.flow_midpoint
}

#[test]
fn an_inferred_midpoint_is_saved_with_a_painted_map() {
    let project = Project::new();
    project.write("scene.toml", "[materials.river]\nkind = 'flow'\nflow = 'map.exr'\n");
    project.write_image("map.exr", &create_signed_map());
    let mut editor = project.open("scene.toml");
    for _ in 0..8 {
        editor.click(Tool::Erase, 48, 48);
    }
    editor.save();
    assert!(!flowmat::scene::is_signed_flow_map(&project.read_image("map-painted.exr")));
    assert_eq!(get_midpoint(&project.open("scene.toml")), 0.0);
}

#[test]
fn the_midpoint_follows_a_map_that_is_assigned() {
    let project = Project::with_map(&create_map(|_| Vec2::X));
    project.write_image("signed.exr", &create_signed_map());
    let mut editor = project.open("scene.toml");
    let material = editor.session.document().scene.find_material("river").unwrap();
    for (name, expected) in [("signed.exr", 0.0), ("map.png", 0.5)] {
        set_texture(&mut editor.session, material, Slot::Flow, Some(project.source(name))).unwrap();
        assert_eq!(get_midpoint(&editor), expected, "{name}");
    }
}
