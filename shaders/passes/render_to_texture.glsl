// Evaluates a material over a rectangle of uv space, for the fragment and compute entry points alike.
#include "shading.glsl"
#include "pixel_effects.glsl"

layout(push_constant) uniform Push {
    FlowmatPhases time;
    vec2 uv_per_texel;
    vec2 uv_at_origin;
    vec2 mesh_uv_per_texel;
    vec2 scroll;
    FlowmatEnvironment environment;
} push;

// HAS_BACKDROP is false in this pass, so no material calls these.
ivec2 get_current_pixel() { return ivec2(0); }
float fetch_backdrop_thickness(ivec2 pixel) { return 0.0; }

vec4 shade_texel(vec2 texel) {
    SurfaceInputs surface = create_surface_inputs(push.time, texel * push.uv_per_texel + push.uv_at_origin);
    // Every source of coordinates spans the uv square.
    vec2 mesh_uv = texel * push.mesh_uv_per_texel + vec2(0.0, 1.0);
    FlowmatEffectInputs inputs = FlowmatEffectInputs(surface.uv, mesh_uv, mesh_uv, mesh_uv, mesh_uv, FlowmatObjectEffects(vec4(1.0), 0.0, 0.0));
    apply_input_effects(surface, inputs, push.scroll);
#ifdef MATERIAL_LIT
    // The surface is lit as a quad that faces +Z, seen head-on.
    vec2 uv_sign = sign(material.tiling);
    surface.frame = FlowmatFrame(vec3(0, 0, 1), vec3(uv_sign.x, 0, 0), vec3(0, uv_sign.y, 0), vec3(0, 0, 1));
    surface.up = surface.vertex_normal = surface.frame.normal;
    surface.environment = push.environment;
#endif
    evaluate_material(surface);
    FlowmatDissolve dissolve = compute_dissolve(inputs);
    apply_color_effects(surface, inputs, dissolve);
    vec4 color = compute_output_color(surface);
    return dissolve.is_removed ? vec4(0.0) : color;
}
