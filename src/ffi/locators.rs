//! Finding places on a mesh, on the CPU.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::sync::Arc;

use super::arguments::{floats, required};
use super::meshes::{FlowmatMeshDesc, primitive};
use super::query_state::QueryState;
use super::registry::{FlowmatRenderer, modify_queries, read_queries};
use super::status::{FlowmatResult, guard, guard_into};
use crate::mesh::{Locator, Mesh, Spot};
use crate::{Error, Result};

/// Names a locator of one renderer: a copy of a mesh in CPU memory, for fast queries.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatLocator {
    /// Zero is null.
    pub id: u64,
}

/// A place on a mesh, in the mesh's own space.
#[repr(C)]
#[derive(Default)]
pub struct FlowmatSpot {
    /// If it is false, the rest is zero.
    pub found: bool,
    /// Where it is.
    pub position: [f32; 3],
    /// Its uv.
    pub uv: [f32; 2],
    /// How far the surface runs for one unit of u. Zero where the uvs have no area.
    pub along_u: [f32; 3],
    /// The same for v.
    pub along_v: [f32; 3],
}

impl FlowmatSpot {
    fn new(spot: Option<Spot>) -> Self {
        spot.map_or_else(Self::default, |spot| Self {
            found: true,
            position: spot.position.into(),
            uv: spot.uv.into(),
            along_u: spot.along_u.into(),
            along_v: spot.along_v.into(),
        })
    }
}

impl QueryState {
    pub(super) fn get_locator(&self, locator: FlowmatLocator) -> Result<&Arc<Locator>> {
        self.locators.get(self.ids.key(locator.id)).ok_or(Error::Stale("locator"))
    }
}

pub(super) fn add_locator(renderer: FlowmatRenderer, mesh: Mesh) -> Result<FlowmatLocator> {
    let locator = Arc::new(Locator::new(mesh));
    modify_queries(renderer, |queries| {
        Ok(FlowmatLocator { id: queries.ids.id(queries.locators.insert(locator)) })
    })
}

/// Makes a locator for a mesh. Make one for each mesh, and keep it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_locator(
    renderer: FlowmatRenderer,
    desc: Option<&FlowmatMeshDesc>,
    locator: Option<&mut MaybeUninit<FlowmatLocator>>,
) -> FlowmatResult {
    // SAFETY: the header asks this of the host.
    guard_into(locator, || add_locator(renderer, unsafe { required(desc, "desc")?.read() }?))
}

/// Makes a locator for a shape of flowmat_add_primitive().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_primitive_locator(
    renderer: FlowmatRenderer,
    shape: *const c_char,
    locator: Option<&mut MaybeUninit<FlowmatLocator>>,
) -> FlowmatResult {
    // SAFETY: the header asks this of the host.
    guard_into(locator, || add_locator(renderer, unsafe { primitive(shape) }?.into()))
}

/// Finds the spot nearest to `point`: 3 floats in the mesh's own space.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_nearest(
    renderer: FlowmatRenderer,
    locator: FlowmatLocator,
    point: *const f32,
    spot: Option<&mut MaybeUninit<FlowmatSpot>>,
) -> FlowmatResult {
    guard_into(spot, || {
        // SAFETY: the header asks this of the host.
        let point = unsafe { floats(point, "point") }?;
        read_queries(renderer, |queries| {
            Ok(FlowmatSpot::new(queries.get_locator(locator)?.nearest(point.into())))
        })
    })
}

/// Finds the first spot that a ray meets, from either side. `origin` and `direction` are 3 floats
/// each, in the mesh's own space.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_raycast(
    renderer: FlowmatRenderer,
    locator: FlowmatLocator,
    origin: *const f32,
    direction: *const f32,
    spot: Option<&mut MaybeUninit<FlowmatSpot>>,
) -> FlowmatResult {
    guard_into(spot, || {
        // SAFETY: the header asks this of the host.
        let (origin, direction) = unsafe { (floats(origin, "origin")?, floats(direction, "direction")?) };
        read_queries(renderer, |queries| {
            Ok(FlowmatSpot::new(queries.get_locator(locator)?.raycast(origin.into(), direction.into())))
        })
    })
}

/// Removes a locator.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_locator(
    renderer: FlowmatRenderer,
    locator: FlowmatLocator,
) -> FlowmatResult {
    guard(|| {
        let removed =
            modify_queries(renderer, |queries| Ok(queries.locators.remove(queries.ids.key(locator.id))))?;
        removed.map(drop).ok_or(Error::Stale("locator"))
    })
}
