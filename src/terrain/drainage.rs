//! Depression filling, flow directions and flow accumulation.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use super::error::TerrainError;
use super::grid::{Edge, Grid};
use super::heightfield::Heightfield;
use crate::parallel::create_field;

/// Values of a direction field besides the discriminants of [`Edge`].
const OUTLET: u8 = 4;
const UNVISITED: u8 = 5;
const NO_DATA: u8 = 6;

/// Where water on a terrain flows. Cells are connected through their four faces, as in the solver.
#[derive(Clone)]
pub struct Drainage {
    grid: Grid,
    levels: Vec<f32>,
    directions: Vec<u8>,
}

impl Drainage {
    /// Fills the depressions of `bed` towards the cells whose index satisfies `is_outlet`. No-data
    /// cells are walls.
    pub fn new(bed: &Heightfield, is_outlet: impl Fn(usize) -> bool) -> Self {
        let grid = bed.grid();
        let mut flood = PriorityFlood::new(bed, is_outlet);
        flood.run();
        let mut levels = flood.levels;
        for (level, &direction) in levels.iter_mut().zip(&flood.directions) {
            if direction == UNVISITED {
                *level = f32::INFINITY;
            }
        }
        // Steepest descent; on a flat, the direction from which the flood arrived.
        let inverse_lengths =
            Edge::ALL.map(|edge| 1.0 / (edge.outward_offset().as_vec2() * grid.cell_size()).length());
        let directions = create_field(grid.size(), |cell| {
            let index = grid.cell_to_index(cell);
            let mut direction = flood.directions[index];
            if direction >= OUTLET {
                return direction;
            }
            let mut steepest_slope = 0.0;
            for edge in Edge::ALL {
                let Some(neighbor) = grid.find_index(cell.as_ivec2() + edge.outward_offset()) else {
                    continue;
                };
                let slope = (levels[index] - levels[neighbor]) * inverse_lengths[edge as usize];
                if slope > steepest_slope {
                    steepest_slope = slope;
                    direction = edge as u8;
                }
            }
            direction
        });
        Self { grid, levels, directions }
    }

    /// The filled heights: the lowest level at which water in each cell reaches an outlet. It is
    /// infinite where no outlet is reachable, and NaN for no-data.
    pub fn levels(&self) -> &[f32] {
        &self.levels
    }

    /// The index of the cell into which cell `index` drains; its level is no higher. `None` for an
    /// outlet and for a cell that reaches none.
    #[inline]
    pub fn receiver(&self, index: usize) -> Option<usize> {
        let column_count = self.grid.size().x as usize;
        Some(match Edge::ALL.get(usize::from(*self.directions.get(index)?))? {
            Edge::Left => index - 1,
            Edge::Right => index + 1,
            Edge::Top => index - column_count,
            Edge::Bottom => index + column_count,
        })
    }

    /// The indices of the cells from `start` to its outlet, both included.
    pub fn trace_path(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&index| self.receiver(index))
    }

    /// The sum of `weights` over each cell and all cells upstream of it.
    pub fn accumulate(&self, mut weights: Vec<f32>) -> Result<Vec<f32>, TerrainError> {
        self.grid.check_field("weights", &weights)?;
        self.visit_downstream(|index, receiver| weights[receiver] += weights[index]);
        Ok(weights)
    }

    /// Calls `visit` with each cell that has a receiver, and that receiver, after all its donors.
    pub(super) fn visit_downstream(&self, mut visit: impl FnMut(usize, usize)) {
        const VISITED: u8 = u8::MAX;
        let mut donor_counts = vec![0_u8; self.levels.len()];
        for receiver in (0..self.levels.len()).filter_map(|index| self.receiver(index)) {
            donor_counts[receiver] += 1;
        }
        for mut index in 0..self.levels.len() {
            while donor_counts[index] == 0 {
                donor_counts[index] = VISITED;
                let Some(receiver) = self.receiver(index) else { break };
                visit(index, receiver);
                donor_counts[receiver] -= 1;
                index = receiver;
            }
        }
    }
}

