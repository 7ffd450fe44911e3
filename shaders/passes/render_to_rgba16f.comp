#version 450
#define PASS_WITHOUT_VIEW
#define IMAGE_FORMAT rgba16f
#include "render_to_storage.glsl"
#include "material.glsl"
#include "render_to_texture.glsl"
