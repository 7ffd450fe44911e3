// Descriptor set 0: the camera, and the light and the images that the host gives a target.
//
// Positions are relative to the view's origin, which is at the camera, so that their precision does not depend on
// the distance from the world's origin. A pixel position is gl_FragCoord.xyz.

#ifdef MULTIVIEW
#extension GL_EXT_multiview : require
#endif

// Bits of VIEW_OPTIONS.
#define VIEW_FOG 1u
#define VIEW_ENVIRONMENT_MAP 2u
#define VIEW_SHADOW_MAP 4u
#define VIEW_SHADOW_MASK 8u
#define VIEW_POINT_LIGHTS 16u
#define VIEW_PLANAR_REFLECTION 32u
#define VIEW_MEDIUM_QUALITY 64u // also set at high quality
#define VIEW_HIGH_QUALITY 128u
#define VIEW_ADDITIVE 256u // the blend, where it decides the colour that a surface fades to
#define VIEW_MULTIPLY 512u
#define VIEW_FINE_MESH 1024u // the mesh has enough vertices to be worth displacing
#define VIEW_BLENDED_SHEETS 2048u
#define VIEW_MESH_RISE 32768u // the w of a position is how far its y rose since the previous frame
#define VIEW_CUSTOM_UP 4096u // `up` is not +Y
#define VIEW_PLANAR_MESH 8192u // every normal is that of the mesh's plane, and the vertex stage normalises it
#define VIEW_TRANSFORM_TEXELS 16384u // the transforms are read from a texel buffer
#define VIEW_COARSE_FRAGMENTS 65536u // a fragment may cover two pixels of a row
#define VIEW_HAS(bit) FLOWMAT_HAS(VIEW_OPTIONS, bit)

// The high bits of VIEW_OPTIONS say which draw of a batch this is; see src/renderer/pipelines/stage.rs.
#define STAGE_SHIFT 24u
#define STAGE_SURFACE 0u
#define STAGE_FRONT_FACES 1u
#define STAGE_BACK_FACES 2u
#define STAGE_LAYER 3u
#define STAGE_VOLUME 4u
#define STAGE_BANKS 5u
#define STAGE_DEPTH 6u
#define STAGE_HIDDEN 7u
#define STAGE_SUBMERGED 8u
const uint STAGE = VIEW_OPTIONS >> STAGE_SHIFT;

// Half viewports for each unit of length; see compute_stage_clip_position.
#define VOLUME_MAGNIFICATION 20.0

#define MAX_POINT_LIGHT_COUNT 8u
#define MAX_VIEW_COUNT 6u

// Values of COLOR_CONVERSION, from the material's colour space to the attachment's.
#define CONVERSION_NONE 0u
#define CONVERSION_TO_SRGB 1u
#define CONVERSION_TO_LINEAR 2u

#ifndef PASS_WITHOUT_VIEW

struct Camera {
    mat4 clip_from_position;
    mat4 pixel_from_position;
    mat4 position_from_pixel;
    vec4 eye;                  // a position, or for an orthographic view the direction towards it
    vec4 distance_numerator;   // dot products with a pixel position, whose ratio is the distance along the view axis
    vec4 distance_denominator;
    vec4 pixel_bounds;         // the centres of the viewport's first and last pixels
    vec3 origin;               // in the world
    vec3 forward;              // the view axis
};

struct Lighting {
    FlowmatEnvironment environment;
    mat4 shadow_from_position;     // to texture coordinates, and a depth that increases away from the sun
    mat4 reflection_from_position; // to texture coordinates
    mat4 map_from_world;           // rotates `up` to +Y
    vec4 reflection_plane;
    vec3 up;
    float sky_scale;               // the factors that the colours of `environment` include
    vec3 ambient_color;
    float shadow_normal_offset;
    vec3 fog_color;
    float fog_density;
    float shadow_depth_sign;
    float sun_scale;
    uint point_light_count;
    vec4 point_light_positions[MAX_POINT_LIGHT_COUNT]; // w is 1 / range^2
    vec4 point_light_colors[MAX_POINT_LIGHT_COUNT];
};

// A SCREEN_TEXTURE has one layer for each view.
#ifdef MULTIVIEW
struct View {
    Camera camera;
    Lighting lighting;
};

layout(set = 0, binding = 0) uniform Views {
    View entries[MAX_VIEW_COUNT];
} views;

#define view views.entries[gl_ViewIndex]
#define first_view views.entries[0]
#define SCREEN_TEXTURE sampler2DArray
#define fetch_screen_texel(image, pixel) texelFetch(image, ivec3(pixel, gl_ViewIndex), 0)
#else
layout(set = 0, binding = 0) uniform View {
    Camera camera;
    Lighting lighting;
} view;

#define first_view view
#define SCREEN_TEXTURE sampler2D
#define fetch_screen_texel(image, pixel) texelFetch(image, pixel, 0)
#endif

