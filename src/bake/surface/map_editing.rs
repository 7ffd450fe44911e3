//! Changes an existing flow map on the surface of the mesh that shows it.

use std::ops::ControlFlow;

use glam::{UVec2, Vec2, Vec3, vec2};

use super::error::MeshBakeError;
use super::finite_elements::{compute_net_outflows, measure_typical_speed, solve_potential};
use super::map::pad_islands;
use super::openings::{Opening, Role, compute_sources};
use super::rasterizer::{Rasterizer, UvLayout};
use super::refinement::{choose_triangle_count, refine_surface};
use super::region::Region;
use super::transport::{Current, WallDistances};
use super::triangulation::{SurfaceVertex, Triangulation};
use crate::bake::error::{BakeError, check_field_length};
use crate::bake::field::{Baked, find_largest_component};
use crate::bake::mask::{Cell, Mask};
use crate::bake::rerouting::{apply_change, check_edit};
use crate::bake::solver::Progress;
use crate::mesh::Mesh;

/// The conductance to ground of a unit of area. It spreads a small imbalance of the sources evenly.
const GROUND_PER_AREA: f32 = 1e-3;
/// An edit dams the river if a part that it cuts off gains or loses this fraction of the typical discharge.
const MAX_IMBALANCE: f32 = 0.3;
/// Water is taken to cross the border where it meets it at more than this cosine.
const MIN_CROSSING_COSINE: f32 = 0.5;
/// The motion that painted ports give a map that was still.
const DEFAULT_MOTION: f32 = 0.3;

/// The index of the texel at `uv` in a repeating map of `size`. A uv of exactly 1 is the last texel's.
fn find_texel(size: UVec2, uv: Vec2) -> usize {
    let uv = uv.map(|value| if (-1e-3..=1.001).contains(&value) { value } else { value.rem_euclid(1.0) });
    let texel = (vec2(uv.x, 1.0 - uv.y) * size.as_vec2()).as_uvec2().min(size - 1);
    texel.y as usize * size.x as usize + texel.x as usize
}

fn get_cell(mask: &Mask, uv: Vec2) -> Cell {
    mask.cells()[find_texel(mask.size(), uv)]
}

/// The triangles that have no corner on land.
fn find_water<'a>(surface: &'a Triangulation, mask: &Mask) -> Region<'a> {
    Region::new(surface, |_, triangle| {
        surface.get_uvs(triangle).iter().all(|&uv| get_cell(mask, uv) != Cell::Land)
    })
}

/// The velocity at each node of `region`, in its units, that the map `motion` shows. It is zero elsewhere.
fn sample_velocities(surface: &Triangulation, region: &Region, size: UVec2, motion: &[Vec2]) -> Vec<Vec3> {
    let mut sums = vec![glam::Vec4::ZERO; region.node_count()];
    for triangle in surface.iter_unique_triangles() {
        let Some(frame) = surface.get_uv_frame(triangle) else { continue };
        for vertex in triangle.vertices.map(|vertex| surface.vertices[vertex as usize]) {
            let velocity = frame.convert_from_uv(motion[find_texel(size, vertex.uv)]);
            if region.node_areas[vertex.node as usize] > 0.0 && velocity.is_finite() {
                sums[vertex.node as usize] += velocity.extend(1.0) * frame.area;
            }
        }
    }
    sums.into_iter().map(|sum| sum.truncate() / sum.w.max(f32::MIN_POSITIVE)).collect()
}

/// The potential of the flow that gives each node the net outflow `sources[node]`, and that flow. `is_open`
/// selects the nodes that take any outflow instead.
fn solve_flow(
    region: &Region,
    mut sources: Vec<f32>,
    is_open: impl Fn(usize) -> bool,
    progress: Progress,
) -> Result<(Vec<f64>, Vec<Vec3>), BakeError> {
    let mut ground = vec![];
    for (node, &area) in region.node_areas.iter().enumerate() {
        if area > 0.0 {
            ground.push((node, if is_open(node) { 10.0 } else { GROUND_PER_AREA * area }));
        } else {
            sources[node] = 0.0;
        }
    }
    let potential = solve_potential(region, |_| 1.0, sources, ground.into_iter(), progress)?;
    let velocities = region.compute_gradients(|node| -potential[node]);
    Ok((potential, velocities))
}

