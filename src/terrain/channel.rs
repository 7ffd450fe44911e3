//! Uniform-flow hydraulics along drainage paths: Manning's formula, reach by reach.

use std::collections::VecDeque;

use super::drainage::Drainage;
use super::error::{TerrainError, check_parameter};
use super::heightfield::Heightfield;
use crate::parallel::{self, create_field};

const MAX_REACH_COUNT: f32 = 24.0;
const MIN_REACH_CELL_COUNT: f32 = 16.0;
/// The slope of the water surface over a level bed.
const MIN_SLOPE: f32 = 4e-4;
/// The fraction of the stage that a level river loses over its length.
const DRAWDOWN_FRACTION: f32 = 0.4;
/// Without friction, critical flow limits the velocity about as this coefficient does.
const MIN_MANNING: f32 = 0.02;
const NO_NODE: u32 = u32::MAX;

/// An estimate of the steady water depth, from which a simulation converges sooner than from dry.
///
/// `inflows` are cell indices with discharges in cubic metres a second. Each depression on the way
/// to an outlet is filled to its sill, and the river has the normal depth of Manning's formula.
/// Fails with [`TerrainError::NoOutflow`] if an inflow reaches no outlet.
pub fn estimate_initial_depth(
    bed: &Heightfield,
    inflows: &[(usize, f32)],
    outlets: &[usize],
    manning: f32,
) -> Result<Vec<f32>, TerrainError> {
    let grid = bed.grid();
    check_parameter(manning.is_finite() && manning >= 0.0, "manning", manning, "a number of at least 0")?;
    for &index in outlets.iter().chain(inflows.iter().map(|(index, _)| index)) {
        check_parameter(index < grid.cell_count(), "index", index, "a cell index within the grid")?;
    }
    let mut is_outlet = vec![false; grid.cell_count()];
    for &index in outlets {
        is_outlet[index] = true;
    }
    let drainage = Drainage::new(bed, |index| is_outlet[index]);
    for &(index, discharge) in inflows {
        check_parameter(
            discharge.is_finite() && discharge >= 0.0,
            "discharge",
            discharge,
            "a number of at least 0",
        )?;
        if !drainage.levels()[index].is_finite() {
            return Err(TerrainError::NoOutflow { position: grid.cell_to_world(grid.index_to_cell(index)) });
        }
    }
    Ok(Channel::new(bed, &drainage, inflows).compute_depths(1.0, manning))
}

/// A cell on a drainage path.
struct Node {
    cell_index: usize,
    /// The node downstream, which precedes this one in the list.
    receiver: u32,
    outlet_distance: f32,
    discharge: f32,
    reach_index: usize,
}

/// A cell of a reach. Heights are relative to the filled level of the nearest node.
#[derive(Clone, Copy, Default)]
struct Sample {
    /// The stage at which water reaches the cell.
    wetting_stage: f32,
    height: f32,
}

/// A stretch of the river that has one stage: the height of the water above its path.
pub(super) struct Reach {
    /// By ascending `wetting_stage`.
    samples: Vec<Sample>,
    cell_area: f32,
    length: f32,
    slope: f32,
    /// The length of the whole river.
    river_length: f32,
    discharge: f32,
}

/// The mean cross-section of a reach at one stage.
#[derive(Clone, Copy)]
pub(super) struct Section {
    pub width: f32,
    pub area: f32,
    pub discharge: f32,
}

impl Reach {
    pub fn compute_section(&self, stage: f32, manning: f32) -> Section {
        let wet_count = self.samples.partition_point(|sample| sample.wetting_stage < stage);
        let mut depth_sum = 0.0;
        let mut conveyance = 0.0;
        for sample in &self.samples[..wet_count] {
            let depth = f64::from(stage - sample.height.max(0.0));
            depth_sum += depth;
            conveyance += depth.powf(5.0 / 3.0);
        }
        let width_per_cell = self.cell_area / self.length;
        // A short river is drawn down towards its outlet, whatever the slope of its bed.
        let slope = self.slope.max(DRAWDOWN_FRACTION * stage / self.river_length);
        Section {
            width: wet_count as f32 * width_per_cell,
            area: depth_sum as f32 * width_per_cell,
            discharge: conveyance as f32 * width_per_cell * slope.sqrt() / manning.max(MIN_MANNING),
        }
    }

