// Adds foam where water jumps, falls or shears.
#version 450
#include "common.glsl"
#include "foam.glsl"
#include "sampling.glsl"

float load_foam(ivec2 cell) {
    return imageLoad(advected_foam, cell).x;
}

void process_cell(ivec2 cell, float batch_duration) {
    ivec2 texel = cell + PADDING;
    imageStore(foam, cell, vec4(max(load_foam(cell), produce_foam(texel, load_state(texel)))));
}
