//! What a host does to live water while it runs.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

use glam::UVec2;

use super::arguments::{array, required};
use super::meshes::{FlowmatMeshDesc, primitive};
use super::objects::matrix;
use super::registry::{FlowmatRenderer, read_queries};
use super::simulations::{FlowmatBoundary, FlowmatSimulation, edit_simulation, get_water, read_boundaries};
use super::status::{FlowmatResult, guard_into};
use crate::Result;
use crate::mesh::Mesh;
use crate::simulation::{Hull, Impulse, ObstacleId, Sink, WaterSource};

/// Names an obstacle of one simulation.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatObstacle {
    /// Zero is null.
    pub id: u64,
}

/// A disc over which water is added. It always covers at least one cell.
#[repr(C)]
pub struct FlowmatWaterSource {
    /// X and Z of the centre.
    pub position: [f32; 2],
    /// In metres.
    pub radius: f32,
    /// In cubic metres a second.
    pub discharge: f32,
}

/// A disc in which all water is removed. It always covers at least one cell.
#[repr(C)]
pub struct FlowmatWaterSink {
    /// X and Z of the centre.
    pub position: [f32; 2],
    /// In metres.
    pub radius: f32,
}

/// A floating body. It presses the surface down and drags the water along, and so leaves waves and foam.
#[repr(C)]
pub struct FlowmatHull {
    /// X and Z of its centre.
    pub position: [f32; 2],
    /// Along X and Z, in metres a second.
    pub velocity: [f32; 2],
    /// The direction of its length, as X and Z. Zero stands for +X.
    pub heading: [f32; 2],
    /// Of the ellipse at its waterline.
    pub length: f32,
    /// Of the same ellipse.
    pub width: f32,
    /// How far it lowers still water at its centre.
    pub draft: f32,
}

/// One push, such as a splash or a blast. It is strongest at the centre of a disc and zero on its outline.
#[repr(C)]
pub struct FlowmatImpulse {
    /// X and Z of the centre.
    pub position: [f32; 2],
    /// The velocity that it adds at the centre, in metres a second.
    pub velocity: [f32; 2],
    /// Of the disc.
    pub radius: f32,
    /// The greatest speed that it adds away from the centre, which makes a ring wave.
    pub radial_speed: f32,
    /// The foam coverage that it leaves at the centre, from 0 to 1.
    pub foam: f32,
}

/// Replaces the sources.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_water_sources(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    sources: *const FlowmatWaterSource,
    source_count: usize,
) -> FlowmatResult {
    edit_simulation(renderer, simulation, |water| {
        // SAFETY: the header asks this of the host.
        let sources = unsafe { array(sources, source_count, "sources") }?;
        let convert = |&FlowmatWaterSource { position, radius, discharge }: &_| WaterSource {
            position: position.into(),
            radius,
            discharge,
        };
        water.set_sources(&Vec::from_iter(sources.iter().map(convert)))
    })
}

/// Replaces the sinks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_water_sinks(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    sinks: *const FlowmatWaterSink,
    sink_count: usize,
) -> FlowmatResult {
    edit_simulation(renderer, simulation, |water| {
        // SAFETY: the header asks this of the host.
        let sinks = unsafe { array(sinks, sink_count, "sinks") }?;
        let convert = |sink: &FlowmatWaterSink| Sink { position: sink.position.into(), radius: sink.radius };
        water.set_sinks(&Vec::from_iter(sinks.iter().map(convert)))
    })
}

/// Replaces the conditions on the edges. `boundaries` has four, in the order of `FlowmatSimulationDesc`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_water_boundaries(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    boundaries: *const FlowmatBoundary,
) -> FlowmatResult {
    edit_simulation(renderer, simulation, |water| {
        // SAFETY: the header asks this of the host.
        water.set_boundaries(read_boundaries(unsafe { array(boundaries, 4, "boundaries") }?)?)
    })
}

/// Replaces Manning's roughness coefficient.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_set_water_manning(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    manning: f32,
) -> FlowmatResult {
    edit_simulation(renderer, simulation, |water| water.set_manning(manning))
}

