// The time step, with neighbouring invocations exchanging values through shared memory.
#version 450
#include "common.glsl"
#include "step.glsl"

// Two sets, alternating by row, so that one barrier a row is enough.
shared vec4 shared_left[2 * gl_WorkGroupSize.x];
shared vec4 shared_right[2 * gl_WorkGroupSize.x];
shared vec2 shared_right_momentum[2 * gl_WorkGroupSize.x];

uint get_invocation_index() {
    return gl_LocalInvocationID.x;
}

NeighbourValues exchange_values(NeighbourValues sent, uint left_invocation, uint right_invocation, int row) {
    uint set_offset = uint(row & 1) * gl_WorkGroupSize.x;
    shared_left[set_offset + gl_LocalInvocationID.x] = sent.left;
    shared_right[set_offset + gl_LocalInvocationID.x] = sent.right;
    shared_right_momentum[set_offset + gl_LocalInvocationID.x] = sent.right_momentum;
    barrier();
    return NeighbourValues(shared_left[set_offset + left_invocation], shared_right[set_offset + right_invocation],
                           shared_right_momentum[set_offset + right_invocation]);
}
