//! Runs the scripts beside this file.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::directory::TestDirectory;
use crate::support::get_device_name;
use crate::support::test_image::TestImage;

pub const SIZE: (usize, usize) = (320, 240);
const SCRIPT_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/package");
const TOOL_DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/package-tools");

/// Returns the standard output. Any message of the validation layer is a failure.
#[track_caller]
fn run_tool(directory: &TestDirectory, command: &mut Command) -> String {
    command.current_dir(directory.path("")).env_remove("DISPLAY").env("PYTHONDONTWRITEBYTECODE", "1");
    let output =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/setup test"));
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8_lossy(&text).into_owned());
    let has_message = [&stdout, &stderr].iter().any(|text| text.contains("Validation"));
    assert!(output.status.success() && !has_message, "{command:?}: {}\n{stdout}{stderr}", output.status);
    stdout
}

fn create_node_command(script: &str) -> Command {
    let mut command = Command::new("node");
    command.arg(Path::new(SCRIPT_DIRECTORY).join(script)).arg(TOOL_DIRECTORY);
    command
}

fn add_frame_arguments(command: &mut Command, times: &[f64]) {
    command.args([SIZE.0, SIZE.1].map(|side| side.to_string())).args(times.iter().map(f64::to_string));
}

fn load_frames(directory: &TestDirectory, count: usize) -> Vec<TestImage> {
    Vec::from_iter((0..count).map(|index| TestImage::load(&directory.path(&format!("frame-{index}.png")))))
}

pub fn list_files(directory: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = directory.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|actual| actual == extension)).collect()
}

pub fn validate_meshes(directory: &TestDirectory, package: &str) {
    let meshes = list_files(&directory.path(package), "glb");
    assert!(!meshes.is_empty());
    run_tool(directory, create_node_command("validate_gltf.mjs").args(meshes));
}

/// Renders the package in the directory `threejs` in Chromium. Returns its frames and the page's title.
pub fn render_page(directory: &TestDirectory, times: &[f64]) -> (Vec<TestImage>, String) {
    let mut command = create_node_command("render_page.mjs");
    add_frame_arguments(command.arg("threejs"), times);
    let title = run_tool(directory, &mut command);
    (load_frames(directory, times.len()), title.trim_end().into())
}

/// Renders the package in the directory named `engine` with wgpu.
pub fn render_package(
    directory: &TestDirectory,
    engine: &str,
    times: &[f64],
    options: &[&str],
) -> Vec<TestImage> {
    for path in list_files(&directory.path(engine), "png") {
        if let image::DynamicImage::ImageRgba16(image) = image::open(&path).unwrap() {
            std::fs::write(path.with_extension("rgba16"), bytemuck::cast_slice(image.as_raw())).unwrap();
        }
    }
    let mut command = Command::new(Path::new(TOOL_DIRECTORY).join("bin/python"));
    command.arg(Path::new(SCRIPT_DIRECTORY).join("render_package.py")).args([engine, engine]);
    add_frame_arguments(&mut command, times);
    command.args(options).env("FLOWMAT_TEST_DEVICE", get_device_name());
    run_tool(directory, command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"));
    load_frames(directory, times.len())
}
