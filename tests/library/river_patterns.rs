//! How a river's ripples, waves and emission follow its current, its mesh and its textures.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use std::f64::consts::{PI, TAU};

use ash::vk::Format;
use flowmat::material::{Environment, FlowAxes, NormalY, Quality, River, Slot};
use flowmat::mesh::{Mesh, Primitive, Vertex};
use flowmat::renderer::HostTexture;
use glam::{DVec2, DVec3, DVec4, Mat4, Vec3, Vec4, dvec2, dvec4, uvec2, vec3};

use crate::gpu::lit_scene::{
    LitScene, SIDE, STILL_FLOW, assert_color_near, create_darkness, create_plain_river,
};
use crate::support::test_image::TestImage;

/// A quad that fills the image, under a low light from the right that shows its slopes.
fn create_flat_scene() -> LitScene {
    let mut scene = LitScene::new();
    scene.set_environment(Environment {
        sun_direction: vec3(1.0, 0.3, 0.5),
        sun_intensity: 2.0,
        up: Vec3::Z,
        ..create_darkness()
    });
    scene
}

fn create_matte_river() -> River {
    let mut river = River {
        shallow_color: Vec4::ONE,
        deep_color: Vec4::ONE,
        clarity: 0.0,
        ripples: 0.5,
        roughness: 1.0,
        wave_height: 0.0,
        ..create_plain_river()
    };
    river.flow.flow_axes = FlowAxes::RightUp;
    river
}

fn create_flow_map(motion: DVec2) -> TestImage {
    TestImage::from_fn(1, 1, |_| (0.5 + 0.5 * motion).extend(0.0).extend(1.0))
}

/// The mean squared gradient with its angle doubled, over its mean length: it points along twice the direction in
/// which the image varies most, and has a length of 1 for stripes and 0 for an isotropic pattern.
fn measure_anisotropy(image: &TestImage) -> DVec2 {
    let mut sum = DVec2::ZERO;
    let mut length_sum = 0.0;
    for row in 1..SIDE - 1 {
        for index in row * SIDE + 1..(row + 1) * SIDE - 1 {
            let get_difference = |step: usize| image.texels[index + step].x - image.texels[index - step].x;
            let gradient = dvec2(get_difference(1), -get_difference(SIDE));
            sum += gradient.rotate(gradient);
            length_sum += gradient.length_squared();
        }
    }
    sum / length_sum
}

#[test]
fn directional_ripples_turn_with_the_current() {
    let mut scene = create_flat_scene();
    let stripes = TestImage::from_fn(64, 64, |uv| dvec4(0.5 + 0.4 * (4.0 * TAU * uv.x).sin(), 0.5, 1.0, 1.0));
    let mut river = River { detail: 0.0, ..create_matte_river() };
    river.flow.directional = true;
    let (material, _) = scene.add_object(Primitive::Quad, river, &[(Slot::Normal, &stripes)], Mat4::IDENTITY);
    for angle in [0.4, 1.15, 2.8, -2.0] {
        let flow_map = scene.add_data_texture(&create_flow_map(0.9 * DVec2::from_angle(angle)));
        scene.fixture.renderer.set_texture(material, Slot::Flow, Some(flow_map)).unwrap();
        let error = measure_anisotropy(&scene.render()).angle_to(DVec2::from_angle(2.0 * angle)) / 2.0;
        assert!(error.abs() < PI / 32.0, "at {angle} rad the ripples are {error} rad from the current");
    }
}

#[test]
fn ripples_grow_with_speed_and_stretch_only_where_water_falls() {
    let mut scene = create_flat_scene();
    let mut river = River { detail: 0.0, ..create_matte_river() };
    river.flow.main_tiling *= 0.25;
    let (material, _) = scene.add_object(Primitive::Quad, river, &[], Mat4::IDENTITY);
    let mut render = |motion, up| {
        let flow_map = scene.add_data_texture(&create_flow_map(motion));
        scene.fixture.renderer.set_texture(material, Slot::Flow, Some(flow_map)).unwrap();
        scene.set_environment(Environment {
            sun_direction: vec3(1.0, 1.0, 0.7),
            sun_intensity: 2.0,
            up,
            ..create_darkness()
        });
        scene.render()
    };
    let level = render(DVec2::NEG_Y, Vec3::Z);
    let ratio = level.contrast() / render(DVec2::ZERO, Vec3::Z).contrast();
    assert!((3.0..5.0).contains(&ratio), "fast ripples are {ratio} times as steep as still ones; expected 4");

    let falling = measure_anisotropy(&render(DVec2::NEG_Y, Vec3::Y));
    assert!(falling.x > 0.7 && measure_anisotropy(&level).x.abs() < 0.3, "{falling}");
    assert!(measure_anisotropy(&render(DVec2::Y, Vec3::Y)).x.abs() < 0.3);
}

