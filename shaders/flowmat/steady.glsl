// A cross-fade that keeps the texture's contrast.
//
// Mixing layers of correlation r with weights 1 - w and w leaves 1 - 2w(1 - w)(1 - r) of their
// variance. Dividing by its root restores it. Heitz and Neyret ("High-Performance By-Example
// Noise") do so for r = 0, which makes slow water pulse instead, so here r is looked up in a table
// of the texture's autocorrelation.
#ifndef FLOWMAT_STEADY_FADE
#define FLOWMAT_STEADY_FADE

#include "flow.glsl"

// The table is a stack of slices, each for one mip level. A slice spans separations of -0.5 to 0.5
// in u and 0 to 0.5 in v, the other half being its mirror image, and is finer towards zero.
// Red is r, from -1 to 1, and blue the share of the variance that the level keeps. Green and alpha
// are the same for the next slice, so that one bilinear fetch interpolates between levels too.
#define FLOWMAT_TABLE_STEPS 24.0
#define FLOWMAT_TABLE_SLICES 8.0

// What else is measured of a texture. Means are of the roots of linear light, or of plain values.
struct FlowmatStatistics {
    vec4 near_mean;         // of the first mip
    vec4 far_mean;          // of the last
    vec2 size;              // in texels
    float slices_per_level;
    float variance;         // of the first mip
};

// r at `separation`, and the share of the variance that the mip `level` keeps.
vec2 flowmat_lookup_correlation(FlowmatTexture table, FlowmatStatistics statistics, vec2 separation, float level) {
    float slice = min(level * statistics.slices_per_level, FLOWMAT_TABLE_SLICES - 1.0);
    vec2 apart = separation - round(separation);
    vec2 cell_size = 1.0 / vec2(2.0 * FLOWMAT_TABLE_STEPS + 1.0, (FLOWMAT_TABLE_STEPS + 1.0) * FLOWMAT_TABLE_SLICES);
    vec2 scale = sqrt(2.0) * FLOWMAT_TABLE_STEPS * cell_size;
    if (apart.x * apart.y < 0.0) scale.x = -scale.x;
    vec2 origin = vec2(0.5, floor(slice) / FLOWMAT_TABLE_SLICES + 0.5 * cell_size.y);
    vec4 pair = FLOWMAT_SAMPLE_LEVEL(table, flowmat_st(origin) + flowmat_get_st_signs() * scale * sqrt(abs(apart)), 0.0);
    vec2 lookup = mix(pair.rb, pair.ga, fract(slice));
    return vec2(2.0 * lookup.x - 1.0, lookup.y);
}

// The mip level whose detail remains after anisotropic filtering. `derivatives` are in units of `unit_size` texels.
float flowmat_compute_visible_level(FlowmatFlow flow, vec4 derivatives, float unit_size) {
    float area = abs(derivatives.x * derivatives.w - derivatives.y * derivatives.z);
    float longest = max(dot(derivatives.xy, derivatives.xy), dot(derivatives.zw, derivatives.zw));
    return 0.5 * log2(max(max(area, longest * flow.isotropy) * unit_size * unit_size, 1.0));
}

// r at the layers' separation, and the share of the variance that the visible mip keeps.
vec2 flowmat_correlation(FlowmatFlow flow, FlowmatTexture table, FlowmatStatistics statistics, FlowmatLayers layers) {
    float level = flowmat_compute_visible_level(flow, FLOWMAT_DERIVATIVES(layers.still) * statistics.size.xyxy, 1.0);
    return flowmat_lookup_correlation(table, statistics, layers.second - layers.first, level);
}

// The factor that restores the contrast of two layers, mixed by `weight`.
float flowmat_compute_steady_gain(float weight, float correlation) {
    // Layers in opposite phase cancel, and no gain brings back what is not there.
    return inversesqrt(max(1.0 - (weight - weight * weight) * (2.0 - 2.0 * correlation), 0.15));
}

// Contrast is kept as the eye sees it. In linear light it would stray by a third.
vec4 flowmat_to_perceived(uint options, vec4 color) {
    return FLOWMAT_HAS(options, FLOWMAT_LINEAR_LIGHT) ? vec4(sqrt(max(color.rgb, 0.0)), color.a) : color;
}

