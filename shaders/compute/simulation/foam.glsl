// The transport and the production of foam.

// The shallowest water, in metres, that is taken to be part of the stream.
const float MIN_FOAM_DEPTH = 0.01;

// The including shader defines it. `cell` is inside the grid.
float load_foam(ivec2 cell);

float load_clamped_foam(ivec2 cell) {
    return load_foam(clamp(cell, ivec2(0), constants.image_size - (2 * PADDING + 1)));
}

// The mean of the velocities at the faces of a cell, whose own texel is `state`.
vec2 compute_centre_velocity(ivec2 texel, vec4 state) {
    return 0.5 * (state.yz + vec2(load_state(texel + ivec2(-1, 0)).y, load_state(texel + ivec2(0, 1)).z));
}

// The foam that `velocity` carries into `cell` in `duration`, faded.
float advect_foam(ivec2 cell, vec2 velocity, float duration) {
    vec2 offset = -velocity * duration * constants.inverse_cell_size;
    ivec2 corner = cell + ivec2(floor(offset));
    vec2 fraction = offset - floor(offset);
    float upper_row = mix(load_clamped_foam(corner), load_clamped_foam(corner + ivec2(1, 0)), fraction.x);
    float lower_row = mix(load_clamped_foam(corner + ivec2(0, 1)), load_clamped_foam(corner + ivec2(1, 1)), fraction.x);
    return mix(upper_row, lower_row, fraction.y) * exp(-duration / constants.foam_lifetime);
}

// The foam coverage that a jump, a fall or shear sustains in a cell, whose own texel is `state`.
float produce_foam(ivec2 texel, vec4 state) {
    if (state.x <= MIN_FOAM_DEPTH) return 0.0;
    // The lanes are the left, right, top and bottom neighbours.
    mat4 near = transpose(mat4(load_state(texel + ivec2(-1, 0)), load_state(texel + ivec2(1, 0)),
                               load_state(texel + ivec2(0, -1)), load_state(texel + ivec2(0, 1))));
    bvec4 is_wet = greaterThan(near[0], vec4(MIN_FOAM_DEPTH));
    vec2 inverse_size = constants.inverse_cell_size;
    vec2 velocity = 0.5 * (state.yz + vec2(near[1].x, near[2].w));
    float speed = length(velocity);
    vec2 direction = velocity / max(speed, 1e-6);
    float froude_number = speed / sqrt(GRAVITY * state.x);

    vec4 level_rise = mix(vec4(0.0), (near[3] - state.w) + (near[0] - state.x), is_wet);
    float downstream_slope = 0.5 * dot((level_rise.yw - level_rise.xz) * inverse_size, direction);
    // A jump: the surface rises along a current that is near or above critical.
    float jump = smoothstep(0.015, 0.12, downstream_slope) * smoothstep(0.45, 1.0, froude_number);
    // A fall: fast water runs down a steep surface.
    float fall = smoothstep(0.05, 0.35, -downstream_slope);

    vec2 v_beside = mix(state.zz, near[2].xy, is_wet.xy);
    vec2 u_beside = mix(state.yy, near[1].zw, is_wet.zw);
    float vorticity = 0.5 * ((v_beside.y - v_beside.x) * inverse_size.x - (u_beside.y - u_beside.x) * inverse_size.y);
    // Shear: the velocity changes by a good part of the wave speed over one depth.
    float shear = 0.7 * smoothstep(0.12, 0.5, abs(vorticity) * sqrt(state.x / GRAVITY));

    // Slow or thin water entrains no air.
    float entrainment = smoothstep(0.3, 1.2, speed) * smoothstep(0.02, 0.12, state.x);
    return entrainment * max(max(jump, fall), shear);
}
