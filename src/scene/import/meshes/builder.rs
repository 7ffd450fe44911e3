//! Joins the parts of a mesh file into one mesh.

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};

use crate::mesh::{Mesh, Vertex};
use crate::scene::error::Problem;

/// For a whole file, with every instance counted.
const MAX_VERTEX_COUNT: usize = 50_000_000;
const MAX_TRIANGLE_COUNT: usize = 50_000_000;
const MAX_NAMES_SHOWN: usize = 8;

/// One piece of a file, in its own space.
#[derive(Default)]
pub struct Part {
    pub positions: Vec<Vec3>,
    /// Empty, or one for each position.
    pub uvs: Vec<Vec2>,
    /// Smooth normals replace any that are missing or not finite.
    pub normals: Vec<Vec3>,
    /// Empty, or one for each position, as stored.
    pub colors: Vec<Vec4>,
    /// Empty, or uv set 1 for each position.
    pub second_uvs: Vec<Vec2>,
    pub triangles: Vec<[u32; 3]>,
}

/// What becomes of a part without uvs.
#[derive(Clone, Copy, PartialEq)]
pub enum MissingUvs {
    Skip,
    Project,
}

pub struct MeshBuilder {
    pub uv_set: u32,
    pub missing_uvs: MissingUvs,
    vertices: Vec<Vertex>,
    /// These two end with the last part that has the attribute.
    colors: Vec<Vec4>,
    second_uvs: Vec<Vec2>,
    triangles: Vec<[u32; 3]>,
    skipped_part_names: Vec<String>,
    dropped_triangle_count: usize,
    replaced_uv_count: usize,
}

impl MeshBuilder {
    pub fn new(uv_set: u32, missing_uvs: MissingUvs) -> Self {
        Self {
            uv_set,
            missing_uvs,
            vertices: vec![],
            colors: vec![],
            second_uvs: vec![],
            triangles: vec![],
            skipped_part_names: vec![],
            dropped_triangle_count: 0,
            replaced_uv_count: 0,
        }
    }

    /// Called with a header's counts, before anything of that size is allocated.
    pub fn check_capacity(&self, vertex_count: usize, triangle_count: usize) -> Result<(), Problem> {
        if vertex_count > MAX_VERTEX_COUNT - self.vertices.len()
            || triangle_count > MAX_TRIANGLE_COUNT - self.triangles.len()
        {
            return Err(Problem::TooLarge(format!(
                "has more than {} million vertices or {} million triangles; reduce or split the mesh",
                MAX_VERTEX_COUNT / 1_000_000,
                MAX_TRIANGLE_COUNT / 1_000_000
            )));
        }
        Ok(())
    }

    /// Records a part that is left out for lack of uvs.
    pub fn skip_part(&mut self, name: &str) {
        if self.skipped_part_names.len() <= MAX_NAMES_SHOWN
            && self.skipped_part_names.last().is_none_or(|last| last != name)
        {
            self.skipped_part_names.push(name.into());
        }
    }

    /// Adds one copy of `part` for each of `transforms`.
    pub fn add_part(&mut self, mut part: Part, transforms: &[Mat4]) -> Result<(), Problem> {
        let vertex_count = part.positions.len();
        let copy_count = transforms.len();
        self.check_capacity(
            vertex_count.saturating_mul(copy_count),
            part.triangles.len().saturating_mul(copy_count),
        )?;
        let attribute_lengths = [part.uvs.len(), part.colors.len(), part.second_uvs.len()];
        if attribute_lengths.iter().any(|&length| length != 0 && length != vertex_count)
            || part.triangles.as_flattened().iter().any(|&index| index as usize >= vertex_count)
        {
            return Err(Problem::Invalid(
                "a face refers to a vertex that is not there; export the mesh again".into(),
            ));
        }
        self.remove_non_finite_values(&mut part);
        if part.triangles.is_empty() {
            return Ok(());
        }
        part.complete_normals();
        for &transform in transforms {
            self.append_copy(&part, transform);
        }
        Ok(())
    }

    /// Exporters write NaN for the attributes of degenerate faces.
    fn remove_non_finite_values(&mut self, part: &mut Part) {
        for color in part.colors.iter_mut().filter(|color| !color.is_finite()) {
            *color = Vec4::ONE;
        }
        for uv in part.uvs.iter_mut().chain(&mut part.second_uvs).filter(|uv| !uv.is_finite()) {
            *uv = Vec2::ZERO;
            self.replaced_uv_count += 1;
        }
        if part.positions.iter().all(|position| position.is_finite()) {
            return;
        }
        let triangle_count = part.triangles.len();
        part.triangles
            .retain(|triangle| triangle.iter().all(|&index| part.positions[index as usize].is_finite()));
        self.dropped_triangle_count += triangle_count - part.triangles.len();
        // No triangle uses them now. A finite position of the part leaves its bounds unchanged.
        let substitute =
            part.positions.iter().copied().find(|position| position.is_finite()).unwrap_or_default();
        for position in part.positions.iter_mut().filter(|position| !position.is_finite()) {
            *position = substitute;
        }
    }

