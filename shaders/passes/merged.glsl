// A merged draw, whose instances have different materials with the same textures and pipeline.
//
// Each stage first fills in `material` and `push`, which other draws take from set 1 and from push constants. The
// vertex stage reads the material table and passes the values on. The fragment stage reads it only for the
// dissolve, the soft edge and the pixel grid: lavapipe is slow at that, and gives zeros to the helper invocations
// from which derivatives are taken.

// The size of the largest MATERIAL_PARAMETERS that can be merged, in vec4s.
#define MERGED_PARAMETER_COUNT 3u

struct MaterialRecord {
    vec2 tiling;
    vec2 offset;
    vec4 parameters[MERGED_PARAMETER_COUNT];
    FlowmatMaterialEffects effects;
    // The kind's two clocks, then the scroll in u and in v. src/material/fixed_point_clock.rs encodes them.
    uvec4 clocks[4];
    vec4 clock_rates; // in cycles a second
};

layout(set = 2, binding = 3) readonly buffer MaterialTable {
    MaterialRecord records[];
} material_table;

layout(push_constant) uniform MergedPush {
    uvec2 ticks; // the time as a 64-bit integer, low word first
    uvec2 previous_ticks;
    float time_step; // in seconds
    float uv_spacing;
} merged_push;

layout(location = PARAMETERS_LOCATION) flat VARYING vec4 varying_parameters[MERGED_PARAMETER_COUNT];
layout(location = PHASES_LOCATION) flat VARYING vec4 varying_phases_and_index; // two phases, the cycle, the material
layout(location = MATERIAL_TINT_LOCATION) flat VARYING vec4 varying_material_tint;
layout(location = SCROLL_LOCATION) flat VARYING vec2 varying_scroll;
layout(location = UV_TRANSFORM_LOCATION) flat VARYING vec4 varying_tiling_and_offset;
layout(location = TIME_STEPS_LOCATION) flat VARYING vec4 varying_time_steps; // of the clocks, then of the scroll

#ifdef VERTEX_STAGE
// Returns the phase of a clock, and its whole cycles modulo FLOWMAT_CYCLE_COUNT.
vec2 evaluate_clock(uvec4 clock, uvec2 ticks) {
    // Bits 64 to 95 of the product of `ticks` and `clock.xyz`, without the carries from the bits below.
    uvec2 high_words;
    uvec2 low_words;
    umulExtended(ticks, clock.yx, high_words, low_words);
    uint period_fraction = clock.w + ticks.x * clock.z + ticks.y * clock.y + high_words.x + high_words.y;
    uint cycle;
    uint phase;
    umulExtended(period_fraction, uint(FLOWMAT_CYCLE_COUNT), cycle, phase);
    return vec2(float(phase >> 8u) / 16777216.0, float(cycle));
}

FlowmatPhases evaluate_phases(MaterialRecord record, uvec2 ticks) {
    vec2 first = evaluate_clock(record.clocks[0], ticks);
    vec2 second = evaluate_clock(record.clocks[1], ticks);
    return FlowmatPhases(vec2(first.x, second.x), first.y, 0.0);
}

float evaluate_scroll(uvec4 clock) {
    vec2 position = evaluate_clock(clock, merged_push.ticks);
    return position.x - mod(position.y, FLOWMAT_SCROLL_PERIOD);
}

// Specialization removes the loads that a pipeline does not need.
void load_vertex_material(uint material_index, float object_phase) {
    MaterialRecord record = material_table.records[material_index];
    material.tiling = record.tiling;
    material.offset = record.offset;
    material.effects = record.effects;
#ifdef MATERIAL_PARAMETERS
    material.parameters = UNPACK_PARAMETERS(record.parameters);
    varying_parameters = record.parameters;
#endif
    push.time = evaluate_phases(record, merged_push.ticks);
    push.previous_time = evaluate_phases(record, merged_push.previous_ticks);
    push.uv_spacing = merged_push.uv_spacing;

    FlowmatPhases time = push.time;
    vec2 scroll = vec2(evaluate_scroll(record.clocks[2]), evaluate_scroll(record.clocks[3]));
    if (HAS_EFFECT(FLOWMAT_EFFECT_OBJECT_PHASE)) {
        time = flowmat_advance_phases(time, object_phase * record.effects.clocks_per_phase);
        scroll += object_phase * record.effects.scroll_per_phase;
    }
    varying_phases_and_index = vec4(time.phase, time.cycle, float(material_index));
    varying_material_tint = record.effects.tint;
    varying_scroll = scroll;
    varying_tiling_and_offset = vec4(record.tiling, record.offset);
    varying_time_steps = record.clock_rates * merged_push.time_step;
}
#else
void load_fragment_material() {
    material.tiling = varying_tiling_and_offset.xy;
    material.offset = varying_tiling_and_offset.zw;
#ifdef MATERIAL_PARAMETERS
    material.parameters = UNPACK_PARAMETERS(varying_parameters);
#endif
    material.effects = material_table.records[uint(varying_phases_and_index.w)].effects;
    material.effects.tint = varying_material_tint;
    // The vertex stage has applied the object's phase.
    material.effects.clocks_per_phase = vec2(0.0);
    material.effects.scroll_per_phase = vec2(0.0);
    push.time = FlowmatPhases(varying_phases_and_index.xy, varying_phases_and_index.z, 0.0);
    push.scroll = varying_scroll;
    push.clock_step = varying_time_steps.xy;
    push.scroll_step = varying_time_steps.zw;
}
#endif
