// The surface of water or lava, without any light or view: ripples, waves, foam, emission and the colour of its body.
//
// It takes four fetches: the flow map, two layers of one packed texture, and the steady table. The packed texture
// holds the ripples' slope at two scales in red and green, the foam's pattern in blue and the heat's in alpha.
#ifndef FLOWMAT_RIVER_SURFACE
#define FLOWMAT_RIVER_SURFACE

#include "steady.glsl"

// Further bits of `options`.
#define FLOWMAT_BLUE_IS_FOAM 256u
#define FLOWMAT_EMISSION 512u
#define FLOWMAT_OWN_SUN_DIRECTION 4096u // the river's parameter overrides the view's
#define FLOWMAT_OWN_SUN_COLOR 8192u
#define FLOWMAT_OWN_SKY_COLOR 16384u
#define FLOWMAT_OWN_HORIZON_COLOR 32768u
#define FLOWMAT_DEPTH_MAP 65536u
#define FLOWMAT_EMISSION_TEXTURE 131072u
#define FLOWMAT_FALLS 262144u
#define FLOWMAT_STANDING_WAVES 524288u
#define FLOWMAT_CAUSTICS 1048576u
#define FLOWMAT_WET_BANKS 2097152u
#define FLOWMAT_SCENE_REFLECTION 4194304u
#define FLOWMAT_ISOTROPIC 8388608u // the packed texture is sampled without anisotropic filtering
#define FLOWMAT_STANDARD_FLOW 16777216u // `midpoint` and `rest` are 0.5

// In tiles of the packed texture.
#define FLOWMAT_WAVELENGTH 0.4
// The repeats of the pattern on a fall, along and across it, for each repeat on level water.
#define FLOWMAT_FALL_TILING vec2(0.45, 1.7)
#define FLOWMAT_REFRACTIVE_INDEX 1.333

struct FlowmatRiver {
    FlowmatFlow flow;
    vec3 shallow_color;
    float ripples;                 // the slope at the packed texture's extremes
    vec3 deep_color;
    float roughness;
    vec3 sun_color;
    float foam_amount;
    vec3 sun_direction;            // a unit vector towards the sun
    float extinction;              // 1 / clarity
    vec3 sky_color;
    float refraction;
    vec3 horizon_color;
    float inverse_shore_depth;     // 1 / shore
    vec3 foam_color;
    float reflectance;             // at normal incidence
    vec3 emission;
    float inverse_reference_speed; // 1 / fast
    float caustics;
    float wave_height;
    float wet_height;
    float scene_reflection;
    float falls;
    float ripple_stretch;
};

// The water's patterns at one pixel.
struct FlowmatRipple {
    vec2 slope;           // the normal's offset along u and v
    float slope_variance; // of the slopes that mip filtering has removed
    float speed;          // 0 to 1
    float fall;           // 0 on level water, 1 on a waterfall
    float foam_coverage;  // the fraction of the surface to cover
    float foam_pattern;
    float sharpness;      // 1 where the patterns are resolved, 0 where they are averaged
    float heat;
};

// How a pixel lies in the world, and what scrolls it. Start from flowmat_level_placement.
struct FlowmatPlacement {
    vec2 gravity;     // the dot products of the unit vector that points down with the unit tangents along u and v
    vec2 uv_per_unit; // of length in the world, along those tangents
    vec2 scroll;      // in tiles of the packed texture
};

// The water between the surface and the bed. The eye receives color * light + transmittance * bed.
struct FlowmatBody {
    vec3 color;
    vec3 transmittance;
};

// A level surface whose uv square is one unit wide.
FlowmatPlacement flowmat_level_placement() {
    FlowmatPlacement placement;
    placement.gravity = placement.scroll = vec2(0.0, 0.0);
    placement.uv_per_unit = vec2(1.0, 1.0);
    return placement;
}

// The speed of the current from 0 to 1, where 1 is `fast`.
float flowmat_relative_speed(FlowmatRiver river, FlowmatLayers layers) {
    return clamp(length(layers.current) * river.inverse_reference_speed, 0.0, 1.0);
}

