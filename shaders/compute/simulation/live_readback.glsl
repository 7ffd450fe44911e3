// Writes the clock and a list of tiles to host memory. A workgroup takes one tile.
#include "live.glsl"

// Element 0 gets the clock. A tile is its first cell. From `output_offset`, each cell gets its depth,
// its velocity, and one more value.
layout(binding = 4, std430) buffer Transfer {
    vec4 transfer[];
};

// The including shader defines it.
float get_last_value(ivec2 cell, vec4 state);

void main() {
    if (gl_GlobalInvocationID == uvec3(0u)) {
        Clock clock = control.clocks[constants.step_index % uint(CLOCK_COUNT)];
        transfer[0] = vec4(clock.time, uintBitsToFloat(clock.rate_bits), 0.0);
    }
    ivec2 first_cell = ivec2(transfer[constants.live.list_offset + gl_WorkGroupID.x].xy);
    uint tile_offset = constants.output_offset + gl_WorkGroupID.x * uint(LIVE_TILE_SIDE * LIVE_TILE_SIDE);
    for (uint row = gl_LocalInvocationID.y; row < uint(LIVE_TILE_SIDE); row += gl_WorkGroupSize.y) {
        ivec2 cell = min(first_cell + ivec2(gl_LocalInvocationID.x, row), get_grid_size() - 1);
        vec4 state = load_state(cell + PADDING);
        vec2 velocity = state.x > DRY_DEPTH ? compute_centre_velocity(cell + PADDING, state) : vec2(0.0);
        transfer[tile_offset + row * uint(LIVE_TILE_SIDE) + gl_LocalInvocationID.x] = vec4(state.x, velocity, get_last_value(cell, state));
    }
}
