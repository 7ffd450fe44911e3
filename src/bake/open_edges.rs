//! Inflows and outflows on the edges of a mask, including rivers that stop just short of them.

use std::ops::Range;

use super::error::BakeError;
use super::field::Baked;
use super::mask::{Cell, Mask};
use super::potential::{Options, bake};
use crate::terrain::Edge;

/// Water near an edge is a dead end if none of it exceeds this fraction of the range.
const MAX_DEAD_END_SPEED: f32 = 0.02;

/// The edges on which water is an inflow or an outflow.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OpenEdges {
    /// The inflows.
    pub from: Vec<Edge>,
    /// The outflows.
    pub to: Vec<Edge>,
}

/// A strip of land between an open edge and the end of a river.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EdgeGap {
    /// The open edge.
    pub edge: Edge,
    /// The rows or columns that the river covers.
    pub positions: Range<usize>,
    /// The smallest number of texels between the river and the edge.
    pub width: usize,
}

/// Opens `edges` in `mask` and bakes it.
///
/// A river that ends within a few texels of an open edge is extended to it; the second result
/// lists those gaps. Water that merely flows past an edge, such as the outside of a bend, is not.
pub fn bake_with_open_edges(
    mask: &mut Mask,
    edges: &OpenEdges,
    options: Options,
    progress: &(dyn Fn(f32) + Sync),
) -> Result<(Baked, Vec<EdgeGap>), BakeError> {
    let mut gaps = Vec::from_iter(edges.from.iter().chain(&edges.to).flat_map(|&edge| find_gaps(mask, edge)));
    open_all_edges(mask, edges);
    let first_result = bake(mask, options, progress);
    if let Ok(baked) = &first_result {
        gaps.retain(|gap| is_dead_end(mask, baked, gap));
    }
    if gaps.is_empty() {
        return Ok((first_result?, gaps));
    }
    drop(first_result);
    for gap in &gaps {
        for position in gap.positions.clone() {
            for depth in 0..find_water_depth(mask, gap.edge, position).unwrap_or(0) {
                let index = gap.edge.get_index(mask.size(), position, depth);
                mask.cells_mut()[index] = Cell::Water;
            }
        }
    }
    open_all_edges(mask, edges);
    Ok((bake(mask, options, progress)?, gaps))
}

fn open_all_edges(mask: &mut Mask, edges: &OpenEdges) {
    for &edge in &edges.from {
        mask.open_edge(edge, Cell::Inflow);
    }
    for &edge in &edges.to {
        mask.open_edge(edge, Cell::Outflow);
    }
}

/// Returns the number of texels of land between `edge` and the water, if it is at most the maximum gap.
fn find_water_depth(mask: &Mask, edge: Edge, position: usize) -> Option<usize> {
    for depth in 0..=edge.get_max_gap(mask.size()) {
        match mask.cells()[edge.get_index(mask.size(), position, depth)] {
            Cell::Land => {}
            Cell::Water => return Some(depth),
            Cell::Inflow | Cell::Outflow => return None,
        }
    }
    None
}

/// Returns the runs of water that come close to `edge` and nowhere touch it.
fn find_gaps(mask: &Mask, edge: Edge) -> Vec<EdgeGap> {
    let positions = 0..edge.get_length(mask.size());
    let depths = Vec::from_iter(positions.map(|position| find_water_depth(mask, edge, position)));
    let mut gaps = vec![];
    let mut start = 0;
    for run in depths.chunk_by(|a, b| a.is_some() == b.is_some()) {
        if let Some(&width @ 1..) = run.iter().flatten().min() {
            gaps.push(EdgeGap { edge, positions: start..start + run.len(), width });
        }
        start += run.len();
    }
    gaps
}

fn is_dead_end(mask: &Mask, baked: &Baked, gap: &EdgeGap) -> bool {
    gap.positions.clone().all(|position| {
        let depth = find_water_depth(mask, gap.edge, position).unwrap_or(0);
        baked.motion[gap.edge.get_index(mask.size(), position, depth)].length() < MAX_DEAD_END_SPEED
    })
}
