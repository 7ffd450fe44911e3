// What every material shares. Nothing in this directory declares a binding: textures and
// parameters are arguments, so any shader can include these files.
//
// All but river.glsl and lighting.glsl also compile as HLSL, through flowmat.hlsl. So they use no struct
// constructors, no one-argument vector constructors and no global constants.
#ifndef FLOWMAT_COMMON
#define FLOWMAT_COMMON

#ifndef FlowmatTexture
#define FlowmatTexture sampler2D
#define FLOWMAT_SAMPLE_LEVEL(image, st, level) textureLod(image, st, level)
#define FLOWMAT_SAMPLE_SLOPED(image, st, dx, dy) textureGrad(image, st, dx, dy)
#endif

// A stage without derivatives defines these two before the include.
#ifndef FLOWMAT_SAMPLE
#define FLOWMAT_SAMPLE(image, st) texture(image, st)
#define FLOWMAT_DERIVATIVES(value) vec4(dFdx(value), dFdy(value))
#endif

// Whole cycles are counted modulo this number, which has many divisors.
#define FLOWMAT_CYCLE_COUNT 240.0

// Time, wrapped on the CPU in double precision so that it is as exact after a month as at the start.
struct FlowmatPhases {
    vec2 phase;  // how far the material's two clocks are through their cycles, 0 to 1
    float cycle; // whole cycles of the first clock, modulo FLOWMAT_CYCLE_COUNT
    float unused;
};

// v runs up, and images are stored top row first unless FLOWMAT_BOTTOM_ROW_FIRST is defined.
vec2 flowmat_st(vec2 uv) {
#ifdef FLOWMAT_BOTTOM_ROW_FIRST
    return uv;
#else
    return vec2(uv.x, 1.0 - uv.y);
#endif
}

// The derivative of flowmat_st.
vec2 flowmat_get_st_signs() {
    return flowmat_st(vec2(1.0, 1.0)) - flowmat_st(vec2(0.0, 0.0));
}

vec4 flowmat_fetch(FlowmatTexture image, vec2 uv) {
    return FLOWMAT_SAMPLE(image, flowmat_st(uv));
}

// Blends two mip levels only around the middle between them ("brilinear" filtering), so that most pixels read one.
float flowmat_sharpen_level(float level) {
    const float BLEND_START = 0.3;
    const float BLEND_WIDTH = 0.3;
    return floor(level) + clamp((fract(level) - BLEND_START) / BLEND_WIDTH, 0.0, 1.0);
}

// The transfer functions of IEC 61966-2-1.
vec3 flowmat_to_linear(vec3 c) {
    vec3 curve = exp2(2.4 * log2((max(c, 0.04045) + 0.055) / 1.055));
    return mix(c / 12.92, curve, step(0.04045, c));
}

vec3 flowmat_to_srgb(vec3 c) {
    vec3 curve = 1.055 * exp2(log2(max(c, 0.0031308)) / 2.4) - 0.055;
    return mix(c * 12.92, curve, step(0.0031308, c));
}

#endif
