/* The engine's instance, device and frames. */
#include "engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned validation_messages;

void engine_fail(const char *what, const char *detail) {
    fprintf(stderr, "%s: %s\n", what, detail);
    exit(EXIT_FAILURE);
}

void engine_check(VkResult result, const char *call) {
    if (result >= VK_SUCCESS) return;
    fprintf(stderr, "%s: VkResult %d\n", call, (int)result);
    exit(EXIT_FAILURE);
}

static VKAPI_ATTR VkBool32 VKAPI_CALL on_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                                 VkDebugUtilsMessageTypeFlagsEXT type,
                                                 const VkDebugUtilsMessengerCallbackDataEXT *data, void *user) {
    (void)severity, (void)type, (void)user;
    fprintf(stderr, "validation: %s\n", data->pMessage);
    validation_messages++;
    return VK_FALSE;
}

static void create_instance(Engine *engine, bool validate) {
    const char *layer = "VK_LAYER_KHRONOS_validation";
    const char *extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
    VkValidationFeatureEnableEXT synchronisation = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    VkValidationFeaturesEXT checks = {
        .sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
        .enabledValidationFeatureCount = 1,
        .pEnabledValidationFeatures = &synchronisation,
    };
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pNext = validate ? &checks : NULL,
        .pApplicationInfo = &application,
        .enabledLayerCount = validate ? 1 : 0,
        .ppEnabledLayerNames = &layer,
        .enabledExtensionCount = validate ? 2 : 1,
        .ppEnabledExtensionNames = extensions,
    };
    VkResult result = vkCreateInstance(&info, NULL, &engine->instance);
    if (result == VK_ERROR_LAYER_NOT_PRESENT) engine_fail("--validate needs a layer that is not installed", layer);
    engine_check(result, "vkCreateInstance");

    VkDebugUtilsMessengerCreateInfoEXT listener = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = on_message,
    };
    PFN_vkCreateDebugUtilsMessengerEXT listen =
        (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(engine->instance, "vkCreateDebugUtilsMessengerEXT");
    VK(listen(engine->instance, &listener, NULL, &engine->messenger));
}

static VkPhysicalDevice find_device(VkInstance instance, const char *part_of_name) {
    VkPhysicalDevice devices[32];
    uint32_t count = 32;
    VK(vkEnumeratePhysicalDevices(instance, &count, devices));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        if (properties.apiVersion >= VK_API_VERSION_1_3 && strstr(properties.deviceName, part_of_name)) {
            printf("device: %s\n", properties.deviceName);
            return devices[i];
        }
    }
    engine_fail("no Vulkan 1.3 device has this in its name", part_of_name);
    return VK_NULL_HANDLE;
}

static uint32_t find_queue_family(VkPhysicalDevice device) {
    const VkQueueFlags needed = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    VkQueueFamilyProperties families[32];
    uint32_t count = 32;
    vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        if ((families[i].queueFlags & needed) == needed) return i;
    }
    engine_fail("the device lacks a queue", "graphics and compute");
    return 0;
}

static void create_device(Engine *engine, uint32_t family) {
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = family,
        .queueCount = 1,
        .pQueuePriorities = &priority,
    };
    VkPhysicalDeviceFeatures supported;
    vkGetPhysicalDeviceFeatures(engine->physical_device, &supported);
    engine->has_bc_textures = supported.textureCompressionBC;
    VkPhysicalDeviceFeatures features = {.independentBlend = VK_TRUE, .textureCompressionBC = engine->has_bc_textures};
    VkPhysicalDeviceVulkan13Features newer = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
        .dynamicRendering = VK_TRUE,
    };
    VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &newer,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .pEnabledFeatures = &features,
    };
    VK(vkCreateDevice(engine->physical_device, &info, NULL, &engine->device));
    vkGetDeviceQueue(engine->device, family, 0, &engine->queue);
}

static void create_frames(Engine *engine, uint32_t family) {
    VkCommandPoolCreateInfo pool = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
        .queueFamilyIndex = family,
    };
    VK(vkCreateCommandPool(engine->device, &pool, NULL, &engine->pool));
    VkCommandBufferAllocateInfo buffers = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = engine->pool,
        .commandBufferCount = FRAMES_IN_FLIGHT,
    };
    VK(vkAllocateCommandBuffers(engine->device, &buffers, engine->commands));
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, .flags = VK_FENCE_CREATE_SIGNALED_BIT};
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++) VK(vkCreateFence(engine->device, &fence, NULL, &engine->fences[i]));
}

