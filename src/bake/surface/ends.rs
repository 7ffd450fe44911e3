//! Chooses inflows and outflows from the shape of a surface.
//!
//! Height alone would open the banks of a level reach. So an end is where the distance along the surface
//! from the other end is greatest and leaves through the border, and height only says which end it is.

use glam::Vec3;

use super::geodesic::compute_distances;
use super::openings::{Opening, Role};
use super::region::Region;
use crate::bake::solver::DisjointSet;

/// The main ends lie within this fraction of the border's range of heights from its top and its bottom.
const BAND_FRACTION: f32 = 0.25;
/// A border whose heights differ by less than this fraction of the mesh's diagonal is level.
const MIN_BORDER_RELIEF: f32 = 1e-5;
/// So is one with less than this fraction of the surface's range of heights, such as the rim of a dome.
const MIN_BORDER_RELIEF_FRACTION: f32 = 0.05;
/// Without a border that tells the direction, water runs off a surface whose relief is this many widths.
const MIN_RUNOFF_RELIEF: f32 = 0.05;
/// An end includes the border whose normal has at least this cosine to the direction of the channel.
const MIN_END_COSINE: f32 = 0.5;
/// An end that is narrower than this many channel widths is a point, which gets a disc instead.
const MIN_END_WIDTH: f32 = 0.15;
/// A branch has an opening if it is this many times as long as wide...
const MIN_BRANCH_ASPECT: f32 = 1.5;
/// ...or if it spans this fraction of the border's range of heights.
const MIN_BRANCH_RELIEF: f32 = 0.1;
/// A branch is at least this many of its component's widths long.
const MIN_BRANCH_LENGTH: f32 = 0.3;
/// A branch with less than this fraction of the mean slope is level.
const MIN_BRANCH_SLOPE: f32 = 0.25;

/// The lowest and the highest of some nodes.
#[derive(Clone, Copy)]
struct Extremes {
    nodes: [usize; 2],
    heights: [f32; 2],
}

impl Extremes {
    fn get_relief(&self) -> f32 {
        self.heights[1] - self.heights[0]
    }

    fn get_node(&self, role: Role) -> usize {
        self.nodes[usize::from(role == Role::Inflow)]
    }
}

/// What is known of one component.
#[derive(Clone, Copy, Default)]
struct ComponentPlan {
    /// By role, whether its openings are still to be chosen.
    needs_openings: [bool; 2],
    surface: Option<Extremes>,
    /// `None` if the border is level or absent.
    border: Option<Extremes>,
}

impl ComponentPlan {
    fn is_in_band(&self, role: Role, position: Vec3) -> bool {
        let Some(border) = self.border else { return true };
        let height = border.heights[usize::from(role == Role::Inflow)];
        (position.y - height).abs() <= BAND_FRACTION * border.get_relief()
    }
}

/// A part of the surface beyond a junction, as seen from the inflows.
#[derive(Clone, Copy)]
struct Branch {
    tip: usize,
    area: f32,
    has_outflow: bool,
}

/// Adds to `openings` those of each role that a component lacks. Returns for each component whether it has
/// none because water simply runs off it, as it does from a closed mesh.
pub fn add_default_openings(region: &Region, openings: &mut Vec<Opening>) -> Vec<bool> {
    let mut finder = EndFinder { region, plans: create_plans(region, openings), openings };
    let mut has_runoff = vec![false; region.components.len()];
    for (index, plan) in finder.plans.iter_mut().enumerate() {
        if plan.border.is_none() && plan.needs_openings == [true; 2] {
            plan.needs_openings = [false; 2];
            let min_relief = MIN_RUNOFF_RELIEF * region.components[index].get_width();
            has_runoff[index] = plan.surface.is_some_and(|surface| surface.get_relief() > min_relief);
        }
    }
    if finder.plans.iter().any(|plan| plan.needs_openings[Role::Inflow as usize]) {
        let is_default_outflow = |&node: &usize| {
            let plan = finder.get_plan(node);
            plan.needs_openings[Role::Outflow as usize]
                && plan.is_in_band(Role::Outflow, region.positions[node])
        };
        let low_nodes = region.border.iter().flat_map(|edge| edge.nodes).filter(is_default_outflow);
        let field = DistanceField::new(region, low_nodes.chain(finder.list_nodes(Role::Outflow)));
        finder.add_main_ends(Role::Inflow, &field);
    }
    if finder.plans.iter().any(|plan| plan.needs_openings != [false; 2]) {
        let field = DistanceField::new(region, finder.list_nodes(Role::Inflow));
        finder.add_main_ends(Role::Outflow, &field);
        finder.add_branch_ends(&field);
    }
    has_runoff
}