// A smooth wave from -1 to 1 with a period of 1, and in y its derivative. It is a cosine to within 2%, and far cheaper.
vec2 flowmat_smooth_wave(float phase) {
    float ramp = 4.0 * fract(phase) - 2.0;
    float triangle_wave = abs(ramp) - 1.0;
    return vec2(triangle_wave * (1.5 - 0.5 * triangle_wave * triangle_wave), 6.0 * ramp * (2.0 - abs(ramp)));
}

// A train of waves whose crests lie across `direction`: its height, at most `amplitude`, and in yz the gradient in tiles.
vec3 flowmat_wave_train(vec2 position, vec2 direction, float amplitude) {
    float along = dot(position, direction);
    float across = dot(position, vec2(-direction.y, direction.x));
    // The crests bend, and come in short groups.
    float bend = flowmat_smooth_wave(1.16 * across + 0.33 * along).x;
    amplitude *= 0.55 + 0.45 * flowmat_smooth_wave(0.75 * across - 0.49 * along + 0.16 * bend).x;
    vec2 wave = flowmat_smooth_wave(along / FLOWMAT_WAVELENGTH + 0.2 * bend);
    return vec3(amplitude * wave.x, direction * (amplitude * wave.y / FLOWMAT_WAVELENGTH));
}

// The waves that stand still in fast water, as flowmat_wave_train gives them, times `amplitude`.
vec3 flowmat_standing_waves(FlowmatLayers layers, FlowmatDirections directions, float speed, float amplitude) {
    amplitude *= smoothstep(0.35, 1.0, speed);
    float second_amplitude = amplitude * directions.weight;
    vec3 wave = vec3(0.0, 0.0, 0.0);
    if (second_amplitude < amplitude) wave = flowmat_wave_train(layers.still, directions.first, amplitude - second_amplitude);
    if (second_amplitude > 0.0) wave += flowmat_wave_train(layers.still, directions.second, second_amplitude);
    return wave;
}

// The mip level of the packed texture without anisotropic filtering. `derivatives` are in tiles.
float flowmat_select_packed_level(FlowmatStatistics statistics, vec4 derivatives) {
    float longest = max(dot(derivatives.xy, derivatives.xy), dot(derivatives.zw, derivatives.zw));
    return flowmat_sharpen_level(0.5 * log2(max(longest * (statistics.size.x * statistics.size.x), 1.0)));
}

// The cross-fade of the packed texture at `first` and `second`. `derivatives` are those of their st.
vec4 flowmat_fetch_packed(uint options, FlowmatTexture packed_texture, FlowmatStatistics statistics, vec2 first, vec2 second,
                          float weight, vec4 derivatives) {
    vec4 first_texel;
    vec4 second_texel;
    if (FLOWMAT_HAS(options, FLOWMAT_ISOTROPIC)) {
        float level = flowmat_select_packed_level(statistics, derivatives);
        first_texel = FLOWMAT_SAMPLE_LEVEL(packed_texture, flowmat_st(first), level);
        second_texel = FLOWMAT_SAMPLE_LEVEL(packed_texture, flowmat_st(second), level);
    } else {
        first_texel = FLOWMAT_SAMPLE_SLOPED(packed_texture, flowmat_st(first), derivatives.xy, derivatives.zw);
        second_texel = FLOWMAT_SAMPLE_SLOPED(packed_texture, flowmat_st(second), derivatives.xy, derivatives.zw);
    }
    return FLOWMAT_HAS(options, FLOWMAT_ONE_LAYER) ? first_texel : mix(first_texel, second_texel, weight);
}

