// Applies the effect controls to one pixel: its coordinates and time before the kind is evaluated, and its
// colour and coverage afterwards.

// Snapped coordinates are constant within a cell and jump between cells, so these select the mip level.
vec4 unsnapped_derivatives;

vec4 sample_material_texture(sampler2D image, vec2 st) {
    if (!HAS_EFFECT(FLOWMAT_EFFECT_PIXEL_GRID)) return STAGE_SAMPLE(image, st);
    return textureGrad(image, st, unsnapped_derivatives.xy, unsnapped_derivatives.zw);
}

vec4 get_material_derivatives(vec2 value) {
    if (!HAS_EFFECT(FLOWMAT_EFFECT_PIXEL_GRID)) return STAGE_DERIVATIVES(value);
    return unsnapped_derivatives;
}

#ifdef FLOWMAT_QUERY_LEVEL
// The mip level that sample_material_texture reads at `st`. `computed_level` is that of get_material_derivatives.
float query_material_level(sampler2D image, vec2 st, float computed_level) {
    return HAS_EFFECT(FLOWMAT_EFFECT_PIXEL_GRID) ? computed_level : textureQueryLod(image, st).x;
}
#endif

vec2 select_uv(FlowmatEffectInputs inputs, uint field) {
    return flowmat_select_uv(inputs, UV_SOURCES, field);
}

vec2 select_snapped_uv(FlowmatEffectInputs inputs, uint field) {
    vec2 uv = select_uv(inputs, field);
    return HAS_EFFECT(FLOWMAT_EFFECT_PIXEL_GRID) ? flowmat_snap_uv(uv, material.effects.pixel_grid) : uv;
}

// Sets the coordinates, the scroll and the time that the kind sees.
void apply_input_effects(inout SurfaceInputs surface, FlowmatEffectInputs inputs, vec2 scroll) {
    if (HAS_EFFECT(FLOWMAT_EFFECT_PIXEL_GRID)) unsnapped_derivatives = STAGE_DERIVATIVES(flowmat_st(select_uv(inputs, FLOWMAT_UV_FIELD_MAIN)));
    surface.uv = select_snapped_uv(inputs, FLOWMAT_UV_FIELD_MAIN);
    surface.flow_uv = select_snapped_uv(inputs, FLOWMAT_UV_FIELD_FLOW);
    surface.noise_uv = select_snapped_uv(inputs, FLOWMAT_UV_FIELD_NOISE);
    surface.second_uv = inputs.second_uv;
    surface.scroll = HAS_EFFECT(FLOWMAT_EFFECT_SCROLL) ? scroll : vec2(0.0);
    surface.clock_step = vec2(0.0);
    surface.scroll_step = vec2(0.0);
    surface.uv_motion = vec2(0.0);
    if (HAS_EFFECT(FLOWMAT_EFFECT_OBJECT_PHASE)) {
        surface.time = flowmat_advance_phases(surface.time, inputs.object.phase * material.effects.clocks_per_phase);
        if (HAS_EFFECT(FLOWMAT_EFFECT_SCROLL)) surface.scroll += inputs.object.phase * material.effects.scroll_per_phase;
    }
}

FlowmatDissolve compute_dissolve(FlowmatEffectInputs inputs) {
    vec2 uv = select_snapped_uv(inputs, FLOWMAT_UV_FIELD_DISSOLVE);
    return flowmat_compute_dissolve(material.effects, EFFECTS, inputs.object, dissolve_noise_texture, uv);
}

// Tints an evaluated surface and fades its alpha. Returns the factor that it applied to alpha.
float apply_color_effects(inout SurfaceInputs surface, FlowmatEffectInputs inputs, FlowmatDissolve dissolve) {
    uint effect_bits = HAS_BACKDROP ? EFFECTS : EFFECTS & ~FLOWMAT_EFFECT_SOFT_EDGE;
    float thickness = HAS_EFFECT(FLOWMAT_EFFECT_SOFT_EDGE) && HAS_BACKDROP ? fetch_backdrop_thickness(get_current_pixel()) : 0.0;
    vec4 tint = flowmat_compute_tint(material.effects, effect_bits, inputs.object, dissolve, surface.vertex_color, thickness,
                                     mask_texture, select_snapped_uv(inputs, FLOWMAT_UV_FIELD_MASK));
    vec3 edge_color = vec3(0.0);
    if (HAS_EFFECT(FLOWMAT_EFFECT_DISSOLVE | FLOWMAT_EFFECT_OBJECT_DISSOLVE)) edge_color = material.effects.dissolve_color.rgb * dissolve.edge_weight;
    surface.color *= tint;
#ifdef MATERIAL_LIT
    surface.properties.base_color *= tint.rgb;
    surface.properties.transmittance *= tint.rgb;
    surface.properties.overlay_color *= tint.rgb;
    surface.properties.emission = surface.properties.emission * tint.rgb + edge_color;
#else
    surface.color.rgb += edge_color;
#endif
    return tint.a;
}
