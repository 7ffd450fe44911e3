// The classic flow and water shaders. The file that is appended defines `fetch` and the entry points.

struct Globals {
    clip_from_world: mat4x4f,
    time: f32,
}

struct Material {
    tint: vec4f,
    offset: vec2f,
    main_tiling: vec2f,
    tiling: f32,
    speed: f32,
    reach: f32,
}

@group(0) @binding(0) var<uniform> globals: Globals;
@group(0) @binding(1) var repeating: sampler;
@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var main_texture: texture_2d<f32>;
@group(1) @binding(2) var map: texture_2d<f32>;

fn tiled(mesh_uv: vec2f) -> vec2f {
    return mesh_uv * material.tiling + material.offset;
}

// v runs up, and images are stored top row first.
fn flipped(uv: vec2f) -> vec2f {
    return vec2(uv.x, 1.0 - uv.y);
}

fn flow(uv: vec2f) -> vec4f {
    let d = 2.0 * fetch(map, uv, vec2(1.0)).rg - 1.0;
    // Codes 127 and 128 both mean still.
    let drag = d * saturate(127.5 * abs(d) - 0.5) * material.reach;
    let phase = fract(material.speed * globals.time + vec2(0.0, 0.5));
    let first = fetch(main_texture, uv + drag * phase.x, material.main_tiling);
    let second = fetch(main_texture, uv + drag * phase.y, material.main_tiling);
    return mix(first, second, abs(2.0 * phase.x - 1.0));
}

fn water(uv: vec2f) -> vec4f {
    let scroll = fract(material.speed * globals.time * vec2(1.0, 0.05));
    let push = fetch(map, uv + scroll, vec2(1.0)).r + fetch(map, uv + scroll.yx, vec2(1.0)).g - 1.0;
    return 2.0 * material.tint * fetch(main_texture, uv + push * material.reach, vec2(1.0));
}
