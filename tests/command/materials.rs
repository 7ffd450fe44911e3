//! The command's images against the CPU reference.

use glam::{DVec2, DVec4, dvec2};
use proptest::prelude::*;

use crate::support::directory::{SIZE, TestDirectory, format_quad_object};
use crate::support::property::create_config;
use crate::support::reference::{self, Layer, LayerKind};
use crate::support::test_image::TestImage;

const MONTH: f64 = 30.0 * 86400.0;

#[track_caller]
fn assert_matches_reference(layer: Layer, linear: bool, times: &[f64]) {
    let directory = TestDirectory::new();
    directory.write_scene(linear, &directory.write_material("m", &layer));
    for &time in times {
        let description = format!("{} at {time}, linear: {linear}", layer.blend);
        directory.render(time).assert_close_to(
            &reference::render(std::slice::from_ref(&layer), SIZE, time, linear),
            &description,
        );
    }
}

#[test]
fn every_kind_blend_and_colour_space_matches_the_reference() {
    for (seed, blend) in (0..).zip(["opaque", "alpha", "additive", "multiply"]) {
        for linear in [false, true] {
            for layer in
                [Layer::flow(seed), Layer::water(seed, 0.3), Layer::texture(TestImage::waves(seed, 0.45))]
            {
                assert_matches_reference(Layer { blend, ..layer }, linear, &[3.3]);
            }
        }
    }
}

fn generate_vector(limit: f64) -> impl Strategy<Value = DVec2> {
    [-limit..limit, -limit..limit].prop_map(DVec2::from)
}

#[test]
fn random_parameters_match_the_reference_even_after_a_month() {
    proptest!(create_config(2), |(
        seed in 0..100u64,
        tiling in generate_vector(1.0),
        offset in generate_vector(1.0),
        force in generate_vector(0.2),
        speed in -1.0..1.0,
        strength in 0.01..1.0,
        main_tiling_y in -1.0..1.0,
        tint in prop::array::uniform4(0.0..0.6),
    )| {
        let times = [-2.2, MONTH + 3.7];
        for axes in [dvec2(1.0, 1.0), dvec2(-1.0, 1.0), dvec2(1.0, -1.0), dvec2(-1.0, -1.0)] {
            let map = TestImage::waves(seed, 0.1);
            let main_tiling = dvec2(1.5, main_tiling_y);
            let kind = LayerKind::Flow { map, speed, reach: axes * strength, main_tiling };
            assert_matches_reference(Layer { kind, tiling, offset, ..Layer::flow(seed + 9) }, axes.x > 0.0, &times);
        }
        for is_linear in [false, true] {
            let kind = LayerKind::Water { noise: TestImage::waves(seed, 0.4), speed, force, tint: tint.into() };
            assert_matches_reference(Layer { kind, tiling, offset, ..Layer::water(seed + 9, 0.0) }, is_linear, &times);
        }
    });
}

#[test]
fn defaults_are_those_of_the_unity_shaders() {
    let directory = TestDirectory::new();
    for (layer, keys) in [
        (Layer::flow(1), "'flow'\nflow = 'm-flow.png'"),
        (Layer::water(1, 0.0), "'water'\nnoise = 'm-noise.png'"),
    ] {
        directory.write_material("m", &layer);
        directory.write_scene(true, &format!("[materials.m]\nmain = 'm-main.png'\nkind = {keys}"));
        directory.render(6.0).assert_close_to(&reference::render(&[layer], SIZE, 6.0, true), keys);
    }
}

#[test]
fn both_middle_codes_are_still() {
    let (directory, main) = (TestDirectory::new(), TestImage::white_noise(1, 128));
    let kind = LayerKind::Flow {
        map: TestImage::solid([127, 128, 0, 255]),
        speed: 1.0,
        reach: DVec2::ONE,
        main_tiling: DVec2::ONE,
    };
    directory
        .write_scene(false, &directory.write_material("m", &Layer { kind, ..Layer::texture(main.clone()) }));
    directory.render_file("scene.toml", 0.3, (128, 128)).assert_close_to(&main, "still water");
}

#[test]
fn queues_and_depth_decide_the_order() {
    let directory = TestDirectory::new();
    let veil = |seed| Layer { blend: "alpha", ..Layer::texture(TestImage::waves(seed, 0.45)) };
    let listed = [
        ("near", veil(1), 0.4),
        ("glow", Layer::water(2, 0.2), 0.1),
        ("hidden", Layer::water(3, 0.2), -0.2),
        ("ground", Layer::flow(4), 0.0),
        ("far", veil(5), 0.3),
        ("buried", Layer::flow(6), -0.4),
    ];
    let scene = String::from_iter(listed.iter().map(|(name, layer, z)| {
        directory.write_material(name, layer) + &format_quad_object(name, &format!("position = [0, 0, {z}]"))
    }));
    let drawn = |order: [usize; 4]| reference::render(&order.map(|i| listed[i].1.clone()), SIZE, 2.0, false);
    directory.write_scene(false, &scene);
    directory.render(2.0).assert_close_to(&drawn([3, 4, 0, 1]), "default queues");
    directory.write_scene(false, &scene.replace("[materials.glow]", "[materials.glow]\nqueue = 2600"));
    directory.render(2.0).assert_close_to(&drawn([3, 1, 4, 0]), "glow first");
}

