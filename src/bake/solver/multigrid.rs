//! The preconditioner: one V-cycle of aggregation multigrid, with a direct solve on the coarsest level.

use rayon::prelude::*;

use super::cholesky::CholeskyFactor;
use super::coarsening::coarsen;
use super::graph_coarsening::coarsen_graph;
use super::laplacian::SparseLaplacian;
use super::node_values::NodeValues;

/// Two Jacobi steps of these sizes are the Chebyshev smoother for eigenvalues from 1/2 to 2.
const JACOBI_STEPS: [f32; 2] = [0.5617, 1.3895];
/// Coarsening divides the node count by 4 in open water and by 2 in thin channels. Below this
/// ratio, a level is mostly thin channels and its factorisation is attempted.
const THIN_COARSENING_RATIO: usize = 3;
/// A factorisation is attempted only on a level with at most this fraction of the finest level's nodes.
const MAX_DIRECT_NODE_FRACTION: f64 = 0.15;
/// The work that one attempt may take, for each node of the finest level.
const FACTORIZATION_WORK_PER_NODE: usize = 8;
/// Factorising a planar graph of n nodes takes about this many times n^1.5 link visits.
const PLANAR_WORK_FACTOR: f64 = 64.0;

pub struct Level {
    pub matrix: SparseLaplacian,
    pub residual: NodeValues,
    pub correction: NodeValues,
    pub scratch: NodeValues,
    inverse_diagonal: NodeValues,
    /// For each row, the node of the next level that each node belongs to. Empty on the coarsest level.
    parents: Vec<Vec<u32>>,
}

impl Level {
    fn new(mut matrix: SparseLaplacian, parents: Vec<Vec<u32>>) -> Self {
        let inverse_diagonal = matrix.compute_inverse_diagonal();
        let residual = matrix.create_zeros();
        let correction = matrix.create_zeros();
        let scratch = matrix.create_zeros();
        // Only coarsening reads the columns. Freeing them lowers the peak memory of a large mask.
        for row in &mut matrix.rows {
            row.columns = vec![];
        }
        Self { matrix, residual, correction, scratch, inverse_diagonal, parents }
    }

    /// A Jacobi step from a correction of zero.
    fn smooth_from_zero(&mut self, step: f32) {
        self.correction.update_rows(&|y, row| {
            let inputs = self.residual[y].iter().zip(&self.inverse_diagonal[y]);
            for (correction, (residual, inverse)) in row.iter_mut().zip(inputs) {
                *correction = step * inverse * residual;
            }
        });
    }

    fn smooth_correction(&mut self, step: f32) {
        self.scratch.update_rows(&|y, row| {
            self.matrix.multiply_row(y, &self.correction, row);
            let inputs = self.correction[y].iter().zip(&self.residual[y]).zip(&self.inverse_diagonal[y]);
            for (output, ((previous, residual), inverse)) in row.iter_mut().zip(inputs) {
                *output = previous + step * inverse * (residual - *output);
            }
        });
        std::mem::swap(&mut self.scratch, &mut self.correction);
    }

    fn restrict_residual(&self, coarse: &mut Self) {
        coarse.residual.par_rows_mut().for_each_init(Vec::new, |product, (coarse_y, sums)| {
            sums.fill(0.0);
            for (y, parents) in self.parents.iter().enumerate().skip(2 * coarse_y).take(2) {
                product.resize(parents.len(), 0.0);
                self.matrix.multiply_row(y, &self.correction, product);
                for ((&parent, residual), product) in parents.iter().zip(&self.residual[y]).zip(&*product) {
                    sums[parent as usize] += residual - product;
                }
            }
        });
    }

    fn prolong_correction(&mut self, coarse: &Self) {
        self.correction.update_rows(&|y, row| {
            let coarse_row = &coarse.correction[y / 2];
            for (correction, &parent) in row.iter_mut().zip(&self.parents[y]) {
                *correction += coarse_row[parent as usize];
            }
        });
    }
}

pub struct Multigrid {
    /// Finest first; never empty.
    levels: Vec<Level>,
    coarsest_factor: CholeskyFactor,
}

impl Multigrid {
    pub fn new(mut matrix: SparseLaplacian) -> Self {
        let finest_count = matrix.count_nodes();
        let work_limit = FACTORIZATION_WORK_PER_NODE * finest_count;
        let mut previous_count = usize::MAX;
        let mut levels = vec![];
        loop {
            let node_count = matrix.count_nodes();
            let is_thin = previous_count < THIN_COARSENING_RATIO * node_count;
            let is_small = PLANAR_WORK_FACTOR * (node_count as f64).powf(1.5) <= work_limit as f64;
            // A level that covers one texel has no links left, so its factorisation is its diagonal.
            // So has a graph that coarsening no longer shrinks.
            let is_diagonal = if matrix.is_graph {
                node_count == previous_count
            } else {
                matrix.rows.len() == 1 && matrix.rows[0].columns.last().is_none_or(|&x| x == 0)
            };
            let factor = if is_small || is_diagonal {
                CholeskyFactor::new(&matrix, usize::MAX)
            } else if is_thin && node_count as f64 <= MAX_DIRECT_NODE_FRACTION * finest_count as f64 {
                CholeskyFactor::new(&matrix, work_limit)
            } else {
                None
            };
            if let Some(coarsest_factor) = factor {
                levels.push(Level::new(matrix, vec![]));
                return Self { levels, coarsest_factor };
            }
            let (coarse, parents) = if matrix.is_graph { coarsen_graph(&matrix) } else { coarsen(&matrix) };
            levels.push(Level::new(matrix, parents));
            matrix = coarse;
            previous_count = node_count;
        }
    }

    pub fn finest_mut(&mut self) -> &mut Level {
        &mut self.levels[0]
    }

    /// Sets the finest level's `correction` to an approximate solution for its `residual`.
    pub fn run_cycle(&mut self) {
        let coarsest = self.levels.len() - 1;
        for index in 0..coarsest {
            let (finer, coarser) = self.levels.split_at_mut(index + 1);
            let level = &mut finer[index];
            level.smooth_from_zero(JACOBI_STEPS[0]);
            level.smooth_correction(JACOBI_STEPS[1]);
            level.restrict_residual(&mut coarser[0]);
        }
        let level = &mut self.levels[coarsest];
        self.coarsest_factor.solve(level.residual.as_slice(), level.correction.as_mut_slice());
        for index in (0..coarsest).rev() {
            let (finer, coarser) = self.levels.split_at_mut(index + 1);
            let level = &mut finer[index];
            level.prolong_correction(&coarser[0]);
            level.smooth_correction(JACOBI_STEPS[1]);
            level.smooth_correction(JACOBI_STEPS[0]);
        }
    }
}
