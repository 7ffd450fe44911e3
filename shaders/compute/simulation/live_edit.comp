// After a step: moves the bed, and applies hulls and impulses. A workgroup takes one tile of a list.
#version 450
#include "live.glsl"

// In metres a second.
const float MAX_SPEED = 100.0;
// The fraction a second by which water under a hull approaches its velocity, if the keel touches the bed.
const float HULL_DRAG_RATE = 6.0;
// The inverse of the maximum of r (1 - r^2)^2.
const float RADIAL_PROFILE_SCALE = 3.494;

// From element 1 there are `item_count` disturbances. A tile is its first cell, a BED_ value or 0,
// and the offset of its heights.
layout(binding = 4, std430) readonly buffer Transfer {
    vec4 transfer[];
};

// A hull or an impulse. Its weight falls from 1 at the centre to 0 on the outline of an ellipse.
struct Disturbance {
    // In cells, with cell centres at integers.
    vec2 centre;
    vec2 velocity;
    // From an offset in cells to the unit disc.
    mat2 disc_from_cells;
    bool is_hull;
    float draft;
    float radial_speed;
    float foam;
};

Disturbance load_disturbance(uint index) {
    uint offset = 1u + uint(DISTURBANCE_LENGTH) * index;
    vec4 motion = transfer[offset];
    vec4 effect = transfer[offset + 2u];
    return Disturbance(motion.xy, motion.zw, mat2(transfer[offset + 1u]), effect.x != 0.0, effect.y, effect.z, effect.w);
}

float compute_weight(Disturbance disturbance, vec2 position) {
    vec2 disc_position = disturbance.disc_from_cells * (position - disturbance.centre);
    float falloff = max(1.0 - dot(disc_position, disc_position), 0.0);
    return falloff * falloff;
}

void move_bed(inout vec4 state, float height, int mode, float time_step) {
    float rise = height - state.w;
    if (mode == BED_INITIAL && rise > 0.0) state.x = max(state.x - rise, 0.0);
    bool is_gradual = mode == BED_GRADUAL && state.x > VISIBLE_DEPTH;
    state.w = is_gradual ? min(height, state.w + BED_RISE_SPEED * time_step) : height;
}

// Changes the velocities at the right and the top face of `cell`. Returns the foam that it makes there.
float apply_disturbance(inout vec4 state, ivec2 cell, Disturbance disturbance, float time_step) {
    vec2 position = vec2(cell);
    vec2 right_face = position + vec2(0.5, 0.0);
    vec2 top_face = position - vec2(0.0, 0.5);
    float weight = compute_weight(disturbance, position);
    vec2 face_weights = vec2(compute_weight(disturbance, right_face), compute_weight(disturbance, top_face));
    if (!disturbance.is_hull) {
        mat2 disc_from_cells = disturbance.disc_from_cells;
        vec2 outward = vec2((disc_from_cells * (right_face - disturbance.centre)).x, (disc_from_cells * (top_face - disturbance.centre)).y);
        state.yz += face_weights * (disturbance.velocity + disturbance.radial_speed * RADIAL_PROFILE_SCALE * outward);
        return disturbance.foam * sqrt(weight);
    }

    // The hull presses on the surface. Differenced like the level, its pressure lowers still water by exactly its head.
    vec2 weight_rise = vec2(compute_weight(disturbance, position + vec2(1.0, 0.0)) - weight,
                            weight - compute_weight(disturbance, position - vec2(0.0, 1.0)));
    // An aground hull must not accelerate the film beneath it.
    float head = min(disturbance.draft, 4.0 * state.x);
    state.yz -= GRAVITY * head * time_step * weight_rise * constants.inverse_cell_size;
    vec2 slip = disturbance.velocity - state.yz;
    float drag = HULL_DRAG_RATE * min(disturbance.draft / state.x, 1.0) * time_step;
    state.yz += slip * face_weights * min(drag, 1.0);
    return disturbance.foam * sqrt(weight) * smoothstep(0.3, 2.0, length(slip));
}

void edit_cell(ivec2 cell, uint index_in_tile, vec4 tile) {
    uint clock_index = (constants.step_index + 1u) % uint(CLOCK_COUNT);
    float time_step = control.clocks[clock_index].time_step;
    vec4 state = imageLoad(next_state, cell + PADDING);
    if (tile.z != 0.0) {
        move_bed(state, transfer[uint(tile.w) + index_in_tile / 4u][index_in_tile % 4u], int(tile.z), time_step);
    }
    if (state.x > VISIBLE_DEPTH && constants.item_count > 0u) {
        float coverage = load_foam(cell);
        for (uint index = 0u; index < constants.item_count; index++) {
            coverage = max(coverage, apply_disturbance(state, cell, load_disturbance(index), time_step));
        }
        state.yz = clamp(state.yz, -MAX_SPEED, MAX_SPEED);
        store_foam(constants.live.foam_index, cell, coverage);
        report_signal_rate(clock_index, compute_signal_rate(state.xxxx, state.yyyy, state.zzzz).x);
    }
    imageStore(next_state, cell + PADDING, state);
}

void main() {
    vec4 tile = transfer[constants.live.list_offset + gl_WorkGroupID.x];
    for (uint row = gl_LocalInvocationID.y; row < uint(LIVE_TILE_SIDE); row += gl_WorkGroupSize.y) {
        ivec2 cell = ivec2(tile.xy) + ivec2(gl_LocalInvocationID.x, row);
        uint index_in_tile = row * uint(LIVE_TILE_SIDE) + gl_LocalInvocationID.x;
        if (all(lessThan(cell, get_grid_size()))) edit_cell(cell, index_in_tile, tile);
    }
}
