// Whole materials with their effect controls, for an engine that does the lighting itself. Coordinates are
// flowmat's: v runs up, and the world is right-handed with Y up.
#ifndef FLOWMAT_EVALUATE
#define FLOWMAT_EVALUATE

#include "effects.glsl"
#include "river_surface.glsl"
#include "tangents.glsl"
#include "water.glsl"

// What every kind has besides its own parameters.
struct FlowmatControls {
    FlowmatStatistics statistics;
    FlowmatMaterialEffects effects;
    FlowmatObjectEffects object;
    vec2 tiling;
    vec2 offset;
    vec2 clock_rates;  // in cycles a second
    vec2 start_phases;
    vec2 scroll_rate;  // in tiles a second
    uint options;
    uint effect_bits;
    uint uv_sources;
};

struct FlowmatTextureMaterial {
    FlowmatControls controls;
};

struct FlowmatFlowMaterial {
    FlowmatControls controls;
    FlowmatFlow parameters;
};

struct FlowmatWaterMaterial {
    FlowmatControls controls;
    FlowmatWater parameters;
};

struct FlowmatLit {
    vec4 color;
    float roughness; // GGX alpha
    float translucency;
};

struct FlowmatLitMaterial {
    FlowmatControls controls;
    FlowmatLit parameters;
};

struct FlowmatRiverMaterial {
    FlowmatControls controls;
    FlowmatRiver parameters;
};

struct FlowmatTime {
    FlowmatPhases phases;
    vec2 scroll;
};

// One pixel of a mesh. Start from flowmat_default_inputs.
struct FlowmatInputs {
    vec2 uv;
    vec2 second_uv;
    vec4 vertex_color;
    vec3 position;   // in the world; for a river, and for world-space uvs
    vec3 normal;     // in the world
    float thickness; // the distance to the scene behind the pixel, for a soft edge
};

struct FlowmatOutputs {
    vec4 color;       // of a river, the base colour
    vec3 normal;      // in the world
    float roughness;  // perceptual: the root of GGX's alpha
    vec3 emission;
    float visibility; // 0 where the pixel is to be discarded, else 1
};

// The coordinates and the time at which a kind reads its textures.
struct FlowmatLookup {
    FlowmatTime time;
    vec2 main_uv;
    vec2 flow_uv;
    vec2 noise_uv;
    vec2 mask_uv;
    vec2 dissolve_uv;
};

FlowmatInputs flowmat_default_inputs() {
    FlowmatInputs inputs;
    inputs.uv = vec2(0.0, 0.0);
    inputs.second_uv = vec2(0.0, 0.0);
    inputs.vertex_color = vec4(1.0, 1.0, 1.0, 1.0);
    inputs.position = vec3(0.0, 0.0, 0.0);
    inputs.normal = vec3(0.0, 1.0, 0.0);
    inputs.thickness = 1e9;
    return inputs;
}

// For a mesh whose v runs down.
FlowmatInputs flowmat_flip_uvs(FlowmatInputs inputs) {
    inputs.uv.y = 1.0 - inputs.uv.y;
    inputs.second_uv.y = 1.0 - inputs.second_uv.y;
    return inputs;
}

// In single precision, which shows as stutter after some hours.
FlowmatTime flowmat_compute_time(FlowmatControls controls, float seconds) {
    FlowmatPhases start;
    start.phase = controls.start_phases;
    start.cycle = 0.0;
    start.unused = 0.0;
    FlowmatTime time;
    time.phases = flowmat_advance_phases(start, controls.clock_rates * seconds);
    time.scroll = FLOWMAT_SCROLL_PERIOD * fract(controls.scroll_rate * (seconds / FLOWMAT_SCROLL_PERIOD));
    return time;
}

vec2 flowmat_select_slot_uv(FlowmatControls controls, FlowmatEffectInputs uvs, uint field) {
    vec2 uv = flowmat_select_uv(uvs, controls.uv_sources, field);
    return FLOWMAT_HAS(controls.effect_bits, FLOWMAT_EFFECT_PIXEL_GRID) ? flowmat_snap_uv(uv, controls.effects.pixel_grid) : uv;
}

