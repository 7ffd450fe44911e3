//! Each view of a multiview pass against the same camera on a target of its own.

use ash::vk;
use flowmat::Renderer;
use flowmat::material::{Blend, Material, River, Slot, Texture};
use flowmat::mesh::Primitive;
use flowmat::renderer::{
    Attachments, Backdrop, BackdropAttachment, BackdropSource, Eye, Queues, TargetOptions, View,
};
use glam::camera::rh::{proj::vulkan::perspective, view::look_at_mat4};
use glam::{Mat4, Vec3, Vec4Swizzles, vec3};

use crate::gpu::gbuffer_fixture::{SIDE, add_material};
use crate::gpu::host::{GBuffer, GBufferDesc, Host, Image};
use crate::support::test_image::TestImage;

/// An opaque pass, whose attachments are the backdrop of a transparent pass with motion vectors.
struct TwoPasses {
    opaque: GBuffer,
    transparent: GBuffer,
    views: [View; 2],
    options: PassOptions,
}

#[derive(Clone, Copy, Default)]
struct PassOptions {
    view_mask: u32,
    is_dynamic: bool,
    /// Whether the renderer copies the backdrop, instead of reading the attachments themselves.
    copies_backdrop: bool,
}

impl TwoPasses {
    fn new(host: &mut Host, renderer: &mut Renderer, options: PassOptions) -> Self {
        let PassOptions { view_mask, is_dynamic, copies_backdrop } = options;
        let [opaque, transparent] = [1, 2].map(|color_count| {
            host.create_gbuffer(GBufferDesc { view_mask, is_dynamic, ..GBufferDesc::new(SIDE, color_count) })
        });
        let target_options = TargetOptions { view_mask, ..TargetOptions::default() };
        let attachments = Attachments { motion: Some(1), ..Attachments::default() };
        let views = [
            opaque.add_flat_view(renderer, target_options),
            transparent.add_flat_view(renderer, TargetOptions { attachments, ..target_options }),
        ];
        if copies_backdrop {
            let layout = vk::ImageLayout::SHADER_READ_ONLY_OPTIMAL;
            let [color, depth] = [opaque.colors[0], opaque.depth].map(|image| BackdropAttachment {
                image: image.image,
                format: image.format,
                layout,
            });
            let source = BackdropSource { color, depth, size: opaque.depth.extent };
            unsafe { renderer.set_backdrop_source(views[1].target, Some(source)) }.unwrap();
        } else {
            let backdrop = Backdrop::new(opaque.colors[0].view, opaque.depth.view);
            unsafe { renderer.set_backdrop(views[1].target, Some(backdrop)) }.unwrap();
        }
        Self { opaque, transparent, views, options }
    }

    fn draw(&self, host: &mut Host, renderer: &mut Renderer, camera: Eye, time: f64) {
        let views = self.views.map(|view| View { view: camera.view, projection: camera.projection, ..view });
        let [opaque, transparent] = views.map(|view| view.target);
        host.frame(time, |device, commands, frame| unsafe {
            renderer.prepare(commands, frame, &views)?;
            self.opaque.record_pass(device, commands, || renderer.draw(commands, opaque, Queues::Opaque))?;
            if self.options.copies_backdrop {
                renderer.copy_backdrop(commands, transparent)?;
            }
            self.transparent
                .record_pass(device, commands, || renderer.draw(commands, transparent, Queues::Transparent))
        })
        .unwrap();
    }

    /// The opaque colour, the transparent colour, and the motion scaled to be compared like a colour.
    fn read(&self, host: &mut Host, layer: u32) -> [TestImage; 3] {
        let images = [self.opaque.colors[0], self.transparent.colors[0], self.transparent.colors[1]];
        let [opaque, transparent, motion] = images.map(|image| host.read(Image { layer, ..image }, 0));
        [opaque, transparent, motion.map(|texel| (10.0 * texel.xyz()).extend(1.0))]
    }
}

/// Two eyes so far apart that highlights, refraction and culling all differ. `step` moves each in its own way.
fn create_eyes(step: f32) -> [Eye; 2] {
    let left = look_at_mat4(vec3(-1.0 + 0.05 * step, 1.8, 2.6), Vec3::ZERO, Vec3::Y);
    let right = look_at_mat4(vec3(2.2, 1.5 + 0.05 * step, 1.5), Vec3::ZERO, Vec3::Y);
    [
        Eye { view: left, projection: perspective(1.0, 1.0, 0.1, 20.0) },
        Eye { view: right, projection: perspective(1.4, 1.0, 0.2, 30.0) },
    ]
}

