//! Aggregation of 2x2 blocks of nodes into the next multigrid level.

use super::laplacian::{DirichletLink, NodeRow, SparseLaplacian};
use crate::mesh::DisjointSet;
use crate::parallel;

/// Coarse nodes lie twice as far apart, which halves every conductance.
pub const CONDUCTANCE_FACTOR: f32 = 0.5;

/// Returns the matrix at half the resolution, and for each row of `fine` the parents of its nodes.
pub fn coarsen(fine: &SparseLaplacian) -> (SparseLaplacian, Vec<Vec<u32>>) {
    let coarse_rows = 0..fine.rows.len().div_ceil(2);
    let (columns, parents): (Vec<_>, Vec<_>) =
        parallel::map(coarse_rows, |y| aggregate_row_pair(fine, 2 * y)).into_iter().unzip();
    let parents = Vec::from_iter(parents.into_iter().flatten().take(fine.rows.len()));
    let rows = parallel::map(columns.into_iter().enumerate(), |(y, columns)| {
        create_coarse_row(fine, 2 * y, columns, &parents)
    });
    (SparseLaplacian::from_rows(rows), parents)
}

/// Merges the nodes of each 2x2 block that are linked within it, so never across a thin wall.
/// Returns the column of each aggregate, and the aggregate of each node of rows `top` and `top + 1`.
fn aggregate_row_pair(fine: &SparseLaplacian, top: usize) -> (Vec<u32>, [Vec<u32>; 2]) {
    let pair = top..fine.rows.len().min(top + 2);
    let top_count = fine.rows[top].columns.len();
    let blocks = Vec::from_iter(fine.rows[pair.clone()].iter().flat_map(|row| &row.columns).map(|x| x / 2));
    let mut aggregates = DisjointSet::new(blocks.len());
    for y in pair.clone() {
        let row = &fine.rows[y];
        for (links, target_y) in [(&row.horizontal, y), (&row.vertical, fine.row_below(y))] {
            if !pair.contains(&target_y) {
                continue;
            }
            links.visit_links(|from, to, _| {
                let from = from + (y - top) * top_count;
                let to = to + (target_y - top) * top_count;
                if blocks[from] == blocks[to] {
                    aggregates.merge_sets(from, to);
                }
            });
        }
    }
    let mut roots = Vec::from_iter((0..blocks.len()).filter(|&node| aggregates.find_root(node) == node));
    roots.sort_by_key(|&node| blocks[node]);
    let mut coarse_nodes = vec![0; blocks.len()];
    for (coarse_node, &root) in roots.iter().enumerate() {
        coarse_nodes[root] = coarse_node as u32;
    }
    let parents = [0..top_count, top_count..blocks.len()]
        .map(|nodes| nodes.map(|node| coarse_nodes[aggregates.find_root(node)]).collect());
    (roots.iter().map(|&node| blocks[node]).collect(), parents)
}

fn create_coarse_row(fine: &SparseLaplacian, top: usize, columns: Vec<u32>, parents: &[Vec<u32>]) -> NodeRow {
    let mut coarse = NodeRow::new(columns);
    let mut horizontal = vec![];
    let mut vertical = vec![];
    for y in top..fine.rows.len().min(top + 2) {
        let row = &fine.rows[y];
        for (links, target_y) in [(&row.horizontal, y), (&row.vertical, fine.row_below(y))] {
            let is_horizontal = target_y / 2 == y / 2;
            let list = if is_horizontal { &mut horizontal } else { &mut vertical };
            let source_parents = &parents[y];
            let target_parents = &parents[target_y];
            links.visit_links(|from, to, weight| {
                if !is_horizontal || source_parents[from] != target_parents[to] {
                    list.push((source_parents[from], target_parents[to], weight));
                }
            });
        }
        for link in &row.dirichlet {
            let node = parents[y][link.node] as usize;
            coarse.dirichlet.push(DirichletLink { node, weight: link.weight * CONDUCTANCE_FACTOR, ..*link });
        }
    }
    for (mut list, links) in [(horizontal, &mut coarse.horizontal), (vertical, &mut coarse.vertical)] {
        list.sort_by_key(|&(from, to, _)| (from, to));
        for (from, to, weight) in list {
            links.push(from, to, weight * CONDUCTANCE_FACTOR);
        }
    }
    coarse
}
