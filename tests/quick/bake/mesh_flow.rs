//! `bake_mesh` against closed forms, and on meshes that are awkward or broken.

use std::f32::consts::TAU;
use std::ops::ControlFlow;
use std::sync::Arc;

use flowmat::bake::{BakeError, MeshBakeError, MeshOptions, Port, bake_mesh, has_usable_uvs, unwrap_mesh};
use flowmat::material::{FlowAxes, Wrap};
use flowmat::mesh::{Mesh, Primitive, Vertex};
use glam::{UVec2, Vec2, Vec3, vec2, vec3};
use proptest::prelude::*;

use super::meshes::{
    BakedMesh, create_ideal_options, create_patch, create_pillar, create_strip, get_texel_index,
    ignore_progress, join_meshes, map_vertices,
};
use crate::support::property::create_config;

const SLOPE: f32 = 0.05;

fn create_sloped_strip() -> Mesh {
    create_strip(20.0, |x| -SLOPE * x)
}

fn get_downhill_direction() -> Vec3 {
    vec3(1.0, -SLOPE, 0.0).normalize()
}

#[test]
fn world_velocity_is_independent_of_each_islands_scale_rotation_and_mirroring() {
    let island = (0.3f32..1.0, 0.3f32..1.0, 0.0..TAU, any::<bool>());
    proptest!(create_config(8), |(islands in prop::array::uniform4(island), heading in 0.0..TAU)| {
        let rotation = glam::Quat::from_rotation_y(heading);
        let patches = Vec::from_iter(islands.iter().enumerate().map(|(index, &(width, height, angle, is_mirrored))| {
            let center = vec2(0.25 + 0.5 * (index % 2) as f32, 0.25 + 0.5 * (index / 2) as f32);
            let scale = 0.3 * vec2(if is_mirrored { -width } else { width }, height);
            create_patch([2, 2], |point| {
                let x = 5.0 * (index as f32 + point.x);
                let uv = center + Vec2::from_angle(angle).rotate((point - 0.5) * scale);
                (rotation * vec3(x, -SLOPE * x, 4.0 * point.y), uv)
            })
        }));
        let baked = BakedMesh::new(&join_meshes(&patches), &create_ideal_options()).unwrap();
        // The points next to the seams and the banks read the padding.
        for x in [0.01, 2.5, 4.99, 5.01, 9.99, 10.01, 14.99, 15.01, 19.99] {
            for z in [0.01, 2.0, 3.99] {
                baked.assert_velocity(rotation * vec3(x, -SLOPE * x, z), rotation * get_downhill_direction(), 0.02);
            }
        }
    });
}

#[test]
fn speed_on_a_cone_is_inversely_proportional_to_the_radius() {
    let get_position =
        |radius: f32, angle: f32| vec3(radius * angle.cos(), -0.3 * radius, radius * angle.sin());
    let cone = create_patch([192, 8], |uv| (get_position(1.0 + 3.0 * uv.y, TAU * uv.x), uv));
    let baked = BakedMesh::new(&cone, &create_ideal_options()).unwrap();
    let constant = 2.0 * baked.sample_velocity(get_position(2.0, 1.0)).length();
    for radius in [1.3, 2.0, 3.0, 3.8] {
        for angle in [0.05, 2.0, 4.0, 6.23] {
            let expected = get_position(1.0, angle).normalize() * constant / radius;
            baked.assert_velocity(get_position(radius, angle), expected, 0.06 * expected.length());
        }
    }
}

#[test]
fn flow_around_a_pillar_matches_the_dipole() {
    let plane = create_patch([1, 1], |uv| (vec3(20.0 * uv.x - 10.0, -0.01 * uv.x, 10.0 - 20.0 * uv.y), uv));
    let obstacles = vec![Arc::new(create_pillar(Vec3::ZERO, 1.5))];
    let baked = BakedMesh::new(&plane, &MeshOptions { obstacles, ..create_ideal_options() }).unwrap();
    for radius in [2.0, 3.0] {
        for step in 0..12 {
            let angle = TAU * step as f32 / 12.0;
            let point = radius * Vec2::from_angle(angle);
            let expected = Vec2::X - (1.5f32 / radius).powi(2) * Vec2::from_angle(2.0 * angle);
            baked.assert_velocity(vec3(point.x, 0.0, point.y), vec3(expected.x, 0.0, expected.y), 0.08);
        }
    }
    baked.assert_velocity(Vec3::ZERO, Vec3::ZERO, 0.0);
    assert!(baked.sample_flow(vec3(-1.8, 0.0, 0.6)).1 > 0.3, "no foam where the water meets the pillar");
}

