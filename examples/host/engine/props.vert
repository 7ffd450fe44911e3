#version 450

layout(push_constant) uniform Push {
    mat4 camera;
} push;

layout(location = 0) in vec4 corner; // the position, and how much it flows
layout(location = 0) out vec2 uv;
layout(location = 1) out float flowing;

void main() {
    gl_Position = push.camera * vec4(corner.xyz, 1.0);
    uv = corner.xy + 0.5;
    flowing = corner.w;
}
