// Lit water and lava: the patterns of river_surface.glsl as a surface for lighting.glsl.
#ifndef FLOWMAT_RIVER
#define FLOWMAT_RIVER

#include "lighting.glsl"
#include "river_surface.glsl"

// The river's surface before lighting. `body` comes from flowmat_body or flowmat_body_over.
FlowmatSurface flowmat_river_surface(FlowmatRiver river, uint options, FlowmatRipple ripple, FlowmatFrame frame, vec3 body) {
    // Water and foam scatter light below their surface.
    const float DIFFUSE_WRAP = 0.35;
    FlowmatSurface surface = flowmat_default_surface();
    surface.base_color = body;
    surface.normal_offset = ripple.slope.x * frame.along_u + ripple.slope.y * frame.along_v;
    surface.roughness = river.roughness;
    surface.slope_variance = ripple.slope_variance;
    surface.reflectance = river.reflectance;
    surface.diffuse_wrap = DIFFUSE_WRAP;
    if (FLOWMAT_HAS(options, FLOWMAT_EMISSION)) surface.emission = flowmat_river_emission(river, ripple);
    surface.overlay_color = river.foam_color;
    surface.overlay_ambient = flowmat_foam_brightness(ripple);
    surface.overlay_opacity = flowmat_foam_opacity(ripple);
    return surface;
}

// The river's own sun and sky, and the default daylight where it has none.
FlowmatEnvironment flowmat_river_environment(FlowmatRiver river) {
    return FlowmatEnvironment(river.sun_direction, river.sun_color, river.sky_color, river.horizon_color);
}

// The river's surface under that sun and sky.
vec3 flowmat_light(FlowmatRiver river, uint options, FlowmatRipple ripple, FlowmatFrame frame, vec3 body) {
    FlowmatSurface surface = flowmat_river_surface(river, options, ripple, frame, body);
    return flowmat_shade_surface(surface, frame, flowmat_river_environment(river));
}

#endif
