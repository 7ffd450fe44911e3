// Sums the depth of each row of the grid, in a fixed order.
#version 450
#include "common.glsl"

layout(local_size_x = WORKGROUP_SIZE) in;

layout(binding = 5, std430) writeonly buffer Measurements {
    vec4 measurements[];
};

shared float partial_sums[WORKGROUP_SIZE];

void main() {
    int row = int(gl_WorkGroupID.x);
    int invocation = int(gl_LocalInvocationID.x);
    float sum = 0.0;
    for (int column = PADDING + invocation; column < constants.image_size.x - PADDING; column += WORKGROUP_SIZE) {
        sum += load_state(ivec2(column, row + PADDING)).x;
    }
    partial_sums[invocation] = sum;
    barrier();
    if (invocation != 0) return;
    for (int index = 1; index < WORKGROUP_SIZE; index++) sum += partial_sums[index];
    measurements[constants.output_offset + uint(row)] = vec4(sum, 0.0, 0.0, 0.0);
}
