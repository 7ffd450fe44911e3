// The shading model of lit materials: a diffuse body under a GGX specular layer, and a diffuse overlay such as foam.
// Light colours are illuminance divided by pi, so a white surface that faces a light shows that light's colour.
#ifndef FLOWMAT_LIGHTING
#define FLOWMAT_LIGHTING

// A sun and a sky gradient. Colours are in the space in which the material shades.
struct FlowmatEnvironment {
    vec3 sun_direction; // a unit vector towards the sun
    vec3 sun_color;
    vec3 sky_color;     // at the zenith
    vec3 horizon_color;
};

// The tangent frame and the view direction: unit vectors in the world. The normal faces the eye.
struct FlowmatFrame {
    vec3 normal;
    vec3 along_u;
    vec3 along_v;
    vec3 to_eye;
};

// The properties of a surface at one pixel, before lighting.
struct FlowmatSurface {
    vec3 base_color;
    vec3 normal_offset;    // in the world; added to the frame's normal
    float roughness;       // GGX alpha
    float slope_variance;  // of the normal detail that mip filtering has removed
    float reflectance;     // at normal incidence
    float specular;        // multiplies the highlights and the reflection
    float diffuse_wrap;    // how far scattering carries diffuse light past the terminator, 0 to 1
    float occlusion;       // multiplies the light of the sky
    vec3 transmittance;    // the fraction of the background that passes through the body
    vec3 emission;
    vec3 overlay_color;
    float overlay_ambient; // multiplies the light on the overlay
    float overlay_opacity;
};

// The light that a surface receives and reflects, summed over all sources.
struct FlowmatLightSum {
    vec3 diffuse;  // irradiance divided by pi
    vec3 specular; // radiance towards the eye
};

// A white, rough, opaque dielectric. Start from it, since the struct may gain fields.
FlowmatSurface flowmat_default_surface() {
    FlowmatSurface surface;
    surface.base_color = surface.overlay_color = vec3(1.0, 1.0, 1.0);
    surface.normal_offset = surface.transmittance = surface.emission = vec3(0.0, 0.0, 0.0);
    surface.roughness = 0.5;
    surface.reflectance = 0.04;
    surface.specular = surface.occlusion = surface.overlay_ambient = 1.0;
    surface.slope_variance = surface.diffuse_wrap = surface.overlay_opacity = 0.0;
    return surface;
}

// Lambert's cosine law. A positive `wrap` moves the terminator to n_dot_l = -wrap.
float flowmat_diffuse_lambert(float n_dot_l, float wrap) {
    return clamp(n_dot_l / (1.0 + wrap) + wrap / (1.0 + wrap), 0.0, 1.0);
}

// Schlick's approximation of the Fresnel term, from `reflectance` up to `grazing_reflectance`.
float flowmat_fresnel_range(float reflectance, float grazing_reflectance, float cosine) {
    float grazing = 1.0 - cosine;
    float grazing_squared = grazing * grazing;
    return mix(reflectance, grazing_reflectance, grazing_squared * grazing_squared * grazing);
}

float flowmat_fresnel_schlick(float reflectance, float cosine) {
    return flowmat_fresnel_range(reflectance, 1.0, cosine);
}

// The fraction of the environment that a surface reflects. Masking dims a rough surface at grazing angles.
float flowmat_fresnel_rough(float reflectance, float alpha, float n_dot_v) {
    return flowmat_fresnel_range(reflectance, max((1.0 - alpha) * (1.0 - alpha), reflectance), n_dot_v);
}

// The GGX distribution (Walter et al.) times pi.
float flowmat_distribution_ggx(float alpha_squared, float n_dot_h_squared) {
    float denominator = 1.0 + n_dot_h_squared * (alpha_squared - 1.0);
    return alpha_squared / (denominator * denominator);
}

// Height-correlated Smith masking divided by 4 n_dot_v n_dot_l, in Hammon's approximation.
float flowmat_visibility_smith(float alpha, float n_dot_v, float n_dot_l) {
    return 0.5 / max(mix(2.0 * n_dot_l * n_dot_v, n_dot_l + n_dot_v, alpha), 1e-5);
}

// GGX alpha, widened by the detail that is too small to resolve (Toksvig, "Mipmapping Normal Maps").
float flowmat_filtered_roughness(FlowmatSurface surface) {
    return sqrt(clamp(surface.roughness * surface.roughness + 2.0 * surface.slope_variance, 0.0, 1.0));
}

// The weights of the zenith's and the horizon's colours in the sky. `elevation` is the sine of a direction's angle
// above the horizon.
vec2 flowmat_compute_sky_weights(float elevation) {
    const float GRADIENT = 1.2;
    float zenith_weight = clamp(GRADIENT * elevation, 0.0, 1.0);
    return vec2(zenith_weight, 1.0 - zenith_weight);
}

// The fraction of the irradiance that is missing, since the ground reflects only part of the horizon's colour.
float flowmat_compute_ground_loss(float elevation) {
    const float GROUND_ALBEDO = 0.3;
    const float HALF_LOSS = 0.5 * (1.0 - GROUND_ALBEDO);
    return HALF_LOSS - HALF_LOSS * elevation;
}

// The weights of those colours in the irradiance. They are a quadratic fit of the sky's integral.
vec2 flowmat_compute_irradiance_weights(float elevation) {
    float zenith_weight = 0.247 + elevation * (0.384 + 0.137 * elevation);
    return vec2(zenith_weight, 1.0 - flowmat_compute_ground_loss(elevation) - zenith_weight);
}

vec3 flowmat_mix_sky_colors(FlowmatEnvironment environment, vec2 weights) {
    return weights.x * environment.sky_color + weights.y * environment.horizon_color;
}

