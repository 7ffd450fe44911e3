// Looks up the light that a view gives a position: the sky, the sun's shadow, point lights and reflections.
#include "../compute/environment/layout.glsl"
#include "../flowmat/environment_map.glsl"

// Implemented by a pass with a fragment stage.
ivec2 get_current_pixel();
vec4 get_fragment_coordinates();
vec2 get_quad_signs();
float find_quad_minimum(float value);
float sum_over_quad(float value);

vec3 sample_environment_map(vec3 direction, float level) {
    vec2 st = flowmat_octahedral_st(rotate_to_y_up(direction));
    return view.lighting.sky_scale * textureLod(environment_map, st, level).rgb;
}

// The radiance from `direction`, blurred for GGX alpha `alpha`.
vec3 get_sky_radiance(FlowmatEnvironment environment, bool uses_map, vec3 direction, float alpha) {
    if (VIEW_HAS(VIEW_ENVIRONMENT_MAP) && uses_map) return sample_environment_map(direction, flowmat_sharpen_level(select_environment_level(alpha)));
    return flowmat_blurred_sky(environment, dot(direction, get_up()), alpha);
}

// The irradiance from the sky and the ambient light, divided by pi.
vec3 get_ambient_light(FlowmatEnvironment environment, bool uses_map, vec3 normal) {
    vec3 sky = VIEW_HAS(VIEW_ENVIRONMENT_MAP) && uses_map
        ? sample_environment_map(normal, float(ENVIRONMENT_LEVEL_COUNT - 1u))
        : flowmat_sky_irradiance(environment, dot(normal, get_up()));
    return sky + view.lighting.ambient_color;
}

// Which of the four texels around `corner` are lit, in the order of textureGather.
vec4 compare_shadow_texels(vec2 corner, float depth) {
    vec4 occluder_depths = textureGather(shadow_map, corner / vec2(textureSize(shadow_map, 0)));
    return step(depth, occluder_depths * view.lighting.shadow_depth_sign);
}

// A box of three texels, from four gathers around `corner`. `high` is the position between the middle texels.
// Each pixel of a quad starts at another gather, and if all those texels agree there is no penumbra to filter.
float filter_wide_shadow(vec2 corner, vec2 high, float depth) {
    vec2 side = get_quad_signs();
    float sum = 0.0;
    float remaining_count = 4.0;
    do {
        vec4 is_lit = compare_shadow_texels(corner + side, depth);
        vec2 lower_weights = min(2.0 + side - high, 1.0);
        vec2 upper_weights = min(high + 1.0 - side, 1.0);
        sum += dot(is_lit.wz * lower_weights.y + is_lit.xy * upper_weights.y, vec2(lower_weights.x, upper_weights.x));
        side = vec2(side.y, -side.x);
        remaining_count -= 1.0;
        float lit_count = sum_over_quad(dot(is_lit, vec4(1.0)));
        if (remaining_count == 3.0 && abs(lit_count - 8.0) == 8.0) {
            sum = 9.0 * is_lit.x;
            remaining_count = 0.0;
        }
    } while (remaining_count > 0.0);
    return sum / 9.0;
}

// Returns the texture coordinates of `position` in the shadow map, and the depth to compare. Nothing is known outside
// the map, nor beyond its far plane, so there the depth is one that no occluder precedes.
vec3 project_to_shadow_map(vec3 position, vec3 normal) {
    vec4 homogeneous = view.lighting.shadow_from_position * vec4(position + normal * view.lighting.shadow_normal_offset, 1.0);
    vec3 coordinates = homogeneous.xyz / homogeneous.w;
    bool is_outside = max(abs(coordinates.x - 0.5), abs(coordinates.y - 0.5)) > 0.5;
    return vec3(coordinates.xy, is_outside ? -1.0 : min(coordinates.z, max(view.lighting.shadow_depth_sign, 0.0)));
}

// Percentage-closer filtering over a box of one texel, or with `is_wide` three. All pixels of a quad must call it.
float filter_shadow_map(vec3 coordinates, bool is_wide) {
    vec2 texel = coordinates.xy * vec2(textureSize(shadow_map, 0)) + 0.5;
    vec2 corner = floor(texel);
    vec2 high = texel - corner;
    vec2 low = 1.0 - high;
    if (is_wide) return filter_wide_shadow(corner, high, coordinates.z);
    return dot(compare_shadow_texels(corner, coordinates.z), vec4(low.x, high.x, high.x, low.x) * vec4(high.yy, low.yy));
}

