//! Uvs for a mesh that has none that can hold a map: planar charts along the six axes, packed on shelves.

use std::collections::HashMap;

use glam::{Vec2, Vec3, vec2};

use super::error::MeshBakeError;
use super::triangulation::{Triangle, Triangulation, compute_area, has_uv_area};
use crate::bake::solver::DisjointSet;
use crate::mesh::{Mesh, Vertex};

/// Uvs are unusable if more than this fraction of the surface has no area in them.
const MAX_COLLAPSED_FRACTION: f32 = 0.5;
/// A normal is replaced by the sum of those at its position if their dot product exceeds this.
const MIN_NORMAL_AGREEMENT: f32 = 0.1;
/// The gap between charts, as a fraction of the side of a square of their total area.
const GAP_FRACTION: f32 = 0.012;

/// Whether at least half of the surface of `mesh` has an area in uv space.
pub fn has_usable_uvs(mesh: &Mesh) -> bool {
    let mut areas = [0.0f64; 2];
    for triangle in mesh.triangles() {
        let vertices = triangle.map(|index| mesh.vertices()[index as usize]);
        let has_area = has_uv_area(vertices.map(|vertex| vertex.uv));
        areas[usize::from(has_area)] += f64::from(compute_area(vertices.map(|vertex| vertex.position)));
    }
    areas[0] <= f64::from(MAX_COLLAPSED_FRACTION) * (areas[0] + areas[1])
}

pub fn check_uv_area(surface: &Triangulation) -> Result<(), MeshBakeError> {
    let frames = surface.iter_unique_triangles().filter_map(|triangle| surface.get_uv_frame(triangle));
    let collapsed_fraction = 1.0 - frames.map(|frame| frame.area).sum::<f32>() / surface.measure_area();
    if collapsed_fraction > MAX_COLLAPSED_FRACTION {
        return Err(MeshBakeError::CollapsedUvs { percent: (100.0 * collapsed_fraction).round() as u32 });
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Chart {
    min: Vec2,
    max: Vec2,
    /// The position of `min` in the packed layout.
    origin: Vec2,
}

/// Returns the positions of `mesh` with new uvs in the unit square, at one scale. Its normals are averaged where
/// vertices coincide, since water has no facets.
pub fn unwrap_mesh(mesh: &Mesh) -> Result<Mesh, MeshBakeError> {
    let surface = Triangulation::new(mesh)?;
    let get_nodes = |corners: [u32; 3]| {
        let vertices = corners.map(|index| surface.mesh_vertices[index as usize]);
        surface.get_nodes(&Triangle { vertices, is_duplicate: false })
    };
    let axes = Vec::from_iter(
        mesh.triangles()
            .iter()
            .map(|&corners| choose_axis(get_nodes(corners).map(|node| surface.positions[node as usize]))),
    );
    let mut sets = DisjointSet::new(axes.len());
    let mut edge_triangles = HashMap::new();
    for (index, &corners) in mesh.triangles().iter().enumerate() {
        let [a, b, c] = get_nodes(corners);
        for (from, to) in [(a, b), (b, c), (c, a)] {
            let other = *edge_triangles.entry((from.min(to), from.max(to), axes[index])).or_insert(index);
            sets.merge_sets(index, other);
        }
    }

    let normals = smooth_normals(mesh, &surface);
    let mut charts = vec![];
    let mut chart_indices = HashMap::new();
    let mut vertex_indices = HashMap::new();
    let mut vertices = vec![];
    let mut vertex_charts = vec![];
    let mut triangles = mesh.triangles().to_vec();
    for (index, corners) in triangles.iter_mut().enumerate() {
        let chart_index = *chart_indices.entry(sets.find_root(index)).or_insert_with(|| {
            charts.push(Chart { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY, origin: Vec2::ZERO });
            charts.len() - 1
        });
        for corner in corners {
            let vertex = Vertex { normal: normals[*corner as usize], ..mesh.vertices()[*corner as usize] };
            *corner = *vertex_indices.entry((chart_index, *corner)).or_insert_with(|| {
                let uv = project_point(surface.normalize_point(vertex.position), axes[index]);
                let chart = &mut charts[chart_index];
                chart.min = chart.min.min(uv);
                chart.max = chart.max.max(uv);
                vertex_charts.push(chart_index);
                vertices.push(Vertex { uv, ..vertex });
                vertices.len() as u32 - 1
            });
        }
    }
    let side = pack_charts(&mut charts);
    for (vertex, chart_index) in vertices.iter_mut().zip(vertex_charts) {
        let chart = charts[chart_index];
        vertex.uv = (vertex.uv - chart.min + chart.origin) / side;
    }
    Mesh::new(vertices, triangles).map_err(|_| MeshBakeError::NoArea { triangle_count: axes.len() })
}

/// The normal of each vertex of `mesh`. The two sides of a sheet cancel, and keep their own.
fn smooth_normals(mesh: &Mesh, surface: &Triangulation) -> Vec<Vec3> {
    let get_node = |index: usize| surface.vertices[surface.mesh_vertices[index] as usize].node as usize;
    let mut sums = vec![Vec3::ZERO; surface.positions.len()];
    for &index in mesh.triangles().as_flattened() {
        sums[get_node(index as usize)] += mesh.vertices()[index as usize].normal.normalize_or_zero();
    }
    let mut normals = Vec::from_iter(mesh.vertices().iter().map(|vertex| vertex.normal));
    for &index in mesh.triangles().as_flattened() {
        let sum = sums[get_node(index as usize)];
        if sum.dot(normals[index as usize].normalize_or_zero()) > MIN_NORMAL_AGREEMENT {
            normals[index as usize] = sum.normalize();
        }
    }
    normals
}

/// The index of the axis that a triangle is projected along, and whether it faces the negative direction.
fn choose_axis([a, b, c]: [Vec3; 3]) -> (usize, bool) {
    let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
    // The nearest axis foreshortens both sides of a seam equally, so foam, which follows the speed in uv, crosses it.
    let axis = normal.abs().max_position();
    (axis, normal[axis] < 0.0)
}

/// No chart is mirrored.
fn project_point(point: Vec3, (axis, is_negative): (usize, bool)) -> Vec2 {
    let uv = [vec2(-point.z, point.y), vec2(point.x, -point.z), vec2(point.x, point.y)][axis];
    if is_negative { uv.with_x(-uv.x) } else { uv }
}

/// Sets each chart's origin, and returns the side of the square that holds them all.
fn pack_charts(charts: &mut [Chart]) -> f32 {
    let get_size = |chart: &Chart| chart.max - chart.min;
    let gap = GAP_FRACTION * charts.iter().map(|chart| get_size(chart).element_product()).sum::<f32>().sqrt();
    let padded_area: f32 = charts.iter().map(|chart| (get_size(chart) + gap).element_product()).sum();
    let row_length = 1.1 * padded_area.sqrt();
    let mut order = Vec::from_iter(0..charts.len());
    order.sort_by(|&a, &b| get_size(&charts[b]).y.total_cmp(&get_size(&charts[a]).y));
    let mut cursor = Vec2::splat(gap);
    let mut extent = cursor;
    for index in order {
        let size = get_size(&charts[index]) + gap;
        if cursor.x > gap && cursor.x + size.x > row_length {
            cursor = vec2(gap, extent.y);
        }
        charts[index].origin = cursor;
        extent = extent.max(cursor + size);
        cursor.x += size.x;
    }
    extent.max_element()
}
