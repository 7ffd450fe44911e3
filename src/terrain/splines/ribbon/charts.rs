//! Divides the strips into charts, each of which becomes a uv island.
//!
//! Connected rivers share a chart. It is cut only where two parts overlap in the plane but lie
//! apart in the world, as where a river passes under itself.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::strips::Strips;
use crate::terrain::error::TerrainError;
use crate::terrain::splines::network::check_count;

/// Overlapping quads are merged if they map a point to within this distance, in half widths.
const MERGE_TOLERANCE: f32 = 0.5;
const MAX_CUT_COUNT: usize = 2000;
/// The cost of a step outside junctions, from each of two conflicting quads. A step inside one
/// costs 1, and these two differ, so that the fronts meet outside.
const STEP_COSTS: [u64; 2] = [1009, 1117];

/// The chart of each quad of `strips`.
pub struct Charts<'a> {
    pub strips: &'a Strips,
    /// For each quad, from 0 to `count`.
    pub indices: Vec<usize>,
    pub count: usize,
}

impl Charts<'_> {
    /// The ascending indices of the quads of its chart that may overlap quad `index`, with its own.
    pub fn list_nearby_quads(&self, index: usize) -> impl Iterator<Item = usize> {
        let nearby = self.strips.nearby_quads[index].iter().copied();
        nearby.filter(move |&other| self.indices[other] == self.indices[index])
    }

    /// The quads before and after quad `index`, if they are of its river and its chart.
    pub fn get_neighbors(&self, index: usize) -> [Option<usize>; 2] {
        let quads = &self.strips.quads;
        [index.wrapping_sub(1), index + 1].map(|other| {
            let is_same_river = quads.get(other)?.river_index == quads[index].river_index;
            (is_same_river && self.indices[other] == self.indices[index]).then_some(other)
        })
    }
}

pub fn assign_charts(strips: &Strips) -> Result<Charts<'_>, TerrainError> {
    let mut charts = vec![usize::MAX; strips.quads.len()];
    let mut chart_count = 0;
    for root in 0..charts.len() {
        if charts[root] != usize::MAX {
            continue;
        }
        let mut stack = vec![root];
        while let Some(index) = stack.pop() {
            if charts[index] == usize::MAX {
                charts[index] = chart_count;
                stack.extend(&strips.adjacent_quads[index]);
            }
        }
        chart_count += 1;
    }

    let is_contiguous = find_contiguous_overlaps(strips);
    let mut is_in_junction = vec![false; charts.len()];
    let mut conflicts = Vec::new();
    for (first, nearby) in strips.nearby_quads.iter().enumerate() {
        for (&second, &is_contiguous) in nearby.iter().zip(&is_contiguous[first]) {
            if is_contiguous {
                is_in_junction[first] |= strips.quads[first].river_index != strips.quads[second].river_index;
            } else if first < second && are_apart(strips, first, second) {
                conflicts.push([first, second]);
            }
        }
    }
    let mut cut_count = 0;
    for conflict in conflicts {
        if charts[conflict[0]] == charts[conflict[1]] {
            cut_count += 1;
            check_count("crossings at different heights", cut_count, MAX_CUT_COUNT)?;
            split_chart(strips, &is_in_junction, conflict, chart_count, &mut charts);
            chart_count += 1;
        }
    }
    Ok(Charts { strips, indices: charts, count: chart_count })
}

/// For each entry of `nearby_quads`, whether the two quads can move along the rivers until they
/// meet, and overlap all the way. That holds in bends and junctions.
fn find_contiguous_overlaps(strips: &Strips) -> Vec<Vec<bool>> {
    let mut is_contiguous =
        Vec::from_iter(strips.nearby_quads.iter().map(|nearby| vec![false; nearby.len()]));
    let mut stack = Vec::from_iter((0..strips.quads.len()).map(|index| [index; 2]));
    while let Some([first, second]) = stack.pop() {
        if let Ok(slot) = strips.nearby_quads[first].binary_search(&second)
            && !std::mem::replace(&mut is_contiguous[first][slot], true)
        {
            stack.extend(strips.adjacent_quads[first].iter().map(|&next| [next, second]));
            stack.extend(strips.adjacent_quads[second].iter().map(|&next| [first, next]));
        }
    }
    is_contiguous
}

fn are_apart(strips: &Strips, first: usize, second: usize) -> bool {
    let [first, second] = [&strips.quads[first], &strips.quads[second]];
    let distance = first.rows[0].lift(first.center()).distance(second.rows[0].lift(first.center()));
    distance > MERGE_TOLERANCE * first.half_width().min(second.half_width())
}

/// Moves the quads that are nearer along the rivers to the second of `seeds` into `new_chart`.
fn split_chart(
    strips: &Strips,
    is_in_junction: &[bool],
    seeds: [usize; 2],
    new_chart: usize,
    charts: &mut [usize],
) {
    let old_chart = charts[seeds[0]];
    let mut is_visited = vec![false; charts.len()];
    let mut queue = BinaryHeap::from([Reverse((0, seeds[0], 0)), Reverse((0, seeds[1], 1))]);
    while let Some(Reverse((cost, index, side))) = queue.pop() {
        if charts[index] != old_chart || std::mem::replace(&mut is_visited[index], true) {
            continue;
        }
        charts[index] = [old_chart, new_chart][side];
        for &next in &strips.adjacent_quads[index] {
            let step_cost = if is_in_junction[next] { 1 } else { STEP_COSTS[side] };
            queue.push(Reverse((cost + step_cost, next, side)));
        }
    }
}
