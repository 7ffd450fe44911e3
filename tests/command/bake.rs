//! Rendering the scene that `flowmat bake --scene` writes.

use glam::{DVec2, DVec4};

use crate::support::directory::TestDirectory;
use crate::support::test_image::TestImage;

#[test]
fn the_water_of_a_baked_scene_moves() {
    let directory = TestDirectory::new();
    let is_water = |uv: DVec2| uv.distance(DVec2::splat(0.5)) > 0.1;
    let mask = TestImage::from_fn(96, 64, |uv| if is_water(uv) { DVec4::ONE } else { DVec4::W });
    directory.save_image("mask.png", &mask);
    directory.run(&["bake", "mask.png", "--from", "left", "--to", "right", "--scene", "scene.toml"]);
    assert!(directory.render(0.0) != directory.render(0.4), "the frames at times 0 and 0.4 are equal");
}
