//! Live water: its creation, its time and its state.

use std::mem::MaybeUninit;

use ash::vk::{CommandBuffer as VkCommandBuffer, Handle};
use glam::Vec2;

use super::arguments::{choose, get_output_array, required};
use super::frame::FlowmatFrame;
use super::materials::FlowmatMaterial;
use super::meshes::FlowmatMesh;
use super::query_state::SimulationEntry;
use super::registry::{
    Entry, FlowmatRenderer, modify_queries, modify_renderer, modify_renderer_into, read_queries,
};
use super::status::{FlowmatResult, guard, guard_into};
use super::textures::FlowmatTexture;
use super::water_fields::{FlowmatHeightfield, FlowmatWaterState};
use super::water_samplers::{FlowmatWaterSampler, insert_sampler};
use crate::error::ensure;
use crate::simulation::{
    Boundaries, Boundary, Domain, LiveOptions, LiveWater, SimulationError, SimulationSettings,
};
use crate::terrain::Edge;
use crate::{Error, Result};

/// Names the live water of one renderer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatSimulation {
    /// Zero is null.
    pub id: u64,
}

/// What happens at one edge of a terrain.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum FlowmatBoundaryKind {
    /// Water leaves without backing up, and none enters.
    FlowmatBoundaryOpen,
    /// No water crosses.
    FlowmatBoundaryWall,
    /// `value` cubic metres a second enter through the lowest part of the edge.
    FlowmatBoundaryDischarge,
    /// The surface is held at the height `value`.
    FlowmatBoundaryLevel,
}

/// The condition on one edge of a terrain.
#[repr(C)]
pub struct FlowmatBoundary {
    /// What happens there.
    pub kind: MaybeUninit<FlowmatBoundaryKind>,
    /// The parameter of `kind`, if it has one.
    pub value: f32,
}

/// How live water starts.
#[repr(C)]
pub struct FlowmatSimulationDesc {
    /// From 2 to 2048 cells a side.
    pub bed: FlowmatHeightfield,
    /// The water at the start: none, or a baked or saved state.
    pub state: FlowmatWaterState,
    /// The edges at -X, +X, -Z and +Z.
    pub boundaries: [FlowmatBoundary; 4],
    /// Manning's roughness coefficient, about 0.03 for a river. 0 is frictionless.
    pub manning: f32,
    /// The most steps in one frame, up to 1024. Where a frame would need more, the water runs slower.
    /// 0 stands for 8.
    pub max_step_count: u32,
}

/// What live water is drawn with, and how far it is.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatSimulationInfo {
    /// The wet part of the surface, with normals. It continues level into the banks, and its uvs span the grid.
    pub mesh: FlowmatMesh,
    /// A river that has both textures and moves at the true speed.
    pub material: FlowmatMaterial,
    /// The flow map, with foam in blue. Along the grid's longer side, a vector of length 1 is 4 m/s.
    pub flow_texture: FlowmatTexture,
    /// The depth in metres, which is negative on the banks.
    pub depth_texture: FlowmatTexture,
    /// For flowmat_sample_water(). It is removed with the simulation.
    pub sampler: FlowmatWaterSampler,
    /// The number of cells along X.
    pub column_count: u32,
    /// The number of cells along Z.
    pub row_count: u32,
    /// The size of a cell along X and Z.
    pub cell_size: [f32; 2],
    /// The simulated seconds at the last finished frame.
    pub time: f64,
    /// The simulated seconds in one second of the frames.
    pub time_scale: f32,
    /// How many steps the target time probably takes, beyond those of the recorded frames.
    pub missing_step_count: u32,
}

/// `boundaries` is in the order of [`Edge::ALL`].
pub(super) fn read_boundaries(boundaries: &[FlowmatBoundary]) -> Result<Boundaries> {
    use FlowmatBoundaryKind::*;
    let mut result = Boundaries::default();
    for (edge, boundary) in Edge::ALL.into_iter().zip(boundaries) {
        let choices = [
            (FlowmatBoundaryOpen, Boundary::Open),
            (FlowmatBoundaryWall, Boundary::Wall),
            (FlowmatBoundaryDischarge, Boundary::Discharge(boundary.value)),
            (FlowmatBoundaryLevel, Boundary::Level(boundary.value.into())),
        ];
        result.set(edge, choose(boundary.kind, "kind", &choices)?);
    }
    Ok(result)
}

