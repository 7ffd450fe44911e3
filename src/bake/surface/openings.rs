//! The parts of a surface through which water enters or leaves, and the sources that follow from them.

use std::collections::HashSet;

use glam::Vec3;

use super::error::MeshBakeError;
use super::options::Port;
use super::region::{BorderEdge, Region};
use super::triangulation::Triangulation;

/// A port may be this many channel widths from the surface.
const MAX_PORT_DISTANCE: f32 = 2.0;
/// The default radii of a spring and of an opening in the border, in channel widths.
const SPRING_RADIUS: f32 = 0.2;
const SIDE_RADIUS: f32 = 2.0;
/// A side of the border ends where its normal has turned to this cosine.
const MIN_SIDE_COSINE: f32 = 0.7;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Inflow,
    Outflow,
}

pub struct Opening {
    pub role: Role,
    /// Each node with its part of the opening's width. Never empty, and all in one component.
    pub nodes: Vec<(usize, f32)>,
    pub discharge: Option<f32>,
}

impl Opening {
    /// The connected border edges around `start` for which `get_cosine` returns the cosine between their
    /// normal and the flow. Returns `None` if there are none.
    pub fn from_border(
        region: &Region,
        role: Role,
        start: usize,
        get_cosine: impl Fn(&BorderEdge) -> Option<f32>,
    ) -> Option<Self> {
        let mut nodes = vec![];
        let mut visited_edges = HashSet::new();
        let mut stack = vec![start];
        while let Some(node) = stack.pop() {
            for index in region.iter_border_edges(node).filter(|&index| visited_edges.insert(index)) {
                let edge = &region.border[index];
                if let Some(cosine) = get_cosine(edge) {
                    nodes.extend(edge.nodes.map(|node| (node, cosine * edge.length / 2.0)));
                    stack.extend(edge.nodes.into_iter().filter(|&other| other != node));
                }
            }
        }
        if nodes.is_empty() { None } else { Some(Self { role, nodes, discharge: None }) }
    }

    /// The nodes that are connected to `center` within `radius` of it.
    pub fn from_disc(region: &Region, role: Role, center: usize, radius: f32) -> Self {
        let mut nodes = vec![];
        let mut visited_nodes = HashSet::from([center]);
        let mut stack = vec![center];
        while let Some(node) = stack.pop() {
            let distance = region.positions[node].distance(region.positions[center]);
            if node == center || distance < radius {
                let falloff = 1.0 - (distance / radius.max(f32::MIN_POSITIVE)).powi(2);
                nodes.push((node, falloff * region.node_areas[node].max(1e-20)));
                stack.extend(
                    region.iter_opposite_edges(node).flatten().filter(|&next| visited_nodes.insert(next)),
                );
            }
        }
        let mut opening = Self { role, nodes, discharge: None };
        let total = opening.measure_width();
        for (_, width) in &mut opening.nodes {
            *width = *width / total * (2.0 * radius).clamp(1e-6, 2.0);
        }
        opening
    }

    pub fn from_port(
        surface: &Triangulation,
        region: &Region,
        role: Role,
        port: &Port,
    ) -> Result<Self, MeshBakeError> {
        let point = surface.normalize_point(port.position);
        let get_distance = |node: usize| region.positions[node].distance(point);
        let nodes = (0..region.node_count()).filter(|&node| region.node_areas[node] > 0.0);
        let nearest = nodes.min_by(|&a, &b| get_distance(a).total_cmp(&get_distance(b))).unwrap_or(0);
        let width = region.get_width(nearest);
        let radius = port.radius.map(|radius| radius / surface.scale);
        let neighbors = region.iter_opposite_edges(nearest).flatten();
        let spacing = neighbors.map(|node| region.positions[node].distance(region.positions[nearest]));
        let max_distance = spacing.chain(radius).fold(MAX_PORT_DISTANCE * width, f32::max);
        if get_distance(nearest) > max_distance || !point.is_finite() {
            return Err(MeshBakeError::PortTooFar {
                position: port.position,
                distance: surface.restore_point(region.positions[nearest]).distance(port.position),
                max_distance: max_distance * surface.scale,
            });
        }
        let spring_radius = radius.unwrap_or(SPRING_RADIUS * width);
        let side = find_nearest_border_edge(region, nearest, point, spring_radius / 2.0).and_then(|first| {
            let center = get_middle(region, first);
            Self::from_border(region, role, first.nodes[0], |edge| {
                let cosine = edge.normal.dot(first.normal);
                let is_near =
                    get_middle(region, edge).distance(center) <= radius.unwrap_or(SIDE_RADIUS * width);
                (is_near && cosine > MIN_SIDE_COSINE).then_some(cosine)
            })
        });
        let opening = side.unwrap_or_else(|| Self::from_disc(region, role, nearest, spring_radius));
        Ok(Self { discharge: port.discharge, ..opening })
    }

