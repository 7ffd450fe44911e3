// Writes a surface to the attachments that a target names. All of them have the same blend state, since
// independentBlend is optional, so a value that a blend mode must not change is written as its identity.

// Pipeline creation turns this constant into a literal, so that the length is part of the interface.
#define ATTACHMENT_COUNT_ID 100u
layout(constant_id = ATTACHMENT_COUNT_ID) const uint ATTACHMENT_COUNT = 1;
layout(location = 0) out vec4 attachments[ATTACHMENT_COUNT];

// The properties that a deferred host lights.
struct DeferredSurface {
    vec3 albedo;
    vec3 normal;
    float roughness;
    vec3 emission;
    float alpha;
};

void write_output(uint field, vec4 value) {
    if (HAS_OUTPUT(field)) attachments[GET_OUTPUT_FIELD(field) - 1u] = value;
}

// Only a surface that covers what is behind it replaces its geometry.
void write_geometry(uint field, vec4 value) {
    if (HAS_OUTPUT_FLAG(OUTPUTS_ARE_ADDED)) value = vec4(0.0);
    if (HAS_OUTPUT_FLAG(OUTPUTS_ARE_MULTIPLIED)) value = vec4(1.0);
    write_output(field, value);
}

// The multiply blend ignores alpha, so the effects that fade alpha fade its factor to white.
void write_color(uint field, vec4 color, float effect_opacity) {
    if (HAS_OUTPUT_FLAG(OUTPUTS_ARE_MULTIPLIED)) color.rgb = mix(vec3(1.0), color.rgb, clamp(effect_opacity, 0.0, 1.0));
    write_output(field, color);
}

DeferredSurface create_deferred_surface(SurfaceInputs surface) {
    DeferredSurface deferred;
    deferred.alpha = IS_OPAQUE ? 1.0 : clamp(surface.color.a, 0.0, 1.0);
#ifdef MATERIAL_LIT
    FlowmatSurface properties = surface.properties;
    deferred.albedo = surface.coverage * mix(properties.base_color, properties.overlay_color, properties.overlay_opacity);
    deferred.normal = flowmat_surface_normal(properties, surface.frame);
    deferred.roughness = mix(min(flowmat_filtered_roughness(properties), 1.0), 1.0, properties.overlay_opacity);
    deferred.emission = surface.coverage * (1.0 - properties.overlay_opacity) * properties.emission;

    vec3 background_weight = mix(vec3(1.0), flowmat_background_weight(properties, 0.0), surface.coverage);
    if (HAS_BACKDROP) {
        // The backdrop is already lit.
        deferred.emission += background_weight * surface.backdrop_color;
    } else if (!IS_OPAQUE) {
        float opacity = 1.0 - dot(background_weight, vec3(1.0 / 3.0));
        deferred.albedo /= max(opacity, 1e-4);
        deferred.emission /= max(opacity, 1e-4);
        deferred.alpha *= opacity;
    }
#else
    // An unlit colour stays unlit as emission, where the target has that attachment.
    deferred.albedo = HAS_OUTPUT(OUTPUT_EMISSION) ? vec3(0.0) : surface.color.rgb;
    deferred.normal = compute_facing_normal();
    deferred.roughness = 1.0;
    deferred.emission = HAS_OUTPUT(OUTPUT_EMISSION) ? surface.color.rgb : vec3(0.0);
#endif
    return deferred;
}

void write_deferred_surface(DeferredSurface deferred, float effect_opacity) {
    float alpha = deferred.alpha;
    if (HAS_OUTPUT_FLAG(OUTPUTS_ARE_MULTIPLIED)) {
        deferred.albedo += deferred.emission;
        deferred.emission = deferred.albedo;
    }
    write_color(OUTPUT_ALBEDO, vec4(deferred.albedo, alpha), effect_opacity);
    write_color(OUTPUT_EMISSION, vec4(deferred.emission, alpha), effect_opacity);

    vec3 normal = HAS_OUTPUT_FLAG(OUTPUTS_UNSIGNED_NORMALS) ? 0.5 * deferred.normal + 0.5 : deferred.normal;
    bool is_packed = GET_OUTPUT_FIELD(OUTPUT_NORMAL) == GET_OUTPUT_FIELD(OUTPUT_ROUGHNESS);
    write_geometry(OUTPUT_NORMAL, vec4(normal, is_packed && IS_OPAQUE ? deferred.roughness : alpha));
    if (!is_packed) write_geometry(OUTPUT_ROUGHNESS, vec4(vec3(deferred.roughness), alpha));
}
