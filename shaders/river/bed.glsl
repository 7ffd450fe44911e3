// What the river does to the scene behind it: refraction, caustics and wet banks.

// The fraction of its colour that wet ground loses.
const float WET_DARKENING = 0.45;
// Repeats of the caustics for each tile of the ripples.
const float CAUSTICS_TILING = 1.5;
// Their texture holds an eighth of the light's ratio to its mean.
const float CAUSTICS_SCALE = 8.0;
#define CAUSTICS_SIDE 256u

// The darkening of wet ground under a surface with this `n_dot_up`. The mapped depth is negative above the water.
float get_darkening(FlowmatRiver river, float n_dot_up, float mapped_depth) {
    // A steep sheet does not cover the ground behind it.
    float darkening = WET_DARKENING * smoothstep(0.7, 0.9, n_dot_up);
    return RIVER_HAS(FLOWMAT_DEPTH_MAP) ? darkening * smoothstep(-river.wet_height, 0.0, mapped_depth) : darkening;
}

// The direction towards the sun under a surface with this upward normal.
vec3 refract_sun(vec3 sun_direction, vec3 normal) {
    return -refract(-sun_direction, normal, 1.0 / FLOWMAT_REFRACTIVE_INDEX);
}

// The sun's share of the light on level ground, which is all that ripples can focus.
float get_sun_share(SurfaceInputs surface, float sun_visibility) {
    FlowmatEnvironment environment = surface.environment;
    float sun = environment.sun_color.g * sun_visibility * max(dot(environment.sun_direction, surface.up), 0.0);
    return sun / (sun + environment.sky_color.g + view.lighting.ambient_color.g + 1e-6);
}

// The factor on the bed's colour. `first` and `second` are the layers' coordinates where the sunlight entered the
// water, and `depth` and `footprint` the bed's depth and a pixel's size, all in tiles of the ripples.
vec3 compute_caustics(FlowmatRiver river, SurfaceInputs surface, vec2 first, vec2 second, float weight, float depth,
                      float footprint, float sun_visibility) {
    const float FOCAL_DEPTH = 0.08;
    // A whole level halves the cost of filtering, and the steps between levels are lost in the pattern.
    float level = floor(log2(footprint * CAUSTICS_TILING * CAUSTICS_SIDE + 3.0 * depth + 1.0) + 0.25);
    vec3 first_light = textureLod(embedded_texture, first * CAUSTICS_TILING, level).rgb;
    vec3 second_light = textureLod(embedded_texture, second * CAUSTICS_TILING, level).rgb;
    float focus = clamp(depth / FOCAL_DEPTH, 0.0, 1.0) * clamp(2.0 * abs(river.ripples), 0.0, 1.0);
    float strength = river.caustics * get_sun_share(surface, sun_visibility) * focus;
    return max((1.0 - strength) + (CAUSTICS_SCALE * strength) * mix(first_light, second_light, weight), 0.0);
}

