//! Ribbon meshes: their area, topology and uvs.

use std::collections::HashMap;
use std::f32::consts::PI;

use flowmat::glam::{Vec2, Vec3, Vec3Swizzles};
use flowmat::mesh::Vertex;
use flowmat::terrain::{Ribbon, RiverSpline};
use proptest::prelude::*;

use super::fixtures::{assert_close, create_network, create_spline, generate_tangled_splines};
use crate::support::property::create_config;

fn create_ribbon(splines: &[RiverSpline]) -> Ribbon {
    create_network(splines).create_ribbon().unwrap().unwrap()
}

fn list_triangles(ribbon: &Ribbon) -> impl Iterator<Item = [Vertex; 3]> {
    let mesh = &ribbon.mesh;
    mesh.triangles().iter().map(|triangle| triangle.map(|index| mesh.vertices()[index as usize]))
}

fn compute_area_vector([a, b, c]: [Vertex; 3]) -> Vec3 {
    0.5 * (b.position - a.position).cross(c.position - a.position)
}

/// The number of pieces less the number of holes, with vertices at equal positions welded. Fails
/// if an edge has more than two triangles, or two of opposite winding.
#[track_caller]
fn compute_euler_characteristic(ribbon: &Ribbon) -> isize {
    let mut vertex_indices = HashMap::new();
    let mut edges = HashMap::new();
    for triangle in list_triangles(ribbon) {
        let [a, b, c] = triangle.map(|vertex| {
            let next_index = vertex_indices.len();
            *vertex_indices.entry(vertex.position.to_array().map(f32::to_bits)).or_insert(next_index)
        });
        for (start, end) in [(a, b), (b, c), (c, a)] {
            let is_used = &mut edges.entry([start.min(end), start.max(end)]).or_insert([false; 2])
                [usize::from(start < end)];
            assert!(!std::mem::replace(is_used, true), "two triangles share a directed edge");
        }
    }
    (vertex_indices.len() + ribbon.mesh.triangles().len()) as isize - edges.len() as isize
}

/// The largest relative difference between the length of an edge in the world and in uv space.
fn measure_stretch(ribbon: &Ribbon) -> f32 {
    let mut stretch = 0.0_f32;
    for [a, b, c] in list_triangles(ribbon) {
        for (start, end) in [(a, b), (b, c), (c, a)] {
            let uv_length = ((end.uv - start.uv) * ribbon.uv_extent).length();
            stretch = stretch.max((start.position.distance(end.position) / uv_length - 1.0).abs());
        }
    }
    stretch
}

fn count_covering_triangles(triangles: &[[Vec2; 3]], point: Vec2) -> usize {
    let contains = |&&[a, b, c]: &&[Vec2; 3]| {
        let sides = [(a, b), (b, c), (c, a)].map(|(start, end)| (end - start).perp_dot(point - start) > 0.0);
        sides == [sides[0]; 3]
    };
    triangles.iter().filter(contains).count()
}

#[track_caller]
fn assert_uvs_are_unique(ribbon: &Ribbon) {
    let triangles = Vec::from_iter(list_triangles(ribbon).map(|triangle| triangle.map(|vertex| vertex.uv)));
    for &[a, b, c] in triangles.iter().step_by(triangles.len().div_ceil(100)) {
        assert!((b - a).perp_dot(c - a) > 0.0 && a.min_element() > 0.0 && a.max_element() < 1.0);
        assert_eq!(count_covering_triangles(&triangles, (a + b + c) / 3.0), 1);
    }
}

/// Seen from above, the mesh covers once what lies between the banks, and nothing else.
#[track_caller]
fn assert_covers_rivers_once(splines: &[RiverSpline], ribbon: &Ribbon) {
    let network = create_network(splines);
    let triangles =
        Vec::from_iter(list_triangles(ribbon).map(|triangle| triangle.map(|vertex| vertex.position.xz())));
    let sections = Vec::from_iter(network.centerlines().iter().flat_map(|centerline| &centerline.sections));
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..200 {
        let section = sections[random.usize(..sections.len())];
        let offset = 2.0 * section.half_width * random.f32() * Vec2::from_angle(2.0 * PI * random.f32());
        let point = section.position.xz() + offset;
        let distances =
            sections.iter().map(|section| section.position.xz().distance(point) / section.half_width);
        let distance = distances.fold(f32::INFINITY, f32::min);
        let mut ends = network
            .centerlines()
            .iter()
            .flat_map(|river| [river.sections[0], *river.sections.last().unwrap()]);
        let is_near_end = ends.any(|end| end.position.xz().distance(point) < 1.1 * end.half_width);
        let is_certainly_inside = distance < 0.85 && !is_near_end;
        let expected = usize::from(is_certainly_inside)..=usize::from(distance < 1.2);
        let count = count_covering_triangles(&triangles, point);
        assert!(expected.contains(&count), "{count} triangles cover {point}, at {distance} half widths");
    }
}

#[test]
fn straight_slope_is_an_unstretched_rectangle() {
    let ribbon = create_ribbon(&[create_spline(&[[0.0, 30.0, 0.0], [24.0, 0.0, 32.0]], 4.0, 1.0)]);
    let area: Vec3 = list_triangles(&ribbon).map(compute_area_vector).sum();
    assert_close(&[area.length(), area.y], &[200.0, 160.0], 0.01);
    assert!(measure_stretch(&ribbon) < 1e-3);
    assert_eq!(compute_euler_characteristic(&ribbon), 1);
    assert_eq!([ribbon.inflows[0].position.y, ribbon.outflows[0].position.y], [30.0, 0.0]);
}

