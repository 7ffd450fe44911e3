//! Finds the main valley of a terrain.
//!
//! The terrain is drained towards each possible outlet in turn. A cell scores for lying between
//! higher ground, and the main valley is the drainage path with the highest total.

use glam::IVec2;

use super::drainage::Drainage;
use super::grid::Edge;
use super::heightfield::Heightfield;
use super::outlets::find_no_data_outlets;
use crate::parallel::{self, create_field};

/// The distances at which banks are sought, as fractions of the terrain's longer side.
const BANK_DISTANCES: [f32; 4] = [0.015, 0.03, 0.06, 0.12];
const BANK_AXES: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::ONE, IVec2::new(1, -1)];

/// The score of open ground. It is negative unless that leaves only a short path, as on a plane.
const BASE_SCORES: [f32; 2] = [-0.25, 0.05];
/// The score of a valley that enters through an edge, in lengths of the terrain's longer side.
const ENTRY_SCORE: f32 = 0.15;

/// A drainage path.
pub(super) struct Valley {
    /// The edge through which the path leaves; `None` for no-data.
    pub outlet_edge: Option<Edge>,
    pub drainage: Drainage,
    /// Cell indices, from upstream to the outlet.
    pub path: Vec<usize>,
    score: f32,
}

/// `None` if no cell with data touches an edge or no-data, which cannot happen on a valid terrain.
pub(super) fn find_main_valley(bed: &Heightfield) -> Option<Valley> {
    let grid = bed.grid();
    let mut is_no_data_outlet = vec![false; grid.cell_count()];
    for index in find_no_data_outlets(bed) {
        is_no_data_outlet[index] = true;
    }
    let is_outlet = |edge: Option<Edge>, index: usize| match edge {
        Some(edge) => edge.count_cells_to(grid.index_to_cell(index), grid.size()) == 0,
        None => is_no_data_outlet[index],
    };
    let candidates = [Some(Edge::Right), Some(Edge::Bottom), Some(Edge::Left), Some(Edge::Top), None];
    let open_drainage = Drainage::new(bed, |index| candidates.iter().any(|&edge| is_outlet(edge, index)));
    let mut scorer = Scorer::new(bed, open_drainage.levels());
    let mut best = None;
    for base_score in BASE_SCORES {
        scorer.base_score = base_score;
        let valleys = parallel::map(candidates, |edge| {
            scorer.find_best_path(edge, Drainage::new(bed, |index| is_outlet(edge, index)))
        });
        let valleys: Vec<Valley> = valleys.into_iter().flatten().collect();
        best =
            valleys.into_iter().reduce(|best, valley| if valley.score > best.score { valley } else { best });
        if 3 * best.as_ref()?.path.len() >= grid.size().max_element() as usize {
            break;
        }
    }
    best
}

struct Scorer<'a> {
    bed: &'a Heightfield,
    /// The filled heights with every outlet open.
    open_levels: &'a [f32],
    /// How deep each cell lies between banks, scaled to a common bank distance.
    confinements: Vec<f32>,
    /// The confinement of a typical valley floor on this terrain.
    reference_confinement: f32,
    mean_slope: f32,
    base_score: f32,
}

impl<'a> Scorer<'a> {
    fn new(bed: &'a Heightfield, open_levels: &'a [f32]) -> Self {
        let grid = bed.grid();
        let confinements = create_field(grid.size(), |cell| measure_confinement(bed, cell.as_ivec2()));
        let mut sorted: Vec<f32> =
            confinements.iter().copied().filter(|&confinement| confinement > 0.0).collect();
        sorted.sort_unstable_by(f32::total_cmp);
        let [lowest, highest] = bed.height_range();
        let reference_confinement = sorted.get(sorted.len() * 3 / 4).copied().unwrap_or(0.0);
        let reference_confinement = reference_confinement.max(1e-3 * (highest - lowest)).max(1e-6);
        let mean_slope = (highest - lowest).max(1e-6) / grid.extent().max_element();
        Self { bed, open_levels, confinements, reference_confinement, mean_slope, base_score: 0.0 }
    }

