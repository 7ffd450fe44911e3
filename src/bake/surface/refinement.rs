//! Splits long edges, so that the solution does not depend on how finely a mesh was modelled.

use std::collections::HashMap;

use glam::UVec2;
use rayon::prelude::*;

use super::triangulation::{SurfaceVertex, Triangle, Triangulation};

const TEXELS_PER_TRIANGLE: u64 = 16;
const TRIANGLE_COUNT_RANGE: [u64; 2] = [4096, 49152];
/// Enough to halve the longest possible edge down to the weld distance.
const MAX_ROUND_COUNT: usize = 24;
/// The number of times that edges near an obstacle are halved.
const DETAIL_ROUND_COUNT: usize = 3;

/// The number of triangles that resolves the flow for a map of `size`.
pub fn choose_triangle_count(size: UVec2) -> usize {
    let [min, max] = TRIANGLE_COUNT_RANGE;
    (size.as_u64vec2().element_product() / TEXELS_PER_TRIANGLE).clamp(min, max) as usize
}

pub type EdgePredicate<'a> = dyn Fn(&Triangulation, [SurfaceVertex; 2]) -> bool + Sync + 'a;

/// Splits the longest edges until they would suit `triangle_count` even triangles, or about twice that many
/// triangles have been added. Then splits further the edges between the vertices that `needs_detail` accepts.
pub fn refine_surface(
    surface: &mut Triangulation,
    triangle_count: usize,
    needs_detail: Option<&EdgePredicate>,
) {
    // The hypotenuse of a right isosceles triangle of the mean area.
    let max_length = (4.0 * surface.measure_area() / triangle_count as f32).sqrt() * 1.2;
    let max_triangle_count = surface.triangles.len() + triangle_count * 3 / 2;
    let mut min_length = measure_longest_edge(surface);
    for _ in 0..MAX_ROUND_COUNT {
        if min_length <= max_length {
            break;
        }
        min_length = (0.6 * measure_longest_edge(surface)).max(max_length);
        if !split_edges(surface, min_length, max_triangle_count, &|_, _| true) {
            break;
        }
    }
    let Some(needs_detail) = needs_detail else { return };
    let max_triangle_count = surface.triangles.len() + 2 * triangle_count;
    let mut min_length = max_length;
    for _ in 0..DETAIL_ROUND_COUNT {
        min_length /= 2.0;
        split_edges(surface, min_length, max_triangle_count, needs_detail);
    }
}

fn measure_longest_edge(surface: &Triangulation) -> f32 {
    let measure_triangle = |triangle: &Triangle| {
        let [a, b, c] = surface.get_corners(triangle);
        a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a))
    };
    surface.triangles.iter().map(measure_triangle).fold(0.0, f32::max).sqrt()
}

fn sort_pair(first: u32, second: u32) -> [u32; 2] {
    [first.min(second), first.max(second)]
}

/// Halves each edge that is longer than `min_length` and satisfies `should_split`, in all of its triangles.
/// Returns `false`, and changes nothing, if that would exceed `max_triangle_count`.
fn split_edges(
    surface: &mut Triangulation,
    min_length: f32,
    max_triangle_count: usize,
    should_split: &(dyn Fn(&Triangulation, [SurfaceVertex; 2]) -> bool + Sync),
) -> bool {
    let select_edges = |triangle: &Triangle| {
        let [a, b, c] = triangle.vertices.map(|vertex| surface.vertices[vertex as usize]);
        let edges = [[a, b], [b, c], [c, a]].into_iter().filter(|&ends| {
            let [from, to] = ends.map(|end| surface.positions[end.node as usize]);
            from.distance(to) > min_length && should_split(surface, ends)
        });
        edges.map(|[from, to]| sort_pair(from.node, to.node))
    };
    let edges: Vec<[u32; 2]> = surface.triangles.par_iter().flat_map_iter(select_edges).collect();
    if surface.triangles.len() + edges.len() > max_triangle_count {
        return false;
    }
    let mut splitter = EdgeSplitter {
        is_endpoint: vec![false; surface.positions.len()],
        middle_nodes: HashMap::with_capacity(edges.len() / 2),
        middle_vertices: HashMap::with_capacity(edges.len() / 2),
    };
    for nodes in edges {
        splitter.middle_nodes.entry(nodes).or_insert_with(|| {
            let [from, to] = nodes.map(|node| node as usize);
            splitter.is_endpoint[from] = true;
            splitter.is_endpoint[to] = true;
            surface.positions.push(surface.positions[from].midpoint(surface.positions[to]));
            surface.positions.len() as u32 - 1
        });
    }
    for triangle in std::mem::take(&mut surface.triangles) {
        let [a, b, c] = triangle.vertices;
        let middles = [[a, b], [b, c], [c, a]].map(|edge| splitter.find_middle_vertex(surface, edge));
        push_split_triangle(surface, triangle, middles);
    }
    true
}

struct EdgeSplitter {
    /// For each node, whether one of its edges is split. It saves most lookups in `middle_nodes`.
    is_endpoint: Vec<bool>,
    middle_nodes: HashMap<[u32; 2], u32>,
    middle_vertices: HashMap<[u32; 2], u32>,
}

impl EdgeSplitter {
    /// Returns `None` if the edge between the vertices `edge` is not split.
    fn find_middle_vertex(&mut self, surface: &mut Triangulation, edge: [u32; 2]) -> Option<u32> {
        let [from, to] = edge.map(|vertex| surface.vertices[vertex as usize]);
        if !self.is_endpoint[from.node as usize] || !self.is_endpoint[to.node as usize] {
            return None;
        }
        let node = *self.middle_nodes.get(&sort_pair(from.node, to.node))?;
        let vertex = self.middle_vertices.entry(sort_pair(edge[0], edge[1])).or_insert_with(|| {
            surface.vertices.push(SurfaceVertex { node, uv: from.uv.midpoint(to.uv) });
            surface.vertices.len() as u32 - 1
        });
        Some(*vertex)
    }
}

/// `middles[k]` is the vertex that splits the edge from corner `k` to the next. The longest edge is
/// bisected first, which keeps the angles bounded.
fn push_split_triangle(surface: &mut Triangulation, triangle: Triangle, middles: [Option<u32>; 3]) {
    let corners = surface.get_corners(&triangle);
    let splits = (0..3).filter_map(|side| Some((side, middles[side]?)));
    // The node breaks ties, so that both sides of a two-sided mesh are split alike.
    let longest = splits.max_by_key(|&(side, middle)| {
        (
            corners[side].distance_squared(corners[(side + 1) % 3]).to_bits(),
            surface.vertices[middle as usize].node,
        )
    });
    let Some((side, middle)) = longest else { return surface.triangles.push(triangle) };
    let [from, to, apex] = [0, 1, 2].map(|step| triangle.vertices[(side + step) % 3]);
    let first = Triangle { vertices: [from, middle, apex], ..triangle };
    push_split_triangle(surface, first, [None, None, middles[(side + 2) % 3]]);
    let second = Triangle { vertices: [middle, to, apex], ..triangle };
    push_split_triangle(surface, second, [None, middles[(side + 1) % 3], None]);
}
