//! examples/host, run under validation, against the CPU reference.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use glam::{DVec2, DVec3, Vec4Swizzles, dvec2, dvec3};

use crate::support::directory::TestDirectory;
use crate::support::get_device_name;
use crate::support::reference::{Layer, LayerKind, encode};
use crate::support::test_image::TestImage;

fn run_host(directory: &TestDirectory, arguments: &[&str]) -> Output {
    let built = Path::new(env!("CARGO_BIN_EXE_flowmat")).with_file_name("examples/host");
    let program = std::env::var_os("FLOWMAT_TEST_RUST_HOST").map_or(built, PathBuf::from);
    let program =
        program.canonicalize().expect("plain `cargo test` builds it, as does `cargo build --example host`");
    Command::new(program).current_dir(directory.path("")).args(arguments).output().unwrap()
}

#[test]
fn the_rust_host_matches_the_reference_in_every_part() {
    let directory = TestDirectory::new();
    let (colors, map, noise) =
        (TestImage::waves(1, 0.45), TestImage::waves(2, 0.45), TestImage::waves(3, 0.45));
    for (name, image) in [("c.png", &colors), ("f.png", &map), ("n.png", &noise)] {
        directory.save_image(name, image);
    }
    let options = "--validate --frames 31 --colors c.png --flow-map f.png --noise n.png -o out.png --device";
    let output = run_host(&directory, &Vec::from_iter(options.split(' ').chain([&*get_device_name()])));
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let actual = TestImage::load(&directory.path("out.png"));

    let flow = |reach, tiling| Layer {
        kind: LayerKind::Flow {
            map: map.clone(),
            speed: 0.4,
            reach: DVec2::splat(reach),
            main_tiling: DVec2::splat(tiling),
        },
        ..Layer::texture(colors.clone())
    };
    let water =
        LayerKind::Water { noise, speed: 0.3, force: DVec2::splat(0.1), tint: glam::DVec4::splat(0.5) };
    let layers = [flow(0.2, 1.0), flow(0.1, 2.0), Layer { kind: water, ..Layer::texture(colors.clone()) }];
    let [river, panel, glow] = layers.each_ref().map(|layer| layer.shader(0.5, true));
    let river = |uv| river(uv).xyz();
    let panel = |uv| panel(uv).zyx();
    let glow = |uv| glow(uv + dvec2(0.0, 0.5));
    let glowing = |behind: DVec3, uv| (behind + glow(uv).xyz() * glow(uv).w).min(DVec3::ONE);

    // Each part is judged alone, so that a small one cannot hide in the average.
    let check = |description, [left, bottom, right, top]: [f64; 4], color: &dyn Fn(DVec2) -> DVec3| {
        let (corner, size) = (dvec2(left, bottom), dvec2(right - left, top - bottom));
        let [width, height] = (size * actual.width as f64).to_array().map(|side| side as usize);
        let expected = TestImage::from_fn(width, height, |at| encode(color(corner + at * size)).extend(1.0));
        TestImage::from_fn(width, height, |at| actual.sample(corner + at * size))
            .assert_close_to(&expected, description);
    };
    check("the opaque river", [0.0, 0.75, 1.0, 1.0], &river);
    check("the glow on the river", [0.0, 0.0, 1.0, 0.25], &|uv| glowing(river(uv), uv));
    check("the slab that hides both", [0.125, 0.25, 0.375, 0.75], &|_| dvec3(0.3, 0.25, 0.2));
    check("the river beside the slab", [0.375, 0.5, 0.5, 0.75], &river);
    check("the included GLSL", [0.5, 0.5, 0.875, 0.75], &panel);
    check("the glow on the host's panel", [0.5, 0.25, 0.875, 0.5], &|uv| glowing(panel(uv), uv));
}

#[test]
fn the_rust_host_names_a_file_that_it_cannot_read() {
    let output = run_host(&TestDirectory::new(), &["--colors", "absent.png"]);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("absent.png"));
}
