//! The weighted graph Laplacian of one multigrid level.
//!
//! Only water has nodes. They are stored row by row, and links between consecutive nodes form runs,
//! so that a matrix-vector product is a few loops over slices that the compiler vectorises.

use super::node_values::NodeValues;

/// `count` links, from consecutive nodes to consecutive nodes.
struct LinkRun {
    from: u32,
    to: u32,
    count: u32,
}

pub struct Links {
    runs: Vec<LinkRun>,
    weights: Vec<f32>,
}

impl Links {
    fn with_capacity(capacity: usize) -> Self {
        Self { runs: vec![], weights: Vec::with_capacity(capacity) }
    }

    /// Appends a link. If it joins the same nodes as the previous link, the weights are summed.
    pub fn push(&mut self, from: u32, to: u32, weight: f32) {
        match (self.runs.last_mut(), self.weights.last_mut()) {
            (Some(run), Some(last)) if (run.from + run.count, run.to + run.count) == (from + 1, to + 1) => {
                *last += weight;
                return;
            }
            (Some(run), _) if (run.from + run.count, run.to + run.count) == (from, to) => run.count += 1,
            _ => self.runs.push(LinkRun { from, to, count: 1 }),
        }
        self.weights.push(weight);
    }

    /// The first `from` node, the first `to` node and the weights of each run.
    fn iter_runs(&self) -> impl Iterator<Item = (usize, usize, &[f32])> {
        self.runs.iter().scan(&self.weights[..], |rest, run| {
            Some((run.from as usize, run.to as usize, rest.split_off(..run.count as usize)?))
        })
    }

    /// Calls `visit(from, to, weight)` for each link.
    pub fn visit_links(&self, mut visit: impl FnMut(usize, usize, f32)) {
        for (from, to, weights) in self.iter_runs() {
            for (offset, &weight) in weights.iter().enumerate() {
                visit(from + offset, to + offset, weight);
            }
        }
    }
}

/// A conductance from a node to a fixed potential.
#[derive(Clone, Copy)]
pub struct DirichletLink {
    pub node: usize,
    pub weight: f32,
    pub potential: f32,
}

impl DirichletLink {
    pub fn compute_outflow(&self, row_potential: &[f64]) -> f32 {
        self.weight * (row_potential[self.node] - f64::from(self.potential)) as f32
    }
}

pub struct NodeRow {
    /// The column of each node, ascending. On coarse levels, several nodes may share a column.
    pub columns: Vec<u32>,
    pub horizontal: Links,
    /// Links to the next row. The row after the last is the first.
    pub vertical: Links,
    pub dirichlet: Vec<DirichletLink>,
}

impl NodeRow {
    pub fn new(columns: Vec<u32>) -> Self {
        Self {
            horizontal: Links::with_capacity(columns.len()),
            vertical: Links::with_capacity(columns.len()),
            dirichlet: vec![],
            columns,
        }
    }

    /// Links the texels in `columns` to their neighbours in this row and in `columns_below`.
    /// `get_weight` takes a column and the axis along which the link leaves it.
    pub fn from_texels(
        columns: &[u32],
        columns_below: &[u32],
        get_weight: impl Fn(usize, usize) -> f32,
    ) -> Self {
        let mut row = Self::new(columns.to_vec());
        let mut node_below = 0;
        for (node, &x) in columns.iter().enumerate() {
            if columns.get(node + 1) == Some(&(x + 1)) {
                row.horizontal.push(node as u32, node as u32 + 1, get_weight(x as usize, 0));
            }
            while columns_below.get(node_below).is_some_and(|&other| other < x) {
                node_below += 1;
            }
            if columns_below.get(node_below) == Some(&x) {
                row.vertical.push(node as u32, node_below as u32, get_weight(x as usize, 1));
            }
        }
        row
    }

    /// Links the last node to the first, for a grid that wraps horizontally.
    pub fn link_ends(&mut self, weight: f32) {
        self.horizontal.push(self.columns.len() as u32 - 1, 0, weight);
    }
}

/// A conductance between two nodes of a graph, with `from <= to`.
#[derive(Clone, Copy, Default)]
pub struct GraphLink {
    pub from: u32,
    pub to: u32,
    pub weight: f32,
}

impl GraphLink {
    pub fn new(first: u32, second: u32, weight: f32) -> Self {
        Self { from: first.min(second), to: first.max(second), weight }
    }
}

/// Sorts `links` by their nodes, sums those that join the same two, and drops loops.
pub fn merge_parallel_links(node_count: usize, links: &[GraphLink]) -> Vec<GraphLink> {
    let mut offsets = vec![0; node_count + 1];
    for link in links {
        offsets[link.from as usize + 1] += 1;
    }
    for node in 0..node_count {
        offsets[node + 1] += offsets[node];
    }
    let mut sorted = vec![GraphLink::default(); links.len()];
    for &link in links {
        sorted[offsets[link.from as usize]] = link;
        offsets[link.from as usize] += 1;
    }
    let mut merged = Vec::with_capacity(links.len() / 2);
    for node_links in sorted.chunk_by_mut(|first, second| first.from == second.from) {
        node_links.sort_unstable_by_key(|link| link.to);
        for parallel in node_links.chunk_by(|first, second| first.to == second.to) {
            if parallel[0].from != parallel[0].to {
                merged
                    .push(GraphLink { weight: parallel.iter().map(|link| link.weight).sum(), ..parallel[0] });
            }
        }
    }
    merged
}

