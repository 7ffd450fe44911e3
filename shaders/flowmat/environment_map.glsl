// Mappings between directions and the texture coordinates of environment maps. +Y is up.
#ifndef FLOWMAT_ENVIRONMENT_MAP
#define FLOWMAT_ENVIRONMENT_MAP

// The image's top row is +Y, its centre -Z, and +X lies to the right of the centre. `direction` is a unit vector.
vec2 flowmat_equirectangular_st(vec3 direction) {
    const float PI = 3.14159265;
    float azimuth = direction.x == 0.0 && direction.z == 0.0 ? 0.0 : atan(direction.x, -direction.z);
    return vec2(0.5 + azimuth / (2.0 * PI), acos(clamp(direction.y, -1.0, 1.0)) / PI);
}

// Mirrors a point of the octahedral square across the horizon, which is the diamond |x| + |y| = 1.
vec2 flowmat_fold_octahedron(vec2 point) {
    return (1.0 - abs(point.yx)) * vec2(point.x < 0.0 ? -1.0 : 1.0, point.y < 0.0 ? -1.0 : 1.0);
}

// The octahedral mapping, with +Y at the centre of the image.
vec2 flowmat_octahedral_st(vec3 direction) {
    vec2 point = direction.xz / (abs(direction.x) + abs(direction.y) + abs(direction.z));
    return 0.5 + 0.5 * (direction.y < 0.0 ? flowmat_fold_octahedron(point) : point);
}

// The inverse of flowmat_octahedral_st.
vec3 flowmat_octahedral_direction(vec2 st) {
    vec2 point = 2.0 * st - 1.0;
    float height = 1.0 - abs(point.x) - abs(point.y);
    if (height < 0.0) point = flowmat_fold_octahedron(point);
    return normalize(vec3(point.x, height, point.y));
}

#endif
