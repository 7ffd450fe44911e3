//! The C API, through the programs in examples/c and tests/c.

#[path = "../support/mod.rs"]
pub mod support;

mod deferred;
mod refraction;

use std::f64::consts::TAU;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use glam::{DVec2, DVec3, DVec4, dvec4};

use crate::support::directory::TestDirectory;
use crate::support::get_device_name;
use crate::support::reference::{self, Layer, LayerKind};
use crate::support::test_image::TestImage;

const PACKAGE_DIRECTORY: &str = env!("CARGO_MANIFEST_DIR");
/// As in examples/c/engine.h.
const SIZE: (usize, usize) = (320, 240);

/// The directory of the C programs, built against the shared library. The pkg-config file is written
/// here so that the tests need no cargo-c.
static PROGRAM_DIRECTORY: LazyLock<PathBuf> = LazyLock::new(|| {
    let build_directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c_api");
    let library_directory = match std::env::var_os("FLOWMAT_TEST_C_LIBRARY_DIRECTORY") {
        Some(directory) => directory.into(),
        None => build_library(&build_directory),
    };
    let package = format!(
        "Name: flowmat\nDescription: under test\nVersion: 0\nCflags: -I\"{PACKAGE_DIRECTORY}/include\"\nLibs: -L{library_directory:?} -lflowmat\n"
    );
    let programs = build_directory.join("programs");
    std::fs::create_dir_all(&programs).unwrap();
    std::fs::write(build_directory.join("flowmat.pc"), package).unwrap();
    run_successfully(
        Command::new("cmake")
            .args(["-S", "tests/c", "-B"])
            .arg(&programs)
            .arg(format!("-DVMA_INCLUDE_DIRECTORY={}", find_vma_directory().display()))
            .env("PKG_CONFIG_PATH", &build_directory)
            .current_dir(PACKAGE_DIRECTORY),
    );
    run_successfully(Command::new("cmake").arg("--build").arg(&programs).args(["--parallel", "2"]));
    programs
});

/// Builds the library as docs/c-api.md does, from the shipped SPIR-V. Returns its directory.
fn build_library(build_directory: &Path) -> PathBuf {
    run_successfully(
        Command::new(env!("CARGO"))
            .args(["rustc", "--lib", "--no-default-features", "--features", "capi", "--crate-type", "cdylib"])
            .arg("--target-dir")
            .arg(build_directory)
            .current_dir(PACKAGE_DIRECTORY),
    );
    build_directory.join("debug")
}

/// The header of the Vulkan Memory Allocator is part of the dev-dependency `vk-mem`.
fn find_vma_directory() -> PathBuf {
    let arguments = ["metadata", "--format-version=1", "--filter-platform=host-tuple"];
    let output = run_successfully(Command::new(env!("CARGO")).args(arguments).current_dir(PACKAGE_DIRECTORY));
    let metadata: serde_json::Value = serde_json::from_slice(&output).unwrap();
    let package = metadata["packages"].as_array().unwrap().iter().find(|package| package["name"] == "vk-mem");
    let manifest_path = Path::new(package.unwrap()["manifest_path"].as_str().unwrap());
    manifest_path.with_file_name("vendor/VulkanMemoryAllocator/include")
}

/// Returns the standard output.
#[track_caller]
fn run_successfully(command: &mut Command) -> Vec<u8> {
    let output =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; run scripts/setup test"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{command:?}: {}\n{stdout}{stderr}", output.status);
    output.stdout
}

/// Runs a C program in `directory`, on the scene.toml there if there is one.
#[track_caller]
fn run_in_directory(directory: &TestDirectory, program: &Path, options: &[&str]) -> String {
    let mut command = Command::new(program);
    command.args(["--device", &get_device_name(), "--output"]).arg(directory.path(".")).args(options);
    if directory.path("scene.toml").exists() {
        command.arg("--scene").arg(directory.path("scene.toml"));
    }
    String::from_utf8(run_successfully(&mut command)).unwrap()
}

/// Runs a C program on the scenes that tests/c/scenes.c expects, and returns the directory with its images.
#[track_caller]
fn run_host(program: &Path, options: &[&str]) -> TestDirectory {
    let directory = TestDirectory::new();
    let material = directory.write_material("lava", &create_river_layers()[0]);
    let object = "[[objects]]\nname = 'surface'\nmesh = 'quad'\nmaterial = 'lava'\n";
    let camera = "[camera]\nposition = [0, 0, 3]\ntarget = [0, 0, 0]\nfov = 30\n";
    directory.write_scene(true, &format!("{material}{object}{camera}"));
    directory.write("typo.toml", "[materials.lava]\nknd = 'flow'\nkind = 'flow'\n");
    directory.write("gamma.toml", "color_space = 'gamma'\n[materials.lava]\nkind = 'flow'\n");
    run_in_directory(&directory, program, options);
    directory
}

