// The fragment side of the stages, which order refractive surfaces with each other and with transparent ones.
// src/renderer/pipelines/stage.rs describes them.

// Whether the opaque scene hides this fragment. The neighbours count, since a multisampled edge may reach into it.
bool is_behind_backdrop() {
    bool is_behind = false;
    for (int corner = 0; corner < 4; corner++) {
        ivec2 pixel = clamp_to_viewport(gl_FragCoord.xy + vec2(corner & 1, corner >> 1) * 2.0 - 1.0);
        is_behind = is_behind || fetch_backdrop_thickness(pixel) <= 0.0;
    }
    return is_behind;
}

// Whether the stage has nothing to draw here, as far as is known before the material is evaluated.
bool is_culled_by_stage() {
    return (STAGE == STAGE_HIDDEN || STAGE == STAGE_SUBMERGED) && is_behind_backdrop();
}

// The same afterwards. Without a backdrop, an opaque surface cannot fade out.
bool is_uncovered(SurfaceInputs surface) {
#ifdef MATERIAL_LIT
    return (STAGE == STAGE_BANKS || STAGE == STAGE_VOLUME || IS_OPAQUE && !HAS_BACKDROP) && surface.coverage <= 0.0;
#else
    return false;
#endif
}

// The fraction of a transparent surface that shows through the refractive one in front of it.
float get_submerged_visibility(vec3 position) {
    // The layer is drawn from the first view.
    position += view.camera.origin - first_view.camera.origin;
    vec4 clip = first_view.camera.clip_from_position * vec4(position, 1.0);
    vec4 sum = textureLod(refraction_layer, 0.5 + 0.5 * clip.xy / clip.w, 0.0);
    if (sum.a <= 0.0) return 0.0;
    vec3 layer = sum.rgb / sum.a;
    float path_length = max(compute_eye_distance(position) - 1.0 / max(layer.x, 1e-9), 0.0);
    return (1.0 - layer.z) * exp2(-layer.y * path_length);
}

// Splits a colour into a premultiplied one and the part of it that the attachment already holds, up to `weight`. So
// whatever was drawn over the backdrop shows, and so do the samples of its edges.
vec4 blend_over_backdrop(vec3 color, float weight) {
    vec3 held = max(fetch_screen_texel(backdrop_color, get_current_pixel()).rgb, 0.0);
    // A fixed-point attachment would clamp a negative remainder.
    vec3 limits = (color + 1e-6) / (held + 1e-6);
    weight = clamp(min(weight, min(limits.r, min(limits.g, limits.b))), 0.0, 1.0);
    return vec4(color - weight * held, 1.0 - weight);
}

// The colour output of the stage.
vec4 compute_stage_color(inout SurfaceInputs surface) {
#ifdef MATERIAL_LIT
    if (STAGE == STAGE_BANKS) {
        return vec4(0.0, 0.0, 0.0, surface.coverage * surface.color.a * apply_fog(vec3(1.0), vec3(0.0), surface.position).r);
    }
    vec3 normal = flowmat_surface_normal(surface.properties, surface.frame);
    float reflection_weight = flowmat_reflection_weight(surface.properties, normal, surface.frame.to_eye);
    float transmission = flowmat_background_weight(surface.properties, reflection_weight).g;
    if (STAGE == STAGE_LAYER) {
        const float MAX_HALF_FLOAT = 65504.0;
        return min(vec4(1.0 / compute_eye_distance(surface.position), surface.extinction, 1.0 - transmission, 1.0), MAX_HALF_FLOAT);
    }
#endif
    vec4 color = compute_output_color(surface);
#ifdef MATERIAL_LIT
    if (STAGE == STAGE_VOLUME) return blend_over_backdrop(color.rgb, transmission);
    // Other water shows only through a sheet. Under a level surface it is part of the same body.
    float sheet_weight = 1.0 - smoothstep(0.7, 0.9, abs(dot(surface.frame.normal, surface.up)));
    if (VIEW_HAS(VIEW_BLENDED_SHEETS)) return blend_over_backdrop(color.rgb, transmission * sheet_weight);
#endif
    if (STAGE != STAGE_SUBMERGED) return color;
    float visibility = get_submerged_visibility(surface.position);
    return VIEW_HAS(VIEW_MULTIPLY) ? vec4(mix(vec3(1.0), color.rgb, visibility), color.a) : vec4(color.rgb, min(color.a, 1.0) * visibility);
}
