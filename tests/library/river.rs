//! The river material in a host's render pass, and against its model in double precision.

use std::f32::consts::FRAC_PI_2;

use ash::vk;
use flowmat::material::{Crossfade, Flow, FlowBlue, River, Slot};
use flowmat::mesh::Primitive;
use flowmat::renderer::{Backdrop, TextureDesc};
use glam::camera::rh::proj::vulkan::perspective;
use glam::{DVec2, DVec3, DVec4, Mat4, Vec2, Vec3, dvec2, dvec4, vec2, vec4};

use crate::gpu::fixture::RendererFixture;
use crate::gpu::host::Host;
use crate::support::reference::{decode, encode};
use crate::support::river_reference::{BedSample, RiverReference};
use crate::support::test_image::TestImage;

const SIDE: usize = 128;

#[test]
fn a_host_can_give_and_take_a_backdrop_of_its_own() {
    let mut host = Host::new();
    let mut renderer = host.create_renderer(true);
    let canvas = host.create_canvas((SIDE, SIDE), vk::Format::R8G8B8A8_SRGB);
    let material = renderer
        .add_material(
            "river",
            River { clarity: 0.3, foam_amount: 0.0, wet_height: 0.0, falls: 0.0, ..River::default() },
            &[],
        )
        .unwrap();
    let quad = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
    renderer.add_object(quad, material, Mat4::IDENTITY).unwrap();
    let view = canvas.add_flat_view(&mut renderer);
    // The water is at depth 0.5. A red bed lies just under its left half, and far under its right.
    let color =
        host.upload(&TestImage::from_fn(SIDE, SIDE, |_| dvec4(1.0, 0.0, 0.0, 1.0)), canvas.color.format);
    let depths =
        TestImage::from_fn(SIDE, SIDE, |uv| DVec4::splat(if uv.x < 0.5 { 128.0 / 255.0 } else { 0.9 }));
    let depth = host.upload(&depths, vk::Format::R8G8B8A8_UNORM);

    let [before, with, after] = [None, Some(Backdrop::new(color.view, depth.view)), None].map(|backdrop| {
        // SAFETY: the images cover the canvas, are ready to sample and live as long as the host.
        unsafe { renderer.set_backdrop(view.target, backdrop) }.unwrap();
        assert_eq!(host.draw_frame(&mut renderer, canvas, view, 1.0).unwrap(), 1);
        host.read(canvas.color, 0)
    });
    let redness = |u| with.sample(dvec2(u, 0.5)).dot(dvec4(1.0, -1.0, 0.0, 0.0));
    assert!(redness(0.25) > 0.3 && redness(0.75) < 0.05, "{} and {}", redness(0.25), redness(0.75));
    assert!(before == after && before != with);
}

const REFERENCE_SIDE: usize = 200;
/// The camera lies on the Z axis, where a field of view of 90 degrees makes the unit quad fill the image.
const EYE_DISTANCE: f64 = 0.5;
const NEAR: f64 = 0.25;
const FAR: f64 = 2.0;

