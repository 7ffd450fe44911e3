//! Rivers from splines: their channels, their springs and their surface.

use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex, PoisonError};

use super::arguments::{array, get_output_array, required};
use super::meshes::{FlowmatMesh, FlowmatVertex};
use super::registry::{FlowmatRenderer, modify_queries, read_queries, write_renderer};
use super::status::{FlowmatResult, guard, guard_into};
use super::water_edits::FlowmatWaterSource;
use super::water_fields::FlowmatHeightfield;
use crate::error::ensure;
use crate::terrain::{Ribbon, RiverCarver, RiverNetwork, RiverSpline, SplinePoint, TerrainError};
use crate::{Error, Result};

/// A control point of a river. Units are metres.
#[repr(C)]
pub struct FlowmatSplinePoint {
    /// The centre of the river, at the height of its banks.
    pub position: [f32; 3],
    /// The distance between the banks.
    pub width: f32,
    /// How far the bed lies below `position`.
    pub depth: f32,
}

/// A smooth curve through control points. Water runs from the first point to the last, and an end that
/// lies inside another river joins it.
#[repr(C)]
pub struct FlowmatRiverSpline {
    /// With fewer than two distinct points, the river is left out.
    pub points: *const FlowmatSplinePoint,
    /// The number of points.
    pub point_count: usize,
    /// The cubic metres a second that enter at the first point. A negative value fills the channel to
    /// about half its depth, unless the river branches from another.
    pub discharge: f32,
}

/// Names a river carver of one renderer: a terrain in CPU memory, with the channels that were last cut into it.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatRiverCarver {
    /// Zero is null.
    pub id: u64,
}

/// A rectangle of cells.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatCellRange {
    /// Its lowest column.
    pub first_column: u32,
    /// Its lowest row.
    pub first_row: u32,
    /// Zero if it is empty.
    pub column_count: u32,
    /// Zero if it is empty.
    pub row_count: u32,
}

/// The lengths of the arrays of a mesh.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatMeshCounts {
    /// The number of vertices.
    pub vertex_count: usize,
    /// The number of indices, three for each triangle.
    pub index_count: usize,
}

fn convert_error(error: TerrainError) -> Error {
    Error::Invalid(error.to_string())
}

/// # Safety
/// `rivers` is null or points to `river_count` splines, each with its points.
unsafe fn read_network(rivers: *const FlowmatRiverSpline, river_count: usize) -> Result<RiverNetwork> {
    let mut splines = Vec::new();
    // SAFETY: passed on to the caller.
    for river in unsafe { array(rivers, river_count, "rivers") }? {
        // SAFETY: likewise.
        let points = unsafe { array(river.points, river.point_count, "points") }?;
        let convert_point = |point: &FlowmatSplinePoint| SplinePoint {
            position: point.position.into(),
            width: point.width,
            depth: point.depth,
        };
        let discharge = if river.discharge < 0.0 { None } else { Some(river.discharge) };
        splines.push(RiverSpline {
            name: None,
            discharge,
            points: points.iter().map(convert_point).collect(),
        });
    }
    RiverNetwork::new(&splines).map_err(convert_error)
}

/// # Safety
/// As for [`read_network`].
unsafe fn create_ribbon(rivers: *const FlowmatRiverSpline, river_count: usize) -> Result<Ribbon> {
    // SAFETY: passed on to the caller.
    let ribbon = unsafe { read_network(rivers, river_count) }?.create_ribbon().map_err(convert_error)?;
    ribbon
        .ok_or_else(|| Error::Invalid(format!("none of the {river_count} `rivers` has two distinct points")))
}

/// Writes the heights of `terrain` with the channels of `rivers` to `carved_heights`, which has room for
/// each cell and may be the terrain's own array. No cell is carved below `min_height`, which may be -INFINITY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_carve_rivers(
    rivers: *const FlowmatRiverSpline,
    river_count: usize,
    terrain: Option<&FlowmatHeightfield>,
    min_height: f32,
    carved_heights: *mut f32,
) -> FlowmatResult {
    guard(|| {
        // SAFETY: the header asks this of the host.
        let network = unsafe { read_network(rivers, river_count) }?;
        // SAFETY: likewise.
        let mut carver = RiverCarver::new(unsafe { required(terrain, "terrain")?.read() }?, min_height);
        carver.update(&network);
        let heights = carver.heightfield().heights();
        // SAFETY: likewise, and the terrain's array is copied by now.
        unsafe { get_output_array(carved_heights, heights.len(), "carved_heights") }?
            .write_copy_of_slice(heights);
        Ok(())
    })
}

/// Adds a carver with a copy of `terrain`, for an editor that moves rivers. `min_height` is as for
/// flowmat_carve_rivers().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_river_carver(
    renderer: FlowmatRenderer,
    terrain: Option<&FlowmatHeightfield>,
    min_height: f32,
    carver: Option<&mut MaybeUninit<FlowmatRiverCarver>>,
) -> FlowmatResult {
    guard_into(carver, || {
        // SAFETY: the header asks this of the host.
        let carver = RiverCarver::new(unsafe { required(terrain, "terrain")?.read() }?, min_height);
        modify_queries(renderer, |queries| {
            let key = queries.river_carvers.insert(Arc::new(Mutex::new(carver)));
            Ok(FlowmatRiverCarver { id: queries.ids.id(key) })
        })
    })
}