// The fraction of the sun that reaches `position`, which lies at `pixel`.
float get_sun_visibility(vec3 position, vec3 normal, ivec2 pixel, bool is_wide) {
    if (VIEW_HAS(VIEW_SHADOW_MASK)) return fetch_screen_texel(shadow_mask, pixel).r;
    return VIEW_HAS(VIEW_SHADOW_MAP) ? filter_shadow_map(project_to_shadow_map(position, normal), is_wide) : 1.0;
}

// The same from one texel, for where an edge does not show.
float get_unfiltered_sun_visibility(vec3 position, vec3 normal, ivec2 pixel) {
    if (!VIEW_HAS(VIEW_SHADOW_MAP)) return get_sun_visibility(position, normal, pixel, false);
    vec3 coordinates = project_to_shadow_map(position, normal);
    return step(coordinates.z, textureLod(shadow_map, coordinates.xy, 0.0).r * view.lighting.shadow_depth_sign);
}

void add_point_lights(inout FlowmatLightSum sum, FlowmatSurface surface, vec3 position, vec3 normal, vec3 to_eye) {
    for (uint index = 0u; index < view.lighting.point_light_count; index++) {
        vec4 light = view.lighting.point_light_positions[index];
        vec3 to_light = light.xyz - position;
        float distance_squared = dot(to_light, to_light);
        vec3 color = view.lighting.point_light_colors[index].rgb * flowmat_point_attenuation(distance_squared, light.w);
        flowmat_add_light(sum, surface, normal, to_eye, to_light * inversesqrt(distance_squared + 1e-12), color);
    }
}

// The host's planar reflection along `direction`, and in alpha its weight. It fades away from its plane.
vec4 sample_planar_reflection(vec3 position, vec3 geometric_normal, vec3 direction) {
    // The distance to what is reflected is unknown, and is taken as this fraction of the distance to the eye.
    const float RELATIVE_DISTANCE = 0.2;
    float eye_distance = compute_eye_distance(position);
    vec4 plane = view.lighting.reflection_plane;
    float plane_distance = abs(dot(plane, vec4(position, 1.0)));
    float weight = smoothstep(0.9, 0.97, dot(plane.xyz, geometric_normal));
    weight *= 1.0 - smoothstep(0.02, 0.06, plane_distance / (eye_distance + 1.0));

    vec4 homogeneous = view.lighting.reflection_from_position * vec4(position + direction * (RELATIVE_DISTANCE * eye_distance), 1.0);
    vec4 texel = textureLod(planar_reflection, homogeneous.xy / max(homogeneous.w, 1e-9), 0.0);
    return vec4(decode_attachment_color(texel.rgb), weight * clamp(texel.a, 0.0, 1.0));
}

// The fraction of a ray that the march has covered at `progress`. The steps lengthen, since contact matters most.
float get_step_fraction(float progress) {
    return progress * (0.25 + 0.75 * progress);
}

// A ray in pixel space, where x, y and depth are all linear along it.
struct ScreenRay {
    vec3 start;
    vec3 span;
    float depth_sign; // 1 if depth increases with distance, and otherwise -1
};

// Returns the scene's depth at `fraction` of `ray`. `penetration` is how far the ray lies behind it, in depth.
float fetch_scene_depth(ScreenRay ray, float fraction, out float penetration) {
    vec3 point = ray.start + ray.span * fraction;
    float depth = fetch_screen_texel(backdrop_depth, clamp_to_viewport(point.xy)).r;
    penetration = ray.depth_sign * (point.z - depth);
    return depth;
}

// Returns the first of `step_count` steps at which `ray` is just behind the scene, or a greater number. A surface is
// `thickness.x + thickness.y * fraction` thick, in depth. The rays of a quad are nearly the same, so each of its
// pixels tests every fourth step.
float find_hit_step(ScreenRay ray, int step_count, vec2 thickness) {
    float first_step = dot(get_quad_signs(), vec2(-0.5, -1.0)) + 2.5;
    float hit_step = step_count + 1.0;
    for (int round_index = step_count / 4 - 1; round_index >= 0; round_index--) {
        float step_index = first_step + 4.0 * round_index;
        float fraction = get_step_fraction(step_index / step_count);
        float step_length = fraction - get_step_fraction((step_index - 1.0) / step_count);
        float penetration;
        float depth = fetch_scene_depth(ray, fraction, penetration);
        float max_penetration = thickness.x + thickness.y * fraction + abs(ray.span.z) * step_length;
        // The far plane holds no surface.
        if (penetration > 0.0 && penetration < max_penetration && depth > 0.0 && depth < 1.0) hit_step = step_index;
    }
    return find_quad_minimum(hit_step);
}

