// The filmic curve of the `flowmat` command.

@group(0) @binding(0) var scene_color: texture_2d<f32>;

@vertex
fn cover_viewport(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(4.0 * f32(index & 1) - 1.0, 2.0 * f32(index & 2) - 1.0, 0.0, 1.0);
}

@fragment
fn map_tones(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    const MIDDLE_GREY = 0.18;
    let color = clamp(textureLoad(scene_color, vec2i(pixel.xy), 0).rgb, vec3f(1e-9), vec3f(65504.0));
    let response = pow(color / MIDDLE_GREY, vec3f(1.35));
    return vec4f(response / (response + 1.0 / MIDDLE_GREY - 1.0), 1.0);
}
