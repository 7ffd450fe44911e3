#version 450
// Temporal anti-aliasing: blends this frame with the history, which the motion vectors reproject.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba16f) uniform writeonly image2D resolved_color;
layout(binding = 1) uniform sampler2D current_color;
layout(binding = 2) uniform sampler2D motion_buffer;
layout(binding = 3) uniform sampler2D history;

layout(push_constant) uniform Push {
    // Zero in the first frame, whose history is undefined.
    float history_weight;
} push;

// A Catmull-Rom filter, since a bilinear one would blur the history a little more in each frame.
vec3 sample_history(vec2 position, ivec2 size) {
    vec2 t = fract(position - 0.5);
    vec2 weights[4] = vec2[](t * (-0.5 + t * (1.0 - 0.5 * t)), 1.0 + t * t * (-2.5 + 1.5 * t),
                             t * (0.5 + t * (2.0 - 1.5 * t)), t * t * (-0.5 + 0.5 * t));
    vec3 color = vec3(0.0);
    for (int index = 0; index < 16; index++) {
        ivec2 offset = ivec2(index % 4, index / 4);
        ivec2 texel = clamp(ivec2(floor(position - 0.5)) + offset - 1, ivec2(0), size - 1);
        color += weights[offset.x].x * weights[offset.y].y * texelFetch(history, texel, 0).rgb;
    }
    return color;
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(resolved_color);
    if (any(greaterThanEqual(pixel, size))) return;

    vec3 color = texelFetch(current_color, pixel, 0).rgb;
    if (push.history_weight > 0.0) {
        // History outside the range of the neighbourhood belongs to another surface.
        vec3 min_color = color;
        vec3 max_color = color;
        for (int index = 0; index < 9; index++) {
            ivec2 neighbor = clamp(pixel + ivec2(index % 3, index / 3) - 1, ivec2(0), size - 1);
            vec3 neighbor_color = texelFetch(current_color, neighbor, 0).rgb;
            min_color = min(min_color, neighbor_color);
            max_color = max(max_color, neighbor_color);
        }
        vec2 previous_position = pixel + 0.5 - texelFetch(motion_buffer, pixel, 0).xy * size;
        vec3 previous_color = clamp(sample_history(previous_position, size), min_color, max_color);
        // Weighting by inverse brightness keeps values above 1 from dominating an edge.
        float current_weight = (1.0 - push.history_weight) / (1.0 + color.g);
        float previous_weight = push.history_weight / (1.0 + previous_color.g);
        color = mix(color, previous_color, previous_weight / (current_weight + previous_weight));
    }
    imageStore(resolved_color, pixel, vec4(color, 1.0));
}
