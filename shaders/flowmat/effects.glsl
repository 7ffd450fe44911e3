// The effect controls that every kind has: uv sources, snapping, tint, mask, soft edge and dissolve.
#ifndef FLOWMAT_EFFECTS
#define FLOWMAT_EFFECTS

#include "flow.glsl"

// Bits of `effect_bits`.
#define FLOWMAT_EFFECT_TINT 1u // and opacity
#define FLOWMAT_EFFECT_MASK 2u
#define FLOWMAT_EFFECT_SCROLL 4u
#define FLOWMAT_EFFECT_VERTEX_TINT 8u
#define FLOWMAT_EFFECT_VERTEX_FLOW 16u
#define FLOWMAT_EFFECT_DISSOLVE 32u
#define FLOWMAT_EFFECT_DISSOLVE_NOISE 64u
#define FLOWMAT_EFFECT_SOFT_EDGE 128u
#define FLOWMAT_EFFECT_PIXEL_GRID 256u
#define FLOWMAT_EFFECT_OBJECT_TINT 512u // and opacity
#define FLOWMAT_EFFECT_OBJECT_DISSOLVE 1024u
#define FLOWMAT_EFFECT_OBJECT_PHASE 2048u

// `uv_sources` has a field of FLOWMAT_UV_FIELD_WIDTH bits for the material's uv, and one for each slot.
#define FLOWMAT_UV_FIELD_WIDTH 3u
#define FLOWMAT_UV_FIELD_MATERIAL 0u
#define FLOWMAT_UV_FIELD_MAIN 1u
#define FLOWMAT_UV_FIELD_FLOW 2u
#define FLOWMAT_UV_FIELD_NOISE 3u
#define FLOWMAT_UV_FIELD_MASK 4u
#define FLOWMAT_UV_FIELD_DISSOLVE 5u
#define FLOWMAT_GET_UV_SOURCE(sources, field) (((sources) >> (FLOWMAT_UV_FIELD_WIDTH * (field))) & ((1u << FLOWMAT_UV_FIELD_WIDTH) - 1u))

// Values of a field. The default of the material is the first uv, and that of a slot the material's uv.
#define FLOWMAT_UV_SOURCE_DEFAULT 0u
#define FLOWMAT_UV_SOURCE_FIRST 1u
#define FLOWMAT_UV_SOURCE_SECOND 2u
#define FLOWMAT_UV_SOURCE_WORLD 3u
#define FLOWMAT_UV_SOURCE_BOX 4u

// A mirrored texture repeats after two tiles, so a scroll is wrapped at that.
#define FLOWMAT_SCROLL_PERIOD 2.0

struct FlowmatMaterialEffects {
    vec4 tint; // alpha includes the opacity
    vec4 dissolve_color;
    vec2 pixel_grid;
    vec2 clocks_per_phase; // how far one cycle of an object's phase advances the two clocks
    vec2 scroll_per_phase;
    float dissolve;
    float dissolve_edge;
    float inverse_soft_edge;
};

struct FlowmatObjectEffects {
    vec4 tint; // alpha includes the opacity
    float dissolve;
    float phase;
};

// What the effects need of a pixel.
struct FlowmatEffectInputs {
    vec2 material_uv; // after tiling and offset
    vec2 first_uv;
    vec2 second_uv;
    vec2 world_uv;
    vec2 box_uv;
    FlowmatObjectEffects object;
};

struct FlowmatDissolve {
    bool is_removed;
    float edge_weight; // of dissolve_color
};

// As on the built-in plane: u runs along +X, and v along -Z.
vec2 flowmat_project_world_uv(vec3 position) {
    return vec2(position.x, -position.z);
}

// Projects along the axis that is nearest to `normal`. The weights break the ties of faces at 45 degrees.
vec2 flowmat_project_box_uv(vec3 position, vec3 normal) {
    vec3 alignment = abs(normal) * vec3(1.0, 1.04, 1.02);
    if (alignment.y >= max(alignment.x, alignment.z)) return flowmat_project_world_uv(position);
    return alignment.z >= alignment.x ? position.xy : vec2(-position.z, position.y);
}

FlowmatPhases flowmat_advance_phases(FlowmatPhases time, vec2 cycles) {
    vec2 clocks = time.phase + cycles;
    time.phase = fract(clocks);
    // The half keeps the quotient away from whole numbers, where rounding would decide the remainder.
    float cycle = time.cycle + floor(clocks.x);
    time.cycle = cycle - FLOWMAT_CYCLE_COUNT * floor((cycle + 0.5) / FLOWMAT_CYCLE_COUNT);
    return time;
}

vec2 flowmat_select_uv(FlowmatEffectInputs inputs, uint uv_sources, uint field) {
    uint source = FLOWMAT_GET_UV_SOURCE(uv_sources, field);
    if (source == FLOWMAT_UV_SOURCE_FIRST) return inputs.first_uv;
    if (source == FLOWMAT_UV_SOURCE_SECOND) return inputs.second_uv;
    if (source == FLOWMAT_UV_SOURCE_WORLD) return inputs.world_uv;
    return source == FLOWMAT_UV_SOURCE_BOX ? inputs.box_uv : inputs.material_uv;
}

