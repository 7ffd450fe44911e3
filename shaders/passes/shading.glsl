// What every pass that outputs a material's colour does with its SurfaceInputs.

// The pass then sets the vertex attributes that it has, and for a lit kind the frame and the environment.
SurfaceInputs create_surface_inputs(FlowmatPhases time, vec2 uv) {
    SurfaceInputs surface;
    surface.time = time;
    surface.position = vec3(0.0);
    surface.uv = uv;
    surface.second_uv = vec2(0.0);
    surface.vertex_color = vec4(1.0);
    surface.color = vec4(1.0);
#ifdef MATERIAL_LIT
    surface.facing_sign = 1.0;
    surface.uv_per_unit = vec2(1.0);
    surface.uses_environment_map = true;
    surface.properties = flowmat_default_surface();
    surface.reflects_scene = false;
    surface.scene_reflection = surface.extinction = 0.0;
    surface.backdrop_color = vec3(0.0);
    surface.coverage = 1.0;
#endif
    return surface;
}

#ifdef MATERIAL_LIT
#ifdef PASS_WITHOUT_VIEW
vec3 light_surface(SurfaceInputs surface, vec3 normal, float reflection_weight) {
    return flowmat_shade_surface(surface.properties, surface.frame, surface.environment);
}
#else
// The radiance from the mirror direction: the scene where the view knows it, and otherwise the sky.
vec3 get_reflection(SurfaceInputs surface, vec3 normal) {
    float alpha = flowmat_filtered_roughness(surface.properties);
    vec3 direction = reflect(-surface.frame.to_eye, normal);
    bool traces_scene = HAS_BACKDROP && VIEW_HAS(VIEW_MEDIUM_QUALITY) && surface.reflects_scene;
    // A ray that a ripple sends into the surface is reflected once more. The sky gradient alone is nearly the same
    // on both sides of the horizon.
    if (traces_scene || VIEW_HAS(VIEW_ENVIRONMENT_MAP | VIEW_PLANAR_REFLECTION)) {
        direction -= 2.0 * min(dot(direction, surface.frame.normal), 0.0) * surface.frame.normal;
    }
    vec3 sky = surface.properties.occlusion * get_sky_radiance(surface.environment, surface.uses_environment_map, direction, alpha);

    // Neither image of the scene is blurred, so a rough surface fades to the sky.
    float scene_weight = surface.scene_reflection * (1.0 - smoothstep(0.25, 0.6, alpha));
    // One ray a pixel would scatter the image into noise, so the scene's ray follows only part of the ripples.
    const float SCENE_DISTORTION = 0.45;
    direction = mix(reflect(-surface.frame.to_eye, surface.frame.normal), direction, SCENE_DISTORTION);
    vec4 scene = vec4(0.0);
    if (VIEW_HAS(VIEW_PLANAR_REFLECTION)) {
        scene = sample_planar_reflection(surface.position, surface.frame.normal, direction);
    } else if (traces_scene) {
        const float RELATIVE_THICKNESS = 0.11;
        float hit_distance;
        scene = trace_backdrop(direction, RELATIVE_THICKNESS, hit_distance);
    }
    return mix(sky, scene.rgb, scene.a * scene_weight);
}

vec3 light_surface(SurfaceInputs surface, vec3 normal, float reflection_weight) {
    FlowmatEnvironment environment = surface.environment;
    FlowmatFrame frame = surface.frame;
    FlowmatLightSum sum;
    sum.diffuse = surface.properties.occlusion * get_ambient_light(environment, surface.uses_environment_map, normal);
    sum.specular = vec3(0.0);
    float sun_visibility = get_sun_visibility(surface.position, frame.normal, get_current_pixel(), VIEW_HAS(VIEW_HIGH_QUALITY));
    flowmat_add_light(sum, surface.properties, normal, frame.to_eye, environment.sun_direction, environment.sun_color * sun_visibility);
    if (VIEW_HAS(VIEW_POINT_LIGHTS)) add_point_lights(sum, surface.properties, surface.position, normal, frame.to_eye);
    return flowmat_combine_light(surface.properties, sum, get_reflection(surface, normal), reflection_weight);
}
#endif
#endif

// `opacity` is the fraction of the pixel that `color` stands for. The background is already fogged.
vec3 apply_fog(vec3 color, vec3 opacity, vec3 position) {
#ifndef PASS_WITHOUT_VIEW
    if (VIEW_HAS(VIEW_FOG)) {
        vec3 fog_color = VIEW_HAS(VIEW_ADDITIVE) ? vec3(0.0) : VIEW_HAS(VIEW_MULTIPLY) ? vec3(1.0) : view.lighting.fog_color;
        return mix(fog_color * opacity, color, flowmat_fog_transmittance(view.lighting.fog_density, compute_eye_distance(position)));
    }
#endif
    return color;
}

// Lights a surface that evaluate_material has filled in, and encodes it for the attachment.
vec4 compute_output_color(inout SurfaceInputs surface) {
    vec4 color = surface.color;
#ifdef MATERIAL_LIT
    vec3 normal = flowmat_surface_normal(surface.properties, surface.frame);
    float reflection_weight = flowmat_reflection_weight(surface.properties, normal, surface.frame.to_eye);
    float body_weight = surface.coverage * flowmat_compute_body_weight(surface.properties, reflection_weight);
    vec3 background_weight = surface.properties.transmittance * body_weight + (1.0 - surface.coverage);
    color.rgb = surface.coverage * light_surface(surface, normal, reflection_weight);
    color.rgb = apply_fog(color.rgb, 1.0 - background_weight, surface.position);
    if (HAS_BACKDROP) {
        color.rgb += background_weight * surface.backdrop_color;
    } else if (!IS_OPAQUE) {
        // Blending supplies the background, with one weight for all channels.
        float opacity = 1.0 - dot(background_weight, vec3(1.0 / 3.0));
        color = vec4(color.rgb / max(opacity, 1e-4), color.a * opacity);
    }
#else
    color.rgb = apply_fog(color.rgb, vec3(1.0), surface.position);
#endif
    if (COLOR_CONVERSION == CONVERSION_TO_SRGB) color.rgb = flowmat_to_srgb(color.rgb);
    if (COLOR_CONVERSION == CONVERSION_TO_LINEAR) color.rgb = flowmat_to_linear(color.rgb);
    if (IS_OPAQUE) color.a = 1.0;
    return color;
}