/// Draws a change of velocity and foam at each node into a map.
fn rasterize_change(
    surface: &Triangulation,
    size: UVec2,
    change: &[Vec3],
    foam: &[f32],
) -> Result<Baked, MeshBakeError> {
    let motion = surface.convert_to_uv(change);
    let values = motion
        .iter()
        .zip(&surface.vertices)
        .map(|(motion, vertex)| motion.extend(foam[vertex.node as usize]));
    let rasterizer = Rasterizer::new(surface, size, UvLayout::REPEATING)?;
    let (mut baked, mut is_covered) = rasterizer.rasterize_values(&Vec::from_iter(values))?;
    pad_islands(&mut baked, &mut is_covered);
    Ok(baked)
}

/// The sources of a unit of discharge from the inflows that `mask` has painted to its outflows.
fn compute_port_sources(surface: &Triangulation, region: &Region, mask: &Mask) -> Vec<f32> {
    let mut openings = vec![];
    for (role, cell) in [(Role::Inflow, Cell::Inflow), (Role::Outflow, Cell::Outflow)] {
        let vertices = surface.vertices.iter().filter(|vertex| get_cell(mask, vertex.uv) == cell);
        let nodes = vertices.map(|vertex| (vertex.node as usize, region.node_areas[vertex.node as usize]));
        openings.push(Opening { role, nodes: nodes.collect(), discharge: None });
    }
    let mut sources = compute_sources(region, &openings, &vec![1.0; region.node_count()]);
    let discharge: f32 = sources.iter().map(|source| source.max(0.0)).sum();
    for source in &mut sources {
        *source /= discharge.max(f32::MIN_POSITIVE);
    }
    sources
}

/// The speed, in the units of `surface`, of a motion of `DEFAULT_MOTION`.
fn estimate_default_speed(surface: &Triangulation) -> f32 {
    let frames = surface.iter_unique_triangles().filter_map(|triangle| surface.get_uv_frame(triangle));
    let uv_area: f32 = frames.map(|frame| frame.uv_area).sum();
    DEFAULT_MOTION * (surface.measure_area() / uv_area.max(1e-12)).sqrt()
}

fn is_dammed(region: &Region, sources: &[f32], discharge: f32) -> bool {
    let mut imbalances = vec![0.0; region.components.len()];
    for (node, source) in sources.iter().enumerate().filter(|&(node, _)| region.node_areas[node] > 0.0) {
        imbalances[region.get_component(node)] += source;
    }
    let max_imbalance = MAX_IMBALANCE * discharge;
    imbalances.iter().any(|&sum| sum > max_imbalance) && imbalances.iter().any(|&sum| sum < -max_imbalance)
}

fn trace_foam(
    region: &Region,
    potential: &[f64],
    velocities: &[Vec3],
    typical_speed: f32,
    width: f32,
) -> Vec<f32> {
    let velocities = Vec::from_iter(velocities.iter().map(|velocity| velocity / typical_speed));
    let walls = WallDistances::new(region, |_| false);
    let current = Current { region, potential, velocities: &velocities, walls: &walls };
    current.transport_loads(width, 0.0).iter().map(|load| load.foam).collect()
}

