//! The built-in shapes.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3, vec2, vec3};

use super::triangle_mesh::{Mesh, Vertex};
use crate::parameter::choice;

/// Segments around a round shape: enough that it looks round filling a 4K picture.
const SEGMENTS: u32 = 96;

choice! {
    /// A built-in shape. Each fits the centred unit cube, with its axis along Y.
    pub enum Primitive {
        /// A square in X and Y that faces +Z, with uv (0, 0) at its bottom left.
        Quad = "quad",
        /// The quad laid flat: it faces +Y, with v along -Z.
        Plane = "plane",
        /// u runs around it and v from the bottom pole to the top.
        Sphere = "sphere",
        /// Six quads.
        Cube = "cube",
        /// With caps. u runs around it and v up.
        Cylinder = "cylinder",
        /// u runs around the ring and v around the tube.
        Torus = "torus",
    }
}

impl From<Primitive> for Mesh {
    fn from(primitive: Primitive) -> Self {
        let mut shape = Patches::default();
        match primitive {
            Primitive::Quad => shape.square(Vec3::X, Vec3::Y, 0.0),
            Primitive::Plane => shape.square(Vec3::X, Vec3::NEG_Z, 0.0),
            Primitive::Cube => {
                for right in [Vec3::X, Vec3::NEG_Z, Vec3::NEG_X, Vec3::Z] {
                    shape.square(right, Vec3::Y, 0.5);
                }
                shape.square(Vec3::X, Vec3::NEG_Z, 0.5);
                shape.square(Vec3::X, Vec3::Z, 0.5);
            }
            Primitive::Sphere => shape.grid(SEGMENTS, SEGMENTS / 2, |uv| {
                let normal = outward(uv.x) * (uv.y * PI).sin() - Vec3::Y * (uv.y * PI).cos();
                Vertex { position: normal / 2.0, normal, uv }
            }),
            Primitive::Cylinder => {
                shape.grid(SEGMENTS, 1, |uv| {
                    let normal = outward(uv.x);
                    Vertex { position: normal / 2.0 + Vec3::Y * (uv.y - 0.5), normal, uv }
                });
                shape.cap(1.0);
                shape.cap(-1.0);
            }
            Primitive::Torus => shape.grid(SEGMENTS, SEGMENTS / 2, |uv| {
                const TUBE: f32 = 0.15;
                let normal = -outward(uv.x) * (uv.y * TAU).cos() - Vec3::Y * (uv.y * TAU).sin();
                Vertex { position: outward(uv.x) * (0.5 - TUBE) + normal * TUBE, normal, uv }
            }),
        }
        Self::new_unchecked(shape.vertices, shape.triangles)
    }
}

/// Away from the Y axis, with the seam at the back.
fn outward(turns: f32) -> Vec3 {
    let (sin, cos) = (turns.fract() * TAU).sin_cos();
    vec3(-sin, 0.0, -cos)
}

#[derive(Default)]
struct Patches {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
}

impl Patches {
    fn grid(&mut self, columns: u32, rows: u32, vertex: impl Fn(Vec2) -> Vertex) {
        for (row, column) in (0..=rows).flat_map(|r| (0..=columns).map(move |c| (r, c))) {
            let here = self.vertices.len() as u32;
            let above = here + columns + 1;
            self.vertices.push(vertex(vec2(column as f32 / columns as f32, row as f32 / rows as f32)));
            if row < rows && column < columns {
                self.triangles.extend([[here, here + 1, above + 1], [here, above + 1, above]]);
            }
        }
    }

    fn square(&mut self, right: Vec3, up: Vec3, distance: f32) {
        let normal = right.cross(up);
        self.grid(1, 1, |uv| {
            let position = right * (uv.x - 0.5) + up * (uv.y - 0.5) + normal * distance;
            Vertex { position, normal, uv }
        });
    }

    /// A disc that closes the cylinder at the top (`side` 1) or bottom (-1).
    fn cap(&mut self, side: f32) {
        self.grid(SEGMENTS, 1, |at| {
            let radial = outward(at.x) * (0.25 + side * (0.25 - at.y / 2.0));
            let (normal, uv) = (Vec3::Y * side, vec2(radial.x, -side * radial.z) + 0.5);
            Vertex { position: radial + normal / 2.0, normal, uv }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shapes_fit_the_unit_cube_and_face_along_their_normals() {
        for &primitive in Primitive::ALL {
            let mesh = Mesh::from(primitive);
            let reach = mesh.bounds().max.max(-mesh.bounds().min).max_element();
            assert!((reach - 0.5).abs() < 1e-6, "{primitive:?} reaches {reach}");
            for triangle in mesh.triangles() {
                let [a, b, c] = triangle.map(|index| mesh.vertices()[index as usize]);
                let area = (b.position - a.position).cross(c.position - a.position);
                let faces_out = area.normalize().dot(a.normal) > 0.9;
                let unmirrored = (b.uv - a.uv).perp_dot(c.uv - a.uv) > 0.0;
                assert!(area.length() < 1e-7 || faces_out && unmirrored, "{primitive:?}");
            }
        }
    }
}
