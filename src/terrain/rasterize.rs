//! Meshes seen from above: as a terrain, and as obstacles on one.

use std::sync::OnceLock;

use glam::{DVec2, IVec2, Mat4, UVec2, Vec2, Vec3, Vec3Swizzles};

use super::error::{TerrainError, check_parameter};
use super::grid::Grid;
use super::heightfield::Heightfield;
use super::rims::Rims;
use crate::mesh::Mesh;
use crate::parallel;

/// The number of rows that one task rasterizes.
const BAND_ROW_COUNT: usize = 8;
/// Water passes under a solid whose gap to the bed is at least this many metres, or half the
/// solid's thickness. A smaller gap is the overhang of a boulder.
const BRIDGE_CLEARANCE: f32 = 0.5;

/// The upper surface of `mesh`, in its own coordinates, at the cell centres of `grid`. A cell that
/// it does not cover is no-data, and a bridge is left out as in [`add_obstacles`].
pub fn rasterize_mesh(mesh: &Mesh, grid: Grid) -> Result<Heightfield, TerrainError> {
    let mut heights = vec![f32::NAN; grid.cell_count()];
    rasterize_triangles(grid, &transform_triangles(&[(mesh, Mat4::IDENTITY)])?, &mut heights, true);
    Heightfield::from_grid(grid, heights)
}

/// Raises `bed` to the upper surface of each mesh, which its matrix transforms to the world.
///
/// A solid with a gap below it, such as the deck of a bridge, leaves the bed unchanged. A surface
/// without an underside reaches down as far as its nearest open edge. A vertical wall blocks water
/// even if it is thinner than a cell. No-data cells stay no-data.
pub fn add_obstacles(bed: &Heightfield, obstacles: &[(&Mesh, Mat4)]) -> Result<Heightfield, TerrainError> {
    let triangles = transform_triangles(obstacles)?;
    let mut heights = bed.heights().to_vec();
    rasterize_triangles(bed.grid(), &triangles, &mut heights, false);
    for (index, height) in rasterize_thin_walls(bed, &triangles, &heights) {
        heights[index] = heights[index].max(height);
    }
    Heightfield::from_grid(bed.grid(), heights)
}

fn transform_triangles(meshes: &[(&Mesh, Mat4)]) -> Result<Vec<[Vec3; 3]>, TerrainError> {
    let mut triangles = Vec::new();
    for &(mesh, transform) in meshes {
        let positions: Vec<Vec3> =
            mesh.vertices().iter().map(|vertex| transform.transform_point3(vertex.position)).collect();
        let is_finite = positions.iter().all(|position| position.is_finite());
        check_parameter(is_finite, "transform", transform, "a matrix that gives finite positions")?;
        let is_mirrored = transform.determinant() < 0.0;
        for &[a, b, c] in mesh.triangles() {
            let indices = if is_mirrored { [a, c, b] } else { [a, b, c] };
            triangles.push(indices.map(|index| positions[index as usize]));
        }
    }
    Ok(triangles)
}

/// The intersection of a triangle with the vertical line through a cell centre.
#[derive(Clone, Copy)]
struct Crossing {
    /// Relative to the band.
    cell_index: u32,
    triangle_index: u32,
    height: f32,
    faces_up: bool,
}

