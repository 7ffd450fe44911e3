//! Reading back the autocorrelation table of the steady cross-fade.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use std::assert_matches;

use ash::vk;
use flowmat::material::River;
use flowmat::mesh::Primitive;
use flowmat::renderer::{Features, RendererDesc, SteadyTable, TextureDesc};
use flowmat::{Error, Renderer};
use glam::{DVec4, Mat4, dvec2};

use crate::gpu::host::{Host, IN_FLIGHT};
use crate::support::river_reference::compute_autocorrelation;
use crate::support::test_image::TestImage;

fn read_table(image: &TestImage, anisotropy: f32) -> SteadyTable {
    let mut host = Host::with(vk::PhysicalDeviceFeatures::default().sampler_anisotropy(anisotropy > 1.0));
    let desc = RendererDesc { features: Features { anisotropy, ..Features::default() }, ..host.desc(false) };
    let mut renderer = unsafe { Renderer::new(&desc) }.unwrap();
    let texture = renderer.add_texture(&TextureDesc::color("main", &image.to_pixels())).unwrap();
    assert_matches!(renderer.take_steady_table(texture), Err(Error::Invalid(_)));

    renderer.request_steady_table(texture).unwrap();
    for _ in 0..=IN_FLIGHT {
        assert_matches!(renderer.take_steady_table(texture), Ok(None));
        host.frame(0.0, |_, commands, frame| unsafe { renderer.prepare(commands, frame, &[]) }).unwrap();
    }
    let table = renderer.take_steady_table(texture).unwrap().unwrap();
    assert_matches!(renderer.take_steady_table(texture), Err(Error::Invalid(_)));
    host.wait_idle();
    table
}

/// A smooth grey image whose autocorrelation differs between the two diagonals.
fn create_grey_image() -> TestImage {
    TestImage::waves(3, 0.45).map(|texel| DVec4::splat(texel.x).with_w(1.0))
}

#[test]
fn every_cell_of_the_first_slice_matches_the_autocorrelation() {
    let image = create_grey_image();
    let table = read_table(&image, 1.0);
    assert_eq!(table.pixels.size(), SteadyTable::SIZE);
    assert!(table.statistics.near_mean.as_dvec4().abs_diff_eq(image.compute_mean(), 0.003));
    assert!((f64::from(table.statistics.variance).sqrt() / image.contrast() - 1.0).abs() < 0.03);

    for row in 0..25 {
        for column in 0..49 {
            let root = dvec2(f64::from(column) - 24.0, row.into()) / 24.0;
            let expected = compute_autocorrelation(&image, 0.5 * root * root.abs());
            let actual =
                2.0 * f64::from(table.pixels.at([column, SteadyTable::SIZE.y - 1 - row].into()).x) - 1.0;
            assert!(
                (actual - expected).abs() < 0.03,
                "cell {column}, {row}: {actual} differs from {expected}"
            );
        }
    }
}

/// A software device takes many seconds over anisotropic fetches, and they are less exact.
#[test]
fn the_table_is_computed_without_anisotropic_filtering() {
    let image = TestImage::white_noise(1, 64);
    assert!(read_table(&image, 16.0).pixels == read_table(&image, 1.0).pixels);
}

#[test]
fn a_river_seen_head_on_looks_the_same_with_anisotropy() {
    let [isotropic, anisotropic] = [1.0, 16.0].map(|anisotropy| {
        let mut host = Host::with(vk::PhysicalDeviceFeatures::default().sampler_anisotropy(true));
        let canvas = host.create_canvas((128, 128), vk::Format::R8G8B8A8_SRGB);
        let desc =
            RendererDesc { features: Features { anisotropy, ..Features::default() }, ..host.desc(true) };
        let mut renderer = unsafe { Renderer::new(&desc) }.unwrap();
        let material = renderer.add_material("river", River::default(), &[]).unwrap();
        let quad = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
        renderer.add_object(quad, material, Mat4::IDENTITY).unwrap();
        let view = canvas.add_flat_view(&mut renderer);
        host.draw_frame(&mut renderer, canvas, view, 1.0).unwrap();
        host.read(canvas.color, 0)
    });
    // The filters differ, so only the means of blocks are compared.
    let (mean_error, _) = anisotropic.downsample(16).difference(&isotropic.downsample(16));
    assert!(isotropic.contrast() > 0.005 && mean_error < 4.0, "the mean error is {mean_error} codes");
}
