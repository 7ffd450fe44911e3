#version 450
#include "flowmat/flow.glsl"

layout(push_constant) uniform Push {
    layout(offset = 64) FlowmatPhases time;
} push;

layout(binding = 0) uniform sampler2D colors;
layout(binding = 1) uniform sampler2D flow_map;

layout(location = 0) in vec2 uv;
layout(location = 1) in float flowing;
layout(location = 0) out vec4 color;

const vec3 STONE = vec3(0.3, 0.25, 0.2);

void main() {
    FlowmatFlow flow = flowmat_default_flow();
    flow.reach = vec2(0.1);
    flow.main_tiling = vec2(2.0);
    // The engine is free to do what it likes with the result: here, water turns to gold.
    vec3 gold = flowmat_flow(flow, push.time, colors, flow_map, uv).bgr;
    color = vec4(mix(STONE, gold, flowing), 1.0);
}
