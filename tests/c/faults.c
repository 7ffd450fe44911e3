/* Gives flowmat a loader whose functions fail in turn, and repeats each call until it works. Then it
 * saves the picture for tests/c_api/main.rs. The validation layer reports any object that leaked. */
#include <flowmat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine.h"

/* Calls that succeed before one fails. */
static int countdown = -1;
static VkResult fault;
static const char *failed;
static unsigned faults;

static bool strike(const char *function) {
    if (countdown < 0 || countdown-- > 0) return false;
    failed = function;
    fault = faults++ % 2 ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_ERROR_DEVICE_LOST;
    return true;
}

#define OBJECTS(X) \
    X(Buffer) X(DescriptorPool) X(DescriptorSetLayout) X(Image) X(ImageView) X(PipelineLayout) X(Sampler) X(ShaderModule)

#define DEFINE(Type)                                                                                        \
    static VKAPI_ATTR VkResult VKAPI_CALL create##Type(VkDevice device, const Vk##Type##CreateInfo *info,   \
                                                       const VkAllocationCallbacks *heap, Vk##Type *made) { \
        return strike("vkCreate" #Type) ? fault : vkCreate##Type(device, info, heap, made);                 \
    }
OBJECTS(DEFINE)

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL device_function(VkDevice device, const char *name) {
#define FIND(Type) \
    if (!strcmp(name, "vkCreate" #Type)) return (PFN_vkVoidFunction)create##Type;
    OBJECTS(FIND)
    return vkGetDeviceProcAddr(device, name);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL instance_function(VkInstance instance, const char *name) {
    if (!strcmp(name, "vkGetDeviceProcAddr")) return (PFN_vkVoidFunction)device_function;
    return vkGetInstanceProcAddr(instance, name);
}

/* Whether a call worked. If not, it must have passed on the fault, and left `handle` null. */
static bool worked(FlowmatResult result, uint64_t handle, const char *call) {
    bool struck = countdown < 0;
    FlowmatResult code = fault == VK_ERROR_DEVICE_LOST ? FLOWMAT_ERROR_VULKAN : FLOWMAT_ERROR_MEMORY;
    bool right = struck ? result == code && !handle && strstr(flowmat_last_error(), failed) : result == FLOWMAT_OK;
    if (!right) engine_fail(call, flowmat_last_error());
    countdown = -1;
    return !struck;
}

#define FAIL_EACH(call, handle)                   \
    for (int turn = 0;; turn++) {                 \
        countdown = turn;                         \
        FlowmatResult result = call;              \
        if (worked(result, handle, #call)) break; \
    }

int main(int argc, char **argv) {
    Engine engine = engine_start(argc, argv);
    Pattern pattern = pattern_waves(3, 2, 0.3);
    FlowmatRendererDesc device = {
        .instance = engine.instance,
        .physical_device = engine.physical_device,
        .device = engine.device,
        .get_instance_proc_addr = instance_function,
        .features = {.independent_blend = true},
    };
    FlowmatTargetDesc pass = {
        .color_count = 2,
        .color_formats = (const VkFormat[]){COLOR_FORMAT, COLOR_FORMAT},
        .depth_format = DEPTH_FORMAT,
        .depth = FLOWMAT_DEPTH_REVERSED,
    };
    FlowmatTextureDesc colors = {
        .pixels = {PATTERN_SIDE, PATTERN_SIDE, FLOWMAT_PRECISION_U8, pattern.rgba, sizeof pattern.rgba},
        .srgb = true,
    };
    FlowmatView view = {
        .view = {1, [5] = 1, [10] = 1, [15] = 1},
        .projection = {2, 0, 0, 0, 0, -2, 0, 0, 0, 0, 0.5f, 0, 0, 0, 0.5f, 1},
        .viewport = {.width = WIDTH, .height = HEIGHT, .maxDepth = 1},
    };
    FlowmatFrame frame = {.views = &view, .view_count = 1};
    FlowmatRenderer renderer;
    FlowmatTexture texture;
    FlowmatMaterial material;
    FlowmatMesh quad;
    FlowmatObject object;

    FAIL_EACH(flowmat_create_renderer(&device, &renderer), renderer.id)
    FAIL_EACH(flowmat_add_target(renderer, &pass, &view.target), view.target.id)
    FAIL_EACH(flowmat_add_texture(renderer, &colors, &texture), texture.id)
    FAIL_EACH(flowmat_add_material(renderer, NULL, "texture", &material), material.id)
    FAIL_EACH(flowmat_set_texture(renderer, material, "main", texture), 0)
    FAIL_EACH(flowmat_add_primitive(renderer, "quad", &quad), quad.id)
    FAIL_EACH(flowmat_add_object(renderer, quad, material, NULL, &object), object.id)
    FlowmatScene scene;
    FlowmatTexture compressed_texture;
    FlowmatCompressedTextureDesc block = {.format = VK_FORMAT_BC4_UNORM_BLOCK, .width = 4, .height = 4, .data = "12345678", .size = 8};
    FlowmatBackdropSource source = {engine.color.handle, COLOR_FORMAT, engine.depth.handle, DEPTH_FORMAT, WIDTH, HEIGHT, 0, 0};
    FAIL_EACH(flowmat_add_compressed_texture(renderer, &block, &compressed_texture), compressed_texture.id)
    FAIL_EACH(flowmat_load_scene(renderer, engine.scene_path, NULL, &scene), scene.id)
    FAIL_EACH(flowmat_reload_scene(renderer, scene, engine.scene_path, NULL), 0)
    FAIL_EACH(flowmat_remove_scene(renderer, scene), 0)
    FAIL_EACH(flowmat_set_backdrop_source(renderer, view.target, &source), 0)
    FAIL_EACH(flowmat_set_backdrop_source(renderer, view.target, NULL), 0)
    VkCommandBuffer commands = engine_begin_frame(&engine);
    FAIL_EACH(flowmat_prepare(renderer, commands, &frame), 0)
    engine_begin_pass(&engine, commands);
    FAIL_EACH(flowmat_draw(renderer, commands, view.target, FLOWMAT_QUEUES_ALL, NULL), 0)
    vkCmdEndRendering(commands);
    engine_end_frame(&engine);
    image_save(&engine, &engine.color, "after.ppm");
    FAIL_EACH(flowmat_destroy_renderer(renderer), 0)

    printf("%u faults\n", faults);
    return engine_stop(&engine) || faults < 15 ? EXIT_FAILURE : EXIT_SUCCESS;
}