/// Replaces the channels of `carver` by those of `rivers`. `heights` has the `cell_count` heights of its terrain
/// as the last update left them, or at first as they were. Only those in `changed_cells` are written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_update_river_carver(
    renderer: FlowmatRenderer,
    carver: FlowmatRiverCarver,
    rivers: *const FlowmatRiverSpline,
    river_count: usize,
    heights: *mut f32,
    cell_count: usize,
    changed_cells: Option<&mut MaybeUninit<FlowmatCellRange>>,
) -> FlowmatResult {
    guard_into(changed_cells, || {
        let carver = read_queries(renderer, |queries| {
            queries.river_carvers.get(queries.ids.key(carver.id)).cloned().ok_or(Error::Stale("river carver"))
        })?;
        let mut carver = carver.lock().unwrap_or_else(PoisonError::into_inner);
        let grid = carver.original().grid();
        let expected = grid.cell_count();
        ensure!(cell_count == expected, Invalid, "`cell_count` is {cell_count}; expected {expected}");
        // SAFETY: the header asks this of the host.
        let heights = unsafe { get_output_array(heights, cell_count, "heights") }?;
        // SAFETY: likewise.
        let cells = carver.update(&unsafe { read_network(rivers, river_count) }?).unwrap_or_default();
        let size = cells.end - cells.start;
        for row in cells.start.y..cells.end.y {
            let start = grid.cell_to_index(cells.start.with_y(row));
            let indices = start..start + size.x as usize;
            heights[indices.clone()].write_copy_of_slice(&carver.heightfield().heights()[indices]);
        }
        Ok(FlowmatCellRange {
            first_column: cells.start.x,
            first_row: cells.start.y,
            column_count: size.x,
            row_count: size.y,
        })
    })
}

/// Removes a river carver.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_river_carver(
    renderer: FlowmatRenderer,
    carver: FlowmatRiverCarver,
) -> FlowmatResult {
    guard(|| {
        let removed =
            modify_queries(renderer, |queries| Ok(queries.river_carvers.remove(queries.ids.key(carver.id))))?;
        removed.map(drop).ok_or(Error::Stale("river carver"))
    })
}

/// Writes the sources that feed `rivers` on `terrain` to `sources`, which has room for `river_count`, and
/// their number to `source_count`. `manning` is the roughness by which a discharge is estimated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_get_river_sources(
    rivers: *const FlowmatRiverSpline,
    river_count: usize,
    terrain: Option<&FlowmatHeightfield>,
    manning: f32,
    sources: *mut FlowmatWaterSource,
    source_count: Option<&mut MaybeUninit<usize>>,
) -> FlowmatResult {
    guard_into(source_count, || {
        // SAFETY: the header asks this of the host.
        let network = unsafe { read_network(rivers, river_count) }?;
        // SAFETY: likewise.
        let terrain = unsafe { required(terrain, "terrain")?.read() }?;
        let springs = network.list_springs(&terrain, manning).map_err(convert_error)?;
        // SAFETY: likewise; a river has at most one spring.
        let sources = unsafe { get_output_array(sources, springs.len(), "sources") }?;
        for (source, spring) in sources.iter_mut().zip(&springs) {
            source.write(FlowmatWaterSource {
                position: spring.position.into(),
                radius: spring.radius,
                discharge: spring.discharge,
            });
        }
        Ok(springs.len())
    })
}

/// Uploads the surface of `rivers` as one mesh, for a level without a terrain. One unit of its uvs is
/// `uv_length` metres, and its colours hold the flow, for a material whose `vertex_color` is "flow".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_ribbon_mesh(
    renderer: FlowmatRenderer,
    rivers: *const FlowmatRiverSpline,
    river_count: usize,
    uv_length: f32,
    mesh: Option<&mut MaybeUninit<FlowmatMesh>>,
) -> FlowmatResult {
    guard_into(mesh, || {
        ensure!(uv_length > 0.0, Invalid, "`uv_length` is {uv_length}; expected a positive number");
        // SAFETY: the header asks this of the host.
        let ribbon = unsafe { create_ribbon(rivers, river_count) }?;
        let mesh = ribbon.create_flow_mesh(uv_length).map_err(convert_error)?;
        write_renderer(renderer, |entry| {
            Ok(FlowmatMesh { id: entry.ids.id(entry.renderer.add_mesh("flowmat ribbon", &mesh)?) })
        })
    })
}

/// Gives the surface of `rivers` with uvs from 0 to 1 that do not overlap, for flowmat_bake_mesh() or a mesh of
/// your own. `counts` gets the lengths that the arrays need. They are written only if both capacities suffice, so
/// call it first with capacities of zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_get_ribbon_geometry(
    rivers: *const FlowmatRiverSpline,
    river_count: usize,
    vertices: *mut FlowmatVertex,
    vertex_capacity: usize,
    indices: *mut u32,
    index_capacity: usize,
    counts: Option<&mut MaybeUninit<FlowmatMeshCounts>>,
) -> FlowmatResult {
    guard_into(counts, || {
        // SAFETY: the header asks this of the host.
        let mesh = unsafe { create_ribbon(rivers, river_count) }?.mesh;
        let vertex_count = mesh.vertices().len();
        let index_count = 3 * mesh.triangles().len();
        if vertex_count <= vertex_capacity && index_count <= index_capacity {
            // SAFETY: likewise.
            let vertices = unsafe { get_output_array(vertices, vertex_count, "vertices") }?;
            // SAFETY: likewise.
            let indices = unsafe { get_output_array(indices, index_count, "indices") }?;
            for (output, vertex) in vertices.iter_mut().zip(mesh.vertices()) {
                output.write(FlowmatVertex {
                    position: vertex.position.into(),
                    normal: vertex.normal.into(),
                    uv: vertex.uv.into(),
                });
            }
            indices.write_copy_of_slice(mesh.triangles().as_flattened());
        }
        Ok(FlowmatMeshCounts { vertex_count, index_count })
    })
}
