/* Compiled with the header of 0.1. Each struct that has grown since is followed by bytes that are invalid in
 * any later field. */
#include "expect.h"

#ifdef FLOWMAT_VERSION
#error "expected the header of 0.1"
#endif

static unsigned char *append_invalid_bytes(const void *value, size_t size) {
    enum { INVALID_BYTE_COUNT = 512 };
    return memcpy(memset(malloc(size + INVALID_BYTE_COUNT), 0xff, size + INVALID_BYTE_COUNT), value, size);
}

int main(int argc, char **argv) {
    Engine engine = engine_start(argc, argv);
    FlowmatRendererDesc device = describe_device(&engine);
    FlowmatTargetDesc pass = ENGINE_PASS;
    FlowmatView views[2] = {FLAT_VIEW, FLAT_VIEW};
    void *old_device = append_invalid_bytes(&device, sizeof device);
    void *old_pass = append_invalid_bytes(&pass, sizeof pass);
    FlowmatRenderer renderer;
    FlowmatMaterial material;
    FlowmatMesh quad;
    FlowmatObject object;
    OK(flowmat_create_renderer(old_device, &renderer));
    OK(flowmat_add_target(renderer, old_pass, &views[0].target));
    OK(flowmat_add_target(renderer, old_pass, &views[1].target));
    OK(flowmat_add_material(renderer, NULL, "flow", &material));
    OK(flowmat_add_primitive(renderer, "quad", &quad));
    OK(flowmat_add_object(renderer, quad, material, NULL, &object));

    void *old_views = append_invalid_bytes(views, sizeof views);
    void *old_frame = append_invalid_bytes(&(FlowmatFrame){0, 0, 0, old_views, 2}, sizeof(FlowmatFrame));
    VkCommandBuffer commands = engine_begin_frame(&engine);
    uint32_t draw_count;
    OK(flowmat_prepare(renderer, commands, old_frame));
    engine_begin_pass(&engine, commands);
    OK(flowmat_draw(renderer, commands, views[1].target, FLOWMAT_QUEUES_ALL, &draw_count));
    EXPECT(draw_count == 1);
    vkCmdEndRendering(commands);
    engine_end_frame(&engine);
    return finish_test(&engine, renderer);
}
