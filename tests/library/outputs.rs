//! Rendering materials into the host's images.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use ash::vk::{Format, ImageUsageFlags as Usage};
use flowmat::renderer::{Encoding, MaterialId, Method, OutputDesc};
use glam::{DVec2, DVec4, Vec4Swizzles, dvec2};

use crate::gpu::fixture::RendererFixture;
use crate::gpu::host::{Image, add_layer};
use crate::support::reference::{Layer, encode};
use crate::support::test_image::TestImage;

const SIZE: (usize, usize) = (180, 132);

/// Fills a new image by each method, twice over so that the barriers between frames count.
pub fn fill_both_ways(
    fixture: &mut RendererFixture,
    material: MaterialId,
    format: Format,
    encoding: Encoding,
    time: f64,
) -> [Image; 2] {
    let made = [(Method::Fragment, Usage::COLOR_ATTACHMENT), (Method::Compute, Usage::STORAGE)].map(
        |(method, usage)| {
            let image = fixture.host.create_image(SIZE, 3, format, usage);
            let desc = OutputDesc {
                name: "out",
                image: image.image,
                format,
                size: image.extent,
                mip_levels: 3,
                encoding,
                method,
            };
            (image, unsafe { fixture.renderer.add_output(&desc) }.unwrap())
        },
    );
    for time in [0.0, time] {
        fixture.host.frame(time, |_, commands, frame| unsafe {
            fixture.renderer.prepare(commands, frame, &[]).unwrap();
            fixture.renderer.fill(commands, &made.map(|(_, output)| (output, material))).unwrap();
        });
    }
    made.map(|(image, output)| fixture.renderer.remove_output(output).map(|()| image).unwrap())
}

#[test]
fn fragment_and_compute_fills_match_the_reference_in_all_four_channels() {
    let mut fixture = RendererFixture::new(true, (8, 8), Format::R8G8B8A8_SRGB);
    let placed = Layer { tiling: dvec2(1.0, -0.5), offset: dvec2(0.2, 0.3), ..Layer::water(2, 0.3) };
    for layer in [Layer::flow(1), placed] {
        let material = add_layer(&mut fixture.renderer, &layer);
        for (format, encoding) in
            [(Format::R8G8B8A8_UNORM, Encoding::Encoded), (Format::R16G16B16A16_SFLOAT, Encoding::Linear)]
        {
            let stored =
                |c: DVec4| if encoding == Encoding::Linear { c } else { encode(c.xyz()).extend(c.w) };
            for image in fill_both_ways(&mut fixture, material, format, encoding, 2.7) {
                for level in [0, 1] {
                    let actual = fixture.host.read(image, level);
                    let expected =
                        TestImage::from_fn(actual.width, actual.height, layer.shader(2.7, true)).map(stored);
                    actual.assert_close_to(&expected, &format!("{format:?}, level {level}"));
                    actual.map(|c| c.wwww()).assert_close_to(&expected.map(|c| c.wwww()), "alpha");
                }
            }
        }
    }
}

#[test]
fn fragment_and_compute_agree_where_mips_take_over() {
    let mut fixture = RendererFixture::gamma();
    let material = add_layer(
        &mut fixture.renderer,
        &Layer { main: TestImage::white_noise(1, 256), tiling: DVec2::splat(2.3), ..Layer::flow(1) },
    );
    let images = fill_both_ways(&mut fixture, material, Format::R8G8B8A8_UNORM, Encoding::Encoded, 7.0);
    let [fragment, compute] = images.map(|image| fixture.host.read(image, 0));
    assert!(fragment.contrast() < 0.1, "no mips were used");
    compute.assert_close_to(&fragment, "minified");
}
