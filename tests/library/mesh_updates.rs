//! Meshes whose geometry is replaced while objects use them.
#![allow(clippy::undocumented_unsafe_blocks, reason = "the validation layer checks every call")]

use std::assert_matches;

use ash::vk::{self, Format};
use flowmat::Error;
use flowmat::mesh::{Mesh, Primitive, Vertex};
use flowmat::renderer::{Attribute, ExtraAttributes, HostMesh, Queues};
use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::gpu::fixture::RendererFixture;
use crate::support::directory::SIZE;
use crate::support::reference::{self, Layer};
use crate::support::test_image::TestImage;

fn create_quad(offset: Vec3) -> Mesh {
    let quad = Mesh::from(Primitive::Quad);
    let vertices =
        quad.vertices().iter().map(|vertex| Vertex { position: vertex.position + offset, ..*vertex });
    Mesh::new(vertices.collect(), quad.triangles().to_vec()).unwrap()
}

#[track_caller]
fn assert_shows_layer(actual: &TestImage, description: &str) {
    actual.assert_close_to(&reference::render(&[Layer::flow(1)], SIZE, 2.0, false), description);
}

/// Returns the unit quad without indices, in a host buffer whose layout differs from the renderer's own.
fn create_host_quad(fixture: &mut RendererFixture) -> HostMesh {
    let quad = Mesh::from(Primitive::Quad);
    let mut floats = vec![];
    for &index in quad.triangles().as_flattened() {
        let vertex = quad.vertices()[index as usize];
        floats.extend(vertex.uv.to_array());
        floats.extend(vertex.position.to_array());
    }
    let (buffer, _) = fixture.host.buffer(bytemuck::cast_slice(&floats), vk::BufferUsageFlags::VERTEX_BUFFER);
    HostMesh {
        positions: Attribute { buffer, offset: 8, stride: 20, format: Format::R32G32B32_SFLOAT },
        uvs: Attribute { buffer, offset: 0, stride: 20, format: Format::R32G32_SFLOAT },
        count: 6,
        ..HostMesh::default()
    }
}

#[test]
fn an_update_changes_the_geometry_and_the_culling_bounds_of_visible_and_hidden_objects() {
    let mut fixture = RendererFixture::gamma();
    let (_, object) = fixture.add(&Layer::flow(1));
    let outside = create_quad(Vec3::X * 9.0);
    let inside = create_quad(Vec3::ZERO)
        .with_colors(vec![Vec4::X; 4])
        .unwrap()
        .with_second_uvs(vec![Vec2::ONE; 4])
        .unwrap();
    assert_eq!(fixture.draw_frame(2.0), 1);

    fixture.renderer.update_mesh(fixture.quad, &outside).unwrap();
    assert_eq!(fixture.draw_frame(2.0), 0);
    // Of several updates in one frame, the last counts.
    fixture.renderer.update_mesh(fixture.quad, &Primitive::Sphere.into()).unwrap();
    fixture.renderer.update_mesh(fixture.quad, &inside).unwrap();
    assert_shows_layer(&fixture.render_image(2.0), "moved back into view");

    fixture.renderer.set_visible(object, false).unwrap();
    fixture.renderer.update_mesh(fixture.quad, &outside).unwrap();
    fixture.draw_frame(2.0);
    fixture.renderer.set_visible(object, true).unwrap();
    assert_eq!(fixture.draw_frame(2.0), 0);
}

#[test]
fn an_update_waits_for_the_next_prepare_and_then_reaches_every_view_of_the_frame() {
    let mut fixture = RendererFixture::gamma();
    fixture.add(&Layer::flow(1));
    let host_quad = create_host_quad(&mut fixture);
    let RendererFixture { renderer, host, canvas, view, quad } = &mut fixture;

    host.frame(2.0, |device, commands, frame| unsafe {
        renderer.prepare(commands, frame, &[*view]).unwrap();
        renderer.update_mesh(*quad, &create_quad(Vec3::X * 9.0)).unwrap();
        canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::All)).unwrap();
    });
    assert_shows_layer(&host.read(canvas.color, 0), "before the next prepare");

    host.frame(2.0, |device, commands, frame| unsafe {
        renderer.prepare(commands, frame, &[*view]).unwrap();
        let extra = ExtraAttributes { second_uvs: Some(host_quad.uvs), colors: None };
        renderer.update_host_mesh(*quad, &host_quad, &extra).unwrap();
        renderer.prepare(commands, frame, &[]).unwrap();
        canvas.pass(device, commands, || renderer.draw(commands, view.target, Queues::All)).unwrap();
    });
    assert_shows_layer(&host.read(canvas.color, 0), "with another vertex layout");
}

#[test]
fn updates_in_every_frame_keep_memory_bounded() {
    let mut fixture = RendererFixture::gamma();
    fixture.add(&Layer::flow(1));
    let sphere = Mesh::from(Primitive::Sphere);
    let mut run_frames = || {
        for _ in 0..24 {
            fixture.renderer.update_mesh(fixture.quad, &sphere).unwrap();
            fixture.draw_frame(0.0);
        }
        fixture.renderer.memory().used
    };
    let warm_use = run_frames();
    // Staging memory fluctuates, but a leak would add 24 copies of the mesh.
    assert!(run_frames() < warm_use + 8 * size_of_val(sphere.vertices()) as u64);
}

#[test]
fn an_invalid_update_is_refused_and_changes_nothing() {
    let mut fixture = RendererFixture::gamma();
    fixture.add(&Layer::flow(1));
    let host_quad = create_host_quad(&mut fixture);
    let renderer = &mut fixture.renderer;
    let extra = ExtraAttributes { colors: Some(Attribute { stride: 0, ..host_quad.uvs }), second_uvs: None };
    let result = unsafe { renderer.update_host_mesh(fixture.quad, &host_quad, &extra) };
    assert_matches!(result, Err(Error::Invalid(message)) if message.contains("`colors` is 0"));

    let removed = renderer.add_mesh("removed", &Primitive::Quad.into()).unwrap();
    let object = renderer.add_object(removed, Default::default(), Mat4::IDENTITY);
    assert_matches!(object, Err(Error::Stale("material")));
    renderer.update_mesh(removed, &Primitive::Cube.into()).unwrap();
    renderer.remove_mesh(removed).unwrap();
    assert_matches!(renderer.update_mesh(removed, &Primitive::Cube.into()), Err(Error::Stale("mesh")));
    assert_shows_layer(&fixture.render_image(2.0), "after the refusals");
}

#[test]
fn an_attribute_needs_one_finite_value_for_each_vertex() {
    let too_few = create_quad(Vec3::ZERO).with_colors(vec![Vec4::ONE; 3]).unwrap_err();
    assert!(too_few.to_string().contains("3 entries; expected 4"), "{too_few}");
    let not_finite = create_quad(Vec3::ZERO)
        .with_second_uvs(vec![Vec2::ONE, Vec2::ONE, Vec2::NAN, Vec2::ONE])
        .unwrap_err();
    assert!(not_finite.to_string().contains("vertex 2 has NaN"), "{not_finite}");
}