pub struct SparseLaplacian {
    pub rows: Vec<NodeRow>,
    /// A graph has one row, whose `horizontal` links join any nodes and whose columns mean nothing.
    pub is_graph: bool,
}

impl SparseLaplacian {
    pub fn from_rows(rows: Vec<NodeRow>) -> Self {
        Self { rows, is_graph: false }
    }

    /// `links` are a result of [`merge_parallel_links`].
    pub fn from_graph(node_count: usize, links: &[GraphLink], dirichlet: Vec<DirichletLink>) -> Self {
        let mut row = NodeRow { dirichlet, ..NodeRow::new(vec![0; node_count]) };
        row.horizontal = Links {
            runs: links.iter().map(|link| LinkRun { from: link.from, to: link.to, count: 1 }).collect(),
            weights: links.iter().map(|link| link.weight).collect(),
        };
        Self { rows: vec![row], is_graph: true }
    }

    pub fn create_zeros<T: Default + Clone + Send>(&self) -> NodeValues<T> {
        NodeValues::zeros(self.rows.iter().map(|row| row.columns.len()))
    }

    pub fn count_nodes(&self) -> usize {
        self.rows.iter().map(|row| row.columns.len()).sum()
    }

    fn row_above(&self, y: usize) -> usize {
        y.checked_sub(1).unwrap_or(self.rows.len() - 1)
    }

    pub fn row_below(&self, y: usize) -> usize {
        (y + 1) % self.rows.len()
    }

    /// Writes row `y` of the product of the matrix and `vector`.
    pub fn multiply_row(&self, y: usize, vector: &NodeValues, output: &mut [f32]) {
        self.sum_link_outflows(y, vector, output, |a, b| a - b);
        for link in &self.rows[y].dirichlet {
            output[link.node] += link.weight * vector[y][link.node];
        }
    }

    /// Writes the net outflow of each node of row `y`, including that to the fixed potentials.
    pub fn compute_outflow(&self, y: usize, potential: &NodeValues<f64>, output: &mut [f32]) {
        self.sum_link_outflows(y, potential, output, |a, b| (a - b) as f32);
        for link in &self.rows[y].dirichlet {
            output[link.node] += link.compute_outflow(&potential[y]);
        }
    }

    /// Subtracting before multiplying avoids cancellation in `f32`.
    fn sum_link_outflows<T: Copy>(
        &self,
        y: usize,
        potential: &NodeValues<T>,
        output: &mut [f32],
        subtract: impl Fn(T, T) -> f32,
    ) {
        let row = &self.rows[y];
        let row_potential = &potential[y];
        output.fill(0.0);
        if self.is_graph {
            for (run, weight) in row.horizontal.runs.iter().zip(&row.horizontal.weights) {
                let flux =
                    weight * subtract(row_potential[run.from as usize], row_potential[run.to as usize]);
                output[run.from as usize] += flux;
                output[run.to as usize] -= flux;
            }
            return;
        }
        let mut add_run = |first_node: usize, neighbors: &[T], weights: &[f32]| {
            let nodes = output[first_node..].iter_mut().zip(&row_potential[first_node..]);
            for (((sum, own), neighbor), weight) in nodes.zip(neighbors).zip(weights) {
                *sum += weight * subtract(*own, *neighbor);
            }
        };
        for (from, to, weights) in row.horizontal.iter_runs() {
            add_run(from, &row_potential[to..], weights);
            add_run(to, &row_potential[from..], weights);
        }
        let below = self.row_below(y);
        for (from, to, weights) in row.vertical.iter_runs() {
            add_run(from, &potential[below][to..], weights);
        }
        let above = self.row_above(y);
        for (from, to, weights) in self.rows[above].vertical.iter_runs() {
            add_run(to, &potential[above][from..], weights);
        }
    }

    /// Returns the reciprocal of each diagonal entry, or zero for a node without links. Negative
    /// weights count as positive, which keeps the eigenvalues of the scaled matrix at most 2.
    pub fn compute_inverse_diagonal(&self) -> NodeValues {
        let mut inverse = self.create_zeros::<f32>();
        inverse.update_rows(&|y, sums| {
            let row = &self.rows[y];
            row.horizontal.visit_links(|from, to, weight| {
                sums[from] += weight.abs();
                sums[to] += weight.abs();
            });
            row.vertical.visit_links(|from, _, weight| sums[from] += weight);
            self.rows[self.row_above(y)].vertical.visit_links(|_, to, weight| sums[to] += weight);
            for link in &row.dirichlet {
                sums[link.node] += link.weight;
            }
            for sum in sums {
                *sum = if *sum > 0.0 { sum.recip() } else { 0.0 };
            }
        });
        inverse
    }
}
