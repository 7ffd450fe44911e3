// The two-phase flow map: two copies of a texture are dragged along the map half a cycle apart,
// and each is invisible at the moment it jumps back.
#ifndef FLOWMAT_FLOW
#define FLOWMAT_FLOW

#include "common.glsl"

// Bits of `options`. Pass a constant, and what is switched off compiles away.
#define FLOWMAT_STEADY 1u          // see steady.glsl
#define FLOWMAT_LINEAR_LIGHT 2u    // the main texture is read as linear light
#define FLOWMAT_ONE_LAYER 4u       // no cross-fade
#define FLOWMAT_JUMP 8u
#define FLOWMAT_BLUE_IS_SPEED 16u
#define FLOWMAT_PHASE_NOISE 32u
#define FLOWMAT_ALPHA_IS_NOISE 64u
#define FLOWMAT_NOISE_TEXTURE 128u
#define FLOWMAT_DATA_CHANNELS 1024u // the main texture's channels are independent data, not a colour
#define FLOWMAT_DIRECTIONAL 2048u   // see flowmat_select_directions
#define FLOWMAT_HAS(options, bit) (((options) & (bit)) != 0u)

struct FlowmatFlow {
    vec2 reach;        // strength times the signs of flow_axes
    vec2 main_tiling;
    float midpoint;    // the value that means still
    float snap;        // 1 for an 8-bit map with midpoint 0.5, else 0
    float rest;        // the phase at which a layer is undistorted: 0, or 0.5 when centred
    float phase_noise; // in cycles
    vec2 jump;         // a cycle's jump, in whole steps of 1 / FLOWMAT_CYCLE_COUNT of the main texture
    float isotropy;    // 1 over the anisotropy that the main texture is filtered with
    float direction_count; // of the angles that a directional texture can take; even
};

// The classic shader's parameters. Start from these, since the struct may gain fields.
FlowmatFlow flowmat_default_flow() {
    FlowmatFlow flow;
    flow.reach = flow.main_tiling = vec2(1.0, 1.0);
    flow.midpoint = 0.5;
    flow.snap = flow.isotropy = 1.0;
    flow.rest = flow.phase_noise = 0.0;
    flow.direction_count = 40.0;
    flow.jump = vec2(0.0, 0.0);
    return flow;
}

// Where the two layers read the main texture at one pixel.
struct FlowmatLayers {
    vec2 first;
    vec2 second;
    float weight;  // of the second
    vec2 still;    // where still water would read it
    vec2 current;  // the flow map's vector, -1 to 1
    vec2 uv;       // before `main_tiling`
};

// Red and green of a flow map as -1 to 1.
vec2 flowmat_decode(FlowmatFlow flow, vec2 texel) {
    vec2 d = (texel - flow.midpoint) / max(flow.midpoint, 1.0 - flow.midpoint);
    // Neither code 127 nor 128 is the midpoint. This stills both and touches no other.
    return d * clamp(127.5 * abs(d) + (1.0 - 1.5 * flow.snap), 0.0, 1.0);
}

// Smooth noise from 0 to 1 that tiles with the flow map and takes no fetch.
float flowmat_waves(vec2 uv) {
    vec2 angle = 6.2831853 * uv;
    return 0.5 + 0.25 * (sin(3.0 * angle.x + 2.0 * angle.y) + sin(4.0 * angle.y - angle.x + sin(2.0 * angle.x)));
}

// A layer's offset after so many half cycles, within half a tile. The products are whole numbers
// that floats hold exactly, so an offset never changes while its layer shows.
vec2 flowmat_jump(FlowmatFlow flow, float half_cycles) {
    vec2 steps = half_cycles * flow.jump;
    return steps / (2.0 * FLOWMAT_CYCLE_COUNT) - floor((steps + (FLOWMAT_CYCLE_COUNT + 0.5)) / (2.0 * FLOWMAT_CYCLE_COUNT));
}

// `map` is the flow map's texel. `noise` is read only with FLOWMAT_NOISE_TEXTURE.
FlowmatLayers flowmat_layers(FlowmatFlow flow, uint options, FlowmatPhases time, vec4 map, float noise, vec2 uv) {
    FlowmatLayers layers;
    layers.current = flowmat_decode(flow, map.rg);
    if (FLOWMAT_HAS(options, FLOWMAT_BLUE_IS_SPEED)) layers.current *= map.b;

    float clock = time.phase.x;
    if (FLOWMAT_HAS(options, FLOWMAT_PHASE_NOISE)) {
        // Vlachos, "Water Flow in Portal 2": neighbours fade at different times.
        if (!FLOWMAT_HAS(options, FLOWMAT_NOISE_TEXTURE)) noise = flowmat_waves(uv);
        clock += flow.phase_noise * (FLOWMAT_HAS(options, FLOWMAT_ALPHA_IS_NOISE) ? map.a : noise);
    }
    vec2 cycles = floor(vec2(clock, clock + 0.5));
    vec2 phases = vec2(clock, clock + 0.5) - cycles;
    vec2 drag = layers.current * flow.reach * flow.main_tiling;
    layers.uv = uv;
    layers.still = uv * flow.main_tiling;
    layers.first = layers.still + drag * (phases.x - flow.rest);
    layers.second = layers.still + drag * (phases.y - flow.rest);
    layers.weight = abs(2.0 * phases.x - 1.0);

    if (FLOWMAT_HAS(options, FLOWMAT_JUMP)) {
        // The jump is uniform over the surface: one that varied with speed would shear the texture.
        layers.first += flowmat_jump(flow, 2.0 * (time.cycle + cycles.x));
        layers.second += flowmat_jump(flow, 2.0 * (time.cycle + cycles.y) - 1.0);
    }
    return layers;
}

