//! Water on a grid that one thread updates while others query it, without a lock.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use glam::{UVec2, Vec2, Vec4, Vec4Swizzles};

use super::layout::WALL_HEIGHT;
use crate::shader_constants::compute::simulation::live::{LIVE_TILE_SIDE, VISIBLE_DEPTH};
use crate::terrain::{Grid, Heightfield};

pub const TILE_CELL_COUNT: usize = (LIVE_TILE_SIDE * LIVE_TILE_SIDE) as usize;
/// A query keeps the cells this near it current, so that a moving point arrives in current cells.
const QUERY_MARGIN: u32 = 4;
/// The number of frames for which it does.
const QUERY_FRAME_COUNT: u8 = 120;

/// The water at one point.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WaterSample {
    /// The Y of the surface. Where there is no water it is that of the bed, or NaN if there is no bed either.
    pub height: f32,
    /// In metres; 0 where there is no water.
    pub depth: f32,
    /// Along X and Z, in metres a second.
    pub velocity: Vec2,
}

impl WaterSample {
    pub(super) fn from_dry_bed(height: f32) -> Self {
        Self { height, depth: 0.0, velocity: Vec2::ZERO }
    }
}

/// Neither water nor a bed.
impl Default for WaterSample {
    fn default() -> Self {
        Self::from_dry_bed(f32::NAN)
    }
}

/// Divides a grid into square tiles, which are numbered by rows.
#[derive(Clone, Copy)]
pub struct Tiling {
    pub grid: Grid,
    tile_counts: UVec2,
}

impl Tiling {
    pub fn new(grid: Grid) -> Self {
        Self { grid, tile_counts: (grid.size() + LIVE_TILE_SIDE - 1) / LIVE_TILE_SIDE }
    }

    pub fn tile_count(self) -> u32 {
        self.tile_counts.element_product()
    }

    pub fn get_origin(self, tile: u32) -> UVec2 {
        UVec2::new(tile % self.tile_counts.x, tile / self.tile_counts.x) * LIVE_TILE_SIDE
    }

    pub fn get_tile(self, cell: UVec2) -> u32 {
        cell.y / LIVE_TILE_SIDE * self.tile_counts.x + cell.x / LIVE_TILE_SIDE
    }

    /// The index of a cell in a list of whole tiles.
    pub fn get_tiled_index(self, cell: UVec2) -> usize {
        let offset = cell % LIVE_TILE_SIDE;
        self.get_tile(cell) as usize * TILE_CELL_COUNT + (offset.y * LIVE_TILE_SIDE + offset.x) as usize
    }

    /// The tiles that overlap a rectangle of cells, which may reach outside the grid.
    pub fn list_tiles(self, cells: Range<UVec2>) -> impl Iterator<Item = u32> {
        let start = cells.start / LIVE_TILE_SIDE;
        let end = (cells.end.min(self.grid.size()) + LIVE_TILE_SIDE - 1) / LIVE_TILE_SIDE;
        (start.y..end.y)
            .flat_map(move |row| (start.x..end.x).map(move |column| row * self.tile_counts.x + column))
    }
}

pub struct SampleGrid {
    pub tiling: Tiling,
    /// By tiled index: the bits of the depth, the velocity and the surface height.
    cells: Vec<[AtomicU32; 4]>,
    /// For each tile, the number of frames for which queries still need it.
    query_frame_counts: Vec<AtomicU8>,
}

