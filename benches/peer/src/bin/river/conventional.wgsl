// The gallery's river as an engine would write it: one forward shader with every term at full rate, and a normal map
// and a foam mask as textures of their own. It assumes a perspective camera with reversed, infinite depth and +Y up.

struct Uniforms {
    clip_from_world: mat4x4f,
    pixel_from_world: mat4x4f,
    shadow_from_world: mat4x4f,
    mean: vec4f,
    eye: vec3f,
    near: f32,
    sun_direction: vec3f,
    shadow_normal_offset: f32,
    sun_color: vec3f,
    sky_green: f32,
    fog_color: vec3f,
    fog_density: f32,
    shallow_color: vec3f,
    ripples: f32,
    deep_color: vec3f,
    roughness: f32,
    foam_color: vec3f,
    foam_amount: f32,
    size: vec2f,
    tiling: f32,
    reach: f32,
    phase: f32,
    extinction: f32,
    refraction: f32,
    inverse_shore_depth: f32,
    reflectance: f32,
    inverse_reference_speed: f32,
    caustics: f32,
    wave_height: f32,
    wet_height: f32,
    inverse_stretch: f32,
    detail: f32,
    detail_tiling: f32,
    step_angle: f32,
    slices_per_level: f32,
    variance: f32,
    vertex_spacing: f32,
}

// 1 over the anisotropy of `repeat_sampler`.
override ISOTROPY: f32;

@group(0) @binding(0) var<uniform> u: Uniforms;
@group(0) @binding(1) var repeat_sampler: sampler;
@group(0) @binding(2) var isotropic_sampler: sampler;
@group(0) @binding(3) var clamp_sampler: sampler;
@group(0) @binding(4) var shadow_sampler: sampler_comparison;
@group(0) @binding(5) var flow_map: texture_2d<f32>;
@group(0) @binding(6) var normal_map: texture_2d<f32>;
@group(0) @binding(7) var foam_mask: texture_2d<f32>;
@group(0) @binding(8) var steady_table: texture_2d<f32>;
@group(0) @binding(9) var caustics_map: texture_2d<f32>;
@group(0) @binding(10) var environment_map: texture_2d<f32>;
@group(0) @binding(11) var backdrop_color: texture_2d<f32>;
@group(0) @binding(12) var backdrop_depth: texture_2d<f32>;
@group(0) @binding(13) var shadow_map: texture_depth_2d;

const REFRACTIVE_INDEX = 1.333;
const WAVELENGTH = 0.4;
const FALL_TILING = vec2f(0.45, 1.7);
const PATTERN_SIDE = 1024.0;
const SHADOW_TEXEL = 1.0 / 2048.0;
const IRRADIANCE_LEVEL = 7.0;
const MARCH_STEP_COUNT = 8.0;
const BISECTION_COUNT = 4;

struct Varyings {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
}

// The two phases of the flow, in tiles, and the two fixed directions between which the current runs.
struct Flow {
    still: vec2f,
    first: vec2f,
    second: vec2f,
    weight: f32,
    current: vec2f,
    speed: f32,
    first_direction: vec2f,
    second_direction: vec2f,
    direction_weight: f32,
}

fn to_st(uv: vec2f) -> vec2f {
    return vec2f(uv.x, 1.0 - uv.y);
}

fn rotate(value: vec2f, direction: vec2f) -> vec2f {
    return value.x * direction + value.y * vec2f(-direction.y, direction.x);
}

fn rotate_back(value: vec2f, direction: vec2f) -> vec2f {
    return rotate(value, vec2f(direction.x, -direction.y));
}

