// Bindings, constants and functions that all simulation shaders share.
// The Rust side of each block is in src/simulation/layout.rs.
#extension GL_EXT_samplerless_texture_functions : require

// Texels around the grid: one ring of ghost cells, and one of walls behind it.
#define PADDING 2
// Time steps between two updates of the active tile list. Water advances at most one cell a step.
#define STEPS_PER_BATCH 8
#define CLOCK_COUNT 4
// The invocation count of every shader but the step, and the least that Vulkan guarantees.
#define WORKGROUP_SIZE 128
// The width of a two-dimensional dispatch; one dimension holds only 65,535 workgroups.
#define DISPATCH_WIDTH 32768
// Columns that a workgroup of the step computes beside its tile.
#define LEFT_HALO 1
#define RIGHT_HALO 2
// Water no deeper than this, in metres, does not move.
#define DRY_DEPTH 0.00001
#define GRAVITY 9.81
// The time step as a fraction of the stability limit.
#define COURANT_NUMBER 0.9
// The current counts more than its speed in that limit, which keeps fronts and fast sheets accurate.
#define CURRENT_WEIGHT 1.5

// The time and the largest signal rate of one state. The shaders cycle through CLOCK_COUNT of them,
// so that a dispatch reads one, writes the next and clears a third.
struct Clock {
    // Whole seconds and the fraction of a second.
    vec2 time;
    // The float bits of the inverse of the stability limit; they order like the floats.
    uint rate_bits;
    // The time step that led to this state.
    float time_step;
};

// A cell that exchanges water with the outside.
struct ForcedCell {
    ivec2 texel;
    // A BOUNDARY_ value in each of four nibbles, in the order left, right, top, bottom; and the _FLAG bits.
    uint flags;
    // Metres of depth a second.
    float source_rate;
    // The parameter of each side's boundary.
    vec4 boundary_values;
    // The depth that each ghost cell was last set to.
    vec4 ghost_depths;
};

layout(push_constant) uniform PushConstants {
    ivec2 image_size;
    ivec2 tile_size;
    ivec2 tile_count;
    vec2 inverse_cell_size;
    vec2 end_time;
    // Gravity times the square of Manning's coefficient.
    float friction;
    // The least signal rate, which bounds the time step.
    float min_rate;
    // The index of the step in its batch.
    uint step_index;
    // Which of the two dispatch argument sets the batch uses.
    uint batch_parity;
    // The length of the list that the shader works through.
    uint item_count;
    // Where the shader's output starts in `measurements`.
    uint output_offset;
    // Non-zero if a sampling shader visits every tile with weight 1.
    uint is_snapshot;
    // The time in seconds over which foam fades to 1/e.
    float foam_lifetime;
#ifdef EXTRA_PUSH_CONSTANTS
    EXTRA_PUSH_CONSTANTS
#endif
} constants;

// Each texel holds the depth, the velocity along X at the cell's right face, the velocity along Z at
// its top face, and the height of the bed.
layout(binding = 0) uniform texture2D previous_state;
layout(binding = 1, rgba32f) uniform image2D next_state;

layout(binding = 2, std430) buffer Control {
    Clock clocks[CLOCK_COUNT];
    vec2 batch_start_time;
    uint step_count;
    uint padding;
    // Non-zero for each tile that water can reach during the next batch.
    uint tile_flags[];
} control;

#ifndef SCHEDULE_ACCESS
#define SCHEDULE_ACCESS readonly
#endif
layout(binding = 3, std430) SCHEDULE_ACCESS buffer Schedule {
    // For each batch parity: the workgroup counts over the active tiles, with the tile count in w.
    uvec4 tile_dispatch[2];
    uvec4 forcing_dispatch;
    uint active_tiles[];
} schedule;

vec4 load_state(ivec2 texel) {
    return texelFetch(previous_state, clamp(texel, ivec2(0), constants.image_size - 1), 0);
}

float subtract_times(vec2 later, vec2 earlier) {
    precise float difference = (later.x - earlier.x) + (later.y - earlier.y);
    return difference;
}

float get_stable_time_step(Clock clock) {
    return COURANT_NUMBER / max(uintBitsToFloat(clock.rate_bits), constants.min_rate);
}

// The inverse of the longest stable time step for gravity waves on a current.
vec4 compute_signal_rate(vec4 depth, vec4 velocity_x, vec4 velocity_z) {
    vec2 inverse_size = constants.inverse_cell_size;
    vec4 wave_rate = sqrt(GRAVITY * dot(inverse_size, inverse_size) * depth);
    return wave_rate + CURRENT_WEIGHT * (abs(velocity_x) * inverse_size.x + abs(velocity_z) * inverse_size.y);
}

// Raises the signal rate of a clock. The plain read spares most invocations the atomic.
void report_signal_rate(uint clock_index, float rate) {
    uint rate_bits = floatBitsToUint(rate);
    if (rate_bits > control.clocks[clock_index].rate_bits) {
        atomicMax(control.clocks[clock_index].rate_bits, rate_bits);
    }
}

// Flags every tile that water in a rectangle of texels can reach during one batch.
void flag_reachable_tiles(ivec2 min_texel, ivec2 max_texel) {
    ivec2 first = max(min_texel - (STEPS_PER_BATCH + 1), 0) / constants.tile_size;
    ivec2 last = min((max_texel + (STEPS_PER_BATCH + 1)) / constants.tile_size, constants.tile_count - 1);
    for (int row = first.y; row <= last.y; row++) {
        for (int column = first.x; column <= last.x; column++) {
            control.tile_flags[row * constants.tile_count.x + column] = 1u;
        }
    }
}

uint get_workgroup_index() {
    return gl_WorkGroupID.y * uint(DISPATCH_WIDTH) + gl_WorkGroupID.x;
}

// Finds the first texel of this workgroup's tile. Returns false past the end of the list.
bool find_tile_origin(out ivec2 origin) {
    bool is_snapshot = constants.is_snapshot != 0u;
    uint index = get_workgroup_index();
    uint total_count = uint(constants.tile_count.x * constants.tile_count.y);
    origin = ivec2(0);
    if (index >= (is_snapshot ? total_count : schedule.tile_dispatch[constants.batch_parity].w)) return false;
    int tile = int(is_snapshot ? index : schedule.active_tiles[index]);
    origin = ivec2(tile % constants.tile_count.x, tile / constants.tile_count.x) * constants.tile_size;
    return true;
}
