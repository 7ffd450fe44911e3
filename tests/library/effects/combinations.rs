//! Random combinations of the effects against the reference, and their use in fills and tiles.

use ash::vk::Format;
use fastrand::Rng;
use flowmat::material::{
    Blend, Current, Effects, Flow, Material, ObjectEffects, Slot, SlotUv, Texture, UvSource, VertexColor,
    Water,
};
use flowmat::mesh::Locator;
use flowmat::renderer::{Encoding, MaterialId, TextureDesc};
use glam::{DVec2, DVec4, Mat4, Vec2, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles, dvec2, vec2, vec4};
use proptest::prelude::*;

use super::reference::{EffectScene, create_mesh, create_transform};
use crate::gpu::fixture::RendererFixture;
use crate::gpu::gbuffer_fixture::add_material;
use crate::outputs::fill_both_ways;
use crate::support::motion::estimate_motion;
use crate::support::property::create_config;
use crate::support::test_image::TestImage;

fn generate_color(random: &mut Rng) -> Vec4 {
    vec4(
        0.5 + 0.7 * random.f32(),
        0.5 + 0.5 * random.f32(),
        0.5 + 0.5 * random.f32(),
        0.6 + 0.4 * random.f32(),
    )
}

/// Each control is on in about half of the cases.
fn generate_effects(random: &mut Rng) -> Effects {
    let mut slot_uvs = [SlotUv::Material; 5];
    if random.bool() {
        slot_uvs.fill_with(|| *random.choice(SlotUv::ALL).unwrap());
    }
    let [main_uv, flow_uv, noise_uv, mask_uv, dissolve_uv] = slot_uvs;
    Effects {
        tint: if random.bool() { generate_color(random) } else { Vec4::ONE },
        vertex_color: *random.choice(VertexColor::ALL).unwrap(),
        opacity: if random.bool() { 0.5 + 0.5 * random.f32() } else { 1.0 },
        dissolve: if random.bool() { 0.25 + 0.05 * random.f32() } else { 0.0 },
        dissolve_edge: if random.bool() { 0.3 } else { 0.0 },
        dissolve_color: generate_color(random),
        scroll: if random.bool() { dvec2(random.f64(), random.f64()) - 0.5 } else { DVec2::ZERO },
        uv_source: *random.choice(UvSource::ALL).unwrap(),
        main_uv,
        flow_uv,
        noise_uv,
        mask_uv,
        dissolve_uv,
        pixel_grid: if random.u8(..3) == 0 { vec2(13.0, 9.0) } else { Vec2::ZERO },
        ..Effects::default()
    }
}

fn generate_scene(seed: u64) -> EffectScene {
    let random = &mut Rng::with_seed(seed);
    let mut material: Material = match random.u8(..4) {
        0 => Texture {}.into(),
        1 => Water { noise_speed: 0.3, ..Water::default() }.into(),
        _ => Flow { speed: 0.3, strength: 0.4, main_tiling: vec2(1.2, 0.8), ..Flow::default() }.into(),
    };
    material.surface.blend = *random.choice(Blend::ALL).unwrap();
    material.surface.tiling = vec2(1.3, -0.9);
    material.surface.offset = vec2(0.21, 0.37);
    material.surface.effects = generate_effects(random);
    let object = ObjectEffects {
        tint: if random.bool() { generate_color(random) } else { Vec4::ONE },
        opacity: if random.bool() { 0.8 } else { 1.0 },
        dissolve: if random.bool() { 0.25 } else { 0.0 },
        phase: if random.bool() { 4.0 * random.f32() - 2.0 } else { 0.0 },
    };
    EffectScene {
        material,
        object,
        main: TestImage::waves(random.u64(..), 0.35),
        data: TestImage::waves(random.u64(..), 0.15),
        mask: random.bool().then(|| TestImage::waves(7, 0.45)),
        dissolve_noise: TestImage::waves(8, 0.45),
    }
}