// The derivatives of `still`, from those of the uv, which a tangent frame needs too.
vec4 flowmat_compute_tile_derivatives(FlowmatFlow flow, FlowmatLayers layers) {
    return FLOWMAT_DERIVATIVES(layers.uv) * flow.main_tiling.xyxy;
}

// Moves both layers by `offset`, in tiles of the main texture.
FlowmatLayers flowmat_scroll_layers(FlowmatLayers layers, vec2 offset) {
    layers.first += offset;
    layers.second += offset;
    return layers;
}

// Two unit vectors in the main texture's coordinates, between which the current runs.
struct FlowmatDirections {
    vec2 first;
    vec2 second;
    float weight; // of the second
};

// The angle of `direction` from the x axis, in turns from -0.5 to 0.5, to within 0.01 degrees. It is 0 for the zero vector.
float flowmat_compute_turns(vec2 direction) {
    vec2 magnitudes = abs(direction) + vec2(1e-12, 0.0);
    // The tangent of the angle to the diagonal.
    float tangent = (magnitudes.x - magnitudes.y) / (magnitudes.x + magnitudes.y);
    float squared = tangent * tangent;
    float turns = 0.125 - tangent * (0.159021 + squared * (-0.051092 + squared * (0.023221 - 0.00615 * squared)));
    if (direction.x < 0.0) turns = 0.5 - turns;
    return direction.y < 0.0 ? -turns : turns;
}

// Rotating the coordinates by the angle of each pixel's current would shear the texture wherever that angle
// varies. So the texture is rotated rigidly to the two nearest of a few fixed angles, and the results are mixed.
// `first` takes the even angles and `second` the odd ones, so that each changes only where its weight is 0.
FlowmatDirections flowmat_select_directions(FlowmatFlow flow, FlowmatLayers layers) {
    vec2 motion = -(layers.current * flow.reach * flow.main_tiling);
    float step_angle = 6.2831853 / flow.direction_count;
    float steps = flowmat_compute_turns(motion) * flow.direction_count;
    float even_steps = 2.0 * round(0.5 * steps);
    float odd_steps = steps < even_steps ? even_steps - 1.0 : even_steps + 1.0;

    FlowmatDirections directions;
    directions.first = vec2(cos(even_steps * step_angle), sin(even_steps * step_angle));
    directions.second = vec2(cos(odd_steps * step_angle), sin(odd_steps * step_angle));
    // Each angle shows alone for a quarter of a step on either side.
    directions.weight = clamp(2.0 * abs(steps - even_steps) - 0.5, 0.0, 1.0);
    return directions;
}

// Rotates `value` by the angle from the u axis to `direction`.
vec2 flowmat_rotate(vec2 value, vec2 direction) {
    return value.x * direction + value.y * vec2(-direction.y, direction.x);
}

// The layers of a texture whose u axis lies along `direction`.
FlowmatLayers flowmat_rotate_layers(FlowmatLayers layers, vec2 direction) {
    vec2 inverse_direction = vec2(direction.x, -direction.y);
    layers.first = flowmat_rotate(layers.first, inverse_direction);
    layers.second = flowmat_rotate(layers.second, inverse_direction);
    layers.still = flowmat_rotate(layers.still, inverse_direction);
    return layers;
}

// The main texture at `uv`, which is one of the layers' places.
vec4 flowmat_fetch_layer(uint options, FlowmatTexture main_texture, FlowmatLayers layers, vec2 uv) {
    if (!FLOWMAT_HAS(options, FLOWMAT_PHASE_NOISE)) return flowmat_fetch(main_texture, uv);
    // Where the phase wraps between two pixels, implicit derivatives would select a coarse mip level.
    vec4 slope = FLOWMAT_DERIVATIVES(flowmat_st(layers.still));
    return FLOWMAT_SAMPLE_SLOPED(main_texture, flowmat_st(uv), slope.xy, slope.zw);
}

vec4 flowmat_crossfade(uint options, FlowmatTexture main_texture, FlowmatLayers layers) {
    vec4 first = flowmat_fetch_layer(options, main_texture, layers, layers.first);
    if (FLOWMAT_HAS(options, FLOWMAT_ONE_LAYER)) return first;
    return mix(first, flowmat_fetch_layer(options, main_texture, layers, layers.second), layers.weight);
}

// The classic shader.
vec4 flowmat_flow(FlowmatFlow flow, FlowmatPhases time, FlowmatTexture main_texture, FlowmatTexture flow_map, vec2 uv) {
    return flowmat_crossfade(0u, main_texture, flowmat_layers(flow, 0u, time, flowmat_fetch(flow_map, uv), 0.0, uv));
}

#endif
