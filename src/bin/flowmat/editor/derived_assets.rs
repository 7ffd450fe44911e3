//! Keeps what is drawn for the terrain, the rivers and the sky in step with the scene.
//!
//! A drag updates only the cells that it changes. Everything else, such as reading a heightmap or shading
//! the banks, happens on a background thread.

use std::ops::Range;
use std::sync::Arc;

use glam::UVec2;

use super::jobs::Job;
use crate::document::{Document, EditSession};
use crate::error::Result;
use flowmat::material::Pixels;
use flowmat::scene::{
    IdList, InitialWater, LoadReport, Loader, Scene, SceneEnvironment, SceneRiverId, SceneTerrain, Source,
    TerrainAssets, read_field, read_heightmap,
};
use flowmat::terrain::{
    Heightfield, RiverCarver, RiverNetwork, RiverSpline, TerrainSettings, find_changed_cells,
    unite_cell_ranges,
};

/// The parts of a scene that the assets depend on.
#[derive(Clone, PartialEq)]
struct Inputs {
    terrain: Option<SceneTerrain>,
    rivers: IdList<SceneRiverId, RiverSpline>,
    initial_water: Option<(Source, Option<[Source; 2]>)>,
    environment_map: Option<Source>,
}

impl Inputs {
    fn from_scene(scene: &Scene) -> Self {
        Self {
            terrain: scene.terrain.clone().map(|terrain| SceneTerrain { material: None, ..terrain }),
            rivers: scene.rivers.clone(),
            initial_water: InitialWater::select_sources(scene),
            environment_map: scene.environment.as_ref().and_then(|environment| environment.map.clone()),
        }
    }
}

/// The intermediate results from which single cells of a terrain can be recomputed.
#[derive(Clone)]
struct EditableTerrain {
    /// The table that the heights were last computed for.
    terrain: SceneTerrain,
    /// The settings with the values that the file implies.
    file_settings: TerrainSettings,
    carver: RiverCarver,
    /// The heights before the last update, and the cells that it changed. Reusing them saves a copy of all cells.
    spare: Option<(Arc<Heightfield>, Range<UVec2>)>,
}

impl EditableTerrain {
    fn has_heights_of(&self, terrain: &SceneTerrain) -> bool {
        self.terrain.source == terrain.source && self.terrain.settings == terrain.settings
    }

    fn update_cells(
        &mut self,
        terrain: &SceneTerrain,
        network: &RiverNetwork,
        assets: &mut TerrainAssets,
    ) -> Result<()> {
        let stroke_cells =
            find_changed_cells(assets.heightfield.grid(), &self.terrain.strokes, &terrain.strokes);
        let Some(cells) = unite_cell_ranges(self.carver.update(network), stroke_cells) else { return Ok(()) };
        self.terrain.strokes.clone_from(&terrain.strokes);
        let (mut heightfield, stale_cells) =
            self.spare.take().unwrap_or((assets.heightfield.clone(), cells.clone()));
        for range in [stale_cells, cells.clone()] {
            Arc::make_mut(&mut heightfield).update_strokes(
                self.carver.heightfield(),
                &terrain.strokes,
                range,
            )?;
        }
        self.spare = Some((assets.heightfield.clone(), cells.clone()));
        Ok(assets.update_heights(heightfield, cells)?)
    }
}

struct LoadedAssets {
    terrain: Option<(EditableTerrain, TerrainAssets)>,
    initial_water: Option<Arc<InitialWater>>,
    environment_map: Option<Arc<Pixels>>,
}

pub struct DerivedAssets {
    /// What the document's assets show.
    shown_inputs: Inputs,
    /// What they were last computed for as a whole.
    loaded_inputs: Inputs,
    editable_terrain: Option<EditableTerrain>,
    /// A load was started for `editable_terrain`, and is not repeated if it fails.
    has_requested_terrain: bool,
    job: Option<Job<LoadedAssets>>,
    /// Remembers the decoded environment map.
    loader: Arc<std::sync::Mutex<Loader>>,
}

impl DerivedAssets {
    /// The document's assets were loaded for `scene`.
    pub fn new(scene: &Scene) -> Self {
        Self {
            shown_inputs: Inputs::from_scene(scene),
            loaded_inputs: Inputs::from_scene(scene),
            editable_terrain: None,
            has_requested_terrain: false,
            job: None,
            loader: Arc::default(),
        }
    }

    pub fn is_loading(&self) -> bool {
        self.job.is_some()
    }

    /// Whether the scene cannot be drawn until the running load has ended.
    pub fn blocks_drawing(&self, document: &Document) -> bool {
        let Document { scene, assets, .. } = document;
        let has_sky_map = scene.environment.as_ref().is_some_and(|environment| environment.map.is_some());
        self.is_loading()
            && (has_sky_map && assets.environment_map.is_none()
                || scene.terrain.is_some() && assets.terrain.is_none())
    }

