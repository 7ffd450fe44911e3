//! The live water of a scene instance.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use glam::{Mat4, UVec2};

use super::materials::InstanceMaterials;
use super::objects::InstanceObjects;
use crate::material::{Kind, Slot};
use crate::mesh::Mesh;
use crate::renderer::{ObjectId, TextureId};
use crate::scene::assets::Assets;
use crate::scene::initial_water::InitialWater;
use crate::scene::model::{Scene, SceneObjectId, SceneSimulation, WATER_OBJECT_NAME};
use crate::scene::water::{create_live_domain, feed_scene_rivers, get_mesh, select_live_grid};
use crate::simulation::{LiveOptions, LiveWater, ObstacleId, SimulationError, SimulationSettings};
use crate::terrain::{Grid, Heightfield};
use crate::{Error, Renderer, Result};

/// A software device draws few frames a second, so that each needs many steps to keep time. It takes as many as
/// update this many cells, up to the limit.
const SOFTWARE_CELL_UPDATE_COUNT: usize = 4 << 20;
const MAX_SOFTWARE_STEP_COUNT: usize = 64;

#[derive(Default)]
pub struct InstanceWater {
    entry: Option<WaterEntry>,
    /// The baked water, which live water replaces.
    hidden_object: Option<ObjectId>,
    /// Makes the next update start the water again.
    pub needs_restart: bool,
}

/// What one update reads.
#[derive(Clone, Copy)]
pub struct WaterUpdate<'a> {
    pub scene: &'a Scene,
    pub assets: &'a Assets,
    /// The objects that may have changed.
    pub object_ids: &'a [SceneObjectId],
    /// Both are already up to date with `scene`.
    pub materials: &'a InstanceMaterials,
    pub objects: &'a InstanceObjects,
    pub root_transform: Mat4,
}

struct WaterEntry {
    water: LiveWater,
    /// `None` once the removal has begun.
    object: Option<ObjectId>,
    initial_water: Option<Arc<InitialWater>>,
    /// These three are as last applied, so that the host's own edits last until the scene changes them.
    settings: SimulationSettings,
    time_scale: f32,
    heightfield: Weak<Heightfield>,
    no_data_count: usize,
    obstacles: BTreeMap<SceneObjectId, (ObstacleId, Arc<Mesh>)>,
    /// The textures that its material shares with the scene's.
    shared_textures: BTreeMap<Slot, TextureId>,
}

impl InstanceWater {
    pub fn get(&self) -> Option<&LiveWater> {
        Some(&self.entry.as_ref()?.water)
    }

    pub fn object(&self) -> Option<ObjectId> {
        self.entry.as_ref()?.object
    }

    pub fn apply_update(&mut self, renderer: &mut Renderer, update: WaterUpdate) -> Result<()> {
        let Some(simulation) = update.scene.simulation.as_ref().filter(|simulation| simulation.live) else {
            self.set_hidden_object(renderer, None)?;
            return self.remove_entry(renderer);
        };
        if let Some(entry) = &mut self.entry {
            // First, since it releases textures that the scene no longer has.
            entry.update_material(renderer, update)?;
        }
        let Some(terrain) = &update.assets.terrain else {
            return Err(Error::Invalid("live water needs a terrain in `assets`".into()));
        };
        let mut settings = SimulationSettings { probes: Vec::new(), ..simulation.settings.clone() };
        let grid = select_live_grid(&settings, terrain.heightfield.grid(), renderer.context().software)?;
        let heightfield = &feed_scene_rivers(update.scene, &terrain.heightfield, grid, &mut settings)?;
        match &mut self.entry {
            Some(entry)
                if !self.needs_restart && entry.can_continue(update.assets, heightfield, grid, &settings) =>
            {
                entry.update_bed(heightfield)?;
                entry.update_obstacles(update, update.object_ids)?;
                entry.update_settings(settings, simulation.time_scale)?;
            }
            _ => {
                let mut entry = WaterEntry::new(renderer, update, simulation, heightfield, grid, settings)?;
                let result = entry
                    .add_to_scene(renderer, update, heightfield)
                    .and_then(|()| self.remove_entry(renderer));
                if let Err(error) = result {
                    return entry.remove(renderer).and(Err(error));
                }
                self.entry = Some(entry);
                self.needs_restart = false;
            }
        }
        self.set_hidden_object(renderer, update.objects.find(WATER_OBJECT_NAME))
    }

