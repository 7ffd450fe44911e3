//! Poisson problems on a region, with linear elements.

use glam::Vec3;

use super::region::{Region, compute_shape_gradients};
use crate::bake::error::BakeError;
use crate::bake::solver::{
    self, DirichletLink, GraphLink, NodeValues, Progress, SparseLaplacian, merge_parallel_links,
};

/// The error in velocity at which the solver stops, as a fraction of its root mean square.
const TOLERANCE: f64 = 1e-3;
/// A flatter triangle gets the stiffness of one whose height is this fraction of its length.
const MIN_ASPECT: f32 = 1e-3;

/// Returns the potential under which each node has a net outflow of `sources[node]`.
///
/// `ground` holds conductances to a potential of zero. Each component that has sources needs one.
pub fn solve_potential(
    region: &Region,
    get_conductivity: impl Fn(usize) -> f32,
    sources: Vec<f32>,
    ground: impl Iterator<Item = (usize, f32)>,
    progress: Progress,
) -> Result<Vec<f64>, BakeError> {
    let mut links = Vec::with_capacity(3 * region.triangles.len());
    for &triangle in &region.triangles {
        let [a, b, c] = region.get_corners(triangle);
        let sides = [c - b, a - c, b - a];
        let longest_squared = sides.iter().map(|side| side.length_squared()).fold(1e-20, f32::max);
        let double_area = sides[0].cross(sides[1]).length().max(MIN_ASPECT * longest_squared);
        let conductivity = triangle.iter().map(|&node| get_conductivity(node as usize)).sum::<f32>() / 3.0;
        for (first, second) in [(0, 1), (1, 2), (2, 0)] {
            // Half the cotangent of the opposite angle.
            let weight = -sides[first].dot(sides[second]) / (2.0 * double_area);
            links.push(GraphLink::new(triangle[first], triangle[second], conductivity * weight));
        }
    }
    let links = merge_parallel_links(region.node_count(), &links);
    let dirichlet = ground.map(|(node, weight)| DirichletLink { node, weight, potential: 0.0 }).collect();
    let matrix = SparseLaplacian::from_graph(region.node_count(), &links, dirichlet);
    let sources = [sources];
    // The energy of the solution is the work that the sources do.
    let get_target_energy = |_: &SparseLaplacian, potential: &NodeValues<f64>| {
        let energy: f64 =
            potential[0].iter().zip(&sources[0]).map(|(value, &source)| value * f64::from(source)).sum();
        TOLERANCE * TOLERANCE * energy.abs()
    };
    Ok(solver::solve(matrix, &sources, get_target_energy, progress)?.as_slice().to_vec())
}

/// The net outflow from each node of a field that has `velocities` at the nodes. No water crosses the border.
pub fn compute_net_outflows(region: &Region, velocities: &[Vec3]) -> Vec<f32> {
    let mut outflows = vec![0.0; region.node_count()];
    for &triangle in &region.triangles {
        let velocity = triangle.iter().map(|&node| velocities[node as usize]).sum::<Vec3>() / 3.0;
        for (node, gradient) in
            triangle.into_iter().zip(compute_shape_gradients(region.get_corners(triangle)))
        {
            outflows[node as usize] -= velocity.dot(gradient);
        }
    }
    outflows
}

/// The mean speed, weighted by area and by speed so that backwaters do not count.
pub fn measure_typical_speed(region: &Region, velocities: &[Vec3]) -> f32 {
    let mut momentum = 0.0;
    let mut energy = 0.0;
    for (velocity, &area) in velocities.iter().zip(&region.node_areas) {
        momentum += f64::from(area * velocity.length());
        energy += f64::from(area * velocity.length_squared());
    }
    if momentum > 0.0 { (energy / momentum) as f32 } else { 0.0 }
}
