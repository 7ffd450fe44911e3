#define MATERIAL_MERGEABLE
#include "../passes/contract.glsl"

MATERIAL_TEXTURE(0) main_texture;

void displace_vertex(inout VertexInputs vertex) {}

void evaluate_material(inout SurfaceInputs surface) {
    surface.color = flowmat_fetch(main_texture, surface.uv + surface.scroll);
    surface.uv_motion = -surface.scroll_step;
}