/// The `plane` primitive with `cell_count` cells along each side.
fn create_grid(cell_count: u32) -> Mesh {
    let side = cell_count + 1;
    let mut vertices = vec![];
    let mut triangles = vec![];
    for index in 0..side * side {
        let cell = uvec2(index % side, index / side);
        let uv = cell.as_vec2() / cell_count as f32;
        vertices.push(Vertex { position: vec3(uv.x - 0.5, 0.0, 0.5 - uv.y), normal: Vec3::Y, uv });
        if cell.max_element() < cell_count {
            triangles.extend([[index, index + 1, index + side], [index + 1, index + side + 1, index + side]]);
        }
    }
    Mesh::new(vertices, triangles).unwrap()
}

#[test]
fn fast_water_displaces_a_mesh_that_can_resolve_its_waves() {
    const WAVE_HEIGHT: f32 = 0.1;
    let mut scene = LitScene::new();
    scene.set_environment(create_darkness());
    let mut river =
        flowmat::material::Material::from(River { wave_height: WAVE_HEIGHT, ..create_matte_river() });
    river.surface.double_sided = true;
    // The orthographic view sees the plane edge-on, in black on the background.
    let mut measure_height = |cell_count, flow_codes, quality| {
        scene.fixture.renderer.set_quality(scene.fixture.view.target, quality).unwrap();
        let flow_map = TestImage::solid(flow_codes);
        let (_, object) =
            scene.add_object(create_grid(cell_count), river, &[(Slot::Flow, &flow_map)], Mat4::IDENTITY);
        let image = scene.render();
        scene.fixture.renderer.remove_object(object).unwrap();
        let covered_rows = image.texels.chunks(SIDE).filter(|row| row.iter().any(|texel| texel.z == 0.0));
        covered_rows.count() as f32 / SIDE as f32 / 2.0
    };
    let fast_flow = [255, 128, 0, 255];
    let height = measure_height(64, fast_flow, Quality::High);
    assert!((0.8 * WAVE_HEIGHT..1.05 * WAVE_HEIGHT).contains(&height), "the waves are {height} high");
    assert_eq!(measure_height(64, STILL_FLOW, Quality::High), 0.0);
    assert_eq!(measure_height(9, fast_flow, Quality::High), 0.0);
    assert_eq!(measure_height(64, fast_flow, Quality::Low), 0.0);
}

#[test]
fn lent_signed_and_green_down_normal_maps_of_any_size_agree() {
    let mut scene = create_flat_scene();
    let get_slope = |uv: DVec2| 0.3 * dvec2((TAU * (uv.x + uv.y)).sin(), (2.0 * TAU * uv.y).cos());
    let river = River { ripples: 2.0, ..create_matte_river() };
    let textures = [
        (Slot::Normal, &TestImage::from_fn(128, 128, |uv| (0.5 + get_slope(uv)).extend(1.0).extend(1.0))),
        (Slot::Flow, &TestImage::solid(STILL_FLOW)),
    ];
    let (material, _) = scene.add_object(Primitive::Quad, river, &textures, Mat4::IDENTITY);
    let expected = scene.render();
    assert!(expected.contrast() > 0.02);

    // It has no mips, and a pattern at its Nyquist frequency that must average out.
    let wide_map = TestImage::from_fn(4096, 64, |uv| {
        let alternation = 0.15 * (PI * 4096.0 * uv.x).sin();
        (0.5 + get_slope(uv) * dvec2(1.0, -1.0) + alternation).extend(1.0).extend(1.0)
    });
    let to_twos_complement = |value: f64| f64::from((value * 254.0).round() as i8 as u8) / 255.0;
    let signed_map =
        TestImage::from_fn(96, 80, |uv| get_slope(uv).map(to_twos_complement).extend(0.0).extend(0.0));
    for (image, format, normal_y) in
        [(wide_map, Format::R8G8B8A8_UNORM, NormalY::Down), (signed_map, Format::R8G8B8A8_SNORM, NormalY::Up)]
    {
        let view = scene.fixture.host.upload(&image, format).view;
        let texture =
            unsafe { scene.fixture.renderer.add_host_texture(&HostTexture::new(view, format)) }.unwrap();
        scene.fixture.renderer.set_texture(material, Slot::Normal, Some(texture)).unwrap();
        scene.set_material(material, River { normal_y, ..river });
        scene.render().assert_close_to(&expected, &format!("{format:?}"));
    }
}

#[test]
fn only_emission_shows_in_the_dark_and_it_keeps_its_textures_color() {
    let mut scene = LitScene::new();
    scene.set_environment(create_darkness());
    let main = TestImage::solid([204, 51, 102, 255]);
    let river = River { clarity: 0.0, foam_amount: 3.0, ..River::default() };
    let (material, _) = scene.add_object(Primitive::Quad, river, &[(Slot::Main, &main)], Mat4::IDENTITY);
    assert!(scene.render().texels.iter().all(|&texel| texel == DVec4::W));
    scene.set_material(
        material,
        River { emission: Vec4::ONE, emission_strength: 2.0, foam_amount: 0.0, ..river },
    );
    assert_color_near(scene.render().compute_mean().truncate(), DVec3::new(1.6, 0.4, 0.8), 0.005);
}
