#version 450
// Encodes the cells of correlate.comp in the table format of flowmat/steady.glsl.
#include "autocorrelation.glsl"

#define WORKGROUP_SIDE 8u

layout(local_size_x = WORKGROUP_SIDE, local_size_y = WORKGROUP_SIDE) in;
layout(binding = 0, rgba8) uniform writeonly image2D table;
// The correlation and the variance of each cell.
layout(binding = 1) readonly buffer Cells {
    vec2 cells[];
};

void main() {
    const uint ROW_COUNT = uint(FLOWMAT_TABLE_STEPS) + 1;
    const uint LAST_SLICE = uint(FLOWMAT_TABLE_SLICES) - 1;
    ivec2 texel = ivec2(gl_GlobalInvocationID.xy);
    ivec2 size = imageSize(table);
    if (any(greaterThanEqual(texel, size))) return;

    // Images are stored top row first, and the table's rows count from the bottom.
    uint table_row = size.y - 1 - texel.y;
    uint slice = table_row / ROW_COUNT;
    uint row = table_row % ROW_COUNT;
    vec2 own = cells[get_cell_index(slice, row, texel.x)];
    vec2 next = cells[get_cell_index(min(slice + 1, LAST_SLICE), row, texel.x)];
    float full_variance = cells[get_cell_index(0, row, texel.x)].y;
    imageStore(table, texel, vec4(0.5 + 0.5 * vec2(own.x, next.x), vec2(own.y, next.y) / full_variance));
}
