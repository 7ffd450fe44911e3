// Grass, soil, gravel and rock, selected by slope and by the distance from water.
struct Terrain {
    vec3 grass_color;
    float rock_slope;
    vec3 dry_grass_color;
    float inverse_detail_size;
    vec3 soil_color;
    float moss;
    vec3 gravel_color;
    float wetness;
    vec3 rock_color;
    float bump;
};

#define MATERIAL_PARAMETERS Terrain
#define MATERIAL_LIT
#include "../passes/contract.glsl"

// Bits of OPTIONS: the slots that have a texture.
#define TERRAIN_HAS_SHAPE 1u
#define TERRAIN_HAS_LANDFORM 2u
#define TERRAIN_HAS_GROUND_DETAIL 4u
#define TERRAIN_HAS_ROCK_DETAIL 8u

MATERIAL_TEXTURE(0) shape_texture;
MATERIAL_TEXTURE(1) landform_texture;
MATERIAL_TEXTURE(2) ground_detail_texture;
MATERIAL_TEXTURE(3) rock_detail_texture;

// The slope that the extreme codes of a detail texture stand for.
const float MAX_DETAIL_SLOPE = 2.0;

// The terrain at one pixel. Vectors are in a space whose Y is up, and distances from water in beach widths.
struct Landform {
    vec3 normal;
    float slope;
    float freeboard;      // above the nearest water surface
    float shore_distance; // negative in the water
    float prominence;     // above 1 on a boulder
    float concavity;      // positive in hollows, with unit variance
    float sky_visibility;
    bool is_skirt;
};

// A sample of the rock texture.
struct Detail {
    vec3 gradient;
    float tone;  // around 0
    float noise; // with unit variance
};

// One ground cover, or a mix of them.
struct Layer {
    vec3 color;
    vec3 gradient;
};

// Inverts encode_distance in src/terrain/preview/landform.rs.
float decode_distance(float code) {
    float compressed = 2.0 * code - 1.0;
    return compressed / max(1.0 - abs(compressed), 0.004);
}

// Unlike smoothstep, `end` may be the lower edge.
float ramp(float start, float end, float value) {
    return smoothstep(0.0, 1.0, (value - start) / (end - start));
}

Landform fetch_landform(SurfaceInputs surface, mat3 world_from_local) {
    Landform landform = Landform(normalize(surface.vertex_normal) * world_from_local, 0.0, 250.0, 250.0, 0.0, 0.0, 1.0, false);
    if (FLOWMAT_HAS(OPTIONS, TERRAIN_HAS_SHAPE)) {
        vec4 shape = flowmat_fetch(shape_texture, surface.uv);
        vec2 tilt = 2.0 * shape.gb - 1.0;
        // The map's X axis runs along u, however the terrain is rotated.
        vec2 heading = normalize((surface.frame.along_u * world_from_local).xz + vec2(1e-6, 0.0));
        tilt = tilt.x * heading + tilt.y * vec2(-heading.y, heading.x);
        landform.is_skirt = abs(landform.normal.y) < 1e-4;
        if (!landform.is_skirt) landform.normal = normalize(vec3(tilt.x, sqrt(max(1.0 - dot(tilt, tilt), 0.01)), tilt.y));
        landform.freeboard = decode_distance(shape.a);
    }
    if (FLOWMAT_HAS(OPTIONS, TERRAIN_HAS_LANDFORM)) {
        vec4 features = flowmat_fetch(landform_texture, surface.uv);
        landform.prominence = 2.0 * features.r;
        landform.concavity = 5.0 * features.g - 2.5;
        landform.sky_visibility = landform.is_skirt ? 1.0 : features.b;
        landform.shore_distance = decode_distance(features.a);
    }
    landform.slope = length(landform.normal.xz) / max(landform.normal.y, 0.05);
    return landform;
}

// Both detail textures hold a slope in red and green and a tone in blue. All four channels are returned around 0.
vec4 fetch_detail(sampler2D image, uint option, vec2 uv) {
    if (!FLOWMAT_HAS(OPTIONS, option)) return vec4(0.0);
    return (flowmat_fetch(image, uv) - 0.5) * vec4(vec2(2.0 * MAX_DETAIL_SLOPE), 1.0, 1.0);
}

