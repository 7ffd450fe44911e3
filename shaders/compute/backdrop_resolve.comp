#version 450
#define MULTISAMPLED
#include "copy_backdrop.glsl"
