// The images and the tile traversal of the shaders that run once after a batch.

layout(local_size_x = 32, local_size_y = WORKGROUP_SIZE / 32) in;

// The weighted sums of depth, discharge along X and Z, and foam. Like the foam images it has no padding.
layout(binding = 6, rgba32f) uniform image2D field_sums;
layout(binding = 7, r32f) uniform image2D foam;
layout(binding = 8, r32f) uniform image2D advected_foam;

void process_cell(ivec2 cell, float batch_duration);

void main() {
    ivec2 origin;
    if (!find_tile_origin(origin)) return;
    float batch_duration = subtract_times(control.clocks[0].time, control.batch_start_time);
    ivec2 first_cell = max(origin - PADDING, 0);
    ivec2 end_cell = min(origin + constants.tile_size, constants.image_size - PADDING) - PADDING;
    ivec2 offset = ivec2(gl_LocalInvocationID.xy);
    for (int row = first_cell.y + offset.y; row < end_cell.y; row += int(gl_WorkGroupSize.y)) {
        for (int column = first_cell.x + offset.x; column < end_cell.x; column += int(gl_WorkGroupSize.x)) {
            process_cell(ivec2(column, row), batch_duration);
        }
    }
}