fn load_ppm(directory: &TestDirectory, name: &str) -> TestImage {
    let (file, header) = (directory.read(name), format!("P6\n{} {}\n255\n", SIZE.0, SIZE.1));
    let (texels, _) = file.strip_prefix(header.as_bytes()).unwrap().as_chunks();
    TestImage::from_bytes(
        SIZE.0,
        SIZE.1,
        &Vec::from_iter(texels.iter().flat_map(|&[r, g, b]| [r, g, b, 255])),
    )
}

/// The example's `pattern_waves`.
fn create_waves(frequency_x: f64, frequency_y: f64, amplitude: f64) -> TestImage {
    let texel = |uv: DVec2| {
        let angle = (uv.with_y(1.0 - uv.y) - 0.5 / 64.0) * TAU;
        let wave =
            |channel: f64| (frequency_x * angle.x + channel).sin() * (frequency_y * angle.y + channel).cos();
        0.5 + amplitude * dvec4(0.0, 1.0, 2.0, 3.0).map(wave)
    };
    TestImage::from_fn(64, 64, texel).quantize()
}

/// The layers of examples/c/forward.c.
fn create_river_layers() -> [Layer; 2] {
    let main = Layer::texture(create_waves(3.0, 2.0, 0.3));
    let (map, noise) = (create_waves(1.0, 1.0, 0.4), create_waves(2.0, 3.0, 0.4));
    let flow = LayerKind::Flow { map, speed: 0.4, reach: DVec2::splat(0.2), main_tiling: DVec2::ONE };
    let water =
        LayerKind::Water { noise, speed: 0.3, force: DVec2::splat(0.1), tint: dvec4(0.3, 0.6, 0.8, 0.5) };
    [Layer { kind: flow, ..main.clone() }, Layer { kind: water, blend: "additive", ..main }]
}

#[test]
fn the_example_matches_the_reference_and_leaves_the_second_attachment_alone() {
    let directory = match std::env::var_os("FLOWMAT_TEST_C_HOST") {
        // For a machine with a GPU, but with neither build tools nor the validation layer.
        Some(prebuilt) => run_host(prebuilt.as_ref(), &[]),
        None => run_host(&PROGRAM_DIRECTORY.join("example/forward"), &["--validate"]),
    };
    load_ppm(&directory, "river.ppm")
        .assert_close_to(&reference::render(&create_river_layers(), SIZE, 2.0, true), "the river");
    let cleared = reference::encode(DVec3::new(0.5, 0.5, 1.0)).extend(1.0);
    let is_cleared = |texel: &DVec4| texel.abs_diff_eq(cleared, 1.0 / 255.0);
    assert!(load_ppm(&directory, "normals.ppm").texels.iter().all(is_cleared));
}

#[test]
fn every_call_works_and_mistakes_give_a_code_and_a_message() {
    let directory = run_host(&PROGRAM_DIRECTORY.join("every_call"), &["--validate"]);
    let expected = reference::render(&create_river_layers()[..1], SIZE, 2.0, true);
    for image in ["after.ppm", "fragment.ppm", "compute.ppm"] {
        load_ppm(&directory, image).assert_close_to(&expected, image);
    }
    let [lit, over_red] = ["lit.ppm", "backdrop.ppm"].map(|name| load_ppm(&directory, name));
    let count_red_texels = |image: &TestImage| image.texels.iter().filter(|texel| texel.x > texel.y).count();
    assert!(
        lit.contrast() > 0.005 && count_red_texels(&over_red) > count_red_texels(&lit) + SIZE.0 * SIZE.1 / 2
    );
}

#[test]
fn a_fault_gives_a_code_and_the_call_can_be_repeated() {
    let directory = run_host(&PROGRAM_DIRECTORY.join("faults"), &["--validate"]);
    let expected = reference::render(&[Layer::texture(create_waves(3.0, 2.0, 0.3))], SIZE, 0.0, true);
    load_ppm(&directory, "after.ppm").assert_close_to(&expected, "after the faults");
}

#[test]
fn programs_compiled_with_the_header_of_0_1_run() {
    run_host(&PROGRAM_DIRECTORY.join("old_header"), &["--validate"]);
    let directory = run_host(&PROGRAM_DIRECTORY.join("old_header_forward"), &["--validate"]);
    let expected = reference::render(&create_river_layers(), SIZE, 2.0, true);
    load_ppm(&directory, "river.ppm").assert_close_to(&expected, "the river");
}

