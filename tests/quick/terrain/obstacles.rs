//! Meshes as obstacles and as terrain.

use flowmat::glam::{Mat4, Quat, Vec2, Vec3};
use flowmat::mesh::{Mesh, Primitive};
use flowmat::terrain::{Drainage, Heightfield, TerrainSettings, add_obstacles};
use proptest::prelude::*;

use super::fixtures::{assert_close, create_terrain, import_file, sample_field};
use crate::support::property::create_config;

fn create_transform(center: [f32; 3], size: [f32; 3], angle: f32) -> Mat4 {
    Mat4::from_scale_rotation_translation(size.into(), Quat::from_rotation_y(angle), center.into())
}

fn add_to_plain(primitive: Primitive, transforms: &[Mat4]) -> Heightfield {
    let mesh = Mesh::from(primitive);
    let obstacles: Vec<(&Mesh, Mat4)> = transforms.iter().map(|&transform| (&mesh, transform)).collect();
    add_obstacles(&create_terrain([41, 31], 0.5, |_| 0.0), &obstacles).unwrap()
}

#[test]
fn water_passes_under_a_bridge_but_not_through_its_pier() {
    let deck = create_transform([0.0, 2.0, 0.0], [3.2, 0.5, 30.0], 0.0);
    let pier = create_transform([0.0, 0.5, 0.0], [2.2, 2.5, 2.2], 0.0);
    let terrain = add_to_plain(Primitive::Cube, &[deck, pier]);
    let expected =
        sample_field(terrain.grid(), |position| if position.abs().max_element() < 1.1 { 2.25 } else { 0.0 });
    assert_close(terrain.heights(), &expected, 1e-5);
}

#[test]
fn water_passes_under_a_one_sided_deck_but_not_through_a_rock_without_an_underside() {
    let bed = create_terrain([41, 31], 0.5, |position| if position.y.abs() > 6.0 { 3.0 } else { 0.0 });
    let sphere = Mesh::from(Primitive::Sphere);
    let is_upper = |triangle: &[u32; 3]| {
        triangle.iter().all(|&index| sphere.vertices()[index as usize].position.y > -1e-4)
    };
    let dome_triangles = sphere.triangles().iter().copied().filter(is_upper).collect();
    let dome = Mesh::new(sphere.vertices().to_vec(), dome_triangles).unwrap();
    let dome = (&dome, create_transform([0.0, -0.1, 0.0], [4.0; 3], 0.0));
    let expected = add_obstacles(&bed, &[dome]).unwrap();
    assert_close(&[expected.sample_height(Vec2::ZERO).unwrap()], &[1.9], 0.02);
    for side in [1.0, -1.0] {
        let deck =
            create_transform([0.0, 3.0, 0.0], [7.2, 1.0, 14.2], 0.0) * Mat4::from_rotation_x(f32::acos(side));
        let terrain = add_obstacles(&bed, &[(&Mesh::from(Primitive::Plane), deck), dome]).unwrap();
        assert_close(terrain.heights(), expected.heights(), 1e-4);
    }
}

#[test]
fn mesh_terrain_leaves_out_a_one_sided_deck() {
    let ground = "v -4 0 -4\nv 4 0 -4\nv 4 0 4\nv -4 0 4\nf 1 4 3 2\n";
    let deck = "v -1 2 -4\nv 1 2 -4\nv 1 2 4\nv -1 2 4\nf 5 8 7 6\n";
    let settings = TerrainSettings { resolution: Some([8, 8].into()), ..TerrainSettings::default() };
    let terrain = import_file("bridge.obj", format!("{ground}{deck}"), settings).unwrap().heightfield;
    assert_eq!(terrain.height_range(), [0.0, 0.0]);
}

#[test]
fn boulder_is_solid_under_its_overhang() {
    let terrain = add_to_plain(Primitive::Sphere, &[create_transform([0.0, 1.5, 0.0], [4.0; 3], 0.0)]);
    assert_close(
        &[terrain.sample_height(Vec2::new(1.5, 0.0)).unwrap()],
        &[1.5 + (4.0_f32 - 2.25).sqrt()],
        0.05,
    );
}

#[test]
fn mesh_terrain_keeps_its_coordinates() {
    let ramp = "v 0 0 -4\nv 8 2 -4\nv 8 2 4\nv 0 0 4\nf 1 4 3 2\n";
    let settings = TerrainSettings { resolution: Some([16, 8].into()), ..TerrainSettings::default() };
    let terrain = import_file("ramp.obj", ramp, settings).unwrap().heightfield;
    assert_eq!(terrain.cell_size(), Vec2::ONE);
    let expected =
        sample_field(terrain.grid(), |position| if position.x < 0.0 { f32::NAN } else { position.x / 4.0 });
    assert_close(terrain.heights(), &expected, 1e-6);
}

proptest! {
    #![proptest_config(create_config(32))]

    #[test]
    fn box_raises_the_cells_inside_it(angle in 0.0..6.3_f32, x in -12.0..12.0_f32, mirror in prop::sample::select(vec![-1.0, 1.0])) {
        let transform = create_transform([x, 0.0, 1.0], [4.0 * mirror, 6.0, 7.0], angle);
        let terrain = add_to_plain(Primitive::Cube, &[transform]);
        let distances = sample_field(terrain.grid(), |position| {
            transform.inverse().transform_point3(Vec3::new(position.x, 0.0, position.y)).abs().max_element() - 0.5
        });
        for (distance, height) in distances.into_iter().zip(terrain.heights()) {
            if distance.abs() > 1e-3 {
                assert_close(&[*height], &[if distance < 0.0 { 3.0 } else { 0.0 }], 1e-4);
            }
        }
    }

    #[test]
    fn thin_wall_is_watertight(angle in -0.7..0.7_f32, x in -1.0..1.0_f32, thickness in 0.01..0.6_f32) {
        let terrain = add_to_plain(Primitive::Cube, &[create_transform([x, 0.0, 0.0], [thickness, 4.0, 60.0], angle)]);
        let drainage = Drainage::new(&terrain, |index| index == 0);
        assert_close(&[drainage.levels()[40]], &[2.0], 1e-4);
    }
}
