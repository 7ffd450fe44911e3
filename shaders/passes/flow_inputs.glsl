// What the kinds with a flow map share of the contract. A kind includes it after contract.glsl.

// The flow map's texel, or the vertex colour that stands in for it.
vec4 fetch_flow_map(sampler2D flow_map, SurfaceInputs surface) {
    if (HAS_EFFECT(FLOWMAT_EFFECT_VERTEX_FLOW) && HAS_COLORS) return surface.vertex_color;
    return flowmat_fetch(flow_map, surface.flow_uv);
}

// Sets `uv_motion` to the distance that the layers have moved since the previous frame.
void set_flow_motion(inout SurfaceInputs surface, FlowmatFlow flow, uint options, FlowmatLayers layers) {
    vec2 scroll_step = surface.scroll_step;
    if (FLOWMAT_HAS(options, FLOWMAT_DIRECTIONAL)) {
        FlowmatDirections directions = flowmat_select_directions(flow, layers);
        scroll_step = flowmat_rotate(scroll_step, mix(directions.first, directions.second, directions.weight));
    }
    vec2 scroll_uv_step = mix(scroll_step / flow.main_tiling, vec2(0.0), equal(flow.main_tiling, vec2(0.0)));
    surface.uv_motion = -layers.current * flow.reach * surface.clock_step.x - scroll_uv_step;
}
