// Stands in for a kind where the shading cache has evaluated it into a tile.
#include "contract.glsl"

MATERIAL_TEXTURE(0) tile_texture;

void displace_vertex(inout VertexInputs vertex) {}

void evaluate_material(inout SurfaceInputs surface) {
    surface.color = flowmat_fetch(tile_texture, surface.uv);
}
