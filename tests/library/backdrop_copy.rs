//! The backdrop that the renderer copies, against the same attachments bound directly.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use std::assert_matches;

use ash::vk::{self, Format};
use flowmat::material::{River, Slot, Texture};
use flowmat::renderer::{Backdrop, BackdropSource, Queues, TextureDesc};
use flowmat::{Error, Result};
use glam::Mat4;

use crate::gpu::fixture::RendererFixture;
use crate::gpu::host::Canvas;
use crate::support::test_image::TestImage;

/// Not a multiple of the workgroup size.
const SIZE: (usize, usize) = (75, 53);

/// A river over a textured bed that slopes away from it.
fn create_fixture(format: Format) -> RendererFixture {
    let mut fixture = RendererFixture::new(true, SIZE, format);
    let renderer = &mut fixture.renderer;
    let pixels = TestImage::waves(1, 0.45).to_pixels();
    let texture = renderer.add_texture(&TextureDesc::color("bed", &pixels)).unwrap();
    let bed = renderer.add_material("bed", Texture {}, &[(Slot::Main, texture)]).unwrap();
    let transform = Mat4::from_translation(glam::Vec3::NEG_Z * 0.4) * Mat4::from_rotation_y(0.5);
    renderer.add_object(fixture.quad, bed, transform).unwrap();
    let river = River { clarity: 1.0, foam_amount: 0.0, ..River::default() };
    let river = renderer.add_material("river", river, &[]).unwrap();
    renderer.add_object(fixture.quad, river, Mat4::IDENTITY).unwrap();
    fixture
}

/// Draws the opaque queues on `opaque_canvas`, and the transparent ones on the fixture's.
fn render_two_passes(
    fixture: &mut RendererFixture,
    opaque_canvas: Canvas,
    copies: bool,
) -> Result<TestImage> {
    let RendererFixture { renderer, canvas, view, host, .. } = fixture;
    host.frame(1.0, |device, commands, frame| unsafe {
        renderer.prepare(commands, frame, &[*view])?;
        opaque_canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::Opaque))?;
        if copies {
            renderer.copy_backdrop(commands, view.target)?;
        }
        canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::Transparent))
    })?;
    Ok(host.read(canvas.color, 0))
}

#[test]
fn the_copy_gives_the_image_of_the_attachments_themselves() {
    for format in [Format::R8G8B8A8_SRGB, Format::R8G8B8A8_UNORM, Format::R16G16B16A16_SFLOAT] {
        let mut fixture = create_fixture(format);
        fixture.view.viewport = fixture.view.viewport.x(9.0).y(50.0).width(60.0).height(-45.0);
        fixture.view.projection.y_axis *= -1.0;
        let opaque_canvas = fixture.host.create_canvas(SIZE, format);
        let target = fixture.view.target;
        unsafe { fixture.renderer.set_backdrop_source(target, Some(opaque_canvas.backdrop_source())) }
            .unwrap();
        let actual = render_two_passes(&mut fixture, opaque_canvas, true).unwrap();

        let backdrop = Backdrop::new(opaque_canvas.color.view, opaque_canvas.depth.view);
        unsafe { fixture.renderer.set_backdrop(target, Some(backdrop)) }.unwrap();
        let expected = render_two_passes(&mut fixture, opaque_canvas, false).unwrap();
        assert!(expected.contrast() > 0.01);
        actual.assert_close_to(&expected, &format!("{format:?}"));
    }
}

#[test]
fn an_invalid_source_is_refused_and_leaves_the_previous_one() {
    let mut fixture = create_fixture(Format::R8G8B8A8_SRGB);
    let opaque_canvas = fixture.host.create_canvas(SIZE, Format::R8G8B8A8_SRGB);
    let source = opaque_canvas.backdrop_source();
    let target = fixture.view.target;
    assert_matches!(render_two_passes(&mut fixture, opaque_canvas, true).err(), Some(Error::Invalid(_)));

    let too_small = BackdropSource { size: vk::Extent2D { width: 8, height: 8 }, ..source };
    unsafe { fixture.renderer.set_backdrop_source(target, Some(too_small)) }.unwrap();
    let error = render_two_passes(&mut fixture, opaque_canvas, true).err().unwrap();
    assert!(error.to_string().contains("after a resize"), "{error}");

    unsafe { fixture.renderer.set_backdrop_source(target, Some(source)) }.unwrap();
    let swapped = BackdropSource { color: source.depth, depth: source.color, ..source };
    assert_matches!(
        unsafe { fixture.renderer.set_backdrop_source(target, Some(swapped)) },
        Err(Error::Invalid(_))
    );
    render_two_passes(&mut fixture, opaque_canvas, true).unwrap();
}
