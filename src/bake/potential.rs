//! Flow down a potential that is 1 at inflows and 0 at outflows.

use std::ops::ControlFlow;

use glam::{Vec2, vec2};
use rayon::prelude::*;

use super::channels::Channels;
use super::dilation::dilate_into_land;
use super::distance_field::DistanceField;
use super::error::BakeError;
use super::field::{Baked, scale_to_range};
use super::foam::trace_foam;
use super::mask::{Cell, Mask};
use super::solver::{self, DirichletLink, NodeRow, NodeValues, Progress, SparseLaplacian, report_progress};
use crate::parallel;

/// The error in velocity at which the solver stops, as a fraction of its root mean square.
const TOLERANCE: f64 = 3e-4;

/// The parameters of [`bake`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Options {
    /// How much banks slow the water, from 0 for ideal flow to 1.
    pub drag: f32,
}

impl Default for Options {
    fn default() -> Self {
        Self { drag: 0.75 }
    }
}

/// Solves the flow from the mask's inflows to its outflows. `progress` receives the fraction done,
/// once for each iteration of the solver.
pub fn bake(mask: &Mask, options: Options, progress: &(dyn Fn(f32) + Sync)) -> Result<Baked, BakeError> {
    bake_with_progress(mask, options, &|done| {
        progress(done);
        ControlFlow::Continue(())
    })
}

pub fn bake_with_progress(mask: &Mask, options: Options, progress: Progress) -> Result<Baked, BakeError> {
    // Inside the pool, the many short parallel loops need not wake another thread.
    rayon::scope(|_| {
        let size = mask.size();
        let channels = Channels::find(mask)?;
        let distances = DistanceField::from_mask(mask);
        report_progress(progress, 0.05)?;
        let get_conductivity = distances.create_conductivity(options.drag);
        let get_weight = |a: usize, b: usize| (get_conductivity(a) + get_conductivity(b)) / 2.0;
        let matrix = create_matrix(mask, &channels, &get_weight);
        let potential = solver::solve(matrix, &[], get_target_energy, &|done| progress(0.05 + 0.85 * done))?;
        let mut motion = compute_velocity(mask, &channels, &get_weight, &potential);
        drop(potential);
        let foam = trace_foam(size, &motion, &distances);
        scale_to_range(size, &mut motion);
        let mut baked = Baked { size, motion, foam };
        dilate_into_land(mask, &mut baked);
        report_progress(progress, 1.0)?;
        Ok(baked)
    })
}

fn get_fixed_potential(cell: Cell) -> Option<f32> {
    match cell {
        Cell::Inflow => Some(1.0),
        Cell::Outflow => Some(0.0),
        Cell::Land | Cell::Water => None,
    }
}

/// `get_weight` takes the indices of two adjacent texels.
fn create_matrix(
    mask: &Mask,
    channels: &Channels,
    get_weight: &(impl Fn(usize, usize) -> f32 + Sync),
) -> SparseLaplacian {
    let width = mask.width();
    let create_row = |y: usize| {
        let columns = Vec::from_iter(channels.iter_columns(y).map(|x| x as u32));
        let columns_below = Vec::from_iter(channels.iter_columns(y + 1).map(|x| x as u32));
        let mut row = NodeRow::from_texels(&columns, &columns_below, |x, axis| {
            get_weight(y * width + x, y * width + x + [1, width][axis])
        });
        for (node, &x) in columns.iter().enumerate() {
            for neighbor in mask.get_neighbors(x as usize, y) {
                if let Some(potential) = get_fixed_potential(mask.cells()[neighbor]) {
                    let weight = get_weight(y * width + x as usize, neighbor);
                    row.dirichlet.push(DirichletLink { node, weight, potential });
                }
            }
        }
        row
    };
    SparseLaplacian::from_rows(parallel::map(0..mask.height(), create_row))
}

/// Across a potential difference of 1, the energy of the flow equals its flux, which crosses the
/// Dirichlet links twice.
fn get_target_energy(matrix: &SparseLaplacian, potential: &NodeValues<f64>) -> f64 {
    let mut flux = 0.0;
    for (y, row) in matrix.rows.iter().enumerate() {
        for link in &row.dirichlet {
            flux += f64::from(link.compute_outflow(&potential[y]).abs());
        }
    }
    TOLERANCE * TOLERANCE * flux / 2.0
}

/// Returns the velocity of each texel. It is zero outside `channels`.
fn compute_velocity(
    mask: &Mask,
    channels: &Channels,
    get_weight: &(impl Fn(usize, usize) -> f32 + Sync),
    potential: &NodeValues<f64>,
) -> Vec<Vec2> {
    let width = mask.width();
    let cells = mask.cells();
    let mut velocity = bytemuck::zeroed_vec(cells.len());
    let fill_row = |window: &mut Vec<f64>, (y, row): (usize, &mut [Vec2])| {
        // `window` holds the potential of rows y - 1, y and y + 1, indexed by column.
        for (window_y, window_row) in [y.wrapping_sub(1), y, y + 1].into_iter().zip(window.chunks_mut(width))
        {
            for (node, x) in channels.iter_columns(window_y).enumerate() {
                window_row[x] = potential[window_y][node];
            }
        }
        for x in channels.iter_columns(y) {
            let own_potential = window[width + x];
            let get_outflow = |neighbor: usize| {
                let neighbor_potential = match cells[neighbor] {
                    Cell::Water => window[neighbor + width - y * width],
                    cell => get_fixed_potential(cell).map_or(own_potential, f64::from),
                };
                get_weight(y * width + x, neighbor) * (own_potential - neighbor_potential) as f32
            };
            let [left, right, up, down] = mask.get_neighbors(x, y).map(get_outflow);
            row[x] = vec2(right - left, down - up) / 2.0;
        }
    };
    velocity.par_chunks_mut(width).enumerate().for_each_init(|| vec![0.0; 3 * width], fill_row);
    velocity
}
