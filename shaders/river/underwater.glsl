// The river as a camera under its surface sees it.

// A surface whose normal is within this cosine of the vertical has water on its lower side. Others are sheets.
const float MIN_LEVEL_COSINE = 0.25;
// `clarity` is for a view from above, in which light crosses the water twice.
const float UNDERWATER_PATH_SCALE = 0.3;

// The size of a tile of the ripples, in world units. The surface's own uv is known only above the camera.
const float VOLUME_TILE_SIZE = 3.0;

// The light that enters the surface, as irradiance divided by pi.
vec3 get_downwelling_light(SurfaceInputs surface) {
    FlowmatEnvironment environment = surface.environment;
    vec3 sun = environment.sun_color * max(dot(environment.sun_direction, surface.up), 0.0);
    return sun + get_ambient_light(environment, surface.uses_environment_map, surface.up);
}

// `path_length` of water along `direction`. Its colour is lit, and is brightest towards the surface and the sun.
FlowmatBody compute_medium(FlowmatRiver river, SurfaceInputs surface, vec3 light, vec3 direction, float path_length) {
    FlowmatBody body = flowmat_absorb(river, UNDERWATER_PATH_SCALE * path_length);
    vec3 to_sun = refract_sun(surface.environment.sun_direction, surface.up);
    float forward_scattering = smoothstep(-0.5, 1.0, dot(direction, normalize(to_sun + surface.up)));
    vec3 albedo = mix(river.deep_color * 0.8, mix(river.deep_color, river.shallow_color, 0.1), forward_scattering);
    body.color = albedo * light * (1.0 - exp2(-UNDERWATER_PATH_SCALE * path_length * river.extinction));
    return body;
}

// Where the sunlight that reaches `position`, at `depth`, has entered the water, in tiles.
vec2 find_sun_entry(SurfaceInputs surface, vec3 position, float depth) {
    // In tiles. Every pattern that is looked up repeats within it.
    const float PERIOD = 4.0;
    vec3 to_sun = refract_sun(surface.environment.sun_direction, surface.up);
    vec3 entry = position + to_sun * (depth / max(dot(to_sun, surface.up), 0.5));
    return rotate_to_y_up(entry).xz / VOLUME_TILE_SIZE + mod(rotate_to_y_up(get_view_origin()).xz / VOLUME_TILE_SIZE, PERIOD);
}

// The factor by which shafts of sunlight brighten the medium along a ray of `ray_length`.
float compute_light_shafts(FlowmatRiver river, SurfaceInputs surface, vec3 direction, float ray_length) {
    const int SAMPLE_COUNT = 8;
    const float TILING = 0.75;
    const float LEVEL = 3.0;
    const float GAIN = 0.9;
    float span = min(ray_length, min(1.0 / (UNDERWATER_PATH_SCALE * river.extinction), VOLUME_TILE_SIZE));
    // Interleaved gradient noise (Jimenez) hides the steps.
    float jitter = fract(52.9829189 * fract(dot(get_pixel_position().xy, vec2(0.06711056, 0.00583715))));
    // The shafts are parallel, so any level in the world serves as their entry.
    float origin_height = dot(get_view_origin(), surface.up);
    float sum = 0.0;
    for (int index = 0; index < SAMPLE_COUNT; index++) {
        vec3 position = direction * (span * (index + jitter) / SAMPLE_COUNT);
        vec2 tiles = find_sun_entry(surface, position, -dot(position, surface.up) - origin_height);
        sum += textureLod(embedded_texture, tiles * TILING, LEVEL).g;
    }
    return max(1.0 + GAIN * river.caustics * get_sun_share(surface, 1.0) * (CAUSTICS_SCALE * sum / SAMPLE_COUNT - 1.0), 0.0);
}

// The medium between the camera and `position`.
FlowmatBody compute_medium_from_eye(FlowmatRiver river, SurfaceInputs surface, vec3 light, vec3 position) {
    float ray_length = length(position);
    FlowmatBody medium = compute_medium(river, surface, light, position / ray_length, ray_length);
    if (VIEW_HAS(VIEW_HIGH_QUALITY) && RIVER_HAS(FLOWMAT_CAUSTICS)) {
        medium.color *= compute_light_shafts(river, surface, position / ray_length, ray_length);
    }
    return medium;
}

// The light that arrives at the surface from the air along `direction`. `normal` points into the water.
vec3 get_light_from_above(SurfaceInputs surface, vec3 normal, vec3 direction) {
    const float SUN_SHARPNESS = 400.0;
    const float SUN_GAIN = 12.0;
    const float EDGE_FADE_WIDTH = 0.1;
    const float MAX_DISTANCE = 1e3;
    FlowmatEnvironment environment = surface.environment;
    vec3 color = get_sky_radiance(environment, surface.uses_environment_map, direction, surface.properties.roughness);
    if (HAS_BACKDROP) {
        // The scene is taken to be as far along the refracted ray as it is along the straight one.
        float scene_distance = min(abs(fetch_backdrop_thickness(get_current_pixel())), MAX_DISTANCE);
        vec4 projected = project_to_pixel(surface.position + direction * scene_distance);
        vec2 pixel = projected.xy / max(projected.w, 1e-9);
        ivec2 texel = clamp_to_viewport(pixel);
        bool is_in_air = dot(fetch_backdrop_position(texel) - surface.position, surface.frame.normal) < 0.0;
        float weight = is_in_air ? smoothstep(0.0, EDGE_FADE_WIDTH, compute_edge_distance(pixel)) : 0.0;
        color = mix(color, fetch_backdrop_color(texel), weight);
    }
    float sun_visibility = get_sun_visibility(surface.position, -normal, get_current_pixel(), false);
    return color + environment.sun_color * (SUN_GAIN * sun_visibility * exp2(SUN_SHARPNESS * (dot(direction, environment.sun_direction) - 1.0)));
}

