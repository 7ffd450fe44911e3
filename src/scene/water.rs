//! The water of a scene as plain data: what live water starts from, and queries of baked water.

use std::collections::HashMap;
use std::sync::Arc;

use glam::Vec2;

use super::assets::Assets;
use super::model::{Object, Scene, SceneSimulation, WATER_OBJECT_NAME};
use super::rivers::feed_rivers;
use crate::Error;
use crate::material::{ColorSpace, Current, Kind, Slot};
use crate::mesh::{Locator, Mesh};
use crate::simulation::{
    BakedSurface, Domain, FlowField, LiveWater, SimulationError, SimulationSettings, WaterSampler,
};
use crate::terrain::{Grid, Heightfield, RiverNetwork, add_obstacles};

/// The longest side of the grid of live water without a `cell_size`, on a GPU and on a software device.
const DEFAULT_MAX_SIDE: u32 = 1024;
const DEFAULT_SOFTWARE_MAX_SIDE: u32 = 320;

/// Creates a sampler of the objects of `scene` that show a river with a flow map, in the scene's space.
/// Their depth is measured from the terrain with its obstacles.
pub fn create_baked_sampler(scene: &Scene, assets: &Assets) -> Result<WaterSampler, SimulationError> {
    let mut locators = HashMap::new();
    let mut surfaces = Vec::new();
    for object in scene.objects.values() {
        if let Some(entry) = scene.materials.get(object.material)
            && matches!(entry.material.kind, Kind::River(_))
            && let Some(texture) = entry.textures.get(&Slot::Flow)
            && let Some(flow_map) = assets.images.get(&texture.source)
        {
            let mesh = get_mesh(object, assets)?;
            let locator =
                locators.entry(&object.mesh).or_insert_with(|| Arc::new(Locator::new(mesh.clone())));
            surfaces.push(BakedSurface {
                locator: locator.clone(),
                transform: object.transform(),
                material: entry.material,
                flow_map: flow_map.clone(),
                sampling: texture.sampling,
                srgb: texture.srgb && scene.color_space == ColorSpace::Linear,
            });
        }
    }
    let bed = assets.terrain.as_ref().map(|terrain| add_scene_obstacles(&terrain.heightfield, scene, assets));
    Ok(WaterSampler::from_surfaces(surfaces, bed.transpose()?.map(Arc::new)))
}

/// Checks the scene's simulation against its terrain, as starting it would, but without a device. A scene that lacks
/// either passes.
pub fn validate_simulation(scene: &Scene, assets: &Assets) -> Result<(), SimulationError> {
    let (Some(simulation), Some(terrain)) = (&scene.simulation, &assets.terrain) else { return Ok(()) };
    let mut settings = simulation.settings.clone();
    let terrain_grid = terrain.heightfield.grid();
    let grid = if simulation.live {
        select_live_grid(&settings, terrain_grid, false)?
    } else {
        settings.select_grid(terrain_grid)?
    };
    let bed = feed_scene_rivers(scene, &terrain.heightfield, grid, &mut settings)?.resample(grid.size())?;
    create_live_domain(scene, assets, simulation, &bed, &settings).map(drop)
}

pub(super) fn get_mesh<'a>(object: &Object, assets: &'a Assets) -> crate::Result<&'a Arc<Mesh>> {
    let mesh = assets.meshes.get(&object.mesh);
    mesh.ok_or_else(|| Error::Invalid(format!("`assets` lacks the mesh `{}`", object.mesh.name())))
}

fn add_scene_obstacles(
    terrain: &Heightfield,
    scene: &Scene,
    assets: &Assets,
) -> Result<Heightfield, SimulationError> {
    let mut obstacles = Vec::new();
    for object in scene.objects.values().filter(|object| object.obstacle) {
        obstacles.push((&**get_mesh(object, assets)?, object.transform()));
    }
    Ok(add_obstacles(terrain, &obstacles)?)
}

/// The grid of `settings`, made coarser where it is too large for live water.
pub(super) fn select_live_grid(
    settings: &SimulationSettings,
    terrain_grid: Grid,
    is_software_device: bool,
) -> Result<Grid, SimulationError> {
    let max_side = match settings.cell_size {
        Some(_) => LiveWater::MAX_SIDE,
        None if is_software_device => DEFAULT_SOFTWARE_MAX_SIDE,
        None => DEFAULT_MAX_SIDE,
    };
    let size = settings.select_grid(terrain_grid)?.size().as_vec2();
    let scale = (max_side as f32 / size.max_element()).min(1.0);
    Ok(terrain_grid.with_size((size * scale).round().max(Vec2::splat(2.0)).as_uvec2())?)
}

/// Adds the springs of the scene's rivers to `settings`, and returns the terrain with their inlets closed.
pub(super) fn feed_scene_rivers(
    scene: &Scene,
    terrain: &Arc<Heightfield>,
    grid: Grid,
    settings: &mut SimulationSettings,
) -> Result<Arc<Heightfield>, SimulationError> {
    if scene.rivers.is_empty() {
        return Ok(terrain.clone());
    }
    let mut bed = terrain.resample(grid.size())?;
    feed_rivers(&RiverNetwork::new(scene.rivers.values())?, &mut bed, settings)?;
    Ok(Arc::new(bed))
}

/// `terrain` is on the grid of the water, and has no obstacles.
pub(super) fn create_live_domain(
    scene: &Scene,
    assets: &Assets,
    simulation: &SceneSimulation,
    terrain: &Heightfield,
    settings: &SimulationSettings,
) -> Result<Domain, SimulationError> {
    let mut domain = Domain::new(add_scene_obstacles(terrain, scene, assets)?, settings)?;
    if let Some(initial_water) = assets.initial_water.as_ref().filter(|_| settings.initial_level.is_none()) {
        let mut state = initial_water.to_state(terrain.grid())?;
        if simulation.initial_depth.is_none() && simulation.initial_velocity.is_none() {
            add_baked_motion(&mut state, scene, assets);
        }
        domain.set_initial_state(state)?;
    }
    Ok(domain)
}

/// Sets the velocity and the foam from the flow map of the baked water, whose uvs span the terrain.
fn add_baked_motion(state: &mut FlowField, scene: &Scene, assets: &Assets) -> Option<()> {
    let entry = scene.materials.get(scene.objects[scene.find_object(WATER_OBJECT_NAME)?].material)?;
    let texture = entry.textures.get(&Slot::Flow)?;
    let flow_map = assets.images.get(&texture.source)?;
    let current = Current { sampling: texture.sampling, ..Current::new(entry.material, flow_map) };
    let grid = state.grid;
    for index in (0..grid.cell_count()).filter(|&index| state.depth[index] > FlowField::WET_DEPTH) {
        let uv = grid.world_to_uv(grid.cell_to_world(grid.index_to_cell(index)));
        state.velocity[index] = current.at_uv(uv) * grid.extent() * Vec2::new(1.0, -1.0);
        state.foam[index] = flow_map.sample(uv, texture.sampling, ColorSpace::Gamma).z.clamp(0.0, 1.0);
    }
    Some(())
}
