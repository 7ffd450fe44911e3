#include "reconstruction.glsl"

// The depth of a cell, and its discharge along X and Z in square metres a second: the mean of the
// fluxes that a step of `time_step` passes through its faces.
vec3 compute_cell_flow(ivec2 texel, float time_step) {
    vec4 centre = load_state(texel);
    if (centre.x <= DRY_DEPTH) return vec3(centre.x, 0.0, 0.0);
    // The lanes are the left, right, top and bottom faces.
    mat4 near = transpose(mat4(load_state(texel + ivec2(-1, 0)), load_state(texel + ivec2(1, 0)),
                               load_state(texel + ivec2(0, -1)), load_state(texel + ivec2(0, 1))));
    vec4 far_depth = vec4(load_state(texel + ivec2(-2, 0)).x, load_state(texel + ivec2(2, 0)).x,
                          load_state(texel + ivec2(0, -2)).x, load_state(texel + ivec2(0, 2)).x);
    vec4 depth = vec4(centre.x);
    vec4 near_depth = near[0];
    vec4 rise = near[3] - centre.w;
    vec4 outward_velocity = vec4(-near[1].x, centre.y, -centre.z, near[2].w);
    vec4 step_ratio = time_step * constants.inverse_cell_size.xxyy;
    vec4 courant = outward_velocity * step_ratio;
    vec4 outflow = compute_outflow(depth, limit_half_slope(depth - near_depth.yxwz, near_depth - depth), courant, rise);
    vec4 inflow = compute_outflow(near_depth, limit_half_slope(near_depth - far_depth, depth - near_depth), -courant, -rise);
    vec4 outward_discharge = (outflow - inflow) / step_ratio;
    vec2 discharge = 0.5 * (outward_discharge.yw - outward_discharge.xz);
    // A cell that is just filling holds far less than flows into it.
    vec2 max_discharge = 2.0 * centre.x * max(abs(outward_velocity.xz), abs(outward_velocity.yw));
    return vec3(centre.x, clamp(discharge, -max_discharge, max_discharge));
}
