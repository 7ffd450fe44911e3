//! The river's behaviour. Nothing here depends on its exact colours.

use glam::{DVec2, DVec4, dvec2, dvec4};

use crate::support::directory::{TestDirectory, format_quad_object};
use crate::support::test_image::TestImage;

const SIDE: usize = 128;
const NO_FOAM: &str = "foam_amount = 0";

fn create_directory() -> TestDirectory {
    let directory = TestDirectory::new();
    for (name, codes) in [
        ("still", [128, 128, 0, 255]),
        ("blue", [128, 128, 255, 255]),
        ("fast", [255, 128, 0, 255]),
        ("white", [255; 4]),
        ("black", [0, 0, 0, 255]),
        ("red", [255, 0, 0, 255]),
    ] {
        directory.save_image(&format!("{name}.png"), &TestImage::solid(codes));
    }
    directory.save_image("bed.png", &TestImage::white_noise(1, 32));
    directory
}

fn format_river(map: &str, keys: &str) -> String {
    format!("[materials.river]\nkind = 'river'\nflow = '{map}.png'\n{keys}\n")
}

fn render_flat(directory: &TestDirectory, map: &str, keys: &str, time: f64) -> TestImage {
    directory.write_scene(true, &format_river(map, keys));
    directory.render_file("scene.toml", time, (SIDE, SIDE))
}

/// A quad that shows an image.
fn format_object(name: &str, keys: &str) -> String {
    format!("[materials.{name}]\nkind = 'texture'\nmain = '{name}.png'\n{}", format_quad_object(name, keys))
}

/// Water at z = 0 among the props, seen from the front.
fn render_with_objects(directory: &TestDirectory, objects: &str, keys: &str, msaa: &str) -> TestImage {
    let water =
        format_river("fast", &format!("{NO_FOAM}\n{keys}")) + &format_quad_object("river", "scale = 2");
    directory.write_scene(true, &format!("[camera]\nposition = [0, 0, 1.2]\n{water}{objects}"));
    directory.run(&[
        "render",
        "scene.toml",
        "--size",
        &format!("{SIDE}x{SIDE}"),
        "--msaa",
        msaa,
        "-o",
        "out.png",
    ]);
    TestImage::load(&directory.path("out.png"))
}

fn compute_mean(image: &TestImage) -> DVec4 {
    image.texels.iter().sum::<DVec4>() / image.texels.len() as f64
}

fn measure_mean_error(a: &TestImage, b: &TestImage) -> f64 {
    a.difference(b).0
}

#[test]
fn a_flow_map_alone_gives_ripples_that_are_still_in_still_water() {
    let directory = create_directory();
    let [early, late] = [0.0, 0.7].map(|time| render_flat(&directory, "still", "", time));
    assert!(early.contrast() > 0.003, "the contrast is {}", early.contrast());
    assert!(early.difference(&late).1 <= 1.0);
}

#[test]
fn ripples_and_foam_move_at_the_stated_speed() {
    let directory = create_directory();
    let [early, late] =
        [0.0, 0.125].map(|time| render_flat(&directory, "fast", "speed = 0.5\nstrength = 0.25", time));
    let error = |pixels: &i32| {
        let moved = TestImage::from_fn(SIDE, SIDE, |uv| {
            early.sample(uv - dvec2(f64::from(*pixels) / SIDE as f64, 0.0))
        });
        (measure_mean_error(&moved, &late) * 1000.0) as u32
    };
    // High red runs left, by 0.5 * 0.25 * 0.125 of the width.
    assert_eq!((-6..=6).min_by_key(error), Some(-2));
}

#[test]
fn a_flat_normal_map_smooths_the_water() {
    let directory = create_directory();
    let [rough, smooth] =
        ["", "normal = 'blue.png'"].map(|keys| render_flat(&directory, "still", keys, 0.0).contrast());
    assert!(smooth < 0.1 * rough, "{smooth} and {rough}");
}

#[test]
fn foam_follows_speed_or_blue_in_the_pattern_given() {
    let directory = create_directory();
    let foam = |map, keys: &str| {
        let [white, black] = [1, 0]
            .map(|c| render_flat(&directory, map, &format!("{keys}\nfoam_color = [{c}, {c}, {c}, 1]"), 0.0));
        compute_mean(&white).x - compute_mean(&black).x
    };
    let by_blue = "flow_blue = 'foam'";
    assert!(foam("fast", "") > 0.005 && foam("blue", "") == 0.0);
    assert!(foam("blue", by_blue) > 0.1 && foam("fast", by_blue) == 0.0);
    directory
        .save_image("half.png", &TestImage::from_fn(64, 64, |uv| DVec4::splat(uv.x.round()).with_w(1.0)));
    let halved = render_flat(
        &directory,
        "fast",
        "foam = 'half.png'\nmain_tiling = [1, 1]\nstrength = 0\nfoam_color = [1, 0, 0, 1]",
        0.0,
    );
    assert!(halved.sample(dvec2(0.75, 0.5)).x > halved.sample(dvec2(0.25, 0.5)).x + 0.2);
}

