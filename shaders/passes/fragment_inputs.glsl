// What a fragment shader with a view derives from its pixel and its varyings.

// In pixels. The device may use a finer shading rate than the one that was set.
float fragment_width = 1.0;

ivec2 get_current_pixel() {
    return ivec2(gl_FragCoord.xy);
}

vec3 get_pixel_position() {
    return gl_FragCoord.xyz;
}

vec4 get_fragment_coordinates() {
    return gl_FragCoord;
}

// 1 where the other fragment of the quad follows this one along an axis, and -1 where it precedes it.
vec2 get_quad_signs() {
    ivec2 fragment = get_current_pixel();
    if (VIEW_HAS(VIEW_COARSE_FRAGMENTS) && fragment_width > 1.5) fragment.x >>= 1;
    return mix(vec2(1.0), vec2(-1.0), bvec2(fragment & 1));
}

float sum_over_quad(float value) {
    vec2 signs = get_quad_signs();
    value = 2.0 * value + signs.x * dFdxFine(value);
    return 2.0 * value + signs.y * dFdyFine(value);
}

float find_quad_minimum(float value) {
    vec2 signs = get_quad_signs();
    value = min(value, value + signs.x * dFdxFine(value));
    return min(value, value + signs.y * dFdyFine(value));
}

float fetch_backdrop_thickness(ivec2 pixel) {
    return fetch_backdrop_distance(pixel) - compute_view_distance(gl_FragCoord.xyz);
}

// The denominator of the view distance is gl_FragCoord.w. Only it varies in a perspective view, and only the
// numerator in an orthographic one.
float fetch_backdrop_path(ivec2 pixel, float eye_distance) {
    const float MIN_RELATIVE_DENOMINATOR = 1e-7;
    vec3 offset = vec3(pixel - get_current_pixel(), fetch_screen_texel(backdrop_depth, pixel).r - gl_FragCoord.z);
    float denominator_offset = dot(view.camera.distance_denominator.xyz, offset);
    float denominator = max(gl_FragCoord.w + denominator_offset, MIN_RELATIVE_DENOMINATOR * gl_FragCoord.w);
    return (dot(view.camera.distance_numerator.xyz, offset) - eye_distance * denominator_offset) / denominator;
}

// Returns 1 if the unit vector `normal` points to the side that is seen, and otherwise -1. Near a silhouette an
// interpolated normal may point away from the eye, so the triangle decides.
float compute_facing_sign(vec3 normal, vec3 position_dx, vec3 position_dy, vec3 to_eye) {
    float alignment = dot(normal, to_eye);
    if (HAS_NORMALS && !VIEW_HAS(VIEW_PLANAR_MESH)) {
        vec3 face_normal = cross(position_dx, position_dy);
        alignment = dot(normal, face_normal) * dot(face_normal, to_eye);
    }
    return alignment < 0.0 ? -1.0 : 1.0;
}

// Returns the unit normal of either side.
vec3 compute_unit_normal(vec3 mesh_normal, vec3 position_dx, vec3 position_dy) {
    if (VIEW_HAS(VIEW_PLANAR_MESH)) return mesh_normal;
    vec3 normal = HAS_NORMALS ? mesh_normal : cross(position_dx, position_dy);
    return normal * inversesqrt(1e-36 + dot(normal, normal));
}

#ifdef MATERIAL_LIT
#include "../flowmat/tangents.glsl"

void set_lit_inputs(inout SurfaceInputs surface, vec3 mesh_normal) {
    fragment_width = dFdxCoarse(gl_FragCoord.x);
    vec3 position_dx = dFdxCoarse(surface.position);
    vec3 position_dy = dFdyCoarse(surface.position);
    FlowmatTangents tangents = flowmat_compute_tangents(position_dx, position_dy, dFdxCoarse(surface.uv), dFdyCoarse(surface.uv));

    FlowmatFrame frame;
    vec3 to_eye = view.camera.eye.xyz - surface.position * view.camera.eye.w;
    float distance_squared = dot(to_eye, to_eye);
    float inverse_distance = inversesqrt(distance_squared);
    frame.to_eye = to_eye * inverse_distance;
    surface.eye_distance = distance_squared * inverse_distance;
    vec3 normal = compute_unit_normal(mesh_normal, position_dx, position_dy);
    float facing_sign = compute_facing_sign(normal, position_dx, position_dy, frame.to_eye);
    frame.normal = normal * facing_sign;
    frame.along_u = tangents.along_u;
    frame.along_v = tangents.along_v;
    surface.frame = frame;
    surface.vertex_normal = HAS_NORMALS ? mesh_normal : frame.normal;
    surface.facing_sign = HAS_NORMALS ? facing_sign : 1.0;
    surface.uv_per_unit = tangents.uv_per_unit;
    surface.pixels_per_unit = tangents.pixels_per_unit;
    surface.up = get_up();
    surface.environment = view.lighting.environment;
}
#endif
