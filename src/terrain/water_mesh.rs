//! The mesh of a water surface.
//!
//! The surface continues level into the banks, so the visible shore is its intersection with the
//! terrain and does not follow the cells. Where a bank is low, the surface dips below the ground.

use glam::{UVec2, Vec3};

use super::error::{TerrainError, check_parameter};
use super::grid::Grid;
use super::heightfield::Heightfield;
use super::simplify::{Surface, SurfacePoint, compute_normal, create_mesh, simplify_surface};
use crate::mesh::Mesh;
use crate::parallel::create_field;

/// How many cells the surface may extend beyond the wet ones.
const MARGIN_CELL_COUNT: u8 = 4;
const FAR: u8 = u8::MAX;
/// The steepest rise of the surface from a wet cell to a dry one. Beside a waterfall, the mean of
/// the neighbours' levels would climb the cliff.
const MAX_SHORE_SLOPE: f32 = 0.25;

/// The accuracy of a water mesh, in metres.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WaterMeshSettings {
    /// The largest vertical distance from the water level at the centre of a wet cell. In shallow
    /// water it is at most half the depth, so the mesh stays above the bed.
    pub max_error: f32,
    /// A cell with no more water than this is dry.
    pub min_depth: f32,
    /// How far the mesh's border lies below the ground, at least. It must cover the error of the
    /// terrain's mesh near the shore.
    pub border_depth: f32,
}

impl WaterMeshSettings {
    /// Defaults in proportion to the cell size. For cells of 1 m, `max_error` is 0.03, `min_depth`
    /// 0.01 and `border_depth` 0.1.
    pub fn for_grid(grid: Grid) -> Self {
        let cell_size = grid.cell_size().min_element();
        Self {
            max_error: 0.03 * cell_size,
            min_depth: 0.01 * cell_size.min(1.0),
            border_depth: 0.1 * cell_size,
        }
    }
}

/// The surface of the water of `depths` over `bed`, with normals and with uvs over the whole
/// terrain; `None` if no cell is wet.
pub fn create_water_mesh(
    bed: &Heightfield,
    depths: &[f32],
    settings: &WaterMeshSettings,
) -> Result<Option<Mesh>, TerrainError> {
    let (vertices, triangles) = simplify_surface(bed.grid(), &WaterSurface::new(bed, depths, settings)?);
    (!triangles.is_empty()).then(|| create_mesh(vertices, triangles)).transpose()
}

/// Water levels, extended into the banks.
pub(super) struct WaterSurface<'a> {
    bed: &'a Heightfield,
    settings: WaterMeshSettings,
    /// The level, and the chessboard distance in cells from the water; NaN and `FAR` beyond the margin.
    cells: Vec<(f32, u8)>,
}

impl<'a> WaterSurface<'a> {
    pub fn new(
        bed: &'a Heightfield,
        depths: &[f32],
        settings: &WaterMeshSettings,
    ) -> Result<Self, TerrainError> {
        let grid = bed.grid();
        grid.check_field("depths", depths)?;
        let WaterMeshSettings { max_error, min_depth, border_depth } = *settings;
        for (name, value) in
            [("max_error", max_error), ("min_depth", min_depth), ("border_depth", border_depth)]
        {
            check_parameter(value.is_finite() && value >= 0.0, name, value, "a length of at least 0")?;
        }
        let cells = create_field(grid.size(), |cell| {
            let index = grid.cell_to_index(cell);
            let level = bed.heights()[index] + depths[index];
            if depths[index] > min_depth && level.is_finite() { (level, 0) } else { (f32::NAN, FAR) }
        });
        let mut surface = Self { bed, settings: *settings, cells };
        surface.extend_into_banks();
        Ok(surface)
    }

    pub fn grid(&self) -> Grid {
        self.bed.grid()
    }

    /// NaN beyond the margin.
    pub fn get_level(&self, index: usize) -> f32 {
        self.cells[index].0
    }

    /// 0 in a dry cell.
    pub fn get_depth(&self, index: usize) -> f32 {
        let (level, distance) = self.cells[index];
        if distance == 0 { level - self.bed.heights()[index] } else { 0.0 }
    }

    /// The largest error of a terrain mesh that stays below the water and above the water's border.
    pub fn get_bed_tolerance(&self, index: usize) -> f32 {
        match self.cells[index].1 {
            FAR => f32::INFINITY,
            0 => 0.4 * self.get_depth(index),
            1 => 0.25 * self.settings.border_depth,
            _ => 0.9 * self.settings.border_depth,
        }
    }

    fn extend_into_banks(&mut self) {
        let grid = self.bed.grid();
        let is_shore = create_field(grid.size(), |cell| {
            let index = grid.cell_to_index(cell);
            self.cells[index].1 == 0
                && grid.block_indices(cell.as_ivec2()).any(|neighbor| self.cells[neighbor].1 != 0)
        });
        let mut ring: Vec<usize> = (0..is_shore.len()).filter(|&index| is_shore[index]).collect();
        for distance in 1..=MARGIN_CELL_COUNT {
            for index in std::mem::take(&mut ring) {
                for neighbor in grid.block_indices(grid.index_to_cell(index).as_ivec2()) {
                    if self.cells[neighbor].1 == FAR && !self.bed.heights()[neighbor].is_nan() {
                        self.cells[neighbor] = (self.extrapolate_level(neighbor, distance), distance);
                        ring.push(neighbor);
                    }
                }
            }
        }
    }

    /// The mean level of the neighbours that are nearer to the water.
    fn extrapolate_level(&self, index: usize, distance: u8) -> f32 {
        let grid = self.bed.grid();
        let mut sum = 0.0;
        let mut count = 0.0;
        let mut max_level = f32::INFINITY;
        for neighbor in grid.block_indices(grid.index_to_cell(index).as_ivec2()) {
            let (level, neighbor_distance) = self.cells[neighbor];
            if neighbor_distance < distance {
                sum += f64::from(level);
                count += 1.0;
                max_level = max_level.min(level + MAX_SHORE_SLOPE * grid.measure_distance(index, neighbor));
            }
        }
        max_level.min((sum / count) as f32)
    }
}

impl Surface for WaterSurface<'_> {
    #[inline]
    fn get_point(&self, index: usize) -> Option<SurfacePoint> {
        let WaterMeshSettings { max_error, min_depth, border_depth } = self.settings;
        let ground = self.bed.heights()[index];
        if ground.is_nan() {
            return None;
        }
        let (level, distance) = self.cells[index];
        Some(match distance {
            FAR => SurfacePoint::MISSING,
            0 => SurfacePoint {
                height: level,
                tolerance: max_error.min(0.5 * (level - ground)),
                is_required: true,
            },
            1 => {
                let height = level.min(ground - 0.5 * min_depth);
                SurfacePoint {
                    height,
                    tolerance: max_error.min(ground - height + 0.5 * min_depth),
                    is_required: true,
                }
            }
            _ => {
                let height = level.min(ground - border_depth - max_error);
                SurfacePoint { height, tolerance: ground - border_depth - height, is_required: false }
            }
        })
    }

    /// From the extended levels, so that dipping below the ground does not tilt the shore's normals.
    fn get_normal(&self, cell: UVec2) -> Vec3 {
        compute_normal(self.bed.grid(), cell, |index| self.cells[index].0)
    }
}