vec3 flowmat_sky(FlowmatEnvironment environment, float elevation) {
    return flowmat_mix_sky_colors(environment, flowmat_compute_sky_weights(elevation));
}

// The irradiance, divided by pi, on a surface whose normal has this elevation.
vec3 flowmat_sky_irradiance(FlowmatEnvironment environment, float elevation) {
    return flowmat_mix_sky_colors(environment, flowmat_compute_irradiance_weights(elevation));
}

// The sky as a surface of GGX alpha `alpha` reflects it.
vec3 flowmat_blurred_sky(FlowmatEnvironment environment, float elevation, float alpha) {
    float zenith_weight = mix(flowmat_compute_sky_weights(elevation).x, flowmat_compute_irradiance_weights(elevation).x, alpha);
    return flowmat_mix_sky_colors(environment, vec2(zenith_weight, 1.0 - alpha * flowmat_compute_ground_loss(elevation) - zenith_weight));
}

// The inverse square law, windowed so that it reaches zero at the light's range (Karis).
float flowmat_point_attenuation(float distance_squared, float inverse_range_squared) {
    float ratio = distance_squared * inverse_range_squared;
    float window = max(1.0 - ratio * ratio, 0.0);
    return window * window / max(distance_squared, 1e-4);
}

// The fraction of a surface's light that passes `path_length` of a medium (Beer and Lambert).
float flowmat_fog_transmittance(float density, float path_length) {
    return exp(-density * path_length);
}

// The shading normal.
vec3 flowmat_surface_normal(FlowmatSurface surface, FlowmatFrame frame) {
    return normalize(frame.normal + surface.normal_offset);
}

// Adds one light of `color` from the unit vector `to_light`.
void flowmat_add_light(inout FlowmatLightSum sum, FlowmatSurface surface, vec3 normal, vec3 to_eye, vec3 to_light, vec3 color) {
    float alpha = flowmat_filtered_roughness(surface);
    float signed_n_dot_l = dot(normal, to_light);
    float n_dot_l = clamp(signed_n_dot_l, 0.0, 1.0);
    float n_dot_v = clamp(dot(normal, to_eye), 0.0, 1.0);
    // The half vector's length is 2 v_dot_h.
    float half_length_squared = max(2.0 + 2.0 * dot(to_light, to_eye), 1e-6);
    float inverse_half_length = inversesqrt(half_length_squared);
    float n_dot_h = (n_dot_l + n_dot_v) * inverse_half_length;
    float n_dot_h_squared = clamp(n_dot_h * n_dot_h, 0.0, 1.0);

    float distribution = flowmat_distribution_ggx(alpha * alpha, n_dot_h_squared);
    float visibility = flowmat_visibility_smith(alpha, n_dot_v, n_dot_l);
    float fresnel = flowmat_fresnel_schlick(surface.reflectance, 0.5 * half_length_squared * inverse_half_length);
    sum.diffuse += color * flowmat_diffuse_lambert(signed_n_dot_l, surface.diffuse_wrap);
    sum.specular += color * (distribution * visibility * fresnel * n_dot_l);
}

// The weight of the mirror direction's radiance. The body gets the remainder.
float flowmat_reflection_weight(FlowmatSurface surface, vec3 normal, vec3 to_eye) {
    float n_dot_v = clamp(dot(normal, to_eye), 0.0, 1.0);
    return surface.specular * flowmat_fresnel_rough(surface.reflectance, flowmat_filtered_roughness(surface), n_dot_v);
}

// The fraction of the body's light that the reflection and the overlay let pass.
float flowmat_compute_body_weight(FlowmatSurface surface, float reflection_weight) {
    float uncovered_weight = 1.0 - surface.overlay_opacity;
    return uncovered_weight - uncovered_weight * reflection_weight;
}

// The light that leaves a surface towards the eye, without the background. `reflection` is the mirror direction's radiance.
vec3 flowmat_combine_light(FlowmatSurface surface, FlowmatLightSum sum, vec3 reflection, float reflection_weight) {
    float uncovered_weight = 1.0 - surface.overlay_opacity;
    vec3 albedo = surface.base_color * flowmat_compute_body_weight(surface, reflection_weight);
    albedo += surface.overlay_color * (surface.overlay_ambient * surface.overlay_opacity);
    vec3 color = albedo * sum.diffuse + reflection * (uncovered_weight * reflection_weight);
    return color + (surface.specular * sum.specular + surface.emission) * uncovered_weight;
}

// The factor with which the background adds to the result of flowmat_combine_light.
vec3 flowmat_background_weight(FlowmatSurface surface, float reflection_weight) {
    return surface.transmittance * flowmat_compute_body_weight(surface, reflection_weight);
}

// The light that leaves a surface towards the eye, under a sun and a sky whose zenith is the frame's normal.
vec3 flowmat_shade_surface(FlowmatSurface surface, FlowmatFrame frame, FlowmatEnvironment environment) {
    vec3 normal = flowmat_surface_normal(surface, frame);
    FlowmatLightSum sum;
    sum.diffuse = surface.occlusion * flowmat_sky_irradiance(environment, dot(normal, frame.normal));
    sum.specular = vec3(0.0, 0.0, 0.0);
    flowmat_add_light(sum, surface, normal, frame.to_eye, environment.sun_direction, environment.sun_color);

    float elevation = dot(reflect(-frame.to_eye, normal), frame.normal);
    vec3 reflection = surface.occlusion * flowmat_blurred_sky(environment, elevation, flowmat_filtered_roughness(surface));
    return flowmat_combine_light(surface, sum, reflection, flowmat_reflection_weight(surface, normal, frame.to_eye));
}

#endif
