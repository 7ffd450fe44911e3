//! Each package shows the same frames as flowmat at several times, so its water moves the same way at the same speed.

use std::sync::LazyLock;

use glam::{DVec3, dvec3};

use crate::scenes::{create_directory, write_every_kind, write_sunlit_river};
use crate::support::directory::TestDirectory;
use crate::support::test_image::TestImage;
use crate::tools::{SIZE, render_package, render_page, validate_meshes};

const TIMES: [f64; 3] = [0.0, 0.6, 7.3];
/// In 8-bit codes. The pixels along edges take most of it.
const MAX_MEAN_ERROR: f64 = 0.5;

static EXPECTED_FRAMES: LazyLock<Vec<TestImage>> = LazyLock::new(|| {
    let directory = create_directory();
    write_every_kind(&directory, "scene.toml");
    TIMES.map(|time| render_scene(&directory, time)).into()
});

fn render_scene(directory: &TestDirectory, time: f64) -> TestImage {
    let size = format!("{}x{}", SIZE.0, SIZE.1);
    directory.run(&[
        "render",
        "scene.toml",
        "--msaa",
        "1",
        "--time",
        &time.to_string(),
        "--size",
        &size,
        "-o",
        "out.png",
    ]);
    TestImage::load(&directory.path("out.png"))
}

fn write_package(directory: &TestDirectory, scene: &str, engine: &str) {
    directory.run(&["package", scene, "--engine", engine, "--anisotropy", "1", "-o", engine]);
    validate_meshes(directory, engine);
}

/// The mean error within each cell of a grid over the image, so that one wrong material cannot hide among the others.
fn measure_worst_cell(actual: &TestImage, expected: &TestImage) -> f64 {
    const CELL_SIDE: usize = 40;
    let mut sums = vec![0.0; SIZE.0 * SIZE.1 / CELL_SIDE.pow(2)];
    for (index, (actual, expected)) in actual.texels.iter().zip(&expected.texels).enumerate() {
        let cell_index = index / SIZE.0 / CELL_SIDE * (SIZE.0 / CELL_SIDE) + index % SIZE.0 / CELL_SIDE;
        sums[cell_index] += (actual - expected).truncate().abs().element_sum() * 255.0 / 3.0;
    }
    sums.into_iter().fold(0.0, f64::max) / CELL_SIDE.pow(2) as f64
}

#[track_caller]
fn assert_same_frames(frames: &[TestImage], tolerance: f64, description: &str) {
    for ((actual, expected), time) in frames.iter().zip(&*EXPECTED_FRAMES).zip(TIMES) {
        let (mean_error, _) = actual.difference(expected);
        let cell_error = measure_worst_cell(actual, expected);
        if mean_error > tolerance || cell_error > 4.0 * tolerance {
            actual
                .assert_close_to(expected, &format!("{description} at {time} s, worst cell {cell_error:.1}"));
        }
    }
    let motion = measure_worst_cell(&frames[0], &frames[1]);
    assert!(motion > 10.0 * tolerance, "{description}: the frames differ by only {motion}");
}

#[test]
fn wgsl_matches_on_wgpu() {
    let directory = create_directory();
    write_every_kind(&directory, "scene.toml");
    write_package(&directory, "scene.toml", "wgpu");
    assert_same_frames(&render_package(&directory, "wgpu", &TIMES, &[]), MAX_MEAN_ERROR, "wgpu");
}

#[test]
fn hlsl_matches_through_two_compilers() {
    let directory = create_directory();
    write_every_kind(&directory, "scene.toml");
    for engine in ["unity", "unreal"] {
        write_package(&directory, "scene.toml", engine);
        for compiler in ["glslang", "slang"] {
            let frames = render_package(&directory, engine, &TIMES, &["--compiler", compiler]);
            assert_same_frames(&frames, MAX_MEAN_ERROR, &format!("{engine} through {compiler}"));
        }
    }
}

#[test]
fn page_matches_in_chromium() {
    let directory = create_directory();
    let title = "<b>'a' \"b\" &amp; c";
    let scene = format!("{title}.toml");
    write_every_kind(&directory, &scene);
    write_package(&directory, &scene, "threejs");
    let (frames, actual_title) = render_page(&directory, &TIMES);
    assert_eq!(actual_title, title);
    // The page is multisampled.
    assert_same_frames(&frames, 2.0 * MAX_MEAN_ERROR, "three.js");
}

fn correlate(pairs: &[(f64, f64)]) -> f64 {
    let compute_mean = |term: &dyn Fn(f64, f64) -> f64| {
        pairs.iter().map(|&(x, y)| term(x, y)).sum::<f64>() / pairs.len() as f64
    };
    let mean_x = compute_mean(&|x, _| x);
    let mean_y = compute_mean(&|_, y| y);
    let variance_product =
        compute_mean(&|x, _| (x - mean_x).powi(2)) * compute_mean(&|_, y| (y - mean_y).powi(2));
    compute_mean(&|x, y| (x - mean_x) * (y - mean_y)) / variance_product.sqrt()
}

#[test]
fn river_normals_face_the_same_way_in_each_engines_coordinates() {
    const SUN: DVec3 = dvec3(0.7, 0.5, -0.5);
    let directory = create_directory();
    directory.write("level.r16", [0; 2 * 16 * 16]);
    image::GrayImage::new(16, 16).save(directory.path("level.png")).unwrap();
    let format_terrain =
        |file| format!("[terrain]\nheightmap = '{file}'\nsize = [1, 1]\nheight_range = [-9, -8]\n");
    let cases = [
        ("wgpu", String::new(), "null", SUN),
        ("unreal", String::new(), "null", dvec3(SUN.x, SUN.z, SUN.y)),
        ("unity", String::new(), "null", SUN * dvec3(-1.0, 1.0, 1.0)),
        ("unity", format_terrain("level.r16"), "[1, 1, 1]", SUN),
        ("unity", format_terrain("level.png"), "[1, 1, -1]", SUN * dvec3(1.0, 1.0, -1.0)),
    ];
    write_sunlit_river(&directory, SUN.into(), "");
    let expected = render_scene(&directory, 1.1);
    let measure_agreement = |actual: &TestImage, get_brightness: &dyn Fn(DVec3) -> f64| {
        let pairs = actual.texels.iter().zip(&expected.texels);
        correlate(&Vec::from_iter(
            pairs.map(|(actual, expected)| (get_brightness(actual.truncate()), expected.y)),
        ))
    };
    for (engine, terrain, level_signs, engine_sun) in cases {
        write_sunlit_river(&directory, SUN.into(), &terrain);
        write_package(&directory, "scene.toml", engine);
        let options = ["--compiler", "glslang", "--normals", "--level-signs", level_signs];
        let normals = &render_package(&directory, engine, &[1.1], &options)[0];
        let correlation = measure_agreement(normals, &|color| (2.0 * color - 1.0).dot(engine_sun));
        assert!(correlation > 0.9, "{engine} with level signs {level_signs}: correlation {correlation}");
    }
    write_sunlit_river(&directory, SUN.into(), "");
    write_package(&directory, "scene.toml", "threejs");
    let correlation = measure_agreement(&render_page(&directory, &[1.1]).0[0], &|color| color.y);
    assert!(correlation > 0.85, "three.js: correlation {correlation}");
}
