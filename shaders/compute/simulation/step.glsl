// One time step of the shallow-water equations on a staggered grid: depth from the mass fluxes, then
// velocity from the same fluxes, so that momentum is conserved (Stelling and Duinmeijer, 2003).
//
// A workgroup marches down its tile row by row. An invocation owns LANE_COUNT adjacent columns, keeps
// the last rows in registers, and trades edge values with its two neighbours once a row. All arithmetic
// is on vec4; the driver removes the lanes past LANE_COUNT, since nothing stores them.
#include "reconstruction.glsl"

layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int LANE_COUNT = 1;

// Rows above and below a tile that its new values depend on.
const int TOP_HALO = 3;
const int BOTTOM_HALO = 2;

// What an invocation needs from the one on its left and the one on its right.
struct NeighbourValues {
    vec4 left;
    vec4 right;
    vec2 right_momentum;
};

// The including shader defines these two.
uint get_invocation_index();
// `sent` is what this invocation supplies as a left and as a right neighbour.
NeighbourValues exchange_values(NeighbourValues sent, uint left_invocation, uint right_invocation, int row);

// The state of this invocation's columns in one row, and of the cell on either side of them.
struct Row {
    vec4 depth;
    vec4 u;
    vec4 v;
    vec4 bed;
    vec4 left_texel;
    vec4 right_texel;
};

// What crosses one side of a velocity's control volume, in depth a step.
struct Flux {
    vec4 mass;
    vec4 momentum;
};

float get_last_lane(vec4 lanes) {
    return lanes[LANE_COUNT - 1];
}

// For each lane, the value in the column to its left.
vec4 shift_from_left(vec4 lanes, float edge) {
    return vec4(edge, lanes.xyz);
}

vec4 shift_from_right(vec4 lanes, float edge) {
    return mix(vec4(lanes.yzw, edge), vec4(edge), equal(ivec4(1, 2, 3, 4), ivec4(LANE_COUNT)));
}

Row load_row(int column, int row) {
    mat4 texels = mat4(0.0);
    texels[0] = load_state(ivec2(column, row));
    if (LANE_COUNT > 1) texels[1] = load_state(ivec2(column + 1, row));
    if (LANE_COUNT > 2) texels[2] = load_state(ivec2(column + 2, row));
    if (LANE_COUNT > 3) texels[3] = load_state(ivec2(column + 3, row));
    mat4 fields = transpose(texels);
    vec4 left_texel = load_state(ivec2(column - 1, row));
    vec4 right_texel = load_state(ivec2(column + LANE_COUNT, row));
    return Row(fields[0], fields[1], fields[2], fields[3], left_texel, right_texel);
}

// `lower` and `upper` are the velocities reconstructed from the two sides.
Flux compute_flux(vec4 mass, vec4 lower, vec4 upper) {
    return Flux(mass, mass * mix(upper, lower, greaterThan(mass, vec4(0.0))));
}

