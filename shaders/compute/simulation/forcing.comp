// After a step: applies sources and sinks, and sets the ghost cells and face velocities of boundaries.
//
// An invocation writes its own cell and its own ghost cells. Of other texels it reads only the velocity
// of an interior face, which no invocation changes.
#version 450
#include "common.glsl"

// The parameter is the slope factor of Manning's formula: the square root of the slope over the coefficient.
#define BOUNDARY_OPEN 1
// The parameter is the depth outside.
#define BOUNDARY_LEVEL 2
// The parameter is the inflow in square metres a second.
#define BOUNDARY_DISCHARGE 3
// A wall that replaced another boundary, whose ghost cell still has a bed.
#define BOUNDARY_CLOSED 4
#define SINK_FLAG 65536
// Set for good on a cell that is fed or has had water. Other cells need no work while they are dry.
#define WET_FLAG 131072

layout(local_size_x = WORKGROUP_SIZE) in;

layout(binding = 4, std430) buffer ForcedCells {
    ForcedCell forced_cells[];
};

// For each forced cell: the depth added and removed so far, then the rounding error of both sums.
layout(binding = 5, std430) buffer Measurements {
    vec4 measurements[];
};

const ivec2 OUTWARD[4] = ivec2[](ivec2(-1, 0), ivec2(1, 0), ivec2(0, -1), ivec2(0, 1));

// Returns the depth of the ghost cell and the outward velocity of the boundary face.
// `inner_velocity` is the outward velocity of the opposite face.
vec2 evaluate_boundary(uint kind, float value, float depth, float inner_velocity) {
    float celerity = sqrt(GRAVITY * depth);
    if (kind == uint(BOUNDARY_DISCHARGE)) {
        float ghost_depth = max(depth, pow(value * value / GRAVITY, 1.0 / 3.0));
        return vec2(ghost_depth, -value / ghost_depth);
    }
    if (kind == uint(BOUNDARY_LEVEL)) {
        // The outgoing Riemann invariant, limited to critical flow.
        float outer_celerity = sqrt(GRAVITY * value);
        float velocity = inner_velocity + 2.0 * (celerity - outer_celerity);
        return vec2(value, clamp(velocity, -outer_celerity, max(inner_velocity, celerity)));
    }
    if (kind == uint(BOUNDARY_CLOSED)) return vec2(depth, 0.0);
    if (depth <= DRY_DEPTH) return vec2(0.0);
    return vec2(depth, max(inner_velocity, min(value * pow(depth, 2.0 / 3.0), celerity)));
}

// Kahan summation.
void accumulate_exchange(uint index, vec2 exchange) {
    vec4 totals = measurements[index];
    precise vec2 term = exchange - totals.zw;
    precise vec2 sum = totals.xy + term;
    precise vec2 error = (sum - totals.xy) - term;
    measurements[index] = vec4(sum, error);
}

void main() {
    uint index = get_workgroup_index() * uint(WORKGROUP_SIZE) + gl_LocalInvocationID.x;
    if (index >= constants.item_count) return;
    vec4 state = imageLoad(next_state, forced_cells[index].texel);
    // Most cells of an open edge are dry, and so are their ghost cells.
    if (state.x == 0.0 && (forced_cells[index].flags & uint(WET_FLAG)) == 0u) return;
    ForcedCell cell = forced_cells[index];
    uint clock_index = (constants.step_index + 1u) % uint(CLOCK_COUNT);

    precise float fed_depth = state.x + cell.source_rate * control.clocks[clock_index].time_step;
    bool is_sink = (cell.flags & uint(SINK_FLAG)) != 0u;
    vec2 exchange = vec2(fed_depth - state.x, is_sink ? fed_depth : 0.0);
    state.x = is_sink ? 0.0 : fed_depth;

    uvec4 kinds = uvec4(cell.flags) >> uvec4(0u, 4u, 8u, 12u) & 15u;
    float left_u = imageLoad(next_state, cell.texel + OUTWARD[0]).y;
    float bottom_v = imageLoad(next_state, cell.texel + OUTWARD[3]).z;
    vec4 inner_velocities = mix(vec4(-state.y, left_u, -bottom_v, state.z), vec4(0.0), notEqual(kinds.yxwz, uvec4(0u)));
    vec4 ghost_depths = vec4(0.0);
    vec4 outward_velocities = vec4(0.0);
    for (int side = 0; side < 4; side++) {
        if (kinds[side] == 0u) continue;
        ivec2 ghost_texel = cell.texel + OUTWARD[side];
        float ghost_gain = imageLoad(next_state, ghost_texel).x - cell.ghost_depths[side];
        exchange += max(vec2(-ghost_gain, ghost_gain), 0.0);

        vec2 boundary = evaluate_boundary(kinds[side], cell.boundary_values[side], state.x, inner_velocities[side]);
        ghost_depths[side] = boundary.x;
        outward_velocities[side] = boundary.y;
        // The left and bottom faces are stored in the ghost cell, and the others in this one.
        imageStore(next_state, ghost_texel, vec4(boundary.x, side == 0 ? -boundary.y : 0.0, side == 3 ? boundary.y : 0.0, state.w));
        if (side == 1) state.y = boundary.y;
        if (side == 2) state.z = -boundary.y;
    }
    imageStore(next_state, cell.texel, state);
    forced_cells[index].ghost_depths = ghost_depths;
    forced_cells[index].flags = cell.flags | uint(WET_FLAG);
    accumulate_exchange(index, exchange);

    vec4 depths = max(ghost_depths, state.x);
    vec4 rates = compute_signal_rate(depths, vec4(outward_velocities.xy, 0.0, 0.0), vec4(0.0, 0.0, outward_velocities.zw));
    report_signal_rate(clock_index, max(max(rates.x, rates.y), max(rates.z, rates.w)));
    bool has_water = cell.source_rate > 0.0 || any(greaterThan(depths, vec4(DRY_DEPTH)));
    if (constants.step_index == uint(STEPS_PER_BATCH - 1) && has_water) flag_reachable_tiles(cell.texel - 1, cell.texel + 1);
}
