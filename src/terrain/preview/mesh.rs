//! The terrain's meshes: its simplified surface, and a skirt that makes it a block.

use std::ops::Range;
use std::sync::Arc;

use glam::{UVec2, Vec3, Vec3Swizzles};

use crate::mesh::{Mesh, Vertex};
use crate::terrain::error::TerrainError;
use crate::terrain::grid::{Edge, Grid};
use crate::terrain::heightfield::Heightfield;
use crate::terrain::simplify::{Surface, SurfacePoint, compute_normal, create_mesh, simplify_chunks};

#[derive(Debug, Clone)]
pub struct MeshSettings {
    pub max_error: f32,
    /// A further bound on the error of each cell.
    pub tolerances: Option<Arc<[f32]>>,
    /// The height of the skirt's base, or `None` for no skirt.
    pub skirt_height: Option<f32>,
}

struct TerrainSurface<'a> {
    bed: &'a Heightfield,
    settings: &'a MeshSettings,
}

impl Surface for TerrainSurface<'_> {
    #[inline]
    fn get_point(&self, index: usize) -> Option<SurfacePoint> {
        let height = self.bed.heights()[index];
        let tolerance = self.settings.tolerances.as_ref().map_or(f32::INFINITY, |values| values[index]);
        (!height.is_nan()).then_some(SurfacePoint {
            height,
            tolerance: tolerance.min(self.settings.max_error),
            is_required: true,
        })
    }

    fn get_normal(&self, cell: UVec2) -> Vec3 {
        compute_normal(self.bed.grid(), cell, |index| self.bed.heights()[index])
    }
}

/// Returns the mesh of each of `chunks`, in row-major order.
pub fn create_chunk_meshes(
    bed: &Heightfield,
    settings: &MeshSettings,
    chunks: Range<UVec2>,
) -> Result<Vec<Option<Arc<Mesh>>>, TerrainError> {
    let mut meshes = vec![];
    for (mut vertices, mut triangles) in
        simplify_chunks(bed.grid(), &TerrainSurface { bed, settings }, chunks)
    {
        if triangles.is_empty() {
            meshes.push(None);
            continue;
        }
        if let Some(base_height) = settings.skirt_height {
            let surface_vertex_count = vertices.len();
            for edge in Edge::ALL {
                let rim = find_rim(bed.grid(), &vertices[..surface_vertex_count], edge);
                append_side(&rim, base_height, edge, &mut vertices, &mut triangles);
            }
        }
        meshes.push(Some(Arc::new(create_mesh(vertices, triangles)?)));
    }
    Ok(meshes)
}

fn get_outward_normal(edge: Edge) -> Vec3 {
    let offset = edge.outward_offset().as_vec2();
    Vec3::new(offset.x, 0.0, offset.y)
}

/// The vertices on an edge, from left to right as seen from outside.
fn find_rim(grid: Grid, vertices: &[Vertex], edge: Edge) -> Vec<Vertex> {
    let outward = edge.outward_offset().as_vec2();
    let threshold = outward.abs().dot(0.5 * grid.extent() - 0.25 * grid.cell_size());
    let mut rim = vertices.to_vec();
    rim.retain(|vertex| vertex.position.xz().dot(outward) > threshold);
    let right = Vec3::Y.cross(get_outward_normal(edge));
    rim.sort_by(|a, b| a.position.dot(right).total_cmp(&b.position.dot(right)));
    rim
}

/// The material recognises the skirt by its horizontal normals.
fn append_side(
    rim: &[Vertex],
    base_height: f32,
    edge: Edge,
    vertices: &mut Vec<Vertex>,
    triangles: &mut Vec<[u32; 3]>,
) {
    let normal = get_outward_normal(edge);
    for (step, &Vertex { position, uv, .. }) in rim.iter().enumerate() {
        let first = vertices.len() as u32;
        vertices.push(Vertex { position, normal, uv });
        vertices.push(Vertex { position: position.with_y(base_height.min(position.y)), normal, uv });
        if step > 0 {
            triangles.extend([[first - 2, first - 1, first], [first, first - 1, first + 1]]);
        }
    }
}
