@group(2) @binding(0) var output: texture_storage_2d<rgba8unorm, write>;

// There are no derivatives here, so the level is that of the undistorted texture.
fn fetch(image: texture_2d<f32>, uv: vec2f, repeats: vec2f) -> vec4f {
    let texels = vec2f(textureDimensions(image)) * repeats * material.tiling / OUTPUT_SIDE;
    return textureSampleLevel(image, repeating, flipped(uv * repeats), log2(max(texels.x, texels.y)));
}

fn uv_of(texel: vec2u) -> vec2f {
    return tiled(flipped((vec2f(texel) + 0.5) / OUTPUT_SIDE));
}

// No storage format is sRGB.
fn store(texel: vec2u, color: vec4f) {
    let curve = 1.055 * pow(color.rgb, vec3(1.0 / 2.4)) - 0.055;
    textureStore(output, texel, vec4(select(curve, 12.92 * color.rgb, color.rgb < vec3(0.0031308)), color.a));
}

@compute @workgroup_size(GROUP_SIDE, GROUP_SIDE)
fn flow_main(@builtin(global_invocation_id) id: vec3u) {
    store(id.xy, flow(uv_of(id.xy)));
}

@compute @workgroup_size(GROUP_SIDE, GROUP_SIDE)
fn water_main(@builtin(global_invocation_id) id: vec3u) {
    store(id.xy, water(uv_of(id.xy)));
}