impl SampleGrid {
    /// `depth` and `velocity` are fields, or empty for zero.
    pub fn new(bed: &Heightfield, depth: &[f32], velocity: &[Vec2]) -> Self {
        let tiling = Tiling::new(bed.grid());
        let tile_count = tiling.tile_count() as usize;
        let mut cells = Vec::new();
        cells.resize_with(tile_count * TILE_CELL_COUNT, Default::default);
        for (index, &height) in bed.heights().iter().enumerate() {
            let depth = depth.get(index).copied().unwrap_or(0.0);
            let velocity = velocity.get(index).copied().unwrap_or(Vec2::ZERO);
            let values = if height.is_nan() {
                [0.0, 0.0, 0.0, WALL_HEIGHT]
            } else {
                [depth, velocity.x, velocity.y, height + depth]
            };
            let tiled_index = tiling.get_tiled_index(bed.grid().index_to_cell(index));
            cells[tiled_index] = values.map(|value| AtomicU32::new(value.to_bits()));
        }
        let mut query_frame_counts = Vec::new();
        query_frame_counts.resize_with(tile_count, Default::default);
        Self { tiling, cells, query_frame_counts }
    }

    pub fn store_tile(&self, tile: u32, values: &[[f32; 4]]) {
        let cells = self.cells[tile as usize * TILE_CELL_COUNT..][..TILE_CELL_COUNT].as_flattened();
        for (bits, value) in cells.iter().zip(values.as_flattened()) {
            bits.store(value.to_bits(), Relaxed);
        }
    }

    /// Whether a recent query needs `tile`. Each call counts as one frame for it.
    pub fn poll_tile_query(&self, tile: u32) -> bool {
        let frame_count = &self.query_frame_counts[tile as usize];
        let is_queried = frame_count.load(Relaxed) > 0;
        if is_queried {
            frame_count.fetch_sub(1, Relaxed);
        }
        is_queried
    }

    fn load_cell(&self, cell: UVec2) -> Vec4 {
        let bits = &self.cells[self.tiling.get_tiled_index(cell)];
        Vec4::from_array(bits.each_ref().map(|bits| f32::from_bits(bits.load(Relaxed))))
    }

    /// Interpolates as the drawn surface does, which continues level into a bank.
    pub fn sample_point(&self, point: Vec2) -> WaterSample {
        let grid = self.tiling.grid;
        let has_data = |values: Vec4| values.w < 0.5 * WALL_HEIGHT;
        let Some(cell) = grid.world_to_cell(point).filter(|&cell| has_data(self.load_cell(cell))) else {
            return WaterSample::default();
        };
        let surroundings = cell.saturating_sub(UVec2::splat(QUERY_MARGIN))..cell + QUERY_MARGIN + 1;
        for tile in self.tiling.list_tiles(surroundings) {
            self.query_frame_counts[tile as usize].store(QUERY_FRAME_COUNT, Relaxed);
        }

        let coordinates = grid.world_to_coordinates(point).max(Vec2::ZERO);
        let corners = [UVec2::ZERO, UVec2::X, UVec2::Y, UVec2::ONE].map(|offset| {
            let values = self.load_cell((coordinates.as_uvec2() + offset).min(grid.size() - 1));
            let weight = (1.0 - offset.as_vec2() - coordinates.fract()).abs().element_product();
            (values, if has_data(values) { f64::from(weight) } else { 0.0 })
        });
        let mut wet_weight = 0.0;
        let mut wet_level = 0.0;
        for (values, weight) in corners {
            if values.x > VISIBLE_DEPTH {
                wet_weight += weight;
                wet_level += weight * f64::from(values.w);
            }
        }
        let total_weight: f64 = corners.iter().map(|corner| corner.1).sum();
        let mut bed = 0.0;
        let mut depth = 0.0;
        let mut velocity = Vec2::ZERO;
        for (values, weight) in corners {
            let share = weight / total_weight;
            let corner_bed = f64::from(values.w) - f64::from(values.x);
            bed += share * corner_bed;
            if values.x > VISIBLE_DEPTH {
                depth += share * f64::from(values.x);
                velocity += share as f32 * values.yz();
            } else if wet_weight > 0.0 {
                depth += share * (wet_level / wet_weight - corner_bed).min(0.0);
            }
        }
        if depth <= 0.0 {
            return WaterSample::from_dry_bed(bed as f32);
        }
        WaterSample { height: (bed + depth) as f32, depth: depth as f32, velocity }
    }
}