// Sets the background to the refracted scene and the coverage to the shore's, and returns the water in between.
FlowmatBody compute_body_over_backdrop(FlowmatRiver river, inout FlowmatRipple ripple, FlowmatLayers layers,
                                       inout SurfaceInputs surface, float mapped_depth) {
    // At normal incidence Snell's law turns a ray by a quarter of the slope, so `refraction` 0.25 is physical.
    const float DEVIATION_SCALE = 4.0;
    FlowmatFrame frame = surface.frame;
    float n_dot_v = abs(dot(frame.normal, frame.to_eye));
    // A negative thickness is a multisampled edge of an object in front of the water.
    float thickness = abs(fetch_backdrop_path(get_current_pixel(), surface.eye_distance));
    surface.coverage = flowmat_apply_shore(river, ripple, min(thickness * n_dot_v, mapped_depth));

    // The level surface's own refraction is left out, since it would ask for parts of the bed that the screen lacks.
    // To first order in the slope, Snell's law turns the ray against the normal's offset.
    float refracted_cosine = flowmat_refracted_cosine(n_dot_v);
    float deviation = n_dot_v / FLOWMAT_REFRACTIVE_INDEX - refracted_cosine;
    float path = min(1.0 / river.extinction, thickness * n_dot_v / refracted_cosine);
    vec2 tangent_offset = ripple.slope * (deviation * DEVIATION_SCALE * river.refraction * path);
    vec3 offset = tangent_offset.x * frame.along_u + tangent_offset.y * frame.along_v;
    // In perspective, an offset at the end of the path looks smaller than on the surface.
    float foreshortening = surface.eye_distance / (surface.eye_distance + path * view.camera.eye.w);
    vec2 shift = (tangent_offset.x * surface.pixels_per_unit.xy + tangent_offset.y * surface.pixels_per_unit.zw) * foreshortening;
    // The shift shrinks towards the viewport's edge, so that no ray leaves it.
    vec4 margins = 0.5 * (view.camera.pixel_bounds - get_pixel_position().xyxy);
    shift = min(max(shift, margins.xy), margins.zw);

    ivec2 pixel = ivec2(get_pixel_position().xy + shift);
    float refracted_thickness = fetch_backdrop_path(pixel, surface.eye_distance);
    // Where the refracted ray would hit an object in front of the water, it is not refracted.
    if (refracted_thickness > 0.0) thickness = refracted_thickness;
    else pixel = get_current_pixel();
    surface.backdrop_color = fetch_backdrop_color(pixel);

    float level_weight = 1.0 - ripple.fall;
    if (RIVER_HAS(FLOWMAT_WET_BANKS)) {
        // It continues the bank's darkening, and gives way to absorption with depth.
        float shallowness = 1.0 - 0.7 * smoothstep(river.wet_height, 4.0 * river.wet_height, thickness * n_dot_v);
        surface.backdrop_color *= 1.0 - shallowness * get_darkening(river, dot(frame.normal, surface.up), mapped_depth);
    }
    if (RIVER_HAS(FLOWMAT_CAUSTICS)) {
        // Beyond this optical depth the bed is invisible, and may be the sky.
        const float MAX_OPTICAL_DEPTH = 12.0;
        float bed_distance = min(thickness, MAX_OPTICAL_DEPTH / river.extinction);
        float depth = bed_distance * n_dot_v;
        vec3 to_bed = offset - frame.to_eye * bed_distance;
        // Along the surface, the refracted sunlight runs in the sun's direction.
        vec3 to_sun = surface.environment.sun_direction;
        float n_dot_l = dot(to_sun, frame.normal);
        float sun_path = depth / (FLOWMAT_REFRACTIVE_INDEX * flowmat_refracted_cosine(n_dot_l));
        vec3 to_entry = to_sun * sun_path - frame.to_eye * bed_distance + frame.normal * (depth - sun_path * n_dot_l);
        vec2 entry_offset = tangent_offset + vec2(dot(to_entry, frame.along_u), dot(to_entry, frame.along_v));
        vec2 tile_offset = entry_offset * (surface.uv_per_unit * river.flow.main_tiling);
        vec4 derivatives = flowmat_compute_tile_derivatives(river.flow, layers);
        float footprint = sqrt(sqrt(dot(derivatives.xy, derivatives.xy) * dot(derivatives.zw, derivatives.zw)));
        float sun_visibility = get_unfiltered_sun_visibility(surface.position + to_bed, frame.normal, pixel);
        float tile_depth = level_weight * depth * surface.uv_per_unit.x * abs(river.flow.main_tiling.x);
        surface.backdrop_color *= compute_caustics(river, surface, layers.first + tile_offset, layers.second + tile_offset,
                                                   layers.weight, tile_depth * surface.coverage, footprint, sun_visibility);
    }
    return flowmat_river_body(river, ripple, thickness);
}

// The mesh is drawn river.wet_height above the water. Sets the coverage to the darkening of the scene just behind it.
void evaluate_wet_bank(FlowmatRiver river, inout SurfaceInputs surface, float mapped_depth) {
    const float MAX_RELATIVE_DEPTH = 2.5;
    // Most pixels lie over open water, and need neither derivatives nor a pattern.
    vec3 normal = surface.vertex_normal * inversesqrt(1e-36 + dot(surface.vertex_normal, surface.vertex_normal));
    float eye_height = dot(normal, view.camera.eye.xyz - surface.position * view.camera.eye.w);
    // 0 at the top of the band, and 1 at the water. In perspective, the path is a fraction of the eye's distance.
    float relative_depth = fetch_backdrop_path(get_current_pixel(), 1.0) * abs(eye_height) / river.wet_height;
    surface.coverage = 0.0;
    if (relative_depth >= MAX_RELATIVE_DEPTH) return;

    vec2 tiles = surface.uv * river.flow.main_tiling;
    float margin = 0.2 + 0.2 * flowmat_smooth_wave(0.9 * tiles.x + 0.4 * flowmat_smooth_wave(1.1 * tiles.y).x).x;
    float wetness = smoothstep(0.0, 0.45, relative_depth - margin) * (1.0 - smoothstep(1.5, MAX_RELATIVE_DEPTH, relative_depth));
    surface.coverage = wetness * get_darkening(river, sign(eye_height) * dot(normal, surface.up), mapped_depth);
}
