//! Preconditioned conjugate gradients.

use std::ops::ControlFlow;

use rayon::prelude::*;

use super::laplacian::SparseLaplacian;
use super::multigrid::{Level, Multigrid};
use super::node_values::NodeValues;
use crate::bake::error::BakeError;

const MAX_ITERATION_COUNT: usize = 2000;
/// Each time the error's energy falls by this factor, the residual is recomputed from the
/// potential, before the rounding of the large early steps dominates it.
const RESIDUAL_REFRESH_FACTOR: f64 = 1e-8;

/// Receives the fraction of a solve that is done, and cancels it by returning `Break`.
pub type Progress<'a> = &'a (dyn Fn(f32) -> ControlFlow<()> + Sync);

pub fn ignore_progress(_: f32) -> ControlFlow<()> {
    ControlFlow::Continue(())
}

pub fn report_progress(progress: Progress, done: f32) -> Result<(), BakeError> {
    if progress(done).is_break() { Err(BakeError::Cancelled) } else { Ok(()) }
}

/// Returns the potential under which the net outflow of each node is `sources[y][node]`.
/// An empty `sources` means zero.
///
/// The iteration stops when the energy of the error is at most `get_target_energy` for the current
/// potential. It calls `callback` once an iteration. Only the potential is accumulated in
/// `f64`: along a maze, its differences are too small for `f32`.
pub fn solve(
    matrix: SparseLaplacian,
    sources: &[Vec<f32>],
    get_target_energy: impl Fn(&SparseLaplacian, &NodeValues<f64>) -> f64,
    callback: Progress,
) -> Result<NodeValues<f64>, BakeError> {
    let mut potential = matrix.create_zeros::<f64>();
    let mut direction = matrix.create_zeros::<f32>();
    let mut multigrid = Multigrid::new(matrix);
    recompute_residual(multigrid.finest_mut(), &potential, sources);

    let mut first_energy = None;
    let mut previous_energy = f64::INFINITY;
    let mut refresh_energy = 0.0f64;
    let mut progress = 0.0;
    let mut iteration_count = 0;
    loop {
        multigrid.run_cycle();
        let Level { matrix, residual, correction, scratch, .. } = multigrid.finest_mut();
        let energy = sum_in_order(residual.par_rows_mut().map(|(y, row)| dot(row, &correction[y])));
        let first_energy = *first_energy.get_or_insert(energy);
        let target_energy = get_target_energy(matrix, &potential);
        if energy <= target_energy {
            return Ok(potential);
        }
        if !energy.is_finite() || iteration_count == MAX_ITERATION_COUNT {
            let residual = (energy / first_energy).sqrt() as f32;
            return Err(BakeError::NotConverged { iteration_count, residual });
        }
        iteration_count += 1;
        progress = ((first_energy / energy).ln() / (first_energy / target_energy).ln()).max(progress);
        report_progress(callback, progress as f32)?;

        let beta = (energy / previous_energy) as f32;
        direction.update_rows(&|y, row| {
            for (direction, correction) in row.iter_mut().zip(&correction[y]) {
                *direction = correction + beta * *direction;
            }
        });
        let curvature = sum_in_order(scratch.par_rows_mut().map(|(y, row)| {
            matrix.multiply_row(y, &direction, row);
            dot(row, &direction[y])
        }));
        let alpha = (energy / curvature) as f32;
        potential.par_rows_mut().zip(residual.par_rows_mut()).for_each(|((y, row), (_, residual))| {
            for (potential, &direction) in row.iter_mut().zip(&direction[y]) {
                *potential += f64::from(alpha) * f64::from(direction);
            }
            for (residual, product) in residual.iter_mut().zip(&scratch[y]) {
                *residual -= alpha * product;
            }
        });
        previous_energy = energy;
        refresh_energy = refresh_energy.max(energy);
        if energy < RESIDUAL_REFRESH_FACTOR * refresh_energy {
            recompute_residual(multigrid.finest_mut(), &potential, sources);
            refresh_energy = energy;
        }
    }
}

fn recompute_residual(level: &mut Level, potential: &NodeValues<f64>, sources: &[Vec<f32>]) {
    level.residual.update_rows(&|y, row| {
        level.matrix.compute_outflow(y, potential, row);
        for residual in row.iter_mut() {
            *residual = -*residual;
        }
        for (residual, source) in row.iter_mut().zip(sources.get(y).into_iter().flatten()) {
            *residual += source;
        }
    });
}

fn dot(a: &[f32], b: &[f32]) -> f64 {
    let (a_chunks, a_rest) = a.as_chunks::<8>();
    let (b_chunks, b_rest) = b.as_chunks::<8>();
    let mut lanes = [0.0; 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        lanes = std::array::from_fn(|lane| lanes[lane] + a[lane] * b[lane]);
    }
    lanes.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).map(f64::from).sum()
}

/// Adds sequentially, so that the result does not depend on the thread count.
fn sum_in_order(terms: impl IndexedParallelIterator<Item = f64>) -> f64 {
    terms.collect::<Vec<_>>().iter().sum()
}
