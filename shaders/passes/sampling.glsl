// Routes the fetches and derivatives of a kind through pixel_effects.glsl. An entry point includes this
// file before the kind. A stage without quads defines the two STAGE macros first.
#ifndef STAGE_SAMPLE
#define STAGE_SAMPLE(image, st) texture(image, st)
#define STAGE_DERIVATIVES(value) vec4(dFdxCoarse(value), dFdyCoarse(value))
#define FLOWMAT_QUERY_LEVEL(image, st, computed_level) query_material_level(image, st, computed_level)
#endif

vec4 sample_material_texture(sampler2D image, vec2 st);
vec4 get_material_derivatives(vec2 value);
float query_material_level(sampler2D image, vec2 st, float computed_level);

#define FLOWMAT_SAMPLE(image, st) sample_material_texture(image, st)
#define FLOWMAT_DERIVATIVES(value) get_material_derivatives(value)
