//! A straight piece of a channel, and how it lowers a tile of heights.

use std::ops::Range;

use glam::{UVec2, Vec2, Vec4};

use crate::terrain::grid::Grid;

/// In cells.
pub const TILE_SIDE: u32 = 32;
/// A row of a tile is processed in groups of adjacent cells.
const LANE_COUNT: u32 = 4;
const GROUP_COUNT: usize = (TILE_SIDE / LANE_COUNT) as usize;

/// The heights of a tile by rows, with NaN beyond the grid.
pub type TileHeights = [[Vec4; GROUP_COUNT]; TILE_SIDE as usize];

/// The shape of a channel at one section.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Profile {
    pub bank_height: f32,
    pub bed_height: f32,
    /// The distances from the centre at which the bed, the bank and the cut end.
    pub bed_radius: f32,
    pub bank_radius: f32,
    pub cut_radius: f32,
}

/// The channel between two sections. It holds all that its cells depend on, so equal segments carve equally.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub struct Segment {
    pub start: Vec2,
    pub direction: Vec2,
    pub length: f32,
    /// The profile rises at this slope before `start`, so that it does not undercut the channel upstream.
    pub upstream_slope: f32,
    pub profiles: [Profile; 2],
}

pub fn count_tiles(grid: Grid) -> UVec2 {
    (grid.size() + TILE_SIDE - 1) / TILE_SIDE
}

impl Segment {
    fn get_radius(&self) -> f32 {
        self.profiles[0].cut_radius.max(self.profiles[1].cut_radius)
    }

    /// The cells that it can change; the range may be empty.
    fn get_cells(&self, grid: Grid) -> Range<UVec2> {
        let end = self.start + self.length * self.direction;
        let first = grid.world_to_coordinates(self.start.min(end) - self.get_radius());
        let last = grid.world_to_coordinates(self.start.max(end) + self.get_radius());
        first.as_uvec2()..(last + 1.0).as_uvec2().min(grid.size())
    }

    /// The row-major indices of the tiles that it can change.
    pub fn list_tiles(&self, grid: Grid) -> impl Iterator<Item = usize> {
        let cells = self.get_cells(grid);
        let first = cells.start / TILE_SIDE;
        let end = (cells.end + TILE_SIDE - 1) / TILE_SIDE;
        let column_count = count_tiles(grid).x;
        (first.y..end.y)
            .flat_map(move |row| (first.x..end.x).map(move |column| (row * column_count + column) as usize))
    }

    /// Lowers `heights` to its cut of `ground`. Both are of the tile whose first cell is `origin`.
    pub fn carve_tile(&self, grid: Grid, origin: UVec2, ground: &TileHeights, heights: &mut TileHeights) {
        if self.profiles.iter().any(|profile| profile.bed_height < profile.bank_height) {
            self.carve_rows::<true>(grid, origin, ground, heights);
        } else {
            self.carve_rows::<false>(grid, origin, ground, heights);
        }
    }

    fn carve_rows<const HAS_BED: bool>(
        &self,
        grid: Grid,
        origin: UVec2,
        ground: &TileHeights,
        heights: &mut TileHeights,
    ) {
        let cells = self.get_cells(grid);
        let corner = grid.cell_to_world(origin) - self.start;
        let cell_size = grid.cell_size();
        let group_width = LANE_COUNT as f32 * cell_size.x;
        let lane_offsets = corner.x + Vec4::new(0.0, 1.0, 2.0, 3.0) * cell_size.x;
        for row in cells.start.y.saturating_sub(origin.y)..cells.end.y.saturating_sub(origin.y).min(TILE_SIDE)
        {
            let offset_z = corner.y + row as f32 * cell_size.y;
            let groups = (self.find_row_span(offset_z) - corner.x) * group_width.recip() + Vec2::Y;
            let [first_group, end_group] = groups
                .clamp(Vec2::ZERO, Vec2::splat(GROUP_COUNT as f32))
                .to_array()
                .map(|group| group as usize);
            let mut offset_x = lane_offsets + first_group as f32 * group_width;
            let row_cells = heights[row as usize].iter_mut().zip(&ground[row as usize]);
            for (height, &ground) in row_cells.take(end_group).skip(first_group) {
                *height = self.cut_ground::<HAS_BED>(offset_x, offset_z, ground).min(*height);
                offset_x += group_width;
            }
        }
    }

    /// The least and the greatest offset from `start` along X at which it can change the row at `offset_z`.
    #[inline(always)]
    fn find_row_span(&self, offset_z: f32) -> Vec2 {
        let radius = self.get_radius();
        let end = self.length * self.direction;
        let gap = (offset_z - end.y.max(0.0)).max(end.y.min(0.0) - offset_z).max(0.0);
        let reach = (radius * radius - gap * gap).max(0.0).sqrt();
        // It also lies within `radius` of its line, which bounds nothing if that is almost parallel to the row.
        let is_oblique = self.direction.y.abs() > 0.01;
        let center = offset_z * if is_oblique { self.direction.x / self.direction.y } else { 0.0 };
        let half_span = if is_oblique { radius / self.direction.y.abs() } else { f32::INFINITY };
        Vec2::new(
            (end.x.min(0.0) - reach).max(center - half_span),
            (end.x.max(0.0) + reach).min(center + half_span),
        )
    }

    /// The heights to which it cuts `ground` in four cells, at the given offsets from `start`. They are NaN where
    /// the ground is.
    #[inline(always)]
    fn cut_ground<const HAS_BED: bool>(&self, offset_x: Vec4, offset_z: f32, ground: Vec4) -> Vec4 {
        let along = offset_x * self.direction.x + offset_z * self.direction.y;
        let across = offset_x * self.direction.y - offset_z * self.direction.x;
        let clamped = along.clamp(Vec4::ZERO, Vec4::splat(self.length));
        let distance = ((along - clamped) * (along - clamped) + across * across).sqrt();
        let [start, end] = &self.profiles;
        let interpolate = |start: f32, end: f32| start + clamped * ((end - start) / self.length);
        let rise = -self.upstream_slope * along.min(Vec4::ZERO);
        let bank = (interpolate(start.bank_height, end.bank_height) + rise).min(ground);
        let bank_radius = interpolate(start.bank_radius, end.bank_radius);

        // From the bank, the cut blends into the terrain on one side and into the bed on the other.
        let mut far_height = ground;
        let mut far_radius = interpolate(start.cut_radius, end.cut_radius);
        if HAS_BED {
            let is_channel = distance.cmplt(bank_radius);
            let bed = (interpolate(start.bed_height, end.bed_height) + rise).min(ground);
            far_height = Vec4::select(is_channel, bed, far_height);
            far_radius = Vec4::select(is_channel, interpolate(start.bed_radius, end.bed_radius), far_radius);
        }
        let fraction = ((far_radius - distance) / (far_radius - bank_radius)).clamp(Vec4::ZERO, Vec4::ONE);
        far_height + (bank - far_height) * (fraction * fraction * (3.0 - 2.0 * fraction))
    }
}
