//! Objects: a mesh with a material, somewhere in the world.

use std::mem::MaybeUninit;

use glam::Mat4;

use super::arguments::floats;
use super::materials::FlowmatMaterial;
use super::meshes::FlowmatMesh;
use super::registry::{FlowmatRenderer, modify_renderer, modify_renderer_into};
use super::status::FlowmatResult;
use crate::{Error, Result};

/// Names an object of one renderer.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatObject {
    /// Zero is null.
    pub id: u64,
}

/// # Safety
/// `transform` is null, for the identity, or points to 16 floats.
pub(super) unsafe fn matrix(transform: *const f32) -> Result<Mat4> {
    if transform.is_null() {
        return Ok(Mat4::IDENTITY);
    }
    // SAFETY: passed on to the caller.
    Ok(Mat4::from_cols_array(&unsafe { floats(transform, "transform") }?))
}

/// Adds a visible object. `transform` is an affine matrix of 16 floats that takes the mesh into
/// the world, or null for the identity.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_add_object(
    renderer: FlowmatRenderer,
    mesh: FlowmatMesh,
    material: FlowmatMaterial,
    transform: *const f32,
    object: Option<&mut MaybeUninit<FlowmatObject>>,
) -> FlowmatResult {
    modify_renderer_into(renderer, object, |entry| {
        // SAFETY: the header asks this of the host.
        let (ids, transform) = (entry.ids, unsafe { matrix(transform) }?);
        let key = entry.renderer.add_object(ids.key(mesh.id), ids.key(material.id), transform)?;
        Ok(FlowmatObject { id: ids.id(key) })
    })
}

/// Moves an object. `transform` is as for flowmat_add_object().
#[unsafe(no_mangle)]
pub unsafe extern "C" fn flowmat_set_transform(
    renderer: FlowmatRenderer,
    object: FlowmatObject,
    transform: *const f32,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        // SAFETY: the header asks this of the host.
        entry.renderer.set_transform(entry.ids.key(object.id), unsafe { matrix(transform) }?)
    })
}

/// Shows or hides an object.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_set_visible(
    renderer: FlowmatRenderer,
    object: FlowmatObject,
    visible: bool,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| entry.renderer.set_visible(entry.ids.key(object.id), visible))
}

/// Removes an object. Its mesh and material stay.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_remove_object(renderer: FlowmatRenderer, object: FlowmatObject) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let key = entry.ids.key(object.id);
        if entry.scenes.values().any(|scene| scene.owns_object(key)) {
            return Err(Error::InUse("object of a scene"));
        }
        entry.renderer.remove_object(key)
    })
}
