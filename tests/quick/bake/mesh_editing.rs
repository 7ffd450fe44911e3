//! Changing an existing map on the surface of its mesh.

use flowmat::bake::{BakeError, Baked, Cell, Mask, make_incompressible_on_mesh, reroute_on_mesh};
use flowmat::material::iter_coordinates;
use flowmat::mesh::Mesh;
use glam::{Vec2, vec2, vec3};

use super::meshes::{MAP_SIZE, create_patch, get_texel_index, ignore_progress};

/// The size in the world of the uv square, which is far from square.
const EXTENT: Vec2 = vec2(40.0, 16.0);
const UNIFORM_MOTION: Vec2 = vec2(0.3, 0.0);

fn create_plane() -> Mesh {
    create_patch([1, 1], |uv| (vec3(uv.x * EXTENT.x, 0.0, -uv.y * EXTENT.y), uv))
}

/// The world offsets of the texels from the middle of the plane.
fn iter_offsets() -> impl Iterator<Item = Vec2> {
    iter_coordinates(MAP_SIZE)
        .map(|texel| ((texel.as_vec2() + 0.5) / MAP_SIZE.as_vec2() - 0.5) * EXTENT * vec2(1.0, -1.0))
}

fn create_mask(get_cell: impl Fn(Vec2) -> Cell) -> Mask {
    let mut mask = Mask::new(MAP_SIZE, Cell::Water);
    for (cell, offset) in mask.cells_mut().iter_mut().zip(iter_offsets()) {
        *cell = get_cell(offset);
    }
    mask
}

fn create_field(get_motion: impl Fn(Vec2) -> Vec2) -> Baked {
    let motion = Vec::from_iter(iter_offsets().map(get_motion));
    Baked { size: MAP_SIZE, foam: vec![0.0; motion.len()], motion }
}

/// As a multiple of the velocity of `UNIFORM_MOTION`.
fn sample_velocity(field: &Baked, offset: Vec2) -> Vec2 {
    field.motion[get_texel_index(field, offset / EXTENT + 0.5)] * EXTENT / (UNIFORM_MOTION.x * EXTENT.x)
}

#[test]
fn a_rock_deflects_the_flow_as_a_dipole_in_world_space_and_its_removal_restores_it() {
    let water = create_mask(|_| Cell::Water);
    let rock = create_mask(|offset| if offset.length() < 1.5 { Cell::Land } else { Cell::Water });
    let mut field = create_field(|_| UNIFORM_MOTION);
    reroute_on_mesh(
        &create_plane(),
        &mut field.motion,
        Some(&mut field.foam),
        &water,
        &rock,
        &ignore_progress,
    )
    .unwrap();
    for step in 0..8 {
        let angle = std::f32::consts::TAU * step as f32 / 8.0;
        let actual = sample_velocity(&field, 2.5 * Vec2::from_angle(angle));
        let expected = Vec2::X - 0.36 * Vec2::from_angle(2.0 * angle);
        assert!(
            actual.distance(expected) < 0.1,
            "at angle {angle} the velocity is {actual}; expected {expected}"
        );
    }
    assert_eq!(sample_velocity(&field, Vec2::ZERO), Vec2::ZERO);
    assert!(field.foam.iter().any(|&foam| foam > 0.3));

    reroute_on_mesh(&create_plane(), &mut field.motion, None, &rock, &water, &ignore_progress).unwrap();
    for offset in [Vec2::ZERO, vec2(0.0, 2.5), vec2(-2.5, 0.0)] {
        let actual = sample_velocity(&field, offset);
        assert!(actual.distance(Vec2::X) < 0.2, "at {offset} the velocity is {actual}");
    }
}

#[test]
fn a_dam_is_refused_and_painted_ports_start_a_flow() {
    let water = create_mask(|_| Cell::Water);
    let dam = create_mask(|offset| if offset.x.abs() < 1.0 { Cell::Land } else { Cell::Water });
    let mut field = create_field(|_| UNIFORM_MOTION);
    let result = reroute_on_mesh(&create_plane(), &mut field.motion, None, &water, &dam, &ignore_progress);
    assert_eq!(result, Err(BakeError::Blocked.into()));
    assert_eq!(field, create_field(|_| UNIFORM_MOTION));

    let ports = create_mask(|offset| match offset.x {
        ..-18.0 => Cell::Outflow,
        18.0.. => Cell::Inflow,
        _ => Cell::Water,
    });
    let mut field = create_field(|_| Vec2::ZERO);
    reroute_on_mesh(&create_plane(), &mut field.motion, None, &water, &ports, &ignore_progress).unwrap();
    let actual = sample_velocity(&field, Vec2::ZERO);
    assert!(actual.x < -0.2 && actual.y.abs() < 0.01, "the velocity is {actual}");
}

#[test]
fn projection_removes_a_source_and_keeps_a_vortex() {
    let get_source = |offset: Vec2| 4.0 * offset * (-offset.length_squared() / 8.0).exp();
    let mut field = create_field(|offset| (get_source(offset) + get_source(offset).perp()) / EXTENT);
    make_incompressible_on_mesh(
        &create_plane(),
        &mut field.motion,
        &create_mask(|_| Cell::Water),
        &ignore_progress,
    )
    .unwrap();
    for offset in [vec2(2.0, 0.0), vec2(-1.0, 2.0), vec2(0.0, -3.0)] {
        let actual = sample_velocity(&field, offset) * UNIFORM_MOTION.x * EXTENT.x;
        let expected = get_source(offset).perp();
        assert!(actual.distance(expected) < 0.5, "at {offset} the velocity is {actual}; expected {expected}");
    }
}
