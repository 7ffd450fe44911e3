//! Image files on the GPU: high precision and block compression.

use ash::vk::Format;
use flowmat::material::{Pixels, Slot, Texels, Texture};
use flowmat::renderer::TextureDesc;
use flowmat::scene::{Source, read_image};
use glam::{DVec4, Mat4, dvec2};
use image::ImageFormat;

use crate::gpu::fixture::RendererFixture;
use crate::support::directory::{TestDirectory, format_quad_object};
use crate::support::image_files::{create_bc1_dds, encode_exr, encode_image};
use crate::support::test_image::TestImage;

fn render_image_file(directory: &TestDirectory, main: &[u8], keys: &str, side: usize) -> TestImage {
    directory.write("main", main);
    directory.write_scene(
        false,
        &format!("[materials.m]\nmain = 'main'\n{keys}\n{}", format_quad_object("m", "")),
    );
    directory.render_file("scene.toml", 1.0, (side, side))
}

#[test]
fn flows_finer_than_a_byte_move_the_image_around_any_midpoint() {
    let (directory, main) = (TestDirectory::new(), TestImage::waves(2, 0.45));
    let float = |value| encode_exr(&TestImage::from_fn(2, 2, |_| DVec4::splat(value)));
    let deep = image::ImageBuffer::from_pixel(2, 2, image::Rgb([32833u16; 3]));
    // Each is a drag of 0.002, which is a quarter of an 8-bit step.
    for (map, midpoint, drag) in [
        (encode_image(deep, ImageFormat::Png), 0.5, 0.002),
        (float(0.501), 0.5, 0.002),
        (float(-0.002), 0.0, -0.002),
        (float(0.2515), 0.25, 0.002),
    ] {
        directory.write("map", map);
        let keys = format!(
            "kind = 'flow'\nflow = 'map'\nflow_axes = 'left-down'\nspeed = 0.5\nstrength = 100\nflow_midpoint = {midpoint}"
        );
        let expected = TestImage::from_fn(96, 96, |uv| main.sample(uv + dvec2(drag, drag) * 100.0 * 0.5));
        render_image_file(&directory, &encode_image(main.to_rgba_image(), ImageFormat::Png), &keys, 96)
            .assert_close_to(&expected, &keys);
    }
}

#[test]
fn compressed_data_keeps_its_mips_and_shows_without_device_support() {
    let (directory, keys) = (TestDirectory::new(), "kind = 'texture'");
    let halves = |uv: glam::DVec2| if uv.y > 0.5 { DVec4::X } else { DVec4::Y };
    let expected = TestImage::from_fn(16, 16, halves);
    render_image_file(&directory, &create_bc1_dds(), keys, 16).assert_close_to(&expected, "the first level");
    render_image_file(&directory, &create_bc1_dds(), keys, 4)
        .assert_close_to(&TestImage::from_fn(4, 4, |_| DVec4::Z), "the file's own mips");

    let (mut fixture, pixels) = (
        RendererFixture::new(false, (16, 16), Format::R8G8B8A8_UNORM),
        read_image(&Source::new(directory.path("main"))).unwrap(),
    );
    let texture = fixture.renderer.add_texture(&TextureDesc::data("bc1", &pixels)).unwrap();
    let material = fixture.renderer.add_material("bc1", Texture {}, &[(Slot::Main, texture)]).unwrap();
    fixture.renderer.add_object(fixture.quad, material, Mat4::IDENTITY).unwrap();
    fixture.render_image(0.0).assert_close_to(&expected, "a host without BC");
}

#[test]
fn colours_are_the_same_within_and_beyond_the_budget_of_widened_textures() {
    const SIZE: (usize, usize) = (64, 64);
    let mut fixture = RendererFixture::new(true, SIZE, Format::R8G8B8A8_SRGB);
    let black =
        |width, height| Pixels::rgba8(width, height, &vec![0; (4 * width * height) as usize]).unwrap();
    let expected = TestImage::white_noise(3, SIZE.0).map(|color| color.with_w(1.0)).quantize();
    // A software device widens the first texture, and 8 Mi texels in all.
    for filler_size in [[4096, 2047], [1, 1]] {
        let renderer = &mut fixture.renderer;
        let texture = renderer.add_texture(&TextureDesc::color("noise", &black(64, 64))).unwrap();
        renderer.add_texture(&TextureDesc::color("filler", &black(filler_size[0], filler_size[1]))).unwrap();
        renderer.update_texture(texture, [0, 0], &expected.to_pixels()).unwrap();
        let deep_pixels = Pixels::new(1, 1, Texels::U16(vec![[0; 4]])).unwrap();
        assert!(renderer.update_texture(texture, [0, 0], &deep_pixels).is_err());
        let material = renderer.add_material("noise", Texture {}, &[(Slot::Main, texture)]).unwrap();
        let object = renderer.add_object(fixture.quad, material, Mat4::IDENTITY).unwrap();
        fixture.render_image(0.0).assert_close_to(&expected, &format!("before a filler of {filler_size:?}"));
        fixture.renderer.remove_object(object).unwrap();
    }
}