#[test]
fn alpha_layers_sort_where_nothing_writes_depth() {
    let directory = TestDirectory::new();
    let layers = [1, 2].map(|seed| Layer { blend: "alpha", ..Layer::texture(TestImage::waves(seed, 0.45)) });
    let near =
        directory.write_material("near", &layers[1]) + &format_quad_object("near", "position = [0, 0, 1]");
    directory.write_scene(
        false,
        &(near + &directory.write_material("far", &layers[0]) + &format_quad_object("far", "")),
    );
    directory.render(0.0).assert_close_to(&reference::render(&layers, SIZE, 0.0, false), "two veils");
}

#[test]
fn back_faces_are_culled_but_mirrored_fronts_are_not() {
    let (directory, layer) = (TestDirectory::new(), Layer::flow(1));
    let flipped = [Layer { tiling: dvec2(-1.0, 1.0), offset: DVec2::X, ..layer.clone() }];
    for (material, object, visible) in [
        ("", "rotation = [0, 180, 0]", 0),
        ("double_sided = true\n", "rotation = [0, 180, 0]", 1),
        ("", "scale = [-1, 1, 1]", 1),
    ] {
        directory.write_scene(
            false,
            &(directory.write_material("m", &layer) + material + &format_quad_object("m", object)),
        );
        directory
            .render(1.0)
            .assert_close_to(&reference::render(&flipped[..visible], SIZE, 1.0, false), object);
    }
}

#[test]
fn wrap_and_filter_modes_apply() {
    let directory = TestDirectory::new();
    let steps = [0.0, 0.2, 0.4, 1.0];
    directory
        .save_image("steps.png", &TestImage::from_fn(4, 1, |uv| DVec4::splat(steps[(uv.x * 4.0) as usize])));
    for (wrap, order) in [("repeat", [0, 1, 2, 3]), ("clamp", [3, 3, 3, 3]), ("mirror", [3, 2, 1, 0])] {
        let slot = format!("{{ path = 'steps.png', wrap = '{wrap}', filter = 'point' }}");
        directory
            .write_scene(false, &format!("[materials.m]\nkind = 'texture'\noffset = [1, 0]\nmain = {slot}"));
        let expected =
            TestImage::from_fn(SIZE.0, SIZE.1, |uv| DVec4::splat(steps[order[(uv.x * 4.0) as usize]]));
        directory.render(0.0).assert_close_to(&expected, wrap);
    }
}

#[test]
fn mips_average_light_not_codes() {
    let directory = TestDirectory::new();
    let stripes = TestImage::from_fn(256, 256, |uv| DVec4::splat((uv.x * 256.0).floor() % 2.0));
    directory.write_scene(
        true,
        &directory.write_material("m", &Layer { tiling: DVec2::splat(9.0), ..Layer::texture(stripes) }),
    );
    directory
        .render(0.0)
        .assert_close_to(&TestImage::from_fn(SIZE.0, SIZE.1, |_| DVec4::splat(0.7354)), "half the light");
}

#[test]
fn msaa_softens_edges() {
    let directory = TestDirectory::new();
    directory.write(
        "scene.toml",
        format!("[materials.m]\nkind = 'texture'\n{}", format_quad_object("m", "rotation = [0, 0, 20]")),
    );
    let partly_covered = |samples| {
        directory.run(&["render", "scene.toml", "--size", "64x64", "--msaa", samples, "-o", "out.png"]);
        TestImage::load(&directory.path("out.png"))
            .texels
            .iter()
            .filter(|texel| texel.x > 0.0 && texel.x < 1.0)
            .count()
    };
    assert_eq!(partly_covered("1"), 0);
    assert!(partly_covered("4") > 50);
}

#[test]
fn objects_that_share_a_material_and_mesh_are_one_draw() {
    let directory = TestDirectory::new();
    let objects = String::from_iter((0..60).map(|n| {
        format_quad_object(
            ["a", "b"][n % 2],
            &format!("position = [0, 0, {n}]\nscale = [{}, 0.1, 1]", if n == 0 { -0.1 } else { 0.1 }),
        )
    }));
    directory.write_scene(
        true,
        &(directory.write_material("a", &Layer::flow(1))
            + &directory.write_material("b", &Layer::water(2, 0.1))
            + &objects),
    );
    let report = directory.run_json(&["bench", "scene.toml", "--size", "64x64", "--frames", "3"]);
    assert_eq!((report["draws"].as_u64(), report["passes"].as_u64()), (Some(3), Some(1)));
    assert!(["frame_ms", "gpu_ms", "record_ms"].iter().all(|key| report[key].as_f64().unwrap() > 0.0));
}

#[test]
fn the_demo_moves_and_needs_no_files() {
    let directory = TestDirectory::new();
    let [before, after] = ["0", "0.4"].map(|time| {
        directory.run(&["render", "--time", time, "--size", "320x180", "-o", "out.png"]);
        TestImage::load(&directory.path("out.png"))
    });
    assert!(before.contrast() > 0.05 && before.difference(&after).0 > 1.0);
}