// Replaces the surface with its underside: the air inside Snell's window, and the mirrored bed outside it.
void evaluate_underside(FlowmatRiver river, inout SurfaceInputs surface) {
    // Foam passes this much of the light above it.
    const float FOAM_TRANSLUCENCY = 0.45;
    FlowmatSurface properties = surface.properties;
    vec3 to_eye = surface.frame.to_eye;
    vec3 normal = flowmat_surface_normal(properties, surface.frame);
    vec3 light = get_downwelling_light(surface);

    // The ray is zero beyond the critical angle, which makes the reflection total.
    vec3 refracted = refract(-to_eye, normal, FLOWMAT_REFRACTIVE_INDEX);
    float fresnel = flowmat_fresnel_schlick(properties.reflectance, max(-dot(refracted, normal), 0.0));
    vec3 above = get_light_from_above(surface, normal, fresnel < 1.0 ? refracted : surface.up);

    vec3 mirrored = reflect(-to_eye, normal);
    mirrored -= 2.0 * min(dot(mirrored, surface.frame.normal), 0.0) * surface.frame.normal;
    vec3 below = compute_medium(river, surface, light, mirrored, 1e9).color;
    if (HAS_BACKDROP && VIEW_HAS(VIEW_MEDIUM_QUALITY) && RIVER_HAS(FLOWMAT_SCENE_REFLECTION)) {
        // Every ray ends on the bed, so whatever hides its end is a better guess than open water.
        const float RELATIVE_THICKNESS = 1e3;
        float hit_distance;
        vec4 bed = trace_backdrop(mirrored, RELATIVE_THICKNESS, hit_distance);
        FlowmatBody medium = compute_medium(river, surface, light, mirrored, hit_distance);
        below = mix(below, medium.color + medium.transmittance * bed.rgb, bed.a);
    }
    vec3 foam = properties.overlay_color * light * (FOAM_TRANSLUCENCY * properties.overlay_ambient);
    vec3 color = mix(mix(above, below, fresnel), foam, properties.overlay_opacity) + properties.emission;

    FlowmatBody medium = compute_medium_from_eye(river, surface, light, -to_eye * compute_eye_distance(surface.position));
    surface.properties.emission = medium.color + medium.transmittance * color;
    surface.properties.transmittance = STAGE == STAGE_LAYER ? medium.transmittance * ((1.0 - fresnel) * (1.0 - properties.overlay_opacity)) : vec3(0.0);
    surface.properties.base_color = vec3(0.0);
    surface.properties.specular = surface.properties.overlay_opacity = surface.extinction = 0.0;
    surface.coverage = 1.0;
}

// The point of the surface above the camera fills the viewport. Sets the surface to the water before the scene.
void evaluate_volume(FlowmatRiver river, inout SurfaceInputs surface, float mapped_depth) {
    const float DRIFT_PER_CYCLE = 0.02;
    vec3 up = surface.up;
    float eye_depth = dot(surface.position, up);
    vec3 bed = fetch_backdrop_position(get_current_pixel());
    vec3 color = fetch_backdrop_color(get_current_pixel());
    float bed_depth = max(eye_depth - dot(bed, up), 0.0);

    if (RIVER_HAS(FLOWMAT_CAUSTICS)) {
        vec2 tiles = find_sun_entry(surface, bed, bed_depth);
        vec4 derivatives = FLOWMAT_DERIVATIVES(tiles);
        float footprint = sqrt(length(derivatives.xy) * length(derivatives.zw));
        // Two copies circle in opposite directions, twice a cycle, so that they repeat when the ripples do.
        float angle = 4.0 * 3.14159265 * surface.time.phase.x;
        vec2 drift = DRIFT_PER_CYCLE * vec2(cos(angle), sin(angle)) * min(abs(river.flow.reach.x * river.flow.main_tiling.x), 1.0);
        float sun_visibility = get_sun_visibility(bed, up, get_current_pixel(), false);
        color *= compute_caustics(river, surface, tiles + drift, tiles.yx + drift.yx * vec2(-1.0, 1.0), 0.4, bed_depth / VOLUME_TILE_SIZE, footprint, sun_visibility);
    }

    // The sunlight has crossed `bed_depth` of water on its way to the bed.
    FlowmatBody medium = compute_medium_from_eye(river, surface, get_downwelling_light(surface), bed);
    surface.backdrop_color = color * flowmat_absorb(river, UNDERWATER_PATH_SCALE * 0.5 * min(bed_depth, 1e3)).transmittance;
    surface.properties.emission = medium.color;
    surface.properties.transmittance = medium.transmittance;
    surface.properties.base_color = vec3(0.0);
    surface.properties.specular = 0.0;

    // A steep sheet has no water under it, and below the mapped depth the camera is under the bed.
    bool is_level = abs(dot(surface.vertex_normal, up)) >= MIN_LEVEL_COSINE * length(surface.vertex_normal) || !HAS_NORMALS;
    surface.coverage = is_level && eye_depth < 1.5 * mapped_depth ? 1.0 : 0.0;
    surface.position = vec3(0.0);
}