#[test]
fn falling_water_gains_the_speed_of_its_head_and_foams_where_it_lands() {
    let options = MeshOptions { gravity: 9.81, ..create_ideal_options() };
    let slope = 0.3f32;
    let baked = BakedMesh::new(&create_strip(20.0, |x| -slope * x), &options).unwrap();
    let angle = slope.atan();
    let friction_length = baked.map.metrics.width / angle.cos();
    for x in [1.0, 4.0, 16.0] {
        let head = angle.sin() * friction_length * (1.0 - (-x / angle.cos() / friction_length).exp());
        let expected = vec3(angle.cos(), -angle.sin(), 0.0) * (1.0 + 2.0 * 9.81 * head).sqrt();
        baked.assert_velocity(vec3(x, -slope * x, 0.0), expected, 0.03 * expected.length());
    }

    // Level for 10, then a vertical fall of 5, then level for 25.
    let get_position = |distance: f32, z: f32| {
        let drop = (distance - 10.0).clamp(0.0, 5.0);
        vec3(distance - drop, -drop, z)
    };
    let waterfall = create_patch([8, 1], |uv| (get_position(40.0 * uv.x, 2.0 - 4.0 * uv.y), uv));
    let baked = BakedMesh::new(&waterfall, &options).unwrap();
    baked.assert_velocity(get_position(1.0, 1.9), Vec3::X, 0.02);
    baked.assert_velocity(get_position(39.0, 1.9), Vec3::X, 0.1);
    let free_fall_speed = (1.0 + 2.0 * 9.81 * 2.0f32).sqrt();
    baked.assert_velocity(get_position(12.0, 0.0), Vec3::NEG_Y * free_fall_speed, 0.08 * free_fall_speed);
    let [above, landing, downstream] =
        [8.0, 16.0, 38.0].map(|distance| baked.sample_flow(get_position(distance, 0.0)).1);
    assert!(above < 0.01 && landing > 0.95 && downstream < 0.1, "foam is {above}, {landing}, {downstream}");
}

#[test]
fn a_spring_and_a_drain_give_the_field_of_two_point_sources() {
    let plane = create_patch([1, 1], |uv| (vec3(40.0 * uv.x - 20.0, 0.0, 20.0 - 40.0 * uv.y), uv));
    assert_eq!(BakedMesh::new(&plane, &create_ideal_options()).err(), Some(MeshBakeError::Level));
    let create_ports = |x: f32| vec![Port { radius: Some(1.5), ..Port::new(Vec3::X * x) }];
    let options =
        MeshOptions { inflows: create_ports(-5.0), outflows: create_ports(5.0), ..create_ideal_options() };
    let baked = BakedMesh::new(&plane, &options).unwrap();
    let get_field = |point: Vec3| {
        let [from_spring, from_drain] = [point + 5.0 * Vec3::X, point - 5.0 * Vec3::X];
        from_spring / from_spring.length_squared() - from_drain / from_drain.length_squared()
    };
    let center_speed = baked.sample_velocity(Vec3::ZERO).x;
    for point in [vec3(0.0, 0.0, 4.0), vec3(-5.0, 0.0, 3.0), vec3(5.0, 0.0, -3.0), vec3(-2.0, 0.0, 2.0)] {
        baked.assert_velocity(point, get_field(point) / 0.4 * center_speed, 0.07 * center_speed);
    }
}

