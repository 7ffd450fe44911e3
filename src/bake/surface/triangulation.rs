//! A mesh welded into one surface. Nodes are points in space; vertices pair a node with a uv.

use glam::{DVec3, Mat2, Vec2, Vec3, vec2, vec3};
use rayon::prelude::*;

use super::error::MeshBakeError;
use crate::mesh::{Bounds, Mesh};

/// Points nearer than this fraction of the mesh's diagonal are one node.
const WELD_DISTANCE: f32 = 4e-6;
/// A triangle has no uv area if the sine of its uv angle is below this.
const MIN_UV_SINE: f32 = 1e-4;
/// Nor has it if it is thinner than this in uv.
const MIN_UV_LENGTH: f32 = 1e-6;

#[derive(Debug, Clone, Copy)]
pub struct SurfaceVertex {
    pub node: u32,
    pub uv: Vec2,
}

#[derive(Debug, Clone, Copy)]
pub struct Triangle {
    pub vertices: [u32; 3],
    /// Another triangle has the same nodes, as the back of a two-sided mesh has. Only one carries water.
    pub is_duplicate: bool,
}

#[derive(Debug, Clone)]
pub struct Triangulation {
    /// The nodes, centred and scaled so that the diagonal of their bounds is 1.
    pub positions: Vec<Vec3>,
    pub vertices: Vec<SurfaceVertex>,
    pub triangles: Vec<Triangle>,
    /// The index in `vertices` of each vertex of the mesh.
    pub mesh_vertices: Vec<u32>,
    center: DVec3,
    /// The length in the mesh's space of one unit of `positions`.
    pub scale: f32,
}

/// The linear map between a triangle's plane and its uvs.
#[derive(Clone, Copy)]
pub struct UvFrame {
    /// The displacements of one unit of u and of v.
    pub tangents: [Vec3; 2],
    /// The gradients of u and of v.
    gradients: [Vec3; 2],
    normal: Vec3,
    pub area: f32,
    pub uv_area: f32,
}

impl UvFrame {
    /// Turns `velocity` into the triangle's plane without changing its length, and converts it to uv.
    pub fn convert_to_uv(&self, velocity: Vec3) -> Vec2 {
        let tangential = velocity.reject_from_normalized(self.normal).normalize_or_zero() * velocity.length();
        vec2(tangential.dot(self.gradients[0]), tangential.dot(self.gradients[1]))
    }

    pub fn convert_from_uv(&self, motion: Vec2) -> Vec3 {
        self.tangents[0] * motion.x + self.tangents[1] * motion.y
    }
}

impl Triangulation {
    pub fn new(mesh: &Mesh) -> Result<Self, MeshBakeError> {
        let no_area = MeshBakeError::NoArea { triangle_count: mesh.triangles().len() };
        let used_indices = mesh.triangles().as_flattened().iter();
        let bounds = Bounds::around(used_indices.map(|&index| mesh.vertices()[index as usize].position));
        let center = bounds.min.as_dvec3().midpoint(bounds.max.as_dvec3());
        let scale = bounds.min.as_dvec3().distance(bounds.max.as_dvec3()) as f32;
        if !scale.is_normal() {
            return Err(no_area);
        }
        let mut surface = Self {
            positions: vec![],
            vertices: vec![],
            triangles: vec![],
            mesh_vertices: vec![],
            center,
            scale,
        };
        let rounding_error = 2.0 * f32::EPSILON * center.abs().max_element() as f32 / scale;
        let nodes = surface.weld_positions(mesh, WELD_DISTANCE.max(rounding_error));
        surface.merge_vertices(mesh, &nodes);
        surface.collect_triangles(mesh);
        if surface.measure_area() < WELD_DISTANCE * WELD_DISTANCE {
            return Err(no_area);
        }
        Ok(surface)
    }

    /// Fills `positions`, in the order of the mesh's vertices, and returns the node of each vertex.
    fn weld_positions(&mut self, mesh: &Mesh, max_distance: f32) -> Vec<u32> {
        // No modelled plane is perpendicular to this axis, so few points have nearly the same key.
        let axis = vec3(0.563_1, 0.397_3, 0.727_1);
        let points =
            Vec::from_iter(mesh.vertices().iter().map(|vertex| self.normalize_point(vertex.position)));
        let mut order =
            Vec::from_iter(points.iter().enumerate().map(|(index, point)| (point.dot(axis), index)));
        order.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        let mut representatives: Vec<(f32, usize)> = vec![];
        let mut representative_of = vec![0; points.len()];
        for (key, index) in order {
            let mut window = representatives.iter().rev().take_while(|other| key - other.0 <= max_distance);
            match window.find(|other| points[other.1].distance(points[index]) <= max_distance) {
                Some(&(_, other)) => representative_of[index] = other,
                None => {
                    representative_of[index] = index;
                    representatives.push((key, index));
                }
            }
        }
        let mut nodes = vec![u32::MAX; points.len()];
        for (index, &representative) in representative_of.iter().enumerate() {
            if nodes[representative] == u32::MAX {
                nodes[representative] = self.positions.len() as u32;
                self.positions.push(points[representative]);
            }
            nodes[index] = nodes[representative];
        }
        nodes
    }

