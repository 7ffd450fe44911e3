/* Linked into an example with --wrap=engine_begin_frame. Under RenderDoc, it captures the first frames and exits. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine.h"

enum { CAPTURED_FRAME_COUNT = 3 };
/* The version of RenderDoc's in-application API, and the indices in its function table. */
enum { API_VERSION_1_1_2 = 10102, START_FRAME_CAPTURE = 19, END_FRAME_CAPTURE = 21 };

typedef uint32_t (*CaptureFunction)(void *device, void *window);

VkCommandBuffer __real_engine_begin_frame(Engine *engine);

void __real_vkGetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties);

/* RenderDoc 1.24 reports Vulkan 1.2 for lavapipe, although it captures the dynamic rendering of 1.3. */
void __wrap_vkGetPhysicalDeviceProperties(VkPhysicalDevice device, VkPhysicalDeviceProperties *properties) {
    __real_vkGetPhysicalDeviceProperties(device, properties);
    properties->apiVersion = VK_API_VERSION_1_3;
}

static void call_renderdoc(int index) {
    int (*get_api)(int version, CaptureFunction **table);
    void *symbol = dlsym(dlopen("librenderdoc.so", RTLD_NOW | RTLD_NOLOAD), "RENDERDOC_GetAPI");
    if (!symbol) engine_fail("RENDERDOC_GetAPI", "expected to run under renderdoccmd");
    memcpy(&get_api, &symbol, sizeof symbol);
    CaptureFunction *table;
    get_api(API_VERSION_1_1_2, &table);
    table[index](NULL, NULL);
}

VkCommandBuffer __wrap_engine_begin_frame(Engine *engine) {
    if (engine->frame == 0) call_renderdoc(START_FRAME_CAPTURE);
    if (engine->frame == CAPTURED_FRAME_COUNT) {
        VK(vkDeviceWaitIdle(engine->device));
        call_renderdoc(END_FRAME_CAPTURE);
        _Exit(EXIT_SUCCESS);
    }
    return __real_engine_begin_frame(engine);
}
