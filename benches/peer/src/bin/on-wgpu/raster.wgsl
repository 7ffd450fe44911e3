struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

fn fetch(image: texture_2d<f32>, uv: vec2f, repeats: vec2f) -> vec4f {
    return textureSample(image, repeating, flipped(uv * repeats));
}

// x, y and z are the rows of the object's transform.
@vertex
fn surface(
    @location(0) position: vec3f,
    @location(1) uv: vec2f,
    @location(2) x: vec4f,
    @location(3) y: vec4f,
    @location(4) z: vec4f,
) -> Varyings {
    let world = vec4(position, 1.0) * mat3x4(x, y, z);
    return Varyings(globals.clip_from_world * vec4(world, 1.0), tiled(uv));
}

// One triangle that covers the attachment.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> Varyings {
    let uv = 2.0 * vec2f(vec2(index & 1, index >> 1));
    return Varyings(vec4(2.0 * uv - 1.0, 0.0, 1.0), tiled(uv));
}

@fragment
fn flow_main(@location(0) uv: vec2f) -> @location(0) vec4f {
    return flow(uv);
}

@fragment
fn water_main(@location(0) uv: vec2f) -> @location(0) vec4f {
    return water(uv);
}
