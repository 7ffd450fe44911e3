#version 450
// The fragment stage of a target without colour outputs. Specialization leaves only what can discard a pixel.
#include "sampling.glsl"
#include "material.glsl"
#include "fragment_inputs.glsl"
#include "shading.glsl"
#include "pixel_effects.glsl"
#define VARYING in
#include "forward.glsl"
#include "varyings.glsl"
#include "stages.glsl"

void main() {
#ifdef MERGED
    load_fragment_material();
#endif
    FlowmatEffectInputs inputs = create_effect_inputs(varying_position);
    SurfaceInputs surface = evaluate_surface(inputs);
    if (compute_dissolve(inputs).is_removed || is_uncovered(surface)) discard;
}