/// [`reroute`](crate::bake::reroute) on the surface of `mesh`, whose uvs are those of the map.
///
/// The field is split into the flow that its sources and sinks drive and a remainder. The first is solved again
/// for the new land, and the second is deflected around it. `progress` cancels it by returning `Break`.
pub fn reroute_on_mesh(
    mesh: &Mesh,
    motion: &mut [Vec2],
    foam: Option<&mut [f32]>,
    before: &Mask,
    after: &Mask,
    progress: &(dyn Fn(f32) -> ControlFlow<()> + Sync),
) -> Result<(), MeshBakeError> {
    check_edit(motion, foam.as_deref(), before, after)?;
    if before == after {
        return Ok(());
    }
    let size = before.size();
    let mut surface = Triangulation::new(mesh)?;
    let crosses_edit = |_: &Triangulation, [from, to]: [SurfaceVertex; 2]| {
        let uvs = [from.uv, from.uv.midpoint(to.uv), to.uv];
        uvs.iter().any(|&uv| get_cell(before, uv) != get_cell(after, uv))
            && uvs.iter().any(|&uv| get_cell(after, uv) != get_cell(after, from.uv))
    };
    refine_surface(&mut surface, choose_triangle_count(size), Some(&crosses_edit));
    let old_water = find_water(&surface, before);
    let new_water = find_water(&surface, after);
    let width = old_water.measure_width();
    let old_velocities = sample_velocities(&surface, &old_water, size, motion);
    let measured_speed =
        Some(measure_typical_speed(&old_water, &old_velocities)).filter(|speed| speed.is_normal());
    let typical_speed = measured_speed.unwrap_or_else(|| estimate_default_speed(&surface));
    let discharge = typical_speed * width;

    let mut sources = compute_net_outflows(&old_water, &old_velocities);
    if is_dammed(&new_water, &sources, discharge) {
        return Err(BakeError::Blocked.into());
    }
    let (old_potential, driven) =
        solve_flow(&old_water, sources.clone(), |_| false, &|done| progress(done / 2.0))?;
    let remainder =
        Vec::from_iter(old_velocities.iter().zip(&driven).map(|(velocity, driven)| velocity - driven));
    let old_ports = compute_port_sources(&surface, &old_water, before);
    let new_ports = compute_port_sources(&surface, &new_water, after);
    let old_remainder_outflows = compute_net_outflows(&old_water, &remainder);
    let new_remainder_outflows = compute_net_outflows(&new_water, &remainder);
    for (node, source) in sources.iter_mut().enumerate() {
        *source += discharge * (new_ports[node] - old_ports[node]);
        *source += old_remainder_outflows[node] - new_remainder_outflows[node];
    }
    let (new_potential, mut new_velocities) =
        solve_flow(&new_water, sources, |_| false, &|done| progress(0.5 + done / 2.0))?;
    for (node, velocity) in
        new_velocities.iter_mut().enumerate().filter(|&(node, _)| new_water.node_areas[node] > 0.0)
    {
        *velocity += remainder[node];
    }

    let (old_foam, new_foam) = rayon::join(
        || trace_foam(&old_water, &old_potential, &old_velocities, typical_speed, width),
        || trace_foam(&new_water, &new_potential, &new_velocities, typical_speed, width),
    );
    let foam_change = Vec::from_iter(new_foam.iter().zip(old_foam).map(|(new, old)| new - old));
    let velocity_change =
        Vec::from_iter(new_velocities.iter().zip(old_velocities).map(|(new, old)| new - old));
    let change = rasterize_change(&surface, size, &velocity_change, &foam_change)?;
    apply_change(motion, foam, before, after, &change.motion, |_| change.foam);
    Ok(())
}

/// [`make_incompressible`](crate::bake::make_incompressible) on the surface of `mesh`, whose uvs are those of the
/// map. The land of `mask` keeps its values. Water may cross the mesh's border where it does already.
pub fn make_incompressible_on_mesh(
    mesh: &Mesh,
    motion: &mut [Vec2],
    mask: &Mask,
    progress: &(dyn Fn(f32) -> ControlFlow<()> + Sync),
) -> Result<(), MeshBakeError> {
    let size = mask.size();
    check_field_length(size, motion.len())?;
    let mut surface = Triangulation::new(mesh)?;
    refine_surface(&mut surface, choose_triangle_count(size), None);
    let water = find_water(&surface, mask);
    let velocities = sample_velocities(&surface, &water, size, motion);
    let mut is_open = vec![false; water.node_count()];
    for edge in Region::new(&surface, |_, _| true).border {
        for node in edge.nodes {
            is_open[node] |=
                velocities[node].normalize_or_zero().dot(edge.normal).abs() > MIN_CROSSING_COSINE;
        }
    }
    let mut sources = compute_net_outflows(&water, &velocities);
    for (source, &is_open) in sources.iter_mut().zip(&is_open) {
        *source = if is_open { 0.0 } else { -*source };
    }
    let (_, correction) = solve_flow(&water, sources, |node| is_open[node], progress)?;
    let change = rasterize_change(&surface, size, &correction, &vec![0.0; correction.len()])?;
    for ((motion, change), &cell) in motion.iter_mut().zip(change.motion).zip(mask.cells()) {
        if cell != Cell::Land {
            *motion += change;
        }
    }
    let largest_component = find_largest_component(motion).max(1.0);
    for motion in motion {
        *motion /= largest_component;
    }
    Ok(())
}
