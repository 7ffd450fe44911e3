// After the steps of a frame: advances the foam, and writes the flow map and the mesh of the surface.
// A workgroup takes one tile of the step.
// The mesh has a vertex for each cell. Its triangles are degenerate where all four corners are dry.
#version 450
#include "live.glsl"

// Three sections: two pairs a vertex for the position and the rise since the last pass, one for the normal
// in 16 bits a component, and one for the uv, which only the first pass writes.
layout(binding = 4, std430) buffer Vertices {
    uvec2 vertices[];
};

// Three pairs for each quad.
layout(binding = 5, std430) writeonly buffer Indices {
    uvec2 indices[];
};

// The velocity in the default axes, the foam, and the depth, which is negative on the bank.
layout(binding = 6, rgba16f) uniform writeonly image2D flow_map;

// The depth that marks a cell with no wet neighbour.
const float INLAND_DEPTH = -1024.0;
// The lowest bits of a vertex's rise say what the last pass found, which spares reading the indices and the flow map.
const uint VISIBLE_QUAD_FLAG = 1u;
const uint INLAND_FLAG = 2u;
const uint FLAG_MASK = 3u;

// The depth of a cell, and its surface height above `base_height`. Both are 0 if it is dry.
vec2 load_water(ivec2 cell, float base_height) {
    vec4 state = load_state(clamp(cell, ivec2(0), get_grid_size() - 1) + PADDING);
    return state.x > VISIBLE_DEPTH ? vec2(state.x, (state.w - base_height) + state.x) : vec2(0.0);
}

void write_quad(ivec2 cell, bool is_visible) {
    ivec2 size = get_grid_size();
    if (any(equal(cell, size - 1))) return;
    uint offset = 3u * uint(cell.y * (size.x - 1) + cell.x);
    uvec4 corners = is_visible ? uvec4(cell.y * size.x + cell.x) + uvec4(0, 1, size.x, size.x + 1) : uvec4(0u);
    indices[offset] = corners.xz;
    indices[offset + 1u] = corners.yy;
    indices[offset + 2u] = corners.zw;
}

// `rise_bits` holds the flags.
void write_vertex(ivec2 cell, float height, uint rise_bits, vec2 slope) {
    ivec2 size = get_grid_size();
    // The outermost vertices lie on the border of the grid.
    vec2 coordinates = vec2(cell) + 0.5 + 0.5 * (vec2(equal(cell, size - 1)) - vec2(equal(cell, ivec2(0))));
    vec2 position = (coordinates - 0.5 * vec2(size)) / constants.inverse_cell_size;
    vec3 normal = normalize(vec3(-slope.x, 1.0, -slope.y));
    int index = cell.y * size.x + cell.x;
    int vertex_count = size.x * size.y;
    vertices[2 * index] = floatBitsToUint(vec2(position.x, height));
    vertices[2 * index + 1] = uvec2(floatBitsToUint(position.y), rise_bits);
    vertices[2 * vertex_count + index] = uvec2(packSnorm2x16(normal.xy), packSnorm2x16(vec2(normal.z, 0.0)));
    if (constants.live.is_first_frame != 0u) {
        vec2 uv = coordinates / vec2(size);
        vertices[3 * vertex_count + index] = floatBitsToUint(vec2(uv.x, 1.0 - uv.y));
    }
}

// The slope of the surface from the wet ones of two opposite neighbours, in metres a cell.
float compute_slope(vec2 lower, float level, vec2 upper) {
    float rise = (upper.x > 0.0 ? upper.y : level) - (lower.x > 0.0 ? lower.y : level);
    return min(lower.x, upper.x) > 0.0 ? 0.5 * rise : rise;
}

void write_cell(ivec2 cell) {
    ivec2 texel = cell + PADDING;
    vec4 state = load_state(texel);
    // A no-data cell is so high that heights relative to it would lose all precision.
    float base_height = state.w < 1e7 ? state.w : 0.0;
    vec2 water[9];
    vec2 sums = vec2(0.0);
    for (int index = 0; index < 9; index++) {
        water[index] = load_water(cell + ivec2(index % 3 - 1, index / 3 - 1), base_height);
        sums += water[index].x * vec2(1.0, water[index].y);
    }
    bool is_inland = sums.x == 0.0;
    bool is_visible = water[4].x + water[5].x + water[7].x + water[8].x > 0.0;
    uint flags = (is_visible ? VISIBLE_QUAD_FLAG : 0u) | (is_inland ? INLAND_FLAG : 0u);
    bool is_first_frame = constants.live.is_first_frame != 0u;
    int vertex_index = cell.y * get_grid_size().x + cell.x;
    // The first pass has nothing to read, and must write everything.
    uint previous_flags = is_first_frame ? (flags ^ VISIBLE_QUAD_FLAG) | INLAND_FLAG : vertices[2 * vertex_index + 1].y;
    bool was_inland = (previous_flags & INLAND_FLAG) != 0u;
    if (is_inland && was_inland && !is_first_frame) return;
    if (((flags ^ previous_flags) & VISIBLE_QUAD_FLAG) != 0u) write_quad(cell, is_visible);

    float level = water[4].y;
    float depth = state.x;
    vec2 slope = vec2(0.0);
    vec2 velocity = vec2(0.0);
    float coverage = 0.0;
    if (water[4].x > 0.0) {
        slope = vec2(compute_slope(water[3], level, water[5]), compute_slope(water[1], level, water[7])) * constants.inverse_cell_size;
        velocity = compute_centre_velocity(texel, state);
        coverage = max(advect_foam(cell, velocity, constants.live.duration), produce_foam(texel, state));
    } else if (is_inland) {
        depth = INLAND_DEPTH;
    } else {
        // The surface continues level into a bank, so that the two intersect in a smooth shore.
        float bed = state.w - base_height;
        level = min(sums.y / sums.x, bed);
        // A wall may stand anywhere between two cell centres, and the water must reach it.
        bool is_wall = (bed - level) * max(constants.inverse_cell_size.x, constants.inverse_cell_size.y) > 1.0;
        depth = is_wall ? 0.0 : level - bed;
    }
    store_foam(1u - constants.live.foam_index, cell, coverage);
    vec2 flow = 0.5 + velocity * vec2(constants.live.flow_scale_x, constants.live.flow_scale_z);
    imageStore(flow_map, cell, vec4(flow, coverage, depth));
    float height = base_height + level;
    float rise = was_inland ? 0.0 : height - uintBitsToFloat(vertices[2 * vertex_index].y);
    write_vertex(cell, height, (floatBitsToUint(rise) & ~FLAG_MASK) | flags, slope);
}

void main() {
    ivec2 origin;
    if (!find_tile_origin(origin)) return;
    ivec2 first_cell = max(origin - PADDING, 0) + ivec2(gl_LocalInvocationID.xy);
    ivec2 end_cell = min(origin + constants.tile_size - PADDING, get_grid_size());
    for (int row = first_cell.y; row < end_cell.y; row += int(gl_WorkGroupSize.y)) {
        for (int column = first_cell.x; column < end_cell.x; column += int(gl_WorkGroupSize.x)) {
            write_cell(ivec2(column, row));
        }
    }
}
