// A texture distorted by two crossing scrolls of noise.
#ifndef FLOWMAT_WATER
#define FLOWMAT_WATER

#include "common.glsl"

struct FlowmatWater {
    vec4 tint;  // in the space of the main texture; 0.5 leaves it unchanged
    vec2 force; // how far the noise pushes, in uv
};

// How far the noise pushes the main texture, in uv. `phase` is that of FlowmatPhases.
vec2 flowmat_water_distortion(FlowmatWater water, vec2 phase, FlowmatTexture noise_texture, vec2 uv) {
    float push = flowmat_fetch(noise_texture, uv + phase.xy).r + flowmat_fetch(noise_texture, uv + phase.yx).g - 1.0;
    return push * water.force;
}

vec4 flowmat_water_color(FlowmatWater water, FlowmatTexture main_texture, vec2 distorted_uv) {
    return 2.0 * water.tint * flowmat_fetch(main_texture, distorted_uv);
}

vec4 flowmat_water(FlowmatWater water, FlowmatPhases time, FlowmatTexture main_texture, FlowmatTexture noise_texture, vec2 uv) {
    return flowmat_water_color(water, main_texture, uv + flowmat_water_distortion(water, time.phase, noise_texture, uv));
}

#endif
