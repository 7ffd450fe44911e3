//! Turns the `[terrain]` table of a scene into its heights and their preview.

use std::sync::Arc;

use super::assets::TerrainAssets;
use super::error::{FileError, Problem};
use super::import::heightmap::{read_field, read_heightmap};
use super::model::{Scene, SceneTerrain};
use super::report::LoadReport;
use crate::terrain::{RiverNetwork, RiverSpline};

/// Loads terrains, and reuses the last result while its settings and files are unchanged.
#[derive(Debug, Clone, Default)]
pub struct TerrainLoader {
    cache: Option<CachedTerrain>,
}

#[derive(Debug, Clone)]
struct CachedTerrain {
    /// Without its material, on which the assets do not depend.
    terrain: SceneTerrain,
    rivers: Vec<RiverSpline>,
    report: LoadReport,
    assets: TerrainAssets,
}

impl TerrainLoader {
    pub fn load_terrain(
        &mut self,
        scene: &Scene,
        report: &mut LoadReport,
    ) -> Result<Option<TerrainAssets>, FileError> {
        let rivers = Vec::from_iter(scene.rivers.values().cloned());
        let terrain =
            scene.terrain.as_ref().map(|terrain| SceneTerrain { material: None, ..terrain.clone() });
        self.cache.take_if(|cached| {
            Some(&cached.terrain) != terrain.as_ref()
                || cached.rivers != rivers
                || !cached.report.is_current()
        });
        let Some(terrain) = terrain else { return Ok(None) };
        if let Some(cached) = &self.cache {
            report.merge(&cached.report);
            return Ok(Some(cached.assets.clone()));
        }
        let mut terrain_report = LoadReport::default();
        let result = create_terrain_assets(&terrain, &rivers, &mut terrain_report);
        report.merge(&terrain_report);
        let assets = result?;
        self.cache = Some(CachedTerrain { terrain, rivers, report: terrain_report, assets: assets.clone() });
        Ok(Some(assets))
    }
}

fn create_terrain_assets(
    terrain: &SceneTerrain,
    rivers: &[RiverSpline],
    report: &mut LoadReport,
) -> Result<TerrainAssets, FileError> {
    let file = terrain.source.file();
    let network = RiverNetwork::new(rivers).map_err(|error| Problem::from(error).in_file(file))?;
    let (heightfield, notes) = read_heightmap(file, &terrain.settings, report)?.carve(&network);
    report.notes.extend(notes);
    let heightfield =
        heightfield.with_strokes(&terrain.strokes).map_err(|error| Problem::from(error).in_file(file))?;
    let water_depth = terrain.water_depth.as_ref().map(|source| read_field(source, report)).transpose()?;
    let water_depth = water_depth.as_ref().map(|(size, depths)| (*size, depths.as_slice()));
    TerrainAssets::new(Arc::new(heightfield), water_depth).map_err(|error| Problem::from(error).in_file(file))
}
