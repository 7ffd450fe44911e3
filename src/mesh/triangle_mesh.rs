//! Vertices, bounds and indexed triangle lists.

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};

use crate::error::{Error, Result, ensure};

/// One corner of a triangle.
#[repr(C)]
#[derive(Debug, Clone, Copy, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Vertex {
    /// In the mesh's own space.
    pub position: Vec3,
    /// Points away from the front face. Only lit materials read it.
    pub normal: Vec3,
    /// (0, 0) is the bottom left of a texture.
    pub uv: Vec2,
}

/// An axis-aligned bounding box.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Bounds {
    /// The smallest box around the points. Without points, `min` lies above `max`.
    pub fn around(points: impl IntoIterator<Item = Vec3>) -> Self {
        let empty = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };
        let grow = |b: Self, point| Self { min: b.min.min(point), max: b.max.max(point) };
        points.into_iter().fold(empty, grow)
    }

    /// The middle of the box.
    pub fn center(&self) -> Vec3 {
        self.min.midpoint(self.max)
    }

    /// Returns the centre and the half extent of an axis-aligned box around the transformed one.
    pub(crate) fn transform(&self, transform: Mat4) -> (Vec3, Vec3) {
        let half_extent = Mat3::from_mat4(transform).abs() * (self.max - self.center());
        ((transform * self.center().extend(1.0)).truncate(), half_extent)
    }

    /// The eight corners.
    pub fn corners(self) -> impl Iterator<Item = Vec3> {
        (0..8).map(move |corner| {
            let high = glam::BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
            Vec3::select(high, self.max, self.min)
        })
    }
}

/// Indexed triangles, counter-clockwise seen from the front.
#[derive(Debug, Clone, PartialEq)]
pub struct Mesh {
    vertices: Vec<Vertex>,
    triangles: Vec<[u32; 3]>,
    colors: Option<Vec<Vec4>>,
    second_uvs: Option<Vec<Vec2>>,
    bounds: Bounds,
}

/// Fails if a float of `values`, which belong to one vertex each, is NaN or infinite.
fn ensure_finite<T: bytemuck::Pod>(name: &str, values: &[T]) -> Result<()> {
    let floats = bytemuck::cast_slice::<T, f32>(values);
    let Some(index) = floats.iter().position(|float| !float.is_finite()) else { return Ok(()) };
    let vertex_index = index * size_of::<f32>() / size_of::<T>();
    Err(Error::Invalid(format!("`{name}` must be finite; vertex {vertex_index} has {}", floats[index])))
}

impl Mesh {
    /// Fails if there is no triangle, an index is out of range, or a number is not finite.
    pub fn new(vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>) -> Result<Self> {
        let Some(&max_index) = triangles.as_flattened().iter().max() else {
            return Err(Error::Invalid("the mesh has no triangles".into()));
        };
        let vertex_count = vertices.len();
        ensure!(
            (max_index as usize) < vertex_count,
            Invalid,
            "the mesh uses vertex {max_index} but has {vertex_count}"
        );
        ensure_finite("vertices", &vertices)?;
        Ok(Self::new_unchecked(vertices, triangles))
    }

    pub(super) fn new_unchecked(vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>) -> Self {
        let bounds = Bounds::around(vertices.iter().map(|vertex| vertex.position));
        Self { vertices, triangles, colors: None, second_uvs: None, bounds }
    }

    /// Adds one RGBA colour for each vertex. Shaders get the values unconverted.
    pub fn with_colors(self, colors: Vec<Vec4>) -> Result<Self> {
        self.validate_attribute("colors", &colors)?;
        Ok(Self { colors: Some(colors), ..self })
    }

    /// Adds a second uv for each vertex.
    pub fn with_second_uvs(self, second_uvs: Vec<Vec2>) -> Result<Self> {
        self.validate_attribute("second_uvs", &second_uvs)?;
        Ok(Self { second_uvs: Some(second_uvs), ..self })
    }

    fn validate_attribute<T: bytemuck::Pod>(&self, name: &str, values: &[T]) -> Result<()> {
        let actual = values.len();
        let expected = self.vertices.len();
        ensure!(
            actual == expected,
            Invalid,
            "`{name}` has {actual} entries; expected {expected}, one for each vertex"
        );
        ensure_finite(name, values)
    }

    /// One colour for each vertex, if the mesh has them.
    pub fn colors(&self) -> Option<&[Vec4]> {
        self.colors.as_deref()
    }

    /// A second uv for each vertex, if the mesh has them.
    pub fn second_uvs(&self) -> Option<&[Vec2]> {
        self.second_uvs.as_deref()
    }

    /// The vertices.
    pub fn vertices(&self) -> &[Vertex] {
        &self.vertices
    }

    /// Three indices into [`vertices`](Self::vertices) each.
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// The box around all vertices.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Whether all vertices have one normal, and lie in one plane across it.
    pub(crate) fn is_planar(&self) -> bool {
        const RELATIVE_TOLERANCE: f32 = 1e-6;
        let Vertex { position, normal, .. } = self.vertices[0];
        let tolerance = RELATIVE_TOLERANCE * self.bounds.min.distance(self.bounds.max) * normal.length();
        let is_in_plane = |vertex: &Vertex| normal.dot(vertex.position - position).abs() <= tolerance;
        self.vertices.iter().all(|vertex| vertex.normal == normal && is_in_plane(vertex))
    }
}

/// Inverts an object's transform. An axis scaled to zero, as a flat object may have, is first replaced
/// by the cross product of the other two.
pub fn inverse_of_placement(mut transform: Mat4) -> Option<Mat4> {
    for axis in 0..3 {
        if transform.col(axis) == Vec4::ZERO {
            let [a, b] = [1, 2].map(|step| transform.col((axis + step) % 3).truncate());
            *transform.col_mut(axis) = a.cross(b).extend(0.0);
        }
    }
    transform.try_inverse()
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;

    #[test]
    fn a_mesh_is_planar_only_with_one_normal_across_all_its_vertices() {
        let create_mesh = |last_position, last_normal| {
            let corners = [(Vec3::X, Vec3::Y), (Vec3::NEG_Z, Vec3::Y), (last_position, last_normal)];
            let vertices = corners.map(|(position, normal)| Vertex { position, normal, uv: Vec2::ZERO });
            Mesh::new(vertices.into(), vec![[0, 1, 2]]).unwrap()
        };
        assert!(create_mesh(Vec3::NEG_X, Vec3::Y).is_planar());
        assert!(!create_mesh(vec3(-1.0, 0.001, 0.0), Vec3::Y).is_planar());
        assert!(!create_mesh(Vec3::NEG_X, vec3(0.1, 1.0, 0.0)).is_planar());
    }
}
