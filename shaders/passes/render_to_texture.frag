#version 450
#define PASS_WITHOUT_VIEW
#include "sampling.glsl"
#include "material.glsl"
#include "render_to_texture.glsl"

layout(location = 0) out vec4 output_color;

void main() {
    output_color = shade_texel(gl_FragCoord.xy);
}
