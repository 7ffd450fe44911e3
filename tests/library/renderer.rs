//! The renderer's promises to a host, through the public API.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use std::assert_matches;

use ash::vk::{self, Format};
use flowmat::Error;
use flowmat::material::{Flow, Sampling, Slot};
use flowmat::mesh::Primitive;
use flowmat::renderer::*;
use glam::{Mat4, Vec3, dvec2};

use crate::gpu::fixture::RendererFixture;
use crate::gpu::heap::ALLOCATIONS;
use crate::gpu::host::IN_FLIGHT;
use crate::gpu::host::add_layer;
use crate::gpu::shim::{DeviceProfile, Shim};
use crate::support::directory::SIZE;
use crate::support::reference::{self, Layer};
use crate::support::test_image::TestImage;

#[test]
fn opaque_draws_are_exact_on_every_target() {
    let layer = [Layer::flow(1)];
    for linear in [false, true] {
        for format in [Format::R8G8B8A8_UNORM, Format::R8G8B8A8_SRGB, Format::R16G16B16A16_SFLOAT] {
            let mut fixture = RendererFixture::new(linear, SIZE, format);
            fixture.add(&layer[0]);
            let mut actual = fixture.render_image(4.0);
            if format == Format::R16G16B16A16_SFLOAT {
                actual = actual.map(|color| reference::encode(color.truncate()).extend(1.0));
            }
            actual.assert_close_to(
                &reference::render(&layer, SIZE, 4.0, linear),
                &format!("{format:?}, linear: {linear}"),
            );
        }
    }
}

#[test]
fn a_frame_in_which_only_time_moved_uploads_and_allocates_nothing() {
    let mut fixture = RendererFixture::gamma();
    let (_, object) = fixture.add(&Layer::flow(1));
    fixture.add(&Layer::water(2, 0.1));
    // As for a sky, which has one depth.
    fixture.view.viewport.min_depth = 1.0;
    fixture.draw_frame(0.0);
    let before = ALLOCATIONS.get();
    fixture.host.frame(1.0, |device, commands, frame| unsafe {
        fixture.canvas.pass(device, commands, || {
            // Inside a pass, any upload or barrier is a validation error.
            fixture.renderer.prepare(commands, frame, &[fixture.view]).unwrap();
            fixture.renderer.draw(commands, fixture.view.target, Queues::All).unwrap();
        })
    });
    assert_eq!(ALLOCATIONS.get(), before);

    let mut busy_frames = || {
        let before = ALLOCATIONS.get();
        for step in 0..20 {
            fixture.view.view = Mat4::from_rotation_z(step as f32);
            fixture.renderer.set_transform(object, Mat4::from_rotation_y(step as f32 / 20.0)).unwrap();
            fixture.draw_frame(step.into());
        }
        ALLOCATIONS.get() - before
    };
    busy_frames();
    assert_eq!(busy_frames(), 0, "warm frames that move an object and the camera");
    assert!(fixture.renderer.memory().reserved < 16 << 20);
}

#[test]
fn a_mip_holds_the_mean_light_of_the_texels_under_it() {
    let main = TestImage::white_noise(5, 256);
    for (linear, format) in [(false, Format::R8G8B8A8_UNORM), (true, Format::R8G8B8A8_SRGB)] {
        let mut fixture = RendererFixture::new(linear, (32, 32), format);
        let layer = Layer::texture(main.clone());
        fixture.add(&layer);
        let texel = layer.shader(0.0, linear);
        let expected = TestImage::from_fn(32, 32, |uv| {
            let under = (0..64).map(|n| texel(uv + (dvec2((n % 8).into(), (n / 8).into()) - 3.5) / 256.0));
            let mean = under.sum::<glam::DVec4>().truncate() / 64.0;
            if linear { reference::encode(mean) } else { mean }.extend(1.0)
        });
        // lavapipe's 8-bit UNORM blit truncates, which costs up to a code at each of the three levels.
        let (mean_error, p99_error) = fixture.render_image(0.0).difference(&expected);
        assert!(
            mean_error < if linear { 1.0 } else { 2.0 } && p99_error <= 3.0,
            "{format:?}: {mean_error}, {p99_error}"
        );
    }
}

#[test]
fn a_change_of_speed_does_not_jump() {
    let (mut fixture, layer) = (RendererFixture::gamma(), [Layer::flow(1)]);
    let (material, _) = fixture.add(&layer[0]);
    fixture.draw_frame(1003.0);
    fixture.renderer.set_material(material, Flow { speed: 0.15, ..Flow::default() }).unwrap();
    fixture
        .render_image(1003.0)
        .assert_close_to(&reference::render(&layer, SIZE, 1003.0, false), "at the change");
    fixture
        .render_image(1004.0)
        .assert_close_to(&reference::render(&layer, SIZE, 1006.0, false), "at three times the speed");
}

