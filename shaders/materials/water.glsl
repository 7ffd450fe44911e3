#include "../flowmat/water.glsl"
#define MATERIAL_PARAMETERS FlowmatWater
#define MATERIAL_MERGEABLE
#define UNPACK_PARAMETERS(words) FlowmatWater(words[0], words[1].xy)
#include "../passes/contract.glsl"

MATERIAL_TEXTURE(0) main_texture;
MATERIAL_TEXTURE(1) noise_texture;

void displace_vertex(inout VertexInputs vertex) {}

void evaluate_material(inout SurfaceInputs surface) {
    FlowmatWater water = material.parameters;
    vec2 distortion = flowmat_water_distortion(water, surface.time.phase, noise_texture, surface.noise_uv);
    surface.color = flowmat_water_color(water, main_texture, surface.uv + distortion + surface.scroll);
    if (HAS_OUTPUT(OUTPUT_MOTION)) {
        vec2 previous_distortion = flowmat_water_distortion(water, surface.time.phase - surface.clock_step, noise_texture, surface.noise_uv);
        surface.uv_motion = previous_distortion - distortion - surface.scroll_step;
    }
}
