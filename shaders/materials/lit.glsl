struct Lit {
    vec4 color;
    float roughness; // GGX alpha
    float translucency;
};

#define MATERIAL_PARAMETERS Lit
#define MATERIAL_LIT
#define MATERIAL_MERGEABLE
#define UNPACK_PARAMETERS(words) Lit(words[0], words[1].x, words[1].y)
#include "../passes/contract.glsl"

// The bit of OPTIONS.
#define LIT_TRANSLUCENT 1u

MATERIAL_TEXTURE(0) main_texture;

void displace_vertex(inout VertexInputs vertex) {}

void evaluate_material(inout SurfaceInputs surface) {
    Lit lit = material.parameters;
    surface.color = lit.color * surface.vertex_color * flowmat_fetch(main_texture, surface.uv + surface.scroll);
    surface.properties.base_color = surface.color.rgb;
    surface.properties.roughness = lit.roughness;
    if (FLOWMAT_HAS(OPTIONS, LIT_TRANSLUCENT)) {
        // Both sides of a thin surface show the light of the side that its normals point to.
        surface.frame.normal = normalize(surface.vertex_normal);
        surface.properties.diffuse_wrap = lit.translucency;
        surface.properties.specular = 0.0;
    }
}
