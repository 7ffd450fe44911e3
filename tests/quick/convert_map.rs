//! `convert` re-encodes a flow map without changing its motion, and keeps still water still.

use flowmat::material::{Codec, Pixels, Texels};
use flowmat::scene::{Source, read_image};
use glam::{DVec2, Vec2, Vec4Swizzles};
use proptest::prelude::*;

use crate::support::directory::TestDirectory;
use crate::support::property::create_config;

const WIDTH: u32 = 37;
const HEIGHT: u32 = 22;

/// Writes a 16-bit map in the default axes, with scattered still texels. Returns each texel's motion.
fn write_map(directory: &TestDirectory, seed: u64) -> Vec<DVec2> {
    let mut random = fastrand::Rng::with_seed(seed);
    let amplitude = 0.1 + 0.8 * random.f64();
    let phase = 6.0 * random.f64();
    let mut motions = Vec::new();
    let image = image::ImageBuffer::from_fn(WIDTH, HEIGHT, |x, y| {
        let wave = DVec2::new((0.2 * f64::from(x) + phase).sin(), (0.15 * f64::from(x + y) - phase).cos());
        let motion = if random.f64() < 0.3 { DVec2::ZERO } else { amplitude * wave };
        motions.push(motion);
        let [red, green] = ((0.5 - 0.5 * motion) * 65535.0).round().to_array().map(|code| code as u16);
        image::Rgba([red, green, 257 * x as u16, 65535])
    });
    image.save(directory.path("flow.png")).unwrap();
    motions
}

fn convert(directory: &TestDirectory, name: &str, options: &[&str]) -> Pixels {
    directory.run(&[&["convert", "flow.png", "--from-midpoint", "0.5", "-o", name], options].concat());
    read_image(&Source::new(directory.path(name))).unwrap()
}

proptest! {
    #![proptest_config(create_config(24))]

    #[test]
    fn motion_survives_each_encoding_and_still_water_is_exact(
        seed: u64,
        (axes, signs) in prop::sample::select(vec![
            ("left-down", [-1.0, -1.0]), ("right-up", [1.0, 1.0]), ("right-down", [1.0, -1.0]), ("left-up", [-1.0, 1.0]),
        ]),
        (name, tolerance) in prop::sample::select(vec![
            ("out.png", 1e-4), ("out.exr", 1e-4), ("out.tga", 0.005), ("out.dds", 0.2), ("out.ktx2", 0.2),
        ]),
        (midpoint_text, midpoint) in prop::sample::select(vec![("0.5", 0.5), ("128/255", 128.0 / 255.0)]),
    ) {
        let directory = TestDirectory::new();
        let motions = write_map(&directory, seed);
        let pixels = convert(&directory, name, &["--axes", axes, "--midpoint", midpoint_text]);
        // At a midpoint of 0.5, still is anywhere between the two nearest codes.
        let still_tolerance = if pixels.is_coarse() && midpoint == 0.5 { 1.001 / 255.0 } else { 2e-5 };
        let mut error_sum = 0.0;
        for (index, &expected) in motions.iter().enumerate() {
            let actual = (pixels.texel(index).xy().as_dvec2() - midpoint) / midpoint * DVec2::from(signs);
            let tolerance = if expected == DVec2::ZERO { still_tolerance } else { tolerance };
            prop_assert!(actual.abs_diff_eq(expected, tolerance), "texel {index} is {actual}; expected {expected}");
            error_sum += actual.distance(expected);
        }
        prop_assert!(error_sum < tolerance.min(0.04) * motions.len() as f64);
    }
}

#[test]
fn containers_hold_the_same_blocks_and_every_mip_level() {
    let directory = TestDirectory::new();
    write_map(&directory, 1);
    let pixels = convert(&directory, "out.dds", &[]);
    assert!(matches!(pixels.texels(), Texels::Blocks { codec: Codec::Bc5, levels: 6, .. }));
    assert!(pixels == convert(&directory, "out.ktx2", &[]));
}

#[test]
fn channels_are_packed_as_requested_and_floats_can_be_signed() {
    let directory = TestDirectory::new();
    let motions = write_map(&directory, 2);
    let options = ["--axes", "right-up", "--midpoint", "0", "--scale", "3", "--channels", "b,g,r,1"];
    let pixels = convert(&directory, "out.exr", &options);
    for (index, motion) in motions.into_iter().enumerate() {
        let texel = pixels.texel(index);
        assert!(Vec2::new(texel.z, texel.y).abs_diff_eq(3.0 * motion.as_vec2(), 1e-4), "texel {index}");
        assert!((texel.x - (index as u32 % WIDTH) as f32 / 255.0).abs() < 1e-6, "texel {index}");
    }
}

#[test]
fn flipping_an_8_bit_map_twice_restores_it() {
    let directory = TestDirectory::new();
    write_map(&directory, 3);
    let original = convert(&directory, "coarse.png", &["--bits", "8"]);
    let flip = |input, output| {
        directory.run(&["convert", input, "--from-midpoint", "0.5", "--axes", "right-up", "-o", output]);
    };
    flip("coarse.png", "once.png");
    flip("once.png", "twice.png");
    let restored = read_image(&Source::new(directory.path("twice.png"))).unwrap();
    // Code 127 is still, like 128.
    let merge_still_codes = |pixels: &Pixels| {
        Vec::from_iter(pixels.bytes().iter().map(|&code| if code == 127 { 128 } else { code }))
    };
    assert_eq!(merge_still_codes(&restored), merge_still_codes(&original));
}

#[test]
fn impossible_conversions_are_refused_and_write_nothing() {
    let directory = TestDirectory::new();
    write_map(&directory, 4);
    directory.write("mine.png", "my art");
    let cases: [(&[&str], &str); 6] = [
        (&["--midpoint", "0", "-o", "out.png"], "holds 0 to 1"),
        (&["--bits", "16", "-o", "out.tga"], "has 8 bits"),
        (&["-o", "out.jpg"], "must end in"),
        (&["--axes", "right-up", "-o", "out.toml"], "do not apply"),
        (&["--material", "lava", "-o", "out.png"], "\"flow\""),
        (&["-o", "mine.png"], "--force"),
    ];
    for (options, cause) in cases {
        directory.assert_refusal(directory.command(&[&["convert", "flow.png"], options].concat()), &[cause]);
    }
    assert_eq!(directory.read("mine.png"), b"my art");
    assert!(
        ["tga", "jpg", "toml"].iter().all(|extension| !directory.path(&format!("out.{extension}")).exists())
    );
}