    /// Makes the vertices so far that have no colour white.
    fn pad_colors(&mut self) {
        self.colors.resize(self.vertices.len(), Vec4::ONE);
    }

    /// Gives the vertices so far that have no second uv their first.
    fn pad_second_uvs(&mut self) {
        let missing_vertices = &self.vertices[self.second_uvs.len()..];
        self.second_uvs.extend(missing_vertices.iter().map(|vertex| vertex.uv));
    }

    fn append_copy(&mut self, part: &Part, transform: Mat4) {
        if !part.colors.is_empty() {
            self.pad_colors();
            self.colors.extend(&part.colors);
        }
        if !part.second_uvs.is_empty() {
            self.pad_second_uvs();
            self.second_uvs.extend(&part.second_uvs);
        }
        let first_index = self.vertices.len() as u32;
        let linear_transform = Mat3::from_mat4(transform);
        let normal_transform = linear_transform.try_inverse().unwrap_or(Mat3::IDENTITY).transpose();
        self.vertices.extend(part.positions.iter().enumerate().map(|(index, &local_position)| {
            let position = transform.transform_point3(local_position);
            Vertex {
                position,
                normal: (normal_transform * part.normals[index]).normalize_or(Vec3::Y),
                uv: part.uvs.get(index).copied().unwrap_or(Vec2::new(position.x, -position.z)),
            }
        }));
        let is_mirrored = linear_transform.determinant() < 0.0;
        self.triangles.extend(part.triangles.iter().map(|&[a, b, c]| {
            let corners = if is_mirrored { [a, c, b] } else { [a, b, c] };
            corners.map(|index| first_index + index)
        }));
    }

    /// Notes on what was left out or replaced.
    pub fn describe_omissions(&self) -> Vec<String> {
        let mut notes = vec![];
        if self.triangles.is_empty() {
            return notes;
        }
        let names = &self.skipped_part_names;
        if !names.is_empty() {
            let suffix = if names.len() > MAX_NAMES_SHOWN { " and more" } else { "" };
            let shown_names = names[..names.len().min(MAX_NAMES_SHOWN)].join(", ");
            notes.push(format!("left out for lack of {}: {shown_names}{suffix}", self.describe_uv_set()));
        }
        if self.dropped_triangle_count > 0 {
            notes.push(format!(
                "left out {} triangles whose positions are not finite",
                self.dropped_triangle_count
            ));
        }
        if self.replaced_uv_count > 0 {
            notes.push(format!("read {} uvs that are not finite as 0", self.replaced_uv_count));
        }
        notes
    }

    fn describe_uv_set(&self) -> String {
        if self.uv_set == 0 { "uvs".into() } else { format!("uv set {}", self.uv_set) }
    }

    pub fn finish(mut self) -> Result<Mesh, Problem> {
        if self.triangles.is_empty() && self.dropped_triangle_count > 0 {
            return Err(Problem::Invalid("every triangle has a position that is not a finite number".into()));
        }
        if self.triangles.is_empty() && !self.skipped_part_names.is_empty() {
            let uv_set = self.describe_uv_set();
            return Err(Problem::Invalid(format!(
                "the mesh has no {uv_set}; unwrap it and export it with uvs, or give its material `uv_source = \"box\"`"
            )));
        }
        if !self.colors.is_empty() {
            self.pad_colors();
        }
        if !self.second_uvs.is_empty() {
            self.pad_second_uvs();
        }
        let mut mesh = Mesh::new(self.vertices, self.triangles)?;
        if !self.colors.is_empty() {
            mesh = mesh.with_colors(self.colors)?;
        }
        if !self.second_uvs.is_empty() {
            mesh = mesh.with_second_uvs(self.second_uvs)?;
        }
        Ok(mesh)
    }
}

impl Part {
    /// Fills in area-weighted normals where the file gives no finite ones.
    fn complete_normals(&mut self) {
        if self.normals.len() != self.positions.len() {
            self.normals = vec![Vec3::NAN; self.positions.len()];
        }
        if self.normals.iter().all(|normal| normal.is_finite()) {
            return;
        }
        let mut smooth_normals = vec![Vec3::ZERO; self.positions.len()];
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|index| self.positions[index as usize]);
            for &index in triangle {
                smooth_normals[index as usize] += (b - a).cross(c - a);
            }
        }
        for (normal, smooth_normal) in self.normals.iter_mut().zip(smooth_normals) {
            if !normal.is_finite() {
                *normal = smooth_normal;
            }
        }
    }
}
