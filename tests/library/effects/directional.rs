//! Textures that turn with the current.

use std::f64::consts::TAU;

use ash::vk::Format;
use flowmat::material::{Crossfade, Flow, FlowAxes, Material, Slot};
use glam::{DVec2, DVec4, Mat4, Vec2, Vec4Swizzles, dvec2};

use crate::gpu::fixture::RendererFixture;
use crate::gpu::gbuffer_fixture::add_material;
use crate::support::test_image::TestImage;

const SIDE: usize = 256;

fn render_directional(material: Material, main: &TestImage, map: &TestImage, time: f64) -> TestImage {
    let mut fixture = RendererFixture::new(false, (SIDE, SIDE), Format::R8G8B8A8_UNORM);
    let material = add_material(&mut fixture.renderer, material, &[(Slot::Main, main), (Slot::Flow, map)]);
    fixture.renderer.add_object(fixture.quad, material, Mat4::IDENTITY).unwrap();
    fixture.render_image(time)
}

fn create_flow() -> Flow {
    Flow { directional: true, flow_axes: FlowAxes::RightUp, strength: 0.2, speed: 0.5, ..Flow::default() }
}

/// A current that circles the point (-0.3, -0.3), and so turns by 65 degrees across the image.
fn get_curved_direction(uv: DVec2) -> DVec2 {
    (uv + 0.3).perp().normalize()
}

fn create_curved_map() -> TestImage {
    TestImage::from_fn(SIDE, SIDE, |uv| (0.5 + 0.45 * get_curved_direction(uv)).extend(0.0).extend(1.0))
}

#[test]
fn an_even_current_rotates_the_texture_rigidly_and_scrolls_it_along_itself() {
    let main = TestImage::waves(1, 0.45);
    // These angles are whole steps of the default `direction_count`. The last texel is still water.
    for (codes, degrees) in [([200, 200], 45.0), ([20, 128], 180.0), ([128, 40], -90.0), ([128, 127], 0.0)] {
        let map = TestImage::solid([codes[0], codes[1], 0, 255]);
        let mut material = Material::from(create_flow());
        material.surface.effects.scroll = dvec2(0.25, 0.0);
        let current = (2.0 * map.texels[0].xy() - 1.0)
            .map(|component| if component.abs() < 0.01 { 0.0 } else { component });
        let inverse_rotation = DVec2::from_angle(-f64::to_radians(degrees));
        let expected = TestImage::from_fn(SIDE, SIDE, |uv| {
            let sample_layer = |phase: f64| {
                main.sample(inverse_rotation.rotate(uv - 0.2 * current * phase) + dvec2(0.15, 0.0))
            };
            sample_layer(0.3).lerp(sample_layer(0.8), 0.4)
        });
        render_directional(material, &main, &map, 0.6)
            .assert_close_to(&expected, &format!("{degrees} degrees"));
    }
}

#[test]
fn stripes_follow_a_curved_current_without_being_sheared() {
    const STRIPE_COUNT: f64 = 16.0;
    const PATCH_SIDE: usize = 64;
    let stripes =
        TestImage::from_fn(SIDE, 1, |uv| DVec4::splat(0.5 + 0.4 * (TAU * STRIPE_COUNT * uv.x).sin()));
    let flow = Flow { crossfade: Crossfade::None, ..create_flow() };
    let image = render_directional(flow.into(), &stripes, &create_curved_map(), 0.0);
    let pixel = 1.0 / SIDE as f64;
    for center in [dvec2(0.2, 0.2), dvec2(0.8, 0.2), dvec2(0.2, 0.8), dvec2(0.6, 0.6)] {
        // The gradients are summed as squared complex numbers, so that opposite ones agree.
        let mut orientation = DVec2::ZERO;
        let mut squared_gradient_sum = 0.0;
        let mut squared_deviation_sum = 0.0;
        for index in 0..PATCH_SIDE * PATCH_SIDE {
            let uv =
                center + (dvec2((index % PATCH_SIDE) as f64, (index / PATCH_SIDE) as f64) - 31.5) * pixel;
            let differentiate = |axis: DVec2| {
                (image.sample(uv + axis * pixel).x - image.sample(uv - axis * pixel).x) / (2.0 * pixel)
            };
            let gradient = dvec2(differentiate(DVec2::X), differentiate(DVec2::Y));
            orientation += gradient.rotate(gradient);
            squared_gradient_sum += gradient.length_squared();
            squared_deviation_sum += (image.sample(uv).x - 0.5).powi(2);
        }
        let direction = get_curved_direction(center);
        let error = (direction.rotate(direction).angle_to(orientation) / 2.0).to_degrees();
        let frequency = (squared_gradient_sum / squared_deviation_sum).sqrt() / TAU;
        assert!(error.abs() < 6.0, "at {center} the stripes are {error} degrees from the current");
        assert!(
            (frequency / STRIPE_COUNT - 1.0).abs() < 0.15,
            "at {center} there are {frequency} stripes to a unit"
        );
    }
}

#[test]
fn the_steady_crossfade_keeps_the_contrast_between_two_angles() {
    let main = TestImage::white_noise(1, 32).map(|texel| (0.25 + 0.5 * texel).with_w(1.0));
    // With four angles, a diagonal current lies halfway between two.
    let flow =
        Flow { crossfade: Crossfade::Steady, direction_count: 4.0, main_tiling: Vec2::ONE, ..create_flow() };
    let [aligned, diagonal] = [[220, 128, 0, 255], [200, 200, 0, 255]]
        .map(|codes| render_directional(flow.into(), &main, &TestImage::solid(codes), 0.0).contrast());
    assert!((diagonal / aligned - 1.0).abs() < 0.08, "the contrast is {diagonal}; expected {aligned}");
}