// Triplanar projection. `weights` has unit length, which keeps the contrast where planes overlap.
Detail fetch_rock_detail(vec3 position, vec3 weights) {
    vec4 along_x = weights.x * fetch_detail(rock_detail_texture, TERRAIN_HAS_ROCK_DETAIL, position.zy + 0.37);
    vec4 along_y = weights.y * fetch_detail(rock_detail_texture, TERRAIN_HAS_ROCK_DETAIL, position.xz + 0.71);
    vec4 along_z = weights.z * fetch_detail(rock_detail_texture, TERRAIN_HAS_ROCK_DETAIL, position.xy);
    vec4 sum = along_x + along_y + along_z;
    vec3 gradient = vec3(along_y.r + along_z.r, along_x.g + along_z.g, along_x.r + along_y.g);
    return Detail(gradient, sum.b, 8.0 * sum.a);
}

Layer mix_layers(Layer lower, Layer upper, float coverage) {
    return Layer(mix(lower.color, upper.color, coverage), mix(lower.gradient, upper.gradient, coverage));
}

// Darkens or brightens `color` by `tone`, and makes it warmer or cooler by `warmth`.
vec3 vary_color(vec3 color, float tone, float warmth) {
    return color * exp2(tone + warmth * vec3(1.0, 0.0, -1.3));
}

void displace_vertex(inout VertexInputs vertex) {}