#[test]
fn queries_run_during_prepare_and_draws_run_concurrently() {
    run_host(&PROGRAM_DIRECTORY.join("threads"), &["--validate"]);
}

#[test]
fn object_effects_and_target_options_work_and_refuse_bad_input() {
    run_host(&PROGRAM_DIRECTORY.join("target_options"), &["--validate"]);
}

#[test]
fn a_scene_loads_from_disk_and_from_an_archive_and_bc_blocks_upload() {
    let directory = run_host(&PROGRAM_DIRECTORY.join("scenes"), &["--validate"]);
    let expected = reference::render(&create_river_layers()[..1], SIZE, 2.0, true);
    for image in ["disk.ppm", "archive.ppm"] {
        load_ppm(&directory, image).assert_close_to(&expected, image);
    }
    let get_color = |uv: DVec2| if uv.x < 0.5 { DVec3::X } else { DVec3::Y };
    let expected = TestImage::from_fn(SIZE.0, SIZE.1, |uv| get_color(uv).extend(1.0));
    load_ppm(&directory, "compressed.ppm").assert_close_to(&expected, "the BC1 block");
}

#[test]
fn each_source_of_light_reaches_the_image() {
    run_host(&PROGRAM_DIRECTORY.join("lighting"), &["--validate"]);
}

#[test]
fn vma_and_allocation_callbacks_serve_the_renderer() {
    let directory = run_host(&PROGRAM_DIRECTORY.join("memory"), &["--validate"]);
    let expected = reference::render(&create_river_layers()[..1], SIZE, 2.0, true);
    load_ppm(&directory, "vma.ppm").assert_close_to(&expected, "the scene");
}

#[test]
fn live_water_is_edited_sampled_and_saved() {
    let directory = TestDirectory::new();
    let header = "ncols 8\nnrows 8\nxllcorner 0\nyllcorner 0\ncellsize 1\n";
    directory.write("flat.asc", header.to_owned() + &"0 0 0 0 0 0 0 0\n".repeat(8));
    directory.write(
        "scene.toml",
        "[terrain]\nheightmap = 'flat.asc'\n[simulation]\nlive = true\ninitial_level = 1\n",
    );
    run_in_directory(&directory, &PROGRAM_DIRECTORY.join("live_water"), &["--validate"]);
}

#[test]
fn rivers_are_carved_and_flow_is_baked() {
    run_in_directory(&TestDirectory::new(), &PROGRAM_DIRECTORY.join("baking"), &["--validate"]);
}

#[test]
fn no_program_leaks() {
    for name in ["forward", "baking", "every_call", "faults", "scenes"] {
        // Lavapipe is the one driver whose own leaks are known.
        run_host(&PROGRAM_DIRECTORY.join(format!("leak_check_{name}")), &["--device", "llvmpipe"]);
    }
}

#[test]
fn the_code_in_the_manual_is_that_of_compiled_programs() {
    let list_tokens = |code: &str| {
        let lines = code.lines().map(|line| line.split(" // ").next().unwrap_or_default());
        Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" ")
    };
    let programs = list_tokens(&(read_sources("examples/c") + &read_sources("tests/c")));
    let blocks = Vec::from_iter(include_str!("../../docs/c-api.md").split("```c\n").skip(1));
    assert!(blocks.len() > 5);
    for block in blocks {
        for excerpt in block.split("```").next().unwrap().split("// ...") {
            assert!(programs.contains(&list_tokens(excerpt)), "no program has this code:\n{excerpt}");
        }
    }
}

/// Concatenates the C files of a directory of the package.
fn read_sources(directory: &str) -> String {
    let mut sources = String::new();
    for entry in std::fs::read_dir(Path::new(PACKAGE_DIRECTORY).join(directory)).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "c") {
            sources += &std::fs::read_to_string(path).unwrap();
        }
    }
    sources
}

#[test]
fn no_function_of_the_header_goes_untested() {
    let header = include_str!("../../include/flowmat.h");
    let program = read_sources("tests/c");
    let words = header.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
    let functions = Vec::from_iter(words.filter(|word| word.starts_with("flowmat_") && word.ends_with('(')));
    assert!(functions.len() > 20);
    let untested = Vec::from_iter(functions.iter().filter(|call| !program.contains(**call)));
    assert!(untested.is_empty(), "no program in tests/c calls {untested:?}");
}
