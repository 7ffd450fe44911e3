#version 450
// Maps the light of a scene to the range of a display, in the `flowmat` command.
#include "../flowmat/common.glsl"

// The index in ToneMapping::ALL.
layout(constant_id = 0) const uint CURVE = 0;
// Both images hold sRGB-encoded values.
layout(constant_id = 1) const bool IS_ENCODED = false;

layout(set = 0, binding = 0) uniform sampler2D scene_color;

layout(push_constant) uniform Push {
    float exposure_scale;
} push;

layout(location = 0) in vec2 screen_position;
layout(location = 0) out vec4 output_color;

// The identity up to KNEE. Above it the largest channel approaches 1, and the colour approaches white.
vec3 map_neutral(vec3 color) {
    const float KNEE = 0.7;
    const float DESATURATION = 0.15;
    float peak = max(color.r, max(color.g, color.b));
    if (peak <= KNEE) return color;
    float mapped_peak = 1.0 - (1.0 - KNEE) * (1.0 - KNEE) / (peak + 1.0 - 2.0 * KNEE);
    return mix(vec3(mapped_peak), color * (mapped_peak / peak), 1.0 / (1.0 + DESATURATION * (peak - mapped_peak)));
}

// A sigmoid over the logarithm of each channel, which keeps middle grey.
vec3 map_filmic(vec3 color) {
    const float MIDDLE_GREY = 0.18;
    const float CONTRAST = 1.35;
    vec3 response = pow(color / MIDDLE_GREY, vec3(CONTRAST));
    return response / (response + 1.0 / MIDDLE_GREY - 1.0);
}

void main() {
    // A highlight may have overflowed the half floats of the image.
    const float MAX_VALUE = 65504.0;
    vec4 texel = clamp(texelFetch(scene_color, ivec2(gl_FragCoord.xy), 0), 0.0, MAX_VALUE);
    vec3 color = push.exposure_scale * (IS_ENCODED ? flowmat_to_linear(texel.rgb) : texel.rgb);
    if (CURVE == 1u) color = map_neutral(color);
    if (CURVE == 2u) color = map_filmic(min(color, MAX_VALUE));
    output_color = vec4(IS_ENCODED ? flowmat_to_srgb(color) : color, texel.a);
}
