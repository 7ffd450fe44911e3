// Starts a batch: lists the flagged tiles, or none once the end time is reached.
#version 450
#define SCHEDULE_ACCESS
#include "common.glsl"

layout(local_size_x = WORKGROUP_SIZE) in;

void main() {
    uint tile = get_workgroup_index() * uint(WORKGROUP_SIZE) + gl_LocalInvocationID.x;
    vec2 time = control.clocks[0].time;
    bool is_running = subtract_times(constants.end_time, time) > 0.0;
    if (tile == 0u) {
        control.batch_start_time = time;
        schedule.tile_dispatch[1u - constants.batch_parity] = uvec4(0u, 0u, 1u, 0u);
        uint forcing_count = (constants.item_count + uint(WORKGROUP_SIZE - 1)) / uint(WORKGROUP_SIZE);
        schedule.forcing_dispatch = uvec4(is_running ? forcing_count : 0u, 1u, 1u, 0u);
    }
    if (!is_running || tile >= uint(constants.tile_count.x * constants.tile_count.y)) return;
    // Tile 0 always runs, so that the clock advances on dry terrain too.
    if (control.tile_flags[tile] == 0u && tile != 0u) return;
    control.tile_flags[tile] = 0u;

    // The order of the list varies between runs, and no result depends on it.
    uint index = atomicAdd(schedule.tile_dispatch[constants.batch_parity].w, 1u);
    schedule.active_tiles[index] = tile;
    if (index < uint(DISPATCH_WIDTH)) atomicMax(schedule.tile_dispatch[constants.batch_parity].x, index + 1u);
    if (index % uint(DISPATCH_WIDTH) == 0u) atomicAdd(schedule.tile_dispatch[constants.batch_parity].y, 1u);
}
