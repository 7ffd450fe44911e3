/* Blocks flowmat inside a Vulkan call, and requires another thread's calls to finish meanwhile. If they wait for
 * a lock instead, the program deadlocks and the alarm ends it. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>
#include <unistd.h>

#include "expect.h"

enum { DEADLOCK_TIMEOUT_SECONDS = 120 };

static FlowmatRenderer renderer;
static FlowmatMaterial material;
static FlowmatFlowMap flow_map;
static FlowmatLocator locator;
static FlowmatView view = FLAT_VIEW;
static pthread_barrier_t draw_barrier;
static unsigned query_count;

static void *run_queries(void *argument) {
    const float point[3] = {0, 0, 1};
    FlowmatUvVelocity uv_velocity;
    FlowmatVelocity velocity;
    FlowmatSpot spot;
    FlowmatLocator other_locator;
    double speed;
    OK(flowmat_velocity_at_uv(renderer, material, flow_map, 0.5f, 0.5f, &uv_velocity));
    OK(flowmat_velocity_at_point(renderer, material, flow_map, locator, NULL, point, &velocity));
    OK(flowmat_nearest(renderer, locator, point, &spot));
    OK(flowmat_raycast(renderer, locator, point, (float[]){0, 0, -1}, &spot));
    OK(flowmat_get_numbers(renderer, material, "speed", &speed, 1));
    OK(flowmat_add_primitive_locator(renderer, "cube", &other_locator));
    OK(flowmat_remove_locator(renderer, other_locator));
    EXPECT(speed == 0.5 && uv_velocity.u == 0.5f && velocity.x == 0.5f && spot.found);
    query_count++;
    return argument;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                                                       const VkGraphicsPipelineCreateInfo *infos,
                                                       const VkAllocationCallbacks *callbacks, VkPipeline *pipelines) {
    pthread_t thread;
    EXPECT(!pthread_create(&thread, NULL, run_queries, NULL) && !pthread_join(thread, NULL));
    return vkCreateGraphicsPipelines(device, cache, count, infos, callbacks, pipelines);
}

static VKAPI_ATTR void VKAPI_CALL draw_indexed(VkCommandBuffer commands, uint32_t index_count, uint32_t instance_count,
                                               uint32_t first_index, int32_t vertex_offset, uint32_t first_instance) {
    pthread_barrier_wait(&draw_barrier);
    vkCmdDrawIndexed(commands, index_count, instance_count, first_index, vertex_offset, first_instance);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_function(VkDevice device, const char *name) {
    if (!strcmp(name, "vkCreateGraphicsPipelines")) return (PFN_vkVoidFunction)create_pipelines;
    if (!strcmp(name, "vkCmdDrawIndexed")) return (PFN_vkVoidFunction)draw_indexed;
    return vkGetDeviceProcAddr(device, name);
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_instance_function(VkInstance instance, const char *name) {
    if (!strcmp(name, "vkGetDeviceProcAddr")) return (PFN_vkVoidFunction)get_device_function;
    return vkGetInstanceProcAddr(instance, name);
}

static void *record_draws(void *commands) {
    uint32_t draw_count;
    EXPECT(flowmat_draw(renderer, commands, view.target, FLOWMAT_QUEUES_ALL, &draw_count) == FLOWMAT_OK && draw_count);
    return NULL;
}

int main(int argc, char **argv) {
    alarm(DEADLOCK_TIMEOUT_SECONDS);
    Engine engine = engine_start(argc, argv);
    FlowmatRendererDesc device = describe_device(&engine);
    device.get_instance_proc_addr = get_instance_function;
    FlowmatTargetDesc pass = ENGINE_PASS;
    FlowmatTextureDesc map = {.pixels = {1, 1, FLOWMAT_PRECISION_U8, (uint8_t[]){0, 128, 0, 255}, 4}};
    FlowmatMesh quad;
    FlowmatObject object;
    OK(flowmat_create_renderer(&device, &renderer));
    OK(flowmat_add_target(renderer, &pass, &view.target));
    OK(flowmat_add_material(renderer, NULL, "flow", &material));
    OK(flowmat_set_number(renderer, material, "speed", 0.5));
    OK(flowmat_add_primitive(renderer, "quad", &quad));
    OK(flowmat_add_object(renderer, quad, material, NULL, &object));
    OK(flowmat_add_flow_map(renderer, &map, &flow_map));
    OK(flowmat_add_primitive_locator(renderer, "quad", &locator));

    VkCommandBuffer commands = engine_begin_frame(&engine);
    OK(flowmat_prepare(renderer, commands, &(FlowmatFrame){.views = &view, .view_count = 1}));
    EXPECT(query_count > 0);

    /* The second thread records into a pool of its own, and its buffer is never submitted. */
    VkCommandPool pool;
    VK(vkCreateCommandPool(engine.device, &(VkCommandPoolCreateInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO},
                           NULL, &pool));
    VkCommandBufferAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
    VkCommandBuffer other_commands;
    VK(vkAllocateCommandBuffers(engine.device, &info, &other_commands));
    VK(vkBeginCommandBuffer(other_commands, &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    engine_begin_pass(&engine, commands);
    engine_begin_pass(&engine, other_commands);
    pthread_t thread;
    EXPECT(!pthread_barrier_init(&draw_barrier, NULL, 2) && !pthread_create(&thread, NULL, record_draws, other_commands));
    record_draws(commands);
    EXPECT(!pthread_join(thread, NULL));
    vkCmdEndRendering(commands);
    engine_end_frame(&engine);
    vkDestroyCommandPool(engine.device, pool, NULL);
    return finish_test(&engine, renderer);
}
