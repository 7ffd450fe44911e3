#version 450
#include "filter.glsl"

layout(binding = 1) uniform samplerCube source;

vec3 compute_radiance(vec3 direction) {
    // Six faces have as many texels as an octahedral map of 2.45 times their side.
    return textureLod(source, direction, log2(2.45 * textureSize(source, 0).x / ENVIRONMENT_SIDE)).rgb;
}