fn compute_flow(map: vec4f, uv: vec2f) -> Flow {
    var flow: Flow;
    flow.current = 2.0 * map.rg - 1.0;
    flow.speed = min(length(flow.current) * u.inverse_reference_speed, 1.0);
    let drag = flow.current * (u.reach * u.tiling);
    flow.still = uv * u.tiling;
    flow.first = flow.still + drag * (u.phase - 0.5);
    flow.second = flow.still + drag * (fract(u.phase + 0.5) - 0.5);
    flow.weight = abs(2.0 * u.phase - 1.0);
    let steps = atan2(-drag.y, 1e-12 - drag.x) / u.step_angle;
    let even_steps = 2.0 * floor(0.5 * steps + 0.5);
    let odd_steps = 2.0 * floor(0.5 * steps) + 1.0;
    flow.first_direction = vec2f(cos(even_steps * u.step_angle), sin(even_steps * u.step_angle));
    flow.second_direction = vec2f(cos(odd_steps * u.step_angle), sin(odd_steps * u.step_angle));
    flow.direction_weight = saturate(2.0 * abs(steps - even_steps) - 0.5);
    return flow;
}

// A cosine of period 1, and its derivative.
fn compute_wave(phase: f32) -> vec2f {
    let ramp = 4.0 * fract(phase) - 2.0;
    let triangle = abs(ramp) - 1.0;
    return vec2f(triangle * (1.5 - 0.5 * triangle * triangle), 6.0 * ramp * (2.0 - abs(ramp)));
}

fn compute_wave_train(position: vec2f, direction: vec2f) -> vec3f {
    let local = rotate_back(position, direction);
    let bend = compute_wave(1.16 * local.y + 0.33 * local.x).x;
    let amplitude = 0.55 + 0.45 * compute_wave(0.75 * local.y - 0.49 * local.x + 0.16 * bend).x;
    let wave = compute_wave(local.x / WAVELENGTH + 0.2 * bend);
    return amplitude * vec3f(wave.x, direction * (wave.y / WAVELENGTH));
}

// The height of the standing waves, and its gradient.
fn compute_standing_waves(flow: Flow) -> vec3f {
    let first = compute_wave_train(flow.still, flow.first_direction);
    let second = compute_wave_train(flow.still, flow.second_direction);
    return mix(first, second, flow.direction_weight) * smoothstep(0.35, 1.0, flow.speed);
}

fn displace_vertex(position: vec3f, normal: vec3f, uv: vec2f, offset: f32) -> Varyings {
    let flow = compute_flow(textureSampleLevel(flow_map, clamp_sampler, to_st(uv), 0.0), uv);
    let level = log2(max(u.vertex_spacing * 0.5 * PATTERN_SIDE, 1.0));
    let first = textureSampleLevel(normal_map, isotropic_sampler, to_st(flow.first), level).r;
    let second = textureSampleLevel(normal_map, isotropic_sampler, to_st(flow.second), level).r;
    let coarse_share = inverseSqrt(1.0 + u.detail * u.detail);
    let ripple = (mix(first, second, flow.weight) - 0.5) * coarse_share * 4.0 * u.ripples * flow.speed;
    let resolution = 1.0 - smoothstep(0.25, 0.5, u.vertex_spacing / WAVELENGTH);
    let height = u.wave_height * resolution * clamp(compute_standing_waves(flow).x + ripple, -1.0, 1.0);
    let displaced = position + normal * (height + offset);
    return Varyings(u.clip_from_world * vec4f(displaced, 1.0), displaced, normal, uv);
}

@vertex
fn surface_vertex(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) uv: vec2f) -> Varyings {
    return displace_vertex(position, normal, uv, 0.0);
}

@vertex
fn bank_vertex(@location(0) position: vec3f, @location(1) normal: vec3f, @location(2) uv: vec2f) -> Varyings {
    return displace_vertex(position, normal, uv, u.wet_height);
}

fn fetch_depth(pixel: vec2f) -> f32 {
    return textureLoad(backdrop_depth, vec2i(pixel), 0).r;
}

fn clamp_to_viewport(pixel: vec2f) -> vec2f {
    return clamp(pixel, vec2f(0.5), u.size - 0.5);
}

// The length of the view ray from the water to the scene at `pixel`.
fn fetch_thickness(pixel: vec2f, depth: f32, eye_distance: f32) -> f32 {
    return eye_distance * (depth / max(fetch_depth(pixel), 1e-9) - 1.0);
}

