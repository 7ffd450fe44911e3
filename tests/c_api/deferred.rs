//! examples/c/deferred.c: the boat on live water, and TAA with flowmat's motion vectors.

use std::process::Command;

use glam::DVec3;

use crate::support::directory::TestDirectory;
use crate::{PROGRAM_DIRECTORY, load_ppm, run_in_directory, run_successfully};

/// As in examples/c/boat.c.
const COURSE_RADIUS: f64 = 4.6;

#[test]
fn the_boat_floats_along_its_course_and_taa_keeps_the_image() {
    let directory = TestDirectory::new();
    let output = run_in_directory(
        &directory,
        &PROGRAM_DIRECTORY.join("example/deferred"),
        &["--validate", "--frames", "40"],
    );
    let line = output.lines().find_map(|line| line.strip_prefix("boat: ")).unwrap();
    let position = DVec3::from_slice(&Vec::from_iter(line.split(' ').map(|number| number.parse().unwrap())));
    // It started at z = 0 with 2.4 m/s for 1.3 s, on a lake whose level is 0 and whose bed is a metre lower.
    assert!((1.5..3.2).contains(&position.z) && position.y.abs() < 0.1, "{position}");
    assert!((position.x.hypot(position.z) - COURSE_RADIUS).abs() < 0.5, "{position}");

    let resolved = load_ppm(&directory, "deferred.ppm");
    let aliased = load_ppm(&directory, "aliased.ppm");
    let (mean_difference, _) = resolved.difference(&aliased);
    println!("{mean_difference}, {} and {}", resolved.contrast(), aliased.contrast());
    assert!((0.1..5.0).contains(&mean_difference), "{mean_difference}");
    assert!(aliased.contrast() > 0.02 && resolved.contrast() > 0.9 * aliased.contrast());
}

#[test]
fn a_renderdoc_capture_labels_each_draw_and_dispatch() {
    let directory = TestDirectory::new();
    let mut capture = Command::new("renderdoccmd");
    capture.args(["capture", "--wait-for-exit", "--capture-file"]).arg(directory.path("frames"));
    run_successfully(capture.arg(PROGRAM_DIRECTORY.join("captured_deferred")).args(["--device", "llvmpipe"]));
    // Debian builds the module for its own interpreter.
    let mut replay = Command::new("/usr/bin/python3");
    replay.args(["-c", include_str!("list_actions.py")]).arg(directory.path("frames_capture.rdc"));
    let labels = String::from_utf8(run_successfully(&mut replay)).unwrap();
    println!("{labels}");
    // The host labels neither its lighting nor its TAA, in each of three frames.
    assert_eq!(labels.lines().filter(|label| label.is_empty()).count(), 2 * 3);
    for expected in
        ["shadow map/", "G-buffer/", "water/transparent/", "flowmat copy backdrop", "simulation step"]
    {
        assert!(labels.contains(expected), "no label has `{expected}`");
    }
}
