//! The renderer on a GPU with no more than Vulkan 1.1 requires. On lavapipe, this also runs the paths
//! that real GPUs take: staged textures with blitted mips, and tiles from a compute shader.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use std::assert_matches;

use ash::vk::{self, Format};
use flowmat::Error;
use flowmat::material::{Pixels, Texture};
use flowmat::mesh::Primitive;
use flowmat::renderer::*;
use glam::{Mat4, Vec3};

use crate::gpu::api_scenario::{ApiScenario, FaultMode};
use crate::gpu::shim::{DeviceProfile, Shim};

#[test]
fn every_feature_stays_within_its_limits_and_gives_the_same_images() {
    let [minimum, native] = [DeviceProfile::MinimumLimits, DeviceProfile::Native].map(|profile| {
        let mut shim = Shim::new(profile);
        let resources = ApiScenario::create_resources(&mut shim);
        ApiScenario::run(&mut shim, &resources, FaultMode::StopAtFirst).unwrap()
    });
    assert_eq!(minimum.tile, Some(vk::ImageUsageFlags::STORAGE));
    for (index, (actual, expected)) in minimum.images.iter().zip(&native.images).enumerate() {
        assert!(expected.contrast() > 0.005);
        actual.assert_close_to(expected, &format!("image {index}"));
    }
}

#[test]
fn each_limit_can_be_reached_and_what_is_beyond_it_is_refused() {
    let mut shim = Shim::new(DeviceProfile::MinimumLimits);
    let (canvas, mut renderer) =
        (shim.host.create_canvas((8, 8), Format::R8G8B8A8_SRGB), shim.renderer().unwrap());
    let mut add_row = |width: u32| {
        let pixels = Pixels::rgba8(width, 1, &vec![0; 4 * width as usize]).unwrap();
        renderer.add_texture(&TextureDesc::data("row", &pixels))
    };
    assert!(add_row(4096).is_ok() && matches!(add_row(4097), Err(Error::Unsupported(_))));
    let floats = shim.host.create_image((1, 1), 1, Format::R32G32B32A32_SFLOAT, Default::default());
    let host_texture = unsafe { renderer.add_host_texture(&HostTexture::new(floats.view, floats.format)) };
    assert_matches!(host_texture, Err(Error::Unsupported(_)));
    let twice = TargetDesc { samples: vk::SampleCountFlags::TYPE_2, ..canvas.target() };
    assert_matches!(unsafe { renderer.add_target(twice) }, Err(Error::Unsupported(_)));

    // More materials than there may be allocations or samplers, and all the objects that a buffer can hold.
    let materials = Vec::from_iter((0..4100).map(|_| renderer.add_material("", Texture {}, &[]).unwrap()));
    let quad = renderer.add_mesh("quad", &Primitive::Quad.into()).unwrap();
    let unseen = Mat4::from_translation(Vec3::X * 9.0);
    let added = Vec::from_iter(std::iter::from_fn(|| renderer.add_object(quad, materials[0], unseen).ok()));
    assert_eq!(added.len(), (1 << 27) / 48 - 1);
    renderer.set_transform(added[added.len() - 1], Mat4::IDENTITY).unwrap();
    let view = canvas.add_flat_view(&mut renderer);
    assert_eq!(shim.host.draw_frame(&mut renderer, canvas, view, 0.0).unwrap(), 1);
    assert!(shim.host.read(canvas.color, 0).texels.iter().all(|texel| texel.min_element() == 1.0));
}

#[test]
fn every_feature_passes_validation_on_a_vulkan_1_0_instance() {
    let mut shim = Shim::new(DeviceProfile::Vulkan10Instance);
    let resources = ApiScenario::create_resources(&mut shim);
    let output = ApiScenario::run(&mut shim, &resources, FaultMode::StopAtFirst).unwrap();
    assert!(output.images.iter().all(|image| image.contrast() > 0.005));
}
