#version 450
// The sky behind a scene in the `flowmat` command: the same gradient or map that lit materials reflect.
#include "../flowmat/environment_map.glsl"
#include "../flowmat/lighting.glsl"

layout(constant_id = 0) const bool HAS_MAP = false;

layout(set = 0, binding = 0) uniform sampler2D map;

// SkyConstants in src/bin/flowmat/host/sky.rs.
layout(push_constant) uniform Sky {
    mat3 direction_from_screen;
    FlowmatEnvironment environment; // with a map, sky_color multiplies it
    vec3 fog_color;
    float fog_density;
} sky;

layout(location = 0) in vec2 screen_position;
layout(location = 0) out vec4 output_color;

vec3 compute_sun_radiance(vec3 direction) {
    const float DISC_RADIUS = 0.012;
    const float DISC_BRIGHTNESS = 20.0;
    const float HALO_RADIUS = 0.07;
    const float HALO_BRIGHTNESS = 0.35;
    float angle = distance(direction, sky.environment.sun_direction);
    float disc = 1.0 - smoothstep(0.8 * DISC_RADIUS, 1.2 * DISC_RADIUS, angle);
    return sky.environment.sun_color * (DISC_BRIGHTNESS * disc + HALO_BRIGHTNESS * exp(-angle / HALO_RADIUS));
}

void main() {
    // The fog is a layer of this height, in metres, so that it hides the horizon before the zenith.
    const float FOG_HEIGHT = 25.0;
    vec3 direction = normalize(sky.direction_from_screen * vec3(screen_position, 1.0));
    vec3 color = HAS_MAP
        ? sky.environment.sky_color * textureLod(map, flowmat_equirectangular_st(direction), 0.0).rgb
        : flowmat_sky(sky.environment, direction.y) + compute_sun_radiance(direction);
    float transmittance = flowmat_fog_transmittance(sky.fog_density, FOG_HEIGHT / max(direction.y, 1e-4));
    output_color = vec4(mix(sky.fog_color, color, transmittance), 1.0);
}