#[test]
fn a_point_on_a_side_opens_that_side_and_overrides_the_slope() {
    let inflows = vec![Port::new(vec3(20.0, -1.0, 0.5))];
    let outflows = vec![Port::new(Vec3::ZERO)];
    let baked =
        BakedMesh::new(&create_sloped_strip(), &MeshOptions { inflows, outflows, ..create_ideal_options() });
    for x in [0.1, 10.0, 19.9] {
        baked.as_ref().unwrap().assert_velocity(vec3(x, -SLOPE * x, -1.9), -get_downhill_direction(), 0.02);
    }
}

/// A river along +X, and a side channel along +Z from its middle whose far end is higher by `rise`.
fn create_junction(rise: f32) -> Mesh {
    let river = create_patch([10, 1], |point| {
        (vec3(40.0 * point.x, -2.0 * point.x, 4.0 * point.y - 4.0), point * vec2(1.0, 0.4))
    });
    let branch = create_patch([1, 4], |point| {
        let x = 20.0 + 4.0 * point.x;
        (vec3(x, -SLOPE * x + rise * point.y, 12.0 * point.y), point * vec2(0.3, 0.5) + 0.5)
    });
    join_meshes(&[river, branch])
}

#[test]
fn a_rising_branch_is_a_tributary_and_a_falling_one_is_a_distributary() {
    for (rise, expected_ratio) in [(0.5, 2.0), (-0.5, 0.5)] {
        let baked = BakedMesh::new(&create_junction(rise), &create_ideal_options()).unwrap();
        let [upstream, downstream] = [8.0, 35.0].map(|x| baked.sample_velocity(vec3(x, -SLOPE * x, -2.0)).x);
        assert!((downstream / upstream - expected_ratio).abs() < 0.05, "{upstream} becomes {downstream}");
        let branch = baked.sample_velocity(vec3(22.0, -1.1, 8.0)).z;
        assert!((upstream - branch - downstream).abs() < 0.03, "{upstream} - {branch} is not {downstream}");
    }
}

#[test]
fn given_discharges_divide_the_water() {
    let create_port = |position, discharge| Port { discharge: Some(discharge), ..Port::new(position) };
    let inflows = vec![create_port(vec3(0.0, 0.0, -2.0), 3.0), create_port(vec3(22.0, -0.6, 12.0), 1.0)];
    let baked =
        BakedMesh::new(&create_junction(0.5), &MeshOptions { inflows, ..create_ideal_options() }).unwrap();
    let [upstream, downstream] = [8.0, 35.0].map(|x| baked.sample_velocity(vec3(x, -SLOPE * x, -2.0)).x);
    assert!((downstream / upstream - 4.0 / 3.0).abs() < 0.03, "{upstream} becomes {downstream}");
}

#[test]
fn drag_slows_the_banks() {
    let baked = BakedMesh::new(&create_sloped_strip(), &MeshOptions { drag: 0.75, ..create_ideal_options() })
        .unwrap();
    // The mean distance from a bank is 1, so the boundary layer is 0.6 thick.
    let get_conductivity = |distance: f32| 1.0 - 0.75 * (-distance / 0.6).exp();
    let [center, bank] = [0.0, 1.5].map(|z| baked.sample_velocity(vec3(10.0, -0.5, z)).x);
    assert!(
        (bank / center - get_conductivity(0.5) / get_conductivity(2.0)).abs() < 0.03,
        "{bank} and {center}"
    );
}

