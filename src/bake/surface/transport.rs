//! What the water carries downstream: the speed that it gains by falling, and foam.
//!
//! Along a streamline the head `h` obeys `dh/ds = sin(slope) - h / L`, where friction has the length `L`.
//! The head adds `2 g h` to the square of the speed.

use glam::Vec3;

use super::geodesic::compute_distances;
use super::region::Region;
use crate::bake::foam::compute_emission;

/// `L` is the channel's width over the cosine of the slope, or over this in free fall.
const MIN_FRICTION: f32 = 0.35;
/// Landing foam ramps up over this range of the head above its equilibrium, in channel widths.
const LANDING_HEADS: [f32; 2] = [0.03, 0.4];
/// Falling water is aerated up to `MAX_AERATION` over this range of head.
const AERATION_HEADS: [f32; 2] = [0.05, 1.2];
const MAX_AERATION: f32 = 0.5;
/// In channel widths: the distance over which foam decays by 1/e, and that from a bank at which it starts.
const FOAM_DECAY_LENGTH: f32 = 0.7;
const EMISSION_DISTANCE: f32 = 0.08;

/// The distance from each node to the nearest wall, and its gradient.
pub struct WallDistances {
    pub distances: Vec<f32>,
    gradients: Vec<Vec3>,
}

impl WallDistances {
    /// The walls are the border edges that do not join two nodes that satisfy `is_open`.
    pub fn new(region: &Region, is_open: impl Fn(usize) -> bool) -> Self {
        let walls = region.border.iter().filter(|edge| !edge.nodes.into_iter().all(&is_open));
        let distances = compute_distances(region, walls.flat_map(|edge| edge.nodes));
        Self { gradients: region.compute_gradients(|node| distances[node].into()), distances }
    }
}

/// A flow to transport quantities along.
pub struct Current<'a> {
    pub region: &'a Region<'a>,
    /// Decreases along the flow.
    pub potential: &'a [f64],
    /// In units of the typical speed.
    pub velocities: &'a [Vec3],
    pub walls: &'a WallDistances,
}

#[derive(Clone, Copy, Default)]
pub struct Load {
    /// A height, in the units of the region.
    pub head: f32,
    pub foam: f32,
}

impl Current<'_> {
    /// Returns the load of each node. `width` is that of the channel, and `gravity_factor` scales the foam
    /// that falling causes.
    pub fn transport_loads(&self, width: f32, gravity_factor: f32) -> Vec<Load> {
        let node_count = self.region.node_count();
        let mut order = Vec::from_iter((0..node_count).filter(|&node| self.velocities[node] != Vec3::ZERO));
        order.sort_unstable_by(|&a, &b| self.potential[b].total_cmp(&self.potential[a]).then(a.cmp(&b)));
        let mut loads = vec![Load::default(); node_count];
        for node in order {
            let (direction, speed) = self.velocities[node].normalize_and_length();
            let friction_length = width / (1.0 - direction.y * direction.y).max(0.0).sqrt().max(MIN_FRICTION);
            let mut load = self.gather_upstream(node, direction, friction_length, width, &loads);
            let equilibrium_head = (-direction.y).max(0.0) * friction_length;
            let landing =
                compute_ramp(LANDING_HEADS, gravity_factor * (load.head - equilibrium_head) / width);
            let aeration = MAX_AERATION * compute_ramp(AERATION_HEADS, gravity_factor * load.head / width);
            let wall_distance = self.walls.distances[node] / (EMISSION_DISTANCE * width);
            let emission = compute_emission(wall_distance, -direction.dot(self.walls.gradients[node]), speed);
            load.foam = load.foam.max(landing).max(aeration).max(emission).min(1.0);
            loads[node] = load;
        }
        loads
    }

    /// The mean of what arrives from the neighbours upstream, which favours those on the streamline.
    fn gather_upstream(
        &self,
        node: usize,
        direction: Vec3,
        friction_length: f32,
        width: f32,
        loads: &[Load],
    ) -> Load {
        let mut sum = Vec3::ZERO;
        for neighbor in self.region.iter_opposite_edges(node).flatten() {
            if self.potential[neighbor] <= self.potential[node] {
                continue;
            }
            let offset = self.region.positions[node] - self.region.positions[neighbor];
            let length = offset.length().max(1e-9);
            let distance = offset.dot(direction).max(1e-3 * length);
            // The exact solution for a constant slope.
            let exponent = distance / friction_length;
            let loss = -(-exponent).exp_m1();
            let head = loads[neighbor].head * (1.0 - loss) - offset.y * loss / exponent;
            let foam = loads[neighbor].foam / (1.0 + distance / (FOAM_DECAY_LENGTH * width));
            sum += Vec3::new(head, foam, 1.0) * (distance / length).powi(4) / length;
        }
        if sum.z > 0.0 {
            Load { head: (sum.x / sum.z).max(0.0), foam: sum.y / sum.z }
        } else {
            Load::default()
        }
    }
}

/// Rises smoothly from 0 to 1 between `edges`.
fn compute_ramp(edges: [f32; 2], value: f32) -> f32 {
    let fraction = ((value - edges[0]) / (edges[1] - edges[0])).clamp(0.0, 1.0);
    fraction * fraction * (3.0 - 2.0 * fraction)
}