// The difference of the cross-faded packed texture from its mean, turned with the current by the fraction `alignment`
// and stretched by the fraction `fall`. That mixes up to five orientations, of which most pixels need one: the plain
// one, and two directions each for level water and for a fall. `mean_direction` is the mean of their u axes.
vec4 flowmat_fetch_pattern(FlowmatRiver river, uint options, FlowmatTexture packed_texture, FlowmatStatistics statistics, FlowmatLayers layers,
                           FlowmatDirections directions, float alignment, float fall, vec2 scroll, out vec2 mean_direction) {
    const float MIN_FOOTPRINT_SCALE = 0.55;
    vec4 derivatives = flowmat_compute_tile_derivatives(river.flow, layers);
    // Without anisotropic filtering, the mip level of the footprint's longer side would blur foam at grazing angles.
    float area = abs(derivatives.x * derivatives.w - derivatives.y * derivatives.z);
    float longest_squared = max(dot(derivatives.xy, derivatives.xy), dot(derivatives.zw, derivatives.zw));
    float isotropy = FLOWMAT_HAS(options, FLOWMAT_ISOTROPIC) ? 1.0 : river.flow.isotropy;
    derivatives *= clamp(area / (longest_squared * isotropy + 1e-30), MIN_FOOTPRINT_SCALE, 1.0);
    // A narrower transition spares more pixels the second direction.
    float second_weight = clamp(2.0 * directions.weight - 0.5, 0.0, 1.0);
    vec2 direction_weights = vec2(1.0 - second_weight, second_weight);
    float plain_weight = (1.0 - alignment) * (1.0 - fall);
    vec4 weights = vec4(direction_weights * (alignment * (1.0 - fall)), direction_weights * fall);
    // The orientations are unrelated, so this keeps the variance.
    float gain = inversesqrt(dot(weights, weights) + plain_weight * plain_weight);
    mean_direction = vec2(0.0, 0.0);
    vec2 level_scale = vec2(1.0 / river.ripple_stretch, 1.0);

    vec4 sum = vec4(0.0, 0.0, 0.0, 0.0);
    do {
        bool is_fall = weights.x + weights.y <= 0.0;
        vec2 pair = is_fall ? weights.zw : weights.xy;
        bool is_second = pair.x <= 0.0;
        vec2 direction = is_second ? directions.second : directions.first;
        vec2 scale = is_fall ? FLOWMAT_FALL_TILING : level_scale;
        float weight = is_second ? pair.y : pair.x;
        if (plain_weight > 0.0) {
            direction = vec2(1.0, 0.0);
            scale = vec2(1.0, 1.0);
            weight = plain_weight;
            plain_weight = 0.0;
        } else {
            pair = vec2(0.0, is_second ? 0.0 : pair.y);
            weights = is_fall ? vec4(0.0, 0.0, pair) : vec4(pair, weights.zw);
        }
        vec2 u_axis = direction * scale.x;
        vec2 v_axis = vec2(-direction.y, direction.x) * scale.y;
        vec2 first = vec2(dot(layers.first, u_axis), dot(layers.first, v_axis)) + scroll;
        vec2 second = vec2(dot(layers.second, u_axis), dot(layers.second, v_axis)) + scroll;
        vec4 oriented = vec4(dot(derivatives.xy, u_axis), dot(derivatives.xy, v_axis), dot(derivatives.zw, u_axis), dot(derivatives.zw, v_axis));
        vec4 texel = flowmat_fetch_packed(options, packed_texture, statistics, first, second, layers.weight, oriented * flowmat_get_st_signs().xyxy);
        texel -= statistics.near_mean;
        weight *= gain;
        mean_direction += (weight * weight) * direction;
        sum += weight * vec4(flowmat_rotate(texel.xy, direction), texel.zw);
    } while (weights.x + weights.y + weights.z + weights.w > 0.0);
    return sum;
}

