//! Motion vectors, against geometry and by reprojecting one frame onto the next.

use flowmat::material::{Effects, Flow, Material, River, Slot, SlotUv, Texture, Water};
use flowmat::renderer::{Attachments, ObjectId, View};
use glam::camera::rh::{proj::vulkan::perspective, view::look_at_mat4};
use glam::{DVec2, DVec3, DVec4, Mat4, Vec2, Vec3, Vec3Swizzles, Vec4Swizzles, dvec2, vec2, vec3};

use crate::gpu::gbuffer_fixture::{GBufferFixture, SIDE};
use crate::gpu::heap::ALLOCATIONS;
use crate::support::test_image::TestImage;

const COLOR_AND_MOTION: Attachments = Attachments { color: Some(0), motion: Some(1), ..Attachments::NONE };

/// A camera on a tilted quad that fills its image.
#[derive(Clone, Copy)]
struct Pose {
    view: Mat4,
    transform: Mat4,
}

/// `step` is 0 in the first frame. Both the camera and the object move with it.
fn create_pose(center: Vec3, step: f32) -> Pose {
    let eye = center + vec3(0.1 + 0.0625 * step, -0.2, 1.0 - 0.03125 * step);
    let translation = Mat4::from_translation(center + vec3(0.0, 0.03125 * step, 0.0));
    Pose {
        view: look_at_mat4(eye, center + Vec3::X * 0.03125 * step, Vec3::Y),
        transform: translation
            * Mat4::from_rotation_z(0.03 * step)
            * Mat4::from_rotation_x(-0.3)
            * Mat4::from_scale(Vec3::splat(2.4)),
    }
}

fn create_fixture(attachments: Attachments) -> GBufferFixture {
    let mut fixture = GBufferFixture::new(2, attachments);
    fixture.view.projection = perspective(0.8, 1.0, 0.1, 10.0);
    fixture
}

fn render_pose(fixture: &mut GBufferFixture, object: ObjectId, pose: Pose, time: f64) -> Vec<TestImage> {
    fixture.view.view = pose.view;
    fixture.renderer.set_transform(object, pose.transform).unwrap();
    fixture.render(time)
}

/// Intersects the ray of each pixel with the quad's plane, and projects that point of the quad as it was before.
fn compute_expected_motion(view: View, previous: Pose, current: Pose) -> TestImage {
    let get_clip_from_mesh =
        |pose: Pose| view.projection.as_dmat4() * pose.view.as_dmat4() * pose.transform.as_dmat4();
    let mesh_from_clip = get_clip_from_mesh(current).inverse();
    let framebuffer_axes = dvec2(1.0, view.viewport.height.signum().into());
    TestImage::from_fn(SIDE, SIDE, |uv| {
        let ndc = dvec2(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y) * framebuffer_axes;
        let near = mesh_from_clip.project_point3(ndc.extend(0.0));
        let far = mesh_from_clip.project_point3(ndc.extend(1.0));
        let point: DVec3 = near.lerp(far, near.z / (near.z - far.z));
        let motion = (ndc - get_clip_from_mesh(previous).project_point3(point).xy()) * framebuffer_axes / 2.0;
        motion.extend(0.0).extend(1.0)
    })
}

/// The largest distance between two motion vectors, in pixels.
fn measure_max_error(actual: &TestImage, expected: &TestImage) -> f64 {
    let errors = actual
        .texels
        .iter()
        .zip(&expected.texels)
        .map(|(actual, expected)| actual.xy().distance(expected.xy()));
    errors.fold(0.0, f64::max) * SIDE as f64
}

#[track_caller]
fn assert_motion(view: View, actual: &TestImage, previous: Pose, current: Pose) {
    let error = measure_max_error(actual, &compute_expected_motion(view, previous, current));
    assert!(error < 0.02, "the motion is wrong by up to {error} pixels");
}

#[test]
fn camera_and_object_motion_match_the_geometry_far_from_the_origin_and_under_a_flipped_viewport() {
    for (center, is_flipped) in [(Vec3::ZERO, false), (Vec3::ZERO, true), (vec3(1e5, 0.0, -1e5), false)] {
        let mut fixture = create_fixture(COLOR_AND_MOTION);
        if is_flipped {
            fixture.view.viewport = fixture.view.viewport.y(SIDE as f32).height(-(SIDE as f32));
        }
        let mut material = Material::from(Texture {});
        material.surface.double_sided = true;
        let object = fixture.add_quad(material, &[], Mat4::IDENTITY);
        let mut previous = create_pose(center, 0.0);
        // The first frame has no motion, and neither has the one after everything has stopped.
        for step in [0.0, 1.0, -1.0, -1.0] {
            let pose = create_pose(center, step);
            let images = render_pose(&mut fixture, object, pose, 0.0);
            assert_motion(fixture.view, &images[1], previous, pose);
            previous = pose;
        }
    }
}