// The new velocity at the face between a lower and an upper cell, whose new depths are given.
// `rise` is the upper bed minus the lower one, and `step_ratio` the time step over the cell size.
vec4 update_velocity(vec4 velocity, vec4 cross_velocity, vec4 lower_depth, vec4 upper_depth, vec4 rise,
                     Flux left, Flux right, Flux top, Flux bottom, float step_ratio, float time_step,
                     float gravity) {
    // The depth above the crest of the face, on either side.
    vec4 lower_head = lower_depth - max(rise, 0.0);
    vec4 upper_head = upper_depth + min(rise, 0.0);
    // A trickle over a cliff has its own inertia, not that of the pool below.
    vec4 head = max(max(lower_head, upper_head), DRY_DEPTH);
    vec4 depth = clamp(0.5 * (lower_depth + upper_depth), vec4(DRY_DEPTH), 2.0 * head);

    vec4 mass_outflow = right.mass - left.mass + bottom.mass - top.mass;
    vec4 momentum_outflow = right.momentum - left.momentum + bottom.momentum - top.momentum;
    // The bound keeps the result between its neighbours where more water passes than the face holds.
    vec4 inertia = max(depth, abs(left.mass) + abs(right.mass) + abs(top.mass) + abs(bottom.mass));
    vec4 advection = (momentum_outflow - velocity * mass_outflow) / inertia;
    // The bed and the depth are differenced apart, so that a lake at any altitude stays at rest.
    vec4 pressure = gravity * step_ratio * (rise + (upper_depth - lower_depth));

    // A sheet that is thinner than the fall of a cell is a kinematic wave, which needs the upwind depth.
    vec4 friction_depth = mix(depth, head, min(abs(rise) / depth, 1.0));
    // One Newton iteration of implicit Manning friction, whose steady state is independent of the time step.
    vec4 drag = constants.friction * time_step * exp2(log2(friction_depth) * (-4.0 / 3.0));
    vec4 speed = sqrt(velocity * velocity + cross_velocity * cross_velocity);
    vec4 stiffness = drag * abs(velocity);
    vec4 result = (velocity - advection - pressure + stiffness * velocity) / (1.0 + drag * speed + stiffness);

    // A film that starts from rest on a steep slope may gain at most one cell a step.
    float max_speed = 1.0 / max(step_ratio, 1e-20);
    result = clamp(result, -max_speed, max_speed);
    vec4 upwind_head = mix(upper_head, lower_head, greaterThan(result, vec4(0.0)));
    return mix(vec4(0.0), result, greaterThan(upwind_head, vec4(DRY_DEPTH)));
}

void advance_clock(Clock clock, float time_step, bool reaches_end) {
    uint next_index = (constants.step_index + 1u) % uint(CLOCK_COUNT);
    precise float fraction = clock.time.y + time_step;
    precise vec2 time = vec2(clock.time.x + floor(fraction), fraction - floor(fraction));
    control.clocks[next_index].time = reaches_end ? constants.end_time : time;
    control.clocks[next_index].time_step = time_step;
    control.clocks[(constants.step_index + 2u) % uint(CLOCK_COUNT)].rate_bits = 0u;
    if (time_step > 0.0) control.step_count++;
}