fn compute_darkening(normal: vec3f) -> f32 {
    return 0.45 * smoothstep(0.7, 0.9, normal.y);
}

@fragment
fn bank_fragment(input: Varyings) -> @location(0) vec4f {
    let to_eye = u.eye - input.position;
    let eye_distance = length(to_eye);
    let normal = normalize(input.normal);
    let thickness = fetch_thickness(input.pixel.xy, input.pixel.z, eye_distance);
    let relative_depth = thickness * abs(dot(normal, to_eye)) / (eye_distance * u.wet_height);
    let tiles = input.uv * u.tiling;
    let margin = 0.2 + 0.2 * compute_wave(0.9 * tiles.x + 0.4 * compute_wave(1.1 * tiles.y).x).x;
    let wetness = smoothstep(margin, margin + 0.45, relative_depth) * (1.0 - smoothstep(1.5, 2.5, relative_depth));
    if wetness <= 0.0 {
        discard;
    }
    return vec4f(0.0, 0.0, 0.0, wetness * compute_darkening(normal) * exp(-u.fog_density * eye_distance));
}

// The slope at two scales, and the foam. The derivatives are those of the st.
fn fetch_layer(uv: vec2f, st_dx: vec2f, st_dy: vec2f) -> vec3f {
    let st = to_st(uv);
    let fine_scale = vec2f(1.0, -1.0) * u.detail_tiling;
    let coarse = textureSampleGrad(normal_map, repeat_sampler, st, st_dx, st_dy).rg - 0.5;
    let fine = textureSampleGrad(normal_map, repeat_sampler, st.yx * fine_scale, st_dx.yx * fine_scale, st_dy.yx * fine_scale).rg - 0.5;
    let foam = textureSampleGrad(foam_mask, repeat_sampler, st, st_dx, st_dy).b;
    return vec3f(coarse + u.detail * vec2f(fine.y, -fine.x), foam);
}

// Mixes the plain, the aligned and the falling pattern. It reads only the orientations that have weight.
fn fetch_pattern(flow: Flow, derivatives: vec4f, alignment: f32, fall: f32) -> vec3f {
    let second_weight = saturate(2.0 * flow.direction_weight - 0.5);
    let direction_weights = vec2f(1.0 - second_weight, second_weight);
    var plain_weight = (1.0 - alignment) * (1.0 - fall);
    var weights = vec4f(direction_weights * (alignment * (1.0 - fall)), direction_weights * fall);
    let gain = inverseSqrt(dot(weights, weights) + plain_weight * plain_weight);
    let level_scale = vec2f(u.inverse_stretch, 1.0);
    let mean_foam = u.mean.b;
    var sum = vec3f(0.0);
    loop {
        let is_fall = weights.x + weights.y <= 0.0;
        var pair = select(weights.xy, weights.zw, is_fall);
        let is_second = pair.x <= 0.0;
        var direction = select(flow.first_direction, flow.second_direction, is_second);
        var scale = select(level_scale, FALL_TILING, is_fall);
        var weight = select(pair.x, pair.y, is_second);
        if plain_weight > 0.0 {
            direction = vec2f(1.0, 0.0);
            scale = vec2f(1.0);
            weight = plain_weight;
            plain_weight = 0.0;
        } else {
            pair = vec2f(0.0, select(pair.y, 0.0, is_second));
            weights = select(vec4f(pair, weights.zw), vec4f(0.0, 0.0, pair), is_fall);
        }
        let st_dx = rotate_back(derivatives.xy, direction) * scale * vec2f(1.0, -1.0);
        let st_dy = rotate_back(derivatives.zw, direction) * scale * vec2f(1.0, -1.0);
        let first = fetch_layer(rotate_back(flow.first, direction) * scale, st_dx, st_dy);
        let second = fetch_layer(rotate_back(flow.second, direction) * scale, st_dx, st_dy);
        let texel = mix(first, second, flow.weight);
        sum += weight * vec3f(rotate(texel.xy, direction), texel.z - mean_foam);
        continuing {
            break if weights.x + weights.y + weights.z + weights.w <= 0.0;
        }
    }
    return gain * sum * vec3f(vec2f(inverseSqrt(1.0 + u.detail * u.detail)), 1.0);
}

