//! Simplifies a height function to a right-triangulated irregular network (Evans, Kirkpatrick and
//! Townsend, 2001), with a tolerance for each vertex.
//!
//! The vertices form a lattice: the cell centres, inside a rim that closes the surface at the edge
//! of the grid and at no-data. Each vertex splits a diamond of two triangles. Its *slack* is the
//! least tolerance in that diamond minus a bound on the diamond's error. A diamond is split if its
//! slack is negative; since a parent's slack is no greater than its children's, there are no cracks.

use std::ops::Range;

use glam::{IVec2, UVec2, Vec2, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::error::TerrainError;
use super::grid::Grid;
use crate::mesh::{Mesh, Vertex};
use crate::parallel::{self, create_field};

/// The side of the largest square that can become two triangles, in cells.
const MAX_TILE_SIZE: u32 = 128;
/// The side of a chunk in cells. It has two tiles a side, so that all chunks have the same diagonals.
pub(super) const CHUNK_SIZE: u32 = 2 * CHUNK_TILE_SIZE;
const CHUNK_TILE_SIZE: u32 = 64;

/// The surface at one cell centre.
#[derive(Clone, Copy, Default)]
pub(super) struct SurfacePoint {
    /// NaN where the surface does not exist.
    pub height: f32,
    /// The largest vertical error.
    pub tolerance: f32,
    /// Whether the mesh must cover this point. Other points are covered only to close it.
    pub is_required: bool,
}

impl SurfacePoint {
    pub const MISSING: Self = Self { height: f32::NAN, tolerance: 0.0, is_required: false };
}

/// A surface over the cells of a grid.
pub(super) trait Surface: Sync {
    /// `None` for a no-data cell, along which the surface ends at the cell's border.
    fn get_point(&self, index: usize) -> Option<SurfacePoint>;
    fn get_normal(&self, cell: UVec2) -> Vec3;
}

/// Vertices and triangles that face up, with uvs over the whole grid.
pub(super) type Geometry = (Vec<Vertex>, Vec<[u32; 3]>);

pub(super) fn simplify_surface(grid: Grid, surface: &impl Surface) -> Geometry {
    let tile_size = (grid.size().min_element() + 1).next_power_of_two().min(MAX_TILE_SIZE);
    let tile_counts = (grid.size() + 1).map(|side| side.div_ceil(tile_size));
    let lattice = Lattice::new(grid, surface, IVec2::NEG_ONE, tile_size, tile_counts);
    lattice.create_geometry(surface, UVec2::ZERO..tile_counts)
}

/// The column and row counts of the chunks that cover `grid` and its rim.
pub(super) fn count_chunks(grid: Grid) -> UVec2 {
    (grid.size() + 1).map(|side| side.div_ceil(CHUNK_SIZE))
}

/// The chunks whose geometry depends on `cells`.
pub(super) fn find_affected_chunks(grid: Grid, cells: Range<UVec2>) -> Range<UVec2> {
    let reach = UVec2::splat(CHUNK_TILE_SIZE + 2);
    let end = (cells.end + reach) / CHUNK_SIZE + 1;
    cells.start.saturating_sub(reach) / CHUNK_SIZE..end.min(count_chunks(grid))
}

/// The geometry of each of `chunks`, in row-major order. A diamond's slack depends on points less
/// than one tile beyond its own, so with that margin the result is the same for any range.
pub(super) fn simplify_chunks(grid: Grid, surface: &impl Surface, chunks: Range<UVec2>) -> Vec<Geometry> {
    let chunk_counts = chunks.end - chunks.start;
    let first_cell = (chunks.start * CHUNK_SIZE).as_ivec2() - CHUNK_TILE_SIZE as i32 - 1;
    let lattice = Lattice::new(grid, surface, first_cell, CHUNK_TILE_SIZE, 2 * chunk_counts + 2);
    create_field(chunk_counts, |chunk| lattice.create_geometry(surface, 2 * chunk + 1..2 * chunk + 3))
}

pub(super) fn create_mesh(vertices: Vec<Vertex>, triangles: Vec<[u32; 3]>) -> Result<Mesh, TerrainError> {
    Mesh::new(vertices, triangles)
        .map_err(|cause| TerrainError::Output { name: "mesh", cause: cause.to_string() })
}

/// The unit normal of the heights around `cell`; a missing neighbour gives a one-sided difference.
pub(super) fn compute_normal(grid: Grid, cell: UVec2, get_height: impl Fn(usize) -> f32) -> Vec3 {
    let height = get_height(grid.cell_to_index(cell));
    let gradient = Vec2::from(IVec2::AXES.map(|axis| {
        let get_neighbor = |offset| grid.find_index(cell.as_ivec2() + offset).map_or(f32::NAN, &get_height);
        let forward = get_neighbor(axis) - height;
        let backward = height - get_neighbor(-axis);
        let differences = [forward.midpoint(backward), forward, backward];
        differences.into_iter().find(|difference| !difference.is_nan()).unwrap_or(0.0)
    })) / grid.cell_size();
    Vec3::new(-gradient.x, 1.0, -gradient.y).normalize_or(Vec3::Y)
}

struct Lattice {
    grid: Grid,
    /// The cell of vertex 0, which may lie outside the grid.
    first_cell: IVec2,
    size: UVec2,
    tile_size: u32,
    /// After `propagate_slack`, `tolerance` holds the slack of the vertex's diamond.
    points: Vec<SurfacePoint>,
    /// Whether the diamond of each vertex contains a required point.
    is_diamond_required: Vec<bool>,
}

impl Lattice {
    fn new(
        grid: Grid,
        surface: &impl Surface,
        first_cell: IVec2,
        tile_size: u32,
        tile_counts: UVec2,
    ) -> Self {
        let size = tile_counts * tile_size + 1;
        let points = create_field(size, |vertex| {
            let cell = first_cell + vertex.as_ivec2();
            let point = grid.find_index(cell).and_then(|index| surface.get_point(index));
            point.unwrap_or_else(|| create_rim_point(grid, surface, cell))
        });
        let is_diamond_required = parallel::create_elements(points.len(), |index| points[index].is_required);
        let mut lattice = Self { grid, first_cell, size, tile_size, points, is_diamond_required };
        lattice.propagate_slack();
        lattice
    }

    fn create_geometry(&self, surface: &impl Surface, tiles: Range<UVec2>) -> Geometry {
        let corners = self.collect_triangles(tiles);
        let mut lattice_indices = corners.as_flattened().to_vec();
        lattice_indices.par_sort_unstable();
        lattice_indices.dedup();
        let vertices: Vec<Vertex> = parallel::create_elements(lattice_indices.len(), |index| {
            self.create_vertex(lattice_indices[index], surface)
        });
        let triangles: Vec<[u32; 3]> = corners
            .par_iter()
            .map(|triangle| {
                triangle.map(|corner| lattice_indices.partition_point(|&index| index < corner) as u32)
            })
            .filter(|triangle| {
                // Moving the rim collapses some triangles between rim vertices.
                let [a, b, c] = triangle.map(|index| vertices[index as usize].position.xz());
                (b - a).perp_dot(c - a) < 0.0
            })
            .collect();
        (vertices, triangles)
    }

    #[inline]
    fn find_index(&self, vertex: IVec2) -> Option<usize> {
        let vertex = vertex.as_uvec2();
        vertex.cmplt(self.size).all().then(|| vertex.y as usize * self.size.x as usize + vertex.x as usize)
    }

    fn propagate_slack(&mut self) {
        let mut half_size = 1;
        while half_size < self.tile_size {
            self.update_diamonds(half_size, false);
            self.update_diamonds(half_size, true);
            half_size *= 2;
        }
    }

    /// Updates the centres of all squares of side `2 * half_size`, or the midpoints of their sides.
    fn update_diamonds(&mut self, half_size: u32, is_square: bool) {
        let count = (self.size - 1) / half_size + 1;
        let is_selected = |step: UVec2| step.x % 2 + step.y % 2 == 1 + u32::from(is_square);
        let updates = create_field(count, |step| {
            if is_selected(step) { self.evaluate_diamond(step, half_size as i32) } else { (0.0, false) }
        });
        let get_update = |column: usize, row: usize| {
            let step = UVec2::new(column as u32, row as u32) / half_size;
            is_selected(step).then(|| updates[(step.y * count.x + step.x) as usize])
        };
        let stride = half_size as usize;
        let column_count = self.size.x as usize;
        let rows = self
            .points
            .par_chunks_mut(column_count)
            .zip(self.is_diamond_required.par_chunks_mut(column_count));
        rows.enumerate().step_by(stride).for_each(|(row, (points, flags))| {
            for column in (0..column_count).step_by(stride) {
                if let Some(update) = get_update(column, row) {
                    (points[column].tolerance, flags[column]) = update;
                }
            }
        });
    }

    /// The slack of the diamond at vertex `step * half_size`, and whether it is required.
    #[inline]
    fn evaluate_diamond(&self, step: UVec2, half_size: i32) -> (f32, bool) {
        const DIAGONALS: [IVec2; 4] = [IVec2::ONE, IVec2::NEG_ONE, IVec2::new(1, -1), IVec2::new(-1, 1)];
        const AXES: [IVec2; 4] = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];
        let center = step.as_ivec2() * half_size;
        // The direction of the hypotenuse, and the offsets of the diamonds one level finer.
        let (direction, children) = match (step.x % 2, step.y % 2) {
            (1, 1) => (get_diagonal(step / 2), AXES.map(|axis| axis * half_size)),
            (1, _) => (IVec2::X, DIAGONALS.map(|diagonal| diagonal * (half_size / 2))),
            _ => (IVec2::Y, DIAGONALS.map(|diagonal| diagonal * (half_size / 2))),
        };
        let get_point = |offset: IVec2| self.find_index(center + offset).map(|index| self.points[index]);
        let point = get_point(IVec2::ZERO).unwrap_or(SurfacePoint::MISSING);
        let [start, end] =
            [-half_size, half_size].map(|length| get_point(direction * length).unwrap_or(point));
        let mut slack = point.tolerance;
        let mut is_required = point.is_required;
        if children[0] == IVec2::ZERO {
            // The finest diamonds: their corners stand in for children.
            for corner in AXES.into_iter().filter_map(get_point) {
                is_required |= corner.is_required;
                if corner.tolerance < 0.0 || corner.height.is_nan() {
                    slack = f32::NEG_INFINITY;
                }
            }
        } else {
            for index in children.into_iter().filter_map(|offset| self.find_index(center + offset)) {
                slack = slack.min(self.points[index].tolerance);
                is_required |= self.is_diamond_required[index];
            }
        }
        let error = (0.5 * ((start.height - point.height) + (end.height - point.height))).abs();
        (if error.is_nan() { f32::NEG_INFINITY } else { slack - error }, is_required)
    }

    /// The lattice indices of each triangle's corners, counter-clockwise seen from above.
    fn collect_triangles(&self, tiles: Range<UVec2>) -> Vec<[u32; 3]> {
        let triangles_by_tile = create_field(tiles.end - tiles.start, |tile_offset| {
            let tile = tiles.start + tile_offset;
            let half_size = self.tile_size as i32 / 2;
            let center = (tile * self.tile_size).as_ivec2() + half_size;
            let diagonal = get_diagonal(tile) * half_size;
            let mut triangles = vec![];
            for offset in [diagonal, -diagonal] {
                self.split_triangle(
                    [center - offset, center + offset, center - offset.perp()],
                    &mut triangles,
                );
            }
            triangles
        });
        triangles_by_tile.concat()
    }

    /// `corners` are the ends of the hypotenuse and then the apex.
    fn split_triangle(&self, corners: [IVec2; 3], triangles: &mut Vec<[u32; 3]>) {
        let get_index = |vertex: IVec2| vertex.y as usize * self.size.x as usize + vertex.x as usize;
        let [start, end, apex] = corners;
        if (start - apex).length_squared() == 1 {
            let points = corners.map(|corner| self.points[get_index(corner)]);
            if points.iter().any(|point| point.height.is_nan())
                || !points.iter().any(|point| point.is_required)
            {
                return;
            }
        } else {
            let midpoint = (start + end) / 2;
            if !self.is_diamond_required[get_index(midpoint)] {
                return;
            }
            if self.points[get_index(midpoint)].tolerance < 0.0 {
                self.split_triangle([apex, start, midpoint], triangles);
                self.split_triangle([end, apex, midpoint], triangles);
                return;
            }
        }
        triangles.push(corners.map(|corner| get_index(corner) as u32));
    }

    fn create_vertex(&self, index: u32, surface: &impl Surface) -> Vertex {
        let cell = self.first_cell + UVec2::new(index % self.size.x, index / self.size.x).as_ivec2();
        let mut coordinates = cell.as_vec2();
        let mut nearest_cell = cell.as_uvec2();
        if self.grid.find_index(cell).and_then(|index| surface.get_point(index)).is_none() {
            // A rim vertex moves halfway to the cells beside it, which is onto their border.
            let mut sum = Vec2::ZERO;
            let mut count = 0.0;
            for (neighbor, _) in get_rim_neighbors(self.grid, surface, cell) {
                nearest_cell = self.grid.index_to_cell(neighbor);
                sum += nearest_cell.as_vec2();
                count += 1.0;
            }
            coordinates = coordinates.midpoint(sum / count);
        }
        let position = self.grid.coordinates_to_world(coordinates);
        Vertex {
            position: Vec3::new(position.x, self.points[index as usize].height, position.y),
            normal: surface.get_normal(nearest_cell),
            uv: self.grid.world_to_uv(position),
        }
    }
}