    fn remove_entry(&mut self, renderer: &mut Renderer) -> Result<()> {
        if let Some(entry) = &mut self.entry {
            entry.remove(renderer)?;
        }
        self.entry = None;
        Ok(())
    }

    fn set_hidden_object(&mut self, renderer: &mut Renderer, object: Option<ObjectId>) -> Result<()> {
        if let Some(old_object) = self.hidden_object.take_if(|old_object| Some(*old_object) != object) {
            match renderer.set_visible(old_object, true) {
                Ok(()) | Err(Error::Stale(_)) => {}
                Err(error) => return Err(error),
            }
        }
        if let Some(object) = object.filter(|_| self.hidden_object.is_none()) {
            renderer.set_visible(object, false)?;
            self.hidden_object = Some(object);
        }
        Ok(())
    }
}

impl WaterEntry {
    fn new(
        renderer: &mut Renderer,
        update: WaterUpdate,
        simulation: &SceneSimulation,
        heightfield: &Arc<Heightfield>,
        grid: Grid,
        settings: SimulationSettings,
    ) -> Result<Self> {
        let terrain = heightfield.resample(grid.size()).map_err(SimulationError::from)?;
        let domain = create_live_domain(update.scene, update.assets, simulation, &terrain, &settings)?;
        let time_scale = simulation.time_scale;
        let mut options = LiveOptions { time_scale, ..LiveOptions::default() };
        if renderer.context().software {
            let step_count = (SOFTWARE_CELL_UPDATE_COUNT / grid.cell_count()).min(MAX_SOFTWARE_STEP_COUNT);
            options.max_step_count = options.max_step_count.max(step_count as u32);
        }
        Ok(Self {
            water: LiveWater::new(renderer, &domain, options)?,
            object: None,
            initial_water: update.assets.initial_water.clone(),
            settings,
            time_scale,
            heightfield: Weak::new(),
            no_data_count: count_no_data(heightfield),
            obstacles: BTreeMap::new(),
            shared_textures: BTreeMap::new(),
        })
    }

    fn add_to_scene(
        &mut self,
        renderer: &mut Renderer,
        update: WaterUpdate,
        heightfield: &Arc<Heightfield>,
    ) -> Result<()> {
        // The domain's bed includes the obstacles. This separates them from the terrain, to the same heights.
        self.update_bed(heightfield)?;
        self.update_obstacles(update, &Vec::from_iter(update.scene.objects.ids()))?;
        self.update_material(renderer, update)?;
        self.object =
            Some(renderer.add_object(self.water.mesh(), self.water.material(), update.root_transform)?);
        Ok(())
    }

    fn remove(&mut self, renderer: &mut Renderer) -> Result<()> {
        if let Some(object) = self.object.take() {
            renderer.remove_object(object)?;
        }
        self.water.remove(renderer)
    }

    fn has_heightfield(&self, heightfield: &Arc<Heightfield>) -> bool {
        self.heightfield.as_ptr() == Arc::as_ptr(heightfield)
    }

    fn can_continue(
        &self,
        assets: &Assets,
        heightfield: &Arc<Heightfield>,
        grid: Grid,
        settings: &SimulationSettings,
    ) -> bool {
        let get_address = |water: &Option<Arc<InitialWater>>| water.as_ref().map(Arc::as_ptr);
        let has_same_initial_water = get_address(&self.initial_water) == get_address(&assets.initial_water)
            || self.initial_water == assets.initial_water;
        self.object.is_some()
            && self.water.grid() == grid
            && self.settings.initial_level == settings.initial_level
            && has_same_initial_water
            && (self.has_heightfield(heightfield) || self.no_data_count == count_no_data(heightfield))
    }

