// Reads back tiles of a saved state.
#version 450
#include "live_readback.glsl"

float get_last_value(ivec2 cell, vec4 state) {
    return load_foam(cell);
}
