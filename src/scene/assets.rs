//! The decoded files of a scene.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use glam::UVec2;

use super::initial_water::InitialWater;
use super::model::{MeshSource, Scene};
use super::parts::PartList;
use super::source::Source;
use crate::material::Pixels;
use crate::mesh::{Bounds, Mesh};
use crate::terrain::{Heightfield, Preview, PreviewSettings, TerrainError, create_preview};

/// The decoded contents of every file that a scene references, each stored once.
#[derive(Debug, Clone, Default)]
pub struct Assets {
    /// The images, by file.
    pub images: HashMap<Source, Arc<Pixels>>,
    /// The meshes, by file or shape.
    pub meshes: HashMap<MeshSource, Arc<Mesh>>,
    /// What is drawn for [`Scene::terrain`].
    pub terrain: Option<TerrainAssets>,
    /// What live water starts from, unless the scene has an `initial_level`.
    pub initial_water: Option<Arc<InitialWater>>,
    /// What is drawn for [`Scene::level`].
    pub level: Option<Arc<PartList>>,
    /// What is drawn for [`Scene::rivers`] if [`Scene::draws_ribbon`]; see [`update_rivers`](Self::update_rivers).
    pub ribbon: Option<Arc<PartList>>,
    /// The image of [`SceneEnvironment::map`](super::SceneEnvironment::map).
    pub environment_map: Option<Arc<Pixels>>,
}

/// The heights of a terrain, and their drawable form.
#[derive(Debug, Clone)]
pub struct TerrainAssets {
    /// The heights that are drawn, without obstacles.
    pub heightfield: Arc<Heightfield>,
    /// The meshes and maps of `heightfield`.
    pub preview: Preview,
}

impl TerrainAssets {
    /// Creates the preview of `heightfield`; see [`create_preview`] for `water_depths`.
    pub fn new(
        heightfield: Arc<Heightfield>,
        water_depths: Option<(UVec2, &[f32])>,
    ) -> Result<Self, TerrainError> {
        let preview = create_preview(&heightfield, water_depths, &PreviewSettings::default())?;
        Ok(Self { heightfield, preview })
    }

    /// Switches to `heightfield`, which differs from the present one only within `cells`.
    pub fn update_heights(
        &mut self,
        heightfield: Arc<Heightfield>,
        cells: Range<UVec2>,
    ) -> Result<(), TerrainError> {
        self.preview.update_heights(&heightfield, cells)?;
        self.heightfield = heightfield;
        Ok(())
    }
}

impl Assets {
    /// The world-space bounding box of everything that `scene` draws.
    pub fn bounds(&self, scene: &Scene) -> Bounds {
        let object_corners = scene.objects.values().flat_map(|object| {
            let transform = object.transform();
            let mesh = self.meshes.get(&object.mesh);
            let corners = mesh.into_iter().flat_map(|mesh| mesh.bounds().corners());
            corners.map(move |corner| transform.transform_point3(corner))
        });
        let terrain_corners = self.terrain.iter().flat_map(|terrain| terrain.preview.bounds().corners());
        let levels = self.level.iter().chain(&self.ribbon).filter(|level| !level.parts.is_empty());
        let level_corners = levels.flat_map(|level| level.bounds().corners());
        Bounds::around(object_corners.chain(terrain_corners).chain(level_corners))
    }
}
