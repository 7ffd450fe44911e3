/* The assertions of the C tests. A program adds `failure_count` to its exit status. */
#include <flowmat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "engine.h"

#define EXPECT(condition) ((condition) ? (void)0 : engine_fail("assertion failed", #condition))
#define OK(call) expect_result(call, FLOWMAT_OK, "", #call)
/* `word` is part of the message. */
#define INVALID(word, call) expect_result(call, FLOWMAT_ERROR_INVALID, word, #call)
#define STALE(word, call) expect_result(call, FLOWMAT_ERROR_STALE, word, #call)
#define IN_USE(word, call) expect_result(call, FLOWMAT_ERROR_IN_USE, word, #call)
#define UNSUPPORTED(word, call) expect_result(call, FLOWMAT_ERROR_UNSUPPORTED, word, #call)
#define FILE_ERROR(word, call) expect_result(call, FLOWMAT_ERROR_FILE, word, #call)
/* Runs `check` on `bad`, a copy of `good` with one field changed. */
#define WITH(Type, good, change, check) \
    do {                                \
        Type bad = good;                \
        bad.change;                     \
        check;                          \
    } while (0)

/* The pass of engine_begin_pass(). */
#define ENGINE_PASS                                                                        \
    {                                                                                      \
        .color_count = 2, .color_formats = (const VkFormat[]){COLOR_FORMAT, COLOR_FORMAT}, \
        .depth_format = DEPTH_FORMAT, .depth = FLOWMAT_DEPTH_REVERSED,                     \
    }
/* An orthographic view of that pass, which the unit quad fills. */
#define FLAT_VIEW                                                           \
    {                                                                       \
        .view = {1, [5] = 1, [10] = 1, [15] = 1},                           \
        .projection = {2, 0, 0, 0, 0, -2, 0, 0, 0, 0, 0.5f, 0, 0, 0, 0.5f, 1}, \
        .viewport = {.width = WIDTH, .height = HEIGHT, .maxDepth = 1},      \
    }

static unsigned failure_count;

static inline void expect_result(FlowmatResult actual, FlowmatResult expected, const char *word, const char *call) {
    if (actual == expected && strstr(flowmat_last_error(), word)) return;
    fprintf(stderr, "%s\n  expected %u \"%s\", got %u \"%s\"\n", call, expected, word, actual, flowmat_last_error());
    failure_count++;
}

static inline FlowmatRendererDesc describe_device(const Engine *engine) {
    return (FlowmatRendererDesc){
        .instance = engine->instance,
        .physical_device = engine->physical_device,
        .device = engine->device,
        .get_instance_proc_addr = vkGetInstanceProcAddr,
        .features = {.independent_blend = true},
    };
}

/* Prepares and draws one frame at a time of 2 s. Returns the number of draws. */
static inline uint32_t draw_view(Engine *engine, FlowmatRenderer renderer, const FlowmatView *view) {
    VkCommandBuffer commands = engine_begin_frame(engine);
    FlowmatFrame frame = {
        .number = engine->frame, .finished_below = engine_count_finished(engine), .time = 2, .views = view, .view_count = 1};
    uint32_t draw_count;
    OK(flowmat_prepare(renderer, commands, &frame));
    engine_begin_pass(engine, commands);
    OK(flowmat_draw(renderer, commands, view->target, FLOWMAT_QUEUES_ALL, &draw_count));
    vkCmdEndRendering(commands);
    engine_end_frame(engine);
    return draw_count;
}

/* Destroys the renderer and the engine, and returns the exit status. */
static inline int finish_test(Engine *engine, FlowmatRenderer renderer) {
    VK(vkDeviceWaitIdle(engine->device));
    OK(flowmat_destroy_renderer(renderer));
    return engine_stop(engine) || failure_count ? EXIT_FAILURE : EXIT_SUCCESS;
}