/// Priority flood in which only possible spill points enter the heap: a cell that is higher than a
/// finished neighbour keeps its height, so slopes are finished from a plain queue.
struct PriorityFlood {
    grid: Grid,
    levels: Vec<f32>,
    directions: Vec<u8>,
    /// The order-preserving bits of a level in the high half, and a cell index in the low half.
    spill_points: BinaryHeap<Reverse<u64>>,
    slope_queue: VecDeque<u32>,
}

impl PriorityFlood {
    fn new(bed: &Heightfield, is_outlet: impl Fn(usize) -> bool) -> Self {
        let mut slope_queue = VecDeque::new();
        let mut directions = vec![UNVISITED; bed.heights().len()];
        for (index, height) in bed.heights().iter().enumerate() {
            if height.is_nan() {
                directions[index] = NO_DATA;
            } else if is_outlet(index) {
                directions[index] = OUTLET;
                slope_queue.push_back(index as u32);
            }
        }
        let levels = bed.heights().to_vec();
        Self { grid: bed.grid(), levels, directions, spill_points: BinaryHeap::new(), slope_queue }
    }

    fn run(&mut self) {
        let mut candidates = Vec::new();
        let mut depression_queue = VecDeque::new();
        loop {
            while let Some(index) = self.slope_queue.pop_front() {
                if self.climb_slope(index as usize) {
                    candidates.push(index);
                }
            }
            // Most lower neighbours have been reached from below by now.
            for index in candidates.drain(..) {
                if self
                    .get_neighbors(index as usize)
                    .any(|(neighbor, _)| self.directions[neighbor] == UNVISITED)
                {
                    let key = get_ordered_bits(self.levels[index as usize]);
                    self.spill_points.push(Reverse(u64::from(key) << 32 | u64::from(index)));
                }
            }
            let Some(Reverse(entry)) = self.spill_points.pop() else { return };
            depression_queue.push_back(entry as u32);
            self.fill_depression(&mut depression_queue);
        }
    }

    /// Each neighbour's index, with the direction that leads from it back to `index`.
    #[inline]
    fn get_neighbors(&self, index: usize) -> impl Iterator<Item = (usize, Edge)> + use<> {
        let column_count = self.grid.size().x as usize;
        let column = (index as u32 % self.grid.size().x) as usize;
        // At the border a cell stands in for its missing neighbour; it is already visited.
        let select = |exists: bool, neighbor: usize| if exists { neighbor } else { index };
        [
            (select(column > 0, index.wrapping_sub(1)), Edge::Right),
            (select(column + 1 < column_count, index + 1), Edge::Left),
            (select(index >= column_count, index.wrapping_sub(column_count)), Edge::Bottom),
            (select(index + column_count < self.levels.len(), index + column_count), Edge::Top),
        ]
        .into_iter()
    }

    /// Finishes the higher neighbours of a cell. Returns whether any other is unvisited.
    #[inline]
    fn climb_slope(&mut self, index: usize) -> bool {
        let mut has_lower_neighbor = false;
        for (neighbor, direction) in self.get_neighbors(index) {
            if self.directions[neighbor] != UNVISITED {
                continue;
            }
            if self.levels[neighbor] > self.levels[index] {
                self.directions[neighbor] = direction as u8;
                self.slope_queue.push_back(neighbor as u32);
            } else {
                has_lower_neighbor = true;
            }
        }
        has_lower_neighbor
    }

    /// Raises every cell that is connected to the spill point in `queue` and no higher than it.
    fn fill_depression(&mut self, queue: &mut VecDeque<u32>) {
        while let Some(index) = queue.pop_front() {
            let level = self.levels[index as usize];
            for (neighbor, direction) in self.get_neighbors(index as usize) {
                if self.directions[neighbor] != UNVISITED {
                    continue;
                }
                self.directions[neighbor] = direction as u8;
                if self.levels[neighbor] > level {
                    self.slope_queue.push_back(neighbor as u32);
                } else {
                    self.levels[neighbor] = level;
                    queue.push_back(neighbor as u32);
                }
            }
        }
    }
}

/// Maps floats to integers of the same order.
fn get_ordered_bits(value: f32) -> u32 {
    let bits = value.to_bits();
    if value.is_sign_negative() { !bits } else { bits | 1 << 31 }
}
