//! The G-buffer attachments.

use ash::vk;
use flowmat::Renderer;
use flowmat::material::{Blend, Material, River, Slot, Texture};
use flowmat::mesh::Primitive;
use flowmat::renderer::{
    Attachments, DepthBias, Features, NormalEncoding, RendererDesc, Stencil, TargetOptions,
};
use glam::{DVec3, DVec4, Mat4, Vec3, Vec4, Vec4Swizzles, dvec2, dvec3, vec4};

use crate::gpu::gbuffer_fixture::{GBufferFixture, SIDE, add_material};
use crate::gpu::host::{CLEAR_VALUE, GBufferDesc, Host};
use crate::support::reference::decode;
use crate::support::test_image::TestImage;

/// Deliberately not in the order of the fields.
const GBUFFER: Attachments = Attachments {
    emission: Some(0),
    normal: Some(1),
    roughness: Some(3),
    albedo: Some(2),
    ..Attachments::NONE
};

#[track_caller]
fn assert_texel(image: &TestImage, expected: DVec3, name: &str) {
    let actual = image.sample(dvec2(0.5, 0.5)).xyz();
    assert!(actual.distance(expected) < 0.01, "{name} is {actual}; expected {expected}");
}

#[test]
fn an_unlit_sphere_writes_emission_and_its_normal_in_the_world() {
    let mut fixture = GBufferFixture::new(4, GBUFFER);
    let material = add_material(
        &mut fixture.renderer,
        Texture {},
        &[(Slot::Main, &TestImage::solid([255, 102, 51, 0]))],
    );
    let sphere = fixture.renderer.add_mesh("sphere", &Primitive::Sphere.into()).unwrap();
    // Neither the rotation nor the reflection changes the sphere's shape.
    let transform = Mat4::from_rotation_x(0.7) * Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0));
    fixture.renderer.add_object(sphere, material, transform).unwrap();
    fixture.view.view = Mat4::from_rotation_y(-1.0);
    let images = fixture.render(0.0);
    assert_texel(&images[0], dvec3(1.0, 0.4, 0.2), "emission");
    assert_texel(&images[2], DVec3::ZERO, "albedo");
    assert_texel(&images[3], DVec3::ONE, "roughness");
    for point in [dvec2(0.0, 0.0), dvec2(0.6, 0.1), dvec2(-0.3, -0.7)] {
        let expected =
            glam::DMat3::from_rotation_y(1.0) * point.extend((1.0 - point.length_squared()).sqrt());
        let actual = images[1].sample(0.5 + 0.5 * point).xyz();
        assert!(actual.distance(expected) < 0.01, "the normal at {point} is {actual}; expected {expected}");
    }
}

#[test]
fn a_river_writes_its_ripples_foam_and_emission_unlit() {
    let attachments = Attachments { roughness: Some(1), ..GBUFFER };
    let options =
        TargetOptions { attachments, normal_encoding: NormalEncoding::Unsigned, ..TargetOptions::default() };
    let mut fixture = GBufferFixture::with_options(Host::new(), GBufferDesc::new(SIDE, 3), options);
    let plane = fixture.renderer.add_mesh("plane", &Primitive::Plane.into()).unwrap();
    fixture.view.view = Mat4::from_rotation_x(std::f32::consts::FRAC_PI_2);
    let color = vec4(0.2, 0.5, 0.7, 1.0);
    let calm = River {
        ripples: 0.0,
        foam_amount: 0.0,
        roughness: 0.3,
        clarity: 0.0,
        shallow_color: Vec4::W,
        deep_color: color,
        ..River::default()
    };
    let material = add_material(&mut fixture.renderer, calm, &[]);
    fixture.renderer.add_object(plane, material, Mat4::IDENTITY).unwrap();

    let images = fixture.render(1.0);
    assert_texel(&images[0], DVec3::ZERO, "emission");
    assert_texel(&images[1], dvec3(0.5, 1.0, 0.5), "the encoded normal");
    assert_texel(&images[1].map(|texel| texel.wwww()), DVec3::splat(0.3), "the packed roughness");
    assert_texel(&images[2], decode(color.xyz().as_dvec3()), "albedo");

    let lava = River { ripples: 1.0, foam_amount: 2.0, emission: vec4(1.0, 0.0, 0.0, 1.0), ..calm };
    fixture.renderer.set_material(material, lava).unwrap();
    let images = fixture.render(1.0);
    assert!(
        images[0].compute_mean().x > 0.01 && images[2].compute_mean().x > 0.1,
        "emission or foam is missing"
    );
    let normals = images[1].map(|texel| 2.0 * texel - 1.0);
    assert!(normals.texels.iter().all(|normal| (normal.xyz().length() - 1.0).abs() < 0.01));
    assert!(normals.compute_mean().y > 0.8 && normals.contrast() > 0.02, "the normals have no ripples");
}