    /// The heights as the file has them, once they have been read.
    pub fn uncarved_terrain(&self) -> Option<&Arc<Heightfield>> {
        self.editable_terrain.as_ref().map(|terrain| terrain.carver.original())
    }

    pub fn file_settings(&self) -> Option<TerrainSettings> {
        self.editable_terrain.as_ref().map(|terrain| terrain.file_settings)
    }

    /// `expects_edits` reads the terrain in advance, so that the first drag shows at once.
    pub fn update(&mut self, session: &mut EditSession, expects_edits: bool) -> Result<()> {
        self.receive_assets(session)?;
        let inputs = Inputs::from_scene(&session.document().scene);
        let is_editable = inputs.terrain.as_ref().is_none_or(|terrain| {
            self.editable_terrain.as_ref().is_some_and(|editable| editable.has_heights_of(terrain))
        });
        let needs_load = inputs != self.loaded_inputs && !(is_editable && session.has_open_step());
        let needs_terrain = expects_edits && !is_editable && !self.has_requested_terrain;
        if self.job.is_none() && (needs_load || needs_terrain) {
            self.start_load(inputs.clone(), is_editable);
        }
        if inputs == self.shown_inputs || !is_editable {
            return Ok(());
        }
        self.shown_inputs = inputs;
        session.modify_derived_assets(|scene, assets| {
            if let (Some(terrain), Some(editable), Some(terrain_assets)) =
                (&scene.terrain, &mut self.editable_terrain, &mut assets.terrain)
            {
                return editable.update_cells(
                    terrain,
                    &RiverNetwork::new(scene.rivers.values())?,
                    terrain_assets,
                );
            }
            self.editable_terrain = None;
            assets.terrain = None;
            Ok(assets.update_rivers(scene)?)
        })
    }

    fn start_load(&mut self, inputs: Inputs, is_editable: bool) {
        self.loaded_inputs = inputs.clone();
        self.has_requested_terrain = true;
        let editable_terrain = self.editable_terrain.clone().filter(|_| is_editable);
        let loader = self.loader.clone();
        self.job = Some(Job::start(move |_| {
            let environment =
                SceneEnvironment { map: inputs.environment_map.clone(), ..SceneEnvironment::default() };
            let mut loader = loader.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
            let sky = loader.load_assets(&Scene { environment: Some(environment), ..Scene::default() })?;
            let terrain = inputs
                .terrain
                .map(|terrain| load_terrain(terrain, &inputs.rivers, editable_terrain))
                .transpose()?;
            let read_water = |(depth, velocity): (Source, Option<_>)| {
                InitialWater::read(&depth, velocity.as_ref(), &mut LoadReport::default())
            };
            let initial_water = inputs.initial_water.map(read_water).transpose()?.map(Arc::new);
            Ok(LoadedAssets { terrain, initial_water, environment_map: sky.environment_map })
        }));
    }

    /// The scene may have changed since the load began, which the update of single cells then catches up with.
    fn receive_assets(&mut self, session: &mut EditSession) -> Result<()> {
        let Some(outcome) = self.job.as_mut().and_then(Job::take_outcome) else { return Ok(()) };
        self.job = None;
        let loaded = outcome?;
        let (editable_terrain, terrain_assets) = loaded.terrain.unzip();
        self.editable_terrain = editable_terrain;
        self.shown_inputs = self.loaded_inputs.clone();
        session.modify_derived_assets(|scene, assets| {
            assets.terrain = terrain_assets;
            assets.initial_water = loaded.initial_water;
            assets.environment_map = loaded.environment_map;
            Ok(assets.update_rivers(scene)?)
        })
    }
}

fn load_terrain(
    terrain: SceneTerrain,
    rivers: &IdList<SceneRiverId, RiverSpline>,
    previous: Option<EditableTerrain>,
) -> Result<(EditableTerrain, TerrainAssets)> {
    let mut report = LoadReport::default();
    let (file_settings, mut carver) = match previous {
        Some(previous) => (previous.file_settings, previous.carver),
        None => {
            let heightmap = read_heightmap(terrain.source.file(), &terrain.settings, &mut report)?;
            (heightmap.settings, RiverCarver::new(heightmap.heightfield, heightmap.min_height))
        }
    };
    carver.update(&RiverNetwork::new(rivers.values())?);
    let heightfield = carver.heightfield().as_ref().clone().with_strokes(&terrain.strokes)?;
    let water_depths =
        terrain.water_depth.as_ref().map(|source| read_field(source, &mut report)).transpose()?;
    let water_depths = water_depths.as_ref().map(|(size, depths)| (*size, depths.as_slice()));
    let assets = TerrainAssets::new(Arc::new(heightfield), water_depths)?;
    Ok((EditableTerrain { terrain, file_settings, carver, spare: None }, assets))
}
