//! Removes the terraces that coarse quantization leaves in a heightmap.
//!
//! A terrace is a connected region of one code. Each becomes a ramp that rises from the contour
//! below it to its farthest point. Isotropic smoothing cannot do this: in a valley it raises the
//! floor to the top of the quantization interval, which keeps every step.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::{IVec2, UVec2, Vec2};
use rayon::prelude::*;

use super::error::TerrainError;
use super::grid::Grid;
use crate::parallel::{self, create_field};

/// Chamfer lengths of an axial and a diagonal step.
const AXIAL: u32 = 10;
const DIAGONAL: u32 = 14;
const STEPS: [(IVec2, u32); 8] = [
    (IVec2::NEG_X, AXIAL),
    (IVec2::X, AXIAL),
    (IVec2::NEG_Y, AXIAL),
    (IVec2::Y, AXIAL),
    (IVec2::new(-1, -1), DIAGONAL),
    (IVec2::new(1, -1), DIAGONAL),
    (IVec2::new(-1, 1), DIAGONAL),
    (IVec2::new(1, 1), DIAGONAL),
];
const UNREACHED: u32 = u32::MAX;
const GROUP_COUNT: usize = 256;
const SMOOTHING_PASS_COUNT: usize = 4;
/// A second difference above this many codes is a feature of the terrain, not quantization noise.
const MAX_NOISE_CURVATURE: f32 = 1.25;

/// Returns a continuous field within 0.5 of the integer `codes`, in which NaN is no-data.
///
/// A level region that only cliffs of two or more codes border is unchanged.
pub fn dequantize(size: UVec2, codes: &[f32]) -> Result<Vec<f32>, TerrainError> {
    let grid = Grid::new(size, Vec2::ONE)?;
    grid.check_field("codes", codes)?;
    let create_ramp = |_| Ramp { distance: AtomicU32::new(UNREACHED), length: AtomicU32::new(0) };
    let terraces = Terraces { grid, codes, ramps: codes.par_iter().map(create_ramp).collect() };
    let mut values = terraces.create_ramps();
    for _ in 0..SMOOTHING_PASS_COUNT {
        values = terraces.smooth(&values);
    }
    Ok(values)
}

/// In chamfer units. The fields are atomic only so that tasks can write to disjoint terraces.
struct Ramp {
    distance: AtomicU32,
    length: AtomicU32,
}

struct Terraces<'a> {
    grid: Grid,
    codes: &'a [f32],
    ramps: Vec<Ramp>,
}

