//! The water surface of a network as one mesh.
//!
//! The rivers are unfolded into a plane without stretch, so that a waterfall lies flat. Their union
//! is triangulated in that plane, which gives the uvs and cannot fold, and is then mapped back.

mod charts;
mod grid;
mod overlap;
mod patch;
mod strips;
mod triangulation;

use glam::{Vec2, Vec3, Vec3Swizzles};

use self::patch::Patch;
use super::centerline::CrossSection;
use super::network::RiverNetwork;
use crate::mesh::{Mesh, Vertex};
use crate::terrain::error::TerrainError;

/// The roughness by which the shares of rivers without a `discharge` are estimated.
const MANNING: f32 = 0.03;
/// The motion of level water in a flow mesh. That of a fall is 1.
const LEVEL_MOTION: f32 = 0.45;
/// The gap around each uv island, as a fraction of the longest side of any.
const ISLAND_MARGIN: f32 = 0.005;

/// The surface of rivers that have no terrain.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Ribbon {
    /// At the height of the banks. Its uvs lie within 0 to 1 and do not overlap.
    pub mesh: Mesh,
    /// The metres of surface that u and v span, at the same rate all over the mesh.
    pub uv_extent: Vec2,
    /// For each vertex, the direction of its spline, with x along u and y along v. Its length is
    /// 1 at the centre of a river, and less at the banks.
    directions: Vec<Vec2>,
    /// The starts of the rivers that do not branch from another.
    pub inflows: Vec<RibbonEnd>,
    /// The ends of the rivers that do not flow into another.
    pub outflows: Vec<RibbonEnd>,
}

/// An open end of a [`Ribbon`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct RibbonEnd {
    /// The centre of the end.
    pub position: Vec3,
    /// The distance from there to each bank.
    pub half_width: f32,
    /// For an inflow, in cubic metres a second.
    pub discharge: Option<f32>,
}

impl Ribbon {
    /// Returns the mesh with a flow that needs no bake: its colours hold the directions of the
    /// splines in the default axes, and foam on falls in blue. One uv unit is `uv_length` metres.
    pub fn create_flow_mesh(&self, uv_length: f32) -> Result<Mesh, TerrainError> {
        let mut vertices = self.mesh.vertices().to_vec();
        let mut colors = Vec::with_capacity(vertices.len());
        for (vertex, &direction) in vertices.iter_mut().zip(&self.directions) {
            vertex.uv *= self.uv_extent / uv_length;
            let steepness = vertex.normal.xz().length();
            let motion = direction * (LEVEL_MOTION + (1.0 - LEVEL_MOTION) * steepness);
            colors.push((0.5 - 0.5 * motion).extend(steepness * steepness).extend(1.0));
        }
        let mesh = Mesh::new(vertices, self.mesh.triangles().to_vec()).map_err(create_output_error)?;
        mesh.with_colors(colors).map_err(create_output_error)
    }
}

fn create_output_error(cause: crate::Error) -> TerrainError {
    TerrainError::Output { name: "ribbon", cause: cause.to_string() }
}

impl RibbonEnd {
    fn new(section: &CrossSection, discharge: Option<f32>) -> Self {
        Self { position: section.position, half_width: section.half_width, discharge }
    }
}

impl RiverNetwork {
    /// Creates the surface of all rivers, or `None` if there is no river.
    pub fn create_ribbon(&self) -> Result<Option<Ribbon>, TerrainError> {
        if self.centerlines().is_empty() {
            return Ok(None);
        }
        let strips = strips::unfold_network(self)?;
        let charts = charts::assign_charts(&strips)?;
        let is_regular = grid::find_regular_quads(&charts);
        let mut patches = vec![Patch::default(); charts.count];
        grid::triangulate_regular_quads(&charts, &is_regular, &mut patches);
        triangulation::triangulate_irregular_quads(&charts, &is_regular, &mut patches)?;
        patches.retain(|patch| !patch.triangles.is_empty());
        let (offsets, uv_extent) = pack_patches(&patches);

        let mut vertices = Vec::new();
        let mut triangles = Vec::new();
        let mut directions = Vec::new();
        for (patch, offset) in patches.iter().zip(offsets) {
            let first_index = vertices.len() as u32;
            triangles
                .extend(patch.triangles.iter().map(|triangle| triangle.map(|index| first_index + index)));
            for point in &patch.points {
                let fraction = (point.flat + offset) / uv_extent;
                let uv = Vec2::new(fraction.x, 1.0 - fraction.y);
                vertices.push(Vertex { position: point.position, normal: Vec3::ZERO, uv });
                directions.push(Vec2::new(point.direction.x, -point.direction.y));
            }
        }
        compute_normals(&mut vertices, &triangles);
        let mesh = Mesh::new(vertices, triangles).map_err(create_output_error)?;

        let mut inflows = Vec::new();
        let mut outflows = Vec::new();
        for (index, centerline) in self.centerlines().iter().enumerate() {
            let sections = &centerline.sections;
            if self.get_origin(index).is_none() {
                inflows.push(RibbonEnd::new(&sections[0], Some(self.get_discharge(index, MANNING))));
            }
            if self.get_confluence(index).is_none() {
                outflows.push(RibbonEnd::new(&sections[sections.len() - 1], None));
            }
        }
        Ok(Some(Ribbon { mesh, uv_extent, directions, inflows, outflows }))
    }
}

/// Arranges the patches in rows. Returns the translation of each, and the size of the whole.
fn pack_patches(patches: &[Patch]) -> (Vec<Vec2>, Vec2) {
    let bounds = Vec::from_iter(patches.iter().map(Patch::compute_bounds));
    let max_size = bounds.iter().fold(Vec2::ZERO, |size, bounds| size.max(bounds.max - bounds.min));
    let margin = ISLAND_MARGIN * max_size.max_element();
    let get_size = |index: usize| bounds[index].max - bounds[index].min + 2.0 * margin;
    let area: f32 = (0..patches.len()).map(|index| get_size(index).element_product()).sum();
    let row_length = area.sqrt().max(max_size.x + 2.0 * margin);

    let mut order = Vec::from_iter(0..patches.len());
    order.sort_by(|&a, &b| get_size(b).y.total_cmp(&get_size(a).y));
    let mut offsets = vec![Vec2::ZERO; patches.len()];
    let mut cursor = Vec2::ZERO;
    let mut extent = Vec2::ZERO;
    for index in order {
        if cursor.x > 0.0 && cursor.x + get_size(index).x > row_length {
            cursor = Vec2::new(0.0, extent.y);
        }
        offsets[index] = cursor + margin - bounds[index].min;
        extent = extent.max(cursor + get_size(index));
        cursor.x += get_size(index).x;
    }
    (offsets, extent)
}

fn compute_normals(vertices: &mut [Vertex], triangles: &[[u32; 3]]) {
    for triangle in triangles {
        let [a, b, c] = triangle.map(|index| vertices[index as usize].position);
        for &index in triangle {
            vertices[index as usize].normal += (b - a).cross(c - a);
        }
    }
    for vertex in vertices {
        vertex.normal = vertex.normal.normalize_or(Vec3::Y);
    }
}