#[test]
fn the_way_a_mesh_is_saved_does_not_change_its_map() {
    let clean = create_strip(20.0, |x| -SLOPE * x - 2.0 * (x - 10.0).tanh());
    let options = MeshOptions { size: Some(UVec2::splat(64)), ..MeshOptions::default() };
    let expected = BakedMesh::new(&clean, &options).unwrap().map.baked;
    let back =
        Mesh::new(clean.vertices().to_vec(), clean.triangles().iter().map(|&[a, b, c]| [a, c, b]).collect());
    let corners = clean.triangles().as_flattened().iter().map(|&index| clean.vertices()[index as usize]);
    let soup = Mesh::new(
        corners.collect(),
        (0..80).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect(),
    );
    let degenerate =
        Mesh::new(clean.vertices().to_vec(), [clean.triangles(), &[[0, 0, 1], [5, 5, 5]]].concat());
    let variants = [
        (
            "in centimetres",
            map_vertices(&clean, |vertex| Vertex { position: vertex.position * 100.0, ..vertex }),
        ),
        ("far away", map_vertices(&clean, |vertex| Vertex { position: vertex.position + 2000.0, ..vertex })),
        ("in the next tile", map_vertices(&clean, |vertex| Vertex { uv: vertex.uv + Vec2::Y, ..vertex })),
        ("two-sided", join_meshes(&[clean.clone(), back.unwrap()])),
        ("unwelded", soup.unwrap()),
        ("with degenerate triangles", degenerate.unwrap()),
    ];
    for (name, mesh) in variants {
        let actual = BakedMesh::new(&mesh, &options).unwrap().map.baked;
        let errors =
            actual.motion.iter().zip(&expected.motion).map(|(actual, expected)| actual.distance(*expected));
        let mean_error = errors.sum::<f32>() / actual.motion.len() as f32;
        assert!(mean_error < 0.01, "{name}: the mean error is {mean_error}");
    }
}

#[test]
fn repeating_uvs_are_fitted_and_stacked_ones_are_refused_or_stored_at_vertices() {
    let strip = create_sloped_strip();
    let repeating = map_vertices(&strip, |vertex| Vertex { uv: vertex.uv * vec2(5.0, 1.0), ..vertex });
    let baked = BakedMesh::new(&repeating, &create_ideal_options()).unwrap();
    assert_eq!((baked.map.tiling, baked.map.wrap), (vec2(0.2, 1.0), Wrap::Clamp));
    baked.assert_velocity(vec3(13.0, -0.65, 1.0), get_downhill_direction(), 0.02);

    let folded = map_vertices(&strip, |vertex| Vertex {
        uv: vertex.uv.with_x((2.0 * vertex.uv.x - 1.0).abs()),
        ..vertex
    });
    let flow = bake_mesh(&folded, &create_ideal_options(), &ignore_progress).unwrap();
    assert!(matches!(flow.create_map(), Err(MeshBakeError::OverlappingUvs { percent: 95.., .. })));
    let vertex_flow = flow.create_vertex_colors(FlowAxes::RightUp).unwrap();
    for (index, expected) in [(5, -0.1), (35, 0.1)] {
        let actual = (2.0 * vertex_flow.colors[index].truncate().truncate() - 1.0) * vertex_flow.full_scale;
        assert!(actual.abs_diff_eq(vec2(expected, 0.0), 0.003), "vertex {index} moves by {actual}");
    }
}

#[test]
fn water_runs_off_a_closed_mesh_that_was_unwrapped() {
    let sphere = map_vertices(&Mesh::from(Primitive::Sphere), |vertex| Vertex { uv: Vec2::ZERO, ..vertex });
    assert!(!has_usable_uvs(&sphere));
    let options = create_ideal_options();
    assert_eq!(BakedMesh::new(&sphere, &options).err(), Some(MeshBakeError::CollapsedUvs { percent: 100 }));
    let baked = BakedMesh::new(&unwrap_mesh(&sphere).unwrap(), &options).unwrap();
    for normal in [vec3(1.0, 1.0, 0.3), vec3(-1.0, 0.1, 0.5), vec3(0.2, -0.1, -1.0), vec3(0.4, -1.0, 1.0)] {
        let actual = baked.sample_velocity(normal.normalize() / 2.0).normalize();
        assert!(
            actual.dot(Vec3::NEG_Y.reject_from(normal).normalize()) > 0.99,
            "at {normal} it moves along {actual}"
        );
    }
}

#[test]
fn unwrapping_smooths_facets_and_keeps_smooth_normals() {
    for primitive in [Primitive::Cube, Primitive::Sphere] {
        for vertex in unwrap_mesh(&primitive.into()).unwrap().vertices() {
            // Each face of the cube counts once or twice at a corner.
            assert!(vertex.normal.dot(vertex.position.normalize()) > 0.94, "{vertex:?}");
        }
    }
}