fn add_scene_material(fixture: &mut RendererFixture, scene: &EffectScene) -> MaterialId {
    let mut images = vec![(Slot::DissolveNoise, &scene.dissolve_noise)];
    images.extend(scene.mask.iter().map(|mask| (Slot::Mask, mask)));
    let data_slot = scene.material.slots().iter().find(|slot| [Slot::Flow, Slot::Noise].contains(slot));
    images.extend(data_slot.map(|&slot| (slot, &scene.data)));
    let material = add_material(&mut fixture.renderer, scene.material, &images);
    let main = fixture.renderer.add_texture(&TextureDesc::color("main", &scene.main.to_pixels())).unwrap();
    fixture.renderer.set_texture(material, Slot::Main, Some(main)).unwrap();
    material
}

#[test]
fn any_combination_of_effects_matches_the_reference() {
    let fixture = std::cell::RefCell::new(RendererFixture::new(true, (120, 104), Format::R8G8B8A8_SRGB));
    let mesh = fixture.borrow_mut().renderer.add_mesh("painted", &create_mesh()).unwrap();
    proptest!(create_config(32), |(seed: u64, time in -10.0..2_592_000.0)| {
        let fixture = &mut *fixture.borrow_mut();
        let scene = generate_scene(seed);
        let material = add_scene_material(fixture, &scene);
        let object = fixture.renderer.add_object(mesh, material, create_transform()).unwrap();
        fixture.renderer.set_object_effects(object, scene.object).unwrap();
        let actual = fixture.render_image(time);
        fixture.renderer.remove_object(object).unwrap();
        actual.assert_close_to(&scene.render(&actual, time), &format!("{:?}, {:?}", scene.material, scene.object));
    });
}

#[test]
fn a_change_of_scroll_does_not_jump() {
    let mut fixture = RendererFixture::gamma();
    let mut material = Material::from(Texture {});
    material.surface.effects.scroll = dvec2(0.13, -0.4);
    let id = add_material(&mut fixture.renderer, material, &[(Slot::Main, &TestImage::waves(1, 0.45))]);
    fixture.renderer.add_object(fixture.quad, id, Mat4::IDENTITY).unwrap();
    let expected = fixture.render_image(1234.5);
    for scroll in [dvec2(-0.7, 0.21), DVec2::ZERO] {
        material.surface.effects.scroll = scroll;
        fixture.renderer.set_material(id, material).unwrap();
        fixture.render_image(1234.5).assert_close_to(&expected, &format!("scroll {scroll}"));
    }
    fixture.render_image(2000.0).assert_close_to(&expected, "after the scroll has stopped");
}

#[test]
fn fills_have_the_effects_of_the_material() {
    let mut fixture = RendererFixture::gamma();
    let main = TestImage::waves(1, 0.45);
    let mask = TestImage::waves(2, 0.45);
    let left_half = TestImage::from_fn(180, 1, |uv| DVec4::splat(uv.x.round()));
    let mut material = Material::from(Texture {});
    material.surface.tiling = vec2(2.0, 1.0);
    material.surface.effects = Effects {
        tint: vec4(1.0, 0.5, 0.75, 1.0),
        scroll: dvec2(0.1, 0.2),
        dissolve: 0.5,
        mask_uv: SlotUv::First,
        dissolve_uv: SlotUv::First,
        pixel_grid: vec2(15.0, 12.0),
        ..Effects::default()
    };
    let images = [(Slot::Main, &main), (Slot::Mask, &mask), (Slot::DissolveNoise, &left_half)];
    let id = add_material(&mut fixture.renderer, material, &images);
    let snap = |uv: DVec2| ((uv * dvec2(15.0, 12.0)).floor() + 0.5) / dvec2(15.0, 12.0);
    for image in fill_both_ways(&mut fixture, id, Format::R8G8B8A8_UNORM, Encoding::Encoded, 3.0) {
        let actual = fixture.host.read(image, 0);
        let expected = TestImage::from_fn(actual.width, actual.height, |uv| {
            if snap(uv).x == 0.5 {
                return actual.sample(uv);
            }
            let tint = DVec4::new(1.0, 0.5, 0.75, mask.sample(snap(uv)).x);
            main.sample(snap(uv * dvec2(2.0, 1.0)) + dvec2(0.3, 0.6)) * tint * uv.x.round()
        });
        actual.assert_close_to(&expected, "colour");
        actual.map(|texel| texel.wwww()).assert_close_to(&expected.map(|texel| texel.wwww()), "alpha");
    }
}