fn rasterize_triangles(grid: Grid, triangles: &[[Vec3; 3]], heights: &mut [f32], fills_no_data: bool) {
    let row_count = grid.size().y as usize;
    let mut bands = vec![Vec::new(); row_count.div_ceil(BAND_ROW_COUNT)];
    for (triangle_index, triangle) in triangles.iter().enumerate() {
        let (start, end) = get_cell_range(grid, triangle);
        if start.cmplt(end).all() {
            for band in
                &mut bands[start.y as usize / BAND_ROW_COUNT..(end.y as usize).div_ceil(BAND_ROW_COUNT)]
            {
                band.push(triangle_index as u32);
            }
        }
    }
    let rims = OnceLock::new();
    let band_heights = heights.chunks_mut(BAND_ROW_COUNT * grid.size().x as usize);
    parallel::for_each(band_heights.zip(bands).enumerate(), |(band_index, (heights, triangle_indices))| {
        let mut crossings = Vec::new();
        let first_row = (band_index * BAND_ROW_COUNT) as u32;
        for triangle_index in triangle_indices {
            append_crossings(grid, triangles, triangle_index, first_row, &mut crossings);
        }
        crossings.sort_unstable_by(|a, b| {
            a.cell_index
                .cmp(&b.cell_index)
                .then(b.height.total_cmp(&a.height))
                .then(b.faces_up.cmp(&a.faces_up))
        });
        let mut solids = Vec::new();
        for column in crossings.chunk_by(|a, b| a.cell_index == b.cell_index) {
            let height = &mut heights[column[0].cell_index as usize];
            if !fills_no_data && height.is_nan() {
                continue;
            }
            find_solids(column, &mut solids);
            // A deck that faces down would pair with an open surface below it, as if they were one solid.
            let is_open =
                !column[0].faces_up || solids.last().is_some_and(|&[bottom, _]| bottom == f32::NEG_INFINITY);
            let ground = if height.is_nan() { column[column.len() - 1].height } else { *height };
            *height = if is_open && column[0].height - ground > BRIDGE_CLEARANCE {
                let cell = grid.index_to_cell(column[0].cell_index as usize) + UVec2::Y * first_row;
                stack_pieces(
                    ground,
                    column,
                    rims.get_or_init(|| Rims::new(triangles)),
                    grid.cell_to_world(cell),
                )
            } else {
                stack_solids(*height, &solids)
            };
        }
    });
}

/// The half-open range of cells whose centres lie in the bounds of `triangle`.
fn get_cell_range(grid: Grid, triangle: &[Vec3; 3]) -> (UVec2, UVec2) {
    let [a, b, c] = triangle.map(|position| grid.world_to_coordinates(position.xz()));
    let start = a.min(b).min(c).ceil().as_uvec2();
    let end = (a.max(b).max(c).floor() + 1.0).as_uvec2().min(grid.size());
    (start, end)
}

fn append_crossings(
    grid: Grid,
    triangles: &[[Vec3; 3]],
    triangle_index: u32,
    first_row: u32,
    crossings: &mut Vec<Crossing>,
) {
    let triangle = &triangles[triangle_index as usize];
    let [a, b, c] = triangle.map(|position| grid.world_to_coordinates(position.xz()).as_dvec2());
    let (start, end) = get_cell_range(grid, triangle);
    for row in start.y.max(first_row)..end.y.min(first_row + BAND_ROW_COUNT as u32) {
        for column in start.x..end.x {
            let point = UVec2::new(column, row).as_dvec2();
            let weights =
                [evaluate_edge(b, c, point), evaluate_edge(c, a, point), evaluate_edge(a, b, point)];
            let faces_up = weights[0].is_sign_negative();
            let weight_sum: f64 = weights.iter().sum();
            if weight_sum == 0.0 || weights.iter().any(|weight| weight.is_sign_negative() != faces_up) {
                continue;
            }
            let moment: f64 =
                weights.iter().zip(triangle).map(|(weight, corner)| weight * f64::from(corner.y)).sum();
            let cell_index = (row - first_row) * grid.size().x + column;
            crossings.push(Crossing {
                cell_index,
                triangle_index,
                height: (moment / weight_sum) as f32,
                faces_up,
            });
        }
    }
}

/// The edge function. Swapping `start` and `end` negates it exactly, even where it is zero, so a
/// point on an edge that two triangles share is inside exactly one.
fn evaluate_edge(start: DVec2, end: DVec2, point: DVec2) -> f64 {
    if (start.x, start.y) > (end.x, end.y) {
        return -evaluate_edge(end, start, point);
    }
    // Adding zero turns -0 into +0.
    (end - start).perp_dot(point - start) + 0.0
}

/// Converts crossings, highest first, to the `[bottom, top]` intervals of nonzero winding number.
fn find_solids(crossings: &[Crossing], solids: &mut Vec<[f32; 2]>) {
    solids.clear();
    let mut winding_number = 0_u32;
    let mut top = 0.0;
    for crossing in crossings {
        // The highest crossing enters a solid, whichever winding order the mesh has.
        if crossing.faces_up == crossings[0].faces_up {
            if winding_number == 0 {
                top = crossing.height;
            }
            winding_number += 1;
        } else if winding_number > 0 {
            winding_number -= 1;
            if winding_number == 0 {
                solids.push([crossing.height, top]);
            }
        }
    }
    if winding_number > 0 {
        solids.push([f32::NEG_INFINITY, top]);
    }
}