layout(set = 0, binding = 2) uniform SCREEN_TEXTURE backdrop_color;
layout(set = 0, binding = 3) uniform SCREEN_TEXTURE backdrop_depth;
layout(set = 0, binding = 4) uniform sampler2D environment_map;
layout(set = 0, binding = 5) uniform sampler2D shadow_map;
layout(set = 0, binding = 6) uniform SCREEN_TEXTURE shadow_mask;
layout(set = 0, binding = 7) uniform sampler2D planar_reflection;
layout(set = 0, binding = 8) uniform sampler2D refraction_layer;

vec3 get_view_origin() {
    return view.camera.origin;
}

vec3 get_up() {
    return VIEW_HAS(VIEW_CUSTOM_UP) ? view.lighting.up : vec3(0.0, 1.0, 0.0);
}

vec3 rotate_to_y_up(vec3 vector) {
    return VIEW_HAS(VIEW_CUSTOM_UP) ? mat3(view.lighting.map_from_world) * vector : vector;
}

// Applies an object's transform, given as three rows. The large terms cancel before the small ones are added.
vec3 compute_position(vec3 mesh_position, mat3x4 rows) {
    precise vec3 translation = vec3(rows[0].w, rows[1].w, rows[2].w) - view.camera.origin;
    precise vec3 position = mesh_position * mat3(rows) + translation;
    return position;
}

vec4 compute_clip_position(vec3 position) {
    return view.camera.clip_from_position * vec4(position, 1.0);
}

// The position of a vertex in the current stage. For the volume, the surface is seen from straight below, so close
// that a few centimetres fill the viewport. A surface that is not above the camera is clipped by the near plane.
vec4 compute_stage_clip_position(vec3 position) {
    const float MAX_HEIGHT = 1e4;
    if (STAGE != STAGE_VOLUME) return compute_clip_position(position);
    vec3 upright = rotate_to_y_up(position);
    return vec4(upright.xz * VOLUME_MAGNIFICATION, view.camera.eye.w == 0.0 ? -1.0 : upright.y / MAX_HEIGHT, 1.0);
}

// Homogeneous: divide by w, which is positive in front of the camera.
vec4 project_to_pixel(vec3 position) {
    return view.camera.pixel_from_position * vec4(position, 1.0);
}

vec3 compute_direction_to_eye(vec3 position) {
    return normalize(view.camera.eye.xyz - position * view.camera.eye.w);
}

// The length of the view ray from the camera to `position`.
float compute_eye_distance(vec3 position) {
    return view.camera.eye.w == 0.0 ? abs(dot(position, view.camera.forward)) : length(position);
}

// The distance along the view axis. It holds for any projection, including one with an oblique near plane.
float compute_view_distance(vec3 pixel_position) {
    const float MAX_DISTANCE = 1e9;
    vec4 homogeneous = vec4(pixel_position, 1.0);
    float denominator = max(dot(view.camera.distance_denominator, homogeneous), 1e-20);
    return min(dot(view.camera.distance_numerator, homogeneous) / denominator, MAX_DISTANCE);
}

ivec2 clamp_to_viewport(vec2 pixel) {
    return ivec2(clamp(pixel, view.camera.pixel_bounds.xy, view.camera.pixel_bounds.zw));
}

// The distance from `pixel` to the viewport's nearest edge, as a fraction of the viewport. It is negative outside.
float compute_edge_distance(vec2 pixel) {
    vec4 bounds = view.camera.pixel_bounds;
    vec2 distances = (min(pixel - bounds.xy, bounds.zw - pixel) + 0.5) / (bounds.zw - bounds.xy + 1.0);
    return min(distances.x, distances.y);
}

// The distance along the view axis to the opaque scene.
float fetch_backdrop_distance(ivec2 pixel) {
    return compute_view_distance(vec3(vec2(pixel) + 0.5, fetch_screen_texel(backdrop_depth, pixel).r));
}

// The position of the opaque scene. The far plane may be at infinity, which gives a very distant one.
vec3 fetch_backdrop_position(ivec2 pixel) {
    vec4 position = view.camera.position_from_pixel * vec4(vec2(pixel) + 0.5, fetch_screen_texel(backdrop_depth, pixel).r, 1.0);
    return position.xyz / max(position.w, 1e-6 * length(position.xyz));
}

// Inverts COLOR_CONVERSION, for an image that holds what the attachment holds.
vec3 decode_attachment_color(vec3 color) {
    if (COLOR_CONVERSION == CONVERSION_TO_SRGB) return flowmat_to_linear(color);
    return COLOR_CONVERSION == CONVERSION_TO_LINEAR ? flowmat_to_srgb(color) : color;
}

vec3 fetch_backdrop_color(ivec2 pixel) {
    return decode_attachment_color(fetch_screen_texel(backdrop_color, pixel).rgb);
}

#ifdef MATERIAL_LIT
#include "view_lighting.glsl"
#endif

#endif
