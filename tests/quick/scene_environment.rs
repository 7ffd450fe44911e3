//! The keys for light, levels and the orthographic camera, in scene files.

use std::path::Path;

use flowmat::scene::{MeshSource, Scene, Source, ToneMapping};

const SCENE: &str = "level = 'level.glb'
[environment]
sun_intensity = 7  # noon
map = 'sky.hdr'
tone_mapping = 'Filmic'
[materials.river]
kind = 'river'
[[objects]]
mesh = 'level.glb'
node = 'Water'
[camera]
height = 12
";

fn parse_scene(text: &str) -> Result<Scene, String> {
    Scene::from_toml(text, &Source::new("scene.toml")).map_err(|error| error.to_string())
}

#[test]
fn the_keys_are_read_and_written_back() {
    let scene = parse_scene(SCENE).unwrap();
    let environment = scene.environment.as_ref().unwrap();
    assert_eq!(environment.lighting.sun_intensity, 7.0);
    assert_eq!(environment.tone_mapping, ToneMapping::Filmic);
    assert_eq!(scene.camera.unwrap().height, Some(12.0));
    assert!(matches!(scene.objects.values().next().unwrap().mesh, MeshSource::Node { .. }));
    assert_eq!(Vec::from_iter(scene.list_replaced_nodes()), ["Water"]);
    assert_eq!(parse_scene(&scene.to_toml(Path::new(""))).unwrap(), scene);
}

#[test]
fn saving_changes_only_the_edited_key() {
    let saved = parse_scene(SCENE).unwrap();
    let mut scene = saved.clone();
    scene.environment.as_mut().unwrap().lighting.sun_intensity = 2.0;
    assert_eq!(scene.update_toml(SCENE, &saved, Path::new("")).unwrap(), SCENE.replace("= 7", "= 2"));
}

#[test]
fn an_empty_environment_table_survives_saving() {
    let scene = parse_scene("level = 'a.glb'\n[environment]").unwrap();
    assert_eq!(parse_scene(&scene.to_toml(Path::new(""))).unwrap(), scene);
}

#[test]
fn invalid_values_are_refused_by_key() {
    for (old, new, cause) in [
        ("sun_intensity = 7", "sun_intensity = -1", "`sun_intensity` must be at least 0; got -1"),
        ("sun_intensity = 7", "sun_direction = [0, 0, 0]", "`sun_direction` is zero"),
        ("sun_intensity = 7", "fog_densty = 1", "`fog_density`"),
        ("height = 12", "height = 0", "`height` must be a positive length"),
        ("mesh = 'level.glb'", "mesh = 'cube'", "`node` needs a glTF"),
    ] {
        let message = parse_scene(&SCENE.replace(old, new)).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
}
