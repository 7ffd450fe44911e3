// The time step for a workgroup that is one subgroup, whose invocations exchange values by shuffles.
#version 450
#extension GL_KHR_shader_subgroup_shuffle : require
#include "common.glsl"
#include "step.glsl"

uint get_invocation_index() {
    return gl_SubgroupInvocationID;
}

NeighbourValues exchange_values(NeighbourValues sent, uint left_invocation, uint right_invocation, int row) {
    return NeighbourValues(subgroupShuffle(sent.left, left_invocation), subgroupShuffle(sent.right, right_invocation),
                           subgroupShuffle(sent.right_momentum, right_invocation));
}
