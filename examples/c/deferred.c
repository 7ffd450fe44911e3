/* A deferred host with TAA, which loads a scene and floats a boat on its live water. Each frame has these passes:
 *
 *   shadow map    flowmat, depth only, with depth bias
 *   G-buffer      flowmat: albedo, normal and roughness, emission, motion vectors
 *   lighting      the host, in shaders/lighting.comp
 *   water         flowmat: copies the lit colour and depth, then draws colour and motion vectors
 *   TAA           the host, in shaders/taa.comp
 *
 * It saves the last frame as deferred.ppm, and without TAA as aliased.ppm. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "boat.h"
#include "check.h"
#include "lighting.comp.h"
#include "taa.comp.h"

enum { FRAME_RATE = 30, DEFAULT_FRAME_COUNT = 4 * FRAME_RATE, SHADOW_MAP_SIDE = 1024, JITTER_COUNT = 8 };
enum { SHADOW_VIEW, GBUFFER_VIEW, WATER_VIEW, VIEW_COUNT };
enum { ALBEDO, NORMAL, EMISSION, MOTION, DEPTH, SHADOW_MAP, LIT_COLOR, EVEN_HISTORY, ODD_HISTORY, IMAGE_COUNT };

/* `Push` in shaders/lighting.comp. */
typedef struct LightingConstants {
    float shadow_from_clip[16];
    float sun_direction[4];
    float sun_color[4];
    float sky_color[4];
    float horizon_color[4];
} LightingConstants;

typedef struct Host {
    Engine engine;
    Image images[IMAGE_COUNT];
    ComputePass lighting;
    /* For even and odd frames, which exchange the two history images. */
    ComputePass taa[2];
    Camera camera;
    float shadow_from_world[16];
    LightingConstants light;
    FlowmatRenderer renderer;
    FlowmatScene scene;
    FlowmatView views[VIEW_COUNT];
} Host;

