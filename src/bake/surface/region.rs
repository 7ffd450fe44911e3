//! A set of triangles with its adjacency, border and connected components.

use glam::Vec3;

use super::triangulation::{Triangle, Triangulation, compute_area};
use crate::bake::solver::DisjointSet;

/// An edge that has one triangle.
#[derive(Clone, Copy)]
pub struct BorderEdge {
    pub nodes: [usize; 2],
    /// Points out of the triangle, in its plane.
    pub normal: Vec3,
    pub length: f32,
}

#[derive(Clone, Copy, Default)]
pub struct Component {
    pub area: f32,
    pub perimeter: f32,
}

impl Component {
    /// The width of a long strip of this area and perimeter, limited for a surface that has little border.
    pub fn get_width(&self) -> f32 {
        (2.0 * self.area / self.perimeter).min(self.area.sqrt() / 2.0).max(1e-6)
    }
}

/// For each node, a list of indices.
struct NodeLists {
    offsets: Vec<u32>,
    items: Vec<u32>,
}

impl NodeLists {
    /// `pairs` are a node and one of its items.
    fn new(node_count: usize, pairs: impl Iterator<Item = (usize, usize)> + Clone) -> Self {
        let mut offsets = vec![0; node_count + 2];
        for (node, _) in pairs.clone() {
            offsets[node + 2] += 1;
        }
        for index in 2..offsets.len() {
            offsets[index] += offsets[index - 1];
        }
        let mut items = vec![0; offsets[node_count + 1] as usize];
        for (node, item) in pairs {
            items[offsets[node + 1] as usize] = item as u32;
            offsets[node + 1] += 1;
        }
        Self { offsets, items }
    }

    fn get_items(&self, node: usize) -> &[u32] {
        &self.items[self.offsets[node] as usize..self.offsets[node + 1] as usize]
    }
}

pub struct Region<'a> {
    /// All nodes of the surface. Those outside the region are components without area.
    pub positions: &'a [Vec3],
    pub triangles: Vec<[u32; 3]>,
    pub border: Vec<BorderEdge>,
    /// A third of the area of each node's triangles.
    pub node_areas: Vec<f32>,
    pub components: Vec<Component>,
    node_components: Vec<u32>,
    node_triangles: NodeLists,
    node_border_edges: NodeLists,
}

impl<'a> Region<'a> {
    /// The triangles of `surface` that satisfy `is_included`, without duplicates.
    pub fn new(surface: &'a Triangulation, is_included: impl Fn(usize, &Triangle) -> bool) -> Self {
        let mut triangles = Vec::with_capacity(surface.triangles.len());
        for (index, triangle) in surface.triangles.iter().enumerate() {
            if !triangle.is_duplicate && is_included(index, triangle) {
                triangles.push(surface.get_nodes(triangle));
            }
        }
        let node_count = surface.positions.len();
        let corners = triangles.as_flattened().iter().enumerate();
        let node_triangles =
            NodeLists::new(node_count, corners.map(|(corner, &node)| (node as usize, corner / 3)));
        let mut region = Self {
            positions: &surface.positions,
            triangles,
            border: vec![],
            node_areas: vec![0.0; node_count],
            components: vec![],
            node_components: vec![0; node_count],
            node_triangles,
            node_border_edges: NodeLists { offsets: vec![], items: vec![] },
        };
        region.border = region.find_border();
        let ends =
            region.border.iter().enumerate().flat_map(|(index, edge)| edge.nodes.map(|node| (node, index)));
        region.node_border_edges = NodeLists::new(node_count, ends);
        region.find_components();
        region
    }

    fn find_border(&self) -> Vec<BorderEdge> {
        let mut border = vec![];
        let mut edge_counts = vec![0u32; self.positions.len()];
        for node in 0..self.positions.len() {
            for neighbor in self.iter_opposite_edges(node).flatten() {
                edge_counts[neighbor] += 1;
            }
            for [first, second] in self.iter_opposite_edges(node) {
                for (neighbor, apex) in [(first, second), (second, first)] {
                    if std::mem::take(&mut edge_counts[neighbor]) == 1 && node < neighbor {
                        border.push(self.create_border_edge([node, neighbor], apex));
                    }
                }
            }
        }
        border
    }