/// Replaces the terrain under the obstacles in a rectangle of cells. `heights` has its values by rows.
/// NaN leaves a cell unchanged, and a cell without data stays one.
///
/// No water is lost: a submerged bed rises at 3 m/s, so that the water runs off. Before the first frame,
/// it replaces the water instead. The same holds for obstacles.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_water_bed(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    first_column: u32,
    first_row: u32,
    column_count: u32,
    row_count: u32,
    heights: *const f32,
) -> FlowmatResult {
    edit_simulation(renderer, simulation, |water| {
        let cell_count = (column_count as usize).saturating_mul(row_count as usize);
        // SAFETY: the header asks this of the host.
        let heights = unsafe { array(heights, cell_count, "heights") }?;
        water.set_bed(UVec2::new(first_column, first_row), UVec2::new(column_count, row_count), heights)
    })
}

/// # Safety
/// `transform` is as for [`matrix`].
unsafe fn add_obstacle(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    mesh: Mesh,
    transform: *const f32,
) -> Result<FlowmatObstacle> {
    // SAFETY: passed on to the caller.
    let key = get_water(renderer, simulation)?.add_obstacle(Arc::new(mesh), unsafe { matrix(transform) }?)?;
    read_queries(renderer, |queries| Ok(FlowmatObstacle { id: queries.ids.id(key) }))
}

fn get_obstacle_key(renderer: FlowmatRenderer, obstacle: FlowmatObstacle) -> Result<ObstacleId> {
    read_queries(renderer, |queries| Ok(queries.ids.key(obstacle.id)))
}

/// Raises the bed to the upper surface of a mesh; water still passes under a bridge. `transform` is as
/// for flowmat_add_object(). It draws nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_obstacle(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    mesh: Option<&FlowmatMeshDesc>,
    transform: *const f32,
    obstacle: Option<&mut MaybeUninit<FlowmatObstacle>>,
) -> FlowmatResult {
    // SAFETY: the header asks this of the host.
    guard_into(obstacle, || unsafe {
        add_obstacle(renderer, simulation, required(mesh, "mesh")?.read()?, transform)
    })
}

/// Like flowmat_add_obstacle(), for a shape of flowmat_add_primitive().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_primitive_obstacle(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    shape: *const c_char,
    transform: *const f32,
    obstacle: Option<&mut MaybeUninit<FlowmatObstacle>>,
) -> FlowmatResult {
    // SAFETY: the header asks this of the host.
    guard_into(obstacle, || unsafe {
        add_obstacle(renderer, simulation, primitive(shape)?.into(), transform)
    })
}

/// Moves an obstacle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_obstacle_transform(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    obstacle: FlowmatObstacle,
    transform: *const f32,
) -> FlowmatResult {
    edit_simulation(renderer, simulation, |water| {
        // SAFETY: the header asks this of the host.
        water.set_obstacle_transform(get_obstacle_key(renderer, obstacle)?, unsafe { matrix(transform) }?)
    })
}

/// Removes an obstacle.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_obstacle(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    obstacle: FlowmatObstacle,
) -> FlowmatResult {
    edit_simulation(renderer, simulation, |water| {
        water.remove_obstacle(get_obstacle_key(renderer, obstacle)?)
    })
}

/// Replaces the hulls, of which there may be 256. Set them each frame: they do not move by themselves.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_water_hulls(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    hulls: *const FlowmatHull,
    hull_count: usize,
) -> FlowmatResult {
    const { assert!(size_of::<FlowmatHull>() == size_of::<Hull>()) };
    edit_simulation(renderer, simulation, |water| {
        // SAFETY: the header asks this of the host, and `Hull` is `repr(C)` with the same floats.
        water.set_hulls(unsafe { array(hulls.cast::<Hull>(), hull_count, "hulls") }?)
    })
}

/// Pushes the water once. At most 1024 impulses can wait for one step.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_add_water_impulse(
    renderer: FlowmatRenderer,
    simulation: FlowmatSimulation,
    impulse: Option<&FlowmatImpulse>,
) -> FlowmatResult {
    edit_simulation(renderer, simulation, |water| {
        let &FlowmatImpulse { position, velocity, radius, radial_speed, foam } =
            required(impulse, "impulse")?;
        water.add_impulse(Impulse {
            position: position.into(),
            velocity: velocity.into(),
            radius,
            radial_speed,
            foam,
        })
    })
}
