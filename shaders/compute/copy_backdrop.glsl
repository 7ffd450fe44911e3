// Copies a target's colour and depth attachments into the backdrop. With MULTISAMPLED it resolves them.

// The largest finite half float.
#define MAX_HALF 65504.0

#ifdef MULTISAMPLED
#define SOURCE_TEXTURE sampler2DMSArray
#else
#define SOURCE_TEXTURE sampler2DArray
#endif

layout(local_size_x_id = 0, local_size_y_id = 1) in;
layout(binding = 0, rgba16f) uniform writeonly image2DArray backdrop_color;
layout(binding = 1, r32f) uniform writeonly image2DArray backdrop_depth;
layout(binding = 2) uniform SOURCE_TEXTURE source_color;
layout(binding = 3) uniform SOURCE_TEXTURE source_depth;

layout(push_constant) uniform Push {
    // The pixels to copy, from `origin` up to but excluding `end`.
    uvec2 origin;
    uvec2 end;
    uint sample_count;
    uint is_depth_reversed;
} push;

void main() {
    uvec2 pixel = push.origin + gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, push.end))) return;

    // The last argument of texelFetch is the sample index, or mip level 0 of a single-sampled texture.
    ivec3 texel = ivec3(pixel, gl_GlobalInvocationID.z);
    int farthest_index = 0;
    float depth = texelFetch(source_depth, texel, 0).r;
#ifdef MULTISAMPLED
    for (int index = 1; index < int(push.sample_count); index++) {
        // At a silhouette, water covers only the samples that lie behind it, so the farthest one is kept. A mean
        // colour would hold what is in front of the water, and refraction would show that as a halo.
        float sample_depth = texelFetch(source_depth, texel, index).r;
        if (push.is_depth_reversed != 0u ? sample_depth < depth : sample_depth > depth) {
            depth = sample_depth;
            farthest_index = index;
        }
    }
#endif
    imageStore(backdrop_color, texel, clamp(texelFetch(source_color, texel, farthest_index), -MAX_HALF, MAX_HALF));
    imageStore(backdrop_depth, texel, vec4(depth));
}
