/* Draws a scene on the Vulkan Memory Allocator, with VkAllocationCallbacks. */
#define _POSIX_C_SOURCE 200809L
#include <malloc.h>

#include "expect.h"
#include "vma_allocator.h"

static long live_count;
static long total_count;

static VKAPI_ATTR void *VKAPI_CALL allocate_host_memory(void *user_data, size_t size, size_t alignment,
                                                        VkSystemAllocationScope scope) {
    (void)user_data, (void)scope;
    __atomic_add_fetch(&live_count, 1, __ATOMIC_RELAXED);
    __atomic_add_fetch(&total_count, 1, __ATOMIC_RELAXED);
    return memalign(alignment, size);
}

static VKAPI_ATTR void *VKAPI_CALL reallocate_host_memory(void *user_data, void *original, size_t size, size_t alignment,
                                                          VkSystemAllocationScope scope) {
    return original ? realloc(original, size) : allocate_host_memory(user_data, size, alignment, scope);
}

static VKAPI_ATTR void VKAPI_CALL free_host_memory(void *user_data, void *pointer) {
    (void)user_data;
    if (pointer) __atomic_sub_fetch(&live_count, 1, __ATOMIC_RELAXED);
    free(pointer);
}

static uint64_t get_allocated_size(VmaAllocator vma) {
    VmaTotalStatistics statistics;
    vmaCalculateStatistics(vma, &statistics);
    return statistics.total.statistics.allocationBytes;
}

int main(int argc, char **argv) {
    Engine engine = engine_start(argc, argv);
    VmaAllocatorCreateInfo vma_desc = {
        .physicalDevice = engine.physical_device,
        .device = engine.device,
        .instance = engine.instance,
        .vulkanApiVersion = VK_API_VERSION_1_3,
    };
    VmaAllocator vma;
    VK(vmaCreateAllocator(&vma_desc, &vma));
    FlowmatAllocator allocator = wrap_vma_allocator(vma);
    VkAllocationCallbacks callbacks = {
        .pfnAllocation = allocate_host_memory, .pfnReallocation = reallocate_host_memory, .pfnFree = free_host_memory};
    FlowmatRendererDesc device = describe_device(&engine);
    device.allocator = &allocator;
    device.allocation_callbacks = &callbacks;
    FlowmatRenderer renderer;
    OK(flowmat_create_renderer(&device, &renderer));
    /* Both were copied. */
    memset(&allocator, 0xff, sizeof allocator);
    memset(&callbacks, 0xff, sizeof callbacks);

    FlowmatTargetDesc pass = ENGINE_PASS;
    FlowmatView view = FLAT_VIEW;
    FlowmatScene scene;
    FlowmatMemoryUse memory;
    OK(flowmat_add_target(renderer, &pass, &view.target));
    OK(flowmat_load_scene(renderer, engine.scene_path, NULL, &scene));
    EXPECT(draw_view(&engine, renderer, &view) == 1);
    image_save(&engine, &engine.color, "vma.ppm");
    OK(flowmat_get_memory_use(renderer, &memory));
    EXPECT(memory.used > 0 && memory.used == get_allocated_size(vma));
    OK(flowmat_destroy_renderer(renderer));
    EXPECT(get_allocated_size(vma) == 0);
    vmaDestroyAllocator(vma);
    int status = engine_stop(&engine);
    EXPECT(total_count > 10 && live_count == 0);
    return status || failure_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