// The patterns for `layers`, which flowmat_layers has made of the flow map's texel `map`.
FlowmatRipple flowmat_river_ripple(FlowmatRiver river, uint options, FlowmatTexture packed_texture, FlowmatTexture table,
                                   FlowmatStatistics statistics, vec4 map, FlowmatLayers layers, FlowmatPlacement placement) {
    const float STILL_SLOPE_SCALE = 0.45;
    const float SPEED_SLOPE_SCALE = 1.35;
    const float FAST_FOAM_COVERAGE = 0.3;
    const float FALL_FOAM_COVERAGE = 0.78;
    const float CREST_FOAM_COVERAGE = 0.35;
    // The height of a wave as a fraction of its length, at most.
    const float MAX_STEEPNESS = 0.04;

    FlowmatRipple ripple;
    ripple.speed = flowmat_relative_speed(river, layers);
    ripple.fall = 0.0;
    if (FLOWMAT_HAS(options, FLOWMAT_FALLS)) {
        vec2 motion = -(layers.current * river.flow.reach) * placement.uv_per_unit.yx;
        float descent = dot(motion, placement.gravity) * inversesqrt(dot(motion, motion) + 1e-30);
        ripple.fall = river.falls * smoothstep(0.25, 0.75, descent) * smoothstep(0.1, 0.7, ripple.speed);
    }

    FlowmatDirections directions = flowmat_select_directions(river.flow, layers);
    vec4 derivatives = flowmat_compute_tile_derivatives(river.flow, layers);
    vec2 separation = layers.second - layers.first;
    vec4 mean = statistics.near_mean;
    float level = FLOWMAT_HAS(options, FLOWMAT_ISOTROPIC)
        ? flowmat_select_packed_level(statistics, derivatives)
        : flowmat_compute_visible_level(river.flow, derivatives, statistics.size.x);
    vec4 deviation;
    if (FLOWMAT_HAS(options, FLOWMAT_DIRECTIONAL | FLOWMAT_FALLS)) {
        // Slow water has no direction, which spares the centre of an eddy a star of seams.
        float alignment = FLOWMAT_HAS(options, FLOWMAT_DIRECTIONAL) ? smoothstep(0.12, 0.3, ripple.speed) : 0.0;
        // The layers' correlation is that of the orientation which has the most weight.
        if (max(ripple.fall, alignment) > 0.5) {
            vec2 direction = directions.weight > 0.5 ? directions.second : directions.first;
            vec2 scale = mix(vec2(1.0 / river.ripple_stretch, 1.0), FLOWMAT_FALL_TILING, ripple.fall);
            separation = flowmat_rotate(separation, vec2(direction.x, -direction.y)) * scale;
        }
        vec2 mean_direction;
        deviation = flowmat_fetch_pattern(river, options, packed_texture, statistics, layers, directions, alignment, ripple.fall,
                                          placement.scroll, mean_direction);
        mean = vec4(flowmat_rotate(mean.xy - 0.5, mean_direction) + 0.5, mean.zw);
    } else {
        FlowmatLayers scrolled = flowmat_scroll_layers(layers, placement.scroll);
        if (FLOWMAT_HAS(options, FLOWMAT_ISOTROPIC)) {
            deviation = flowmat_fetch_packed(options, packed_texture, statistics, scrolled.first, scrolled.second, layers.weight, derivatives) - mean;
        } else {
            // Implicit derivatives are faster than explicit ones on a GPU, and so is the sampler's choice of a level.
            deviation = flowmat_crossfade(options, packed_texture, scrolled) - mean;
#ifdef FLOWMAT_QUERY_LEVEL
            if (!FLOWMAT_HAS(options, FLOWMAT_PHASE_NOISE)) level = FLOWMAT_QUERY_LEVEL(packed_texture, flowmat_st(scrolled.first), level);
#endif
        }
    }
    vec2 lookup = flowmat_lookup_correlation(table, statistics, separation, level);
    float gain = FLOWMAT_HAS(options, FLOWMAT_STEADY) ? flowmat_compute_steady_gain(layers.weight, lookup.x) : 1.0;
    vec4 texel = mean + gain * deviation;

    float slope_scale = river.ripples * (STILL_SLOPE_SCALE + SPEED_SLOPE_SCALE * ripple.speed);
    ripple.slope = texel.rg * slope_scale - 0.5 * slope_scale;
    ripple.slope_variance = (statistics.variance - statistics.variance * lookup.y) * slope_scale * slope_scale;
    float foam_source = FLOWMAT_HAS(options, FLOWMAT_BLUE_IS_FOAM) ? map.b : FAST_FOAM_COVERAGE * (ripple.speed * ripple.speed);
    if (FLOWMAT_HAS(options, FLOWMAT_STANDING_WAVES)) {
        float footprint = sqrt(max(dot(derivatives.xy, derivatives.xy), dot(derivatives.zw, derivatives.zw)));
        float resolution = 1.0 - smoothstep(0.1, 0.4, footprint / FLOWMAT_WAVELENGTH);
        vec3 wave = flowmat_standing_waves(layers, directions, ripple.speed, resolution * (1.0 - ripple.fall));
        vec2 heights = river.wave_height * placement.uv_per_unit * abs(river.flow.main_tiling);
        ripple.slope -= wave.yz * min(heights, MAX_STEEPNESS * FLOWMAT_WAVELENGTH) * sign(river.flow.main_tiling);
        foam_source *= 1.0 + CREST_FOAM_COVERAGE * wave.x;
    }
    ripple.foam_coverage = river.foam_amount * foam_source;
    // A fall is white even in a river that has little foam elsewhere.
    if (FLOWMAT_HAS(options, FLOWMAT_FALLS)) {
        ripple.foam_coverage = max(ripple.foam_coverage, FALL_FOAM_COVERAGE * min(2.0 * river.foam_amount, 1.0) * ripple.fall);
    }
    ripple.foam_pattern = texel.b;
    ripple.sharpness = lookup.y;
    ripple.heat = clamp(texel.a, 0.0, 1.0);
    return ripple;
}

