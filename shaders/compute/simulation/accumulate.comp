// Adds the state to the sums of the time average.
#version 450
#include "common.glsl"
#include "discharge.glsl"
#include "sampling.glsl"

void process_cell(ivec2 cell, float batch_duration) {
    vec3 flow = compute_cell_flow(cell + PADDING, get_stable_time_step(control.clocks[0]));
    if (flow.x == 0.0) return;
    float weight = constants.is_snapshot != 0u ? 1.0 : batch_duration;
    float foam_coverage = constants.foam_lifetime > 0.0 ? imageLoad(foam, cell).x : 0.0;
    imageStore(field_sums, cell, imageLoad(field_sums, cell) + weight * vec4(flow, foam_coverage));
}
