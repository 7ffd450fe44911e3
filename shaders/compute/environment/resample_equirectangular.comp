#version 450
#include "filter.glsl"

layout(binding = 1) uniform sampler2D source;

vec3 compute_radiance(vec3 direction) {
    return textureLod(source, flowmat_equirectangular_st(direction), log2(float(textureSize(source, 0).y) / ENVIRONMENT_SIDE)).rgb;
}
