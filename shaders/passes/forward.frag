#version 450
#include "sampling.glsl"
#include "material.glsl"
#include "fragment_inputs.glsl"
#include "shading.glsl"
#include "pixel_effects.glsl"
#define VARYING in
#include "forward.glsl"
#include "varyings.glsl"
#include "attachments.glsl"
#include "stages.glsl"

void main() {
#ifdef MERGED
    load_fragment_material();
#endif
    if (is_culled_by_stage()) discard;
    FlowmatEffectInputs inputs = create_effect_inputs(varying_position);
    SurfaceInputs surface = evaluate_surface(inputs);
    FlowmatDissolve dissolve = compute_dissolve(inputs);
    float effect_opacity = apply_color_effects(surface, inputs, dissolve);
    DeferredSurface deferred = create_deferred_surface(surface);
    write_deferred_surface(deferred, effect_opacity);
    if (HAS_OUTPUT(OUTPUT_MOTION)) write_geometry(OUTPUT_MOTION, vec4(compute_motion(inputs, surface.uv_motion), 0.0, deferred.alpha));
    if (HAS_OUTPUT(OUTPUT_COLOR)) write_color(OUTPUT_COLOR, compute_stage_color(surface), effect_opacity);
    // Last, so that the neighbouring pixels keep their derivatives.
    if (dissolve.is_removed || is_uncovered(surface)) discard;
}
