// Tangents from derivatives, so that meshes need none (Schueler, "Normal Mapping without Precomputed Tangents").
#ifndef FLOWMAT_TANGENTS
#define FLOWMAT_TANGENTS

struct FlowmatTangents {
    vec3 along_u; // unit vectors
    vec3 along_v;
    vec2 uv_per_unit; // of length in the world, along those two
    vec4 pixels_per_unit; // the motion on the screen for a unit of length along u, and in zw along v
};

// The arguments are derivatives along the two axes of the screen, in either direction.
FlowmatTangents flowmat_compute_tangents(vec3 position_dx, vec3 position_dy, vec2 uv_dx, vec2 uv_dy) {
    float uv_area = uv_dx.x * uv_dy.y - uv_dx.y * uv_dy.x;
    vec3 along_u = position_dx * uv_dy.y - position_dy * uv_dx.y;
    vec3 along_v = position_dy * uv_dx.x - position_dx * uv_dy.x;
    vec2 inverse_lengths = inversesqrt(vec2(dot(along_u, along_u), dot(along_v, along_v)) + 1e-36);
    float handedness = uv_area < 0.0 ? -1.0 : 1.0;

    FlowmatTangents tangents;
    tangents.along_u = along_u * (handedness * inverse_lengths.x);
    tangents.along_v = along_v * (handedness * inverse_lengths.y);
    tangents.uv_per_unit = abs(uv_area) * inverse_lengths;
    tangents.pixels_per_unit = vec4(uv_dy.y, -uv_dx.y, -uv_dy.x, uv_dx.x) * (handedness * inverse_lengths.xxyy);
    return tangents;
}

#endif
