//! Reads the scene and the terrain of a simulation, and chooses a river if the scene has no water.

use std::path::{Path, PathBuf};

use flowmat::mesh::Mesh;
use flowmat::scene::{
    InitialWater, LoadReport, Loader, Scene, SceneTerrain, Source, TerrainSource, feed_rivers, is_mesh_file,
    read_heightmap,
};
use flowmat::simulation::{Boundary, Domain, Simulation, SimulationSettings, WaterSource};
use flowmat::terrain::{
    Heightfield, Inflow, RiverNetwork, RiverSettings, TerrainSettings, add_obstacles, choose_river,
};
use flowmat::vulkan::Context;

use super::output_directory::SceneFile;
use crate::error::{AppError, Result};
use crate::output::{self, print_stderr};

/// A chosen river wets at most this many cells on a CPU, so that it takes about a minute on two cores.
const SOFTWARE_WET_CELL_COUNT: usize = 40_000;

/// The scene of a run, whose files are not read yet.
pub struct SceneInput {
    pub scene: Scene,
    /// The file of `scene`, unless the input is a bare terrain.
    pub scene_file: Option<SceneFile>,
    /// For messages.
    pub path: PathBuf,
}

pub struct SimulationInput {
    /// With every choice that was made for the user written into it.
    pub scene: Scene,
    /// The file of `scene`, unless the input is a bare terrain.
    pub scene_file: Option<SceneFile>,
    pub network: RiverNetwork,
    /// With the channels of `network`.
    pub terrain: Heightfield,
    /// The heights that the terrain's file can store.
    pub height_limits: std::ops::RangeInclusive<f32>,
    report: LoadReport,
}

impl SceneInput {
    pub fn read(path: &Path) -> Result<Self> {
        let source = Source::new(path);
        if output::get_extension(path) == "toml" {
            let scene = Loader::default().read_scene(&source)?.0;
            return Ok(Self { scene_file: Some((source, scene.clone())), scene, path: path.into() });
        }
        let source = if is_mesh_file(&source)? {
            TerrainSource::Mesh(source)
        } else {
            TerrainSource::Heightmap(source)
        };
        let terrain = Some(SceneTerrain::new(source, TerrainSettings::default()));
        Ok(Self { scene: Scene { terrain, ..Scene::default() }, scene_file: None, path: path.into() })
    }

    /// Whether its rivers are baked as a ribbon, and not simulated.
    pub fn is_ribbon(&self) -> bool {
        self.scene.terrain.is_none() && !self.scene.rivers.is_empty()
    }
}

impl SimulationInput {
    /// Reads and carves the terrain.
    pub fn new(input: SceneInput) -> Result<Self> {
        let SceneInput { mut scene, scene_file, path } = input;
        let mut report = LoadReport { notes: scene.list_river_notes(), ..LoadReport::default() };
        let network = RiverNetwork::new(scene.rivers.values())?;
        let Some(scene_terrain) = &mut scene.terrain else { return Err(AppError::NoTerrain { path }) };
        let heightmap = read_heightmap(scene_terrain.source.file(), &scene_terrain.settings, &mut report)?;
        if scene_file.is_none() {
            scene_terrain.settings = heightmap.settings;
        }
        let height_limits = heightmap.min_height
            ..=heightmap.settings.height_range.map_or(f32::INFINITY, |[_, highest]| highest);
        let (terrain, notes) = heightmap.carve(&network);
        report.notes.extend(notes);
        let terrain = terrain.with_strokes(&scene_terrain.strokes)?;
        Ok(Self { scene, scene_file, network, terrain, height_limits, report })
    }

    /// The files that the simulation read, other than the scene file.
    pub fn list_data_files(&self) -> Vec<PathBuf> {
        Vec::from_iter(self.report.files.keys().filter_map(|source| Some(source.path()?.to_owned())))
    }

    pub fn has_probes(&self) -> bool {
        self.scene.simulation.as_ref().is_some_and(|simulation| !simulation.settings.probes.is_empty())
    }

    /// Completes the scene's settings, and builds the bed with its obstacles on the simulation's grid.
    pub fn create_domain(&mut self, context: &Context) -> Result<Domain> {
        let simulation = self.scene.simulation.get_or_insert_default();
        let settings = &mut simulation.settings;
        settings.validate()?;
        let has_springs = !self.network.list_springs(&self.terrain, settings.manning)?.is_empty();
        if !has_springs && !settings.has_water() && simulation.initial_depth.is_none() {
            add_chosen_river(&self.terrain, settings, context.software)?;
        }
        let grid = settings.select_grid(self.terrain.grid())?;
        Simulation::check_capacity(context, grid)?;
        let mut bed = self.terrain.resample(grid.size())?;

        let mut meshes = std::collections::BTreeMap::<_, Mesh>::new();
        let obstacles = Vec::from_iter(self.scene.objects.values().filter(|object| object.obstacle));
        for object in &obstacles {
            if !meshes.contains_key(&object.mesh) {
                meshes.insert(&object.mesh, object.mesh.read_geometry(&mut self.report)?);
            }
        }
        if !obstacles.is_empty() {
            let instances =
                Vec::from_iter(obstacles.iter().map(|object| (&meshes[&object.mesh], object.transform())));
            bed = add_obstacles(&bed, &instances)?;
        }

        // The springs follow from the rivers, so they stay out of the scene.
        let mut settings = settings.clone();
        feed_rivers(&self.network, &mut bed, &mut settings)?;
        let mut domain = Domain::new(bed, &settings)?;
        if let Some(source) = &simulation.initial_depth {
            let water = InitialWater::read(source, simulation.initial_velocity.as_ref(), &mut self.report)?;
            domain.set_initial_state(water.to_state(grid)?)?;
        }
        for note in &self.report.notes {
            print_stderr!("note: {note}");
        }
        Ok(domain)
    }
}

fn add_chosen_river(
    terrain: &Heightfield,
    settings: &mut SimulationSettings,
    is_software_device: bool,
) -> Result<()> {
    let max_wet_cell_count = if is_software_device { SOFTWARE_WET_CELL_COUNT } else { usize::MAX };
    let river = choose_river(terrain, &RiverSettings { manning: settings.manning, max_wet_cell_count })?;
    settings.cell_size = settings.cell_size.or(river.cell_size);
    for edge in river.walls {
        settings.boundaries.set(edge, Boundary::Wall);
    }
    let entry = match river.inflow {
        Inflow::Edge(edge) => {
            settings.boundaries.set(edge, Boundary::Discharge(river.discharge));
            format!("through the {} edge", edge.name())
        }
        Inflow::Source { position, radius } => {
            settings.sources.push(WaterSource { position, radius, discharge: river.discharge });
            format!("from a source at {position}")
        }
    };
    print_stderr!("note: no inflow was given, so {} m³/s enter the main valley {entry}", river.discharge);
    Ok(())
}
