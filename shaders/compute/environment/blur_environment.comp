#version 450
#include "filter.glsl"

// The previous level.
layout(binding = 1) uniform sampler2D source;

// Averages the previous level over a cosine-weighted cone, which at the last level is the hemisphere.
vec3 compute_radiance(vec3 direction) {
    const float GOLDEN_ANGLE = 2.39996323;
    bool is_irradiance = push.level == ENVIRONMENT_LEVEL_COUNT - 1u;
    uint sample_count = is_irradiance ? 512u : 4u << min(push.level, 4u) / 2u;
    float max_sine = is_irradiance ? 1.0 : 4.0 / imageSize(output_image).x;
    vec3 tangent = normalize(cross(direction, abs(direction.y) < 0.9 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0)));
    vec3 bitangent = cross(direction, tangent);
    vec3 sum = vec3(0.0);
    for (uint index = 0u; index < sample_count; index++) {
        float sine = max_sine * sqrt((index + 0.5) / sample_count);
        float angle = GOLDEN_ANGLE * index;
        vec3 tap = sine * (cos(angle) * tangent + sin(angle) * bitangent) + sqrt(1.0 - sine * sine) * direction;
        sum += textureLod(source, flowmat_octahedral_st(tap), 0.0).rgb;
    }
    return sum / sample_count;
}