FlowmatLookup flowmat_create_lookup(FlowmatControls controls, FlowmatInputs inputs, FlowmatTime time) {
    vec4 xy_derivatives = FLOWMAT_DERIVATIVES(inputs.position.xy);
    vec4 z_derivatives = FLOWMAT_DERIVATIVES(inputs.position.zz);
    vec3 face_normal = cross(vec3(xy_derivatives.xy, z_derivatives.x), vec3(xy_derivatives.zw, z_derivatives.z));
    FlowmatEffectInputs uvs;
    uvs.object = controls.object;
    uvs.first_uv = inputs.uv;
    uvs.second_uv = inputs.second_uv;
    uvs.world_uv = flowmat_project_world_uv(inputs.position);
    uvs.box_uv = flowmat_project_box_uv(inputs.position, face_normal);
    uvs.material_uv = inputs.uv;
    uvs.material_uv = flowmat_select_uv(uvs, controls.uv_sources, FLOWMAT_UV_FIELD_MATERIAL) * controls.tiling + controls.offset;

    FlowmatLookup lookup;
    lookup.main_uv = flowmat_select_slot_uv(controls, uvs, FLOWMAT_UV_FIELD_MAIN);
    lookup.flow_uv = flowmat_select_slot_uv(controls, uvs, FLOWMAT_UV_FIELD_FLOW);
    lookup.noise_uv = flowmat_select_slot_uv(controls, uvs, FLOWMAT_UV_FIELD_NOISE);
    lookup.mask_uv = flowmat_select_slot_uv(controls, uvs, FLOWMAT_UV_FIELD_MASK);
    lookup.dissolve_uv = flowmat_select_slot_uv(controls, uvs, FLOWMAT_UV_FIELD_DISSOLVE);
    lookup.time = time;
    if (FLOWMAT_HAS(controls.effect_bits, FLOWMAT_EFFECT_OBJECT_PHASE)) {
        lookup.time.phases = flowmat_advance_phases(time.phases, controls.object.phase * controls.effects.clocks_per_phase);
        lookup.time.scroll += controls.object.phase * controls.effects.scroll_per_phase;
    }
    return lookup;
}

vec4 flowmat_fetch_map(FlowmatControls controls, FlowmatInputs inputs, FlowmatLookup lookup, FlowmatTexture flow_map) {
    if (FLOWMAT_HAS(controls.effect_bits, FLOWMAT_EFFECT_VERTEX_FLOW)) return inputs.vertex_color;
    return flowmat_fetch(flow_map, lookup.flow_uv);
}

// Applies tint, mask, soft edge and dissolve. The edge of a dissolve is added to the emission.
FlowmatOutputs flowmat_apply_effects(FlowmatControls controls, FlowmatInputs inputs, FlowmatLookup lookup, FlowmatOutputs outputs,
                                     FlowmatTexture mask_texture, FlowmatTexture dissolve_texture) {
    FlowmatDissolve dissolve = flowmat_compute_dissolve(controls.effects, controls.effect_bits, controls.object, dissolve_texture, lookup.dissolve_uv);
    vec4 tint = flowmat_compute_tint(controls.effects, controls.effect_bits, controls.object, dissolve, inputs.vertex_color,
                                     inputs.thickness, mask_texture, lookup.mask_uv);
    outputs.color *= tint;
    outputs.emission = outputs.emission * tint.rgb + controls.effects.dissolve_color.rgb * dissolve.edge_weight;
    if (dissolve.is_removed) outputs.visibility = 0.0;
    return outputs;
}

FlowmatOutputs flowmat_finish_unlit(FlowmatControls controls, FlowmatInputs inputs, FlowmatLookup lookup, vec4 color,
                                    FlowmatTexture mask_texture, FlowmatTexture dissolve_texture) {
    FlowmatOutputs outputs;
    outputs.color = color;
    outputs.normal = inputs.normal;
    outputs.roughness = 1.0;
    outputs.emission = vec3(0.0, 0.0, 0.0);
    outputs.visibility = 1.0;
    outputs = flowmat_apply_effects(controls, inputs, lookup, outputs, mask_texture, dissolve_texture);
    outputs.color = vec4(outputs.color.rgb + outputs.emission, outputs.color.a);
    outputs.emission = vec3(0.0, 0.0, 0.0);
    return outputs;
}

