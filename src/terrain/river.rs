//! Chooses a river for a terrain that has no scene.

use glam::{UVec2, Vec2};

use super::channel::{Channel, Reach};
use super::error::{TerrainError, check_parameter};
use super::grid::{Edge, Grid};
use super::heightfield::Heightfield;
use super::rounding::{round_to_scale, round_to_two_digits};
use super::valley::{Valley, find_main_valley};
use crate::parallel::create_field;

/// Larger terrains are analysed on a coarser grid.
const MAX_ANALYSIS_SIDE: u32 = 512;
/// A terrain is refined to at least this many cells along its longer side.
const MIN_SIMULATION_SIDE: f32 = 256.0;
/// Cells larger than this many metres are refined, up to `MAX_REFINED_SIDE` cells.
const MAX_FINE_CELL_SIZE: f32 = 2.5;
const MAX_REFINED_SIDE: f32 = 768.0;
/// The narrowest river, in simulation cells.
const MIN_WIDTH_CELL_COUNT: f32 = 5.0;
/// Limits of a river that is already wide enough: metres a second, and metres.
const MAX_MEAN_VELOCITY: f32 = 2.2;
const MAX_MEAN_DEPTH: f32 = 2.0;
/// The length in cells of a river that may wet all of `max_wet_cell_count`.
const BUDGET_LENGTH_CELL_COUNT: f32 = 128.0;
/// The stage as a fraction of the bankfull stage.
const BANKFULL_FRACTION: f32 = 0.7;

/// Where water enters a terrain.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Inflow {
    /// Through the lowest part of an edge.
    Edge(Edge),
    /// From a spring.
    Source {
        /// World X and Z of the centre.
        position: Vec2,
        /// In metres.
        radius: f32,
    },
}

/// What [`choose_river`] needs to know about the simulation.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RiverSettings {
    /// Manning's roughness coefficient.
    pub manning: f32,
    /// A river that would wet more cells gets a coarser grid, while it stays several cells wide.
    /// A long river takes more steps to settle, so beyond 128 cells of length its limit is lower in proportion.
    pub max_wet_cell_count: usize,
}

impl Default for RiverSettings {
    fn default() -> Self {
        Self { manning: 0.03, max_wet_cell_count: usize::MAX }
    }
}

/// A river through the main valley of a terrain.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RiverChoice {
    /// Where it enters.
    pub inflow: Inflow,
    /// In cubic metres a second.
    pub discharge: f32,
    /// The edge through which it leaves; `None` if it leaves through no-data.
    pub outflow_edge: Option<Edge>,
    /// The edges that must be walls, because the river touches them before its lower end.
    pub walls: Vec<Edge>,
    /// The simulation's cell size, if the terrain's own is unsuitable.
    pub cell_size: Option<f32>,
    /// Its typical width, in metres.
    pub width: f32,
    /// World X and Z along its course, from the inflow to the outflow.
    pub path: Vec<Vec2>,
}

