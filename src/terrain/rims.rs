//! The open edges of a triangle soup, which tell how far down a surface without an underside reaches.

use std::collections::{BTreeMap, HashMap};

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::mesh::DisjointSet;

/// Positions are rounded to this many metres, which closes the cracks along uv seams.
const WELD_STEP: f32 = 1.0 / 4096.0;
/// A longer rim is subsampled, which bounds the cost of a query.
const MAX_RIM_EDGE_COUNT: usize = 256;

/// The connected pieces of some triangles, each with its longest loop of open edges.
pub(super) struct Rims {
    /// For each triangle.
    piece_indices: Vec<usize>,
    edges_by_piece: HashMap<usize, Vec<[Vec3; 2]>>,
}

impl Rims {
    /// Triangles are connected through corners at one position. Holes are no part of a rim.
    pub(super) fn new(triangles: &[[Vec3; 3]]) -> Self {
        let mut vertex_indices = HashMap::new();
        let mut pieces = DisjointSet::new(3 * triangles.len());
        let mut edges = Vec::with_capacity(3 * triangles.len());
        let mut first_corners = Vec::with_capacity(triangles.len());
        for (triangle_index, triangle) in triangles.iter().enumerate() {
            let corners = triangle.map(|position| {
                let next_index = vertex_indices.len();
                *vertex_indices.entry((position / WELD_STEP).round().as_i64vec3()).or_insert(next_index)
            });
            first_corners.push(corners[0]);
            let is_degenerate = (0..3).any(|side| corners[side] == corners[(side + 1) % 3]);
            for side in 0..3 {
                let start = corners[side];
                let end = corners[(side + 1) % 3];
                pieces.merge_sets(start, end);
                if !is_degenerate {
                    edges.push(([start.min(end), start.max(end)], triangle_index, side));
                }
            }
        }
        let piece_indices = Vec::from_iter(first_corners.into_iter().map(|corner| pieces.find_root(corner)));

        edges.sort_unstable();
        let open_edges =
            Vec::from_iter(edges.chunk_by(|a, b| a.0 == b.0).filter(|uses| uses.len() == 1).flatten());
        let mut loops = DisjointSet::new(vertex_indices.len());
        for &&([start, end], ..) in &open_edges {
            loops.merge_sets(start, end);
        }
        let mut edges_by_loop = BTreeMap::<[usize; 2], Vec<[Vec3; 2]>>::new();
        for &([start, _], triangle_index, side) in open_edges {
            let triangle = triangles[triangle_index];
            let key = [piece_indices[triangle_index], loops.find_root(start)];
            edges_by_loop.entry(key).or_default().push([triangle[side], triangle[(side + 1) % 3]]);
        }
        let mut outlines = Vec::from_iter(edges_by_loop.into_iter().map(|([piece, _], edges)| {
            (edges.iter().map(|[start, end]| start.distance(*end)).sum::<f32>(), piece, edges)
        }));
        outlines.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut edges_by_piece = HashMap::new();
        for (_, piece, edges) in outlines {
            let stride = edges.len().div_ceil(MAX_RIM_EDGE_COUNT);
            edges_by_piece.insert(piece, edges.into_iter().step_by(stride).collect());
        }
        Self { piece_indices, edges_by_piece }
    }

    /// A number that is equal for connected triangles.
    pub(super) fn get_piece(&self, triangle_index: usize) -> usize {
        self.piece_indices[triangle_index]
    }

    /// The height of the point on the rim of `piece` that is nearest to `position` in X and Z.
    pub(super) fn find_height(&self, piece: usize, position: Vec2) -> Option<f32> {
        let project = |&[start, end]: &[Vec3; 2]| {
            let direction = (end - start).xz();
            if direction.length_squared() == 0.0 {
                return start.with_y(start.y.min(end.y));
            }
            start.lerp(
                end,
                ((position - start.xz()).dot(direction) / direction.length_squared()).clamp(0.0, 1.0),
            )
        };
        let measure = |point: &Vec3| point.xz().distance_squared(position);
        let points = self.edges_by_piece.get(&piece)?.iter().map(project);
        let nearest = points.min_by(|a, b| measure(a).total_cmp(&measure(b)).then(a.y.total_cmp(&b.y)))?;
        Some(nearest.y)
    }
}
