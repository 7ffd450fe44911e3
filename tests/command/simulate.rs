//! `flowmat simulate`: its files, its refusals, and a second run into the same directory.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use flowmat::material::Flow;
use flowmat::scene::{LoadReport, Scene, Source, read_field};
use glam::Vec2;

use crate::support::directory::TestDirectory;
use crate::support::terrain_files::VALLEY_SCENE;

const EXTENT: Vec2 = Vec2::new(48.0, 24.0);

fn create_valley() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write_valley();
    directory
}

fn split_arguments(line: &str) -> Vec<&str> {
    Vec::from_iter(line.split(' '))
}

fn read_tiff(directory: &TestDirectory, name: &str) -> Vec<f32> {
    read_field(&Source::new(directory.path(name)), &mut LoadReport::default()).unwrap().1
}

fn read_text(directory: &TestDirectory, name: &str) -> String {
    String::from_utf8(directory.read(name)).unwrap()
}

fn read_river_scene(directory: &TestDirectory) -> Scene {
    let name = "river/scene.toml";
    Scene::from_toml(&read_text(directory, name), &Source::new(directory.path(name))).unwrap()
}

fn get_river_flow(scene: &Scene) -> Flow {
    *scene.materials[scene.find_material("river").unwrap()].material.flow().unwrap()
}

fn read_directory(directory: &TestDirectory, name: &str) -> BTreeMap<std::ffi::OsString, Vec<u8>> {
    let entries = directory.path(name).read_dir().unwrap().map(Result::unwrap);
    BTreeMap::from_iter(entries.map(|entry| (entry.file_name(), std::fs::read(entry.path()).unwrap())))
}

/// Checks that river/scene.toml moves its texture at `factor` times the velocity in state/.
#[track_caller]
fn assert_scene_speed(directory: &TestDirectory, factor: f32) {
    let flow = get_river_flow(&read_river_scene(directory));
    let flow_map = image::open(directory.path("river/flow.png")).unwrap().into_rgba16();
    let [depth, velocity_x, velocity_z] =
        ["depth", "velocity-x", "velocity-z"].map(|name| read_tiff(directory, &format!("state/{name}.tif")));
    let mut wet_cell_count = 0;
    for (index, texel) in flow_map.pixels().enumerate().filter(|(index, _)| depth[*index] > 0.01) {
        // In the default axes, high red moves the texture towards -u and high green towards -v, which is +Z.
        let decoded = Vec2::new(texel[0].into(), texel[1].into()) / 65535.0 * 2.0 - 1.0;
        let actual = decoded * Vec2::new(-1.0, 1.0) * flow.strength * flow.speed as f32 * EXTENT;
        let expected = factor * Vec2::new(velocity_x[index], velocity_z[index]);
        assert!(actual.distance(expected) < 0.002, "cell {index}: {actual}, expected {expected}");
        wet_cell_count += 1;
    }
    assert!(wet_cell_count > 100);
}

#[test]
fn steady_river_is_written_at_its_true_speed_and_renders() {
    let directory = create_valley();
    let report = directory.run_json(&split_arguments("simulate level.toml -o river --state state"));
    assert!(report["converged"] == true && report["cell_count"] == 48 * 24, "{report}");
    assert!(report["volume_error"].as_f64().unwrap().abs() < 1e-5);
    assert_scene_speed(&directory, 1.0);

    let depth = read_tiff(&directory, "river/depth.tif");
    let shore_distances = read_tiff(&directory, "river/shore.tif");
    assert_eq!(depth, read_tiff(&directory, "state/depth.tif"));
    assert!(
        depth.iter().zip(&shore_distances).all(|(&depth, &distance)| (depth > 0.005) == (distance > 0.0))
    );
    assert_eq!(report["wet_cell_count"], shore_distances.iter().filter(|&&distance| distance > 0.0).count());

    let [first, second] = [1.0, 1.3].map(|time| directory.render_file("river/scene.toml", time, (192, 160)));
    let is_moving =
        |(first, second): &(&glam::DVec4, &glam::DVec4)| (**first - **second).abs().max_element() > 0.015;
    assert!(first.texels.iter().zip(&second.texels).filter(is_moving).count() > 192 * 160 / 30);
}

#[test]
fn edited_scene_is_simulated_again_and_keeps_its_tuning() {
    let directory = create_valley();
    directory.run(&split_arguments("simulate level.toml --duration 30 -o river"));
    let speed = get_river_flow(&read_river_scene(&directory)).speed;
    let text = read_text(&directory, "river/scene.toml")
        .replace("discharge = 2", "discharge = 5")
        .replace(&format!("\nspeed = {speed}"), &format!("\n# Calmer than life.\nspeed = {}", speed / 2.0));
    directory.write("river/scene.toml", &text);

    directory.run(&split_arguments("simulate river/scene.toml --duration 30 -o river --state state"));
    assert_scene_speed(&directory, 0.5);
    assert!(read_text(&directory, "river/scene.toml").contains("# Calmer than life."));
    assert_eq!(read_river_scene(&directory).objects.len(), 1);

    // The edits are still protected from a run on another input.
    let files = read_directory(&directory, "river");
    let arguments = split_arguments("simulate level.toml --duration 30 -o river");
    directory.assert_refusal(directory.command(&arguments), &["scene.toml", "modified", "--force"]);
    assert!(read_directory(&directory, "river") == files);
    directory.run(&[&arguments[..], &["--force"]].concat());
    assert_eq!(get_river_flow(&read_river_scene(&directory)).speed, speed);
}

