// Carries foam along the current for the duration of one batch, and fades it.
#version 450
#include "common.glsl"
#include "foam.glsl"
#include "sampling.glsl"

float load_foam(ivec2 cell) {
    return imageLoad(foam, cell).x;
}

void process_cell(ivec2 cell, float batch_duration) {
    ivec2 texel = cell + PADDING;
    vec4 state = load_state(texel);
    float coverage = 0.0;
    if (state.x > DRY_DEPTH) coverage = advect_foam(cell, compute_centre_velocity(texel, state), batch_duration);
    imageStore(advected_foam, cell, vec4(coverage));
}
