// flowmat's flow, steady, water and river surface functions for HLSL. They are the GLSL files beside this one,
// read through a few macros.
//
// Unity stores textures bottom row first: define FLOWMAT_BOTTOM_ROW_FIRST there before the include.
#ifndef FLOWMAT_HLSL
#define FLOWMAT_HLSL

struct FlowmatSampled {
    Texture2D image;
    SamplerState state;
};

FlowmatSampled flowmat_texture(Texture2D image, SamplerState state) {
    FlowmatSampled sampled;
    sampled.image = image;
    sampled.state = state;
    return sampled;
}

#define FlowmatTexture FlowmatSampled
#ifndef FLOWMAT_SAMPLE
#define FLOWMAT_SAMPLE(sampled, st) sampled.image.Sample(sampled.state, st)
#endif
#define FLOWMAT_SAMPLE_LEVEL(sampled, st, level) sampled.image.SampleLevel(sampled.state, st, level)
#define FLOWMAT_SAMPLE_SLOPED(sampled, st, dx, dy) sampled.image.SampleGrad(sampled.state, st, dx, dy)
#define FLOWMAT_DERIVATIVES(value) float4(ddx(value), ddy(value))
#define vec2 float2
#define vec3 float3
#define vec4 float4
#define mix lerp
#define fract frac
#define inversesqrt rsqrt
#define atan(y, x) atan2(y, x)

#include "evaluate.glsl"

#undef vec2
#undef vec3
#undef vec4
#undef mix
#undef fract
#undef inversesqrt
#undef atan

#endif