    pub fn iter_nodes(&self) -> impl Iterator<Item = usize> {
        self.nodes.iter().map(|&(node, _)| node)
    }

    pub fn measure_width(&self) -> f32 {
        self.nodes.iter().map(|&(_, width)| width).sum()
    }
}

fn get_middle(region: &Region, edge: &BorderEdge) -> Vec3 {
    region.positions[edge.nodes[0]].midpoint(region.positions[edge.nodes[1]])
}

/// Of the border edges within `max_distance` of `node`, the nearest to `point`.
fn find_nearest_border_edge<'a>(
    region: &'a Region,
    node: usize,
    point: Vec3,
    max_distance: f32,
) -> Option<&'a BorderEdge> {
    let is_near = |&other: &usize| {
        region.get_component(other) == region.get_component(node)
            && region.positions[other].distance(region.positions[node]) <= max_distance
    };
    let get_distance = |edge: &BorderEdge| get_middle(region, edge).distance(point);
    let edges = region.border.iter().filter(|edge| edge.nodes.iter().any(is_near));
    edges.min_by(|a, b| get_distance(a).total_cmp(&get_distance(b)))
}

/// The water that each node of `region` gains. In each component the outflows take what the inflows give,
/// and a component that lacks either has no sources.
pub fn compute_sources(region: &Region, openings: &[Opening], conductivities: &[f32]) -> Vec<f32> {
    let mut node_fluxes = vec![[0.0f32; 2]; region.node_count()];
    let mut totals = vec![[0.0f32; 2]; region.components.len()];
    for role in [Role::Inflow, Role::Outflow] {
        let iter_openings = || openings.iter().filter(move |opening| opening.role == role);
        let total_discharge: Option<f32> = iter_openings().map(|opening| opening.discharge).sum();
        let total_discharge = total_discharge.filter(|&total| total > 0.0);
        let total_width: f32 = iter_openings().map(Opening::measure_width).sum();
        for opening in iter_openings() {
            let iter_wet_nodes = || opening.nodes.iter().filter(|&&(node, _)| region.node_areas[node] > 0.0);
            let mut factor = 1.0;
            if let Some((discharge, total_discharge)) = opening.discharge.zip(total_discharge) {
                let capacity: f32 = iter_wet_nodes().map(|&(node, width)| width * conductivities[node]).sum();
                factor = discharge / total_discharge * total_width / capacity.max(1e-20);
            }
            for &(node, width) in iter_wet_nodes() {
                let flux = factor * width * conductivities[node];
                node_fluxes[node][role as usize] += flux;
                totals[region.get_component(node)][role as usize] += flux;
            }
        }
    }
    let get_source = |(node, [inflow, outflow]): (usize, [f32; 2])| {
        let [total_inflow, total_outflow] = totals[region.get_component(node)];
        if total_inflow == 0.0 || total_outflow == 0.0 {
            return 0.0;
        }
        let source = inflow - outflow / total_outflow * total_inflow;
        // Where an inflow and an outflow coincide, only rounding error is left.
        if source.abs() > 1e-4 * inflow { source } else { 0.0 }
    };
    node_fluxes.into_iter().enumerate().map(get_source).collect()
}
