//! Raises and lowers a terrain along the paths of a brush.

use std::ops::Range;

use glam::{UVec2, Vec2};

use super::error::{TerrainError, check_parameter};
use super::grid::Grid;
use super::heightfield::Heightfield;

/// A ridge or a trench along a path. Strokes add to each other, and a stroke does not add to itself.
#[derive(Debug, Clone, PartialEq)]
pub struct BedStroke {
    /// World X and Z along the path. One point gives a mound or a pit.
    pub points: Vec<Vec2>,
    /// The distance from the path at which the change has faded to zero, in metres.
    pub radius: f32,
    /// The change in height on the path, in metres.
    pub height: f32,
}

impl BedStroke {
    /// Fails with a [`TerrainError::Parameter`] that names the first invalid key.
    pub fn validate(&self) -> Result<(), TerrainError> {
        let limit = Heightfield::MAX_HEIGHT;
        check_parameter(
            self.radius > 0.0 && self.radius <= limit,
            "radius",
            self.radius,
            "over 0 and up to 1000 km",
        )?;
        check_parameter(self.height.abs() <= limit, "height", self.height, "at most 1000 km in size")?;
        for &point in &self.points {
            check_parameter(point.is_finite(), "points", point, "finite positions")?;
        }
        Ok(())
    }

    /// The cells within `radius` of the bounding box of `points`. The range may be empty.
    fn get_cells(&self, grid: Grid, points: &[Vec2]) -> Range<UVec2> {
        let min = points.iter().copied().fold(Vec2::INFINITY, Vec2::min);
        let max = points.iter().copied().fold(Vec2::NEG_INFINITY, Vec2::max);
        let start = grid.world_to_coordinates(min - self.radius).ceil().as_uvec2();
        let end = (grid.world_to_coordinates(max + self.radius).floor() + 1.0).as_uvec2();
        start..end.min(grid.size())
    }

    /// Adds the stroke to `offsets`, which holds `cells` in row-major order.
    fn add_offsets(&self, grid: Grid, cells: &Range<UVec2>, offsets: &mut [f32]) {
        let Some(reach) = intersect_ranges(&self.get_cells(grid, &self.points), cells) else { return };
        let mut squared_distances = vec![f32::INFINITY; (reach.end - reach.start).element_product() as usize];
        for (index, &end) in self.points.iter().enumerate() {
            let start = self.points[index.saturating_sub(1)];
            let Some(segment_cells) = intersect_ranges(&self.get_cells(grid, &[start, end]), &reach) else {
                continue;
            };
            let direction = (end - start).normalize_or_zero();
            let length = start.distance(end);
            for cell in iterate_cells(&segment_cells) {
                let offset = grid.cell_to_world(cell) - start;
                let nearest = direction * offset.dot(direction).max(0.0).min(length);
                let squared_distance = &mut squared_distances[get_local_index(&reach, cell)];
                *squared_distance = squared_distance.min(offset.distance_squared(nearest));
            }
        }
        for (cell, squared_distance) in iterate_cells(&reach).zip(squared_distances) {
            let falloff = (1.0 - squared_distance / (self.radius * self.radius)).max(0.0);
            offsets[get_local_index(cells, cell)] += self.height * falloff * falloff;
        }
    }
}

fn intersect_ranges(first: &Range<UVec2>, second: &Range<UVec2>) -> Option<Range<UVec2>> {
    let range = first.start.max(second.start)..first.end.min(second.end);
    range.start.cmplt(range.end).all().then_some(range)
}

fn iterate_cells(cells: &Range<UVec2>) -> impl Iterator<Item = UVec2> {
    crate::image::iter_coordinates(cells.end - cells.start).map(|offset| cells.start + offset)
}

fn get_local_index(cells: &Range<UVec2>, cell: UVec2) -> usize {
    let offset = cell - cells.start;
    offset.y as usize * (cells.end.x - cells.start.x) as usize + offset.x as usize
}

/// The smallest rectangle of cells that contains both.
pub fn unite_cell_ranges(first: Option<Range<UVec2>>, second: Option<Range<UVec2>>) -> Option<Range<UVec2>> {
    let ranges = first.into_iter().chain(second);
    ranges.reduce(|first, second| first.start.min(second.start)..first.end.max(second.end))
}

/// A rectangle of cells outside which `previous` and `current` give equal heights.
pub fn find_changed_cells(grid: Grid, previous: &[BedStroke], current: &[BedStroke]) -> Option<Range<UVec2>> {
    let mut changed_cells = None;
    for index in 0..previous.len().max(current.len()) {
        let pair = [previous.get(index), current.get(index)];
        let mut shared_count = 0;
        if let [Some(old), Some(new)] = pair {
            if old == new {
                continue;
            }
            if old.radius == new.radius && old.height == new.height {
                shared_count = old.points.iter().zip(&new.points).take_while(|(old, new)| old == new).count();
            }
        }
        for stroke in pair.into_iter().flatten() {
            let cells = stroke.get_cells(grid, &stroke.points[shared_count.saturating_sub(1)..]);
            changed_cells =
                unite_cell_ranges(changed_cells, intersect_ranges(&cells, &(UVec2::ZERO..grid.size())));
        }
    }
    changed_cells
}

impl Heightfield {
    /// This terrain with `strokes` added. No-data cells stay so.
    pub fn with_strokes(mut self, strokes: &[BedStroke]) -> Result<Self, TerrainError> {
        let Some(cells) = find_changed_cells(self.grid(), &[], strokes) else { return Ok(self) };
        self.update_strokes(&self.clone(), strokes, cells)?;
        Self::from_grid(self.grid(), self.into_heights())
    }

    /// Sets `cells` to the heights of `base`, which has the same grid, with `strokes` added. To stay
    /// independent of the terrain's size, it only widens [`height_range`](Self::height_range).
    pub fn update_strokes(
        &mut self,
        base: &Self,
        strokes: &[BedStroke],
        cells: Range<UVec2>,
    ) -> Result<(), TerrainError> {
        let grid = self.grid();
        check_parameter(base.grid() == grid, "base", base.size(), "a heightfield on the same grid")?;
        let Some(cells) = intersect_ranges(&cells, &(UVec2::ZERO..grid.size())) else { return Ok(()) };
        let mut offsets = vec![0.0; (cells.end - cells.start).element_product() as usize];
        for stroke in strokes {
            stroke.validate()?;
            stroke.add_offsets(grid, &cells, &mut offsets);
        }
        let [mut lowest, mut highest] = self.height_range();
        let heights = self.heights_mut();
        for (cell, offset) in iterate_cells(&cells).zip(offsets) {
            let index = grid.cell_to_index(cell);
            heights[index] = (base.heights()[index] + offset).clamp(-Self::MAX_HEIGHT, Self::MAX_HEIGHT);
            lowest = lowest.min(heights[index]);
            highest = highest.max(heights[index]);
        }
        self.set_height_range([lowest, highest]);
        Ok(())
    }
}
