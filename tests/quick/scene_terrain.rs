//! Loading the terrain of a scene.

use std::sync::Arc;

use flowmat::scene::{Loader, Origin, Source, TerrainSource};
use image::{ImageBuffer, Luma};

use crate::support::directory::TestDirectory;
use crate::support::test_image::TestImage;

/// Creates a directory with a 16-bit ramp that rises towards +X, as a PNG and as a RAW file.
fn create_ramp_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    let ramp = ImageBuffer::from_fn(32, 32, |column, _| Luma([(column * 65535 / 31) as u16]));
    ramp.save(directory.path("ramp.png")).unwrap();
    directory.write("ramp.r16", Vec::from_iter(ramp.iter().flat_map(|code| code.to_le_bytes())));
    directory
}

#[test]
fn a_bare_heightmap_opens_as_a_terrain() {
    let directory = create_ramp_directory();
    directory.save_image("flow.png", &TestImage::waves(1, 0.1));
    let read_scene = |name| Loader::default().read_scene(&Source::new(directory.path(name))).unwrap();
    for name in ["ramp.png", "ramp.r16"] {
        let (scene, origin) = read_scene(name);
        assert_eq!(origin, Origin::Heightmap);
        assert_eq!(
            scene.terrain.unwrap().source,
            TerrainSource::Heightmap(Source::new(directory.path(name)))
        );
    }
    assert_eq!(read_scene("flow.png").1, Origin::FlowMap);
}

#[test]
fn reading_a_scene_touches_none_of_its_files() {
    let directory = TestDirectory::new();
    directory.write("s.toml", "[terrain]\nheightmap = 'absent.png'");
    let mut loader = Loader::default();
    let (scene, _) = loader.read_scene(&Source::new(directory.path("s.toml"))).unwrap();
    assert_eq!(loader.report().files.len(), 1);
    let message = loader.load_assets(&scene).unwrap_err().to_string();
    assert!(message.contains("absent.png: no such file"), "{message}");
    assert_eq!(loader.report().files.len(), 2, "a missing heightmap is watched too");
}

#[test]
fn a_terrain_has_its_extent_and_is_loaded_again_only_after_a_change() {
    let directory = create_ramp_directory();
    directory.write("s.toml", "[terrain]\nheightmap = 'ramp.png'\nsize = [64, 8]\nheight_range = [10, 41]");
    let source = Source::new(directory.path("s.toml"));
    let mut loader = Loader::default();
    let (scene, assets, _) = loader.open(&source).unwrap();
    let bounds = assets.bounds(&scene);
    // The ramp rises 1 m a cell, and the sides of the mesh reach below its lowest sample.
    assert_eq!([bounds.min.x, bounds.min.z], [-32.0, -4.0]);
    assert!((5.0..=10.0).contains(&bounds.min.y), "{bounds:?}");
    assert!(bounds.max.abs_diff_eq([32.0, 41.0, 4.0].into(), 0.5), "{bounds:?}");

    let (_, reloaded_assets, _) = loader.open(&source).unwrap();
    assert!(Arc::ptr_eq(&assets.terrain.unwrap().heightfield, &reloaded_assets.terrain.unwrap().heightfield));
    directory.write("ramp.png", "truncated");
    assert!(!loader.report().is_current() && loader.open(&source).is_err());
}
