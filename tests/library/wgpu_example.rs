//! examples/wgpu, run under validation, against the CPU reference.

use std::path::{Path, PathBuf};
use std::process::Command;

use glam::{DVec2, Vec4Swizzles, dvec3};

use crate::support::directory::TestDirectory;
use crate::support::get_device_name;
use crate::support::reference::{Layer, LayerKind, encode};
use crate::support::test_image::TestImage;

/// It is a package of its own, so that no other build waits for wgpu.
fn build_example() -> PathBuf {
    let build_directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("wgpu");
    let output = Command::new(env!("CARGO"))
        .args(["build", "--manifest-path", "examples/wgpu/Cargo.toml", "--target-dir"])
        .arg(&build_directory)
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    build_directory.join("debug/flowmat-wgpu-example")
}

#[test]
fn flowmat_draws_between_two_passes_of_wgpu() {
    let directory = TestDirectory::new();
    let colors = TestImage::waves(1, 0.45);
    let map = TestImage::waves(2, 0.45);
    directory.save_image("colors.png", &colors);
    directory.save_image("flow.png", &map);
    let output =
        Command::new(std::env::var_os("FLOWMAT_TEST_WGPU_HOST").map_or_else(build_example, PathBuf::from))
            .args(["colors.png", "flow.png", "out.png"])
            .current_dir(directory.path(""))
            .env("WGPU_ADAPTER_NAME", get_device_name())
            .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation")
            .env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT")
            .env("VK_LOADER_DEBUG", "layer")
            .output()
            .unwrap();
    let loader_log = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{loader_log}");
    assert!(loader_log.contains("Insert instance layer \"VK_LAYER_KHRONOS_validation\""), "{loader_log}");
    // The layer prints its messages there.
    assert_eq!(String::from_utf8_lossy(&output.stdout), "");

    let kind = LayerKind::Flow { map, speed: 0.4, reach: DVec2::splat(0.2), main_tiling: DVec2::ONE };
    let river = Layer { kind, ..Layer::texture(colors) };
    let shade_river = river.shader(0.5, true);
    let expected = TestImage::from_fn(512, 512, |uv| {
        let color = if uv.y < 0.125 {
            dvec3(0.0625, 0.125, 0.5)
        } else if (0.125..0.375).contains(&uv.x) && (0.25..0.75).contains(&uv.y) {
            dvec3(0.25, 0.125, 0.0625)
        } else {
            shade_river(uv).xyz()
        };
        encode(color).extend(1.0)
    });
    TestImage::load(&directory.path("out.png")).assert_close_to(&expected, "the frame");
}

#[test]
fn the_code_in_the_manual_is_that_of_the_example() {
    let source = include_str!("../../examples/wgpu/src/main.rs");
    let (_, excerpt) = include_str!("../../docs/wgpu.md").split_once("```rust,ignore").unwrap();
    for line in excerpt.split("```").next().unwrap().lines() {
        assert!(source.contains(line), "the example has no line `{line}`");
    }
}
