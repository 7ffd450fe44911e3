#version 450
#include "copy_backdrop.glsl"
