//! The effect controls of objects. Those of materials are parameters.

use std::mem::MaybeUninit;

use super::arguments::required;
use super::objects::FlowmatObject;
use super::registry::{FlowmatRenderer, modify_renderer, read_renderer_into};
use super::status::FlowmatResult;
use crate::material::ObjectEffects;

/// What can differ between the objects of one instanced draw. A zeroed struct is invisible: start from
/// flowmat_get_object_effects().
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct FlowmatObjectEffects {
    /// Multiplies the material's colour and alpha. As a colour picker shows it; all ones at first.
    pub tint: [f32; 4],
    /// Multiplies the material's alpha. 1 at first.
    pub opacity: f32,
    /// Added to the material's `dissolve`.
    pub dissolve: f32,
    /// Advances the material's animation and scroll, in cycles.
    pub phase: f32,
}

/// Reads an object's effect controls.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_get_object_effects(
    renderer: FlowmatRenderer,
    object: FlowmatObject,
    effects: Option<&mut MaybeUninit<FlowmatObjectEffects>>,
) -> FlowmatResult {
    read_renderer_into(renderer, effects, |entry| {
        let ObjectEffects { tint, opacity, dissolve, phase } =
            entry.renderer.object_effects(entry.ids.key(object.id))?;
        Ok(FlowmatObjectEffects { tint: tint.into(), opacity, dissolve, phase })
    })
}

/// Sets an object's effect controls. The first use of each among a material's objects changes its pipelines.
#[unsafe(no_mangle)]
pub extern "C" fn flowmat_set_object_effects(
    renderer: FlowmatRenderer,
    object: FlowmatObject,
    effects: Option<&FlowmatObjectEffects>,
) -> FlowmatResult {
    modify_renderer(renderer, |entry| {
        let &FlowmatObjectEffects { tint, opacity, dissolve, phase } = required(effects, "effects")?;
        let effects = ObjectEffects { tint: tint.into(), opacity, dissolve, phase };
        entry.renderer.set_object_effects(entry.ids.key(object.id), effects)
    })
}