// In each of these, a texture that the material does not use is not read, so any other can stand in for it.
FlowmatOutputs flowmat_evaluate_texture(FlowmatTextureMaterial material, FlowmatInputs inputs, FlowmatTime time,
                                        FlowmatTexture main_texture, FlowmatTexture mask_texture, FlowmatTexture dissolve_texture) {
    FlowmatLookup lookup = flowmat_create_lookup(material.controls, inputs, time);
    vec4 color = flowmat_fetch(main_texture, lookup.main_uv + lookup.time.scroll);
    return flowmat_finish_unlit(material.controls, inputs, lookup, color, mask_texture, dissolve_texture);
}

FlowmatOutputs flowmat_evaluate_flow(FlowmatFlowMaterial material, FlowmatInputs inputs, FlowmatTime time,
                                     FlowmatTexture main_texture, FlowmatTexture flow_map, FlowmatTexture noise_texture,
                                     FlowmatTexture table, FlowmatTexture mask_texture, FlowmatTexture dissolve_texture) {
    FlowmatControls controls = material.controls;
    FlowmatLookup lookup = flowmat_create_lookup(controls, inputs, time);
    float noise = 0.0;
    if (FLOWMAT_HAS(controls.options, FLOWMAT_NOISE_TEXTURE)) noise = flowmat_fetch(noise_texture, lookup.noise_uv).r;
    vec4 map = flowmat_fetch_map(controls, inputs, lookup, flow_map);
    FlowmatLayers layers = flowmat_layers(material.parameters, controls.options, lookup.time.phases, map, noise, lookup.main_uv);
    vec4 color = flowmat_flow_color(material.parameters, controls.options, main_texture, table, controls.statistics, layers, lookup.time.scroll);
    return flowmat_finish_unlit(controls, inputs, lookup, color, mask_texture, dissolve_texture);
}

FlowmatOutputs flowmat_evaluate_water(FlowmatWaterMaterial material, FlowmatInputs inputs, FlowmatTime time,
                                      FlowmatTexture main_texture, FlowmatTexture noise_texture,
                                      FlowmatTexture mask_texture, FlowmatTexture dissolve_texture) {
    FlowmatLookup lookup = flowmat_create_lookup(material.controls, inputs, time);
    vec2 distortion = flowmat_water_distortion(material.parameters, lookup.time.phases.phase, noise_texture, lookup.noise_uv);
    vec4 color = flowmat_water_color(material.parameters, main_texture, lookup.main_uv + distortion + lookup.time.scroll);
    return flowmat_finish_unlit(material.controls, inputs, lookup, color, mask_texture, dissolve_texture);
}

// For spray and mist. Vertex colours apply only as a tint of the effects.
FlowmatOutputs flowmat_evaluate_lit(FlowmatLitMaterial material, FlowmatInputs inputs, FlowmatTime time,
                                    FlowmatTexture main_texture, FlowmatTexture mask_texture, FlowmatTexture dissolve_texture) {
    FlowmatLookup lookup = flowmat_create_lookup(material.controls, inputs, time);
    FlowmatOutputs outputs;
    outputs.color = material.parameters.color * flowmat_fetch(main_texture, lookup.main_uv + lookup.time.scroll);
    outputs.normal = normalize(inputs.normal);
    outputs.roughness = sqrt(material.parameters.roughness);
    outputs.emission = vec3(0.0, 0.0, 0.0);
    outputs.visibility = 1.0;
    return flowmat_apply_effects(material.controls, inputs, lookup, outputs, mask_texture, dissolve_texture);
}