#[test]
fn the_hosts_own_buffers_and_images_are_drawn() {
    let (mut fixture, layer) = (RendererFixture::gamma(), [Layer::flow(1)]);
    let corners = [[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]].map(|corner| corner.map(|c| c as f32));
    let vertices = corners.map(|[u, v]| [u, 1.0 - v, u - 0.5, v - 0.5, 0.0]);
    let (buffer, _) = fixture.host.buffer(bytemuck::bytes_of(&vertices), vk::BufferUsageFlags::VERTEX_BUFFER);
    let mesh = HostMesh {
        positions: Attribute { buffer, offset: 8, stride: 20, format: Format::R32G32B32_SFLOAT },
        uvs: Attribute { buffer, offset: 0, stride: 20, format: Format::R32G32_SFLOAT },
        count: 6,
        v_runs_down: true,
        ..HostMesh::default()
    };
    let image = fixture.host.upload(&layer[0].main, Format::R8G8B8A8_UNORM);
    let renderer = &mut fixture.renderer;
    let uvs = mesh.uvs;
    let integers = Attribute { format: Format::R32G32_UINT, ..uvs };
    for uvs in [integers, Attribute { offset: 2, ..uvs }, Attribute { stride: 21, ..uvs }] {
        assert_matches!(unsafe { renderer.add_host_mesh(&HostMesh { uvs, ..mesh }) }, Err(Error::Invalid(_)));
    }
    let material = add_layer(renderer, &Layer { main: TestImage::solid([0; 4]), ..layer[0].clone() });
    let mesh = unsafe { renderer.add_host_mesh(&mesh) }.unwrap();
    let main = HostTexture { view: image.view, format: image.format, sampling: Sampling::default() };
    let main = unsafe { renderer.add_host_texture(&main) }.unwrap();
    renderer.add_object(mesh, material, Mat4::IDENTITY).unwrap();
    fixture.draw_frame(0.0);
    fixture.renderer.set_texture(material, Slot::Main, Some(main)).unwrap();
    fixture
        .render_image(2.0)
        .assert_close_to(&reference::render(&layer, SIZE, 2.0, false), "host mesh and texture");
}

#[test]
fn misuse_gives_typed_errors_and_leaves_the_renderer_usable() {
    let (mut fixture, layer) = (RendererFixture::gamma(), [Layer::flow(1)]);
    let (material, object) = fixture.add(&layer[0]);
    let renderer = &mut fixture.renderer;
    assert_matches!(renderer.remove_material(material), Err(Error::InUse("material")));
    assert_matches!(renderer.remove_mesh(fixture.quad), Err(Error::InUse("mesh")));
    assert_matches!(renderer.remove_texture(TextureId::default()), Err(Error::Stale("texture")));
    assert_matches!(renderer.set_transform(object, Mat4::from_scale(Vec3::NAN)), Err(Error::Invalid(_)));
    assert_matches!(
        renderer.set_material(material, Flow { speed: f64::NAN, ..Flow::default() }),
        Err(Error::Parameter(_))
    );
    let wide = flowmat::material::Pixels::rgba8(70_000, 1, &vec![0; 280_000]).unwrap();
    assert_matches!(renderer.add_texture(&TextureDesc::data("wide", &wide)), Err(Error::Unsupported(_)));
    let pass = Pass::Subpass { render_pass: fixture.canvas.render_pass, subpass: 0, color_attachments: 2 };
    assert_matches!(
        unsafe { renderer.add_target(TargetDesc::new(pass, Encoding::Srgb)) },
        Err(Error::Unsupported(_))
    );
    let (color, integers) = (fixture.canvas.color, Format::R8G8B8A8_UINT);
    let lent = unsafe { renderer.add_host_texture(&HostTexture::new(color.view, integers)) };
    let output = OutputDesc::new(color.image, integers, color.extent, Encoding::Linear);
    assert_matches!(lent, Err(Error::Invalid(_)));
    assert_matches!(unsafe { renderer.add_output(&output) }, Err(Error::Invalid(_)));
    let format = color.format;
    let pass = Pass::Dynamic { color_formats: vec![format], depth_format: format, stencil_format: format };
    let target = unsafe { renderer.add_target(TargetDesc::new(pass, Encoding::Encoded)) };
    assert_matches!(target, Err(Error::Unsupported(_)));
    assert_matches!(
        fixture.host.draw_frame(renderer, fixture.canvas, fixture.view, f64::INFINITY),
        Err(Error::Invalid(_))
    );
    fixture
        .render_image(2.0)
        .assert_close_to(&reference::render(&layer, SIZE, 2.0, false), "after the errors");
}

#[test]
fn targets_of_one_pass_layout_share_pipelines_until_the_last_is_removed() {
    let mut shim = Shim::new(DeviceProfile::Native);
    let canvas = shim.host.create_canvas(SIZE, Format::R8G8B8A8_SRGB);
    let mut renderer = shim.renderer().unwrap();
    let layers = [Layer::flow(1)];
    let material = add_layer(&mut renderer, &layers[0]);
    let quad = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
    renderer.add_object(quad, material, Mat4::IDENTITY).unwrap();
    let descs = [
        canvas.target(),
        TargetDesc { name: "second camera".into(), ..canvas.target() },
        TargetDesc { depth: Depth::None, ..canvas.target() },
    ];
    let targets = descs.map(|desc| unsafe { renderer.add_target(desc) }.unwrap());
    let mut count_pipelines_after_frames = |renderer: &mut flowmat::Renderer, target| {
        for _ in 0..=IN_FLIGHT {
            shim.host.draw_frame(renderer, canvas, canvas.create_view(target), 2.0).unwrap();
        }
        shim.host
            .read(canvas.color, 0)
            .assert_close_to(&reference::render(&layers, SIZE, 2.0, true), "each target");
        Shim::get_pipeline_count()
    };

    assert_eq!(targets.map(|target| count_pipelines_after_frames(&mut renderer, target)), [1, 1, 2]);
    renderer.remove_target(targets[0]).unwrap();
    assert_eq!(count_pipelines_after_frames(&mut renderer, targets[1]), 2);
    renderer.remove_target(targets[1]).unwrap();
    assert_eq!(count_pipelines_after_frames(&mut renderer, targets[2]), 1);
}