/// Renders `river` at three times, optionally over a sloping bed, and compares it with the f64 model.
#[track_caller]
fn assert_matches_reference(river: River, flow_map: &TestImage, has_bed: bool) {
    let mut fixture = RendererFixture::new(true, (REFERENCE_SIDE, REFERENCE_SIDE), vk::Format::R8G8B8A8_SRGB);
    fixture.view.view = Mat4::from_translation(Vec3::NEG_Z * EYE_DISTANCE as f32);
    fixture.view.projection = perspective(FRAC_PI_2, 1.0, NEAR as f32, FAR as f32);
    let [normal, foam, main] = [1, 2, 3].map(|seed| TestImage::waves(seed, 0.45));
    let mut textures = vec![];
    for (slot, image) in
        [(Slot::Flow, flow_map), (Slot::Normal, &normal), (Slot::Foam, &foam), (Slot::Main, &main)]
    {
        let pixels = image.to_pixels();
        let desc = TextureDesc { srgb: slot.is_color(), ..TextureDesc::data(slot.name(), &pixels) };
        textures.push((slot, fixture.renderer.add_texture(&desc).unwrap()));
    }
    let material = fixture.renderer.add_material("river", river, &textures).unwrap();
    fixture.renderer.add_object(fixture.quad, material, Mat4::IDENTITY).unwrap();

    // The water's depth value is 4/7, so the bed falls away from a shore at the left edge.
    let waves = TestImage::waves(4, 0.4);
    let bed_colors = TestImage::from_fn(REFERENCE_SIDE, REFERENCE_SIDE, |uv| waves.sample(uv)).quantize();
    let bed_depths =
        TestImage::from_fn(REFERENCE_SIDE, REFERENCE_SIDE, |uv| DVec4::splat(0.575 + 0.3 * uv.x)).quantize();
    if has_bed {
        let color = fixture.host.upload(&bed_colors, vk::Format::R8G8B8A8_SRGB);
        let depth = fixture.host.upload(&bed_depths, vk::Format::R8G8B8A8_UNORM);
        let backdrop = Backdrop::new(color.view, depth.view);
        // SAFETY: the images cover the canvas, are ready to sample and live as long as the host.
        unsafe { fixture.renderer.set_backdrop(fixture.view.target, Some(backdrop)) }.unwrap();
    }
    let find_bed = |uv: DVec2| {
        let side = REFERENCE_SIDE as f64;
        let pixel = (dvec2(uv.x, 1.0 - uv.y) * side).clamp(DVec2::ZERO, DVec2::splat(side - 1.0));
        let index = pixel.y as usize * REFERENCE_SIDE + pixel.x as usize;
        let distance = NEAR * FAR / (FAR - bed_depths.texels[index].x * (FAR - NEAR));
        BedSample { color: decode(bed_colors.texels[index].truncate()), thickness: distance - EYE_DISTANCE }
    };

    let reference = RiverReference::new(river, flow_map, [&normal, &foam, &main]);
    fixture.renderer.set_environment(fixture.view.target, &reference.lighting.environment).unwrap();
    for time in [0.0, 1.2, 86_400.3] {
        let expected = TestImage::from_fn(REFERENCE_SIDE, REFERENCE_SIDE, |uv| {
            let to_eye = (0.5 - uv).extend(EYE_DISTANCE).normalize();
            let bed_lookup = |offset: DVec3| {
                let projected =
                    0.5 + (uv - 0.5 + offset.truncate()) * EYE_DISTANCE / (EYE_DISTANCE - offset.z);
                // A ray moves at most halfway to the image's edge.
                find_bed(projected.clamp(uv / 2.0, uv.midpoint(DVec2::ONE)))
            };
            let color = reference.shade(uv, time, to_eye, if has_bed { Some(&bed_lookup) } else { None });
            encode(color.min(DVec3::ONE)).extend(1.0)
        });
        assert!(expected.contrast() > 0.02, "the reference image has no structure to compare");
        fixture.render_image(time).assert_close_to(&expected, &format!("river at {time} s"));
    }
}

/// A river whose textures are magnified, with a highlight wide enough for 8-bit slopes to resolve.
fn create_river(crossfade: Crossfade) -> River {
    let flow = Flow { main_tiling: Vec2::ONE, strength: 0.3, crossfade, ..River::default().flow };
    River {
        flow,
        roughness: 0.25,
        reflectance: 0.1,
        wave_height: 0.0,
        caustics: 0.0,
        wet_height: 0.0,
        ..River::default()
    }
}

fn create_varying_flow_map() -> TestImage {
    TestImage::waves(5, 0.15).map(|texel| texel + dvec4(0.25, -0.2, 0.0, 0.0)).quantize()
}

#[test]
fn lighting_and_foam_match_the_reference() {
    let mut river = create_river(Crossfade::Linear);
    river.flow.flow_blue = FlowBlue::Foam;
    assert_matches_reference(river, &create_varying_flow_map(), false);
}

#[test]
fn emission_and_a_uniform_jump_match_the_reference() {
    let mut river = River {
        emission: vec4(1.0, 0.4, 0.1, 1.0),
        emission_strength: 2.0,
        ..create_river(Crossfade::Linear)
    };
    river.fast = 1.4;
    river.flow.jump = vec2(0.25, 0.2);
    let slow_flow_map = TestImage::waves(5, 0.2).map(|texel| texel + dvec4(0.0, 0.22, 0.0, 0.0)).quantize();
    assert_matches_reference(river, &slow_flow_map, false);
}

#[test]
fn the_steady_crossfade_restores_each_channel_as_in_the_reference() {
    let river = River { foam_amount: 1.5, detail: 1.0, ..create_river(Crossfade::Steady) };
    assert_matches_reference(river, &TestImage::solid([250, 40, 0, 255]), false);
}

#[test]
fn refraction_absorption_and_the_shore_match_the_reference() {
    let river = River { shore: 0.15, ..create_river(Crossfade::Linear) };
    assert_matches_reference(river, &create_varying_flow_map(), true);
}
