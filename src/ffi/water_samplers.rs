//! The height, depth and velocity of baked and live water. These calls never wait for rendering.

use std::mem::MaybeUninit;
use std::sync::Arc;

use glam::{Mat4, Vec2};

use super::arguments::{array, get_output_array, required};
use super::currents::FlowmatFlowMap;
use super::locators::FlowmatLocator;
use super::materials::FlowmatMaterial;
use super::query_state::QueryState;
use super::registry::{FlowmatRenderer, modify_queries, read_queries};
use super::status::{FlowmatResult, guard, guard_into};
use super::water_fields::{FlowmatHeightfield, FlowmatWaterState};
use crate::simulation::{BakedSurface, WaterSample, WaterSampler};
use crate::{Error, Result};

/// Names a water sampler of one renderer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatWaterSampler {
    /// Zero is null.
    pub id: u64,
}

/// The water at one point.
#[repr(C)]
pub struct FlowmatWaterSample {
    /// The Y of the surface. Where there is no water it is that of the bed, or NaN if there is no bed either.
    pub height: f32,
    /// In metres; 0 where there is no water.
    pub depth: f32,
    /// Along X and Z, in metres a second.
    pub velocity: [f32; 2],
}

/// An object that shows water with a flow map.
#[repr(C)]
pub struct FlowmatBakedSurface {
    /// Of its mesh.
    pub locator: FlowmatLocator,
    /// Its material, whose present parameters give the speed.
    pub material: FlowmatMaterial,
    /// What is in the material's flow slot.
    pub flow_map: FlowmatFlowMap,
    /// From the mesh to the space of the queries.
    pub transform: [f32; 16],
}

impl FlowmatBakedSurface {
    fn read(&self, queries: &QueryState) -> Result<BakedSurface> {
        let map = queries.flow_maps.get(queries.ids.key(self.flow_map.id)).ok_or(Error::Stale("flow map"))?;
        Ok(BakedSurface {
            locator: queries.get_locator(self.locator)?.clone(),
            transform: Mat4::from_cols_array(&self.transform),
            material: queries.get_material(self.material.id)?,
            flow_map: map.pixels.clone(),
            sampling: map.sampling,
            srgb: map.srgb,
        })
    }
}

pub(super) fn insert_sampler(
    renderer: FlowmatRenderer,
    sampler: WaterSampler,
) -> Result<FlowmatWaterSampler> {
    modify_queries(renderer, |queries| {
        Ok(FlowmatWaterSampler { id: queries.ids.id(queries.water_samplers.insert(sampler)) })
    })
}

/// Adds a sampler of a baked or saved state on `bed`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_field_sampler(
    renderer: FlowmatRenderer,
    bed: Option<&FlowmatHeightfield>,
    state: Option<&FlowmatWaterState>,
    sampler: Option<&mut MaybeUninit<FlowmatWaterSampler>>,
) -> FlowmatResult {
    guard_into(sampler, || {
        // SAFETY: the header asks this of the host.
        let bed = unsafe { required(bed, "bed")?.read() }?;
        // SAFETY: likewise.
        let field = unsafe { required(state, "state")?.read(bed.grid()) }?;
        insert_sampler(renderer, WaterSampler::from_field(&bed, &field)?)
    })
}

/// Adds a sampler of the highest of `surfaces` at each point; their handles may then be removed. `bed` may
/// be null. Where there is no bed under a surface, the depth is infinite.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_surface_sampler(
    renderer: FlowmatRenderer,
    surfaces: *const FlowmatBakedSurface,
    surface_count: usize,
    bed: Option<&FlowmatHeightfield>,
    sampler: Option<&mut MaybeUninit<FlowmatWaterSampler>>,
) -> FlowmatResult {
    guard_into(sampler, || {
        // SAFETY: the header asks this of the host.
        let surfaces = unsafe { array(surfaces, surface_count, "surfaces") }?;
        // SAFETY: likewise.
        let bed = bed.map(|bed| unsafe { bed.read() }).transpose()?;
        let surfaces =
            read_queries(renderer, |queries| surfaces.iter().map(|surface| surface.read(queries)).collect())?;
        insert_sampler(renderer, WaterSampler::from_surfaces(surfaces, bed.map(Arc::new)))
    })
}

/// Writes the water at `point_count` points to `samples`. `points` has the X and Z of each. It allocates
/// nothing, and any thread may call it.
///
/// For live water it gives what the last finished frame read back. Each frame reads the surroundings of
/// the last 120 frames' queries and, in turn, 16,384 other cells, so the first query of a location on a
/// large grid can get an older state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_sample_water(
    renderer: FlowmatRenderer,
    sampler: FlowmatWaterSampler,
    points: *const f32,
    point_count: usize,
    samples: *mut FlowmatWaterSample,
) -> FlowmatResult {
    guard(|| {
        let sampler = read_queries(renderer, |queries| {
            queries
                .water_samplers
                .get(queries.ids.key(sampler.id))
                .cloned()
                .ok_or(Error::Stale("water sampler"))
        })?;
        // SAFETY: the header asks this of the host.
        let points = unsafe { array(points.cast::<Vec2>(), point_count, "points") }?;
        // SAFETY: likewise.
        let samples = unsafe { get_output_array(samples, point_count, "samples") }?;
        for (output, &point) in samples.iter_mut().zip(points) {
            let WaterSample { height, depth, velocity } = sampler.sample_point(point);
            output.write(FlowmatWaterSample { height, depth, velocity: velocity.into() });
        }
        Ok(())
    })
}

/// Removes a water sampler.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_water_sampler(
    renderer: FlowmatRenderer,
    sampler: FlowmatWaterSampler,
) -> FlowmatResult {
    guard(|| {
        let removed_sampler = modify_queries(renderer, |queries| {
            Ok(queries.water_samplers.remove(queries.ids.key(sampler.id)))
        })?;
        removed_sampler.map(drop).ok_or(Error::Stale("water sampler"))
    })
}