#[test]
fn islands_are_padded_and_the_rest_is_still() {
    let mesh = map_vertices(&create_sloped_strip(), |vertex| Vertex { uv: vertex.uv / 2.0 + 0.25, ..vertex });
    let baked = BakedMesh::new(&mesh, &create_ideal_options()).unwrap().map.baked;
    let [inside, padding, outside] =
        [0.5, 0.25 - 3.5 / 256.0, 0.1].map(|v| baked.motion[get_texel_index(&baked, vec2(0.5, v))]);
    assert!(inside.distance(padding) < 0.01 && inside.x > 0.98 && outside == Vec2::ZERO);
}

#[test]
fn impossible_requests_name_their_cause() {
    let strip = create_sloped_strip();
    let find_error = |options| BakedMesh::new(&strip, &options).err().unwrap();
    let obstacles = vec![Arc::new(create_pillar(Vec3::X * 10.0, 3.0))];
    assert_eq!(find_error(MeshOptions { obstacles, ..create_ideal_options() }), MeshBakeError::Blocked);
    let ports = vec![Port::new(Vec3::X * 10.0)];
    let coincident = MeshOptions { inflows: ports.clone(), outflows: ports, ..create_ideal_options() };
    assert_eq!(find_error(coincident), MeshBakeError::Blocked);
    let error =
        find_error(MeshOptions { inflows: vec![Port::new(Vec3::Z * 52.0)], ..create_ideal_options() });
    assert!(matches!(error, MeshBakeError::PortTooFar { distance: 49.9..50.1, .. }), "{error}");
    let error = find_error(MeshOptions { gravity: f32::NAN, ..create_ideal_options() });
    assert!(matches!(error, MeshBakeError::InvalidOption { name: "gravity", .. }), "{error}");
    let line = map_vertices(&strip, |vertex| Vertex { position: vertex.position * Vec3::X, ..vertex });
    assert!(matches!(BakedMesh::new(&line, &create_ideal_options()), Err(MeshBakeError::NoArea { .. })));
    let cancelled = bake_mesh(&strip, &create_ideal_options(), &|done| match done {
        ..0.45 => ControlFlow::Continue(()),
        _ => ControlFlow::Break(()),
    });
    assert_eq!(cancelled.err(), Some(BakeError::Cancelled.into()));
}

/// Points on a coarse lattice give coincident vertices, collinear and repeated triangles, and edges with
/// many triangles.
#[test]
fn any_triangles_give_a_finite_flow_or_an_error() {
    let vertex = (prop::array::uniform3(0u8..3), prop::array::uniform2(0.0f32..1.0));
    let triangles = prop::collection::vec(prop::array::uniform3(0u32..12), 1..24);
    let scale = prop::sample::select(vec![1e-12f32, 1.0, 1.0, 1.0, 1e15]);
    proptest!(create_config(24), |(vertices in prop::array::uniform12(vertex), triangles in triangles, scale in scale)| {
        let vertices = vertices.map(|(position, uv)| Vertex {
            position: Vec3::from(position.map(f32::from)) * scale,
            normal: Vec3::Y,
            uv: uv.into(),
        });
        let mesh = Mesh::new(vertices.to_vec(), triangles).unwrap();
        let options = MeshOptions { size: Some(UVec2::splat(32)), ..MeshOptions::default() };
        match bake_mesh(&mesh, &options, &ignore_progress) {
            Err(error) => prop_assert!(!matches!(error, MeshBakeError::Solver(_)), "{error}"),
            Ok(flow) => {
                let colors = flow.create_vertex_colors(FlowAxes::LeftDown).map_or_default(|flow| flow.colors);
                prop_assert!(colors.iter().all(|color| color.is_finite() && color.min_element() >= -1e-6));
                let motion = flow.create_map().map_or_default(|map| map.baked.motion);
                prop_assert!(motion.iter().all(|motion| motion.is_finite() && motion.abs().max_element() < 1.001));
            }
        }
    });
}
