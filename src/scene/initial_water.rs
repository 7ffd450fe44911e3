//! The files from which a simulation starts.

use std::sync::Arc;

use glam::{UVec2, Vec2};

use super::error::{FileError, Problem};
use super::import::heightmap::read_field;
use super::model::Scene;
use super::report::LoadReport;
use super::source::Source;
use crate::simulation::FlowField;
use crate::terrain::{Grid, TerrainError, resample_field};

/// The water at time zero, at the resolution of its depth file.
#[derive(Debug, Clone, PartialEq)]
pub struct InitialWater {
    size: UVec2,
    depth: Vec<f32>,
    /// Along X and along Z.
    velocity: Option<[Vec<f32>; 2]>,
}

impl InitialWater {
    /// Reads float images of the depth, and optionally of the velocity along X and Z. No-data is zero.
    pub fn read(
        depth: &Source,
        velocity: Option<&[Source; 2]>,
        report: &mut LoadReport,
    ) -> Result<Self, FileError> {
        let replace_no_data = |values: Vec<f32>| {
            Vec::from_iter(values.into_iter().map(|value| if value.is_nan() { 0.0 } else { value }))
        };
        let (size, depth) = read_field(depth, report)?;
        let mut read_component = |source: &Source| {
            let (component_size, values) = read_field(source, report)?;
            resample_field(&replace_no_data(values), component_size, size)
                .map_err(|error| Problem::from(error).in_file(source))
        };
        let velocity = match velocity {
            Some([x_source, z_source]) => Some([read_component(x_source)?, read_component(z_source)?]),
            None => None,
        };
        Ok(Self { size, depth: replace_no_data(depth), velocity })
    }

    /// The files of depth and velocity that `scene` starts from. Without any of its own, that is the baked depth.
    pub fn select_sources(scene: &Scene) -> Option<(Source, Option<[Source; 2]>)> {
        let simulation =
            scene.simulation.as_ref().filter(|simulation| simulation.settings.initial_level.is_none())?;
        let depth = simulation.initial_depth.as_ref().or(scene.terrain.as_ref()?.water_depth.as_ref())?;
        Some((depth.clone(), simulation.initial_velocity.clone()))
    }

    /// Resamples the water to `grid`.
    pub fn to_state(&self, grid: Grid) -> Result<FlowField, TerrainError> {
        let resample = |values: &[f32]| resample_field(values, self.size, grid.size());
        let mut velocity = vec![Vec2::ZERO; grid.cell_count()];
        for (axis, component) in self.velocity.iter().flatten().enumerate() {
            for (vector, value) in velocity.iter_mut().zip(resample(component)?) {
                vector[axis] = value;
            }
        }
        Ok(FlowField { grid, depth: resample(&self.depth)?, velocity, foam: vec![0.0; grid.cell_count()] })
    }
}

type InitialSources = (Source, Option<[Source; 2]>);

/// Reuses the last result while its files are unchanged.
#[derive(Debug, Clone, Default)]
pub struct InitialWaterLoader {
    cache: Option<(InitialSources, LoadReport, Arc<InitialWater>)>,
}

impl InitialWaterLoader {
    pub fn load_water(
        &mut self,
        scene: &Scene,
        report: &mut LoadReport,
    ) -> Result<Option<Arc<InitialWater>>, FileError> {
        let sources = InitialWater::select_sources(scene);
        self.cache.take_if(|(cached, report, _)| Some(&*cached) != sources.as_ref() || !report.is_current());
        let Some(sources) = sources else { return Ok(None) };
        if let Some((_, cached_report, water)) = &self.cache {
            report.merge(cached_report);
            return Ok(Some(water.clone()));
        }
        let mut water_report = LoadReport::default();
        let result = InitialWater::read(&sources.0, sources.1.as_ref(), &mut water_report);
        report.merge(&water_report);
        let water = Arc::new(result?);
        self.cache = Some((sources, water_report, water.clone()));
        Ok(Some(water))
    }
}
