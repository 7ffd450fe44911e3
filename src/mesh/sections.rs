//! Runs of consecutive triangles, by which a large mesh is culled.

use std::ops::Range;

use super::triangle_mesh::{Bounds, Mesh};

/// Culling saves too little on a mesh with fewer triangles.
const MIN_TRIANGLE_COUNT: usize = 2048;
const MAX_SECTION_COUNT: usize = 64;

/// A mesh's triangles in runs of equal length, each with its bounding box. The last may be shorter.
pub struct Sections {
    triangles_per_section: usize,
    bounds: Vec<Bounds>,
}

impl Sections {
    /// Returns `None` for a small mesh.
    pub fn from_mesh(mesh: &Mesh) -> Option<Self> {
        let triangles = mesh.triangles();
        if triangles.len() < MIN_TRIANGLE_COUNT {
            return None;
        }
        let triangles_per_section = triangles.len().div_ceil(MAX_SECTION_COUNT);
        let get_position = |&index: &u32| mesh.vertices()[index as usize].position;
        let bounds = triangles
            .chunks(triangles_per_section)
            .map(|section| Bounds::around(section.as_flattened().iter().map(get_position)))
            .collect();
        Some(Self { triangles_per_section, bounds })
    }

    /// Returns the triangles from the first section that `is_selected` accepts to the last. The end may lie beyond
    /// the last triangle.
    pub fn find_triangles(&self, is_selected: impl Fn(&Bounds) -> bool) -> Range<u32> {
        let Some(first_index) = self.bounds.iter().position(&is_selected) else { return 0..0 };
        let last_index = self.bounds.iter().rposition(&is_selected).unwrap_or(first_index);
        let get_first_triangle = |section_index| (section_index * self.triangles_per_section) as u32;
        get_first_triangle(first_index)..get_first_triangle(last_index + 1)
    }
}
