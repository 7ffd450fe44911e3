#version 450
// Packs three textures into one: a normal map at two scales in red and green, and two scalar masks
// in blue and alpha.

#define WORKGROUP_SIDE 8u

layout(local_size_x = WORKGROUP_SIDE, local_size_y = WORKGROUP_SIDE) in;
layout(binding = 0, rgba8) uniform writeonly image2D packed_texture;
layout(binding = 1) uniform sampler2D normal_texture;
layout(binding = 2) uniform sampler2D blue_texture;
layout(binding = 3) uniform sampler2D alpha_texture;

layout(push_constant) uniform Push {
    // The channel weights that reduce each mask texture to a scalar.
    vec4 blue_weights;
    vec4 alpha_weights;
    vec2 normal_scale;
    vec2 normal_bias;
    float detail;
    float detail_tiling;
    float blue_detail; // the weight of a fine copy of the blue mask
} push;

// Averages `image` over one texel of `packed_texture` at `tiling` repeats. Several taps make up for a missing mip
// level, and for the longer side of an image that is not square.
vec4 fetch_filtered(sampler2D image, vec2 st, float tiling) {
    const float MAX_TAP_COUNT = 8.0;
    float footprint = tiling / imageSize(packed_texture).x;
    vec2 texel_counts = vec2(textureSize(image, 0)) * footprint;
    float level = clamp(log2(min(texel_counts.x, texel_counts.y)), 0.0, float(textureQueryLevels(image) - 1));
    vec2 tap_counts = clamp(round(texel_counts / exp2(level)), 1.0, MAX_TAP_COUNT);
    vec4 sum = vec4(0.0);
    for (float y = 0.5; y < tap_counts.y; y++) {
        for (float x = 0.5; x < tap_counts.x; x++) {
            sum += textureLod(image, st * tiling + (vec2(x, y) / tap_counts - 0.5) * footprint, level);
        }
    }
    return sum / (tap_counts.x * tap_counts.y);
}

// From -0.5 to 0.5, with y up.
vec2 fetch_slope(vec2 st, float tiling) {
    return fetch_filtered(normal_texture, st, tiling).rg * push.normal_scale + push.normal_bias;
}

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(texel, imageSize(packed_texture)))) return;

    vec2 st = (vec2(texel) + 0.5) / imageSize(packed_texture);
    vec2 coarse = fetch_slope(st, 1.0);
    // The fine scale is rotated by 90 degrees to decorrelate it from the coarse one.
    vec2 fine = fetch_slope(vec2(st.y, -st.x), push.detail_tiling);
    vec2 slope = (coarse + push.detail * vec2(fine.y, -fine.x)) * inversesqrt(1.0 + push.detail * push.detail);
    float blue = dot(fetch_filtered(blue_texture, st, 1.0), push.blue_weights);
    float fine_blue = dot(fetch_filtered(blue_texture, vec2(st.y, -st.x), push.detail_tiling), push.blue_weights);
    blue = 0.5 + (blue - 0.5 + push.blue_detail * (fine_blue - 0.5)) * inversesqrt(1.0 + push.blue_detail * push.blue_detail);
    float alpha = dot(fetch_filtered(alpha_texture, st, 1.0), push.alpha_weights);
    imageStore(packed_texture, texel, vec4(slope + 0.5, blue, alpha));
}