#[test]
fn resets_new_objects_and_repeated_prepares_have_the_right_previous_frame() {
    let mut fixture = create_fixture(COLOR_AND_MOTION);
    let poses = [0.0, 1.0, 2.0, -1.0, 0.5, 1.5].map(|step| create_pose(Vec3::ZERO, step));
    let mut object = fixture.add_quad(Texture {}, &[], Mat4::IDENTITY);
    render_pose(&mut fixture, object, poses[0], 0.0);

    fixture.renderer.reset_motion(fixture.view.target).unwrap();
    let images = render_pose(&mut fixture, object, poses[1], 0.0);
    assert_motion(fixture.view, &images[1], Pose { transform: poses[0].transform, ..poses[1] }, poses[1]);

    fixture.renderer.reset_object_motion(object).unwrap();
    let images = render_pose(&mut fixture, object, poses[2], 0.0);
    assert_motion(fixture.view, &images[1], Pose { view: poses[1].view, ..poses[2] }, poses[2]);

    // The new object reuses the index of the old one.
    fixture.renderer.remove_object(object).unwrap();
    object = fixture.add_quad(Texture {}, &[], Mat4::IDENTITY);
    let images = render_pose(&mut fixture, object, poses[3], 0.0);
    assert_motion(fixture.view, &images[1], Pose { view: poses[2].view, ..poses[3] }, poses[3]);

    let GBufferFixture { host, renderer, gbuffer, view, .. } = &mut fixture;
    host.frame(0.0, |device, commands, frame| {
        for pose in &poses[4..] {
            renderer.set_transform(object, pose.transform).unwrap();
            unsafe { renderer.prepare(commands, frame, &[View { view: pose.view, ..*view }]) }.unwrap();
        }
        gbuffer
            .record_pass(device, commands, || unsafe {
                renderer.draw(commands, view.target, flowmat::renderer::Queues::All)
            })
            .unwrap();
    });
    assert_motion(*view, &host.read(gbuffer.colors[1], 0), poses[3], poses[5]);

    view.view = poses[5].view;
    let mut allocation_counts = [0; 6];
    for (index, count) in allocation_counts.iter_mut().enumerate() {
        host.frame(index as f64, |_, commands, frame| {
            let count_before = ALLOCATIONS.get();
            unsafe { renderer.prepare(commands, frame, &[*view]) }.unwrap();
            *count = ALLOCATIONS.get() - count_before;
        });
    }
    assert_eq!(allocation_counts[5], 0, "a frame in which only time moves");
}

#[test]
fn the_jitter_is_left_out() {
    let mut fixture = create_fixture(COLOR_AND_MOTION);
    let object = fixture.add_quad(Texture {}, &[], Mat4::IDENTITY);
    let projection = fixture.view.projection;
    let still = TestImage::from_fn(SIDE, SIDE, |_| DVec4::ZERO);
    for jitter in [vec2(0.4, -0.2), vec2(-0.3, 0.45), Vec2::ZERO] {
        fixture.view.projection =
            Mat4::from_translation((2.0 * jitter / SIDE as f32).extend(0.0)) * projection;
        fixture.renderer.set_jitter(fixture.view.target, jitter).unwrap();
        let images = render_pose(&mut fixture, object, create_pose(Vec3::ZERO, 0.0), 0.0);
        assert!(measure_max_error(&images[1], &still) < 0.005, "jitter {jitter}");
    }
    assert!(fixture.renderer.set_jitter(fixture.view.target, Vec2::NAN).is_err());
}

/// The mean difference between `current` and `previous` moved by `motion`, away from the image's edges.
fn measure_reprojection_error(previous: &TestImage, current: &TestImage, motion: &TestImage) -> f64 {
    let errors = TestImage::from_fn(SIDE / 2, SIDE / 2, |inner_uv| {
        let uv = 0.2 + 0.6 * inner_uv;
        let previous_uv: DVec2 = uv - motion.sample(uv).xy() * dvec2(1.0, -1.0);
        (previous.sample(previous_uv) - current.sample(uv)).abs()
    });
    errors.compute_mean().xyz().element_sum()
}

