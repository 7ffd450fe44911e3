#version 450
// The vertex stage has no derivatives, so it samples the first mip level.
#define FLOWMAT_SAMPLE(image, st) textureLod(image, st, 0.0)
#define FLOWMAT_DERIVATIVES(value) vec4(0.0)
#include "material.glsl"
#define VERTEX_STAGE
#define VARYING out
#include "forward.glsl"

// Each holds the three rows of an affine transform, so points multiply from the left.
layout(set = 0, binding = 1) readonly buffer Objects {
    mat3x4 transforms[];
} objects;
layout(set = 0, binding = 9) uniform samplerBuffer transform_rows;

layout(set = 2, binding = 1) readonly buffer PreviousObjects {
    mat3x4 transforms[];
} previous_objects;

layout(set = 2, binding = 2) readonly buffer ObjectEffectList {
    FlowmatObjectEffects entries[];
} object_effects;

layout(location = 0) in uint object_index;
layout(location = 1) in vec4 mesh_position;
layout(location = 2) in vec2 mesh_uv;
layout(location = 3) in vec3 mesh_normal;
layout(location = 4) in vec4 mesh_color;
layout(location = 5) in vec2 mesh_second_uv;
#ifdef MERGED
layout(location = 6) in uint instance_material_index;
#endif

// So that layers on one mesh pass the depth test against each other.
invariant gl_Position;

vec2 orient_uv(vec2 uv) {
    return vec2(uv.x, V_RUNS_DOWN ? 1.0 - uv.y : uv.y);
}

mat3x4 load_transform() {
    if (!VIEW_HAS(VIEW_TRANSFORM_TEXELS)) return objects.transforms[object_index];
    int first_row = 3 * int(object_index);
    return mat3x4(texelFetch(transform_rows, first_row), texelFetch(transform_rows, first_row + 1), texelFetch(transform_rows, first_row + 2));
}

// The cofactor matrix transforms normals under any scale, even one of zero, but negates them under a reflection.
vec3 transform_normal(vec3 normal, mat3x4 rows) {
    mat3 cofactors = mat3(cross(rows[1].xyz, rows[2].xyz), cross(rows[2].xyz, rows[0].xyz), cross(rows[0].xyz, rows[1].xyz));
    return normal * cofactors * (dot(rows[0].xyz, cofactors[0]) < 0.0 ? -1.0 : 1.0);
}

VertexInputs evaluate_vertex(vec3 position, mat3x4 rows, FlowmatPhases time) {
    VertexInputs vertex;
    vertex.time = time;
    if (HAS_EFFECT(FLOWMAT_EFFECT_OBJECT_PHASE)) {
        vertex.time = flowmat_advance_phases(time, object_effects.entries[object_index].phase * material.effects.clocks_per_phase);
    }
    vertex.position = compute_position(position, rows);
    vertex.world_normal = HAS_NORMALS ? transform_normal(mesh_normal, rows) : vec3(0.0);
    if (VIEW_HAS(VIEW_PLANAR_MESH)) vertex.world_normal *= inversesqrt(1e-36 + dot(vertex.world_normal, vertex.world_normal));
    vertex.second_uv = orient_uv(HAS_SECOND_UVS ? mesh_second_uv : mesh_uv);
    vertex.color = HAS_COLORS ? mesh_color : vec4(1.0);
    vertex.uv_spacing = push.uv_spacing;

    // A projection of the world serves only displace_vertex; the fragment stage has its own.
    vec2 uv = orient_uv(mesh_uv);
    if (GET_UV_SOURCE(FLOWMAT_UV_FIELD_MATERIAL) == FLOWMAT_UV_SOURCE_SECOND) uv = vertex.second_uv;
    if (GET_UV_SOURCE(FLOWMAT_UV_FIELD_MATERIAL) >= FLOWMAT_UV_SOURCE_WORLD) uv = flowmat_project_world_uv(vertex.position + get_view_origin());
    vertex.uv = uv * material.tiling + material.offset;

    displace_vertex(vertex);
    return vertex;
}

void main() {
#ifdef MERGED
    load_vertex_material(instance_material_index, HAS_EFFECT(FLOWMAT_EFFECT_OBJECT_PHASE) ? object_effects.entries[object_index].phase : 0.0);
#endif
    VertexInputs vertex = evaluate_vertex(mesh_position.xyz, load_transform(), push.time);
    gl_Position = compute_stage_clip_position(vertex.position);
    varying_uv = vertex.uv;
    varying_mesh_uvs = vec4(orient_uv(mesh_uv), vertex.second_uv);
    varying_position = vertex.position;
    if (HAS_NORMALS) varying_normal = vertex.world_normal;
    if (HAS_COLORS) varying_color = vertex.color;
    if (HAS_EFFECT(FLOWMAT_EFFECT_OBJECT_TINT)) varying_object_tint = object_effects.entries[object_index].tint;
    if (HAS_EFFECT(FLOWMAT_EFFECT_OBJECT_DISSOLVE | FLOWMAT_EFFECT_OBJECT_PHASE)) {
        FlowmatObjectEffects object = object_effects.entries[object_index];
        varying_object_dissolve_and_phase = vec2(object.dissolve, object.phase);
    }
    if (HAS_OUTPUT(OUTPUT_MOTION)) {
        vec3 position = mesh_position.xyz - vec3(0.0, VIEW_HAS(VIEW_MESH_RISE) ? mesh_position.w : 0.0, 0.0);
        varying_previous_position = evaluate_vertex(position, previous_objects.transforms[object_index], push.previous_time).position;
    }
}
