//! Finds where other meshes cut the surface.
//!
//! Only the triangles on the cut are removed. What they enclose is then connected to no inflow, so an
//! obstacle need not be closed or consistently wound.

use std::sync::Arc;

use glam::Vec3;

use super::triangulation::{SurfaceVertex, Triangle, Triangulation};
use crate::mesh::{Bounds, Locator, Mesh};
use crate::parallel;

pub struct Obstacles(Vec<(Bounds, Locator)>);

impl Obstacles {
    pub fn new(meshes: &[Arc<Mesh>]) -> Self {
        Self(parallel::map(meshes, |mesh| (mesh.bounds(), Locator::new(mesh.clone()))))
    }

    /// The obstacles whose bounds are within `radius` of `center`.
    fn iter_candidates(&self, center: Vec3, radius: f32) -> impl Iterator<Item = &Locator> {
        let is_near = move |bounds: &Bounds| center.distance(center.clamp(bounds.min, bounds.max)) <= radius;
        self.0.iter().filter(move |(bounds, _)| is_near(bounds)).map(|(_, locator)| locator)
    }

    /// Whether an obstacle is within one edge length of the middle of the edge.
    pub fn is_near_edge(&self, surface: &Triangulation, ends: [SurfaceVertex; 2]) -> bool {
        let [from, to] = ends.map(|end| surface.restore_point(surface.positions[end.node as usize]));
        let center = from.midpoint(to);
        let radius = from.distance(to);
        let mut nearest_points =
            self.iter_candidates(center, radius).filter_map(|locator| locator.nearest(center));
        nearest_points.any(|nearest| nearest.position.distance(center) <= radius)
    }

    /// For each triangle of `surface`, whether an obstacle crosses one of its edges.
    pub fn find_cut_triangles(&self, surface: &Triangulation) -> Vec<bool> {
        let is_cut = |triangle: &Triangle| {
            let [a, b, c] = surface.get_corners(triangle).map(|corner| surface.restore_point(corner));
            [[a, b], [b, c], [c, a]].into_iter().any(|[from, to]| {
                let length = from.distance(to);
                let mut hits =
                    self.iter_candidates(from, length).filter_map(|locator| locator.raycast(from, to - from));
                hits.any(|hit| hit.position.distance(from) <= length)
            })
        };
        parallel::create_elements(surface.triangles.len(), |index| is_cut(&surface.triangles[index]))
    }
}