#[test]
fn emission_glows_where_the_main_texture_is_bright() {
    let directory = create_directory();
    let red = |keys: &str| compute_mean(&render_flat(&directory, "still", keys, 0.0)).x;
    let (unlit, glow) = (red(""), |main| red(&format!("emission = [1, 0, 0, 1]\n{main}")));
    let [dark, built_in, bright] = ["main = 'black.png'", "", "main = 'white.png'"].map(glow);
    assert!((dark - unlit).abs() < 0.005 && dark + 0.02 < built_in && built_in + 0.02 < bright);
}

#[test]
fn depth_hides_the_bed_and_the_shore_is_soft() {
    let directory = create_directory();
    for msaa in ["1", "4"] {
        let over = |bed, depth: f64| {
            render_with_objects(
                &directory,
                &format_object(bed, &format!("scale = 9\nposition = [0, 0, {}]", -depth)),
                "clarity = 0.3\nshore = 0.1\nwet_height = 0",
                msaa,
            )
        };
        let shown = [0.001, 0.02, 0.3, 3.0]
            .map(|depth| compute_mean(&over("white", depth)).y - compute_mean(&over("black", depth)).y);
        assert!(shown.is_sorted_by(|a, b| a > b) && shown[0] > 0.9 && shown[3] < 0.05, "{shown:?}");
    }
}

#[test]
fn ripples_displace_the_bed() {
    let (directory, bed) = (create_directory(), format_object("bed", "scale = 2\nposition = [0, 0, -0.2]"));
    for msaa in ["1", "4"] {
        let [straight, bent, calm] = ["refraction = 0", "refraction = 1", "refraction = 1\nripples = 0"]
            .map(|keys| render_with_objects(&directory, &bed, &format!("clarity = 1\n{keys}"), msaa));
        let calm_and_straight =
            render_with_objects(&directory, &bed, "clarity = 1\nrefraction = 0\nripples = 0", msaa);
        assert!(
            measure_mean_error(&straight, &bent) > 3.0
                && measure_mean_error(&calm, &calm_and_straight) == 0.0
        );
    }
}

fn assert_no_red_in_the_water(msaa: &str) {
    let directory = create_directory();
    let objects = format_object("black", "scale = 3\nposition = [0, 0, -0.5]")
        + &format_object("red", "scale = 0.25\nposition = [0, 0, 0.1]\nrotation = [0, 0, 20]");
    let [straight, bent] = [0, 2]
        .map(|k| render_with_objects(&directory, &objects, &format!("clarity = 2\nrefraction = {k}"), msaa));
    assert_eq!(bent.sample(DVec2::splat(0.5)), dvec4(1.0, 0.0, 0.0, 1.0));
    // The bed is plain, so only the red quad can make the two differ.
    let leaks =
        straight.texels.iter().zip(&bent.texels).filter(|(a, b)| (b.x - b.y) - (a.x - a.y) > 0.1).count();
    assert_eq!(leaks, 0, "with {msaa} samples");
}

#[test]
fn what_stands_in_front_is_never_refracted() {
    assert_no_red_in_the_water("1");
}

#[test]
fn nor_are_its_multisampled_edges() {
    assert_no_red_in_the_water("4");
}

#[test]
fn distant_highlights_do_not_sparkle() {
    let directory = create_directory();
    let flicker = |tiling: u32| {
        let keys = format!(
            "{NO_FOAM}\nsun_direction = [0, 0.3, -1]\nmain_tiling = [{tiling}, {tiling}]\nspeed = 0.5\nstrength = 0.1"
        );
        let placement = "[[objects]]\nmesh = 'plane'\nscale = 8\n[camera]\nposition = [0, 1, 3.3]\nfov = 10";
        directory.write_scene(true, &(format_river("fast", &keys) + placement));
        directory.render(0.3).difference(&directory.render(0.5)).1
    };
    let (near, far) = (flicker(4), flicker(1000));
    assert!(near > 30.0 && far < 8.0, "{near} and {far}");
}
