//! examples/c/refraction.c: its length, and its resolve of colour and depth.

use glam::dvec2;

use crate::support::directory::TestDirectory;
use crate::{PROGRAM_DIRECTORY, load_ppm, run_in_directory};

const SOURCE: &str = include_str!("../../examples/c/refraction.c");

#[test]
fn a_refracting_river_from_a_scene_file_takes_at_most_20_lines() {
    let (_, body) = SOURCE.split_once("int main(").unwrap();
    let mut line_count = 0;
    for line in body.lines() {
        let Some((code, number)) = line.split_once(" // ") else {
            let mentions_flowmat = line.to_lowercase().contains("flowmat") || line.contains("view.");
            assert!(!mentions_flowmat, "not counted: {line}");
            continue;
        };
        line_count += 1;
        assert_eq!(number, line_count.to_string());
        assert!(line.len() <= 120 && code.matches(';').count() <= 1, "more than one line: {line}");
    }
    assert!((1..=20).contains(&line_count), "{line_count} lines");
}

#[test]
fn the_resolve_shows_the_bed_by_its_depth_as_the_single_sampled_copy_does() {
    let directory = TestDirectory::new();
    // A red bed, 5 cm under the water on the right and 9 m under it on the left.
    directory.write(
        "scene.toml",
        "[materials.bed]\nkind = 'texture'\nmain = 'red.png'\n\
         [materials.water]\nkind = 'river'\nclarity = 1\nfoam_amount = 0\n\
         [[objects]]\nmesh = 'plane'\nmaterial = 'bed'\nposition = [20, -0.05, 0]\nscale = [40, 1, 80]\n\
         [[objects]]\nmesh = 'plane'\nmaterial = 'bed'\nposition = [0, -9, 0]\nscale = [300, 1, 300]\n\
         [[objects]]\nmesh = 'plane'\nmaterial = 'water'\nscale = [40, 1, 40]\n",
    );
    image::RgbImage::from_pixel(1, 1, image::Rgb([255, 0, 0])).save(directory.path("red.png")).unwrap();
    let [resolved, copied] = ["example/refraction", "refraction_without_msaa"].map(|name| {
        run_in_directory(&directory, &PROGRAM_DIRECTORY.join(name), &["--validate"]);
        load_ppm(&directory, "refraction.ppm")
    });
    for (u, is_shallow) in [(0.25, false), (0.75, true)] {
        let actual = resolved.sample(dvec2(u, 0.4));
        assert!(actual.abs_diff_eq(copied.sample(dvec2(u, 0.4)), 2.0 / 255.0), "{actual} at u = {u}");
        assert_eq!(actual.x > actual.y + 0.3, is_shallow, "{actual} at u = {u}");
    }
}

#[test]
fn the_example_draws_its_own_scene() {
    let directory = TestDirectory::new();
    run_in_directory(&directory, &PROGRAM_DIRECTORY.join("example/refraction"), &["--validate"]);
    assert!(load_ppm(&directory, "refraction.ppm").contrast() > 0.02);
}