// Mixes two samples of one texture, and keeps its contrast. `lookup` is as from flowmat_correlation.
vec4 flowmat_steady_mix(uint options, FlowmatStatistics statistics, vec4 first, vec4 second, float weight, vec2 lookup) {
    first = flowmat_to_perceived(options, first);
    second = flowmat_to_perceived(options, second);
    // Mips keep the mean of plain values, but not that of roots.
    vec4 mean = statistics.near_mean;
    if (FLOWMAT_HAS(options, FLOWMAT_LINEAR_LIGHT)) mean = mix(statistics.far_mean, mean, lookup.y);
    float gain = flowmat_compute_steady_gain(weight, lookup.x);
    vec4 mixed = mix(first, second, weight);
    vec4 color = max(mean + (mixed - mean) * gain, 0.0);
    if (!FLOWMAT_HAS(options, FLOWMAT_DATA_CHANNELS)) {
        // Restoring each channel separately would shift the hue. Scaling all three keeps it.
        float brightness = max(mixed.r + mixed.g + mixed.b, 1e-6);
        float mean_brightness = mean.r + mean.g + mean.b;
        color.rgb = mixed.rgb * max(gain + (1.0 - gain) * mean_brightness / brightness, 0.0);
    }
    color.a = min(color.a, 1.0);
    if (FLOWMAT_HAS(options, FLOWMAT_LINEAR_LIGHT)) color.rgb *= color.rgb;
    return color;
}

// `lookup` comes from flowmat_correlation.
vec4 flowmat_steady_crossfade(uint options, FlowmatTexture main_texture, FlowmatStatistics statistics, FlowmatLayers layers, vec2 lookup) {
    vec4 first = flowmat_fetch_layer(options, main_texture, layers, layers.first);
    vec4 second = flowmat_fetch_layer(options, main_texture, layers, layers.second);
    return flowmat_steady_mix(options, statistics, first, second, layers.weight, lookup);
}

// Cross-fades the layers as `options` say. `lookup` is set as by flowmat_correlation, if they are steady.
vec4 flowmat_mix_layers(FlowmatFlow flow, uint options, FlowmatTexture main_texture, FlowmatTexture table,
                        FlowmatStatistics statistics, FlowmatLayers layers, out vec2 lookup) {
    lookup = vec2(0.0, 0.0);
    if (!FLOWMAT_HAS(options, FLOWMAT_STEADY)) return flowmat_crossfade(options, main_texture, layers);
    lookup = flowmat_correlation(flow, table, statistics, layers);
    return flowmat_steady_crossfade(options, main_texture, statistics, layers, lookup);
}

// The colour of a flow material with any `options`. `scroll` is in tiles of the main texture.
vec4 flowmat_flow_color(FlowmatFlow flow, uint options, FlowmatTexture main_texture, FlowmatTexture table,
                        FlowmatStatistics statistics, FlowmatLayers layers, vec2 scroll) {
    vec2 first_lookup;
    if (!FLOWMAT_HAS(options, FLOWMAT_DIRECTIONAL)) {
        return flowmat_mix_layers(flow, options, main_texture, table, statistics, flowmat_scroll_layers(layers, scroll), first_lookup);
    }
    FlowmatDirections directions = flowmat_select_directions(flow, layers);
    FlowmatLayers first_layers = flowmat_scroll_layers(flowmat_rotate_layers(layers, directions.first), scroll);
    FlowmatLayers second_layers = flowmat_scroll_layers(flowmat_rotate_layers(layers, directions.second), scroll);
    vec2 second_lookup;
    vec4 first = flowmat_mix_layers(flow, options, main_texture, table, statistics, first_layers, first_lookup);
    vec4 second = flowmat_mix_layers(flow, options, main_texture, table, statistics, second_layers, second_lookup);
    if (!FLOWMAT_HAS(options, FLOWMAT_STEADY)) return mix(first, second, directions.weight);
    // Differently rotated copies of a texture are uncorrelated.
    vec2 lookup = vec2(0.0, mix(first_lookup.y, second_lookup.y, directions.weight));
    return flowmat_steady_mix(options, statistics, first, second, directions.weight, lookup);
}

// The classic shader without its pulse. `options` is FLOWMAT_LINEAR_LIGHT or 0, as the table was made.
vec4 flowmat_steady_flow(FlowmatFlow flow, uint options, FlowmatPhases time, FlowmatTexture main_texture,
                         FlowmatTexture flow_map, FlowmatTexture table, FlowmatStatistics statistics, vec2 uv) {
    FlowmatLayers layers = flowmat_layers(flow, options, time, flowmat_fetch(flow_map, uv), 0.0, uv);
    return flowmat_steady_crossfade(options, main_texture, statistics, layers, flowmat_correlation(flow, table, statistics, layers));
}

#endif
