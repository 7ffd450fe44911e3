//! Sparse LDLᵀ factorisation of a Laplacian in minimum-degree order: the coarsest multigrid level.
//!
//! Channels that are narrower than a level's spacing form chains and trees there. Geometric
//! coarsening approximates those poorly, but their factorisation has almost no fill-in.

use super::laplacian::SparseLaplacian;

/// The other node and the weight of a link.
type Link = (u32, f64);

struct Pivot {
    node: u32,
    link_count: u32,
    /// Zero for the last node of a component without a fixed potential, which pins it to zero.
    inverse_diagonal: f64,
}

pub struct CholeskyFactor {
    /// In elimination order.
    pivots: Vec<Pivot>,
    /// The links of each pivot at its elimination, divided by its diagonal.
    links: Vec<Link>,
    scratch: Vec<f64>,
}

/// The nodes that are not yet eliminated.
struct EliminationGraph {
    links: Vec<Vec<Link>>,
    /// The conductance from each node to fixed potentials.
    ground: Vec<f64>,
}

impl EliminationGraph {
    fn new(matrix: &SparseLaplacian) -> Self {
        let layout = matrix.create_zeros::<()>();
        let node_count = layout.as_slice().len();
        let mut graph = Self { links: vec![vec![]; node_count], ground: vec![0.0; node_count] };
        for (y, row) in matrix.rows.iter().enumerate() {
            let offset = layout.row_offset(y);
            let offset_below = layout.row_offset(matrix.row_below(y));
            for (links, target_offset) in [(&row.horizontal, offset), (&row.vertical, offset_below)] {
                links.visit_links(|from, to, weight| {
                    graph.add_half_link(offset + from, target_offset + to, weight.into());
                    graph.add_half_link(target_offset + to, offset + from, weight.into());
                });
            }
            for link in &row.dirichlet {
                graph.ground[offset + link.node] += f64::from(link.weight);
            }
        }
        graph
    }

    fn add_half_link(&mut self, from: usize, to: usize, weight: f64) {
        if from == to {
            return;
        }
        match self.links[from].iter_mut().find(|link| link.0 as usize == to) {
            Some(link) => link.1 += weight,
            None => self.links[from].push((to as u32, weight)),
        }
    }
}

impl CholeskyFactor {
    /// Returns `None` as soon as the fill-in has taken more than `work_limit` link visits.
    pub fn new(matrix: &SparseLaplacian, work_limit: usize) -> Option<Self> {
        let mut graph = EliminationGraph::new(matrix);
        let node_count = graph.links.len();
        let mut queue = DegreeQueue::default();
        for (node, links) in graph.links.iter().enumerate() {
            queue.push(node, links.len());
        }
        let mut factor =
            Self { pivots: Vec::with_capacity(node_count), links: vec![], scratch: vec![0.0; node_count] };
        let mut is_eliminated = vec![false; node_count];
        let mut work = 0;
        while let Some((node, degree)) = queue.pop() {
            if is_eliminated[node] || graph.links[node].len() != degree {
                continue;
            }
            is_eliminated[node] = true;
            let links = std::mem::take(&mut graph.links[node]);
            // The diagonal is a sum of positive terms, so it is exactly zero where the matrix is singular.
            let diagonal = graph.ground[node] + links.iter().map(|link| link.1).sum::<f64>();
            let inverse_diagonal = if diagonal > 0.0 { diagonal.recip() } else { 0.0 };
            for &(neighbor, weight) in &links {
                let neighbor = neighbor as usize;
                let fraction = weight * inverse_diagonal;
                graph.links[neighbor].retain(|link| link.0 as usize != node);
                graph.ground[neighbor] += fraction * graph.ground[node];
                for &(other, other_weight) in &links {
                    graph.add_half_link(neighbor, other as usize, fraction * other_weight);
                }
                work += (degree - 1) * graph.links[neighbor].len();
                queue.push(neighbor, graph.links[neighbor].len());
                factor.links.push((neighbor as u32, fraction));
            }
            if work > work_limit {
                return None;
            }
            factor.pivots.push(Pivot { node: node as u32, link_count: degree as u32, inverse_diagonal });
        }
        Some(factor)
    }

    pub fn solve(&mut self, right_hand_side: &[f32], solution: &mut [f32]) {
        let values = &mut self.scratch;
        for (value, &input) in values.iter_mut().zip(right_hand_side) {
            *value = input.into();
        }
        let mut offset = 0;
        for pivot in &self.pivots {
            let value = values[pivot.node as usize];
            for &(neighbor, fraction) in &self.links[offset..][..pivot.link_count as usize] {
                values[neighbor as usize] += fraction * value;
            }
            offset += pivot.link_count as usize;
        }
        for pivot in self.pivots.iter().rev() {
            offset -= pivot.link_count as usize;
            let mut value = values[pivot.node as usize] * pivot.inverse_diagonal;
            for &(neighbor, fraction) in &self.links[offset..][..pivot.link_count as usize] {
                value += fraction * values[neighbor as usize];
            }
            values[pivot.node as usize] = value;
            solution[pivot.node as usize] = value as f32;
        }
    }
}

/// A bucket queue. A node is pushed again when its degree changes, so entries may be stale.
#[derive(Default)]
struct DegreeQueue {
    buckets: Vec<Vec<u32>>,
}

impl DegreeQueue {
    fn push(&mut self, node: usize, degree: usize) {
        if self.buckets.len() <= degree {
            self.buckets.resize_with(degree + 1, Vec::new);
        }
        self.buckets[degree].push(node as u32);
    }

    /// Returns a node of the lowest degree, and the degree that it was pushed with.
    fn pop(&mut self) -> Option<(usize, usize)> {
        self.buckets
            .iter_mut()
            .enumerate()
            .find_map(|(degree, bucket)| Some((bucket.pop()? as usize, degree)))
    }
}
