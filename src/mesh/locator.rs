//! Finding places on a mesh, through a tree of boxes.

use std::sync::Arc;

use glam::{Mat2, Mat3, Vec2, Vec3, vec3};

use super::triangle_mesh::{Bounds, Mesh, Vertex};

const TRIANGLES_PER_LEAF: usize = 8;

/// A place on a mesh, in the mesh's own space.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Spot {
    /// Where it is.
    pub position: Vec3,
    /// Its uv.
    pub uv: Vec2,
    /// How far the surface runs for one unit of u. Zero where the uvs have no area.
    pub along_u: Vec3,
    /// The same for v.
    pub along_v: Vec3,
    /// The indices of the vertices of its triangle.
    pub vertex_indices: [u32; 3],
    /// The weight of each of those vertices.
    pub weights: Vec3,
}

/// Answers queries about a mesh in logarithmic time. Make one for each mesh, and keep it.
#[derive(Debug, Clone)]
pub struct Locator {
    mesh: Arc<Mesh>,
    /// Triangle numbers. Each node of the tree holds a run of them, and its children the halves.
    order: Vec<u32>,
    /// The children of node `n` are `2n + 1` and `2n + 2`.
    boxes: Vec<Bounds>,
}

/// A triangle, how far off it is by some measure, and the weights of its corners.
type Candidate = (u32, f32, Vec3);

impl Locator {
    /// Builds the tree.
    pub fn new(mesh: impl Into<Arc<Mesh>>) -> Self {
        let mut locator = Self { mesh: mesh.into(), order: vec![], boxes: vec![] };
        let count = locator.mesh.triangles().len();
        locator.boxes =
            vec![locator.mesh.bounds(); 2 * count.div_ceil(TRIANGLES_PER_LEAF).next_power_of_two()];
        let mut centres = Vec::from_iter((0..count as u32).map(|n| (n, locator.positions(n).iter().sum())));
        locator.build(0, &mut centres);
        locator.order = centres.into_iter().map(|(triangle, _)| triangle).collect();
        locator
    }

    /// The mesh that it was built from.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// The spot nearest to a point. `None` if the point is not finite.
    pub fn nearest(&self, point: Vec3) -> Option<Spot> {
        let to_box = |b: &Bounds| point.distance_squared(point.max(b.min).min(b.max));
        self.search(&to_box, &|corners| {
            let weights = nearest_weights(corners, point);
            Some((point.distance_squared(blend(corners, weights)), weights))
        })
        .filter(|_| point.is_finite())
    }

    /// The first spot that a ray meets, from either side.
    pub fn raycast(&self, origin: Vec3, direction: Vec3) -> Option<Spot> {
        let inverse = direction.map(|d| 1.0 / if d == 0.0 { 1e-30 } else { d });
        let to_box = |b: &Bounds| {
            let margin = (b.max - b.min).max_element() * 1e-5;
            let (low, high) = ((b.min - margin - origin) * inverse, (b.max + margin - origin) * inverse);
            let (entry, exit) = (low.min(high).max_element().max(0.0), low.max(high).min_element());
            if entry <= exit { entry } else { f32::INFINITY }
        };
        self.search(&to_box, &|[a, b, c]| {
            let solved = Mat3::from_cols(b - a, c - a, -direction).try_inverse()? * (origin - a);
            let weights = vec3(1.0 - solved.x - solved.y, solved.x, solved.y);
            (weights.min_element() >= -1e-5 && solved.z >= 0.0).then_some((solved.z, weights))
        })
    }

    fn corners(&self, triangle: u32) -> [Vertex; 3] {
        self.mesh.triangles()[triangle as usize].map(|index| self.mesh.vertices()[index as usize])
    }

    fn positions(&self, triangle: u32) -> [Vec3; 3] {
        self.corners(triangle).map(|corner| corner.position)
    }

    fn build(&mut self, node: usize, triangles: &mut [(u32, Vec3)]) -> Bounds {
        self.boxes[node] = if triangles.len() <= TRIANGLES_PER_LEAF {
            Bounds::around(triangles.iter().flat_map(|&(triangle, _)| self.positions(triangle)))
        } else {
            let centres = Bounds::around(triangles.iter().map(|&(_, centre)| centre));
            let (axis, half) = ((centres.max - centres.min).max_position(), triangles.len() / 2);
            triangles.select_nth_unstable_by(half, |a, b| a.1[axis].total_cmp(&b.1[axis]));
            let (first, second) = triangles.split_at_mut(half);
            let (a, b) = (self.build(2 * node + 1, first), self.build(2 * node + 2, second));
            Bounds::around([a.min, a.max, b.min, b.max])
        };
        self.boxes[node]
    }