    /// The stage that carries `discharge`, by doubling and then bisection.
    fn solve_stage(&self, discharge: f32, manning: f32) -> f32 {
        let mut low = 0.0;
        let mut high = 1e-3;
        while high < Heightfield::MAX_HEIGHT && self.compute_section(high, manning).discharge < discharge {
            low = high;
            high *= 2.0;
        }
        for _ in 0..8 {
            let middle = f32::midpoint(low, high);
            if self.compute_section(middle, manning).discharge < discharge {
                low = middle;
            } else {
                high = middle;
            }
        }
        low
    }
}

/// The drainage paths below some inflows, with the terrain around them divided into reaches.
pub(super) struct Channel<'a> {
    bed: &'a Heightfield,
    levels: &'a [f32],
    nodes: Vec<Node>,
    /// For each cell, the nearest node and the cell's wetting stage.
    owners: Vec<(u32, f32)>,
    pub reaches: Vec<Reach>,
}

impl<'a> Channel<'a> {
    /// Each inflow must reach an outlet of `drainage`.
    pub fn new(bed: &'a Heightfield, drainage: &'a Drainage, inflows: &[(usize, f32)]) -> Self {
        let owners = vec![(NO_NODE, 0.0); bed.grid().cell_count()];
        let mut channel =
            Self { bed, levels: drainage.levels(), nodes: Vec::new(), owners, reaches: Vec::new() };
        channel.trace_nodes(drainage, inflows);
        channel.assign_cells();
        channel.create_reaches();
        channel
    }

    fn trace_nodes(&mut self, drainage: &Drainage, inflows: &[(usize, f32)]) {
        for &(start, discharge) in inflows.iter().filter(|(_, discharge)| *discharge > 0.0) {
            let path: Vec<usize> =
                drainage.trace_path(start).take_while(|&index| self.owners[index].0 == NO_NODE).collect();
            for cell_index in path.into_iter().rev() {
                let receiver = drainage.receiver(cell_index).map_or(NO_NODE, |index| self.owners[index].0);
                let outlet_distance = self.nodes.get(receiver as usize).map_or(0.0, |node| {
                    node.outlet_distance + self.bed.grid().measure_distance(cell_index, node.cell_index)
                });
                self.owners[cell_index].0 = self.nodes.len() as u32;
                self.nodes.push(Node {
                    cell_index,
                    receiver,
                    outlet_distance,
                    discharge: 0.0,
                    reach_index: 0,
                });
            }
            self.nodes[self.owners[start].0 as usize].discharge += discharge;
        }
        for node_index in (0..self.nodes.len()).rev() {
            let Node { receiver, discharge, .. } = self.nodes[node_index];
            if let Some(receiver) = self.nodes.get_mut(receiver as usize) {
                receiver.discharge += discharge;
            }
        }
    }

    /// Grows outwards from the nodes: first across their lakes, so that each has one level.
    fn assign_cells(&mut self) {
        let mut seeds: Vec<u32> = self.nodes.iter().map(|node| node.cell_index as u32).collect();
        for is_lake_pass in [true, false] {
            let mut queue = VecDeque::from(seeds.clone());
            while let Some(index) = queue.pop_front() {
                let (node_index, wetting_stage) = self.owners[index as usize];
                let node_level = self.levels[self.nodes[node_index as usize].cell_index];
                for neighbor in self.bed.grid().neighbor_indices(index as usize) {
                    let height = self.levels[neighbor] - node_level;
                    if self.owners[neighbor].0 != NO_NODE
                        || !height.is_finite()
                        || (is_lake_pass && height != 0.0)
                    {
                        continue;
                    }
                    // Ground far below the path drains elsewhere, so it is not part of the section.
                    self.owners[neighbor] = (node_index, wetting_stage.max(height.abs()));
                    queue.push_back(neighbor as u32);
                    if is_lake_pass {
                        seeds.push(neighbor as u32);
                    }
                }
            }
        }
    }