fn get_simulation(renderer: FlowmatRenderer, simulation: FlowmatSimulation) -> Result<SimulationEntry> {
    read_queries(renderer, |queries| {
        queries.simulations.get(queries.ids.key(simulation.id)).cloned().ok_or(Error::Stale("simulation"))
    })
}

/// Runs the body of a C function on live water, without locking the renderer.
pub(super) fn edit_simulation(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    body: impl FnOnce(&LiveWater) -> std::result::Result<(), SimulationError>,
) -> FlowmatResult {
    guard(|| Ok(body(&get_water(renderer, simulation)?)?))
}

pub(super) fn get_water(renderer: FlowmatRenderer, simulation: FlowmatSimulation) -> Result<LiveWater> {
    Ok(get_simulation(renderer, simulation)?.water)
}

/// Gives `water` a handle.
fn insert_simulation(entry: &Entry, water: LiveWater, is_scene_owned: bool) -> Result<FlowmatSimulation> {
    entry.publish_material(water.material())?;
    let sampler_id = insert_sampler(entry.handle, water.sampler())?.id;
    modify_queries(entry.handle, |queries| {
        let key = queries.simulations.insert(SimulationEntry { water, sampler_id, is_scene_owned });
        Ok(FlowmatSimulation { id: queries.ids.id(key) })
    })
}

/// Removes the handles of water that has left the renderer.
fn remove_simulation_handles(entry: &Entry, simulation: FlowmatSimulation) -> Result<()> {
    let removed = get_simulation(entry.handle, simulation)?;
    modify_queries(entry.handle, |queries| {
        queries.simulations.remove(queries.ids.key(simulation.id));
        queries.water_samplers.remove(queries.ids.key(removed.sampler_id));
        Ok(())
    })?;
    entry.publish_material(removed.water.material())
}

/// Gives the live water of each scene a handle, and removes the handles of water that a scene has replaced.
pub(super) fn publish_scene_simulations(entry: &Entry) -> Result<()> {
    let mut new_waters =
        Vec::from_iter(entry.scenes.values().filter_map(|scene| scene.instance.live_water()));
    let simulations = read_queries(entry.handle, |queries| Ok(queries.simulations.clone()))?;
    for (key, simulation) in simulations.iter().filter(|(_, simulation)| simulation.is_scene_owned) {
        match new_waters.iter().position(|water| water.mesh() == simulation.water.mesh()) {
            Some(index) => entry.publish_material(new_waters.swap_remove(index).material())?,
            None => remove_simulation_handles(entry, FlowmatSimulation { id: entry.ids.id(key) })?,
        }
    }
    for water in new_waters {
        insert_simulation(entry, water.clone(), true)?;
    }
    Ok(())
}

/// Adds shallow water, which flowmat_prepare() steps by the time between frames. Add an object with the
/// mesh and the material of flowmat_get_simulation_info() to see it. Positions on it are those of that
/// mesh. Calls that edit it take effect at the next step, and do not lock the renderer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_create_simulation(
    renderer: FlowmatRenderer,
    desc: Option<&FlowmatSimulationDesc>,
    simulation: Option<&mut MaybeUninit<FlowmatSimulation>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, simulation, |entry| {
        let desc = required(desc, "desc")?;
        LiveWater::check_grid(desc.bed.read_grid()?)?;
        let boundaries = read_boundaries(&desc.boundaries)?;
        let settings =
            SimulationSettings { manning: desc.manning, boundaries, ..SimulationSettings::default() };
        // SAFETY: the header asks this of the host.
        let mut domain = Domain::new(unsafe { desc.bed.read() }?, &settings)?;
        // SAFETY: likewise.
        domain.set_initial_state(unsafe { desc.state.read(domain.grid()) }?)?;
        let mut options = LiveOptions::default();
        if desc.max_step_count > 0 {
            options.max_step_count = desc.max_step_count;
        }
        let water = LiveWater::new(&mut entry.renderer, &domain, options)?;
        insert_simulation(entry, water, false)
    })
}

