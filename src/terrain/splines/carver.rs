//! Cuts the channels of a network into a heightfield, and recomputes only the tiles that an edit changes.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use glam::{UVec2, Vec4};

use super::containment::{BasinLevels, lower_sections};
use super::network::RiverNetwork;
use super::segment::{Segment, TILE_SIDE, TileHeights, count_tiles};
use super::segmentation::append_segments;
use crate::parallel;
use crate::terrain::grid::Grid;
use crate::terrain::heightfield::Heightfield;

/// A terrain with the channels of a [`RiverNetwork`]. Carving only lowers cells, and leaves no-data alone.
///
/// Where the ground beside a river is too low to hold its water, the river is lowered into it, unless that
/// ground is a closed basin, which fills as a lake.
#[derive(Debug, Clone)]
pub struct RiverCarver {
    original: Arc<Heightfield>,
    carved: Arc<Heightfield>,
    min_height: f32,
    /// `None` until the first river.
    basins: Option<Arc<BasinLevels>>,
    network: RiverNetwork,
    segments: HashSet<SegmentBits>,
    /// The lowest and the highest carved height of each tile, in row-major order.
    tile_ranges: Vec<[f32; 2]>,
}

type SegmentBits = [u32; size_of::<Segment>() / 4];

struct ChangedTile {
    index: usize,
    heights: Box<TileHeights>,
    height_range: [f32; 2],
}

impl RiverCarver {
    /// Starts with no river. No cell is carved below `min_height`, such as the height of a
    /// heightmap's lowest code; pass negative infinity for no limit.
    pub fn new(original: impl Into<Arc<Heightfield>>, min_height: f32) -> Self {
        let original = original.into();
        let tile_count = count_tiles(original.grid()).element_product() as usize;
        let measure_tile = |tile_index| find_range(&read_tile(&original, tile_index));
        let tile_ranges = parallel::map(0..tile_count, measure_tile);
        Self {
            carved: original.clone(),
            original,
            min_height,
            basins: None,
            network: RiverNetwork::default(),
            segments: HashSet::new(),
            tile_ranges,
        }
    }

    /// The terrain without rivers.
    pub fn original(&self) -> &Arc<Heightfield> {
        &self.original
    }

    /// The carved terrain. While a clone of it exists, an update copies all its cells.
    pub fn heightfield(&self) -> &Arc<Heightfield> {
        &self.carved
    }

    /// The network of the last update as it was carved, which is lower wherever the ground would not hold it.
    pub fn network(&self) -> &RiverNetwork {
        &self.network
    }

    /// Returns [`heightfield`](Self::heightfield), without a copy if it has no other owner.
    pub fn into_heightfield(self) -> Heightfield {
        drop(self.original);
        Arc::unwrap_or_clone(self.carved)
    }

    /// Replaces the channels by those of `network`, and returns a rectangle of cells outside which
    /// nothing changed. The result does not depend on earlier updates.
    pub fn update(&mut self, network: &RiverNetwork) -> Option<Range<UVec2>> {
        let terrain = &*self.original;
        let grid = terrain.grid();
        self.network.clone_from(network);
        if !network.centerlines().is_empty() {
            let basins = self.basins.get_or_insert_with(|| BasinLevels::new(terrain).into());
            self.network
                .lower_rivers(|sections, has_spring| lower_sections(terrain, basins, sections, has_spring));
        }
        let mut segments = Vec::new();
        for centerline in self.network.centerlines() {
            append_segments(terrain, &centerline.sections, &mut segments);
        }

        let segment_bits = HashSet::from_iter(segments.iter().map(|&segment| bytemuck::cast(segment)));
        let mut dirty_tiles = Vec::<(usize, Vec<&Segment>)>::new();
        // For each tile, 1 more than its index in `dirty_tiles`, or 0.
        let mut slots = vec![0; self.tile_ranges.len()];
        for &bits in self.segments.symmetric_difference(&segment_bits) {
            for tile_index in bytemuck::cast::<SegmentBits, Segment>(bits).list_tiles(grid) {
                if slots[tile_index] == 0 {
                    dirty_tiles.push((tile_index, Vec::new()));
                    slots[tile_index] = dirty_tiles.len();
                }
            }
        }
        self.segments = segment_bits;
        for segment in &segments {
            for tile_index in segment.list_tiles(grid) {
                if let Some(index) = slots[tile_index].checked_sub(1) {
                    dirty_tiles[index].1.push(segment);
                }
            }
        }
        dirty_tiles.sort_unstable_by_key(|tile| tile.0);
        let tiles = parallel::map(&dirty_tiles, |(index, segments)| self.carve_tile(*index, segments));
        self.store_tiles(tiles.into_iter().flatten().collect())
    }