#[test]
fn bends_tighter_than_the_width_do_not_fold() {
    for gap in [0.0, 0.5, 3.0, 7.0] {
        let positions = [
            [-30.0, 0.2, 0.0],
            [0.0, 0.1, 0.0],
            [2.0, 0.09, 0.5 * gap],
            [0.0, 0.08, gap],
            [-30.0, 0.0, gap + 14.0],
        ];
        let splines = [create_spline(&positions, 8.0, 1.0)];
        let ribbon = create_ribbon(&splines);
        for triangle in list_triangles(&ribbon) {
            assert!(compute_area_vector(triangle).y > 0.0, "gap {gap}: {triangle:?}");
        }
        assert_covers_rivers_once(&splines, &ribbon);
        assert_eq!(compute_euler_characteristic(&ribbon), 1, "gap {gap}");
        assert!(measure_stretch(&ribbon) < 0.1, "gap {gap}");
    }
}

#[test]
fn vertical_fall_is_one_sheet_with_its_full_area() {
    for sideways in [0.0, 0.3] {
        let positions = [[-20.0, 10.0, 0.0], [0.0, 10.0, 0.0], [0.0, 0.0, sideways], [20.0, 0.0, sideways]];
        let ribbon = create_ribbon(&[create_spline(&positions, 5.0, 1.0)]);
        let area: f32 = list_triangles(&ribbon).map(|triangle| compute_area_vector(triangle).length()).sum();
        assert_close(&[area], &[250.0], 2.0);
        assert!(measure_stretch(&ribbon) < 0.02);
        assert_eq!(compute_euler_characteristic(&ribbon), 1);
        assert!(ribbon.mesh.vertices().iter().any(|vertex| vertex.normal.x > 0.999));
    }
}

#[test]
fn junctions_share_vertices_and_uvs() {
    let main = create_spline(&[[-50.0, 2.0, 0.0], [0.0, 1.0, 5.0], [50.0, 0.0, 0.0]], 8.0, 1.0);
    let tributary = create_spline(
        &[[-40.0, 9.0, 40.0], [-30.0, 8.0, 25.0], [-29.0, 2.0, 24.0], [-20.0, 1.5, 5.0]],
        3.0,
        1.0,
    );
    let bypass = create_spline(&[[-30.0, 1.6, 0.0], [0.0, 1.0, -25.0], [30.0, 0.4, 2.0]], 5.0, 1.0);
    let fork = [-20.0, 20.0].map(|z| create_spline(&[[50.0, 0.0, 0.5], [80.0, -1.0, z]], 6.0, 1.0));
    let crossing = create_spline(&[[40.0, 0.3, 30.0], [41.0, 0.1, -30.0]], 3.0, 1.0);
    let cases = [
        (vec![main.clone(), tributary], 1, [2, 1]),
        (vec![bypass, main.clone()], 0, [1, 1]),
        (vec![fork[0].clone(), main.clone(), fork[1].clone()], 1, [1, 2]),
        (vec![main, crossing], 1, [2, 2]),
    ];
    for (splines, euler_characteristic, end_counts) in cases {
        let ribbon = create_ribbon(&splines);
        assert_eq!([ribbon.inflows.len(), ribbon.outflows.len()], end_counts);
        assert_eq!(compute_euler_characteristic(&ribbon), euler_characteristic, "{end_counts:?}");
        assert!(measure_stretch(&ribbon) < 0.1, "{end_counts:?}: {}", measure_stretch(&ribbon));
        assert_covers_rivers_once(&splines, &ribbon);
        assert_uvs_are_unique(&ribbon);
    }
}

#[test]
fn spiral_passes_under_itself_with_unique_uvs() {
    let get_position = |step: usize| {
        let plan = 15.0 * Vec2::from_angle(PI / 4.0 * step as f32);
        [plan.x, -0.6 * step as f32, plan.y]
    };
    let ribbon = create_ribbon(&[create_spline(&std::array::from_fn::<_, 21, _>(get_position), 4.0, 1.0)]);
    let area: Vec3 = list_triangles(&ribbon).map(compute_area_vector).sum();
    assert_close(&[area.y / (2.5 * 2.0 * PI * 15.0 * 4.0)], &[1.0], 0.01);
    assert_eq!(compute_euler_characteristic(&ribbon), 1);
    assert_uvs_are_unique(&ribbon);
}

proptest! {
    #![proptest_config(create_config(32))]

    #[test]
    fn level_rivers_are_covered_exactly_once(mut splines in generate_tangled_splines()) {
        for spline in &mut splines {
            let width = spline.points.first().map_or(1.0, |point| point.width);
            for point in &mut spline.points {
                point.position.y = 0.0;
                point.width = width;
            }
        }
        prop_assume!(splines.iter().any(RiverSpline::has_length));
        let ribbon = create_ribbon(&splines);
        assert_covers_rivers_once(&splines, &ribbon);
    }

    #[test]
    fn any_splines_give_a_mesh_with_unique_uvs(splines in generate_tangled_splines()) {
        let ribbon = create_network(&splines).create_ribbon().unwrap();
        prop_assert_eq!(ribbon.is_some(), splines.iter().any(RiverSpline::has_length));
        if let Some(ribbon) = ribbon {
            assert_uvs_are_unique(&ribbon);
        }
    }
}