fn create_plans(region: &Region, openings: &[Opening]) -> Vec<ComponentPlan> {
    let mut plans = vec![ComponentPlan::default(); region.components.len()];
    for node in (0..region.node_count()).filter(|&node| region.node_areas[node] > 0.0) {
        let plan = &mut plans[region.get_component(node)];
        plan.needs_openings = [true; 2];
        extend_extremes(&mut plan.surface, node, region.positions[node].y);
        if region.is_on_border(node) {
            extend_extremes(&mut plan.border, node, region.positions[node].y);
        }
    }
    for plan in &mut plans {
        let relief = plan.surface.map_or(0.0, |surface| surface.get_relief());
        let min_relief = MIN_BORDER_RELIEF.max(MIN_BORDER_RELIEF_FRACTION * relief);
        plan.border = plan.border.filter(|border| border.get_relief() > min_relief);
    }
    for opening in openings {
        plans[region.get_component(opening.nodes[0].0)].needs_openings[opening.role as usize] = false;
    }
    plans
}

fn extend_extremes(extremes: &mut Option<Extremes>, node: usize, height: f32) {
    let extremes = extremes.get_or_insert(Extremes { nodes: [node; 2], heights: [height; 2] });
    for (index, is_beyond) in
        [height < extremes.heights[0], height > extremes.heights[1]].into_iter().enumerate()
    {
        if is_beyond {
            extremes.nodes[index] = node;
            extremes.heights[index] = height;
        }
    }
}

struct DistanceField {
    distances: Vec<f32>,
    gradients: Vec<Vec3>,
}

impl DistanceField {
    fn new(region: &Region, seeds: impl IntoIterator<Item = usize>) -> Self {
        let distances = compute_distances(region, seeds);
        Self { gradients: region.compute_gradients(|node| distances[node].into()), distances }
    }
}

struct EndFinder<'a> {
    region: &'a Region<'a>,
    plans: Vec<ComponentPlan>,
    openings: &'a mut Vec<Opening>,
}