    fn update_bed(&mut self, heightfield: &Arc<Heightfield>) -> std::result::Result<(), SimulationError> {
        if !self.has_heightfield(heightfield) {
            let size = self.water.grid().size();
            self.water.set_bed(UVec2::ZERO, size, heightfield.resample(size)?.heights())?;
            self.heightfield = Arc::downgrade(heightfield);
        }
        Ok(())
    }

    fn update_obstacles(&mut self, update: WaterUpdate, object_ids: &[SceneObjectId]) -> Result<()> {
        for &id in object_ids {
            let object = update.scene.objects.get(id).filter(|object| object.obstacle);
            let mesh = object.map(|object| get_mesh(object, update.assets)).transpose()?;
            if let Some((obstacle, old_mesh)) = self.obstacles.get(&id)
                && mesh.is_none_or(|mesh| !Arc::ptr_eq(mesh, old_mesh))
            {
                self.water.remove_obstacle(*obstacle)?;
                self.obstacles.remove(&id);
            }
            let Some((object, mesh)) = object.zip(mesh) else { continue };
            if let Some(&(obstacle, _)) = self.obstacles.get(&id) {
                self.water.set_obstacle_transform(obstacle, object.transform())?;
            } else {
                self.obstacles
                    .insert(id, (self.water.add_obstacle(mesh.clone(), object.transform())?, mesh.clone()));
            }
        }
        Ok(())
    }

    fn update_settings(&mut self, settings: SimulationSettings, time_scale: f32) -> Result<()> {
        if time_scale != self.time_scale {
            self.water.set_time_scale(time_scale)?;
            self.time_scale = time_scale;
        }
        if settings != self.settings {
            self.water.set_manning(settings.manning)?;
            self.water.set_boundaries(settings.boundaries)?;
            self.water.set_sources(&settings.sources)?;
            self.water.set_sinks(&settings.sinks)?;
            self.settings = settings;
        }
        Ok(())
    }

    /// Gives the water's material the parameters and the other textures of the scene's.
    fn update_material(&mut self, renderer: &mut Renderer, update: WaterUpdate) -> Result<()> {
        if self.object.is_none() && renderer.material(self.water.material()).is_err() {
            return Ok(());
        }
        let scene = update.scene;
        let mut material = LiveWater::create_default_material(self.water.grid());
        let mut textures = BTreeMap::new();
        if let Some(id) = scene.find_live_water_material() {
            let entry = &scene.materials[id];
            material = self.water.adapt_material(entry.material);
            // With a flow map of its own, `fast` is relative to that map's full scale.
            if let (Kind::River(river), Some(baked_flow)) = (&mut material.kind, entry.material.flow())
                && entry.textures.contains_key(&Slot::Flow)
                && baked_flow.strength != 0.0
                && river.flow.strength != 0.0
            {
                river.fast *= (baked_flow.strength / river.flow.strength).abs();
            }
            textures.extend(update.materials.list_textures(id));
            for (slot, _) in self.water.list_textures() {
                textures.remove(&slot);
            }
        }
        let id = self.water.material();
        if renderer.material(id)? != material {
            renderer.set_material(id, material)?;
        }
        for slot in Vec::from_iter(self.shared_textures.keys().chain(textures.keys()).copied()) {
            if self.shared_textures.get(&slot) != textures.get(&slot) {
                renderer.set_texture(id, slot, textures.get(&slot).copied())?;
            }
        }
        self.shared_textures = textures;
        Ok(())
    }
}

fn count_no_data(heightfield: &Heightfield) -> usize {
    heightfield.heights().iter().filter(|height| height.is_nan()).count()
}