#[test]
fn the_shading_cache_keeps_the_image_under_every_effect() {
    let is_software = crate::support::get_device_name() == "llvmpipe";
    let size = if is_software { (1024, 576) } else { (3840, 2160) };
    let mut fixture = RendererFixture::new(true, size, Format::R8G8B8A8_SRGB);
    let mesh = fixture.renderer.add_mesh("painted", &create_mesh()).unwrap();
    let default = Effects::default();
    for (effects, is_tileable) in [
        (Effects { tint: vec4(1.0, 0.7, 0.4, 0.8), vertex_color: VertexColor::Tint, ..default }, true),
        (Effects { vertex_color: VertexColor::Flow, ..default }, false),
        (Effects { flow_uv: SlotUv::Second, ..default }, false),
        (Effects { uv_source: UvSource::World, ..default }, false),
        (Effects { scroll: dvec2(0.1, 0.0), dissolve: 0.4, ..default }, false),
    ] {
        let mut scene = generate_scene(0);
        scene.material = Flow { strength: 0.3, ..Flow::default() }.into();
        scene.material.surface.blend = Blend::Alpha;
        scene.material.surface.tiling = vec2(9.0, 7.0);
        scene.material.surface.effects = effects;
        scene.mask = None;
        let material = add_scene_material(&mut fixture, &scene);
        fixture.renderer.set_texture(material, Slot::DissolveNoise, None).unwrap();
        let object = fixture.renderer.add_object(mesh, material, create_transform()).unwrap();
        fixture
            .renderer
            .set_object_effects(object, ObjectEffects { opacity: 0.9, ..ObjectEffects::default() })
            .unwrap();

        fixture.renderer.set_shading_cache_enabled(false);
        let expected = fixture.render_image(3.0);
        fixture.draw_frame(3.0);
        fixture.draw_frame(3.0);
        let plain_memory = fixture.renderer.memory().used;
        fixture.renderer.set_shading_cache_enabled(true);
        fixture.render_image(3.0).assert_close_to(&expected, &format!("{effects:?}"));
        assert_eq!(fixture.renderer.memory().used > plain_memory + (600 << 10), is_tileable, "{effects:?}");
        fixture.renderer.remove_object(object).unwrap();
    }
}

#[test]
fn the_velocity_on_the_cpu_follows_the_effects() {
    let mut fixture = RendererFixture::gamma();
    let mesh = fixture.renderer.add_mesh("painted", &create_mesh()).unwrap();
    let locator = Locator::new(create_mesh());
    let main = TestImage::white_noise(1, 48);
    let map = TestImage::from_fn(32, 32, |uv| {
        DVec4::new(0.75 + 0.08 * (std::f64::consts::TAU * uv.y).sin(), 0.3, 0.0, 1.0)
    });
    let default = Effects::default();
    for (effects, directional) in [
        (Effects { scroll: dvec2(0.2, -0.1), ..default }, false),
        (Effects { scroll: dvec2(0.2, 0.0), ..default }, true),
        (Effects { vertex_color: VertexColor::Flow, ..default }, false),
        (Effects { uv_source: UvSource::World, flow_uv: SlotUv::Second, ..default }, false),
        (Effects { main_uv: SlotUv::Second, flow_uv: SlotUv::Box, ..default }, false),
    ] {
        let mut material = Material::from(Flow {
            speed: 2.0,
            strength: 0.15,
            centered: true,
            directional,
            ..Flow::default()
        });
        material.surface.tiling = vec2(1.2, 1.1);
        material.surface.effects = effects;
        let id = add_material(&mut fixture.renderer, material, &[(Slot::Main, &main), (Slot::Flow, &map)]);
        let object = fixture.renderer.add_object(mesh, id, create_transform()).unwrap();
        let before = fixture.render_image(0.23);
        let after = fixture.render_image(0.27);
        fixture.renderer.remove_object(object).unwrap();

        let point = create_transform().transform_point3(Vec3::new(0.1, -0.2, 0.0));
        let measured = estimate_motion(&before, &after, point.xy().as_dvec2() + 0.5).as_vec2() / 0.04;
        let predicted =
            Current::new(material, &map.to_pixels()).at_point(&locator, create_transform(), point);
        assert!(
            predicted.xy().distance(measured) < 0.025,
            "{effects:?}: predicted {predicted}, measured {measured}"
        );
    }
}