// The layers' correlation, and the share of the variance that mip `level` keeps.
fn fetch_correlation(separation: vec2f, level: f32) -> vec2f {
    let slice = min(level * u.slices_per_level, 7.0);
    let apart = separation - floor(separation + 0.5);
    let steps = sqrt(abs(apart) * (2.0 * 24.0 * 24.0));
    let cell = vec2f(24.0 + select(steps.x, -steps.x, apart.x * apart.y < 0.0), steps.y + 25.0 * floor(slice));
    let pair = textureSampleLevel(steady_table, clamp_sampler, to_st((cell + 0.5) / vec2f(49.0, 200.0)), 0.0);
    let lookup = mix(pair.rb, pair.ga, fract(slice));
    return vec2f(2.0 * lookup.x - 1.0, lookup.y);
}

fn fetch_environment(direction: vec3f, level: f32) -> vec3f {
    let point = direction.xz / dot(abs(direction), vec3f(1.0));
    let folded = (1.0 - abs(point.yx)) * select(vec2f(1.0), vec2f(-1.0), point < vec2f(0.0));
    return textureSampleLevel(environment_map, clamp_sampler, 0.5 + 0.5 * select(point, folded, direction.y < 0.0), level).rgb;
}

fn project_to_shadow(position: vec3f, normal: vec3f) -> vec3f {
    return (u.shadow_from_world * vec4f(position + normal * u.shadow_normal_offset, 1.0)).xyz;
}

fn compare_shadow(coordinates: vec3f, texel_offset: vec2f) -> f32 {
    return textureSampleCompareLevel(shadow_map, shadow_sampler, coordinates.xy + texel_offset * SHADOW_TEXEL, coordinates.z);
}

fn compute_step_fraction(step_index: f32) -> f32 {
    let progress = saturate(step_index / MARCH_STEP_COUNT);
    return progress * (0.25 + 0.75 * progress);
}

// Marches in screen space until the first hit, and bisects it. Returns its colour, and in alpha its confidence.
fn trace_reflection(start: vec3f, direction: vec3f) -> vec4f {
    let pixel_direction = u.pixel_from_world * vec4f(direction, 0.0);
    let alignment = pixel_direction.w;
    let start_distance = u.near / start.z;
    let ray_length = start_distance / max(-2.0 * alignment, 1e-3);
    var span = (pixel_direction.xyz - start * alignment) * (ray_length / (start_distance + alignment * ray_length));
    let exits = abs(select(-0.08 * u.size, 1.08 * u.size, span.xy >= vec2f(0.0)) - start.xy) / max(abs(span.xy), vec2f(1e-6));
    span *= min(min(exits.x, exits.y), 1.0);

    var step_index = 1.0;
    var previous_distance = 1.0 / start.z;
    for (; step_index <= MARCH_STEP_COUNT; step_index += 1.0) {
        let point = start + span * compute_step_fraction(step_index);
        let ray_distance = 1.0 / point.z;
        let penetration = ray_distance - 1.0 / max(fetch_depth(clamp_to_viewport(point.xy)), 1e-20);
        if penetration > 0.0 && penetration < abs(ray_distance - previous_distance) + 0.1 * ray_distance {
            break;
        }
        previous_distance = ray_distance;
    }

    var front = compute_step_fraction(step_index - 1.0);
    var back = compute_step_fraction(step_index + 1.0);
    var middle = compute_step_fraction(step_index);
    var front_gap = 0.0;
    var back_penetration = 0.0;
    for (var index = select(0, BISECTION_COUNT, step_index <= MARCH_STEP_COUNT); index > 0; index--) {
        let point = start + span * middle;
        let penetration = fetch_depth(clamp_to_viewport(point.xy)) - point.z;
        let is_behind = penetration > 0.0;
        back = select(back, middle, is_behind);
        back_penetration = select(back_penetration, penetration, is_behind);
        front = select(middle, front, is_behind);
        front_gap = select(-penetration, front_gap, is_behind);
        middle = 0.5 * (front + back);
    }
    let pixel = start.xy + span.xy * mix(back, front, back_penetration / (back_penetration + front_gap + 1e-30));
    let edge_distances = min(pixel, u.size - pixel) / u.size;
    let confidence = smoothstep(-0.6, -0.2, alignment) * smoothstep(-0.08, 0.02, min(edge_distances.x, edge_distances.y));
    let color = textureLoad(backdrop_color, vec2i(clamp_to_viewport(pixel)), 0).rgb;
    return vec4f(color, select(0.0, confidence, back_penetration > 0.0));
}

