/* flowmat in an engine's own pass: an opaque flow with additive water over it.
 * It draws two seconds of frames, and saves the last as river.ppm. */
#include "check.h"

static FlowmatTexture add_data_texture(FlowmatRenderer renderer, const char *name, Pattern pattern) {
    FlowmatTextureDesc desc = {
        .name = name,
        .pixels = {.width = PATTERN_SIDE, .height = PATTERN_SIDE, .data = pattern.rgba, .size = sizeof pattern.rgba},
    };
    FlowmatTexture texture;
    CHECK(flowmat_add_texture(renderer, &desc, &texture));
    return texture;
}

static void add_river(FlowmatRenderer renderer, VkImageView own_image) {
    FlowmatHostTextureDesc borrowed = {.view = own_image, .format = TEXTURE_FORMAT};
    FlowmatTexture colors;
    CHECK(flowmat_add_host_texture(renderer, &borrowed, &colors));

    FlowmatMaterial river, glints;
    CHECK(flowmat_add_material(renderer, "river", "flow", &river));
    CHECK(flowmat_set_texture(renderer, river, "main", colors));
    CHECK(flowmat_set_texture(renderer, river, "flow", add_data_texture(renderer, "currents", pattern_waves(1, 1, 0.4))));
    CHECK(flowmat_set_number(renderer, river, "speed", 0.4));
    CHECK(flowmat_set_number(renderer, river, "strength", 0.2));

    CHECK(flowmat_add_material(renderer, "glints", "water", &glints));
    CHECK(flowmat_set_texture(renderer, glints, "main", colors));
    CHECK(flowmat_set_texture(renderer, glints, "noise", add_data_texture(renderer, "ripples", pattern_waves(2, 3, 0.4))));
    CHECK(flowmat_set_number(renderer, glints, "noise_speed", 0.3));
    CHECK(flowmat_set_numbers(renderer, glints, "tint", (double[]){0.3, 0.6, 0.8, 0.5}, 4));

    const float nearer[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0.1f, 1};
    FlowmatMesh quad;
    FlowmatObject object;
    CHECK(flowmat_add_primitive(renderer, "quad", &quad));
    CHECK(flowmat_add_object(renderer, quad, river, NULL, &object));
    CHECK(flowmat_add_object(renderer, quad, glints, nearer, &object));
}

static void draw_frame(Engine *engine, FlowmatRenderer renderer, const FlowmatView *view, double seconds) {
    VkCommandBuffer commands = engine_begin_frame(engine);
    FlowmatFrame frame = {
        .number = engine->frame,
        .finished_below = engine_count_finished(engine),
        .time = seconds,
        .views = view,
        .view_count = 1,
    };
    CHECK(flowmat_prepare(renderer, commands, &frame));
    engine_begin_pass(engine, commands);
    CHECK(flowmat_draw(renderer, commands, view->target, FLOWMAT_QUEUES_OPAQUE, NULL));
    /* The engine's own opaque draws and its sky would go here. */
    CHECK(flowmat_draw(renderer, commands, view->target, FLOWMAT_QUEUES_TRANSPARENT, NULL));
    vkCmdEndRendering(commands);
    engine_end_frame(engine);
}

int main(int argc, char **argv) {
    Engine engine = engine_start(argc, argv);
    Pattern pattern = pattern_waves(3, 2, 0.3);
    Image own_image = image_upload(&engine, &pattern);

    FlowmatRendererDesc device = {
        .instance = engine.instance,
        .physical_device = engine.physical_device,
        .device = engine.device,
        .get_instance_proc_addr = vkGetInstanceProcAddr,
        /* Independent blending lets flowmat leave the second attachment alone. */
        .features = {.debug_labels = true, .independent_blend = true},
    };
    FlowmatTargetDesc pass = {
        .color_count = 2,
        .color_formats = (VkFormat[]){COLOR_FORMAT, COLOR_FORMAT},
        .depth_format = DEPTH_FORMAT,
        .encoding = FLOWMAT_ENCODING_LINEAR,
        .depth = FLOWMAT_DEPTH_REVERSED,
    };
    /* An orthographic camera that the quad fills. Depth is 1 at z = 1, and 0 at z = -1. */
    FlowmatView view = {
        .view = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1},
        .projection = {2, 0, 0, 0, 0, -2, 0, 0, 0, 0, 0.5f, 0, 0, 0, 0.5f, 1},
        .viewport = engine.viewport,
    };
    FlowmatRenderer renderer;
    CHECK(flowmat_create_renderer(&device, &renderer));
    CHECK(flowmat_add_target(renderer, &pass, &view.target));
    add_river(renderer, own_image.view);

    for (int tenths = 0; tenths <= 20; tenths++) draw_frame(&engine, renderer, &view, tenths / 10.0);
    image_save(&engine, &engine.color, "river.ppm");
    image_save(&engine, &engine.normals, "normals.ppm");

    VK(vkDeviceWaitIdle(engine.device));
    CHECK(flowmat_destroy_renderer(renderer));
    image_destroy(&engine, &own_image);
    return engine_stop(&engine);
}
