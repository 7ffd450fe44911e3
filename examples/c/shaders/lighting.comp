#version 450
// Lights the G-buffer with a shadowed sun and a sky.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba16f) uniform writeonly image2D lit_color;
layout(binding = 1) uniform sampler2D albedo_buffer;
layout(binding = 2) uniform sampler2D normal_buffer;
layout(binding = 3) uniform sampler2D emission_buffer;
layout(binding = 4) uniform sampler2D depth_buffer;
layout(binding = 5) uniform sampler2D shadow_map;

// The colours are linear.
layout(push_constant) uniform Push {
    mat4 shadow_from_clip;
    vec4 sun_direction;
    vec4 sun_color;
    vec4 sky_color;
    vec4 horizon_color;
} push;

// Percentage-closer filtering with a tent of 4 by 4 texels. Depth is reversed.
float compute_sun_visibility(vec3 clip_position) {
    vec4 position = push.shadow_from_clip * vec4(clip_position, 1.0);
    position /= position.w;
    ivec2 size = textureSize(shadow_map, 0);
    vec2 center = (position.xy * 0.5 + 0.5) * size - 0.5;
    float visibility = 0.0;
    for (int index = 0; index < 16; index++) {
        vec2 texel = floor(center) + vec2(index % 4, index / 4) - 1.0;
        vec2 weights = (2.0 - abs(texel - center)) / 4.0;
        float occluder_depth = texelFetch(shadow_map, clamp(ivec2(texel), ivec2(0), size - 1), 0).r;
        visibility += weights.x * weights.y * step(occluder_depth, position.z);
    }
    return visibility;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(lit_color);
    if (any(greaterThanEqual(pixel, size))) return;

    float depth = texelFetch(depth_buffer, pixel, 0).r;
    vec3 color = push.horizon_color.rgb;
    if (depth > 0.0) {
        vec3 normal = texelFetch(normal_buffer, pixel, 0).xyz;
        float visibility = compute_sun_visibility(vec3((pixel + 0.5) / size * 2.0 - 1.0, depth));
        vec3 light = push.sun_color.rgb * max(dot(normal, push.sun_direction.xyz), 0.0) * visibility;
        light += mix(push.horizon_color.rgb, push.sky_color.rgb, 0.5) * (0.5 + 0.5 * normal.y);
        color = texelFetch(albedo_buffer, pixel, 0).rgb * light + texelFetch(emission_buffer, pixel, 0).rgb;
    }
    imageStore(lit_color, pixel, vec4(color, 1.0));
}
