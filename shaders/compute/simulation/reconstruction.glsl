// Second-order upwind values at faces. Each function works on four independent lanes.

// Half of van Leer's limited slope, from the differences to both neighbours.
vec4 limit_half_slope(vec4 lower_difference, vec4 upper_difference) {
    vec4 product = lower_difference * upper_difference;
    return mix(vec4(0.0), product / (lower_difference + upper_difference), greaterThan(product, vec4(1e-30)));
}

// The depth that a cell passes through one face in a step. `courant` is the outward velocity times the
// time step over the cell size, `half_slope` points at the face, and `rise` is how much higher the next bed is.
vec4 compute_outflow(vec4 depth, vec4 half_slope, vec4 courant, vec4 rise) {
    vec4 face_depth = depth + half_slope * (1.0 - courant);
    // Over a step in the bed only the water above its crest can pass. The factor 2 leaves smooth beds alone.
    return max(courant, 0.0) * max(min(face_depth, 2.0 * (depth - rise)), 0.0);
}
