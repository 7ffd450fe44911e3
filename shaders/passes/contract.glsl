// The contract between a material kind and the passes.
//
// A file in materials/ defines any of the macros below, includes this file, declares its textures,
// and implements displace_vertex and evaluate_material. A pass includes the kind as "material.glsl",
// calls the two functions and turns their results into its outputs.
//
//     MATERIAL_PARAMETERS       the struct of the kind's uniforms
//     MATERIAL_LIT              the pass lights the surface
//     MATERIAL_MERGEABLE        materials that differ only in parameters may share a draw; see merged.glsl
//     UNPACK_PARAMETERS(words)  for a mergeable kind, builds MATERIAL_PARAMETERS from an array of vec4s
#include "../flowmat/lighting.glsl"
#include "../flowmat/steady.glsl"

layout(constant_id = 0) const uint OPTIONS = 0; // the kind's variant, in bits that it defines
layout(constant_id = 1) const uint COLOR_CONVERSION = 0;
layout(constant_id = 2) const bool IS_OPAQUE = false;
layout(constant_id = 3) const bool V_RUNS_DOWN = false;
layout(constant_id = 4) const bool HAS_NORMALS = false;
layout(constant_id = 5) const bool HAS_COLORS = false;
layout(constant_id = 6) const bool HAS_SECOND_UVS = false;
layout(constant_id = 7) const bool HAS_BACKDROP = false;
layout(constant_id = 8) const uint VIEW_OPTIONS = 0;
layout(constant_id = 9) const uint EFFECTS = 0;
layout(constant_id = 10) const uint UV_SOURCES = 0;
layout(constant_id = 11) const uint OUTPUTS = 0;

#include "effects.glsl"
#include "output_layout.glsl"
#include "view.glsl"

// Set 1 holds the uniforms, the kind's textures, the statistics of the steady table, and the effects' textures.
#define MATERIAL_TEXTURE_COUNT 6u
#define MATERIAL_TEXTURE(index) layout(set = 1, binding = 1 + index) uniform sampler2D
// In bytes. The kind's parameters end before it.
#define MATERIAL_EFFECTS_OFFSET 512u

#ifdef MERGED
struct Material {
    vec2 tiling;
    vec2 offset;
#ifdef MATERIAL_PARAMETERS
    MATERIAL_PARAMETERS parameters;
#endif
    FlowmatMaterialEffects effects;
} material;
#else
layout(set = 1, binding = 0) uniform Material {
    vec2 tiling;
    vec2 offset;
#ifdef MATERIAL_PARAMETERS
    MATERIAL_PARAMETERS parameters;
#endif
    layout(offset = MATERIAL_EFFECTS_OFFSET) FlowmatMaterialEffects effects;
} material;
#endif

layout(set = 1, binding = 1 + MATERIAL_TEXTURE_COUNT) uniform Steady {
    FlowmatStatistics statistics;
} steady;

layout(set = 1, binding = 2 + MATERIAL_TEXTURE_COUNT) uniform sampler2D mask_texture;
layout(set = 1, binding = 3 + MATERIAL_TEXTURE_COUNT) uniform sampler2D dissolve_noise_texture;

// One vertex, after the object's transform. An attribute that the kind does not declare, or that the
// mesh lacks, has a default: a zero normal, a white colour, and the mesh's first uv as the second.
struct VertexInputs {
    FlowmatPhases time;
    vec3 position;     // relative to get_view_origin()
    vec3 world_normal; // not normalised
    vec2 uv;           // after the material's tiling and offset
    vec2 second_uv;
    vec4 color;
    float uv_spacing; // the mean distance between the mesh's vertices, in its uv
};

// One pixel of a surface.
struct SurfaceInputs {
    // Set by the pass.
    FlowmatPhases time;
    vec3 position; // relative to get_view_origin(); zero in a pass without a view
    vec2 uv;          // of the main slot
    vec2 flow_uv;
    vec2 noise_uv;
    vec2 second_uv;   // of a kind that declares it
    vec4 vertex_color;
    vec2 scroll;      // to add to the coordinates of the main texture
    vec2 clock_step;  // the change of the two clocks since the previous frame, in cycles
    vec2 scroll_step; // the change of `scroll`
    // Set by a material that moves: how far its pattern has moved in `uv` since the previous frame.
    vec2 uv_motion;
    // Set by the material. Of a lit one, only alpha is used.
    vec4 color;
#ifdef MATERIAL_LIT
    // Set by the pass. A material may override the environment with parameters of its own.
    FlowmatFrame frame;
    vec3 vertex_normal; // interpolated: neither normalised nor turned towards the eye
    float facing_sign;  // -1 where it points to the side that is not seen
    vec2 uv_per_unit; // of length in the world, along the frame's two tangents
    vec4 pixels_per_unit; // see FlowmatTangents
    float eye_distance; // to the camera's position; meaningless in an orthographic view
    vec3 up;
    FlowmatEnvironment environment;
    bool uses_environment_map;
    // Set by the material. The background shows by the transmittance, and wholly where `coverage` is 0.
    FlowmatSurface properties;
    bool reflects_scene;    // a constant of the variant, so that the rays compile away
    float scene_reflection; // the weight of the scene, as opposed to the sky, in the reflection
    vec3 backdrop_color;    // the background, if HAS_BACKDROP
    float coverage;
    float extinction;       // of the medium under a refractive surface: 1 / the length that halves light
#endif
};

// Implemented by the kind.
void displace_vertex(inout VertexInputs vertex);
void evaluate_material(inout SurfaceInputs surface);

// Implemented by the pass, for evaluate_material to call if HAS_BACKDROP.
ivec2 get_current_pixel();
vec3 get_pixel_position();
// The distance along the view axis from the surface to the opaque scene at `pixel`.
float fetch_backdrop_thickness(ivec2 pixel);
// The same along the surface's view ray, whose length from a perspective camera is `eye_distance`.
float fetch_backdrop_path(ivec2 pixel, float eye_distance);