    /// Returns `None` if the tile already has those heights.
    fn carve_tile(&self, index: usize, segments: &[&Segment]) -> Option<ChangedTile> {
        let grid = self.original.grid();
        let ground = read_tile(&self.original, index);
        let mut heights = Box::new(ground);
        for segment in segments {
            segment.carve_tile(grid, get_tile_cells(grid, index).start, &ground, &mut heights);
        }
        let min_height = Vec4::splat(self.min_height);
        for (height, ground) in heights.as_flattened_mut().iter_mut().zip(ground.as_flattened()) {
            *height = Vec4::select(height.cmplt(min_height), ground.min(min_height), *height);
        }
        let has_changed = list_rows(grid, index).zip(&*heights).any(|(indices, values)| {
            let stored: &[u8] = bytemuck::cast_slice(&self.carved.heights()[indices]);
            !bytemuck::bytes_of(values).starts_with(stored)
        });
        has_changed.then(|| ChangedTile { index, height_range: find_range(&heights), heights })
    }

    fn store_tiles(&mut self, tiles: Vec<ChangedTile>) -> Option<Range<UVec2>> {
        let grid = self.original.grid();
        let mut changed_cells = get_tile_cells(grid, tiles.first()?.index);
        let carved = Arc::make_mut(&mut self.carved);
        for tile in tiles {
            let cells = get_tile_cells(grid, tile.index);
            for (indices, values) in list_rows(grid, tile.index).zip(&*tile.heights) {
                let stored = &mut carved.heights_mut()[indices];
                stored.copy_from_slice(&bytemuck::cast_slice(values)[..stored.len()]);
            }
            self.tile_ranges[tile.index] = tile.height_range;
            changed_cells = changed_cells.start.min(cells.start)..changed_cells.end.max(cells.end);
        }
        let [mut lowest, mut highest] = [f32::INFINITY, f32::NEG_INFINITY];
        for range in &self.tile_ranges {
            lowest = lowest.min(range[0]);
            highest = highest.max(range[1]);
        }
        carved.set_height_range([lowest, highest]);
        Some(changed_cells)
    }
}

fn get_tile_cells(grid: Grid, tile_index: usize) -> Range<UVec2> {
    let column_count = count_tiles(grid).x;
    let start = UVec2::new(tile_index as u32 % column_count, tile_index as u32 / column_count) * TILE_SIDE;
    start..(start + TILE_SIDE).min(grid.size())
}

/// The field indices of each row of a tile.
fn list_rows(grid: Grid, tile_index: usize) -> impl Iterator<Item = Range<usize>> {
    let cells = get_tile_cells(grid, tile_index);
    (cells.start.y..cells.end.y).map(move |row| {
        grid.cell_to_index(cells.start.with_y(row))..grid.cell_to_index(cells.end.with_y(row))
    })
}

fn read_tile(terrain: &Heightfield, tile_index: usize) -> TileHeights {
    let mut tile: TileHeights = [[Vec4::NAN; _]; _];
    for (indices, values) in list_rows(terrain.grid(), tile_index).zip(&mut tile) {
        let heights = &terrain.heights()[indices];
        bytemuck::cast_slice_mut(values)[..heights.len()].copy_from_slice(heights);
    }
    tile
}

/// The lowest and the highest of `heights`, which are infinite and reversed if all are no-data.
fn find_range(heights: &TileHeights) -> [f32; 2] {
    let mut lowest = Vec4::INFINITY;
    let mut highest = Vec4::NEG_INFINITY;
    for &height in heights.as_flattened() {
        lowest = Vec4::select(height.cmplt(lowest), height, lowest);
        highest = Vec4::select(height.cmpgt(highest), height, highest);
    }
    [lowest.min_element(), highest.max_element()]
}