// Returns the fraction of `ray` at which it enters the scene near the step at `progress`, or -1 if it does not.
float refine_hit(ScreenRay ray, float progress, float step_size, int bisection_count) {
    float front = get_step_fraction(clamp(progress - step_size, 0.0, 1.0));
    float back = get_step_fraction(clamp(progress + step_size, 0.0, 1.0));
    float middle = get_step_fraction(progress);
    float front_penetration = 0.0;
    float back_penetration = 0.0;
    for (int index = bisection_count; index > 0; index--) {
        float penetration;
        fetch_scene_depth(ray, middle, penetration);
        bool is_behind = penetration > 0.0;
        back = is_behind ? middle : back;
        back_penetration = is_behind ? penetration : back_penetration;
        front = is_behind ? front : middle;
        front_penetration = is_behind ? front_penetration : penetration;
        middle = 0.5 * (front + back);
    }
    // A last secant step removes the banding.
    return back_penetration > 0.0 ? mix(back, front, back_penetration / (back_penetration - front_penetration)) : -1.0;
}

// Marches a ray from the current fragment through the backdrop's depth. Returns the colour that it hits, and in
// alpha a confidence that falls smoothly to zero wherever the screen cannot tell. `hit_distance` is the length of the
// ray up to the hit. Surfaces are taken to be `relative_thickness` of their view distance thick.
// All pixels of a quad must call it.
vec4 trace_backdrop(vec3 direction, float relative_thickness, out float hit_distance) {
    const float RELATIVE_RAY_LENGTH = 1000.0;
    // Rays continue this far beyond the viewport, over its outermost pixels, while they fade out.
    const float EDGE_MARGIN = 0.08;
    int step_count = VIEW_HAS(VIEW_HIGH_QUALITY) ? 8 : 4;
    int bisection_count = VIEW_HAS(VIEW_HIGH_QUALITY) ? 4 : 3;

    // The view distance is numerator / inverse_w. Only the first varies in an orthographic view, and only the
    // second in a perspective one.
    vec3 start = get_fragment_coordinates().xyz;
    float inverse_w = get_fragment_coordinates().w;
    float numerator = dot(view.camera.distance_numerator, vec4(start, 1.0));
    vec4 pixel_direction = mat3x4(view.camera.pixel_from_position) * direction;
    float alignment = dot(view.camera.forward, direction);
    // A ray towards the camera ends halfway to it.
    float length_over_w = abs(numerator) / max(-2.0 * alignment, 1.0 / RELATIVE_RAY_LENGTH);
    float start_over_end_w = 1.0 / (1.0 + pixel_direction.w * length_over_w);
    vec3 span = pixel_direction.xyz - start * pixel_direction.w;
    vec4 bounds = view.camera.pixel_bounds;
    vec2 size = bounds.zw - bounds.xy;
    vec2 room = (0.5 + EDGE_MARGIN) * size + (bounds.xy + 0.5 * size - start.xy) * sign(span.xy);
    vec2 exits = room / max(abs(span.xy), 1e-6);
    float span_scale = min(min(exits.x, exits.y), length_over_w * start_over_end_w);

    float depth_slope = view.camera.distance_numerator.z * inverse_w - view.camera.distance_denominator.z * numerator;
    ScreenRay ray = ScreenRay(start, span * span_scale, depth_slope < 0.0 ? -1.0 : 1.0);
    float thickness = relative_thickness * abs(numerator * inverse_w / depth_slope);
    // The relative change of inverse_w over the ray.
    float w_change = -pixel_direction.w * span_scale;
    float hit_step = find_hit_step(ray, step_count, thickness * vec2(1.0, w_change));
    // A count of 0 spares even a driver that executes both sides of a branch.
    float fraction = refine_hit(ray, hit_step / step_count, 1.0 / step_count, hit_step <= step_count ? bisection_count : 0);
    hit_distance = 0.0;
    if (fraction < 0.0) return vec4(0.0);

    vec2 pixel = start.xy + ray.span.xy * fraction;
    hit_distance = fraction * span_scale / (inverse_w * (1.0 + w_change * fraction));
    // The screen does not show the sides that a ray towards the camera would hit.
    float confidence = smoothstep(-0.6, -0.2, alignment);
    confidence *= smoothstep(-EDGE_MARGIN, 0.02, compute_edge_distance(pixel));
    return vec4(fetch_backdrop_color(clamp_to_viewport(pixel)), confidence);
}