/// Finds the main valley of `bed`, and a discharge that fills its channel several cells wide.
pub fn choose_river(bed: &Heightfield, settings: &RiverSettings) -> Result<RiverChoice, TerrainError> {
    let manning = settings.manning;
    check_parameter(manning.is_finite() && manning >= 0.0, "manning", manning, "a number of at least 0")?;
    let refined_cell_size = choose_refined_cell_size(bed.grid());
    let simulation_cell_size = refined_cell_size.unwrap_or(bed.cell_size().max_element());
    let terrain = create_analysis_terrain(bed, simulation_cell_size)?;
    let grid = terrain.grid();
    let valley = find_main_valley(&terrain).ok_or(TerrainError::NoOutflow { position: Vec2::ZERO })?;

    let longer_side = grid.extent().max_element();
    let min_width = (MIN_WIDTH_CELL_COUNT * simulation_cell_size).max((0.03 * longer_side).min(10.0));
    // A small terrain is a close-up, of which the river takes more.
    let max_width = (0.12 * longer_side).max((0.25 * longer_side).min(12.0));
    let limits = WidthLimits { min: min_width, max: max_width.max(min_width) };
    let channel = Channel::new(&terrain, &valley.drainage, &[(valley.path[0], 1.0)]);
    let mut discharges: Vec<f32> =
        channel.reaches.iter().map(|reach| choose_discharge(reach, limits, manning)).collect();
    discharges.sort_unstable_by(f32::total_cmp);
    let discharge = round_to_two_digits(discharges[discharges.len() / 4]);

    let depths = channel.compute_depths(discharge, manning);
    let wet_area =
        depths.iter().filter(|&&depth| depth > 0.0).count() as f32 * grid.cell_size().element_product();
    let width = channel.compute_median_width(discharge, manning);
    let (inflow, start) = choose_inflow(&terrain, &valley, width);

    // The estimate is rough, so test the edges against a flood.
    let flood_depths = channel.compute_depths(4.0 * discharge, manning);
    let mut walls = Vec::new();
    for edge in Edge::ALL {
        let is_port = valley.outlet_edge == Some(edge) || inflow == Inflow::Edge(edge);
        if !is_port && grid.edge_indices(edge).any(|index| flood_depths[index] > 0.0) {
            walls.push(edge);
        }
    }

    let length: f32 =
        valley.path.array_windows().map(|&[index, next]| grid.measure_distance(index, next)).sum();
    let budget_cell_area = wet_area / settings.max_wet_cell_count as f32;
    let budget_cell_size =
        budget_cell_area.sqrt().max((budget_cell_area * length / BUDGET_LENGTH_CELL_COUNT).cbrt());
    let coarse_cell_size = budget_cell_size.min(width / MIN_WIDTH_CELL_COUNT);
    let fine_cell_size =
        budget_cell_size.max(width / MIN_WIDTH_CELL_COUNT).max(longer_side / MAX_REFINED_SIDE);
    let cell_size = if coarse_cell_size > 1.1 * simulation_cell_size {
        Some(round_to_two_digits(coarse_cell_size))
    } else if fine_cell_size < 0.75 * simulation_cell_size {
        Some(round_to_two_digits(fine_cell_size).max(Grid::MIN_CELL_SIZE))
    } else {
        refined_cell_size
    };
    Ok(RiverChoice {
        inflow,
        discharge,
        outflow_edge: valley.outlet_edge,
        walls,
        cell_size,
        width,
        path: valley.path[start..]
            .iter()
            .map(|&index| grid.cell_to_world(grid.index_to_cell(index)))
            .collect(),
    })
}

/// A smaller or square cell for a terrain whose own are few, large or oblong.
fn choose_refined_cell_size(grid: Grid) -> Option<f32> {
    let longer_side = grid.extent().max_element();
    let native = grid.cell_size().min_element();
    let refined =
        MAX_FINE_CELL_SIZE.max(longer_side / MAX_REFINED_SIDE).min(longer_side / MIN_SIMULATION_SIDE);
    if refined < 0.75 * native {
        return Some(round_to_two_digits(refined).max(Grid::MIN_CELL_SIZE));
    }
    let is_oblong = grid.cell_size().max_element() > 1.01 * native;
    is_oblong.then(|| round_to_two_digits(grid.cell_size().element_product().sqrt()))
}

/// `bed` near the simulation's resolution. Coarsening keeps minima, so that no channel is dammed.
fn create_analysis_terrain(bed: &Heightfield, cell_size: f32) -> Result<Heightfield, TerrainError> {
    let extent = bed.grid().extent();
    let cell_size = cell_size.max(extent.max_element() / MAX_ANALYSIS_SIDE as f32);
    let grid = bed.grid().with_cell_size(cell_size)?;
    if grid.size().cmpge(bed.size()).any() {
        return bed.resample(grid.size());
    }
    let to_source = |cell: UVec2| cell * bed.size() / grid.size();
    let heights = create_field(grid.size(), |cell| {
        let start = to_source(cell);
        let end = to_source(cell + 1);
        let mut lowest = f32::NAN;
        for row in start.y..end.y {
            let first = bed.grid().cell_to_index(start.with_y(row));
            lowest =
                bed.heights()[first..][..(end.x - start.x) as usize].iter().copied().fold(lowest, f32::min);
        }
        lowest
    });
    Heightfield::from_grid(grid, heights)
}

/// In metres.
#[derive(Clone, Copy)]
struct WidthLimits {
    min: f32,
    max: f32,
}

