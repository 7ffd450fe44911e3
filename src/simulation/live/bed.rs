//! The bed of live water: a terrain with obstacles on it, and the tiles that the device has yet to move.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use glam::{Mat4, UVec2, Vec3, Vec3Swizzles};
use slotmap::SlotMap;

use crate::Error;
use crate::mesh::{Bounds, Mesh};
use crate::simulation::error::{SimulationError, check_range};
use crate::simulation::sample_grid::Tiling;
use crate::terrain::{Grid, Heightfield, TerrainError, add_obstacles};

/// The seconds for which a submerged bed rises gradually, before it jumps to its height.
const RISE_DURATION: f64 = 1.5;
/// The distance in cells at which a cell can affect how another is rasterized.
const RASTER_MARGIN: u32 = 4;

slotmap::new_key_type! {
    /// Identifies an obstacle of one [`LiveWater`](super::LiveWater).
    pub struct ObstacleId;
}

struct Obstacle {
    mesh: Arc<Mesh>,
    transform: Mat4,
    /// It raises no other cells.
    cells: Range<UVec2>,
}

pub struct LiveBed {
    tiling: Tiling,
    terrain: Vec<f32>,
    obstacles: SlotMap<ObstacleId, Obstacle>,
    /// The terrain with the obstacles. NaN is no-data, and never changes.
    pub heights: Vec<f32>,
    /// The tiles whose heights changed, with the seconds that they may still rise for.
    pub moving_tiles: BTreeMap<u32, f64>,
    /// Whether a cell on an edge of the grid changed.
    pub has_edge_changed: bool,
}

impl Obstacle {
    fn new(grid: Grid, mesh: Arc<Mesh>, transform: Mat4) -> Result<Self, SimulationError> {
        let max_height = f64::from(Heightfield::MAX_HEIGHT);
        let corners =
            Vec::from_iter(mesh.bounds().corners().map(|corner| transform.transform_point3(corner)));
        for coordinate in corners.iter().flat_map(Vec3::to_array) {
            check_range("transformed obstacle coordinate", coordinate, -max_height, max_height)?;
        }
        let bounds = Bounds::around(corners);
        let start = (grid.world_to_coordinates(bounds.min.xz()) - 1.0).as_uvec2().min(grid.size());
        let end = (grid.world_to_coordinates(bounds.max.xz()) + 2.0).as_uvec2().min(grid.size());
        Ok(Self { mesh, transform, cells: start..end })
    }
}

impl LiveBed {
    pub fn new(terrain: &Heightfield) -> Self {
        Self {
            tiling: Tiling::new(terrain.grid()),
            terrain: terrain.heights().to_vec(),
            obstacles: SlotMap::default(),
            heights: terrain.heights().to_vec(),
            moving_tiles: BTreeMap::new(),
            has_edge_changed: false,
        }
    }

    pub fn set_terrain(
        &mut self,
        origin: UVec2,
        size: UVec2,
        heights: &[f32],
    ) -> Result<(), SimulationError> {
        let grid = self.tiling.grid;
        if origin.saturating_add(size).cmpgt(grid.size()).any() {
            return Err(SimulationError::Region { origin, size, grid_size: grid.size() });
        }
        let expected = size.element_product() as usize;
        if heights.len() != expected {
            return Err(TerrainError::FieldLength { name: "heights", actual: heights.len(), expected }.into());
        }
        let limit = f64::from(Heightfield::MAX_HEIGHT);
        for &height in heights.iter().filter(|height| !height.is_nan()) {
            check_range("heights", height, -limit, limit)?;
        }
        let mut changed_cells = grid.size()..UVec2::ZERO;
        for (cell, &height) in list_cells(origin..origin + size).zip(heights) {
            let old_height = &mut self.terrain[grid.cell_to_index(cell)];
            if (height - *old_height).abs() > 0.0 {
                *old_height = height;
                changed_cells = changed_cells.start.min(cell)..changed_cells.end.max(cell + 1);
            }
        }
        self.rasterize(changed_cells)
    }

    pub fn add_obstacle(&mut self, mesh: Arc<Mesh>, transform: Mat4) -> Result<ObstacleId, SimulationError> {
        let id = self.obstacles.insert(Obstacle::new(self.tiling.grid, mesh, transform)?);
        self.rasterize(self.obstacles[id].cells.clone())?;
        Ok(id)
    }

    pub fn set_obstacle_transform(&mut self, id: ObstacleId, transform: Mat4) -> Result<(), SimulationError> {
        let obstacle = self.obstacles.get_mut(id).ok_or(Error::Stale("obstacle"))?;
        if obstacle.transform == transform {
            return Ok(());
        }
        let moved_obstacle = Obstacle::new(self.tiling.grid, obstacle.mesh.clone(), transform)?;
        let old_cells = std::mem::replace(obstacle, moved_obstacle).cells;
        self.rasterize(old_cells)?;
        self.rasterize(self.obstacles[id].cells.clone())
    }

    pub fn remove_obstacle(&mut self, id: ObstacleId) -> Result<(), SimulationError> {
        let obstacle = self.obstacles.remove(id).ok_or(Error::Stale("obstacle"))?;
        self.rasterize(obstacle.cells)
    }

    /// Computes `heights` again in a rectangle, at a cost that does not depend on the size of the grid.
    fn rasterize(&mut self, cells: Range<UVec2>) -> Result<(), SimulationError> {
        let grid = self.tiling.grid;
        if !list_cells(cells.clone()).any(|cell| !self.terrain[grid.cell_to_index(cell)].is_nan()) {
            return Ok(());
        }
        let start = cells.start.saturating_sub(UVec2::splat(RASTER_MARGIN));
        let end = (cells.end + RASTER_MARGIN).min(grid.size());
        let terrain = list_cells(start..end).map(|cell| self.terrain[grid.cell_to_index(cell)]);
        let terrain = Heightfield::new(end - start, grid.cell_size(), terrain.collect())?;
        let centre = grid.coordinates_to_world(0.5 * (start + end - 1).as_vec2());
        let patch_from_world = Mat4::from_translation(-Vec3::new(centre.x, 0.0, centre.y));
        let mut obstacles = Vec::new();
        for obstacle in self.obstacles.values() {
            if obstacle.cells.start.cmplt(end).all() && obstacle.cells.end.cmpgt(start).all() {
                obstacles.push((&*obstacle.mesh, patch_from_world * obstacle.transform));
            }
        }
        let patch = add_obstacles(&terrain, &obstacles)?;

        for cell in list_cells(cells) {
            let height = patch.heights()[patch.grid().cell_to_index(cell - start)];
            let old_height = &mut self.heights[grid.cell_to_index(cell)];
            if (height - *old_height).abs() > 0.0 {
                *old_height = height;
                self.moving_tiles.insert(self.tiling.get_tile(cell), RISE_DURATION);
                self.has_edge_changed |= cell.min_element() == 0 || (cell + 1).cmpeq(grid.size()).any();
            }
        }
        Ok(())
    }
}

/// The cells of a rectangle, by rows.
pub fn list_cells(cells: Range<UVec2>) -> impl Iterator<Item = UVec2> {
    let Range { start, end } = cells;
    (start.y..end.y).flat_map(move |row| (start.x..end.x).map(move |column| UVec2::new(column, row)))
}
