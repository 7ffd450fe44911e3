// The compute equivalent of render_to_texture.frag. The entry point defines IMAGE_FORMAT before this
// file, and includes the kind and render_to_texture.glsl after it.

#define WORKGROUP_SIDE 8u

layout(local_size_x = WORKGROUP_SIDE, local_size_y = WORKGROUP_SIDE) in;
layout(set = 0, binding = 0, IMAGE_FORMAT) uniform writeonly image2D output_image;

// Double-buffered, so that one barrier for each fetch is enough.
shared vec2 shared_values[2][WORKGROUP_SIDE * WORKGROUP_SIDE];
uint buffer_index = 0;

// Derivatives over 2x2 quads, as a fragment shader takes them, so that both select the same mip levels.
vec4 compute_derivatives(vec2 value) {
    uint quad_origin = gl_LocalInvocationIndex & ~(WORKGROUP_SIDE + 1);
    buffer_index ^= 1;
    shared_values[buffer_index][gl_LocalInvocationIndex] = value;
    barrier();
    vec2 right = shared_values[buffer_index][quad_origin + 1];
    vec2 below = shared_values[buffer_index][quad_origin + WORKGROUP_SIDE];
    return vec4(right, below) - shared_values[buffer_index][quad_origin].xyxy;
}

vec4 sample_with_derivatives(sampler2D image, vec2 st) {
    vec4 derivatives = compute_derivatives(st);
    return textureGrad(image, st, derivatives.xy, derivatives.zw);
}

#define STAGE_SAMPLE(image, st) sample_with_derivatives(image, st)
#define STAGE_DERIVATIVES(value) compute_derivatives(value)
#include "sampling.glsl"

vec4 shade_texel(vec2 texel);

void main() {
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    vec4 color = shade_texel(vec2(texel) + 0.5);
    if (all(lessThan(texel, imageSize(output_image)))) imageStore(output_image, texel, color);
}
