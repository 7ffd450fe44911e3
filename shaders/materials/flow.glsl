#include "../flowmat/steady.glsl"
#define MATERIAL_PARAMETERS FlowmatFlow
#define MATERIAL_MERGEABLE
#define UNPACK_PARAMETERS(words) \
    FlowmatFlow(words[0].xy, words[0].zw, words[1].x, words[1].y, words[1].z, words[1].w, words[2].xy, words[2].z, words[2].w)
#include "../passes/contract.glsl"
#include "../passes/flow_inputs.glsl"

MATERIAL_TEXTURE(0) main_texture;
MATERIAL_TEXTURE(1) flow_texture;
MATERIAL_TEXTURE(2) noise_texture;
MATERIAL_TEXTURE(3) steady_table;

void displace_vertex(inout VertexInputs vertex) {}

void evaluate_material(inout SurfaceInputs surface) {
    FlowmatFlow flow = material.parameters;
    float noise = FLOWMAT_HAS(OPTIONS, FLOWMAT_NOISE_TEXTURE) ? flowmat_fetch(noise_texture, surface.noise_uv).r : 0.0;
    vec4 map = fetch_flow_map(flow_texture, surface);
    FlowmatLayers layers = flowmat_layers(flow, OPTIONS, surface.time, map, noise, surface.uv);
    set_flow_motion(surface, flow, OPTIONS, layers);
    surface.color = flowmat_flow_color(flow, OPTIONS, main_texture, steady_table, steady.statistics, layers, surface.scroll);
}
