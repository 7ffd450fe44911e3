//! Live water in `render`, `export`, `bench` and `simulate`.

use flowmat::scene::{Source, read_field};

use crate::support::directory::TestDirectory;
use crate::support::terrain_files::VALLEY_SCENE;
use crate::support::test_image::TestImage;

const SIZE: (usize, usize) = (96, 48);
/// Unlit magenta water, and a view from above that the terrain fills.
const DISPLAY_TABLES: &str = "
[materials.marker]
kind = 'texture'
tint = [1, 0, 1]

[camera]
position = [0, 50, 0.01]
target = [0, 0, 0]
height = 24
";

fn create_directory(simulation_keys: &str) -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_valley();
    directory.write(
        "live.toml",
        format!("{VALLEY_SCENE}live = true\nmaterial = 'marker'\n{simulation_keys}{DISPLAY_TABLES}"),
    );
    directory
}

/// The distance in metres from the left edge to the last water.
fn find_drawn_front(image: &TestImage) -> f64 {
    let is_water = |index: &usize| image.texels[*index].y < 0.05 && image.texels[*index].z > 0.9;
    let columns = (0..image.texels.len()).filter(is_water).map(|index| index % image.width + 1);
    0.5 * columns.max().unwrap_or(0) as f64
}

fn find_simulated_front(directory: &TestDirectory, seconds: &str) -> f64 {
    directory.run(&["simulate", "level.toml", "--duration", seconds, "--state", "state"]);
    let (_, depths) =
        read_field(&Source::new(directory.path("state/depth.tif")), &mut Default::default()).unwrap();
    (0..depths.len()).filter(|&index| depths[index] > 0.005).map(|index| index % 48 + 1).max().unwrap() as f64
}

#[test]
fn render_and_export_show_the_flood_that_simulate_computes() {
    let directory = create_directory("time_scale = 5\n");
    let expected_front = find_simulated_front(&directory, "10");
    assert!((10.0..40.0).contains(&expected_front), "{expected_front}");
    let rendered = directory.render_file("live.toml", 2.0, SIZE);
    assert!((find_drawn_front(&rendered) - expected_front).abs() <= 1.5, "{}", find_drawn_front(&rendered));

    for output in ["frames/%04d.png", "flood.gif"] {
        directory.run(&[
            "export",
            "live.toml",
            "--size",
            "96x48",
            "--fps",
            "2",
            "--duration",
            "2.5",
            "-o",
            output,
        ]);
    }
    assert_eq!(find_drawn_front(&TestImage::load(&directory.path("frames/0000.png"))), 0.0);
    assert_eq!(
        find_drawn_front(&TestImage::load(&directory.path("frames/0004.png"))),
        find_drawn_front(&rendered)
    );
    // A GIF's palette is sampled first, after which the water must start again.
    let mut decoder = gif::DecodeOptions::new();
    decoder.set_color_output(gif::ColorOutput::RGBA);
    let bytes = directory.read("flood.gif");
    let first_frame = decoder.read_info(&bytes[..]).unwrap().read_next_frame().unwrap().unwrap().clone();
    assert_eq!(find_drawn_front(&TestImage::from_bytes(SIZE.0, SIZE.1, &first_frame.buffer)), 0.0);
}

#[test]
fn saved_state_continues_the_flood() {
    let keys = "initial_depth = 'saved/depth.tif'
initial_velocity = { x = 'saved/velocity-x.tif', z = 'saved/velocity-z.tif' }\n";
    let directory = create_directory(keys);
    directory.run(&["simulate", "level.toml", "--duration", "8", "--state", "saved"]);
    let actual_front = find_drawn_front(&directory.render_file("live.toml", 2.0, SIZE));
    assert!((actual_front - find_simulated_front(&directory, "10")).abs() <= 1.5, "{actual_front}");
}

#[test]
fn bench_times_the_simulation_and_impossible_requests_are_refused() {
    let directory = create_directory("");
    let report = directory.run_json(&["bench", "live.toml", "--size", "16x16", "--frames", "3"]);
    let get_time = |key: &str| report[key].as_f64().unwrap();
    assert!(get_time("simulation_ms") > 0.0 && get_time("simulation_ms") <= get_time("gpu_ms"), "{report}");
    let late_render = directory.command(&["render", "live.toml", "--time", "1e6", "-o", "out.png"]);
    directory.assert_refusal(late_render, &["3600 s"]);
    let looped_export = directory.command(&["export", "live.toml", "--loop", "-o", "out.gif"]);
    directory.assert_refusal(looped_export, &["never repeats"]);
}

#[test]
fn inspect_reports_the_terrain_and_a_source_that_render_refuses() {
    let valid_report = create_directory("").run_json(&["inspect", "live.toml"]);
    assert_eq!(valid_report["terrain"]["cells"], serde_json::json!([48, 24]));
    assert_eq!(valid_report["terrain"]["live_water"], true);
    assert_eq!(valid_report["problems"], serde_json::json!([]));

    let directory = create_directory("sinks = [{ position = [-100, 8], radius = 2 }]\n");
    let report = directory.run_json(&["inspect", "live.toml"]);
    let problem = report["problems"][0].as_str().unwrap();
    assert!(problem.contains("-100"), "{problem}");
    directory.assert_file_refused("live.toml", &[problem]);
}
