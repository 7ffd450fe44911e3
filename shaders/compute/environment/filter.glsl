// Writes one level of the prefiltered environment map. The entry point implements compute_radiance.
#include "../../flowmat/environment_map.glsl"
#include "layout.glsl"

#define WORKGROUP_SIDE 8u

layout(local_size_x = WORKGROUP_SIDE, local_size_y = WORKGROUP_SIDE) in;
layout(binding = 0, rgba16f) uniform writeonly image2D output_image;

layout(push_constant) uniform Push {
    uint level;
} push;

vec3 compute_radiance(vec3 direction);

void main() {
    const float MAX_HALF_FLOAT = 65504.0;
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    vec3 radiance = compute_radiance(flowmat_octahedral_direction((vec2(texel) + 0.5) / imageSize(output_image)));
    imageStore(output_image, texel, vec4(clamp(mix(radiance, vec3(0.0), isnan(radiance)), 0.0, MAX_HALF_FLOAT), 1.0));
}