fn compute_fresnel(grazing_reflectance: f32, cosine: f32) -> f32 {
    let grazing = 1.0 - cosine;
    let squared = grazing * grazing;
    return mix(u.reflectance, grazing_reflectance, squared * squared * grazing);
}

// GGX with Smith masking, times the cosine of the light.
fn compute_highlight(normal: vec3f, to_eye: vec3f, alpha: f32) -> f32 {
    let n_dot_l = max(dot(normal, u.sun_direction), 0.0);
    let n_dot_v = max(dot(normal, to_eye), 0.0);
    let half_length_squared = max(2.0 + 2.0 * dot(u.sun_direction, to_eye), 1e-6);
    let denominator = 1.0 + min((n_dot_l + n_dot_v) * (n_dot_l + n_dot_v) / half_length_squared, 1.0) * (alpha * alpha - 1.0);
    let visibility = 0.5 / max(mix(2.0 * n_dot_l * n_dot_v, n_dot_l + n_dot_v, alpha), 1e-5);
    return alpha * alpha / (denominator * denominator) * visibility * compute_fresnel(1.0, 0.5 * sqrt(half_length_squared)) * n_dot_l;
}

// The factor on the bed's colour. `tile_offset` leads to where the sunlight entered the water.
fn fetch_caustics(flow: Flow, tile_offset: vec2f, depth: f32, footprint: f32, sun_visibility: f32) -> vec3f {
    let level = floor(log2(footprint * 1.5 * 256.0 + 3.0 * depth + 1.0) + 0.25);
    let first = textureSampleLevel(caustics_map, isotropic_sampler, (flow.first + tile_offset) * 1.5, level).rgb;
    let second = textureSampleLevel(caustics_map, isotropic_sampler, (flow.second + tile_offset) * 1.5, level).rgb;
    let sun = u.sun_color.g * sun_visibility * max(u.sun_direction.y, 0.0);
    let strength = u.caustics * sun / (sun + u.sky_green) * min(depth / 0.08, 1.0) * min(2.0 * u.ripples, 1.0);
    return max(1.0 + (8.0 * mix(first, second, flow.weight) - 1.0) * strength, vec3f(0.0));
}

