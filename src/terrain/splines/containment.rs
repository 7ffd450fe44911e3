//! Lowers a river wherever the ground beside it would not hold its water.
//!
//! Low ground holds the water if it is a closed basin, which then fills as a lake. The lake can stand no
//! higher than the basin's own outlet, nor than the river where that leaves the basin.

use glam::{UVec2, Vec2, Vec3Swizzles};

use super::centerline::{CrossSection, remove_rises};
use super::segmentation::get_bank_radius;
use crate::parallel::create_field;
use crate::terrain::drainage::Drainage;
use crate::terrain::grid::Edge;
use crate::terrain::heightfield::Heightfield;

/// The fraction of a river's depth by which the ground may lie below its banks.
const FREEBOARD: f32 = 0.2;
/// The distances from the centre, in half widths, at which the ground can serve as a bank.
const BANK_DISTANCES: [f32; 3] = [1.0, 1.5, 2.0];
/// Basins are found on a grid of at most this many cells a side.
const MAX_BASIN_GRID_SIDE: u32 = 512;

/// The level to which water can rise in each block of cells before it runs off the terrain.
#[derive(Debug, Clone)]
pub struct BasinLevels {
    block_side: u32,
    column_count: u32,
    levels: Vec<f32>,
}

impl BasinLevels {
    /// A block has the height of its lowest cell, so no gap in a rim is missed.
    pub fn new(terrain: &Heightfield) -> Self {
        let grid = terrain.grid();
        let block_side = grid.size().max_element().div_ceil(MAX_BASIN_GRID_SIDE);
        let size = (grid.size() + block_side - 1) / block_side;
        let mut levels = create_field(size, |block| {
            let start = block * block_side;
            let end = (start + block_side).min(grid.size());
            let mut lowest = f32::NAN;
            for row in start.y..end.y {
                let heights = &terrain.heights()[grid.cell_to_index(start.with_y(row))..];
                lowest = heights[..(end.x - start.x) as usize].iter().copied().fold(lowest, f32::min);
            }
            lowest
        });
        // It cannot fail, and the unfilled heights would only mean that there is no basin.
        if let Ok(blocks) = Heightfield::new(size, Vec2::ONE, levels.clone()) {
            let is_on_edge = |index| {
                let block = blocks.grid().index_to_cell(index);
                Edge::ALL.iter().any(|edge| edge.count_cells_to(block, size) == 0)
            };
            levels = Drainage::new(&blocks, is_on_edge).levels().to_vec();
        }
        Self { block_side, column_count: size.x, levels }
    }

    fn get_level(&self, cell: UVec2) -> f32 {
        let block = cell / self.block_side;
        self.levels[(block.y * self.column_count + block.x) as usize]
    }
}

/// Lowers `sections` until `terrain` holds their water, and keeps them from rising downstream. If
/// `has_spring`, the ground behind the first must hold it too.
pub fn lower_sections(
    terrain: &Heightfield,
    basins: &BasinLevels,
    sections: &mut [CrossSection],
    has_spring: bool,
) {
    let mut downstream_level = f32::INFINITY;
    for (index, section) in sections.iter_mut().enumerate().rev() {
        let planned_level = section.position.y - FREEBOARD * section.depth();
        let directions = [section.heading.perp(), -section.heading.perp(), -section.heading];
        let mut level = planned_level;
        for &direction in &directions[..2 + usize::from(index == 0 && has_spring)] {
            let bank = direction * get_bank_radius(terrain.grid(), section);
            let Some(cell) = terrain.grid().world_to_cell(section.position.xz() + bank) else { continue };
            let lake_level = basins.get_level(cell).min(downstream_level);
            level = level.min(measure_bank_height(terrain, section, bank, level).max(lake_level));
        }
        section.position.y -= planned_level - level;
        section.bed_height -= planned_level - level;
        downstream_level = level;
    }
    remove_rises(sections);
}

/// The highest ground in the direction of the offset `bank`, or any height there of at least `level`.
fn measure_bank_height(terrain: &Heightfield, section: &CrossSection, bank: Vec2, level: f32) -> f32 {
    // At a cliff, the interpolated ground starts to fall half a cell before the lip.
    let upstream_offset = -0.5 * terrain.cell_size() * section.heading;
    let mut highest = f32::NEG_INFINITY;
    for distance in BANK_DISTANCES {
        for offset in [Vec2::ZERO, upstream_offset] {
            // No-data is a wall.
            let height = terrain.sample_height(section.position.xz() + distance * bank + offset);
            highest = highest.max(height.unwrap_or(f32::INFINITY));
            if highest >= level {
                return highest;
            }
        }
    }
    highest
}