// The same for a level surface, from its textures alone.
FlowmatRipple flowmat_ripple(FlowmatRiver river, uint options, FlowmatPhases time, FlowmatTexture packed_texture,
                             FlowmatTexture flow_map, FlowmatTexture table, FlowmatStatistics statistics, vec2 uv) {
    vec4 map = flowmat_fetch(flow_map, uv);
    FlowmatLayers layers = flowmat_layers(river.flow, options, time, map, 0.0, uv);
    return flowmat_river_ripple(river, options, packed_texture, table, statistics, map, layers, flowmat_level_placement());
}

// How far waves and ripples raise a vertex, in world units, at most river.wave_height. `spacing` is the distance
// between vertices in tiles of the packed texture: a mesh that cannot resolve the waves stays flat.
float flowmat_river_displacement(FlowmatRiver river, FlowmatTexture packed_texture, FlowmatStatistics statistics,
                                 FlowmatLayers layers, float spacing) {
    const float RIPPLE_GAIN = 4.0;
    float speed = flowmat_relative_speed(river, layers);
    float wave = flowmat_standing_waves(layers, flowmat_select_directions(river.flow, layers), speed, 1.0).x;
    // The slope along one axis is a field of waves like the height, a quarter of a wavelength apart from it.
    float level = log2(max(spacing * statistics.size.x, 1.0));
    float first = FLOWMAT_SAMPLE_LEVEL(packed_texture, flowmat_st(layers.first), level).r;
    float second = FLOWMAT_SAMPLE_LEVEL(packed_texture, flowmat_st(layers.second), level).r;
    float ripple = (mix(first, second, layers.weight) - statistics.near_mean.r) * RIPPLE_GAIN * river.ripples * speed;
    float resolution = 1.0 - smoothstep(0.25, 0.5, spacing / FLOWMAT_WAVELENGTH);
    return river.wave_height * resolution * clamp(wave + ripple, -1.0, 1.0);
}

// Adds a line of foam where the water is `depth` deep, and returns the water's opacity, which is 0 at the shore.
float flowmat_apply_shore(FlowmatRiver river, inout FlowmatRipple ripple, float depth) {
    const float SHORE_FOAM_COVERAGE = 0.6;
    float relative_depth = clamp(depth * river.inverse_shore_depth, 0.0, 1.0);
    ripple.foam_coverage += SHORE_FOAM_COVERAGE * river.foam_amount * (0.3 + 0.7 * ripple.speed) * (1.0 - relative_depth);
    return min(2.0 * relative_depth, 1.0);
}

// The cosine of a ray's angle to the normal in the water. `n_dot_v` is that of its angle in the air.
float flowmat_refracted_cosine(float n_dot_v) {
    return sqrt(1.0 - (1.0 - n_dot_v * n_dot_v) / (FLOWMAT_REFRACTIVE_INDEX * FLOWMAT_REFRACTIVE_INDEX));
}

