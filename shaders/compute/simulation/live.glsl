// What the shaders of live water share. The Rust side is in src/simulation/live/transfer.rs.

// The side in cells of the tiles that are edited and read back.
#define LIVE_TILE_SIDE 16
// The `vec4`s that describe one hull or impulse.
#define DISTURBANCE_LENGTH 3
// How the bed of a tile approaches its new heights. Where it is dry or falls, it always arrives at once.
// It rises slowly enough for the water on it to run off.
#define BED_GRADUAL 1
// It rises at once, and lifts the water that is left.
#define BED_FINAL 2
// It rises at once, and replaces the water.
#define BED_INITIAL 3
// In metres a second.
#define BED_RISE_SPEED 3.0
// Shallower water, in metres, is neither drawn nor reported.
#define VISIBLE_DEPTH 0.005

struct LiveConstants {
    // Where the dispatch's list of tiles starts in the transfer buffer.
    uint list_offset;
    // Which of the two foam images is current.
    uint foam_index;
    uint is_first_frame;
    // The seconds that the steps of this frame took.
    float duration;
    // The flow map's value for 1 m/s along X and along Z.
    float flow_scale_x;
    float flow_scale_z;
};

#define EXTRA_PUSH_CONSTANTS LiveConstants live;
#include "common.glsl"
#include "foam.glsl"

layout(local_size_x = LIVE_TILE_SIDE, local_size_y = WORKGROUP_SIZE / LIVE_TILE_SIDE) in;

layout(binding = 7, r32f) uniform image2D even_foam;
layout(binding = 8, r32f) uniform image2D odd_foam;

float load_foam(ivec2 cell) {
    return constants.live.foam_index == 0u ? imageLoad(even_foam, cell).x : imageLoad(odd_foam, cell).x;
}

void store_foam(uint foam_index, ivec2 cell, float coverage) {
    if (foam_index == 0u) {
        imageStore(even_foam, cell, vec4(coverage));
    } else {
        imageStore(odd_foam, cell, vec4(coverage));
    }
}

ivec2 get_grid_size() {
    return constants.image_size - 2 * PADDING;
}