impl Terraces<'_> {
    /// The indices of the eight neighbours of a cell, with their step lengths.
    #[inline]
    fn get_neighbors(&self, index: usize) -> impl Iterator<Item = (usize, u32)> {
        let grid = self.grid;
        let cell = grid.index_to_cell(index).as_ivec2();
        STEPS.iter().filter_map(move |&(offset, length)| Some((grid.find_index(cell + offset)?, length)))
    }

    fn create_ramps(&self) -> Vec<f32> {
        let seeds: Vec<u32> = (0..self.codes.len() as u32)
            .into_par_iter()
            .filter(|&index| self.is_on_contour(index as usize))
            .collect();
        // Terraces are independent, so each task takes the seeds of some codes.
        let mut groups = vec![Vec::new(); GROUP_COUNT];
        for &index in &seeds {
            groups[(self.codes[index as usize] as i64).rem_euclid(GROUP_COUNT as i64) as usize].push(index);
        }
        parallel::for_each(groups, |seeds| self.measure_lengths(&self.measure_distances(seeds)));
        let mut values = create_field(self.grid.size(), |cell| {
            let index = self.grid.cell_to_index(cell);
            match self.get_distance(index) {
                UNREACHED => self.codes[index],
                distance => self.codes[index] - 0.5 + distance as f32 / self.get_length(index) as f32,
            }
        });
        self.extend_ramps(&mut values, &seeds);
        values
    }

    /// Whether a cell shares a face with one that is exactly one code lower.
    fn is_on_contour(&self, index: usize) -> bool {
        self.grid.neighbor_indices(index).any(|neighbor| self.codes[index] - self.codes[neighbor] == 1.0)
    }

    #[inline]
    fn get_distance(&self, index: usize) -> u32 {
        self.ramps[index].distance.load(Relaxed)
    }

    #[inline]
    fn get_length(&self, index: usize) -> u32 {
        self.ramps[index].length.load(Relaxed)
    }

    /// Sets the distance within each terrace from the `seeds` on its lower contour, by Dial's
    /// algorithm. Returns the reached cells by ascending distance.
    fn measure_distances(&self, seeds: Vec<u32>) -> Vec<u32> {
        let mut distance = AXIAL / 2;
        for &index in &seeds {
            self.ramps[index as usize].distance.store(distance, Relaxed);
        }
        let mut buckets: [Vec<u32>; 16] = Default::default();
        buckets[distance as usize] = seeds;
        let mut order = Vec::new();
        while buckets.iter().any(|bucket| !bucket.is_empty()) {
            for cell_index in std::mem::take(&mut buckets[distance as usize % buckets.len()]) {
                let index = cell_index as usize;
                if self.get_distance(index) != distance {
                    continue;
                }
                order.push(cell_index);
                for (neighbor, length) in self.get_neighbors(index) {
                    if self.codes[neighbor] == self.codes[index]
                        && distance + length < self.get_distance(neighbor)
                    {
                        self.ramps[neighbor].distance.store(distance + length, Relaxed);
                        buckets[(distance + length) as usize % buckets.len()].push(neighbor as u32);
                    }
                }
            }
            distance += 1;
        }
        order
    }

    /// Sets the length of the ramp through each cell of `order`: the largest distance that is
    /// reachable from it within 60 degrees of the distance field's gradient.
    fn measure_lengths(&self, order: &[u32]) {
        for &index in order.iter().rev() {
            let index = index as usize;
            let distance = self.get_distance(index);
            let mut ramp_length = 0;
            let mut is_below_contour = false;
            for (neighbor, length) in self.get_neighbors(index) {
                is_below_contour |= self.codes[neighbor] > self.codes[index];
                if self.codes[neighbor] == self.codes[index]
                    && self.get_distance(neighbor) >= distance + length / 2
                {
                    ramp_length = ramp_length.max(self.get_length(neighbor));
                }
            }
            if ramp_length == 0 {
                // A summit rises to the middle of its interval.
                ramp_length = if is_below_contour { distance + AXIAL / 2 } else { 2 * distance };
            }
            self.ramps[index].length.store(ramp_length, Relaxed);
        }
    }

    /// Continues each ramp into a terrace below it that has no lower contour, down to the middle
    /// of that terrace's interval.
    fn extend_ramps(&self, values: &mut [f32], seeds: &[u32]) {
        let mut queue = VecDeque::new();
        for &index in seeds {
            let slope = AXIAL as f32 / self.get_length(index as usize) as f32;
            queue.push_back((index, self.codes[index as usize] - 1.0, slope));
        }
        while let Some((index, code, slope)) = queue.pop_front() {
            let value = values[index as usize] - slope;
            if value <= code {
                continue;
            }
            for neighbor in self.grid.neighbor_indices(index as usize) {
                if self.codes[neighbor] == code && self.get_distance(neighbor) == UNREACHED {
                    self.ramps[neighbor].distance.store(0, Relaxed);
                    values[neighbor] = value.min(code + 0.5);
                    queue.push_back((neighbor as u32, code, slope));
                }
            }
        }
    }

    /// One diffusion step that leaves out each axis along which the terrain itself bends.
    fn smooth(&self, values: &[f32]) -> Vec<f32> {
        create_field(self.grid.size(), |cell| {
            let index = self.grid.cell_to_index(cell);
            let get_value =
                |offset| self.grid.find_index(cell.as_ivec2() + offset).map_or(f32::NAN, |i| values[i]);
            let mut value = values[index];
            for axis in IVec2::AXES {
                let curvature = get_value(axis) + get_value(-axis) - 2.0 * values[index];
                if curvature.abs() <= MAX_NOISE_CURVATURE {
                    value += 0.15 * curvature;
                }
            }
            // Unlike `clamp`, these accept the NaN bounds of a no-data cell.
            value.max(self.codes[index] - 0.5).min(self.codes[index] + 0.5)
        })
    }
}