void evaluate_material(inout SurfaceInputs surface) {
    // The sizes of the other layers relative to the gravel's. No ratio is whole, so no repeat shows.
    const float FINE_ROCK_SCALE = 0.77;
    const float COARSE_ROCK_SCALE = 0.131;
    const mat2 COARSE_GROUND_TRANSFORM = mat2(0.8, 0.6, -0.6, 0.8) * 0.37;
    const vec2 REGIONAL_TILING = vec2(1.3);

    Terrain terrain = material.parameters;
    vec3 side = normalize(cross(surface.up, abs(surface.up.z) < 0.9 ? vec3(0.0, 0.0, 1.0) : vec3(0.0, -1.0, 0.0)));
    mat3 world_from_local = mat3(side, surface.up, cross(side, surface.up));
    Landform landform = fetch_landform(surface, world_from_local);
#ifdef PASS_WITHOUT_VIEW
    vec3 position = vec3(surface.uv.x, 0.0, surface.uv.y);
#else
    vec3 position = (surface.position + get_view_origin()) * world_from_local * terrain.inverse_detail_size;
#endif

    vec3 weights = landform.normal * landform.normal;
    weights = normalize(weights * weights * weights);
    Detail fine = fetch_rock_detail(FINE_ROCK_SCALE * position, weights);
    Detail coarse = fetch_rock_detail(COARSE_ROCK_SCALE * position, weights);
    vec4 ground = fetch_detail(ground_detail_texture, TERRAIN_HAS_GROUND_DETAIL, position.xz);
    vec4 coarse_ground = fetch_detail(ground_detail_texture, TERRAIN_HAS_GROUND_DETAIL, COARSE_GROUND_TRANSFORM * position.xz);
    // It spans the terrain, so that one of any size has patches when the detail is too far away to resolve.
    // It fades on cliffs, where it would be stretched.
    vec4 regional = vec4(0.0);
    if (FLOWMAT_HAS(OPTIONS, TERRAIN_HAS_SHAPE)) {
        regional = ramp(0.35, 0.7, landform.normal.y) * fetch_detail(rock_detail_texture, TERRAIN_HAS_ROCK_DETAIL, REGIONAL_TILING * surface.uv);
    }
    float patch_noise = 0.6 * coarse.noise + 5.0 * regional.a;
    float edge_noise = 0.6 * fine.noise + 0.7 * coarse.noise - 2.0 * ground.a;

    // A beach is wide where the bank is low.
    float inland = 0.55 * landform.shore_distance + 2.2 * max(landform.freeboard, 0.0);
    float moisture = 0.25 / (1.0 + 0.05 * inland * inland) + 0.07 * landform.concavity;
    float dryness = clamp(0.36 - moisture + 0.17 * patch_noise + 0.05 * fine.noise + 0.2 * min(landform.slope, 1.0), 0.0, 1.0);
    float blade_tone = 2.2 * ground.a + 1.2 * coarse_ground.a + 0.9 * regional.b;
    Layer layer = Layer(vary_color(mix(terrain.grass_color, terrain.dry_grass_color, dryness), blade_tone, 0.1 * blade_tone), vec3(0.0));
    layer.gradient = 0.08 * (coarse.gradient + fine.gradient);

    vec3 gravel_gradient = vec3(ground.r, 0.0, ground.g);
    float steepness = landform.slope + 0.06 * edge_noise + 0.05 * patch_noise - 0.025 * landform.concavity;
    Layer soil = Layer(vary_color(terrain.soil_color, 1.6 * ground.b + 0.2 * fine.noise, 0.0), 0.5 * gravel_gradient);
    layer = mix_layers(layer, soil, 0.7 * ramp(-0.22, -0.02, steepness - terrain.rock_slope));

    // Cobbles lie on the pebbles wherever the coarse sample has a stone.
    float cobble = ramp(-0.06, 0.02, coarse_ground.b) * ramp(-0.5, 0.3, coarse.noise - 0.3 * landform.shore_distance - 0.3);
    vec4 stones = mix(ground, vec4(coarse_ground.rg * COARSE_GROUND_TRANSFORM / 0.37, coarse_ground.ba), cobble);
    float stone_warmth = 0.13 * sin(27.0 * stones.b) + 0.05 * patch_noise;
    Layer gravel = Layer(vary_color(terrain.gravel_color, 3.2 * stones.b + 0.1 * fine.noise, stone_warmth), vec3(stones.r, 0.0, stones.g));
    float gravel_coverage = ramp(1.1, 0.9, inland + 0.17 * edge_noise + 0.22 * patch_noise - 0.8 * stones.b);
    layer = mix_layers(layer, gravel, max(gravel_coverage, ramp(0.3, 0.0, max(landform.shore_distance, 4.0 * landform.freeboard))));

    float rock_tone = 2.2 * fine.tone + 2.4 * coarse.tone + 1.5 * regional.b;
    Layer rock = Layer(vary_color(terrain.rock_color, rock_tone, 0.07 * coarse.noise), 0.8 * fine.gradient + 0.75 * coarse.gradient);
    float moss_exposure = landform.normal.y - 0.25 * (fine.gradient.y + coarse.gradient.y) + 0.2 * coarse.noise + 0.16 * fine.noise - 1.5 * fine.tone;
    float moss = ramp(1.35, 1.6, moss_exposure + terrain.moss) * ramp(0.05, 0.25, landform.freeboard) * min(4.0 * terrain.moss, 1.0);
    rock = mix_layers(rock, Layer(vary_color(terrain.grass_color, 1.5 * ground.a - 0.1, 0.2), 0.4 * rock.gradient), 0.9 * moss);
    float cliff = ramp(-0.04, 0.04, steepness - terrain.rock_slope + step(terrain.rock_slope, 0.0));
    float rock_coverage = max(cliff, ramp(0.85, 1.15, landform.prominence + 0.1 * edge_noise));
    layer = mix_layers(layer, rock, rock_coverage);
    if (landform.is_skirt) layer = Layer(vary_color(terrain.soil_color, 0.7 * rock_tone, 0.0), 0.4 * rock.gradient);

    // Under the surface the water darkens the bed, and there is no film to reflect.
    float is_damp = ramp(0.22, 0.04, landform.freeboard + 0.025 * edge_noise) * ramp(2.0, 0.6, landform.shore_distance);
    float wetness = landform.is_skirt ? 0.0 : terrain.wetness * is_damp;
    float is_emerged = ramp(-0.1, 0.0, landform.freeboard);
    vec3 gradient = terrain.bump * layer.gradient;
    surface.frame.normal = world_from_local * landform.normal;
    surface.properties.normal_offset = world_from_local * (landform.normal * dot(gradient, landform.normal) - gradient);
    surface.properties.base_color = min(layer.color, 1.0) * (1.0 - wetness * (0.3 + 0.3 * is_emerged));
    surface.properties.roughness = mix(0.8, 0.25, wetness);
    surface.properties.specular = mix(0.3 * rock_coverage, is_emerged, wetness);
    surface.properties.occlusion = mix(0.25, 1.0, landform.sky_visibility);
}