static void create_host_passes(Host *host) {
    Engine *engine = &host->engine;
    Image *images = host->images;
    VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    images[ALBEDO] = attachment_create(engine, VK_FORMAT_R8G8B8A8_SRGB, VK_SAMPLE_COUNT_1_BIT);
    images[NORMAL] = attachment_create(engine, COLOR_FORMAT, VK_SAMPLE_COUNT_1_BIT);
    images[EMISSION] = attachment_create(engine, COLOR_FORMAT, VK_SAMPLE_COUNT_1_BIT);
    images[MOTION] = attachment_create(engine, VK_FORMAT_R16G16_SFLOAT, VK_SAMPLE_COUNT_1_BIT);
    images[DEPTH] = attachment_create(engine, DEPTH_FORMAT, VK_SAMPLE_COUNT_1_BIT);
    images[SHADOW_MAP] = image_create(engine, SHADOW_MAP_SIDE, SHADOW_MAP_SIDE, DEPTH_FORMAT,
                                      usage | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
    for (int index = LIT_COLOR; index <= ODD_HISTORY; index++) {
        images[index] = image_create(engine, images[DEPTH].width, images[DEPTH].height, COLOR_FORMAT,
                                     usage | VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT);
    }
    Image *lighting_images[] = {&images[LIT_COLOR], &images[ALBEDO],     &images[NORMAL], &images[EMISSION],
                                &images[DEPTH],     &images[SHADOW_MAP], NULL};
    host->lighting = compute_create(engine, lighting_spirv, sizeof lighting_spirv, lighting_images);
    for (int parity = 0; parity < 2; parity++) {
        Image *taa_images[] = {&images[EVEN_HISTORY + parity], &images[LIT_COLOR], &images[MOTION],
                               &images[ODD_HISTORY - parity], NULL};
        host->taa[parity] = compute_create(engine, taa_spirv, sizeof taa_spirv, taa_images);
    }
}

static void add_targets(Host *host) {
    FlowmatRenderer renderer = host->renderer;
    const Image *images = host->images;
    FlowmatTargetDesc desc = {.name = "shadow map", .depth_format = DEPTH_FORMAT, .depth = FLOWMAT_DEPTH_REVERSED};
    FlowmatTargetOptions options = {.outputs = (uint32_t[]){0}, .depth_bias_constant = -4, .depth_bias_slope = -3};
    CHECK(flowmat_add_target_with_options(renderer, &desc, &options, &host->views[SHADOW_VIEW].target));

    desc.name = "G-buffer";
    desc.color_count = 4;
    desc.color_formats = (VkFormat[]){images[ALBEDO].format, COLOR_FORMAT, COLOR_FORMAT, images[MOTION].format};
    options = (FlowmatTargetOptions){
        .outputs = (uint32_t[]){FLOWMAT_OUTPUT_ALBEDO, FLOWMAT_OUTPUT_NORMAL | FLOWMAT_OUTPUT_ROUGHNESS,
                                FLOWMAT_OUTPUT_EMISSION, FLOWMAT_OUTPUT_MOTION}};
    CHECK(flowmat_add_target_with_options(renderer, &desc, &options, &host->views[GBUFFER_VIEW].target));

    desc.name = "water";
    desc.color_count = 2;
    desc.color_formats = (VkFormat[]){COLOR_FORMAT, images[MOTION].format};
    options = (FlowmatTargetOptions){.outputs = (uint32_t[]){FLOWMAT_OUTPUT_COLOR, FLOWMAT_OUTPUT_MOTION}};
    CHECK(flowmat_add_target_with_options(renderer, &desc, &options, &host->views[WATER_VIEW].target));

    /* The layouts are those that the lighting pass leaves. */
    FlowmatBackdropSource source = {
        .color_image = images[LIT_COLOR].handle,
        .color_format = COLOR_FORMAT,
        .color_layout = VK_IMAGE_LAYOUT_GENERAL,
        .depth_image = images[DEPTH].handle,
        .depth_format = DEPTH_FORMAT,
        .depth_layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL,
        .width = images[DEPTH].width,
        .height = images[DEPTH].height,
    };
    CHECK(flowmat_set_backdrop_source(renderer, host->views[WATER_VIEW].target, &source));
}

static float decode_srgb(float value) {
    return value <= 0.04045f ? value / 12.92f : powf((value + 0.055f) / 1.055f, 2.4f);
}

/* Gives the scene's light to the host's lighting pass, and to the water. */
static void set_up_light(Host *host, const FlowmatSceneInfo *info) {
    const FlowmatEnvironment *environment = &info->environment;
    LightingConstants *light = &host->light;
    float scene_size = hypotf(info->bounds_max[0] - info->bounds_min[0], info->bounds_max[2] - info->bounds_min[2]);
    Camera sun = {.orthographic_height = scene_size};
    memcpy(light->sun_direction, environment->sun_direction, sizeof environment->sun_direction);
    vector_normalize(light->sun_direction);
    for (int index = 0; index < 3; index++) {
        sun.target[index] = (info->bounds_min[index] + info->bounds_max[index]) / 2;
        sun.position[index] = sun.target[index] + light->sun_direction[index] * scene_size;
        light->sun_color[index] = decode_srgb(environment->sun_color[index]) * environment->sun_intensity / acosf(-1);
        light->sky_color[index] = decode_srgb(environment->sky_color[index]) * environment->sky_intensity;
        light->horizon_color[index] = decode_srgb(environment->horizon_color[index]) * environment->sky_intensity;
    }
    FlowmatView *view = &host->views[SHADOW_VIEW];
    view->viewport = (VkViewport){.width = SHADOW_MAP_SIDE, .height = SHADOW_MAP_SIDE, .maxDepth = 1};
    camera_write_matrices(&sun, view->viewport, view->view, view->projection);
    matrix_multiply(view->projection, view->view, host->shadow_from_world);

    FlowmatSunShadow shadow = {.view = host->images[SHADOW_MAP].view, .is_depth_reversed = true};
    memcpy(shadow.clip_from_world, host->shadow_from_world, sizeof shadow.clip_from_world);
    CHECK(flowmat_set_sun_shadow(host->renderer, host->views[WATER_VIEW].target, &shadow));
    CHECK(flowmat_set_scene_environment(host->renderer, host->scene, host->views[WATER_VIEW].target));
}

static void load_level(Host *host) {
    const char *path = host->engine.scene_path ? host->engine.scene_path : EXAMPLE_DIRECTORY "/scenes/lake.toml";
    FlowmatSceneInfo info;
    CHECK(flowmat_load_scene(host->renderer, path, NULL, &host->scene));
    CHECK(flowmat_get_scene_info(host->renderer, host->scene, &info));
    if (!info.has_camera) engine_fail(path, "expected a [camera]");
    memcpy(host->camera.position, info.camera_position, sizeof info.camera_position);
    memcpy(host->camera.target, info.camera_target, sizeof info.camera_target);
    host->camera.fov = info.camera_fov;
    set_up_light(host, &info);
}

/* The element of the Halton sequence, centred on zero. */
static float compute_jitter(unsigned index, unsigned base) {
    float value = -0.5f;
    for (float scale = 1.0f / base; index > 0; index /= base, scale /= base) value += scale * (index % base);
    return value;
}

/* Pans the camera, so that the motion vectors hold all three of camera, object and flow. */
static void update_camera(Host *host) {
    Camera *camera = &host->camera;
    camera->position[0] += 0.3f / FRAME_RATE;
    camera->jitter[0] = compute_jitter(host->engine.frame % JITTER_COUNT + 1, 2);
    camera->jitter[1] = compute_jitter(host->engine.frame % JITTER_COUNT + 1, 3);
    for (int index = GBUFFER_VIEW; index <= WATER_VIEW; index++) {
        FlowmatView *view = &host->views[index];
        view->viewport = host->engine.viewport;
        camera_write_matrices(camera, view->viewport, view->view, view->projection);
        CHECK(flowmat_set_jitter(host->renderer, view->target, camera->jitter[0], camera->jitter[1]));
    }
    float clip_from_world[16];
    float world_from_clip[16];
    matrix_multiply(host->views[GBUFFER_VIEW].projection, host->views[GBUFFER_VIEW].view, clip_from_world);
    matrix_invert(clip_from_world, world_from_clip);
    matrix_multiply(host->shadow_from_world, world_from_clip, host->light.shadow_from_clip);
}

static void draw_pass(Host *host, VkCommandBuffer commands, int view, FlowmatQueues queues, Pass pass) {
    pass_begin(commands, &pass);
    CHECK(flowmat_draw(host->renderer, commands, host->views[view].target, queues, NULL));
    /* The engine's own draws would go here. */
    vkCmdEndRendering(commands);
}

static void draw_frame(Host *host) {
    Engine *engine = &host->engine;
    Image *images = host->images;
    VkCommandBuffer commands = engine_begin_frame(engine);
    FlowmatFrame frame = {
        .number = engine->frame,
        .finished_below = engine_count_finished(engine),
        .time = (double)engine->frame / FRAME_RATE,
        .views = host->views,
        .view_count = VIEW_COUNT,
    };
    /* This also steps the water. */
    CHECK(flowmat_prepare(host->renderer, commands, &frame));

    Pass shadow_pass = {.depth = &images[SHADOW_MAP], .is_cleared = true};
    Pass gbuffer_pass = {.colors = {&images[ALBEDO], &images[NORMAL], &images[EMISSION], &images[MOTION]},
                         .depth = &images[DEPTH],
                         .is_cleared = true};
    Pass water_pass = {.colors = {&images[LIT_COLOR], &images[MOTION]}, .depth = &images[DEPTH]};
    draw_pass(host, commands, SHADOW_VIEW, FLOWMAT_QUEUES_OPAQUE, shadow_pass);
    draw_pass(host, commands, GBUFFER_VIEW, FLOWMAT_QUEUES_OPAQUE, gbuffer_pass);
    compute_dispatch(commands, &host->lighting, &host->light, sizeof host->light);
    CHECK(flowmat_copy_backdrop(host->renderer, commands, host->views[WATER_VIEW].target));
    draw_pass(host, commands, WATER_VIEW, FLOWMAT_QUEUES_TRANSPARENT, water_pass);
    float history_weight = engine->frame == 0 ? 0 : 0.85f;
    compute_dispatch(commands, &host->taa[engine->frame % 2], &history_weight, sizeof history_weight);
    engine_end_frame(engine);
}

static int destroy_host(Host *host) {
    Engine *engine = &host->engine;
    VK(vkDeviceWaitIdle(engine->device));
    CHECK(flowmat_destroy_renderer(host->renderer));
    compute_destroy(engine, &host->lighting);
    for (int parity = 0; parity < 2; parity++) compute_destroy(engine, &host->taa[parity]);
    for (int index = 0; index < IMAGE_COUNT; index++) image_destroy(engine, &host->images[index]);
    return engine_stop(engine);
}

int main(int argc, char **argv) {
    Host host = {.engine = engine_start(argc, argv)};
    create_host_passes(&host);
    FlowmatRendererDesc device = {
        .instance = host.engine.instance,
        .physical_device = host.engine.physical_device,
        .device = host.engine.device,
        .get_instance_proc_addr = vkGetInstanceProcAddr,
        .features = {.debug_labels = true, .independent_blend = true},
    };
    CHECK(flowmat_create_renderer(&device, &host.renderer));
    add_targets(&host);
    load_level(&host);

    Boat boat = boat_create(host.renderer, host.scene);
    unsigned frame_count = host.engine.frame_count ? host.engine.frame_count : DEFAULT_FRAME_COUNT;
    while (host.engine.frame < frame_count) {
        boat_update(host.renderer, &boat, 1.0f / FRAME_RATE);
        update_camera(&host);
        draw_frame(&host);
    }
    printf("boat: %.3f %.3f %.3f\n", boat.position[0], boat.position[1], boat.position[2]);
    image_save(&host.engine, &host.images[EVEN_HISTORY + (frame_count - 1) % 2], "deferred.ppm");
    image_save(&host.engine, &host.images[LIT_COLOR], "aliased.ppm");
    return destroy_host(&host);
}
