//! The CPU's velocities against the motion between two rendered frames.

use flowmat::material::{Current, Flow, FlowAxes, Material, Slot};
use flowmat::mesh::{Locator, Mesh, Primitive};
use flowmat::renderer::TextureDesc;
use glam::{DVec4, Mat4, Quat, Vec3, vec2, vec3};

use crate::gpu::fixture::RendererFixture;
use crate::support::motion::estimate_motion;
use crate::support::test_image::TestImage;

#[test]
fn the_velocity_is_the_one_that_the_image_shows() {
    let main = TestImage::white_noise(1, 48).to_pixels();
    let map = TestImage::from_fn(32, 32, |uv| {
        if uv.y % 1.0 > 0.5 { DVec4::new(0.9, 0.3, 0.0, 1.0) } else { DVec4::new(0.4, 0.0, 0.0, 1.0) }
    })
    .to_pixels();
    let transform = Mat4::from_scale_rotation_translation(
        vec3(-1.2, 0.0, 1.6),
        Quat::from_rotation_z(0.3) * Quat::from_rotation_x(1.571),
        Vec3::Z,
    );
    let plane = Mesh::from(Primitive::Plane);
    for &flow_axes in FlowAxes::ALL {
        let mut material = Material::from(Flow {
            speed: 2.0,
            strength: 0.2,
            flow_axes,
            main_tiling: vec2(1.0, 1.5),
            ..Flow::default()
        });
        (material.surface.tiling, material.surface.double_sided) = (vec2(1.5, 1.0), true);
        let mut fixture = RendererFixture::gamma();
        let renderer = &mut fixture.renderer;
        let textures = [(Slot::Main, &main), (Slot::Flow, &map)]
            .map(|(slot, pixels)| (slot, renderer.add_texture(&TextureDesc::data("", pixels)).unwrap()));
        let (mesh, id) = (
            renderer.add_mesh("plane", &plane).unwrap(),
            renderer.add_material("", material, &textures).unwrap(),
        );
        renderer.add_object(mesh, id, transform).unwrap();
        let (before, after) = (fixture.render_image(0.23), fixture.render_image(0.27));
        for point in [vec3(0.0, 0.3, 1.2), vec3(0.1, -0.3, 0.9)] {
            let measured =
                estimate_motion(&before, &after, point.truncate().as_dvec2() + 0.5).as_vec2() / 0.04;
            let predicted =
                Current::new(material, &map).at_point(&Locator::new(plane.clone()), transform, point);
            // A fifth of a pixel between the two frames.
            assert!(
                predicted.distance(measured.extend(0.0)) < 0.025,
                "{flow_axes:?}: predicted {predicted}, measured {measured}"
            );
        }
    }
}