/// The discharge a little below bankfull, which is the stage of the greatest mean depth.
fn choose_discharge(reach: &Reach, limits: WidthLimits, manning: f32) -> f32 {
    const STAGE_RATIO: f32 = 1.08;
    // A bed that is wider than the limit still needs this mean depth to look like a river.
    let min_mean_depth = (0.02 * limits.max).min(0.4);
    let mut bankfull_stage = 0.1 * min_mean_depth;
    let mut max_mean_depth = 0.0;
    let mut has_floodplain = false;
    let mut stage = bankfull_stage;
    while stage < Heightfield::MAX_HEIGHT {
        let section = reach.compute_section(stage, manning);
        let mean_depth = section.area / section.width;
        let is_too_wide = section.width > limits.max && mean_depth > min_mean_depth;
        let is_too_fast = section.discharge / section.area * BANKFULL_FRACTION > MAX_MEAN_VELOCITY;
        if is_too_wide || is_too_fast || mean_depth * BANKFULL_FRACTION > MAX_MEAN_DEPTH {
            break;
        }
        // Over the banks, the mean depth falls.
        if mean_depth < 0.85 * max_mean_depth && max_mean_depth > min_mean_depth {
            has_floodplain = true;
            break;
        }
        if mean_depth > max_mean_depth {
            max_mean_depth = mean_depth;
            bankfull_stage = stage;
        }
        stage *= STAGE_RATIO;
    }
    stage = BANKFULL_FRACTION * bankfull_stage;
    loop {
        let section = reach.compute_section(stage, manning);
        let is_torrent = section.discharge > 2.5 * MAX_MEAN_VELOCITY * section.area;
        let min_width = if is_torrent || has_floodplain { 0.6 * limits.min } else { limits.min };
        // Between walls the width does not grow.
        if section.width >= min_width || section.area >= 0.15 * section.width * min_width {
            return section.discharge;
        }
        stage *= STAGE_RATIO;
    }
}

/// The inflow, and its index in the valley's path.
fn choose_inflow(terrain: &Heightfield, valley: &Valley, width: f32) -> (Inflow, usize) {
    let grid = terrain.grid();
    let heights = terrain.heights();
    let head = valley.path[0];
    let measure_edge_distance = |edge: Edge, index: usize| {
        let cell_size = (edge.outward_offset().as_vec2() * grid.cell_size()).length();
        (edge.count_cells_to(grid.index_to_cell(index), grid.size()) as f32 + 0.5) * cell_size
    };
    let mut best_entry = None;
    for edge in Edge::ALL.into_iter().filter(|&edge| valley.outlet_edge != Some(edge)) {
        let indices = grid.edge_indices(edge).filter(|&index| !heights[index].is_nan());
        // Of equally low cells, the one nearest to the head of the valley.
        let lowest = indices
            .map(|index| (heights[index], grid.measure_distance(index, head)))
            .reduce(|best, entry| if entry < best { entry } else { best });
        let Some((height, distance)) = lowest else { continue };
        // An inflow far above the head of the valley would pour over the bank.
        if height > valley.drainage.levels()[head] + 0.1 * width {
            continue;
        }
        if distance <= width.max(0.04 * grid.extent().max_element())
            && best_entry.is_none_or(|(_, best_distance)| distance < best_distance)
        {
            best_entry = Some((edge, distance));
        }
    }
    if let Some((edge, _)) = best_entry {
        return (Inflow::Edge(edge), 0);
    }

    let radius = round_to_two_digits((0.4 * width).min(0.04 * grid.extent().max_element()));
    let is_clear_of_edges = |index: usize| {
        Edge::ALL.into_iter().all(|edge| {
            let clearance = if valley.outlet_edge == Some(edge) { 4.0 * radius } else { radius };
            measure_edge_distance(edge, index) >= clearance
        })
    };
    // A spring at the very head of a valley would spill over the divide.
    let head_clearance = (3.0 * width).min(0.04 * grid.extent().max_element());
    let first = valley
        .path
        .iter()
        .position(|&index| grid.measure_distance(index, head) >= head_clearance)
        .unwrap_or(0);
    let last = valley.path.len() / 3;
    let start = (first..last).find(|&step| is_clear_of_edges(valley.path[step])).unwrap_or(first.min(last));
    let position = grid.cell_to_world(grid.index_to_cell(valley.path[start]));
    let position = position.map(|coordinate| round_to_scale(coordinate, grid.cell_size().min_element()));
    (Inflow::Source { position, radius }, start)
}