void main() {
    ivec2 origin;
    if (!find_tile_origin(origin)) return;
    Clock clock = control.clocks[constants.step_index % uint(CLOCK_COUNT)];
    float remaining_time = max(subtract_times(constants.end_time, clock.time), 0.0);
    float time_step = min(get_stable_time_step(clock), remaining_time);
    uint invocation = get_invocation_index();
    if (invocation == 0u && get_workgroup_index() == 0u) advance_clock(clock, time_step, time_step >= remaining_time);

    vec2 step_ratio = time_step * constants.inverse_cell_size;
    // Velocity runs half a step ahead of depth, so the first step accelerates for one and a half.
    float gravity = clock.time == vec2(0.0) ? 1.5 * GRAVITY : GRAVITY;
    int column = origin.x - LEFT_HALO + int(invocation) * LANE_COUNT;
    ivec2 tile_end = min(origin + constants.tile_size, constants.image_size);
    ivec4 columns = column + ivec4(0, 1, 2, 3);
    bvec4 is_stored = lessThan(uvec4(columns - origin.x), uvec4(tile_end.x - origin.x));
    uint left_invocation = max(invocation, 1u) - 1u;
    uint right_invocation = min(invocation + 1u, gl_WorkGroupSize.x - 1u);

    // Each iteration computes the fluxes of `current` and finishes `previous`, the row above it.
    Row previous = load_row(column, origin.y - TOP_HALO);
    Row current = load_row(column, origin.y - TOP_HALO + 1);
    Row next = load_row(column, origin.y - TOP_HALO + 2);
    vec4 previous_centre_u = vec4(0.0);
    vec4 previous_rise_x = vec4(0.0);
    vec4 previous_rise_z = vec4(0.0);
    vec4 previous_outflow_bottom = vec4(0.0);
    vec4 previous_mass_right = vec4(0.0);
    vec4 previous_mass_top = vec4(0.0);
    vec4 previous_net_outflow_x = vec4(0.0);
    vec4 previous_u_below = vec4(0.0);
    vec4 previous_v_below = vec4(0.0);
    vec4 previous_cross_u = vec4(0.0);
    vec4 previous_cross_v = vec4(0.0);
    vec4 new_depth_above = vec4(0.0);
    Flux u_flux_left = Flux(vec4(0.0), vec4(0.0));
    Flux u_flux_top = u_flux_left;
    Flux v_flux_right = u_flux_left;
    Flux v_flux_top = u_flux_left;
    float max_rate = 0.0;
    int first_wet_row = constants.image_size.y;
    int last_wet_row = -1;

    for (int row = origin.y - TOP_HALO; row < tile_end.y; row++) {
        // Requested one iteration before its use, which hides the latency.
        Row prefetched = load_row(column, min(row + 3, tile_end.y - 1 + BOTTOM_HALO));

        // The outflows of the current row, scaled so that no cell loses more than it holds.
        vec4 depth = current.depth;
        vec4 left_u = shift_from_left(current.u, current.left_texel.y);
        vec4 rise_x = shift_from_right(current.bed, current.right_texel.w) - current.bed;
        vec4 rise_z = current.bed - previous.bed;
        vec4 depth_slope_x = limit_half_slope(depth - shift_from_left(depth, current.left_texel.x),
                                              shift_from_right(depth, current.right_texel.x) - depth);
        vec4 depth_slope_z = limit_half_slope(depth - previous.depth, next.depth - depth);
        vec4 left_rise = shift_from_left(current.bed, current.left_texel.w) - current.bed;
        vec4 outflow_left = compute_outflow(depth, -depth_slope_x, -left_u * step_ratio.x, left_rise);
        vec4 outflow_right = compute_outflow(depth, depth_slope_x, current.u * step_ratio.x, rise_x);
        vec4 outflow_top = compute_outflow(depth, -depth_slope_z, -current.v * step_ratio.y, -rise_z);
        vec4 outflow_bottom = compute_outflow(depth, depth_slope_z, next.v * step_ratio.y, next.bed - current.bed);
        vec4 total_outflow = outflow_left + outflow_right + outflow_top + outflow_bottom;
        vec4 outflow_scale = min(depth / max(total_outflow, 1e-30), 1.0);
        outflow_left *= outflow_scale;
        outflow_right *= outflow_scale;
        vec4 mass_top = previous_outflow_bottom - outflow_top * outflow_scale;

        // The bound only removes rounding error.
        vec4 new_depth = max(previous.depth - (previous_net_outflow_x + (mass_top - previous_mass_top)), 0.0);

        // The slopes of both velocities in the current row, and each one at the other's face.
        vec4 right_v = shift_from_right(current.v, current.right_texel.z);
        vec4 centre_u = left_u + current.u;
        vec4 cross_u = 0.25 * (previous_centre_u + centre_u);
        vec4 cross_v = 0.25 * (current.v + right_v + next.v + shift_from_right(next.v, next.right_texel.z));
        vec4 u_slope_x = (1.0 - abs(current.u) * step_ratio.x)
            * limit_half_slope(current.u - left_u, shift_from_right(current.u, current.right_texel.y) - current.u);
        vec4 u_slope_z = (1.0 - abs(cross_v) * step_ratio.y) * limit_half_slope(current.u - previous.u, next.u - current.u);
        vec4 v_slope_x = (1.0 - abs(cross_u) * step_ratio.x)
            * limit_half_slope(current.v - shift_from_left(current.v, current.left_texel.z), right_v - current.v);
        vec4 v_slope_z = (1.0 - abs(current.v) * step_ratio.y) * limit_half_slope(current.v - previous.v, next.v - current.v);
        vec4 u_at_right = current.u + u_slope_x;
        vec4 v_at_left = current.v - v_slope_x;

        NeighbourValues sent;
        sent.left = vec4(get_last_lane(outflow_right), get_last_lane(u_at_right),
                         get_last_lane(v_flux_right.mass), get_last_lane(v_flux_right.momentum));
        sent.right = vec4(outflow_left.x, mass_top.x, new_depth.x, v_at_left.x);
        sent.right_momentum = vec2(u_flux_left.mass.x, u_flux_left.momentum.x);
        NeighbourValues received = exchange_values(sent, left_invocation, right_invocation, row);
        vec4 from_left = received.left;
        vec4 from_right = received.right;
        vec2 from_right_momentum = received.right_momentum;

        Flux u_flux_bottom = compute_flux(0.5 * (mass_top + shift_from_right(mass_top, from_right.y)),
                                          previous_u_below, current.u - u_slope_z);
        Flux v_flux_bottom = compute_flux(0.5 * (previous_mass_top + mass_top), previous_v_below, current.v - v_slope_z);

        if (row >= origin.y) {
            Flux u_flux_right = Flux(shift_from_right(u_flux_left.mass, from_right_momentum.x),
                                     shift_from_right(u_flux_left.momentum, from_right_momentum.y));
            Flux v_flux_left = Flux(shift_from_left(v_flux_right.mass, from_left.z),
                                    shift_from_left(v_flux_right.momentum, from_left.w));
            vec4 new_u = update_velocity(previous.u, previous_cross_v, new_depth, shift_from_right(new_depth, from_right.z),
                                         previous_rise_x, u_flux_left, u_flux_right, u_flux_top, u_flux_bottom,
                                         step_ratio.x, time_step, gravity);
            vec4 new_v = update_velocity(previous.v, previous_cross_u, new_depth_above, new_depth, previous_rise_z,
                                         v_flux_left, v_flux_right, v_flux_top, v_flux_bottom, step_ratio.y, time_step, gravity);

            mat4 texels = transpose(mat4(new_depth, new_u, new_v, previous.bed));
            if (is_stored.x) imageStore(next_state, ivec2(columns.x, row), texels[0]);
            if (LANE_COUNT > 1 && is_stored.y) imageStore(next_state, ivec2(columns.y, row), texels[1]);
            if (LANE_COUNT > 2 && is_stored.z) imageStore(next_state, ivec2(columns.z, row), texels[2]);
            if (LANE_COUNT > 3 && is_stored.w) imageStore(next_state, ivec2(columns.w, row), texels[3]);

            // A tile is skipped only once it is dry in both images, so the old depth counts too.
            vec4 rates = mix(vec4(0.0), compute_signal_rate(new_depth, new_u, new_v), is_stored);
            vec4 depths = mix(vec4(0.0), max(previous.depth, new_depth), is_stored);
            for (int lane = 0; lane < LANE_COUNT; lane++) {
                max_rate = max(max_rate, rates[lane]);
                bool is_wet = depths[lane] > DRY_DEPTH;
                first_wet_row = is_wet ? min(first_wet_row, row) : first_wet_row;
                last_wet_row = is_wet ? row : last_wet_row;
            }
        }

        vec4 mass_left = shift_from_left(outflow_right, from_left.x) - outflow_left;
        vec4 mass_right = outflow_right - shift_from_right(outflow_left, from_right.x);
        u_flux_left = compute_flux(0.5 * (mass_left + mass_right), shift_from_left(u_at_right, from_left.y), current.u - u_slope_x);
        v_flux_right = compute_flux(0.5 * (previous_mass_right + mass_right), current.v + v_slope_x,
                                    shift_from_right(v_at_left, from_right.w));
        u_flux_top = u_flux_bottom;
        v_flux_top = v_flux_bottom;
        previous_centre_u = centre_u;
        previous_rise_x = rise_x;
        previous_rise_z = rise_z;
        previous_outflow_bottom = outflow_bottom * outflow_scale;
        previous_mass_right = mass_right;
        previous_mass_top = mass_top;
        previous_net_outflow_x = mass_right - mass_left;
        previous_u_below = current.u + u_slope_z;
        previous_v_below = current.v + v_slope_z;
        previous_cross_u = cross_u;
        previous_cross_v = cross_v;
        new_depth_above = new_depth;
        previous = current;
        current = next;
        next = prefetched;
    }

    report_signal_rate((constants.step_index + 1u) % uint(CLOCK_COUNT), max_rate);
    if (constants.step_index == uint(STEPS_PER_BATCH - 1) && last_wet_row >= 0) {
        flag_reachable_tiles(ivec2(column, first_wet_row), ivec2(column + LANE_COUNT - 1, last_wet_row));
    }
}
