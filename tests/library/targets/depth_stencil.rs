//! Depth-only passes, depth bias, stencil state, and the soft edge, which reads depth.

use ash::vk::{self, CompareOp, StencilOp};
use flowmat::material::{Blend, Material, Slot, Texture};
use flowmat::renderer::{Attachments, Backdrop, DepthBias, Queues, Stencil, TargetOptions};
use glam::{DVec2, DVec4, Mat4, Vec3, dvec2, vec3, vec4};

use crate::gpu::gbuffer_fixture::{GBufferFixture, SIDE};
use crate::gpu::host::{CLEAR_VALUE, GBufferDesc, Host};
use crate::support::test_image::TestImage;

const SOFT_EDGE: f64 = 0.8;

fn create_material(blend: Blend) -> Material {
    let mut material = Material::from(Texture {});
    material.surface.blend = blend;
    material
}

/// Draws a slope into a pass without colour attachments, and a soft white quad at z = 0 against that depth.
/// The slope lies `u` behind the quad, and its upper quarter is dissolved.
#[track_caller]
fn assert_soft_edge_shows_depth(depth_bias: DepthBias, expected_offset: f64) {
    let mut fixture = GBufferFixture::new(1, Attachments::default());
    let depth_pass = fixture.host.create_gbuffer(GBufferDesc::new(SIDE, 0));
    let depth_view = depth_pass
        .add_flat_view(&mut fixture.renderer, TargetOptions { depth_bias, ..TargetOptions::default() });
    let backdrop = Backdrop::new(depth_pass.depth.view, depth_pass.depth.view);
    unsafe { fixture.renderer.set_backdrop(fixture.view.target, Some(backdrop)) }.unwrap();

    let mut slope = create_material(Blend::Opaque);
    slope.surface.effects.dissolve = 0.5;
    let noise = TestImage::from_fn(1, SIDE, |uv| DVec4::splat(f64::from(uv.y < 0.75)));
    let shear =
        Mat4 { x_axis: vec4(1.0, 0.0, -1.0, 0.0), w_axis: vec4(0.0, 0.0, -0.5, 1.0), ..Mat4::IDENTITY };
    fixture.add_quad(slope, &[(Slot::DissolveNoise, &noise)], shear);
    let mut soft = create_material(Blend::Alpha);
    soft.surface.effects.soft_edge = SOFT_EDGE as f32;
    fixture.add_quad(soft, &[], Mat4::IDENTITY);

    let passes = [
        (&depth_pass, &[(depth_view, Queues::All)][..]),
        (&fixture.gbuffer, &[(fixture.view, Queues::Transparent)]),
    ];
    assert_eq!(
        fixture.host.draw_passes(&mut fixture.renderer, 0.0, &passes),
        2,
        "a blended object was drawn to depth"
    );
    let expected = TestImage::from_fn(SIDE, SIDE, |uv| {
        let alpha = if uv.y < 0.75 { ((uv.x + expected_offset) / SOFT_EDGE).clamp(0.0, 1.0) } else { 1.0 };
        DVec4::splat(CLEAR_VALUE.into()).lerp(DVec4::ONE, alpha)
    });
    fixture.host.read(fixture.gbuffer.colors[0], 0).assert_close_to(&expected, &format!("{depth_bias:?}"));
}

#[test]
fn a_soft_edge_fades_by_the_distance_to_a_depth_only_pass() {
    assert_soft_edge_shows_depth(DepthBias::default(), 0.0);
}

#[test]
fn a_depth_bias_moves_the_depth_as_vulkan_defines() {
    // The slope falls by 1 / SIDE a pixel.
    assert_soft_edge_shows_depth(DepthBias { constant: 0.0, slope: 32.0 }, 32.0 / SIDE as f64);
    // A float from 0.5 to 1 has a resolution of 2^-24, and the depth range is 20 units.
    assert_soft_edge_shows_depth(DepthBias { constant: 2f32.powi(18), slope: 0.0 }, 20.0 / 64.0);
}