    /// Merges the vertices that differ only in their normals.
    fn merge_vertices(&mut self, mesh: &Mesh, nodes: &[u32]) {
        let get_key = |index: usize| (nodes[index], mesh.vertices()[index].uv.to_array().map(f32::to_bits));
        let mut order = Vec::from_iter((0..nodes.len()).map(|index| (get_key(index), index)));
        order.par_sort_unstable();
        self.mesh_vertices = vec![0; nodes.len()];
        for group in order.chunk_by(|first, second| first.0 == second.0) {
            for &(_, index) in group {
                self.mesh_vertices[index] = self.vertices.len() as u32;
            }
            let index = group[0].1;
            self.vertices.push(SurfaceVertex { node: nodes[index], uv: mesh.vertices()[index].uv });
        }
    }

    fn collect_triangles(&mut self, mesh: &Mesh) {
        let mut keys = vec![];
        for corners in mesh.triangles() {
            let vertices = corners.map(|index| self.mesh_vertices[index as usize]);
            let triangle = Triangle { vertices, is_duplicate: false };
            let mut nodes = self.get_nodes(&triangle);
            nodes.sort_unstable();
            if nodes[0] != nodes[1] && nodes[1] != nodes[2] {
                keys.push((nodes, self.triangles.len()));
                self.triangles.push(triangle);
            }
        }
        keys.par_sort_unstable();
        for [previous, key] in keys.array_windows() {
            self.triangles[key.1].is_duplicate = previous.0 == key.0;
        }
    }

    pub fn normalize_point(&self, point: Vec3) -> Vec3 {
        ((point.as_dvec3() - self.center) / f64::from(self.scale)).as_vec3()
    }

    /// The inverse of [`normalize_point`](Self::normalize_point).
    pub fn restore_point(&self, point: Vec3) -> Vec3 {
        (point.as_dvec3() * f64::from(self.scale) + self.center).as_vec3()
    }

    pub fn get_nodes(&self, triangle: &Triangle) -> [u32; 3] {
        triangle.vertices.map(|vertex| self.vertices[vertex as usize].node)
    }

    pub fn get_corners(&self, triangle: &Triangle) -> [Vec3; 3] {
        self.get_nodes(triangle).map(|node| self.positions[node as usize])
    }

    pub fn get_uvs(&self, triangle: &Triangle) -> [Vec2; 3] {
        triangle.vertices.map(|vertex| self.vertices[vertex as usize].uv)
    }

    /// The triangles that carry water, which are all but the duplicates.
    pub fn iter_unique_triangles(&self) -> impl Iterator<Item = &Triangle> {
        self.triangles.iter().filter(|triangle| !triangle.is_duplicate)
    }

    pub fn measure_area(&self) -> f32 {
        let areas = self.iter_unique_triangles().map(|triangle| compute_area(self.get_corners(triangle)));
        areas.map(f64::from).sum::<f64>() as f32
    }

    pub fn get_uv_frame(&self, triangle: &Triangle) -> Option<UvFrame> {
        create_uv_frame(self.get_corners(triangle), self.get_uvs(triangle))
    }

    /// Converts a velocity for each node to uv for each vertex. Within an island, the triangles around a
    /// vertex are averaged, since a flow map that jumps between triangles tears the texture.
    pub fn convert_to_uv(&self, velocities: &[Vec3]) -> Vec<Vec2> {
        let mut sums = vec![Vec3::ZERO; self.vertices.len()];
        for triangle in &self.triangles {
            let Some(frame) = self.get_uv_frame(triangle) else { continue };
            for (vertex, node) in triangle.vertices.into_iter().zip(self.get_nodes(triangle)) {
                sums[vertex as usize] +=
                    frame.convert_to_uv(velocities[node as usize]).extend(1.0) * frame.area;
            }
        }
        sums.into_iter().map(|sum| sum.truncate() / sum.z.max(f32::MIN_POSITIVE)).collect()
    }
}

pub fn compute_area([a, b, c]: [Vec3; 3]) -> f32 {
    (b - a).cross(c - a).length() / 2.0
}

pub fn has_uv_area([a, b, c]: [Vec2; 3]) -> bool {
    let lengths = vec2(a.distance(b), a.distance(c));
    let min_determinant =
        (MIN_UV_SINE * lengths.element_product()).max(MIN_UV_LENGTH * lengths.max_element());
    (b - a).perp_dot(c - a).abs() > min_determinant
}

/// Returns `None` if the triangle has no area in space or in uv.
fn create_uv_frame([a, b, c]: [Vec3; 3], uvs: [Vec2; 3]) -> Option<UvFrame> {
    if !has_uv_area(uvs) {
        return None;
    }
    let uv_sides = Mat2::from_cols(uvs[1] - uvs[0], uvs[2] - uvs[0]);
    let determinant = uv_sides.determinant();
    let inverse = uv_sides.inverse();
    let tangents = [inverse.x_axis, inverse.y_axis].map(|step| (b - a) * step.x + (c - a) * step.y);
    let (normal, jacobian) = tangents[0].cross(tangents[1]).normalize_and_length();
    let gradients = [tangents[1].cross(normal) / jacobian, normal.cross(tangents[0]) / jacobian];
    let frame = UvFrame {
        tangents,
        gradients,
        normal,
        area: compute_area([a, b, c]),
        uv_area: determinant.abs() / 2.0,
    };
    gradients.iter().chain(&tangents).all(|vector| vector.is_finite()).then_some(frame)
}
