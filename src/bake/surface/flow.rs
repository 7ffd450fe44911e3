//! The bake on a mesh, from its options to a velocity at each node.

use std::ops::ControlFlow;

use glam::{UVec2, Vec3};

use super::ends::add_default_openings;
use super::error::MeshBakeError;
use super::finite_elements::{measure_typical_speed, solve_potential};
use super::obstacles::Obstacles;
use super::openings::{Opening, Role, compute_sources};
use super::options::{MeshOptions, STANDARD_GRAVITY};
use super::refinement::{choose_triangle_count, refine_surface};
use super::region::Region;
use super::transport::{Current, WallDistances};
use super::triangulation::{SurfaceVertex, Triangulation};
use crate::bake::distance_field::{BOUNDARY_LAYER_FRACTION, compute_conductivity};
use crate::bake::error::BakeError;
use crate::bake::field::MAX_SPEED_RATIO;
use crate::bake::solver::{Progress, report_progress};
use crate::mesh::Mesh;

/// The side of a square map with the default number of texels.
pub const DEFAULT_MAP_SIDE: u32 = 1024;
/// The default speed of level water over `sqrt(g * width)`.
const FROUDE_NUMBER: f32 = 0.25;
/// Water slower than this fraction of the typical speed gains less by falling, so backwaters stay still.
const MIN_FALLING_SPEED: f32 = 0.25;

/// The flow on a mesh, before it is stored in a map or in vertex colours.
#[derive(Debug, Clone)]
pub struct MeshFlow {
    pub(super) surface: Triangulation,
    /// For each node, in the mesh's units a second.
    pub(super) velocities: Vec<Vec3>,
    pub(super) foam: Vec<f32>,
    pub(super) size: Option<UVec2>,
    /// In the mesh's units.
    pub(super) width: f32,
    pub(super) level_speed: f32,
    inflows: Vec<Vec3>,
    outflows: Vec<Vec3>,
}

impl MeshFlow {
    /// The centre of each inflow, given or chosen. A surface that water simply runs off has none.
    pub fn inflows(&self) -> &[Vec3] {
        &self.inflows
    }

    /// The centre of each outflow, given or chosen.
    pub fn outflows(&self) -> &[Vec3] {
        &self.outflows
    }
}

/// Solves the flow over `mesh`, whose Y axis is up. Vertices at one position are joined, whatever their uvs.
///
/// `progress` receives the fraction done, and cancels the bake by returning `Break`.
///
/// ```
/// use flowmat::bake::{MeshOptions, Port, bake_mesh};
/// use flowmat::glam::{UVec2, Vec3};
/// use flowmat::mesh::{Mesh, Primitive};
///
/// let inflows = vec![Port::new(Vec3::NEG_X / 2.0)];
/// let options = MeshOptions { size: Some(UVec2::splat(64)), inflows, ..MeshOptions::default() };
/// let flow = bake_mesh(&Mesh::from(Primitive::Plane), &options, &|_| std::ops::ControlFlow::Continue(()))?;
/// assert!(flow.create_map()?.baked.motion.iter().all(|motion| motion.x > 0.0));
/// # Ok::<(), flowmat::bake::MeshBakeError>(())
/// ```
pub fn bake_mesh(
    mesh: &Mesh,
    options: &MeshOptions,
    progress: &(dyn Fn(f32) -> ControlFlow<()> + Sync),
) -> Result<MeshFlow, MeshBakeError> {
    options.validate()?;
    // Inside the pool, the many short parallel loops need not wake another thread.
    rayon::scope(|_| solve_flow(mesh, options, progress))
}

