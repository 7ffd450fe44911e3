// Turns the varyings of forward.glsl into an evaluated surface, and into motion vectors.

// `position` is the surface's, in this frame or the previous one.
FlowmatEffectInputs create_effect_inputs(vec3 position) {
    FlowmatEffectInputs inputs;
    inputs.first_uv = varying_mesh_uvs.xy;
    inputs.second_uv = varying_mesh_uvs.zw;
    vec3 world_position = position + get_view_origin();
    inputs.world_uv = flowmat_project_world_uv(world_position);
    inputs.box_uv = flowmat_project_box_uv(world_position, cross(dFdx(varying_position), dFdy(varying_position)));
    inputs.material_uv = varying_uv;
    if (GET_UV_SOURCE(FLOWMAT_UV_FIELD_MATERIAL) >= FLOWMAT_UV_SOURCE_WORLD) inputs.material_uv = select_uv(inputs, FLOWMAT_UV_FIELD_MATERIAL) * material.tiling + material.offset;
    inputs.object.tint = HAS_EFFECT(FLOWMAT_EFFECT_OBJECT_TINT) ? varying_object_tint : vec4(1.0);
    inputs.object.dissolve = HAS_EFFECT(FLOWMAT_EFFECT_OBJECT_DISSOLVE) ? varying_object_dissolve_and_phase.x : 0.0;
    inputs.object.phase = HAS_EFFECT(FLOWMAT_EFFECT_OBJECT_PHASE) ? varying_object_dissolve_and_phase.y : 0.0;
    return inputs;
}

// Sets the inputs of the pixel, and evaluates the kind.
SurfaceInputs evaluate_surface(FlowmatEffectInputs inputs) {
    SurfaceInputs surface = create_surface_inputs(push.time, select_uv(inputs, FLOWMAT_UV_FIELD_MAIN));
    surface.position = varying_position;
    if (HAS_COLORS) surface.vertex_color = varying_color;
#ifdef MATERIAL_LIT
    set_lit_inputs(surface, varying_normal);
#endif
    apply_input_effects(surface, inputs, push.scroll);
    surface.clock_step = push.clock_step;
    surface.scroll_step = push.scroll_step;
    evaluate_material(surface);
    return surface;
}

vec3 compute_facing_normal() {
    vec3 position_dx = dFdx(varying_position);
    vec3 position_dy = dFdy(varying_position);
    vec3 normal = compute_unit_normal(varying_normal, position_dx, position_dy);
    return normal * compute_facing_sign(normal, position_dx, position_dy, compute_direction_to_eye(varying_position));
}

// Returns the current minus the previous position of the pattern at this pixel, in fractions of the viewport.
vec2 compute_motion(FlowmatEffectInputs inputs, vec2 uv_motion) {
    // Keeps a point that was behind the camera finite, and outside the viewport.
    const float MAX_MOTION = 4.0;

    // A projection of the world stays where it is while the surface moves through it.
    vec2 previous_uv = select_uv(create_effect_inputs(varying_previous_position), FLOWMAT_UV_FIELD_MAIN);
    vec2 offset = select_uv(inputs, FLOWMAT_UV_FIELD_MAIN) - previous_uv - uv_motion;

    // Uv and position are both affine over a triangle, so one combination of their derivatives serves both.
    vec2 uv_dx = dFdx(previous_uv);
    vec2 uv_dy = dFdy(previous_uv);
    float determinant = uv_dx.x * uv_dy.y - uv_dx.y * uv_dy.x;
    vec2 numerators = vec2(offset.x * uv_dy.y - offset.y * uv_dy.x, uv_dx.x * offset.y - uv_dx.y * offset.x);
    vec2 steps = abs(determinant) > 1e-30 ? numerators / determinant : vec2(0.0);
    vec3 previous_position = varying_previous_position + steps.x * dFdx(varying_previous_position) + steps.y * dFdy(varying_previous_position);

    vec4 clip = compute_clip_position(varying_position);
    vec4 previous_clip = previous_camera.clip_from_position * vec4(previous_position, 1.0);
    vec2 ndc_motion = clip.xy / clip.w - previous_clip.xy / max(previous_clip.w, 1e-9);
    return clamp(ndc_motion * previous_camera.viewport_per_ndc - previous_camera.jitter_step, -MAX_MOTION, MAX_MOTION);
}