@fragment
fn surface_fragment(input: Varyings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let eye_distance = distance(u.eye, input.position);
    let to_eye = (u.eye - input.position) / eye_distance;
    let level_normal = normalize(input.normal) * select(-1.0, 1.0, is_front);
    let uv_dx = dpdx(input.uv);
    let uv_dy = dpdy(input.uv);
    let uv_area = uv_dx.x * uv_dy.y - uv_dx.y * uv_dy.x;
    let scaled_u = dpdx(input.position) * uv_dy.y - dpdy(input.position) * uv_dx.y;
    let scaled_v = dpdy(input.position) * uv_dx.x - dpdx(input.position) * uv_dy.x;
    let inverse_lengths = inverseSqrt(vec2f(dot(scaled_u, scaled_u), dot(scaled_v, scaled_v)) + 1e-36) * sign(uv_area);
    let tangents = mat2x3f(scaled_u * inverse_lengths.x, scaled_v * inverse_lengths.y);
    let tiles_per_unit = uv_area * inverse_lengths * u.tiling;

    // Ripples, waves and foam.
    let map = textureSample(flow_map, clamp_sampler, to_st(input.uv));
    let flow = compute_flow(map, input.uv);
    let motion = -flow.current * tiles_per_unit.yx;
    let downhill = level_normal * level_normal.y - vec3f(0.0, 1.0, 0.0);
    let descent = dot(motion, downhill * tangents) * inverseSqrt(dot(motion, motion) + 1e-30);
    let fall = smoothstep(0.25, 0.75, descent) * smoothstep(0.1, 0.7, flow.speed);
    let alignment = smoothstep(0.12, 0.3, flow.speed);
    var separation = flow.second - flow.first;
    if max(fall, alignment) > 0.5 {
        let direction = select(flow.first_direction, flow.second_direction, flow.direction_weight > 0.5);
        separation = rotate_back(separation, direction) * mix(vec2f(u.inverse_stretch, 1.0), FALL_TILING, fall);
    }
    let derivatives = vec4f(uv_dx, uv_dy) * u.tiling;
    let area = abs(uv_area) * u.tiling * u.tiling;
    let squared_lengths = vec2f(dot(derivatives.xy, derivatives.xy), dot(derivatives.zw, derivatives.zw));
    let longest = max(squared_lengths.x, squared_lengths.y);
    let lookup = fetch_correlation(separation, 0.5 * log2(max(max(area, longest * ISOTROPY) * (PATTERN_SIDE * PATTERN_SIDE), 1.0)));
    let gain = inverseSqrt(max(1.0 - 2.0 * flow.weight * (1.0 - flow.weight) * (1.0 - lookup.x), 0.15));
    let pattern = gain * fetch_pattern(flow, derivatives * clamp(area / (longest * ISOTROPY + 1e-30), 0.55, 1.0), alignment, fall);
    let foam_pattern = max(pattern.z + u.mean.b, 0.0);
    let slope_scale = u.ripples * (0.45 + 1.35 * flow.speed);
    let wave = compute_standing_waves(flow) * ((1.0 - smoothstep(0.1, 0.4, sqrt(longest) / WAVELENGTH)) * (1.0 - fall));
    let slope = pattern.xy * slope_scale - wave.yz * min(u.wave_height * tiles_per_unit, vec2f(0.04 * WAVELENGTH));
    let normal_offset = tangents * slope * select(-1.0, 1.0, is_front);
    let normal = normalize(level_normal + normal_offset);
    let alpha = sqrt(min(u.roughness * u.roughness + 2.0 * u.variance * (1.0 - lookup.y) * slope_scale * slope_scale, 1.0));

    // The shore and the refracted bed.
    let level_cosine = abs(dot(level_normal, to_eye));
    var thickness = abs(fetch_thickness(input.pixel.xy, input.pixel.z, eye_distance));
    let shore_depth = saturate(thickness * level_cosine * u.inverse_shore_depth);
    let coverage = min(2.0 * shore_depth, 1.0);
    let source_foam = max(u.foam_amount * map.b * (1.0 + 0.35 * wave.x), 0.78 * min(2.0 * u.foam_amount, 1.0) * fall);
    let foam_coverage = min(source_foam + 0.6 * u.foam_amount * (0.3 + 0.7 * flow.speed) * (1.0 - shore_depth), 1.0);
    let refracted_cosine = sqrt(1.0 - (1.0 - level_cosine * level_cosine) / (REFRACTIVE_INDEX * REFRACTIVE_INDEX));
    let path = min(1.0 / u.extinction, thickness * level_cosine / refracted_cosine);
    let offset = normal_offset * ((level_cosine / REFRACTIVE_INDEX - refracted_cosine) * 4.0 * u.refraction * path);
    let projected = u.pixel_from_world * vec4f(input.position - to_eye * path + offset, 1.0);
    var pixel = clamp(projected.xy / projected.w, 0.5 * input.pixel.xy, 0.5 * (input.pixel.xy + u.size));
    let refracted_thickness = fetch_thickness(pixel, input.pixel.z, eye_distance);
    if refracted_thickness > 0.0 {
        thickness = refracted_thickness;
    } else {
        pixel = input.pixel.xy;
    }
    var bed = textureLoad(backdrop_color, vec2i(pixel), 0).rgb;
    bed *= 1.0 - (1.0 - 0.7 * smoothstep(u.wet_height, 4.0 * u.wet_height, thickness * level_cosine)) * compute_darkening(level_normal);

    // Caustics and absorption.
    let bed_distance = min(thickness, 12.0 / u.extinction);
    let bed_depth = bed_distance * level_cosine;
    let to_bed = offset - to_eye * bed_distance;
    let to_sun = -refract(-u.sun_direction, level_normal, 1.0 / REFRACTIVE_INDEX);
    let to_entry = to_bed + to_sun * (bed_depth / max(dot(to_sun, level_normal), 0.5));
    let bed_visibility = compare_shadow(project_to_shadow(input.position + to_bed, level_normal), vec2f(0.0));
    let tile_depth = (1.0 - fall) * bed_depth * tiles_per_unit.x * coverage;
    bed *= fetch_caustics(flow, to_entry * tangents * tiles_per_unit, tile_depth, sqrt(sqrt(squared_lengths.x * squared_lengths.y)), bed_visibility);
    let clear_share = exp2(-mix(thickness, min(thickness, 0.5 / u.extinction), fall) * u.extinction);
    let aeration = 0.45 * foam_coverage * foam_coverage * (0.6 + 0.8 * min(foam_pattern, 1.0));
    let body = mix(u.deep_color * (1.0 - clear_share), u.foam_color * mix(u.shallow_color, vec3f(1.0), 0.25) * 0.45, aeration);
    let transmittance = clear_share * mix(u.shallow_color, vec3f(1.0), clear_share * clear_share * clear_share) * (1.0 - aeration);

    // The sun, the sky and the reflected scene.
    let shadow = project_to_shadow(input.position, level_normal);
    let visibility = 0.25 * (compare_shadow(shadow, vec2f(-0.8, -0.8)) + compare_shadow(shadow, vec2f(0.8, -0.8))
        + compare_shadow(shadow, vec2f(-0.8, 0.8)) + compare_shadow(shadow, vec2f(0.8, 0.8)));
    let sunlight = u.sun_color * visibility;
    let diffuse = fetch_environment(normal, IRRADIANCE_LEVEL) + sunlight * (max(dot(normal, u.sun_direction) + 0.35, 0.0) / 1.35);
    var mirrored = reflect(-to_eye, normal);
    mirrored -= 2.0 * min(dot(mirrored, level_normal), 0.0) * level_normal;
    let sky = fetch_environment(mirrored, clamp(log2(alpha / 0.003) - 1.5 + 2.0 * alpha, 0.0, IRRADIANCE_LEVEL));
    let scene = trace_reflection(input.pixel.xyz, mix(reflect(-to_eye, level_normal), mirrored, 0.45));
    let reflection = mix(sky, scene.rgb, scene.a * (1.0 - smoothstep(0.25, 0.6, alpha)));
    let fresnel = compute_fresnel(max((1.0 - alpha) * (1.0 - alpha), u.reflectance), max(dot(normal, to_eye), 0.0));
    let water = mix(body * diffuse, reflection, fresnel) + sunlight * compute_highlight(normal, to_eye, alpha);

    let mask = clamp((foam_pattern + 1.2 * foam_coverage - 1.0) * 1.45, 0.0, 5.0 * foam_coverage);
    let foam_opacity = min(mix(0.6 * foam_coverage * foam_coverage, mask * mask, lookup.y), 0.95);
    let color = coverage * mix(water, u.foam_color * diffuse * (0.45 + 0.55 * min(foam_pattern, 1.0)), foam_opacity);
    let bed_weight = mix(vec3f(1.0), transmittance * ((1.0 - fresnel) * (1.0 - foam_opacity)), coverage);
    return vec4f(mix(u.fog_color * (1.0 - bed_weight), color, exp(-u.fog_density * eye_distance)) + bed_weight * bed, 1.0);
}
