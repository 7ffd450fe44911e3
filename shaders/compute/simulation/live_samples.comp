// Reads back tiles for gameplay queries.
#version 450
#include "live_readback.glsl"

float get_last_value(ivec2 cell, vec4 state) {
    return state.w + state.x;
}