/// The direction of the diagonal of a square, given its column and row among squares of its size.
fn get_diagonal(square: UVec2) -> IVec2 {
    if (square.x + square.y).is_multiple_of(2) { IVec2::ONE } else { IVec2::new(1, -1) }
}

/// The points from which a rim vertex is derived: those across a face, or else across a corner.
fn get_rim_neighbors(
    grid: Grid,
    surface: &impl Surface,
    cell: IVec2,
) -> impl Iterator<Item = (usize, SurfacePoint)> {
    let find_point =
        move |index: usize| Some((index, surface.get_point(index).filter(|point| !point.height.is_nan())?));
    let is_across_face =
        move |index: usize| (grid.index_to_cell(index).as_ivec2() - cell).length_squared() == 1;
    let has_face = grid.block_indices(cell).filter_map(find_point).any(|(index, _)| is_across_face(index));
    grid.block_indices(cell)
        .filter_map(find_point)
        .filter(move |&(index, _)| !has_face || is_across_face(index))
}

/// A rim vertex is displaced, so its negative tolerance keeps it out of larger triangles.
fn create_rim_point(grid: Grid, surface: &impl Surface, cell: IVec2) -> SurfacePoint {
    let mut sum = 0.0;
    let mut count = 0.0;
    let mut is_required = false;
    for (_, point) in get_rim_neighbors(grid, surface, cell) {
        sum += point.height;
        count += 1.0;
        is_required |= point.is_required;
    }
    SurfacePoint { height: sum / count, tolerance: f32::NEG_INFINITY, is_required }
}
