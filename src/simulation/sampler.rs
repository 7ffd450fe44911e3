//! The height, depth and velocity of baked and live water, for gameplay.

use std::sync::Arc;

use glam::{Mat4, Vec2, Vec3, Vec3Swizzles};

use super::error::SimulationError;
use super::field::FlowField;
use super::sample_grid::{SampleGrid, WaterSample};
use crate::image::{Pixels, Sampling};
use crate::material::{Current, Material};
use crate::mesh::{Locator, inverse_of_placement};
use crate::terrain::{Heightfield, TerrainError};

/// Answers queries about water from any thread. It takes no lock, and needs neither the device nor the renderer.
///
/// For live water it holds what the last completed frame read back. Each frame reads the surroundings
/// of the last 120 frames' queries and, in turn, 16,384 other cells, so the first query of a location
/// on a large grid can get an older state.
#[derive(Clone)]
pub struct WaterSampler {
    source: SampleSource,
}

#[derive(Clone)]
enum SampleSource {
    Grid(Arc<SampleGrid>),
    Surfaces { surfaces: Arc<[BakedSurface]>, bed: Option<Arc<Heightfield>> },
}

/// An object that shows water with a flow map.
#[derive(Debug, Clone)]
pub struct BakedSurface {
    /// Its mesh.
    pub locator: Arc<Locator>,
    /// From the mesh to the space of the queries.
    pub transform: Mat4,
    /// Its material, which gives the speed.
    pub material: Material,
    /// What is in the material's flow slot.
    pub flow_map: Arc<Pixels>,
    /// How that texture is sampled.
    pub sampling: Sampling,
    /// Whether that texture is decoded from sRGB.
    pub srgb: bool,
}

impl WaterSampler {
    /// Samples the result of a simulation on `bed`.
    pub fn from_field(bed: &Heightfield, field: &FlowField) -> Result<Self, SimulationError> {
        bed.grid().check_field("depth", &field.depth)?;
        bed.grid().check_field("velocity", &field.velocity)?;
        Ok(Self::from_grid(Arc::new(SampleGrid::new(bed, &field.depth, &field.velocity))))
    }

    /// Samples the highest of `surfaces` at each point. Where there is no `bed` under one, the depth is infinite.
    pub fn from_surfaces(surfaces: Vec<BakedSurface>, bed: Option<Arc<Heightfield>>) -> Self {
        Self { source: SampleSource::Surfaces { surfaces: surfaces.into(), bed } }
    }

    pub(super) fn from_grid(grid: Arc<SampleGrid>) -> Self {
        Self { source: SampleSource::Grid(grid) }
    }

    /// Writes the water at each X and Z of `points` to `samples`, which must be as long. It allocates nothing.
    pub fn sample(&self, points: &[Vec2], samples: &mut [WaterSample]) -> Result<(), SimulationError> {
        if samples.len() != points.len() {
            let actual = samples.len();
            return Err(TerrainError::FieldLength { name: "samples", actual, expected: points.len() }.into());
        }
        for (sample, &point) in samples.iter_mut().zip(points) {
            *sample = self.sample_point(point);
        }
        Ok(())
    }

    /// Returns the water at one X and Z.
    pub fn sample_point(&self, point: Vec2) -> WaterSample {
        let (surfaces, bed) = match &self.source {
            SampleSource::Grid(grid) => return grid.sample_point(point),
            SampleSource::Surfaces { surfaces, bed } => (surfaces, bed),
        };
        let bed_height = bed.as_ref().and_then(|bed| bed.sample_height(point));
        let mut highest = WaterSample::from_dry_bed(bed_height.unwrap_or(f32::NAN));
        for surface in surfaces.iter() {
            if let Some((height, velocity)) = surface.find_top(point)
                && (highest.height.is_nan() || height > highest.height)
            {
                let depth = bed_height.map_or(f32::INFINITY, |bed_height| height - bed_height);
                highest = WaterSample { height, depth, velocity };
            }
        }
        highest
    }
}

impl BakedSurface {
    /// The height and the horizontal velocity of the highest triangle at `point`.
    fn find_top(&self, point: Vec2) -> Option<(f32, Vec2)> {
        let mesh_from_world = inverse_of_placement(self.transform).filter(|_| point.is_finite())?;
        let corners = self.locator.mesh().bounds().corners();
        let top = corners.map(|corner| self.transform.transform_point3(corner).y).fold(f32::MIN, f32::max);
        let origin = mesh_from_world.transform_point3(Vec3::new(point.x, top + 1.0, point.y));
        let spot = self.locator.raycast(origin, mesh_from_world.transform_vector3(Vec3::NEG_Y))?;
        let current = Current {
            sampling: self.sampling,
            srgb: self.srgb,
            ..Current::new(self.material, &self.flow_map)
        };
        let velocity = current.at_spot(self.locator.mesh(), self.transform, &spot);
        Some((self.transform.transform_point3(spot.position).y, velocity.xz()))
    }
}