#[test]
fn second_run_replaces_only_files_that_are_unmodified() {
    let directory = create_valley();
    directory.write("level.toml", format!("{VALLEY_SCENE}probes = [[-20, -4], [0, 0]]"));
    let arguments = split_arguments("simulate level.toml --duration 5 -o out --state out");
    directory.run(&arguments);
    let files = read_directory(&directory, "out");
    assert_eq!(files.len(), 8);
    let probes = read_text(&directory, "out/probes.csv");
    assert!(
        probes.starts_with("time,probe,depth,velocity_x,velocity_z\n0.0000,0,")
            && probes.lines().count() > 100
    );

    directory.run(&arguments);
    assert!(read_directory(&directory, "out") == files, "the same device gives the same files");
    for name in ["probes.csv", "flow.png", "depth.tif", "water.glb"] {
        let path = format!("out/{name}");
        let original = directory.read(&path);
        directory.write(&path, [&original[..], b"edit"].concat());
        directory.assert_refusal(directory.command(&arguments), &[name, "modified"]);
        directory.write(&path, original);
    }
}

#[test]
fn bare_heightmap_gets_a_river_and_a_scene_that_states_it() {
    let directory = create_valley();
    let output = directory.run(&split_arguments("simulate valley.png --duration 1 -o river"));
    assert!(String::from_utf8_lossy(&output.stderr).contains("through the left edge"));
    let scene = read_river_scene(&directory);
    assert_eq!(scene.terrain.unwrap().settings.size, Some(EXTENT));
    assert!(scene.simulation.unwrap().settings.has_water());

    let depth = directory.read("river/depth.tif");
    directory.run(&split_arguments("simulate river/scene.toml --duration 1 -o river"));
    assert!(directory.read("river/depth.tif") == depth, "the scene holds every choice");
}

#[test]
fn object_is_an_obstacle_only_when_marked() {
    let directory = create_valley();
    let block = "[[objects]]\nmesh = 'cube'\nposition = [-15.5, 0, -2.5]\nscale = [3, 10, 3]\n";
    let [plain_depth, obstacle_depth] = ["", "obstacle = true"].map(|key| {
        directory.write("level.toml", format!("{VALLEY_SCENE}{block}{key}"));
        directory.run(&split_arguments("simulate level.toml --duration 20 --state state"));
        read_tiff(&directory, "state/depth.tif")[9 * 48 + 8]
    });
    assert!(plain_depth > 0.1 && obstacle_depth == 0.0, "{plain_depth} and {obstacle_depth}");
}

#[test]
fn impossible_scene_is_refused_and_nothing_is_written() {
    let directory = create_valley();
    let inflow = "boundaries = { left = { discharge = 2 } }";
    for (settings, cause) in [
        ("sources = [{ position = [500, 0], discharge = 1 }]", "position of source 0"),
        ("initial_level = 2\nprobes = [[0, 0], [0, 13]]", "position of probe 1"),
        (
            "boundaries = { left = { discharge = 2 }, right = 'wall', top = 'wall', bottom = 'wall' }",
            "outflow",
        ),
        ("initial_level = 2\ncell_size = 0.001", "limit is 16384 a side"),
        ("initial_level = -5", "no river to write"),
        ("manning = -1", "manning"),
    ] {
        directory.write("level.toml", VALLEY_SCENE.replace(inflow, settings));
        directory
            .assert_refusal(directory.command(&split_arguments("simulate level.toml -o river")), &[cause]);
        assert!(!directory.path("river").exists(), "{cause}");
    }
    directory.write("level.toml", "[materials.a]\nkind = 'flow'");
    directory
        .assert_refusal(directory.command(&split_arguments("simulate level.toml --json")), &["[terrain]"]);
}

#[test]
fn interrupt_leaves_the_earlier_output_whole() {
    let directory = create_valley();
    directory.run(&split_arguments("simulate level.toml --duration 5 -o river"));
    let files = read_directory(&directory, "river");
    // The note on the terrain's default scale is the last line before the simulation starts.
    let mut command = directory.command(&split_arguments("simulate valley.png --duration 100000 -o river"));
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains("height_range")));
    assert!(
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success()
    );
    assert!(!child.wait().unwrap().success());
    assert!(read_directory(&directory, "river") == files);
}