#[test]
fn each_blend_changes_only_the_attachments_that_it_should() {
    let attachments = Attachments {
        color: Some(0),
        albedo: Some(1),
        normal: Some(2),
        roughness: Some(2),
        motion: Some(3),
        emission: None,
    };
    let mut fixture = GBufferFixture::new(4, attachments);
    let clear = DVec3::splat(CLEAR_VALUE.into());
    let color = dvec3(1.0, 0.4, 0.2);
    for (blend, expected_color, geometry_weight) in [
        (Blend::Opaque, color, 1.0),
        (Blend::Alpha, clear.lerp(color, 0.6), 0.6),
        (Blend::Additive, clear + color * 0.6, 0.0),
        (Blend::Multiply, clear * color, 0.0),
    ] {
        let mut material = Material::from(Texture {});
        material.surface.blend = blend;
        let object = fixture.add_quad(
            material,
            &[(Slot::Main, &TestImage::solid([255, 102, 51, 153]))],
            Mat4::IDENTITY,
        );
        let images = fixture.render(0.0);
        assert_texel(&images[0], expected_color, "colour");
        assert_texel(&images[1], expected_color, "albedo");
        assert_texel(&images[2], clear.lerp(DVec3::Z, geometry_weight), "normal");
        assert_texel(
            &images[2].map(|texel| texel.wwww()),
            if blend == Blend::Opaque { DVec3::ONE } else { clear },
            "roughness",
        );
        assert_texel(&images[3], clear * (1.0 - geometry_weight), "motion");
        fixture.renderer.remove_object(object).unwrap();
    }
}

#[test]
fn attachments_that_are_not_named_are_left_alone() {
    let mut host = Host::with(vk::PhysicalDeviceFeatures::default().independent_blend(true));
    let features = Features { independent_blend: true, ..Features::default() };
    let mut renderer = unsafe { Renderer::new(&RendererDesc { features, ..host.desc(true) }) }.unwrap();
    let gbuffer = host.create_gbuffer(GBufferDesc::new(16, 4));
    let attachments = Attachments { color: Some(2), normal: Some(0), ..Attachments::NONE };
    let view =
        gbuffer.add_flat_view(&mut renderer, TargetOptions { attachments, ..TargetOptions::default() });
    let quad = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
    let material = add_material(&mut renderer, Texture {}, &[]);
    renderer.add_object(quad, material, Mat4::IDENTITY).unwrap();
    let images = host.render_gbuffer(&mut renderer, &gbuffer, view, 0.0);
    assert_texel(&images[0], DVec3::Z, "normal");
    assert_texel(&images[2], DVec3::ONE, "colour");
    for index in [1, 3] {
        assert_eq!(images[index].compute_mean(), DVec4::splat(CLEAR_VALUE.into()));
    }
}

#[test]
fn invalid_options_are_refused_with_their_cause() {
    let mut fixture = GBufferFixture::new(4, GBUFFER);
    let valid = TargetOptions { attachments: GBUFFER, ..TargetOptions::default() };
    let stencil = Stencil::new(vk::StencilOpState::default().pass_op(vk::StencilOp::from_raw(9)));
    for (options, cause) in [
        (
            TargetOptions { attachments: Attachments { motion: Some(4), ..GBUFFER }, ..valid },
            "`motion` attachment is 4",
        ),
        (
            TargetOptions { attachments: Attachments { color: Some(2), ..GBUFFER }, ..valid },
            "`color` and `albedo`",
        ),
        (TargetOptions { attachments: Attachments { albedo: None, ..GBUFFER }, ..valid }, "independentBlend"),
        (TargetOptions { stencil: Some(stencil), ..valid }, "`pass_op` is 9"),
        (TargetOptions { depth_bias: DepthBias { constant: f32::NAN, slope: 0.0 }, ..valid }, "`depth_bias`"),
    ] {
        let result =
            unsafe { fixture.renderer.add_target_with_options(fixture.gbuffer.describe_target(), options) };
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
