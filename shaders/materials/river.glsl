#include "../flowmat/river.glsl"
#define MATERIAL_PARAMETERS FlowmatRiver
#define MATERIAL_LIT
#include "../passes/contract.glsl"
#include "../passes/flow_inputs.glsl"

MATERIAL_TEXTURE(0) packed_texture;
MATERIAL_TEXTURE(1) flow_texture;
MATERIAL_TEXTURE(2) steady_table;
MATERIAL_TEXTURE(3) depth_texture;
MATERIAL_TEXTURE(4) main_texture;
MATERIAL_TEXTURE(5) embedded_texture; // the caustics

const uint MEDIUM_QUALITY_OPTIONS = FLOWMAT_FALLS | FLOWMAT_STANDING_WAVES | FLOWMAT_CAUSTICS | FLOWMAT_WET_BANKS;
const uint RIVER_OPTIONS = VIEW_HAS(VIEW_MEDIUM_QUALITY) ? OPTIONS : OPTIONS & ~MEDIUM_QUALITY_OPTIONS;
#define RIVER_HAS(bit) FLOWMAT_HAS(RIVER_OPTIONS, bit)

#ifndef PASS_WITHOUT_VIEW
#include "../river/bed.glsl"
#include "../river/underwater.glsl"
#endif

// What the variant determines is a constant, which saves its load and its arithmetic.
FlowmatRiver get_parameters() {
    FlowmatRiver river = material.parameters;
    if (RIVER_HAS(FLOWMAT_STANDARD_FLOW)) river.flow.midpoint = river.flow.rest = 0.5;
    return river;
}

void displace_vertex(inout VertexInputs vertex) {
#ifndef PASS_WITHOUT_VIEW
    FlowmatRiver river = get_parameters();
    float height = STAGE == STAGE_BANKS ? river.wet_height : 0.0;
    if (RIVER_HAS(FLOWMAT_STANDING_WAVES) && VIEW_HAS(VIEW_FINE_MESH)) {
        vec4 map = HAS_EFFECT(FLOWMAT_EFFECT_VERTEX_FLOW) && HAS_COLORS ? vertex.color : flowmat_fetch(flow_texture, vertex.uv);
        FlowmatLayers layers = flowmat_layers(river.flow, RIVER_OPTIONS, vertex.time, map, 0.0, vertex.uv);
        vec2 tiles_per_uv = abs(material.tiling * river.flow.main_tiling);
        float spacing = vertex.uv_spacing * max(tiles_per_uv.x, tiles_per_uv.y);
        float displacement = flowmat_river_displacement(river, packed_texture, steady.statistics, layers, spacing);
        // Waves die down in the shallows, so that they neither uncover the bed nor lift the mesh off the bank.
        if (RIVER_HAS(FLOWMAT_DEPTH_MAP)) displacement *= smoothstep(0.0, 3.0 * river.wave_height, flowmat_fetch(depth_texture, vertex.uv).r);
        height += displacement;
    }
    vec3 normal = HAS_NORMALS ? vertex.world_normal : get_up();
    if (STAGE == STAGE_BANKS || VIEW_HAS(VIEW_FINE_MESH)) vertex.position += normal * (height * inversesqrt(dot(normal, normal) + 1e-36));
#endif
}

void apply_own_light(FlowmatRiver river, inout SurfaceInputs surface) {
#ifdef PASS_WITHOUT_VIEW
    vec2 scales = vec2(1.0);
#else
    vec2 scales = vec2(view.lighting.sun_scale, view.lighting.sky_scale);
#endif
    if (RIVER_HAS(FLOWMAT_OWN_SUN_DIRECTION)) surface.environment.sun_direction = river.sun_direction;
    if (RIVER_HAS(FLOWMAT_OWN_SUN_COLOR)) surface.environment.sun_color = river.sun_color * scales.x;
    if (RIVER_HAS(FLOWMAT_OWN_SKY_COLOR)) surface.environment.sky_color = river.sky_color * scales.y;
    if (RIVER_HAS(FLOWMAT_OWN_HORIZON_COLOR)) surface.environment.horizon_color = river.horizon_color * scales.y;
    surface.uses_environment_map = !RIVER_HAS(FLOWMAT_OWN_SKY_COLOR | FLOWMAT_OWN_HORIZON_COLOR);
}