/// Gives what live water is drawn with, and how far it is.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_get_simulation_info(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    info: Option<&mut MaybeUninit<FlowmatSimulationInfo>>,
) -> FlowmatResult {
    guard_into(info, || {
        let SimulationEntry { water, sampler_id, .. } = get_simulation(renderer, simulation)?;
        let ids = read_queries(renderer, |queries| Ok(queries.ids))?;
        Ok(FlowmatSimulationInfo {
            mesh: FlowmatMesh { id: ids.id(water.mesh()) },
            material: FlowmatMaterial { id: ids.id(water.material()) },
            flow_texture: FlowmatTexture { id: ids.id(water.flow_texture()) },
            depth_texture: FlowmatTexture { id: ids.id(water.depth_texture()) },
            sampler: FlowmatWaterSampler { id: sampler_id },
            column_count: water.grid().size().x,
            row_count: water.grid().size().y,
            cell_size: water.grid().cell_size().into(),
            time: water.time(),
            time_scale: water.time_scale(),
            missing_step_count: water.count_missing_steps(),
        })
    })
}

/// Sets the tiling, offset, strength and flow map encoding with which a material shows live water at its
/// true speed. Call it after you change the material's `speed`, or for a material of your own.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_adapt_water_material(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    material: FlowmatMaterial,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let key = entry.ids.key(material.id);
        let parameters = get_water(renderer, simulation)?.adapt_material(entry.renderer.material(key)?);
        entry.renderer.set_material(key, parameters)?;
        entry.publish_material(key)
    })
}

/// Records the frame's steps of all live water now, to time them or to advance without drawing. Otherwise
/// flowmat_prepare() records them. Either way it happens once for each frame number. The arguments are as
/// for that call, but the views are ignored.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_record_simulations(
    renderer: FlowmatRenderer,
    commands: VkCommandBuffer,
    frame: *const FlowmatFrame,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        ensure!(!commands.is_null(), Invalid, "`commands` is null");
        // SAFETY: the header asks this of the host.
        let frame = unsafe { entry.header_version.read_struct(frame, "frame") }?;
        // SAFETY: likewise.
        unsafe { entry.renderer.record_simulations(commands, frame.to_frame()) }
    })
}

/// Sets the simulated seconds in one second of the frames, which is 1 at first. It is 0 for a pause, or
/// from 0.001 to 1000.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_set_water_time_scale(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    time_scale: f32,
) -> FlowmatResult {
    edit_simulation(renderer, simulation, |water| water.set_time_scale(time_scale))
}

/// Makes the following frames step until the simulated time is `*seconds`, to within a step, however many
/// frames that takes. Water never runs backwards. Null makes it follow the frames' time again.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_set_water_target_time(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    seconds: Option<&f64>,
) -> FlowmatResult {
    edit_simulation(renderer, simulation, |water| water.set_target_time(seconds.copied()))
}

/// Makes the next frame save the water for flowmat_take_water_state(). It replaces an earlier request.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_request_water_state(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
) -> FlowmatResult {
    guard(|| get_water(renderer, simulation).map(|water| water.request_state()))
}

/// Once a later frame has reported the frame of a request as finished, fills the three arrays as a
/// `FlowmatWaterState` holds them, sets `is_ready` and ends the request. Until then it clears `is_ready`.
/// `cell_count` is the number of cells that the arrays have room for, and must be that of the grid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_take_water_state(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    cell_count: usize,
    depths: *mut f32,
    velocities: *mut f32,
    foam: *mut f32,
    is_ready: Option<&mut MaybeUninit<bool>>,
) -> FlowmatResult {
    guard_into(is_ready, || {
        let water = get_water(renderer, simulation)?;
        let expected = water.grid().cell_count();
        ensure!(cell_count == expected, Invalid, "`cell_count` is {cell_count}; expected {expected}");
        // SAFETY: the header asks this of the host.
        let depths = unsafe { get_output_array(depths, cell_count, "depths") }?;
        // SAFETY: likewise.
        let velocities = unsafe { get_output_array(velocities.cast::<Vec2>(), cell_count, "velocities") }?;
        // SAFETY: likewise.
        let foam = unsafe { get_output_array(foam, cell_count, "foam") }?;
        let Some(state) = water.take_state() else { return Ok(false) };
        depths.write_copy_of_slice(&state.depth);
        velocities.write_copy_of_slice(&state.velocity);
        foam.write_copy_of_slice(&state.foam);
        Ok(true)
    })
}

/// Removes live water with its mesh, material and textures, which nothing else may still use. That of a
/// scene goes with the scene instead.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_destroy_simulation(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let SimulationEntry { water, is_scene_owned, .. } = get_simulation(renderer, simulation)?;
        if is_scene_owned {
            return Err(Error::InUse("simulation"));
        }
        water.remove(&mut entry.renderer)?;
        remove_simulation_handles(entry, simulation)
    })
}
