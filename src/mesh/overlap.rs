//! Finds whether a steep part of a mesh hangs over another part, as a waterfall does over its pool.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::triangle_mesh::Mesh;

/// A larger mesh is not examined.
const MAX_TRIANGLE_COUNT: usize = 250_000;
const MAX_PROBE_COUNT: usize = 16;
/// A triangle is steep if the cosine between its normal and Y is below this.
const MAX_STEEP_COSINE: f32 = 0.7;
/// How far a probe lies behind its triangle, as a fraction of the square root of the triangle's area.
const PROBE_OFFSET: f32 = 0.01;

/// Whether the mesh continues below a point just behind one of its steep triangles, with Y up. That never holds
/// for a heightfield. Only a sample of the steep triangles is tested.
pub fn has_overhang(mesh: &Mesh) -> bool {
    if mesh.triangles().len() > MAX_TRIANGLE_COUNT {
        return false;
    }
    let get_corners = |triangle: &[u32; 3]| triangle.map(|index| mesh.vertices()[index as usize].position);
    let candidates = Vec::from_iter(mesh.triangles().iter().map(get_corners).filter_map(create_probe));
    if candidates.is_empty() {
        return false;
    }
    let probes = Vec::from_iter(candidates.iter().step_by(candidates.len().div_ceil(MAX_PROBE_COUNT)));
    for corners in mesh.triangles().iter().map(get_corners) {
        let [first, second, third] = corners;
        let min = first.min(second).min(third);
        let max = first.max(second).max(third).with_y(f32::INFINITY);
        for &&probe in &probes {
            if probe.cmpge(min).all() && probe.cmple(max).all() && is_above_triangle(probe, corners) {
                return true;
            }
        }
    }
    false
}

/// Returns a point behind and below the centre of a steep triangle, or `None` for any other triangle.
fn create_probe([first, second, third]: [Vec3; 3]) -> Option<Vec3> {
    let normal = (second - first).cross(third - first);
    if normal.y * normal.y >= MAX_STEEP_COSINE * MAX_STEEP_COSINE * normal.length_squared() {
        return None;
    }
    Some((first + second + third) / 3.0 - normal * (PROBE_OFFSET / normal.length().sqrt()))
}

/// Whether `point` lies straight above the triangle, and the triangle is not steep.
fn is_above_triangle(point: Vec3, corners: [Vec3; 3]) -> bool {
    let [first, second, third] = corners.map(|corner| corner - point);
    let edges: [(Vec2, Vec2); 3] =
        [(second.xz(), third.xz()), (third.xz(), first.xz()), (first.xz(), second.xz())];
    let areas = Vec3::from(edges.map(|(start, end)| start.perp_dot(end)));
    let weights = areas / areas.element_sum();
    let height = weights.dot(Vec3::new(first.y, second.y, third.y));
    weights.min_element() >= 0.0 && height < 0.0 && create_probe(corners).is_none()
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;
    use crate::mesh::Vertex;

    /// Extrudes each polyline of (z, y) points along X. It faces up where z increases.
    fn extrude_profiles(profiles: &[&[[f32; 2]]]) -> Mesh {
        let mut vertices = vec![];
        let mut triangles = vec![];
        for segment in profiles.iter().flat_map(|profile| profile.array_windows::<2>()) {
            let base = vertices.len() as u32;
            for &[z, y] in segment {
                vertices.extend([0.0, 1.0].map(|x| Vertex { position: vec3(x, y, z), ..Vertex::default() }));
            }
            triangles.extend([[base, base + 2, base + 1], [base + 1, base + 2, base + 3]]);
        }
        Mesh::new(vertices, triangles).unwrap()
    }

    #[test]
    fn a_fall_overhangs_only_a_pool_that_continues_under_it() {
        for foot_z in [0.0, 0.3, 1.0] {
            let fall = [[-3.0, 2.0], [0.0, 2.0], [foot_z, 0.0]];
            assert!(has_overhang(&extrude_profiles(&[&fall, &[[-1.0, 0.0], [5.0, 0.0]]])), "{foot_z}");
            assert!(!has_overhang(&extrude_profiles(&[&fall, &[[foot_z, 0.0], [5.0, 0.0]]])), "{foot_z}");
        }
    }

    #[test]
    fn a_heightfield_has_no_overhang() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let profile = Vec::from_iter((0..40).map(|index| [index as f32, 20.0 * rng.f32().powi(4)]));
            assert!(!has_overhang(&extrude_profiles(&[&profile])), "{profile:?}");
        }
    }
}
