//! The river's coarse fragment shading rate. The shim reports each rate, and the device shades at the full one.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use ash::vk::Format;
use flowmat::material::{Blend, Flow, Material, River, Slot};
use flowmat::mesh::Primitive;
use flowmat::renderer::{Backdrop, Queues, TextureDesc};
use glam::Vec3;
use glam::camera::rh::proj::vulkan::perspective;
use glam::camera::rh::view::look_at_mat4;

use crate::gpu::lit_scene::{SIDE, create_level_transform, create_transform};
use crate::gpu::shim::{DeviceProfile, Shim};
use crate::support::test_image::TestImage;

/// Draws water of `material` before a box, into the last corner of a viewport of `viewport_size`. Returns the image
/// and the fragment sizes that were set.
fn render_water(
    profile: DeviceProfile,
    material: Material,
    viewport_size: [f32; 2],
) -> (TestImage, Vec<[u32; 2]>) {
    let mut shim = Shim::new(profile);
    let [opaque_canvas, canvas] =
        [(); 2].map(|()| shim.host.create_canvas((SIDE, SIDE), Format::R16G16B16A16_SFLOAT));
    let mut renderer = shim.renderer().unwrap();
    let mut view = canvas.add_flat_view(&mut renderer);
    view.view = look_at_mat4(Vec3::new(0.0, 1.0, 4.0), Vec3::ZERO, Vec3::Y);
    view.projection = perspective(0.7, 1.0, 0.1, 100.0);
    [view.viewport.width, view.viewport.height] = viewport_size;
    [view.viewport.x, view.viewport.y] = viewport_size.map(|side| SIDE as f32 - side);
    let backdrop = Backdrop::new(opaque_canvas.color.view, opaque_canvas.depth.view);
    unsafe { renderer.set_backdrop(view.target, Some(backdrop)) }.unwrap();

    let texture =
        renderer.add_texture(&TextureDesc::data("waves", &TestImage::waves(1, 0.4).to_pixels())).unwrap();
    let box_transform = create_transform([0.0, 0.0, -1.0], [1.0, 2.0, 1.0]);
    for (mesh, material, transform) in [
        (Primitive::Cube, Flow::default().into(), box_transform),
        (Primitive::Plane, material, create_level_transform(0.0)),
    ] {
        let mesh = renderer.add_mesh("mesh", &mesh.into()).unwrap();
        let material = renderer.add_material("material", material, &[(Slot::Flow, texture)]).unwrap();
        renderer.add_object(mesh, material, transform).unwrap();
    }
    let result = shim.host.frame(0.3, |device, commands, frame| unsafe {
        renderer.prepare(commands, frame, &[view])?;
        opaque_canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::Opaque))?;
        canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::All))
    });
    result.unwrap();
    (shim.host.read(canvas.color, 0), Shim::take_fragment_sizes())
}

fn create_river() -> Material {
    let mut material = Material::from(River { clarity: 1.0, scene_reflection: 1.0, ..River::default() });
    material.surface.double_sided = true;
    material
}

#[test]
fn only_the_surface_of_opaque_water_in_a_large_viewport_is_coarse() {
    const LARGE: [f32; 2] = [3840.0, 2160.0];
    let mut blended_river = create_river();
    blended_river.surface.blend = Blend::Alpha;
    let cases: [(_, _, _, &[[u32; 2]]); _] = [
        (DeviceProfile::ShadingRate, create_river(), LARGE, &[[2, 1]]),
        (DeviceProfile::ShadingRate, create_river(), [2560.0, 1440.0], &[[1, 1]]),
        (DeviceProfile::ShadingRate, blended_river, LARGE, &[]),
        (DeviceProfile::ShadingRate, Flow::default().into(), LARGE, &[]),
        (DeviceProfile::Native, create_river(), LARGE, &[]),
    ];
    for (profile, material, viewport_size, expected) in cases {
        assert_eq!(
            render_water(profile, material, viewport_size).1,
            expected,
            "{profile:?}, {viewport_size:?}"
        );
    }
}

#[test]
fn at_the_full_rate_the_feature_leaves_the_image_unchanged() {
    let [actual, expected] = [DeviceProfile::ShadingRate, DeviceProfile::Native]
        .map(|profile| render_water(profile, create_river(), [SIDE as f32; 2]).0);
    assert!(expected.contrast() > 0.01);
    actual.assert_close_to(&expected, "with the feature");
}