static void parse_size(const char *text, VkViewport *viewport) {
    unsigned width, height;
    if (sscanf(text, "%ux%u", &width, &height) != 2 || !width || !height || width > 4096 || height > 4096) {
        engine_fail("--size expects WxH, each from 1 to 4096; got", text);
    }
    viewport->width = width;
    viewport->height = height;
}

Engine engine_start(int argc, char **argv) {
    Engine engine = {.output_directory = ".", .viewport = {.width = WIDTH, .height = HEIGHT, .maxDepth = 1}};
    const char *device_name = "";
    bool validate = false;
    for (int i = 1; i < argc; i++) {
        if (!strcmp(argv[i], "--validate")) validate = true;
        else if (!strcmp(argv[i], "--device") && i + 1 < argc) device_name = argv[++i];
        else if (!strcmp(argv[i], "--output") && i + 1 < argc) engine.output_directory = argv[++i];
        else if (!strcmp(argv[i], "--scene") && i + 1 < argc) engine.scene_path = argv[++i];
        else if (!strcmp(argv[i], "--size") && i + 1 < argc) parse_size(argv[++i], &engine.viewport);
        else if (!strcmp(argv[i], "--frames") && i + 1 < argc) engine.frame_count = strtoul(argv[++i], NULL, 10);
        else engine_fail("unknown option; see docs/c-api.md", argv[i]);
    }

    create_instance(&engine, validate);
    engine.physical_device = find_device(engine.instance, device_name);
    uint32_t family = find_queue_family(engine.physical_device);
    create_device(&engine, family);
    create_frames(&engine, family);
    engine.color = attachment_create(&engine, COLOR_FORMAT, VK_SAMPLE_COUNT_1_BIT);
    engine.color.clear_value = (VkClearValue){.color = {{0, 0, 0, 1}}};
    engine.normals = attachment_create(&engine, COLOR_FORMAT, VK_SAMPLE_COUNT_1_BIT);
    engine.normals.clear_value = (VkClearValue){.color = {{0.5f, 0.5f, 1, 1}}};
    engine.depth = attachment_create(&engine, DEPTH_FORMAT, VK_SAMPLE_COUNT_1_BIT);
    return engine;
}

int engine_stop(Engine *engine) {
    VK(vkDeviceWaitIdle(engine->device));
    image_destroy(engine, &engine->color);
    image_destroy(engine, &engine->normals);
    image_destroy(engine, &engine->depth);
    for (int i = 0; i < FRAMES_IN_FLIGHT; i++) vkDestroyFence(engine->device, engine->fences[i], NULL);
    vkDestroyCommandPool(engine->device, engine->pool, NULL);
    vkDestroyDevice(engine->device, NULL);
    PFN_vkDestroyDebugUtilsMessengerEXT stop_listening =
        (PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(engine->instance, "vkDestroyDebugUtilsMessengerEXT");
    stop_listening(engine->instance, engine->messenger, NULL);
    vkDestroyInstance(engine->instance, NULL);
    return validation_messages ? EXIT_FAILURE : EXIT_SUCCESS;
}

VkCommandBuffer engine_begin_frame(Engine *engine) {
    uint64_t slot = engine->frame % FRAMES_IN_FLIGHT;
    VK(vkWaitForFences(engine->device, 1, &engine->fences[slot], VK_TRUE, UINT64_MAX));
    VK(vkResetFences(engine->device, 1, &engine->fences[slot]));
    VkCommandBufferBeginInfo begin = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    VK(vkBeginCommandBuffer(engine->commands[slot], &begin));
    return engine->commands[slot];
}

void engine_end_frame(Engine *engine) {
    uint64_t slot = engine->frame++ % FRAMES_IN_FLIGHT;
    VK(vkEndCommandBuffer(engine->commands[slot]));
    VkSubmitInfo submit = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &engine->commands[slot],
    };
    VK(vkQueueSubmit(engine->queue, 1, &submit, engine->fences[slot]));
}

uint64_t engine_count_finished(const Engine *engine) {
    return engine->frame >= FRAMES_IN_FLIGHT ? engine->frame - FRAMES_IN_FLIGHT + 1 : 0;
}