// The length of that ray through water of `depth`.
float flowmat_refracted_path(float depth, float n_dot_v) {
    return max(depth, 0.0) / flowmat_refracted_cosine(n_dot_v);
}

// `thickness` of clear water (Beer and Lambert), times `weight`.
FlowmatBody flowmat_absorb_weighted(FlowmatRiver river, float thickness, float weight) {
    float transmittance = exp2(-thickness * river.extinction);
    float total = weight * transmittance;
    // The tint sets in faster than the absorption.
    float untinted = total * transmittance * transmittance * transmittance;
    FlowmatBody body;
    body.color = river.deep_color * (weight - total);
    body.transmittance = river.shallow_color * (total - untinted) + untinted;
    return body;
}

FlowmatBody flowmat_absorb(FlowmatRiver river, float thickness) {
    return flowmat_absorb_weighted(river, thickness, 1.0);
}

// The same with the air that foam has mixed in. A fall is a thin sheet, however far the scene is behind it.
FlowmatBody flowmat_river_body(FlowmatRiver river, FlowmatRipple ripple, float thickness) {
    const float SHEET_OPTICAL_DEPTH = 0.5;
    const float MAX_AERATION = 0.45;
    const float AERATED_ALBEDO = 0.45;
    float coverage = clamp(ripple.foam_coverage, 0.0, 1.0);
    float aeration = coverage * coverage * (0.6 * MAX_AERATION + 0.8 * MAX_AERATION * clamp(ripple.foam_pattern, 0.0, 1.0));
    thickness = mix(thickness, min(thickness, SHEET_OPTICAL_DEPTH / river.extinction), ripple.fall);
    FlowmatBody body = flowmat_absorb_weighted(river, thickness, 1.0 - aeration);
    body.color += river.foam_color * (river.shallow_color * (0.75 * AERATED_ALBEDO * aeration) + 0.25 * AERATED_ALBEDO * aeration);
    return body;
}

// The colour of the water where the bed is unknown.
vec3 flowmat_body(FlowmatRiver river, FlowmatRipple ripple) {
    // Slow water is taken to be shallow, as it is along banks.
    float deep_weight = 0.65 + 0.35 * ripple.speed;
    return river.shallow_color * (0.5 - 0.5 * deep_weight) + river.deep_color * deep_weight;
}

// The same over a bed of known colour, seen through `thickness` of water.
vec3 flowmat_body_over(FlowmatRiver river, vec3 bed, float thickness) {
    FlowmatBody body = flowmat_absorb(river, thickness);
    return body.color + body.transmittance * bed;
}

// The emission of the packed heat. It desaturates where it is most intense, as incandescence does.
vec3 flowmat_river_emission(FlowmatRiver river, FlowmatRipple ripple) {
    float intensity = ripple.heat * ripple.heat * (0.6 + 0.4 * ripple.speed);
    vec3 desaturated = sqrt(max(river.emission * dot(river.emission, vec3(0.4, 0.4, 0.4)), 0.0));
    return mix(river.emission, desaturated, intensity * intensity) * intensity;
}

// Thresholds the foam's pattern. Where the pattern is averaged away, it gives the mean opacity.
float flowmat_foam_opacity(FlowmatRipple ripple) {
    const float EDGE_CONTRAST = 1.45;
    const float MAX_OPACITY = 0.95;
    float coverage = clamp(ripple.foam_coverage, 0.0, 1.0);
    float mask = clamp(EDGE_CONTRAST * ripple.foam_pattern + (1.2 * EDGE_CONTRAST * coverage - EDGE_CONTRAST), 0.0, 5.0 * coverage);
    return min(mix(0.6 * (coverage * coverage), mask * mask, ripple.sharpness), MAX_OPACITY);
}

// The factor on the foam's colour: thin foam is darker.
float flowmat_foam_brightness(FlowmatRipple ripple) {
    return 0.45 + 0.55 * clamp(ripple.foam_pattern, 0.0, 1.0);
}

#endif
