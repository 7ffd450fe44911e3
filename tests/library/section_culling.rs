//! Large meshes, of which only the triangles that can reach the viewport are drawn.

use flowmat::material::{Environment, Material, River, Slot};
use flowmat::mesh::{Mesh, Primitive, Vertex};
use flowmat::renderer::ObjectId;
use glam::{Mat4, Quat, Vec3, vec2, vec3};

use crate::gpu::lit_scene::{LitScene, create_level_transform, create_plain_river, create_transform};
use crate::support::test_image::TestImage;

const COLUMN_COUNT: u32 = 8;
const ROW_COUNT: u32 = 160;

/// A strip of 4 by 40 along z, which falls by 4. `is_shuffled` spreads every section over all of it.
fn create_strip(is_shuffled: bool) -> Mesh {
    let mut vertices = vec![];
    let mut triangles = vec![];
    for row in 0..=ROW_COUNT {
        for column in 0..=COLUMN_COUNT {
            let uv = vec2(column as f32 / COLUMN_COUNT as f32, row as f32 / ROW_COUNT as f32);
            let position = vec3(4.0 * uv.x - 2.0, 2.0 - 4.0 * uv.y, 20.0 - 40.0 * uv.y);
            let index = vertices.len() as u32;
            let next_row_index = index + COLUMN_COUNT + 1;
            vertices.push(Vertex { position, normal: Vec3::Y, uv: uv * vec2(0.1, 1.0) });
            if row < ROW_COUNT && column < COLUMN_COUNT {
                triangles.push([index, index + 1, next_row_index]);
                triangles.push([next_row_index, index + 1, next_row_index + 1]);
            }
        }
    }
    if is_shuffled {
        fastrand::Rng::with_seed(1).shuffle(&mut triangles);
    }
    Mesh::new(vertices, triangles).unwrap()
}

/// Returns the scene with the strip's object. `rotation` applies to the whole scene.
fn create_scene(is_shuffled: bool, rotation: Quat) -> (LitScene, ObjectId) {
    let mut scene = LitScene::new();
    scene.set_environment(Environment { up: rotation * Vec3::Y, ..Environment::default() });
    let transform = Mat4::from_quat(rotation);
    scene.add_solid(Primitive::Plane, [200, 160, 90], transform * create_level_transform(-4.0));
    let mut river = Material::from(River { wave_height: 0.4, wet_height: 0.2, ..create_plain_river() });
    river.surface.double_sided = true;
    let flow_map = TestImage::solid([128, 250, 0, 255]);
    let (_, object) =
        scene.add_object(create_strip(is_shuffled), river, &[(Slot::Flow, &flow_map)], transform);
    (scene, object)
}

#[test]
fn culled_sections_leave_the_image_unchanged_from_any_camera() {
    let mut generator = fastrand::Rng::with_seed(7);
    let mut create_point =
        |extent: Vec3| (2.0 * vec3(generator.f32(), generator.f32(), generator.f32()) - 1.0) * extent;
    for rotation in [Quat::IDENTITY, Quat::from_rotation_x(1.1)] {
        let mut scenes = [false, true].map(|is_shuffled| create_scene(is_shuffled, rotation));
        for _ in 0..12 {
            // About half of these are under the water.
            let position = rotation * create_point(vec3(2.5, 3.0, 18.0));
            let target = position + create_point(Vec3::ONE);
            let offset = Mat4::from_translation(create_point(vec3(1.0, 1.0, 8.0)));
            // The second frame moves only the object.
            for transform in [Mat4::from_quat(rotation), Mat4::from_quat(rotation) * offset] {
                let [actual, expected] = scenes.each_mut().map(|(scene, object)| {
                    scene.set_camera(position, target, 40.0);
                    scene.fixture.renderer.set_transform(*object, transform).unwrap();
                    scene.render()
                });
                actual.assert_close_to(&expected, &format!("from {position} to {target}, under {transform}"));
            }
        }
    }
}

#[test]
fn a_stage_without_any_section_in_view_is_not_drawn() {
    let (mut scene, object) = create_scene(false, Quat::IDENTITY);
    let count_draws = |scene: &mut LitScene, position: [f32; 3], direction: Vec3| {
        scene.set_camera(position, Vec3::from(position) + direction, 40.0);
        scene.render();
        scene.fixture.draw_frame(0.3)
    };
    // The bed, then the volume, the banks, and the back and the front faces. Both cameras are within the mesh's bounds.
    assert_eq!(count_draws(&mut scene, [0.0, 0.0, 15.0], Vec3::NEG_Z), 5);
    assert_eq!(count_draws(&mut scene, [0.0, 0.0, -15.0], Vec3::Z), 4);
    // Only the bed's bounding sphere is in view.
    assert_eq!(count_draws(&mut scene, [10.0, 0.0, 0.0], Vec3::X), 1);
    scene.fixture.renderer.set_transform(object, create_transform([20.0, 0.0, 0.0], Vec3::ONE)).unwrap();
    assert_eq!(scene.fixture.draw_frame(0.3), 4);
}
