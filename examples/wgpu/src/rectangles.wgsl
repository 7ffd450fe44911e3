struct Rectangle {
    // Left, bottom, right and top in clip space.
    bounds: vec4f,
    color: vec4f,
}

// The slab, then the bar.
const RECTANGLES = array(
    Rectangle(vec4f(-0.75, -0.5, -0.25, 0.5), vec4f(0.25, 0.125, 0.0625, 1.0)),
    Rectangle(vec4f(-1.0, -1.0, 1.0, -0.75), vec4f(0.0625, 0.125, 0.5, 1.0)),
);

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) color: vec4f,
}

@vertex
fn vertex_main(@builtin(vertex_index) corner: u32, @builtin(instance_index) index: u32) -> Varyings {
    let rectangle = RECTANGLES[index];
    let position = select(rectangle.bounds.xy, rectangle.bounds.zw, vec2((corner & 1u) != 0u, corner >= 2u));
    return Varyings(vec4f(position, 0.25, 1.0), rectangle.color);
}

@fragment
fn fragment_main(varyings: Varyings) -> @location(0) vec4f {
    return varyings.color;
}