fn solve_flow(mesh: &Mesh, options: &MeshOptions, progress: Progress) -> Result<MeshFlow, MeshBakeError> {
    let mut surface = Triangulation::new(mesh)?;
    let obstacles = Obstacles::new(&options.obstacles);
    let has_obstacles = !options.obstacles.is_empty();
    let is_near_obstacle =
        |surface: &Triangulation, ends: [SurfaceVertex; 2]| obstacles.is_near_edge(surface, ends);
    let triangle_count = choose_triangle_count(options.size.unwrap_or(UVec2::splat(DEFAULT_MAP_SIDE)));
    refine_surface(&mut surface, triangle_count, has_obstacles.then_some(&is_near_obstacle));
    report_progress(progress, 0.1)?;

    let mut region = Region::new(&surface, |_, _| true);
    let width = region.measure_width();
    let (openings, has_runoff) = find_openings(&surface, &region, options)?;
    if has_obstacles {
        let is_cut = obstacles.find_cut_triangles(&surface);
        region = Region::new(&surface, |index, _| !is_cut[index]);
    }
    report_progress(progress, 0.3)?;

    let mut is_open = has_runoff.clone();
    for node in openings.iter().flat_map(Opening::iter_nodes) {
        is_open[node] = true;
    }
    let walls = WallDistances::new(&region, |node| is_open[node]);
    let conductivities = compute_conductivities(&region, &walls, options.drag);
    let sources = compute_sources(&region, &openings, &conductivities);
    let report_solver_progress = |done: f32| progress(0.4 + 0.5 * done);
    let mut potential = solve_channels(&region, &conductivities, sources, &report_solver_progress)?;
    for node in (0..region.node_count()).filter(|&node| has_runoff[node]) {
        potential[node] = region.positions[node].y.into();
    }
    let mut velocities = region.compute_gradients(|node| -potential[node]);
    for (velocity, conductivity) in velocities.iter_mut().zip(&conductivities) {
        *velocity *= conductivity;
    }
    let typical_speed = measure_typical_speed(&region, &velocities);
    if !typical_speed.is_normal() {
        return Err(MeshBakeError::Blocked);
    }
    for velocity in &mut velocities {
        *velocity = (*velocity / typical_speed).clamp_length_max(MAX_SPEED_RATIO);
    }

    let current = Current { region: &region, potential: &potential, velocities: &velocities, walls: &walls };
    let loads = current.transport_loads(width, options.gravity / STANDARD_GRAVITY);
    let default_speed = FROUDE_NUMBER * (STANDARD_GRAVITY * width).sqrt() * surface.scale.sqrt();
    let level_speed = options.speed.unwrap_or(default_speed);
    for (node, velocity) in velocities.iter_mut().enumerate() {
        let (direction, relative_speed) = velocity.normalize_and_length();
        let falling_speed = (2.0 * options.gravity * loads[node].head).sqrt() * surface.scale.sqrt();
        let weight = conductivities[node].sqrt() * (relative_speed / MIN_FALLING_SPEED).min(1.0);
        *velocity = direction * (relative_speed * level_speed).hypot(weight * falling_speed);
    }
    report_progress(progress, 1.0)?;
    Ok(MeshFlow {
        velocities,
        foam: loads.iter().map(|load| load.foam).collect(),
        size: options.size,
        width: width * surface.scale,
        level_speed,
        inflows: list_centers(&surface, &openings, Role::Inflow),
        outflows: list_centers(&surface, &openings, Role::Outflow),
        surface,
    })
}

/// Returns the given and the default openings, and for each node whether water runs off it instead.
fn find_openings(
    surface: &Triangulation,
    region: &Region,
    options: &MeshOptions,
) -> Result<(Vec<Opening>, Vec<bool>), MeshBakeError> {
    let mut openings = vec![];
    for (role, ports) in [(Role::Inflow, &options.inflows), (Role::Outflow, &options.outflows)] {
        for port in ports {
            openings.push(Opening::from_port(surface, region, role, port)?);
        }
    }
    if !options.inflows.is_empty() && !options.outflows.is_empty() {
        return Ok((openings, vec![false; region.node_count()]));
    }
    let has_runoff = add_default_openings(region, &mut openings);
    if openings.is_empty() && !has_runoff.contains(&true) {
        return Err(MeshBakeError::Level);
    }
    Ok((openings, (0..region.node_count()).map(|node| has_runoff[region.get_component(node)]).collect()))
}

fn compute_conductivities(region: &Region, walls: &WallDistances, drag: f32) -> Vec<f32> {
    let mut distance_sums = vec![0.0; region.components.len()];
    for (node, distance) in walls.distances.iter().enumerate().filter(|(_, distance)| distance.is_finite()) {
        distance_sums[region.get_component(node)] += distance * region.node_areas[node];
    }
    let get_conductivity = |(node, &distance): (usize, &f32)| {
        let component = region.get_component(node);
        let mean_distance = distance_sums[component] / region.components[component].area;
        compute_conductivity(drag, distance, (BOUNDARY_LAYER_FRACTION * mean_distance).max(1e-9))
    };
    walls.distances.iter().enumerate().map(get_conductivity).collect()
}

/// The sources of each component sum to zero, so grounding one of its nodes only fixes the constant.
fn solve_channels(
    region: &Region,
    conductivities: &[f32],
    sources: Vec<f32>,
    progress: Progress,
) -> Result<Vec<f64>, BakeError> {
    let mut is_grounded = vec![false; region.components.len()];
    let first_nodes = (0..region.node_count())
        .filter(|&node| !std::mem::replace(&mut is_grounded[region.get_component(node)], true));
    solve_potential(
        region,
        |node| conductivities[node],
        sources,
        first_nodes.map(|node| (node, 1.0)),
        progress,
    )
}

fn list_centers(surface: &Triangulation, openings: &[Opening], role: Role) -> Vec<Vec3> {
    let find_center = |opening: &Opening| {
        let sum: Vec3 = opening.nodes.iter().map(|&(node, width)| surface.positions[node] * width).sum();
        surface.restore_point(sum / opening.measure_width())
    };
    openings.iter().filter(|opening| opening.role == role).map(find_center).collect()
}