// The body of water that cannot see the scene. `depth` is that of the depth map, if there is one.
FlowmatBody compute_body_without_backdrop(FlowmatRiver river, inout FlowmatRipple ripple, inout SurfaceInputs surface, float depth) {
    // The albedo of the bed that an opaque river assumes.
    const float BED_ALBEDO = 0.35;
    if (STAGE == STAGE_LAYER) return flowmat_river_body(river, ripple, 0.0);
    if (!RIVER_HAS(FLOWMAT_DEPTH_MAP)) return FlowmatBody(flowmat_body(river, ripple), vec3(0.0));

    surface.coverage = flowmat_apply_shore(river, ripple, depth);
    FlowmatBody body = flowmat_river_body(river, ripple, flowmat_refracted_path(depth, dot(surface.frame.normal, surface.frame.to_eye)));
    if (!IS_OPAQUE) return body;
    surface.coverage = depth > 0.0 ? 1.0 : 0.0;
    return FlowmatBody(body.color + BED_ALBEDO * body.transmittance, vec3(0.0));
}

void evaluate_material(inout SurfaceInputs surface) {
    const float UNKNOWN_DEPTH = 1e9;
    FlowmatRiver river = get_parameters();
    apply_own_light(river, surface);
    float depth = RIVER_HAS(FLOWMAT_DEPTH_MAP) ? flowmat_fetch(depth_texture, surface.flow_uv).r : UNKNOWN_DEPTH;
#ifndef PASS_WITHOUT_VIEW
    if (STAGE == STAGE_BANKS || STAGE == STAGE_VOLUME) {
        if (STAGE == STAGE_BANKS) evaluate_wet_bank(river, surface, depth);
        if (STAGE == STAGE_VOLUME) evaluate_volume(river, surface, depth);
        return;
    }
#endif

    vec4 map = fetch_flow_map(flow_texture, surface);
    FlowmatLayers layers = flowmat_layers(river.flow, RIVER_OPTIONS, surface.time, map, 0.0, surface.uv);
    set_flow_motion(surface, river.flow, RIVER_OPTIONS, layers);
    // Along the interpolated surface, so that a fall does not start at the edge of a triangle.
    vec3 downhill = surface.frame.normal * dot(surface.frame.normal, surface.up) - surface.up;
    vec2 gravity = vec2(dot(downhill, surface.frame.along_u), dot(downhill, surface.frame.along_v));
    FlowmatPlacement placement = FlowmatPlacement(gravity, surface.uv_per_unit, surface.scroll);
    FlowmatRipple ripple = flowmat_river_ripple(river, RIVER_OPTIONS, packed_texture, steady_table, steady.statistics, map, layers, placement);
    ripple.slope *= surface.facing_sign;

    FlowmatBody body;
#ifndef PASS_WITHOUT_VIEW
    if (HAS_BACKDROP) body = compute_body_over_backdrop(river, ripple, layers, surface, depth);
#endif
    if (!HAS_BACKDROP) body = compute_body_without_backdrop(river, ripple, surface, depth);
    surface.properties = flowmat_river_surface(river, RIVER_OPTIONS, ripple, surface.frame, body.color);
    surface.properties.transmittance = body.transmittance;
    surface.extinction = river.extinction * (1.0 - ripple.fall);
    surface.reflects_scene = RIVER_HAS(FLOWMAT_SCENE_REFLECTION);
    surface.scene_reflection = RIVER_HAS(FLOWMAT_SCENE_REFLECTION) ? river.scene_reflection : 0.0;
    if (RIVER_HAS(FLOWMAT_EMISSION_TEXTURE)) {
        vec4 color = flowmat_crossfade(RIVER_OPTIONS, main_texture, flowmat_scroll_layers(layers, surface.scroll));
        surface.properties.emission = river.emission * color.rgb;
    }
#ifndef PASS_WITHOUT_VIEW
    bool may_be_submerged = STAGE == STAGE_BACK_FACES || STAGE == STAGE_LAYER;
    if (may_be_submerged && dot(surface.frame.normal, surface.up) < -MIN_LEVEL_COSINE) evaluate_underside(river, surface);
#endif
}