/// Reprojection by the motion vectors must remove most of the error that the geometry's motion alone leaves.
#[track_caller]
fn assert_flow_is_reprojected(
    material: Material,
    images: &[(Slot, &TestImage)],
    attachments: Attachments,
    max_ratio: f64,
) {
    let mut fixture = create_fixture(attachments);
    let object = fixture.add_quad(material, images, Mat4::IDENTITY);
    let mut poses = [0.0, 1.0].map(|step| create_pose(Vec3::ZERO, step));
    if attachments.normal.is_some() {
        // A rotation of the object would change the normals themselves.
        poses[1].transform = poses[0].transform;
    }
    // Around a whole second, a cross-fade of one cycle a second has equal weights in both frames.
    let previous = render_pose(&mut fixture, object, poses[0], 86_400.0 - 0.02);
    let current = render_pose(&mut fixture, object, poses[1], 86_400.0 + 0.02);
    let geometric_motion = compute_expected_motion(fixture.view, poses[0], poses[1]);
    let error = measure_reprojection_error(&previous[0], &current[0], &current[1]);
    let error_without_flow = measure_reprojection_error(&previous[0], &current[0], &geometric_motion);
    let ratio = error / error_without_flow;
    assert!(
        error_without_flow > 0.01 && ratio < max_ratio,
        "the error is {error}, and {error_without_flow} without the flow: {material:?}"
    );
}

fn create_flow_map() -> TestImage {
    TestImage::waves(2, 0.08).map(|texel| texel + DVec4::new(0.35, -0.2, 0.0, 0.0))
}

#[test]
fn reprojection_follows_the_flow_the_scroll_and_the_distortion() {
    let main = TestImage::waves(1, 0.45);
    let map = create_flow_map();
    // The borders between two angles of a directional texture stand still, and an even current has none.
    let even_map = TestImage::solid([220, 128, 0, 255]);
    let flow =
        Flow { speed: 1.0, strength: 0.3, main_tiling: vec2(3.0, 2.0), centered: true, ..Flow::default() };
    let scroll = Effects { scroll: dvec2(0.4, -0.6), ..Effects::default() };
    for (kind, effects, map) in [
        (Material::from(flow), Effects::default(), &map),
        (flow.into(), Effects { main_uv: SlotUv::Box, ..scroll }, &map),
        (Flow { directional: true, ..flow }.into(), scroll, &even_map),
    ] {
        let mut material = kind;
        material.surface.tiling = vec2(1.5, -1.2);
        material.surface.effects = effects;
        assert_flow_is_reprojected(
            material,
            &[(Slot::Main, &main), (Slot::Flow, map)],
            COLOR_AND_MOTION,
            0.3,
        );
    }

    let mut texture = Material::from(Texture {});
    texture.surface.effects = scroll;
    assert_flow_is_reprojected(texture, &[(Slot::Main, &main)], COLOR_AND_MOTION, 0.1);
    let mut water = Material::from(Water {
        noise_speed: 3.0,
        force: Vec2::splat(0.04),
        tint: glam::Vec4::ONE,
        ..Water::default()
    });
    water.surface.blend = flowmat::material::Blend::Opaque;
    assert_flow_is_reprojected(
        water,
        &[(Slot::Main, &main), (Slot::Noise, &TestImage::waves(3, 0.45))],
        COLOR_AND_MOTION,
        0.3,
    );
}

#[test]
fn reprojection_follows_a_rivers_ripples() {
    // A cross-fade moves only the ripples that are shorter than the distance that a cycle drags them.
    let flow = Flow { speed: 1.0, strength: 0.3, main_tiling: vec2(5.0, 4.0), ..River::default().flow };
    // Standing waves do not move with the water.
    let river = River {
        flow,
        detail: 0.0,
        ripples: 1.0,
        clarity: 0.0,
        wave_height: 0.0,
        falls: 0.0,
        ..River::default()
    };
    let images = [(Slot::Normal, &TestImage::waves(1, 0.45)), (Slot::Flow, &create_flow_map())];
    let attachments = Attachments { normal: Some(0), motion: Some(1), ..Attachments::NONE };
    assert_flow_is_reprojected(river.into(), &images, attachments, 0.5);
}
