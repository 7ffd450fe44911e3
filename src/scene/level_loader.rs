//! Loads the `level` of a scene.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::error::FileError;
use super::import::meshes::read_level;
use super::model::Scene;
use super::parts::PartList;
use super::report::LoadReport;
use super::source::Source;

/// Loads levels, and reuses the last result while its files and its replaced nodes are unchanged.
#[derive(Debug, Clone, Default)]
pub struct LevelLoader {
    cache: Option<CachedLevel>,
}

#[derive(Debug, Clone)]
struct CachedLevel {
    source: Source,
    replaced_nodes: BTreeSet<String>,
    report: LoadReport,
    parts: Arc<PartList>,
}

impl LevelLoader {
    pub fn load_level(
        &mut self,
        scene: &Scene,
        report: &mut LoadReport,
    ) -> Result<Option<Arc<PartList>>, FileError> {
        let cache = self.cache.take();
        let Some(source) = &scene.level else { return Ok(None) };
        let replaced_nodes = BTreeSet::from_iter(scene.list_replaced_nodes().map(String::from));
        self.cache = cache.filter(|cached| {
            cached.source == *source && cached.replaced_nodes == replaced_nodes && cached.report.is_current()
        });
        if let Some(cached) = &self.cache {
            report.merge(&cached.report);
            return Ok(Some(cached.parts.clone()));
        }
        let mut level_report = LoadReport::default();
        let result = read_level(source, &replaced_nodes, &mut level_report);
        report.merge(&level_report);
        let parts = Arc::new(result?);
        self.cache = Some(CachedLevel {
            source: source.clone(),
            replaced_nodes,
            report: level_report,
            parts: parts.clone(),
        });
        Ok(Some(parts))
    }
}