    fn create_reaches(&mut self) {
        let cell_size = self.bed.cell_size();
        let total_length =
            self.nodes.iter().map(|node| node.outlet_distance).fold(cell_size.max_element(), f32::max);
        let reach_count =
            (total_length / (MIN_REACH_CELL_COUNT * cell_size.max_element())).clamp(1.0, MAX_REACH_COUNT);
        let reach_count = reach_count as usize;
        // For each reach, the sums of discharge times length and of discharge times drop.
        let mut sums = vec![[0.0_f32; 2]; reach_count];
        for node_index in 0..self.nodes.len() {
            let node = &self.nodes[node_index];
            let reach_index =
                ((node.outlet_distance / total_length * reach_count as f32) as usize).min(reach_count - 1);
            if let Some(receiver) = self.nodes.get(node.receiver as usize) {
                let drop = self.levels[node.cell_index] - self.levels[receiver.cell_index];
                sums[reach_index][0] += node.discharge * (node.outlet_distance - receiver.outlet_distance);
                sums[reach_index][1] += node.discharge * drop;
            }
            self.nodes[node_index].reach_index = reach_index;
        }
        let mean_slope =
            sums.iter().map(|sum| sum[1]).sum::<f32>() / sums.iter().map(|sum| sum[0]).sum::<f32>();
        let length = total_length / reach_count as f32;
        for [flux_sum, drop_sum] in sums {
            self.reaches.push(Reach {
                samples: Vec::new(),
                cell_area: cell_size.element_product(),
                length,
                slope: (drop_sum / flux_sum).max(0.25 * mean_slope).max(MIN_SLOPE),
                river_length: total_length,
                discharge: flux_sum / length,
            });
        }
        for (&(node_index, wetting_stage), level) in self.owners.iter().zip(self.levels) {
            if let Some(node) = self.nodes.get(node_index as usize) {
                let height = level - self.levels[node.cell_index];
                self.reaches[node.reach_index].samples.push(Sample { wetting_stage, height });
            }
        }
        parallel::for_each(&mut self.reaches, |reach| {
            reach.samples.sort_unstable_by_key(|sample| sample.wetting_stage.to_bits());
        });
    }

    /// The median of the reaches' widths when every inflow is multiplied by `discharge_scale`.
    pub fn compute_median_width(&self, discharge_scale: f32, manning: f32) -> f32 {
        let mut widths = Vec::new();
        for reach in &self.reaches {
            let stage = reach.solve_stage(discharge_scale * reach.discharge, manning);
            widths.push(reach.compute_section(stage, manning).width);
        }
        widths.sort_unstable_by(f32::total_cmp);
        widths[widths.len() / 2].max(self.bed.cell_size().max_element())
    }

    /// The water depth in each cell when every inflow is multiplied by `discharge_scale`.
    pub fn compute_depths(&self, discharge_scale: f32, manning: f32) -> Vec<f32> {
        let reach_stages = parallel::map(&self.reaches, |reach| {
            reach.solve_stage(discharge_scale * reach.discharge, manning)
        });
        let mut stages: Vec<f32> = Vec::with_capacity(self.nodes.len());
        for node in &self.nodes {
            let mut stage = reach_stages[node.reach_index];
            if let Some(receiver) = self.nodes.get(node.receiver as usize) {
                // Backwater: the surface never rises downstream.
                let drop = self.levels[node.cell_index] - self.levels[receiver.cell_index];
                stage = stage.max(stages[node.receiver as usize] - drop);
            }
            stages.push(stage);
        }
        let grid = self.bed.grid();
        create_field(grid.size(), |cell| {
            let index = grid.cell_to_index(cell);
            let (node_index, wetting_stage) = self.owners[index];
            let Some(&stage) = stages.get(node_index as usize) else { return 0.0 };
            if wetting_stage > stage {
                return 0.0;
            }
            let height = self.levels[index] - self.levels[self.nodes[node_index as usize].cell_index];
            self.levels[index] - self.bed.heights()[index] + stage - height.max(0.0)
        })
    }
}