/// No triangle crosses the edge of a view, since lavapipe 22.3 draws clipped triangles into the wrong layer.
fn add_scene(renderer: &mut Renderer) {
    let plane = renderer.add_mesh("plane", &Primitive::Plane.into()).unwrap();
    let cube = renderer.add_mesh("cube", &Primitive::Cube.into()).unwrap();
    let mut stone = Material::from(Texture {});
    stone.surface.tiling *= 3.0;
    let stone = add_material(renderer, stone, &[(Slot::Main, &TestImage::waves(1, 0.45))]);
    renderer
        .add_object(
            plane,
            stone,
            Mat4::from_translation(Vec3::NEG_Y * 0.4) * Mat4::from_scale(Vec3::splat(2.0)),
        )
        .unwrap();
    // Only the second eye sees this one.
    renderer
        .add_object(
            cube,
            stone,
            Mat4::from_translation(vec3(-5.0, 0.3, -1.0)) * Mat4::from_scale(Vec3::splat(0.5)),
        )
        .unwrap();
    let river = add_material(renderer, River { clarity: 2.0, roughness: 0.2, ..River::default() }, &[]);
    renderer.add_object(plane, river, Mat4::from_scale(Vec3::splat(1.8))).unwrap();
    let mut mist = Material::from(Texture {});
    mist.surface.blend = Blend::Alpha;
    mist.surface.effects.soft_edge = 3.0;
    let mist = add_material(renderer, mist, &[]);
    renderer
        .add_object(
            plane,
            mist,
            Mat4::from_translation(vec3(0.3, 0.3, 0.0)) * Mat4::from_scale(Vec3::splat(0.5)),
        )
        .unwrap();
}

#[test]
fn each_view_shows_what_its_eye_shows_alone() {
    assert_views_match(Host::with_multiview(), PassOptions { view_mask: 0b11, ..PassOptions::default() });
}

#[test]
fn dynamic_rendering_with_a_copied_backdrop_shows_the_same() {
    let host = Host::create(Default::default(), vk::API_VERSION_1_3, true);
    assert_views_match(host, PassOptions { view_mask: 0b11, is_dynamic: true, copies_backdrop: true });
}

/// Compares with a render pass of one view that reads the attachments themselves.
fn assert_views_match(mut host: Host, options: PassOptions) {
    let mut renderer = host.create_renderer(true);
    add_scene(&mut renderer);
    let stereo = TwoPasses::new(&mut host, &mut renderer, options);
    let single = TwoPasses::new(&mut host, &mut renderer, PassOptions::default());
    for (step, time) in [(0.0, 1.0), (1.0, 1.05)] {
        let eyes = create_eyes(step);
        for view in stereo.views {
            renderer.set_eyes(view.target, &eyes).unwrap();
        }
        // The view's own camera stands still, so only the eyes tell of the change.
        stereo.draw(&mut host, &mut renderer, create_eyes(0.0)[0], time);
    }

    let layers = [0, 1].map(|layer| stereo.read(&mut host, layer));
    assert!(layers[0][1].difference(&layers[1][1]).0 > 1.0, "the two views are alike");
    for (index, actual_images) in layers.iter().enumerate() {
        for (step, time) in [(0.0, 1.0), (1.0, 1.05)] {
            single.draw(&mut host, &mut renderer, create_eyes(step)[index], time);
        }
        for (actual, expected) in actual_images.iter().zip(single.read(&mut host, 0)) {
            assert!(expected.contrast() > 0.01);
            actual.assert_close_to(&expected, &format!("view {index}"));
        }
    }
    host.wait_idle();
}

#[test]
fn missing_or_invalid_eyes_are_refused() {
    let mut host = Host::with_multiview();
    let mut renderer = host.create_renderer(true);
    let gbuffer = host.create_gbuffer(GBufferDesc { view_mask: 0b11, ..GBufferDesc::new(16, 1) });
    let view =
        gbuffer.add_flat_view(&mut renderer, TargetOptions { view_mask: 0b11, ..TargetOptions::default() });
    let [left, right] = create_eyes(0.0);
    let too_many_views = TargetOptions { view_mask: 1 << 6, ..TargetOptions::default() };
    let prepare = |_: &ash::Device, commands: vk::CommandBuffer, frame| unsafe {
        renderer.prepare(commands, frame, &[view])
    };
    for (result, cause) in [
        (host.frame(0.0, prepare), "no eyes"),
        (renderer.set_eyes(view.target, &[left]), "got 1 eyes; expected 2"),
        (renderer.set_eyes(view.target, &[left, Eye { view: Mat4::NAN, ..right }]), "eye 1 must be finite"),
        (
            unsafe { renderer.add_target_with_options(gbuffer.describe_target(), too_many_views) }.map(drop),
            "lowest 6 bits",
        ),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    host.wait_idle();
}
