/* A refracting river from a scene file, in a host with MSAA. It saves its last frame as refraction.ppm.
 * The lines that embed flowmat are numbered, and a test counts them. The rest is the host's own. */
#include "check.h"

#ifndef SAMPLES
#define SAMPLES VK_SAMPLE_COUNT_4_BIT
#endif

static const Camera CAMERA = {.position = {0, 3.2f, 5.2f}, .target = {0, -0.6f, 0}, .fov = 40};

int main(int argc, char **argv) {
    Engine engine = engine_start(argc, argv);
    const char *path = engine.scene_path ? engine.scene_path : EXAMPLE_DIRECTORY "/scenes/pool.toml";
    uint32_t width = engine.viewport.width, height = engine.viewport.height;
    Image color = attachment_create(&engine, COLOR_FORMAT, SAMPLES);
    Image depth = attachment_create(&engine, DEPTH_FORMAT, SAMPLES);
    Image resolved = attachment_create(&engine, COLOR_FORMAT, VK_SAMPLE_COUNT_1_BIT);
    Pass opaque_pass = {.colors = {&color}, .depth = &depth, .is_cleared = true};
    Pass transparent_pass = {.colors = {&color}, .depth = &depth, .resolve = SAMPLES > 1 ? &resolved : NULL};

    FlowmatRendererDesc device = {.instance = engine.instance, .physical_device = engine.physical_device,         // 1
                                  .device = engine.device, .get_instance_proc_addr = vkGetInstanceProcAddr};      // 2
    FlowmatTargetDesc pass = {.color_formats = &color.format, .depth_format = depth.format,                       // 3
                              .samples = SAMPLES, .depth = FLOWMAT_DEPTH_REVERSED};                               // 4
    FlowmatBackdropSource source = {color.handle, COLOR_FORMAT, depth.handle, DEPTH_FORMAT, width, height, 0, 0}; // 5
    FlowmatView view = {.viewport = engine.viewport};                                                             // 6
    FlowmatRenderer renderer;                                                                                     // 7
    FlowmatScene scene;                                                                                           // 8
    CHECK(flowmat_create_renderer(&device, &renderer));                                                           // 9
    CHECK(flowmat_add_target(renderer, &pass, &view.target));                                                     // 10
    CHECK(flowmat_set_backdrop_source(renderer, view.target, &source));                                           // 11
    CHECK(flowmat_load_scene(renderer, path, NULL, &scene));                                                      // 12
    CHECK(flowmat_set_scene_environment(renderer, scene, view.target));                                           // 13
    camera_write_matrices(&CAMERA, view.viewport, view.view, view.projection);                                    // 14

    while (engine.frame < 4) {
        VkCommandBuffer commands = engine_begin_frame(&engine);
        FlowmatFrame frame = {engine.frame, engine_count_finished(&engine), engine.frame / 3.0, &view, 1};        // 15
        CHECK(flowmat_prepare(renderer, commands, &frame));                                                       // 16
        pass_begin(commands, &opaque_pass);
        CHECK(flowmat_draw(renderer, commands, view.target, FLOWMAT_QUEUES_OPAQUE, NULL));                        // 17
        vkCmdEndRendering(commands);
        CHECK(flowmat_copy_backdrop(renderer, commands, view.target));                                            // 18
        pass_begin(commands, &transparent_pass);
        CHECK(flowmat_draw(renderer, commands, view.target, FLOWMAT_QUEUES_TRANSPARENT, NULL));                   // 19
        vkCmdEndRendering(commands);
        engine_end_frame(&engine);
    }
    image_save(&engine, SAMPLES > 1 ? &resolved : &color, "refraction.ppm");

    VK(vkDeviceWaitIdle(engine.device));
    CHECK(flowmat_destroy_renderer(renderer));                                                                    // 20
    image_destroy(&engine, &color);
    image_destroy(&engine, &depth);
    image_destroy(&engine, &resolved);
    return engine_stop(&engine);
}