// The centre of the cell of `grid` that holds `uv`. An axis with no cells is not snapped.
vec2 flowmat_snap_uv(vec2 uv, vec2 grid) {
    vec2 centre = (floor(uv * grid) + 0.5) / max(grid, 1e-9);
    return vec2(grid.x > 0.0 ? centre.x : uv.x, grid.y > 0.0 ? centre.y : uv.y);
}

float flowmat_hash_cell(vec2 cell, float period) {
    vec2 wrapped = cell + 0.5 - period * floor((cell + 0.5) / period);
    uint bits = (uint(wrapped.x) * 0x9e3779b1u) ^ ((uint(wrapped.y) + uint(period)) * 0x85ebca6bu);
    bits = (bits ^ (bits >> 15u)) * 0x2c1b3c6du;
    bits = (bits ^ (bits >> 12u)) * 0x297a2d39u;
    return float(bits >> 8u) / 16777216.0;
}

// Has `period` cells across the uv square, and tiles with it.
float flowmat_compute_value_noise(vec2 uv, float period) {
    vec2 cell = floor(uv * period);
    vec2 weights = smoothstep(0.0, 1.0, uv * period - cell);
    float lower = mix(flowmat_hash_cell(cell, period), flowmat_hash_cell(cell + vec2(1.0, 0.0), period), weights.x);
    float upper = mix(flowmat_hash_cell(cell + vec2(0.0, 1.0), period), flowmat_hash_cell(cell + 1.0, period), weights.x);
    return mix(lower, upper, weights.y);
}

// Stands in for an empty dissolve_noise slot. The logistic curve makes its histogram nearly flat.
float flowmat_compute_dissolve_noise(vec2 uv) {
    const float STEEPNESS = 11.5;
    float sum = 0.55 * flowmat_compute_value_noise(uv, 7.0) + 0.3 * flowmat_compute_value_noise(uv, 17.0) + 0.15 * flowmat_compute_value_noise(uv, 41.0);
    return 1.0 / (1.0 + exp(STEEPNESS * (0.5 - sum)));
}

// `uv` and `noise_texture` are read only where a dissolve is on.
FlowmatDissolve flowmat_compute_dissolve(FlowmatMaterialEffects effects, uint effect_bits, FlowmatObjectEffects object, FlowmatTexture noise_texture, vec2 uv) {
    FlowmatDissolve dissolve;
    dissolve.is_removed = false;
    dissolve.edge_weight = 0.0;
    if (FLOWMAT_HAS(effect_bits, FLOWMAT_EFFECT_DISSOLVE | FLOWMAT_EFFECT_OBJECT_DISSOLVE)) {
        float noise;
        if (FLOWMAT_HAS(effect_bits, FLOWMAT_EFFECT_DISSOLVE_NOISE)) {
            noise = flowmat_fetch(noise_texture, uv).r;
        } else {
            noise = flowmat_compute_dissolve_noise(uv);
        }
        float threshold = effects.dissolve + object.dissolve;
        // The edge grows from nothing, so that a threshold near 0 is near no effect.
        float width = min(effects.dissolve_edge, threshold);
        dissolve.is_removed = noise < threshold || threshold >= 1.0;
        if (width > 0.0) dissolve.edge_weight = clamp(1.0 - (noise - threshold) / width, 0.0, 1.0) * effects.dissolve_color.a;
    }
    return dissolve;
}

// The factor on a surface's colour and alpha. `thickness` is the distance to the scene behind the pixel.
// The edge of a dissolve darkens it, and emits dissolve_color times its edge_weight instead.
vec4 flowmat_compute_tint(FlowmatMaterialEffects effects, uint effect_bits, FlowmatObjectEffects object, FlowmatDissolve dissolve,
                          vec4 vertex_color, float thickness, FlowmatTexture mask_texture, vec2 mask_uv) {
    vec4 tint = object.tint;
    if (FLOWMAT_HAS(effect_bits, FLOWMAT_EFFECT_TINT)) tint *= effects.tint;
    if (FLOWMAT_HAS(effect_bits, FLOWMAT_EFFECT_VERTEX_TINT)) tint *= vertex_color;
    if (FLOWMAT_HAS(effect_bits, FLOWMAT_EFFECT_MASK)) tint.a *= flowmat_fetch(mask_texture, mask_uv).r;
    if (FLOWMAT_HAS(effect_bits, FLOWMAT_EFFECT_SOFT_EDGE)) tint.a *= clamp(thickness * effects.inverse_soft_edge, 0.0, 1.0);
    return vec4(tint.rgb * (1.0 - dissolve.edge_weight), tint.a);
}

#endif
