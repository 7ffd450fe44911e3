//! Selects the varyings that a pipeline of the forward pass does not need.
//!
//! A driver that does not link the two stages, such as lavapipe, stores and sets up every declared varying for
//! each triangle, even if specialization leaves it unread.

use super::target_options::Attachments;
use crate::renderer::resources::materials::PipelineState;
use crate::renderer::shader_interface::SpecializationConstants;
use crate::shader_constants::flowmat::effects;
use crate::shader_constants::passes::{forward as glsl, view};

/// Returns a mask of the locations whose values cannot reach any output of the fragment shader.
pub fn find_unused_varyings(
    state: PipelineState,
    constants: &SpecializationConstants,
    attachments: Attachments,
) -> u32 {
    let has_effect = |bits| constants.effects & bits != 0;
    let has_uv_sources = constants.uv_sources != 0;
    let has_motion = attachments.motion.is_some();
    // Fog, the refraction layer, flat normals and projections of the world need it too.
    let reads_position = state.is_lit
        || constants.view_options & view::VIEW_FOG != 0
        || constants.view_options >> view::STAGE_SHIFT != view::STAGE_SURFACE
        || attachments.normal.is_some()
        || has_uv_sources
        || has_motion;
    let conditional_locations = [
        (glsl::POSITION_LOCATION, reads_position),
        (glsl::NORMAL_LOCATION, constants.has_normals != 0),
        (glsl::COLOR_LOCATION, constants.has_colors != 0),
        (glsl::MESH_UVS_LOCATION, has_uv_sources || state.attributes.second_uv),
        (glsl::OBJECT_TINT_LOCATION, has_effect(effects::FLOWMAT_EFFECT_OBJECT_TINT)),
        (
            glsl::OBJECT_CONTROLS_LOCATION,
            has_effect(effects::FLOWMAT_EFFECT_OBJECT_DISSOLVE | effects::FLOWMAT_EFFECT_OBJECT_PHASE),
        ),
        (glsl::PREVIOUS_POSITION_LOCATION, has_motion),
        (glsl::MATERIAL_TINT_LOCATION, has_effect(effects::FLOWMAT_EFFECT_TINT)),
        (glsl::SCROLL_LOCATION, has_effect(effects::FLOWMAT_EFFECT_SCROLL)),
        (glsl::UV_TRANSFORM_LOCATION, has_uv_sources),
        (glsl::TIME_STEPS_LOCATION, has_motion),
    ];
    let mut unused_locations = 0;
    for (location, is_used) in conditional_locations {
        if !is_used {
            unused_locations |= 1 << location;
        }
    }
    unused_locations
}