/// The top of the solids, given highest first, that rest on `bed`. A NaN bed carries the lowest.
fn stack_solids(mut bed: f32, solids: &[[f32; 2]]) -> f32 {
    for &[bottom, top] in solids.iter().rev() {
        if is_bridge(bed, bottom, top) {
            break;
        }
        bed = bed.max(top);
    }
    bed
}

/// Like [`stack_solids`], for the crossings above `position` where a surface has no underside.
fn stack_pieces(mut bed: f32, column: &[Crossing], rims: &Rims, position: Vec2) -> f32 {
    let get_piece = |crossing: &Crossing| rims.get_piece(crossing.triangle_index as usize);
    let mut crossings = column.to_vec();
    crossings.sort_by_key(get_piece);
    let mut layers = Vec::new();
    let mut solids = Vec::new();
    for piece in crossings.chunk_by(|a, b| get_piece(a) == get_piece(b)) {
        find_solids(piece, &mut solids);
        for &[bottom, top] in &solids {
            if bottom > f32::NEG_INFINITY {
                layers.push((bottom, top, get_clearance(bottom, top)));
            } else {
                let rim_height = rims.find_height(get_piece(&piece[0]), position).unwrap_or(bottom);
                layers.push((rim_height.min(top), top, BRIDGE_CLEARANCE));
            }
        }
    }
    layers.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (bottom, top, clearance) in layers {
        if bottom - bed <= clearance {
            bed = bed.max(top);
        }
    }
    bed
}

fn get_clearance(bottom: f32, top: f32) -> f32 {
    BRIDGE_CLEARANCE.min(0.5 * (top - bottom))
}

fn is_bridge(bed: f32, bottom: f32, top: f32) -> bool {
    bottom - bed > get_clearance(bottom, top)
}

/// The cells and heights of vertical faces with no solid behind them, which cell centres can miss.
fn rasterize_thin_walls(
    bed: &Heightfield,
    triangles: &[[Vec3; 3]],
    raised_heights: &[f32],
) -> Vec<(usize, f32)> {
    let grid = bed.grid();
    let mut spans = Vec::new();
    for &[a, b, c] in triangles {
        let normal = (b - a).cross(c - a).normalize_or(Vec3::Y);
        if normal.y.abs() > 0.1 {
            continue;
        }
        let bottom = a.y.min(b.y).min(c.y);
        let top = a.y.max(b.y).max(c.y);
        let probe_offset = -2.0 * (normal.xz() * grid.cell_size()).normalize();
        for coordinates in sample_footprint(grid, [a, b, c]) {
            let Some(index) = grid.find_index(coordinates.round().as_ivec2()) else { continue };
            let probe = (coordinates + probe_offset).floor().as_ivec2();
            let has_solid_behind = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE]
                .into_iter()
                .map(|offset| grid.find_index(probe + offset))
                .any(|index| index.is_none_or(|index| raised_heights[index] > bed.heights()[index]));
            if !has_solid_behind && top > raised_heights[index] {
                spans.push((index, [bottom, top]));
            }
        }
    }
    spans.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1[0].total_cmp(&a.1[0])));
    let mut walls = Vec::new();
    for column in spans.chunk_by(|a, b| a.0 == b.0) {
        let index = column[0].0;
        let solids: Vec<[f32; 2]> = column.iter().map(|span| span.1).collect();
        walls.push((index, stack_solids(raised_heights[index], &solids)));
    }
    walls
}

/// Grid coordinates at most half a cell apart along the footprint of a vertical triangle.
fn sample_footprint(grid: Grid, triangle: [Vec3; 3]) -> impl Iterator<Item = Vec2> {
    let [a, b, c] = triangle.map(|position| grid.world_to_coordinates(position.xz()));
    let mut start = a;
    let mut direction = b - a;
    for (corner, edge) in [(b, c - b), (c, a - c)] {
        if edge.length_squared() > direction.length_squared() {
            start = corner;
            direction = edge;
        }
    }
    // Clipping to the grid bounds the sample count.
    let entry = (-1.0 - start) / direction;
    let exit = (grid.size().as_vec2() - start) / direction;
    let first = entry.min(exit).max_element().clamp(0.0, 1.0);
    let last = entry.max(exit).min_element().clamp(0.0, 1.0);
    let sample_count = ((2.0 * (last - first) * direction.length()).ceil() as u32).min(4 * Grid::MAX_SIDE);
    (0..sample_count).map(move |step| {
        start + direction * (first + (last - first) * (step as f32 + 0.5) / sample_count as f32)
    })
}
