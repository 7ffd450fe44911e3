//! The velocity that the picture shows, worked out on the CPU for gameplay.

use std::borrow::Cow;
use std::mem::MaybeUninit;
use std::sync::Arc;

use glam::vec2;

use super::arguments::{floats, required};
use super::locators::FlowmatLocator;
use super::materials::FlowmatMaterial;
use super::objects::matrix;
use super::query_state::{FlowMap, QueryState};
use super::registry::{FlowmatRenderer, modify_queries, read_queries};
use super::status::{FlowmatResult, guard, guard_into};
use super::textures::FlowmatTextureDesc;
use crate::image::{ColorSpace, Pixels, Sampling};
use crate::material::Current;
use crate::{Error, Result};

/// Names a flow map of one renderer: a copy of a texture in CPU memory, for velocity queries.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatFlowMap {
    /// Zero is null.
    pub id: u64,
}

/// A velocity across a mesh, in its uv a second.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatUvVelocity {
    /// Along u.
    pub u: f32,
    /// Along v.
    pub v: f32,
}

/// A velocity in world units a second.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatVelocity {
    /// Along X.
    pub x: f32,
    /// Along Y.
    pub y: f32,
    /// Along Z.
    pub z: f32,
}

impl QueryState {
    fn get_current(&self, material: FlowmatMaterial, flow_map: FlowmatFlowMap) -> Result<Current<'_>> {
        let material = self.get_material(material.id)?;
        let map = self.flow_maps.get(self.ids.key(flow_map.id)).ok_or(Error::Stale("flow map"))?;
        Ok(Current { sampling: map.sampling, srgb: map.srgb, ..Current::new(material, &map.pixels) })
    }
}

/// `pixels` are not compressed.
pub(super) fn add_flow_map(
    renderer: FlowmatRenderer,
    pixels: Cow<Pixels>,
    sampling: Sampling,
    is_srgb: bool,
) -> Result<FlowmatFlowMap> {
    let pixels = Arc::new(pixels.into_owned());
    modify_queries(renderer, |queries| {
        let srgb = is_srgb && queries.color_space == ColorSpace::Linear;
        let key = queries.flow_maps.insert(FlowMap { pixels, sampling, srgb });
        Ok(FlowmatFlowMap { id: queries.ids.id(key) })
    })
}

/// Keeps a flow map in CPU memory. Pass the description that its texture was made from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_flow_map(
    renderer: FlowmatRenderer,
    desc: Option<&FlowmatTextureDesc>,
    flow_map: Option<&mut MaybeUninit<FlowmatFlowMap>>,
) -> FlowmatResult {
    guard_into(flow_map, || {
        let desc = required(desc, "desc")?;
        // SAFETY: the header asks this of the host.
        let pixels = Pixels::from_view(unsafe { desc.pixels.read() }?);
        add_flow_map(renderer, Cow::Owned(pixels), desc.sampling.read()?, desc.srgb)
    })
}

/// Gives the velocity that a material shows with a flow map, at a uv of the mesh. A kind without a
/// flow map stands still.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_velocity_at_uv(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    flow_map: FlowmatFlowMap,
    u: f32,
    v: f32,
    velocity: Option<&mut MaybeUninit<FlowmatUvVelocity>>,
) -> FlowmatResult {
    guard_into(velocity, || {
        read_queries(renderer, |queries| {
            let [u, v] = queries.get_current(material, flow_map)?.at_uv(vec2(u, v)).into();
            Ok(FlowmatUvVelocity { u, v })
        })
    })
}

/// Gives that velocity in the world, where an object's surface is nearest to `point`: 3 floats in
/// the world. `locator` is of the object's mesh, and `transform` is as for flowmat_add_object().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_velocity_at_point(
    renderer: FlowmatRenderer,
    material: FlowmatMaterial,
    flow_map: FlowmatFlowMap,
    locator: FlowmatLocator,
    transform: *const f32,
    point: *const f32,
    velocity: Option<&mut MaybeUninit<FlowmatVelocity>>,
) -> FlowmatResult {
    guard_into(velocity, || {
        // SAFETY: the header asks this of the host.
        let transform = unsafe { matrix(transform) }?;
        // SAFETY: likewise.
        let point = unsafe { floats(point, "point") }?;
        read_queries(renderer, |queries| {
            let current = queries.get_current(material, flow_map)?;
            let [x, y, z] = current.at_point(queries.get_locator(locator)?, transform, point.into()).into();
            Ok(FlowmatVelocity { x, y, z })
        })
    })
}

/// Removes a flow map.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_flow_map(
    renderer: FlowmatRenderer,
    flow_map: FlowmatFlowMap,
) -> FlowmatResult {
    guard(|| {
        let removed =
            modify_queries(renderer, |queries| Ok(queries.flow_maps.remove(queries.ids.key(flow_map.id))))?;
        removed.map(drop).ok_or(Error::Stale("flow map"))
    })
}