impl EndFinder<'_> {
    fn get_plan(&self, node: usize) -> &ComponentPlan {
        &self.plans[self.region.get_component(node)]
    }

    fn list_nodes(&self, role: Role) -> Vec<usize> {
        self.openings.iter().filter(|opening| opening.role == role).flat_map(Opening::iter_nodes).collect()
    }

    /// The border around `tip` through which `field` leaves, as far as its nodes satisfy `is_allowed`.
    fn find_end(
        &self,
        role: Role,
        tip: usize,
        field: &DistanceField,
        channel_width: f32,
        is_allowed: impl Fn(usize) -> bool,
    ) -> Option<Opening> {
        let end = Opening::from_border(self.region, role, tip, |edge| {
            let [from, to] = edge.nodes.map(|node| field.gradients[node]);
            let cosine = edge.normal.dot((from + to).normalize_or_zero());
            (cosine > MIN_END_COSINE && edge.nodes.into_iter().all(&is_allowed)).then_some(cosine)
        });
        end.filter(|end| end.measure_width() >= MIN_END_WIDTH * channel_width)
    }

    /// Opens in each component that needs one the farthest end within the band of heights of `role`.
    fn add_main_ends(&mut self, role: Role, field: &DistanceField) {
        let region = self.region;
        let mut tips: Vec<Option<usize>> = vec![None; self.plans.len()];
        for node in region.border.iter().flat_map(|edge| edge.nodes) {
            let tip = &mut tips[region.get_component(node)];
            if self.get_plan(node).is_in_band(role, region.positions[node])
                && tip.is_none_or(|tip| field.distances[node] > field.distances[tip])
            {
                *tip = Some(node);
            }
        }
        for (index, tip) in tips.into_iter().enumerate() {
            let plan = self.plans[index];
            let Some(surface) = plan.surface.filter(|_| plan.needs_openings[role as usize]) else { continue };
            let width = region.components[index].get_width();
            let is_in_band = |node: usize| plan.is_in_band(role, region.positions[node]);
            let end = tip.and_then(|tip| self.find_end(role, tip, field, width, is_in_band));
            let center =
                plan.border.map(|border| border.get_node(role)).or(tip).unwrap_or(surface.get_node(role));
            self.openings.push(end.unwrap_or_else(|| Opening::from_disc(region, role, center, width / 4.0)));
        }
    }

    /// Sweeps from the farthest nodes towards the inflows. Each local maximum of the distance starts a
    /// branch, which ends at the junction where it meets one that is longer or has an outflow.
    fn add_branch_ends(&mut self, field: &DistanceField) {
        let region = self.region;
        let distances = &field.distances;
        let mut order = Vec::from_iter((0..region.node_count()).filter(|&node| distances[node].is_finite()));
        order.sort_unstable_by_key(|&node| std::cmp::Reverse((distances[node].to_bits(), node)));
        let create_branch = |tip: usize| Branch { tip, area: region.node_areas[tip], has_outflow: false };
        let mut branches = Vec::from_iter((0..region.node_count()).map(create_branch));
        for node in self.list_nodes(Role::Outflow) {
            branches[node].has_outflow = true;
        }
        let mut lengths = vec![0.0f32; self.plans.len()];
        let mut is_swept = vec![false; region.node_count()];
        let mut sets = DisjointSet::new(region.node_count());
        for node in order {
            is_swept[node] = true;
            let length = &mut lengths[region.get_component(node)];
            *length = length.max(distances[node]);
            for neighbor in region.iter_opposite_edges(node).flatten().filter(|&neighbor| is_swept[neighbor])
            {
                let roots = [sets.find_root(node), sets.find_root(neighbor)];
                if roots[0] == roots[1] {
                    continue;
                }
                let mut pair = roots.map(|root| branches[root]);
                pair.sort_by_key(|branch| (branch.has_outflow, distances[branch.tip].to_bits()));
                let [minor, major] = pair;
                if !minor.has_outflow && region.is_on_border(minor.tip) {
                    self.add_branch_end(minor, node, *length, field);
                }
                sets.merge_sets(node, neighbor);
                branches[sets.find_root(node)] = Branch { area: minor.area + major.area, ..major };
            }
        }
    }

    fn add_branch_end(
        &mut self,
        branch: Branch,
        junction: usize,
        component_length: f32,
        field: &DistanceField,
    ) {
        let region = self.region;
        let plan = self.get_plan(junction);
        let length = field.distances[branch.tip] - field.distances[junction];
        let Some(relief) = plan.border.map(|border| border.get_relief()) else { return };
        let tip_position = region.positions[branch.tip];
        let rise = tip_position.y - region.positions[junction].y;
        let width = branch.area / length;
        let is_prominent = length > MIN_BRANCH_ASPECT * width || rise.abs() > MIN_BRANCH_RELIEF * relief;
        if length < MIN_BRANCH_LENGTH * region.get_width(junction) || !is_prominent {
            return;
        }
        let role = if rise.abs() / length < MIN_BRANCH_SLOPE * relief / component_length {
            [Role::Inflow, Role::Outflow].into_iter().find(|&role| plan.is_in_band(role, tip_position))
        } else if rise > 0.0 {
            Some(Role::Inflow)
        } else {
            Some(Role::Outflow)
        };
        let Some(role) = role.filter(|&role| plan.needs_openings[role as usize]) else { return };
        let is_in_branch = |node: usize| field.distances[node] >= field.distances[junction];
        let end = self.find_end(role, branch.tip, field, width, is_in_branch);
        self.openings.push(end.unwrap_or_else(|| Opening::from_disc(region, role, branch.tip, width / 2.0)));
    }
}