    fn create_border_edge(&self, nodes: [usize; 2], apex: usize) -> BorderEdge {
        let [from, to] = nodes.map(|node| self.positions[node]);
        let (direction, length) = (to - from).normalize_and_length();
        let normal = (from - self.positions[apex]).reject_from_normalized(direction).normalize_or_zero();
        BorderEdge { nodes, normal, length }
    }

    fn find_components(&mut self) {
        let mut sets = DisjointSet::new(self.positions.len());
        for &triangle in &self.triangles {
            let nodes = triangle.map(|node| node as usize);
            let area = compute_area(nodes.map(|node| self.positions[node]));
            for node in nodes {
                self.node_areas[node] += area / 3.0;
            }
            sets.merge_sets(nodes[0], nodes[1]);
            sets.merge_sets(nodes[0], nodes[2]);
        }
        for node in 0..self.positions.len() {
            let root = sets.find_root(node);
            if root == node {
                self.node_components[node] = self.components.len() as u32;
                self.components.push(Component::default());
            }
            self.node_components[node] = self.node_components[root];
            self.components[self.node_components[node] as usize].area += self.node_areas[node];
        }
        for edge in &self.border {
            self.components[self.node_components[edge.nodes[0]] as usize].perimeter += edge.length;
        }
    }

    pub fn node_count(&self) -> usize {
        self.positions.len()
    }

    /// The index in `components` of the component of `node`.
    pub fn get_component(&self, node: usize) -> usize {
        self.node_components[node] as usize
    }

    /// The width of the component of `node`.
    pub fn get_width(&self, node: usize) -> f32 {
        self.components[self.get_component(node)].get_width()
    }

    /// The mean width of all components, weighted by area.
    pub fn measure_width(&self) -> f32 {
        let area: f32 = self.components.iter().map(|component| component.area).sum();
        let sum: f32 = self.components.iter().map(|component| component.area * component.get_width()).sum();
        (sum / area).max(1e-6)
    }

    pub fn is_on_border(&self, node: usize) -> bool {
        !self.node_border_edges.get_items(node).is_empty()
    }

    /// The indices in `border` of the edges that end at `node`.
    pub fn iter_border_edges(&self, node: usize) -> impl Iterator<Item = usize> {
        self.node_border_edges.get_items(node).iter().map(|&edge| edge as usize)
    }

    /// The other two nodes of each triangle of `node`.
    pub fn iter_opposite_edges(&self, node: usize) -> impl Iterator<Item = [usize; 2]> {
        self.node_triangles.get_items(node).iter().map(move |&triangle| {
            let [a, b, c] = self.triangles[triangle as usize].map(|node| node as usize);
            if a == node {
                [b, c]
            } else if b == node {
                [c, a]
            } else {
                [a, b]
            }
        })
    }

    pub fn get_corners(&self, triangle: [u32; 3]) -> [Vec3; 3] {
        triangle.map(|node| self.positions[node as usize])
    }

    /// The gradient of `values` at each node. Across a crease it keeps the mean length of its triangles'.
    pub fn compute_gradients(&self, get_value: impl Fn(usize) -> f64) -> Vec<Vec3> {
        let mut sums = vec![glam::Vec4::ZERO; self.node_count()];
        for &triangle in &self.triangles {
            let [a, b, c] = triangle.map(|node| get_value(node as usize));
            let [_, to_b, to_c] = compute_shape_gradients(self.get_corners(triangle));
            let gradient = to_b * (b - a) as f32 + to_c * (c - a) as f32;
            if gradient.is_finite() {
                for node in triangle {
                    sums[node as usize] += gradient.extend(gradient.length());
                }
            }
        }
        let normalize = |(sum, area): (&glam::Vec4, &f32)| {
            let (direction, length) = sum.truncate().normalize_and_length();
            // Where the triangles' gradients cancel, as at a stagnation point, the result still vanishes.
            if *area > 0.0 { direction * sum.w.min(1.5 * length) / (3.0 * area) } else { Vec3::ZERO }
        };
        sums.iter().zip(&self.node_areas).map(normalize).collect()
    }
}

/// The gradient of each corner's linear shape function, multiplied by the triangle's area.
pub fn compute_shape_gradients([a, b, c]: [Vec3; 3]) -> [Vec3; 3] {
    let normal = (b - a).cross(c - a).normalize_or_zero();
    [c - b, a - c, b - a].map(|side| normal.cross(side) / 2.0)
}