    /// The best triangle by a measure, of which `to_box` gives a lower bound.
    fn search(
        &self,
        to_box: &dyn Fn(&Bounds) -> f32,
        to_triangle: &dyn Fn([Vec3; 3]) -> Option<(f32, Vec3)>,
    ) -> Option<Spot> {
        let mut best: Candidate = (0, f32::INFINITY, Vec3::ZERO);
        self.descend(0, &self.order, to_box, &mut best, &|triangle| to_triangle(self.positions(triangle)));
        let (triangle, distance, weights) = best;
        let [a, b, c] = self.corners(triangle);
        let steps = Mat2::from_cols(b.uv - a.uv, c.uv - a.uv).try_inverse().unwrap_or(Mat2::ZERO);
        let along = |step: Vec2| (b.position - a.position) * step.x + (c.position - a.position) * step.y;
        distance.is_finite().then(|| Spot {
            position: blend(self.positions(triangle), weights),
            uv: a.uv * weights.x + b.uv * weights.y + c.uv * weights.z,
            along_u: along(steps.x_axis),
            along_v: along(steps.y_axis),
            vertex_indices: self.mesh.triangles()[triangle as usize],
            weights,
        })
    }

    fn descend(
        &self,
        node: usize,
        triangles: &[u32],
        to_box: &dyn Fn(&Bounds) -> f32,
        best: &mut Candidate,
        measure: &dyn Fn(u32) -> Option<(f32, Vec3)>,
    ) {
        if triangles.len() <= TRIANGLES_PER_LEAF {
            for &triangle in triangles {
                if let Some((distance, weights)) = measure(triangle).filter(|found| found.0 < best.1) {
                    *best = (triangle, distance, weights);
                }
            }
            return;
        }
        let (first, second) = triangles.split_at(triangles.len() / 2);
        let mut children =
            [(2 * node + 1, first), (2 * node + 2, second)].map(|(n, run)| (to_box(&self.boxes[n]), n, run));
        children.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for (distance, child, run) in children {
            if distance < best.1 {
                self.descend(child, run, to_box, best, measure);
            }
        }
    }
}

fn blend([a, b, c]: [Vec3; 3], weights: Vec3) -> Vec3 {
    a * weights.x + b * weights.y + c * weights.z
}

/// The corner weights of a triangle's nearest point: the foot on its plane, or else on an edge.
fn nearest_weights(corners: [Vec3; 3], point: Vec3) -> Vec3 {
    let edge = |from: usize| corners[(from + 1) % 3] - corners[from];
    let normal = edge(0).cross(edge(1));
    let opposite_area = |from: usize| edge(from).cross(point - corners[from]).dot(normal);
    let inside = Vec3::from([1, 2, 0].map(opposite_area)) / normal.length_squared();
    if inside.cmpge(Vec3::ZERO).all() && inside.is_finite() {
        return inside;
    }
    let on_edge = |from: usize| {
        let share =
            (point - corners[from]).dot(edge(from)) / edge(from).length_squared().max(f32::MIN_POSITIVE);
        Vec3::AXES[from].lerp(Vec3::AXES[(from + 1) % 3], share.clamp(0.0, 1.0))
    };
    let distance = |weights: &Vec3| point.distance_squared(blend(corners, *weights));
    (0..3).map(on_edge).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::f32::consts::{PI, TAU};

    use proptest::prelude::*;

    use super::*;
    use crate::mesh::Primitive;

    #[test]
    fn spots_on_a_sphere_are_where_geometry_puts_them() {
        let sphere = Locator::new(Mesh::from(Primitive::Sphere));
        proptest!(crate::property::create_config(300), |(height in -0.995f32..0.995, angle in 0.0..TAU)| {
            let radius = (1.0 - height * height).sqrt();
            let outward = vec3(radius * angle.cos(), height, radius * angle.sin());
            let nearest = sphere.nearest(outward * 0.52).unwrap();
            let hit = sphere.raycast(outward * 3.0, -outward).unwrap();
            prop_assert!(nearest.position.distance(outward / 2.0) < 0.003);
            prop_assert!(hit.position.distance(outward / 2.0) < 0.001);
            prop_assert!((hit.uv.y - (-height).acos() / PI).abs() < 0.003);
            prop_assert!((hit.along_v.length() - PI / 2.0).abs() < 0.02);
            prop_assert_eq!(sphere.raycast(outward, outward), None);
        });
        assert_eq!(sphere.nearest(Vec3::NAN), None);
    }
}
