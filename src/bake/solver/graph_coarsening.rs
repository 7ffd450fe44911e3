//! Aggregation for a graph that is no grid: two passes of pairing along the strongest links.

use super::coarsening::CONDUCTANCE_FACTOR;
use super::laplacian::{DirichletLink, GraphLink, SparseLaplacian, merge_parallel_links};

/// A node pairs with a free neighbour only over a link of at least this fraction of its strongest.
const MIN_LINK_STRENGTH: f32 = 0.3;
const UNASSIGNED: u32 = u32::MAX;

/// Returns a matrix with about a quarter of the nodes, and the parent of each node of `fine`'s one row.
pub fn coarsen_graph(fine: &SparseLaplacian) -> (SparseLaplacian, Vec<Vec<u32>>) {
    let row = &fine.rows[0];
    let mut links = vec![];
    row.horizontal.visit_links(|from, to, weight| links.push(GraphLink::new(from as u32, to as u32, weight)));
    let mut node_count = row.columns.len();
    let mut parents = Vec::from_iter(0..node_count as u32);
    for _ in 0..2 {
        let (pairs, pair_count) = pair_nodes(node_count, &links);
        for link in &mut links {
            *link = GraphLink::new(pairs[link.from as usize], pairs[link.to as usize], link.weight);
        }
        links = merge_parallel_links(pair_count, &links);
        for parent in &mut parents {
            *parent = pairs[*parent as usize];
        }
        node_count = pair_count;
    }
    // Obtuse triangles give negative weights, which the factorisation of the last level must not meet.
    links.retain(|link| link.weight > 0.0);
    for link in &mut links {
        link.weight *= CONDUCTANCE_FACTOR;
    }
    let to_coarse = |link: &DirichletLink| DirichletLink { node: parents[link.node] as usize, ..*link };
    let dirichlet = row.dirichlet.iter().map(to_coarse).collect();
    (SparseLaplacian::from_graph(node_count, &links, dirichlet), vec![parents])
}

/// Returns the aggregate of each node, and the number of aggregates.
fn pair_nodes(node_count: usize, links: &[GraphLink]) -> (Vec<u32>, usize) {
    let mut strongest = vec![(0.0, UNASSIGNED); node_count];
    for link in links {
        for (node, other) in [(link.from, link.to), (link.to, link.from)] {
            if link.weight > strongest[node as usize].0 {
                strongest[node as usize] = (link.weight, other);
            }
        }
    }
    let mut aggregates = vec![UNASSIGNED; node_count];
    let mut aggregate_count = 0;
    // The links are sorted by `from`, which is the lower node.
    for node_links in links.chunk_by(|first, second| first.from == second.from) {
        let node = node_links[0].from as usize;
        if aggregates[node] != UNASSIGNED {
            continue;
        }
        let is_candidate = |link: &&GraphLink| {
            let other = link.to as usize;
            let max_weight = strongest[node].0.max(strongest[other].0);
            aggregates[other] == UNASSIGNED && link.weight > MIN_LINK_STRENGTH * max_weight
        };
        if let Some(link) =
            node_links.iter().filter(is_candidate).max_by(|a, b| a.weight.total_cmp(&b.weight))
        {
            aggregates[node] = aggregate_count;
            aggregates[link.to as usize] = aggregate_count;
            aggregate_count += 1;
        }
    }
    for (node, &(_, neighbor)) in strongest.iter().enumerate() {
        if aggregates[node] != UNASSIGNED {
            continue;
        }
        aggregates[node] = aggregates.get(neighbor as usize).copied().unwrap_or(UNASSIGNED);
        if aggregates[node] == UNASSIGNED {
            aggregates[node] = aggregate_count;
            aggregate_count += 1;
        }
    }
    (aggregates, aggregate_count as usize)
}