#[test]
fn a_prepass_writes_the_depth_that_the_colour_pass_then_passes() {
    let mut fixture = GBufferFixture::new(1, Attachments::default());
    let options = TargetOptions { attachments: Attachments::NONE, ..TargetOptions::default() };
    let prepass = fixture.gbuffer.add_flat_view(&mut fixture.renderer, options);
    let occluder = Mat4::from_translation(vec3(0.5, 0.0, 1.0))
        * Mat4::from_rotation_x(0.3)
        * Mat4::from_scale(vec3(1.0, 2.0, 1.0));
    fixture.add_quad(
        create_material(Blend::Opaque),
        &[(Slot::Main, &TestImage::solid([0, 0, 0, 255]))],
        occluder,
    );
    fixture.add_quad(create_material(Blend::Alpha), &[], Mat4::IDENTITY);
    for (queues, right_value) in [(Queues::Transparent, CLEAR_VALUE), (Queues::All, 0.0)] {
        let draws = [(prepass, Queues::All), (fixture.view, queues)];
        fixture.host.draw_passes(&mut fixture.renderer, 0.0, &[(&fixture.gbuffer, &draws)]);
        let expected = TestImage::from_fn(SIDE, SIDE, |uv| {
            DVec4::splat(if uv.x < 0.5 { 1.0 } else { right_value.into() })
        });
        fixture.host.read(fixture.gbuffer.colors[0], 0).assert_close_to(&expected, &format!("{queues:?}"));
    }
}

#[test]
fn one_target_writes_the_stencil_by_face_and_another_tests_it() {
    let state = vk::StencilOpState::default().compare_mask(0xff).write_mask(0xff);
    let test = Stencil::new(state.compare_op(CompareOp::EQUAL).reference(5));
    let desc = GBufferDesc { depth_format: vk::Format::D32_SFLOAT_S8_UINT, ..GBufferDesc::new(SIDE, 1) };
    let mut fixture = GBufferFixture::with_options(
        Host::new(),
        desc,
        TargetOptions { stencil: Some(test), ..TargetOptions::default() },
    );
    let replace = state.compare_op(CompareOp::ALWAYS).pass_op(StencilOp::REPLACE);
    let stencil = Some(Stencil { front: replace.reference(5), back: replace.reference(6) });
    let options = TargetOptions { attachments: Attachments::NONE, stencil, ..TargetOptions::default() };
    let writer = fixture.gbuffer.add_flat_view(&mut fixture.renderer, options);

    let mut marker = create_material(Blend::Opaque);
    marker.surface.double_sided = true;
    let half_turn = Mat4::from_rotation_y(std::f32::consts::PI);
    let mirror = Mat4::from_scale(vec3(-1.0, 1.0, 1.0));
    let cases = [
        (dvec2(0.25, 0.25), Mat4::IDENTITY, true),
        (dvec2(0.75, 0.25), mirror, true),
        (dvec2(0.25, 0.75), half_turn, false),
    ];
    for (center, orientation, _) in cases {
        let translation = Mat4::from_translation((center - 0.5).as_vec2().extend(-1.0));
        fixture.add_quad(marker, &[], translation * orientation * Mat4::from_scale(Vec3::splat(0.5)));
    }
    fixture.add_quad(create_material(Blend::Alpha), &[], Mat4::IDENTITY);
    let draws = [(writer, Queues::All), (fixture.view, Queues::Transparent)];
    fixture.host.draw_passes(&mut fixture.renderer, 0.0, &[(&fixture.gbuffer, &draws)]);

    let is_marked = |uv: DVec2| {
        cases.iter().any(|&(center, _, is_front)| is_front && (uv - center).abs().max_element() < 0.25)
    };
    let expected = TestImage::from_fn(SIDE, SIDE, |uv| {
        DVec4::splat(if is_marked(uv) { 1.0 } else { CLEAR_VALUE.into() })
    });
    fixture.host.read(fixture.gbuffer.colors[0], 0).assert_close_to(&expected, "stencil");
}
