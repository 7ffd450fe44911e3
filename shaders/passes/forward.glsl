// The interface shared by the two stages of the forward pass. The entry point defines VARYING as `in` or `out`.

// A pipeline has only the varyings that src/renderer/pipelines/varyings.rs selects. The others are undefined.
#define UV_LOCATION 0u
#define POSITION_LOCATION 1u
#define NORMAL_LOCATION 2u
#define COLOR_LOCATION 3u
#define MESH_UVS_LOCATION 4u
#define OBJECT_TINT_LOCATION 5u
#define OBJECT_CONTROLS_LOCATION 6u
#define PREVIOUS_POSITION_LOCATION 7u
// Those of merged.glsl. They end at Vulkan's minimum limit of 16 locations.
#define PARAMETERS_LOCATION 8u
#define PHASES_LOCATION 11u
#define MATERIAL_TINT_LOCATION 12u
#define SCROLL_LOCATION 13u
#define UV_TRANSFORM_LOCATION 14u
#define TIME_STEPS_LOCATION 15u

// The camera as it was in the previous frame.
struct PreviousCamera {
    mat4 clip_from_position; // relative to the current origin
    vec2 viewport_per_ndc;
    vec2 jitter_step; // in fractions of the viewport
};

#ifdef MULTIVIEW
layout(set = 2, binding = 0) uniform History {
    PreviousCamera cameras[MAX_VIEW_COUNT];
} history;
#define previous_camera history.cameras[gl_ViewIndex]
#else
layout(set = 2, binding = 0) uniform History {
    PreviousCamera camera;
} history;
#define previous_camera history.camera
#endif

#ifdef MERGED
struct Push {
#else
layout(push_constant) uniform Push {
#endif
    FlowmatPhases time;
    FlowmatPhases previous_time;
    vec2 scroll;
    vec2 scroll_step;
    vec2 clock_step;
    float uv_spacing;
} push;

#ifdef MERGED
#include "merged.glsl"
#endif

layout(location = UV_LOCATION) VARYING vec2 varying_uv;
layout(location = POSITION_LOCATION) VARYING vec3 varying_position;
layout(location = NORMAL_LOCATION) VARYING vec3 varying_normal;
layout(location = COLOR_LOCATION) VARYING vec4 varying_color;
layout(location = MESH_UVS_LOCATION) VARYING vec4 varying_mesh_uvs; // the first and the second
layout(location = OBJECT_TINT_LOCATION) flat VARYING vec4 varying_object_tint;
layout(location = OBJECT_CONTROLS_LOCATION) flat VARYING vec2 varying_object_dissolve_and_phase;
layout(location = PREVIOUS_POSITION_LOCATION) VARYING vec3 varying_previous_position;
