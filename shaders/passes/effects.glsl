// The effect controls of a pipeline, for all stages. pixel_effects.glsl applies them to every kind.
#include "../flowmat/effects.glsl"

#define HAS_EFFECT(bits) FLOWMAT_HAS(EFFECTS, bits)
#define GET_UV_SOURCE(field) FLOWMAT_GET_UV_SOURCE(UV_SOURCES, field)