    fn find_best_path(&self, outlet_edge: Option<Edge>, drainage: Drainage) -> Option<Valley> {
        let grid = self.bed.grid();
        let levels = drainage.levels();
        let mut catchments = vec![1.0_f32; grid.cell_count()];
        let mut links = Vec::new();
        drainage.visit_downstream(|index, receiver| {
            catchments[receiver] += catchments[index];
            links.push((index, receiver));
        });
        let is_on_edge = |index: usize| grid.neighbor_indices(index).count() < 4;
        let mut scores = vec![0.0; grid.cell_count()];
        for &(index, receiver) in links.iter().rev() {
            let length = grid.measure_distance(index, receiver);
            // Water that reaches an edge leaves, so a path touches one only at its ends.
            if is_on_edge(receiver) && drainage.receiver(receiver).is_some() {
                scores[index] =
                    if is_on_edge(index) { scores[receiver] - 0.5 * length } else { f32::NEG_INFINITY };
                continue;
            }
            let slope = (levels[index] - levels[receiver]) / length;
            let catchment_fraction = catchments[index] / grid.cell_count() as f32;
            scores[index] =
                scores[receiver] + length * self.score_cell(index, levels[index], slope, catchment_fraction);
        }
        for edge in Edge::ALL.into_iter().filter(|&edge| Some(edge) != outlet_edge) {
            for index in grid.edge_indices(edge) {
                let confinement = self.confinements[index] / self.reference_confinement;
                let bonus = ENTRY_SCORE * grid.extent().max_element() * confinement / (1.0 + confinement);
                // A short path does not become the main valley through its entry alone.
                scores[index] += bonus.min(scores[index].max(0.0));
            }
        }
        let start = (0..grid.cell_count())
            .filter(|&index| levels[index].is_finite())
            .max_by(|&a, &b| scores[a].total_cmp(&scores[b]))?;
        let mut path: Vec<usize> = drainage.trace_path(start).collect();
        path.drain(..count_headwall_cells(&path, levels));
        Some(Valley { outlet_edge, path, score: scores[start], drainage })
    }

    /// The score of a metre of path through a cell.
    fn score_cell(&self, index: usize, level: f32, slope: f32, catchment_fraction: f32) -> f32 {
        let confinement = self.confinements[index] / self.reference_confinement;
        let valley_score = confinement / (1.0 + confinement) * (0.4 + catchment_fraction.powf(0.25));
        // An open hillside extends a valley's path, but is no part of the valley.
        let relative_slope = slope / self.mean_slope;
        let hillside_penalty = 0.2 * (relative_slope - 1.2).clamp(0.0, 2.0) / (1.0 + 4.0 * confinement);
        // Water that stands here only because the other edges are closed.
        let dam_penalty = ((level - self.open_levels[index]) / self.reference_confinement).min(1.0);
        let lake_depth = (level - self.bed.heights()[index]) / self.reference_confinement;
        let lake_weight = 0.4 + 0.6 / (1.0 + lake_depth);
        lake_weight * (self.base_score + valley_score * (1.0 - dam_penalty))
            - hillside_penalty
            - 0.3 * dam_penalty
    }
}

/// The number of cells at the start of `path` that descend a bank or a headwall into the valley.
fn count_headwall_cells(path: &[usize], levels: &[f32]) -> usize {
    let head_length = path.len() / 6;
    let trunk_drop = levels[path[head_length]] - levels[path[path.len() - 1]];
    let max_drop_per_cell = 4.0 * trunk_drop / (path.len() - head_length) as f32;
    let get_excess = |step: usize| levels[path[0]] - levels[path[step]] - step as f32 * max_drop_per_cell;
    (0..=head_length).rev().max_by(|&a, &b| get_excess(a).total_cmp(&get_excess(b))).unwrap_or(0)
}

/// The largest height of the lower of two opposite banks above `cell`, over directions and distances.
fn measure_confinement(bed: &Heightfield, cell: IVec2) -> f32 {
    let grid = bed.grid();
    let height = bed.heights()[grid.cell_to_index(cell.as_uvec2())];
    let [lowest, highest] = bed.height_range();
    let get_rise = |offset: IVec2| {
        let bank = (cell + offset).clamp(IVec2::ZERO, grid.size().as_ivec2() - 1);
        let bank_height = bed.heights()[grid.cell_to_index(bank.as_uvec2())];
        // No-data is a wall.
        if bank_height.is_nan() { 0.05 * (highest - lowest) } else { bank_height - height }
    };
    if height.is_nan() {
        return 0.0;
    }
    let mut confinement = 0.0_f32;
    for fraction in BANK_DISTANCES {
        for axis in BANK_AXES {
            let distance =
                fraction * grid.extent().max_element() / (axis.as_vec2() * grid.cell_size()).length();
            let offset = axis * (distance.round() as i32).max(1);
            let weight = (BANK_DISTANCES[0] / fraction).sqrt();
            confinement = confinement.max(weight * get_rise(offset).min(get_rise(-offset)));
        }
    }
    confinement
}