// Without a depth map the water is opaque. With one it is seen as from above, and alpha blends it over the bed.
FlowmatOutputs flowmat_evaluate_river(FlowmatRiverMaterial material, FlowmatInputs inputs, FlowmatTime time,
                                      FlowmatTexture packed_texture, FlowmatTexture flow_map, FlowmatTexture table,
                                      FlowmatTexture depth_map, FlowmatTexture main_texture,
                                      FlowmatTexture mask_texture, FlowmatTexture dissolve_texture) {
    // One alpha cannot tint the bed, so the tinted part of its light is that of a bed of this albedo.
    const float BED_ALBEDO = 0.35;
    FlowmatControls controls = material.controls;
    FlowmatRiver river = material.parameters;
    FlowmatLookup lookup = flowmat_create_lookup(controls, inputs, time);
    vec4 xy_derivatives = FLOWMAT_DERIVATIVES(inputs.position.xy);
    vec4 z_derivatives = FLOWMAT_DERIVATIVES(inputs.position.zz);
    vec4 uv_derivatives = FLOWMAT_DERIVATIVES(lookup.main_uv);
    FlowmatTangents tangents = flowmat_compute_tangents(vec3(xy_derivatives.xy, z_derivatives.x), vec3(xy_derivatives.zw, z_derivatives.z),
                                                        uv_derivatives.xy, uv_derivatives.zw);
    FlowmatPlacement placement;
    placement.gravity = -vec2(tangents.along_u.y, tangents.along_v.y);
    placement.uv_per_unit = tangents.uv_per_unit;
    placement.scroll = lookup.time.scroll;
    vec4 map = flowmat_fetch_map(controls, inputs, lookup, flow_map);
    FlowmatLayers layers = flowmat_layers(river.flow, controls.options, lookup.time.phases, map, 0.0, lookup.main_uv);
    FlowmatRipple ripple = flowmat_river_ripple(river, controls.options, packed_texture, table, controls.statistics, map, layers, placement);

    vec4 premultiplied = vec4(flowmat_body(river, ripple), 1.0);
    float coverage = 1.0;
    if (FLOWMAT_HAS(controls.options, FLOWMAT_DEPTH_MAP)) {
        float depth = flowmat_fetch(depth_map, lookup.flow_uv).r;
        coverage = flowmat_apply_shore(river, ripple, depth);
        FlowmatBody body = flowmat_river_body(river, ripple, max(depth, 0.0));
        float transmittance = min(min(body.transmittance.r, body.transmittance.g), body.transmittance.b);
        premultiplied = vec4(body.color + BED_ALBEDO * (body.transmittance - transmittance), 1.0 - transmittance);
    }
    float foam_opacity = flowmat_foam_opacity(ripple);
    premultiplied = mix(premultiplied, vec4(river.foam_color * flowmat_foam_brightness(ripple), 1.0), foam_opacity);

    FlowmatOutputs outputs;
    outputs.color = vec4(premultiplied.rgb / max(premultiplied.a, 1e-4), premultiplied.a * coverage);
    outputs.normal = normalize(normalize(inputs.normal) + ripple.slope.x * tangents.along_u + ripple.slope.y * tangents.along_v);
    float alpha = sqrt(min(river.roughness * river.roughness + 2.0 * ripple.slope_variance, 1.0));
    outputs.roughness = mix(sqrt(alpha), 1.0, foam_opacity);
    outputs.emission = vec3(0.0, 0.0, 0.0);
    if (FLOWMAT_HAS(controls.options, FLOWMAT_EMISSION_TEXTURE)) {
        outputs.emission = river.emission * flowmat_crossfade(controls.options, main_texture, flowmat_scroll_layers(layers, placement.scroll)).rgb;
    } else if (FLOWMAT_HAS(controls.options, FLOWMAT_EMISSION)) {
        outputs.emission = flowmat_river_emission(river, ripple);
    }
    outputs.emission *= 1.0 - foam_opacity;
    outputs.visibility = coverage > 0.0 ? 1.0 : 0.0;
    return flowmat_apply_effects(controls, inputs, lookup, outputs, mask_texture, dissolve_texture);
}

#endif
