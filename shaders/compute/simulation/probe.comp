// Before a step: records the time, and the depth and discharge at each probe.
#version 450
#include "common.glsl"
#include "discharge.glsl"

layout(local_size_x = WORKGROUP_SIZE) in;

// The probes are the last `item_count` entries; only their `texel` is used.
layout(binding = 4, std430) readonly buffer ForcedCells {
    ForcedCell forced_cells[];
};

layout(binding = 5, std430) writeonly buffer Measurements {
    vec4 measurements[];
};

void main() {
    uint probe = gl_GlobalInvocationID.x;
    if (probe >= constants.item_count) return;
    Clock clock = control.clocks[constants.step_index % uint(CLOCK_COUNT)];
    if (probe == 0u) measurements[constants.output_offset] = vec4(clock.time, 0.0, 0.0);
    ivec2 texel = forced_cells[uint(forced_cells.length()) - constants.item_count + probe].texel;
    vec3 flow = compute_cell_flow(texel, get_stable_time_step(clock));
    measurements[constants.output_offset + 1u + probe] = vec4(flow, 0.0);
}
