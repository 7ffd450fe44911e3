//! Rivers with the built-in textures, in perspective, against stored images. These cover what the f64
//! model leaves out: mip selection, roughness from distance, and the command's backdrop.
//!
//! After an intended change, run with `FLOWMAT_WRITE_REFERENCES=1` on lavapipe and inspect the new images.

use std::path::Path;

use glam::dvec4;

use crate::support::directory::TestDirectory;
use crate::support::test_image::TestImage;

/// Debian 12's lavapipe, which rendered the stored images.
const REFERENCE_DRIVER: &str = "llvmpipe (LLVM 15.";
const SCENE: &str = "
[camera]
position = [0.3, 0.8, 2.2]
[materials.bed]
kind = 'texture'
main = 'bed.png'
[[objects]]
mesh = 'plane'
material = 'bed'
scale = 6
position = [0, -0.2, 0]
rotation = [0, 0, 10]
[[objects]]
mesh = 'plane'
material = 'river'
scale = 6
[materials.river]
kind = 'river'
flow = 'flow.png'
";

#[track_caller]
fn assert_matches_stored_image(file_name: &str, river_keys: &str) {
    let directory = TestDirectory::new();
    directory.save_image("bed.png", &TestImage::waves(1, 0.4));
    directory
        .save_image("flow.png", &TestImage::waves(2, 0.3).map(|texel| texel + dvec4(0.2, 0.0, 0.0, 0.0)));
    directory.write_scene(true, &format!("{SCENE}{river_keys}"));
    let actual = directory.render_file("scene.toml", 1.3, (256, 160));

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(file_name);
    if std::env::var_os("FLOWMAT_WRITE_REFERENCES").is_some() {
        actual.to_rgba_image().save(&path).unwrap();
    }
    // Drivers differ in mip selection and anisotropy, which moves single highlights.
    let devices = String::from_utf8(directory.run(&["devices"]).stdout).unwrap();
    let is_reference_driver =
        devices.lines().any(|line| line.contains(REFERENCE_DRIVER) && line.contains("chosen"));
    let expected = TestImage::load(&path);
    if is_reference_driver {
        actual.assert_close_to(&expected, file_name);
        return;
    }
    // Lavapipe 26 differs from the stored images by a mean of 1.5 codes and a 99th percentile of 6.3.
    let (mean, percentile) = actual.downsample(16).difference(&expected.downsample(16));
    assert!(mean <= 2.5 && percentile <= 10.0, "{file_name}: mean {mean}, 99th percentile {percentile}");
}

#[test]
fn water_over_a_sloping_bed_matches_its_stored_image() {
    assert_matches_stored_image("river-water.png", "sun_direction = [0, 0.45, -1]\nroughness = 0.12");
}

#[test]
fn lava_matches_its_stored_image() {
    let keys = "clarity = 0\nfoam_amount = 0\nroughness = 0.4\ndeep_color = [0.1, 0.05, 0.05]\n\
                shallow_color = [0.2, 0.1, 0.1]\nemission = [1, 0.35, 0.05]\nemission_strength = 4";
    assert_matches_stored_image("river-lava.png", keys);
}
