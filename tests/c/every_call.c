/* Calls the functions of flowmat.h, rightly and wrongly, on one renderer. Then it saves what that
 * renderer draws, for tests/c_api/main.rs to compare with the reference. */
#include <math.h>

#include "expect.h"

#define NO_SUCH_VALUE 99

static const float IDENTITY[16] = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
static const FlowmatVertex CORNERS[4] = {
    {{-0.5f, -0.5f, 0}, {0, 0, 1}, {0, 0}},
    {{0.5f, -0.5f, 0}, {0, 0, 1}, {1, 0}},
    {{0.5f, 0.5f, 0}, {0, 0, 1}, {1, 1}},
    {{-0.5f, 0.5f, 0}, {0, 0, 1}, {0, 1}},
};
static const FlowmatMeshDesc QUAD = {"quad", CORNERS, 4, (const uint32_t[]){0, 1, 2, 0, 2, 3}, 6};
static const FlowmatTargetDesc PASS = ENGINE_PASS;

static Engine engine;
static FlowmatRenderer renderer;
static FlowmatTexture colors, currents;
static FlowmatMaterial river;
static FlowmatMesh quad;
static FlowmatObject surface;
static FlowmatView view = {
    .projection = {2, 0, 0, 0, 0, -2, 0, 0, 0, 0, 0.5f, 0, 0, 0, 0.5f, 1},
    .viewport = {.width = WIDTH, .height = HEIGHT, .maxDepth = 1},
};

static FlowmatPixels pixels_of(const Pattern *pattern) {
    return (FlowmatPixels){PATTERN_SIDE, PATTERN_SIDE, FLOWMAT_PRECISION_U8, pattern->rgba, sizeof pattern->rgba};
}

/* Frames are waited for one by one. */
static FlowmatFrame this_frame(void) {
    VK(vkQueueWaitIdle(engine.queue));
    return (FlowmatFrame){engine.frame, engine.frame, 2.0, &view, 1};
}

static VkCommandBuffer prepare_frame(void) {
    FlowmatFrame frame = this_frame();
    VkCommandBuffer commands = engine_begin_frame(&engine);
    OK(flowmat_prepare(renderer, commands, &frame));
    return commands;
}

static uint32_t draw_frame(void) {
    uint32_t draws;
    VkCommandBuffer commands = prepare_frame();
    engine_begin_pass(&engine, commands);
    OK(flowmat_draw(renderer, commands, view.target, FLOWMAT_QUEUES_ALL, &draws));
    vkCmdEndRendering(commands);
    engine_end_frame(&engine);
    return draws;
}

/* The flow of the example. Its map starts still and is then updated. */
static void build_scene(void) {
    FlowmatRendererDesc desc = describe_device(&engine);
    Pattern picture = pattern_waves(3, 2, 0.3), still = pattern_waves(1, 1, 0), moving = pattern_waves(1, 1, 0.4);
    FlowmatPixels update = pixels_of(&moving);
    memcpy(view.view, IDENTITY, sizeof IDENTITY);
    OK(flowmat_create_renderer(&desc, &renderer));
    OK(flowmat_add_target(renderer, &PASS, &view.target));
    OK(flowmat_add_texture(renderer, &(FlowmatTextureDesc){.pixels = pixels_of(&picture), .srgb = true}, &colors));
    OK(flowmat_add_texture(renderer, &(FlowmatTextureDesc){.pixels = pixels_of(&still)}, &currents));
    OK(flowmat_update_texture(renderer, currents, 0, 0, &update));
    OK(flowmat_add_material(renderer, NULL, "water", &river));
    OK(flowmat_set_kind(renderer, river, "flow"));
    OK(flowmat_set_texture(renderer, river, "main", colors));
    OK(flowmat_set_texture(renderer, river, "flow", currents));
    OK(flowmat_set_number(renderer, river, "speed", 0.4));
    OK(flowmat_set_number(renderer, river, "strength", 0.2));
    OK(flowmat_add_mesh(renderer, &QUAD, &quad));
    OK(flowmat_add_object(renderer, quad, river, NULL, &surface));
    OK(flowmat_compile(renderer, view.target));
    EXPECT(draw_frame() == 1);
}

static void check_renderers(void) {
    FlowmatRendererDesc good = describe_device(&engine);
    FlowmatRenderer other = renderer, next;
    FlowmatMemoryUse memory;
    FlowmatTarget target;
    FlowmatMesh mesh;
    INVALID("desc", flowmat_create_renderer(NULL, &other));
    EXPECT(other.id == 0);
    INVALID("renderer", flowmat_create_renderer(&good, NULL));
    WITH(FlowmatRendererDesc, good, device = NULL, INVALID("device", flowmat_create_renderer(&bad, &other)));
    WITH(FlowmatRendererDesc, good, get_instance_proc_addr = NULL,
         INVALID("proc_addr", flowmat_create_renderer(&bad, &other)));
    WITH(FlowmatRendererDesc, good, color_space = NO_SUCH_VALUE,
         INVALID("color_space", flowmat_create_renderer(&bad, &other)));
    STALE("renderer", flowmat_destroy_renderer(other));
    EXPECT(flowmat_get_version() == FLOWMAT_VERSION);
    UNSUPPORTED("update the library", flowmat_create_renderer_with_version(FLOWMAT_VERSION + 1000, &good, &other));
    INVALID("header_version", flowmat_create_renderer_with_version(0, &good, &other));
    WITH(FlowmatRendererDesc, good, allocator = &(FlowmatAllocator){0},
         INVALID("allocator.allocate", flowmat_create_renderer(&bad, &other)));

    good.features.independent_blend = false;
    OK(flowmat_create_renderer(&good, &other));
    UNSUPPORTED("independentBlend", flowmat_add_target(other, &PASS, &target));
    OK(flowmat_add_primitive(other, "quad", &mesh));
    STALE("mesh", flowmat_remove_mesh(other, quad));
    OK(flowmat_destroy_renderer(other));
    /* The next renderer may take the place of the last, but never its handles. */
    OK(flowmat_create_renderer(&good, &next));
    STALE("renderer", flowmat_destroy_renderer(other));
    STALE("renderer", flowmat_get_memory_use(other, &memory));
    OK(flowmat_destroy_renderer(next));

    INVALID("null", flowmat_get_memory_use(renderer, NULL));
    OK(flowmat_get_memory_use(renderer, &memory));
    EXPECT(memory.used > 0 && memory.used <= memory.reserved);
}

static void check_textures(void) {
    Pattern pattern = pattern_waves(1, 1, 0);
    FlowmatTextureDesc good = {.pixels = pixels_of(&pattern)};
    FlowmatTexture texture = {0};
    STALE("texture", flowmat_remove_texture(renderer, texture));
    INVALID("desc", flowmat_add_texture(renderer, NULL, &texture));
#define BAD_TEXTURE(change, word) \
    WITH(FlowmatTextureDesc, good, change, INVALID(word, flowmat_add_texture(renderer, &bad, &texture)))
    BAD_TEXTURE(pixels.data = NULL, "data");
    BAD_TEXTURE(pixels.size -= 1, "size");
    BAD_TEXTURE(pixels.width = UINT32_MAX, "size");
    BAD_TEXTURE(pixels = (FlowmatPixels){0}, "0x0");
    BAD_TEXTURE(pixels.precision = NO_SUCH_VALUE, "precision");
    BAD_TEXTURE(sampling.wrap_v = NO_SUCH_VALUE, "wrap_v");
    BAD_TEXTURE(sampling.filter = NO_SUCH_VALUE, "filter");
    INVALID("outside", flowmat_update_texture(renderer, currents, UINT32_MAX, 0, &good.pixels));
    INVALID("null", flowmat_add_host_texture(renderer, &(FlowmatHostTextureDesc){.format = TEXTURE_FORMAT}, &texture));
    IN_USE("texture", flowmat_remove_texture(renderer, colors));

    OK(flowmat_add_texture(renderer, &good, &texture));
    OK(flowmat_remove_texture(renderer, texture));
    STALE("texture", flowmat_remove_texture(renderer, texture));
    STALE("texture", flowmat_set_texture(renderer, river, "main", texture));
    STALE("texture", flowmat_update_texture(renderer, texture, 0, 0, &good.pixels));
}

static void check_materials(void) {
    FlowmatMaterial material = {0};
    FlowmatPhases phases;
    double numbers[2];
    char name[16];
    bool on;
    STALE("material", flowmat_set_number(renderer, material, "speed", 1));
    INVALID("water", flowmat_add_material(renderer, NULL, "treacle", &material));
    INVALID("kind", flowmat_set_kind(renderer, river, NULL));
    INVALID("speed", flowmat_set_number(renderer, river, "sped", 1));
    INVALID("parameter", flowmat_set_number(renderer, river, NULL, 1));
    INVALID("speed", flowmat_set_number(renderer, river, "speed", NAN));
    INVALID("tiling", flowmat_set_numbers(renderer, river, "tiling", (double[]){1, 2, 3}, 3));
    INVALID("numbers", flowmat_set_numbers(renderer, river, "tiling", numbers, SIZE_MAX));
    INVALID("speed", flowmat_set_switch(renderer, river, "speed", true));
    INVALID("additive", flowmat_set_choice(renderer, river, "blend", "smear"));
    INVALID("main", flowmat_set_texture(renderer, river, "mane", colors));
    INVALID("foam", flowmat_set_texture(renderer, river, "foam", colors));
    INVALID("count", flowmat_get_numbers(renderer, river, "tiling", numbers, 1));
    INVALID("size", flowmat_get_choice(renderer, river, "blend", name, strlen("opaque")));
    INVALID("flowmat_get_numbers", flowmat_get_switch(renderer, river, "speed", &on));
    INVALID("time", flowmat_get_phases(renderer, river, INFINITY, &phases));
    IN_USE("material", flowmat_remove_material(renderer, river));
    OK(flowmat_get_phases(renderer, river, 3, &phases));
    EXPECT(fabs(phases.phase[0] - 0.2) < 1e-6 && phases.cycle == 1);
    FlowmatShaderInputs inputs;
    OK(flowmat_get_shader_inputs(renderer, river, &inputs));
    EXPECT(inputs.uniforms && inputs.main.imageView && inputs.main.imageView != inputs.flow.imageView);

    OK(flowmat_add_material(renderer, "spare", "flow", &material));
    INVALID("prepare", flowmat_get_shader_inputs(renderer, material, &inputs));
    OK(flowmat_set_numbers(renderer, material, "tiling", (double[]){2, 3}, 2));
    OK(flowmat_set_switch(renderer, material, "double_sided", true));
    OK(flowmat_set_choice(renderer, material, "blend", "alpha"));
    OK(flowmat_get_numbers(renderer, material, "tiling", numbers, 2));
    OK(flowmat_get_switch(renderer, material, "double_sided", &on));
    OK(flowmat_get_choice(renderer, material, "blend", name, sizeof name));
    EXPECT(numbers[0] == 2 && numbers[1] == 3 && on && !strcmp(name, "alpha"));
    OK(flowmat_remove_material(renderer, material));
    STALE("material", flowmat_remove_material(renderer, material));
}

static void check_meshes_and_objects(void) {
    FlowmatMesh mesh = {0};
    FlowmatObject object = {0};
    STALE("mesh", flowmat_add_object(renderer, mesh, river, NULL, &object));
    STALE("object", flowmat_set_visible(renderer, object, false));
    INVALID("sphere", flowmat_add_primitive(renderer, "teapot", &mesh));
#define BAD_MESH(change, word) \
    WITH(FlowmatMeshDesc, QUAD, change, INVALID(word, flowmat_add_mesh(renderer, &bad, &mesh)))
    BAD_MESH(vertices = NULL, "vertices");
    BAD_MESH(vertex_count = SIZE_MAX, "vertices");
    BAD_MESH(vertex_count = 3, "vert");
    BAD_MESH(index_count = 5, "triangles");
    INVALID("mesh", flowmat_add_host_mesh(renderer, &(FlowmatHostMeshDesc){.count = 3}, &mesh));
    INVALID("finite", flowmat_set_transform(renderer, surface, (float[16]){NAN}));
    IN_USE("mesh", flowmat_remove_mesh(renderer, quad));

    Buffer buffer = buffer_create(&engine, sizeof CORNERS, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
    memcpy(buffer.bytes, CORNERS, sizeof CORNERS);
    FlowmatHostMeshDesc triangle = {
        .positions = {buffer.handle, 0, sizeof *CORNERS, VK_FORMAT_R32G32B32_SFLOAT},
        .uvs = {buffer.handle, offsetof(FlowmatVertex, uv), sizeof *CORNERS, VK_FORMAT_R32G32_SFLOAT},
        .count = 3,
    };
    OK(flowmat_add_host_mesh(renderer, &triangle, &mesh));
    OK(flowmat_add_object(renderer, mesh, river, NULL, &object));
    OK(flowmat_set_transform(renderer, object, IDENTITY));
    EXPECT(draw_frame() == 2);

    FlowmatHostMeshAttributes host_attributes = {.second_uvs = triangle.uvs};
    OK(flowmat_update_host_mesh(renderer, mesh, &triangle, &host_attributes));
    EXPECT(draw_frame() == 2);
    host_attributes.second_uvs.stride = 0;
    INVALID("second_uvs", flowmat_update_host_mesh(renderer, mesh, &triangle, &host_attributes));
    FlowmatVertex distant_corners[4];
    memcpy(distant_corners, CORNERS, sizeof CORNERS);
    for (int index = 0; index < 4; index++) distant_corners[index].position[0] += 9;
    WITH(FlowmatMeshDesc, QUAD, vertices = distant_corners, OK(flowmat_update_mesh(renderer, mesh, &bad, NULL)));
    EXPECT(draw_frame() == 1);
    FlowmatMeshAttributes attributes = {.colors = (const float[16]){1}, .second_uvs = (const float[8]){1}};
    OK(flowmat_update_mesh(renderer, mesh, &QUAD, &attributes));
    EXPECT(draw_frame() == 2);
    FlowmatMesh colored_mesh;
    OK(flowmat_add_mesh_with_attributes(renderer, &QUAD, &attributes, &colored_mesh));
    OK(flowmat_remove_mesh(renderer, colored_mesh));
    STALE("mesh", flowmat_update_mesh(renderer, colored_mesh, &QUAD, NULL));
    attributes.colors = (const float[16]){[15] = NAN};
    INVALID("vertex 3", flowmat_add_mesh_with_attributes(renderer, &QUAD, &attributes, &colored_mesh));

    OK(flowmat_set_visible(renderer, object, false));
    EXPECT(draw_frame() == 1);
    OK(flowmat_remove_object(renderer, object));
    STALE("object", flowmat_remove_object(renderer, object));
    OK(flowmat_remove_mesh(renderer, mesh));
    STALE("mesh", flowmat_remove_mesh(renderer, mesh));
    VK(vkQueueWaitIdle(engine.queue));
    buffer_destroy(&engine, &buffer);
}

static void check_steady_table(void) {
    FlowmatSteadyTable table;
    OK(flowmat_take_steady_table(renderer, colors, NULL, 0, &table));
    size_t size = 4 * table.width * table.height;
    uint8_t *texels = malloc(size);
    INVALID("requested", flowmat_take_steady_table(renderer, colors, texels, size, &table));
    STALE("texture", flowmat_request_steady_table(renderer, (FlowmatTexture){0}));
    OK(flowmat_request_steady_table(renderer, colors));
    draw_frame();
    OK(flowmat_take_steady_table(renderer, colors, texels, size, &table));
    EXPECT(!table.is_ready);
    draw_frame();
    INVALID("size", flowmat_take_steady_table(renderer, colors, texels, size - 1, &table));
    OK(flowmat_take_steady_table(renderer, colors, texels, size, &table));
    EXPECT(table.is_ready && table.statistics.size[0] == PATTERN_SIDE);
    /* The middle of the last row is a separation of zero, where the correlation is 1. */
    EXPECT(texels[size - 4 * (table.width / 2 + 1)] == 255);
    free(texels);
}

static void check_targets_and_frames(void) {
    FlowmatTarget target = {0};
    STALE("target", flowmat_compile(renderer, target));
#define BAD_TARGET(change, word) \
    WITH(FlowmatTargetDesc, PASS, change, INVALID(word, flowmat_add_target(renderer, &bad, &target)))
    BAD_TARGET(color_formats = NULL, "color_formats");
    BAD_TARGET(color_count = UINT32_MAX, "attachments");
    BAD_TARGET(encoding = NO_SUCH_VALUE, "encoding");
    BAD_TARGET(depth = NO_SUCH_VALUE, "depth");
    BAD_TARGET(front_face = NO_SUCH_VALUE, "front_face");
    WITH(FlowmatTargetDesc, PASS, samples = 3, UNSUPPORTED("samples", flowmat_add_target(renderer, &bad, &target)));
    OK(flowmat_add_target(renderer, &PASS, &target));

    FlowmatFrame good = this_frame();
    VkCommandBuffer commands = prepare_frame();
    INVALID("commands", flowmat_prepare(renderer, NULL, &good));
    INVALID("frame", flowmat_prepare(renderer, commands, NULL));
#define BAD_FRAME(change, word) \
    WITH(FlowmatFrame, good, change, INVALID(word, flowmat_prepare(renderer, commands, &bad)))
    BAD_FRAME(views = NULL, "views");
    BAD_FRAME(view_count = SIZE_MAX, "views");
    BAD_FRAME(finished_below += 1, "finished");
    BAD_FRAME(time = NAN, "time");
    BAD_FRAME(views = &(FlowmatView){.target = target}, "viewport");
    engine_begin_pass(&engine, commands);
    INVALID("commands", flowmat_draw(renderer, NULL, view.target, FLOWMAT_QUEUES_ALL, NULL));
    INVALID("queues", flowmat_draw(renderer, commands, view.target, NO_SUCH_VALUE, NULL));
    INVALID("prepare", flowmat_draw(renderer, commands, target, FLOWMAT_QUEUES_ALL, NULL));
    OK(flowmat_remove_target(renderer, target));
    STALE("target", flowmat_remove_target(renderer, target));
    STALE("target", flowmat_draw(renderer, commands, target, FLOWMAT_QUEUES_ALL, NULL));
    vkCmdEndRendering(commands);
    engine_end_frame(&engine);
}

static void check_output(FlowmatMethod method, const char *file) {
    VkImageUsageFlags usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_STORAGE_BIT |
                              VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    Image image = image_create(&engine, WIDTH, HEIGHT, COLOR_FORMAT, usage);
    FlowmatOutputDesc good = {
        .image = image.handle, .format = COLOR_FORMAT, .width = WIDTH, .height = HEIGHT, .method = method};
    FlowmatFill fill = {.material = river};
    STALE("output", flowmat_compile_fill(renderer, fill.output, river));
#define BAD_OUTPUT(change, word) \
    WITH(FlowmatOutputDesc, good, change, INVALID(word, flowmat_add_output(renderer, &bad, &fill.output)))
    BAD_OUTPUT(image = VK_NULL_HANDLE, "null");
    BAD_OUTPUT(width = 0, "output");
    BAD_OUTPUT(method = NO_SUCH_VALUE, "method");
    OK(flowmat_add_output(renderer, &good, &fill.output));
    OK(flowmat_compile_fill(renderer, fill.output, river));

    VkCommandBuffer commands = prepare_frame();
    INVALID("fills", flowmat_fill(renderer, commands, NULL, 1));
    OK(flowmat_fill(renderer, commands, &fill, 1));
    engine_end_frame(&engine);
    image.layout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
    image_save(&engine, &image, file);
    OK(flowmat_remove_output(renderer, fill.output));
    STALE("output", flowmat_remove_output(renderer, fill.output));
    image_destroy(&engine, &image);
}

/* Saves a lit river without a backdrop and with one, whose red serves as its depth too. */
static void check_packed_texture(void) {
    FlowmatMaterial river;
    FlowmatSteadyTable table;
    uint32_t side;
    OK(flowmat_add_material(renderer, "packed", "river", &river));
    OK(flowmat_take_steady_table(renderer, colors, NULL, 0, &table));
    OK(flowmat_request_packed_texture(renderer, river, &side));
    size_t packed_size = 4 * side * side;
    size_t table_size = 4 * table.width * table.height;
    uint8_t *texels = malloc(packed_size + table_size);
    uint8_t *table_texels = texels + packed_size;
    draw_frame();
    draw_frame();
    INVALID("packed_texels", flowmat_take_packed_texture(renderer, river, texels, packed_size - 1, table_texels, table_size, &table));
    OK(flowmat_take_packed_texture(renderer, river, texels, packed_size, table_texels, table_size, &table));
    EXPECT(table.is_ready && table.statistics.size[0] == side);
    double red_sum = 0;
    for (size_t offset = 0; offset < packed_size; offset += 4) red_sum += texels[offset] / 255.0;
    EXPECT(fabs(red_sum / (side * side) - table.statistics.near_mean[0]) < 0.01);
    INVALID("requested", flowmat_take_packed_texture(renderer, river, texels, packed_size, table_texels, table_size, &table));
    OK(flowmat_remove_material(renderer, river));
    free(texels);
}

static void check_lit_river(void) {
    Pattern waves = pattern_waves(3, 2, 0.2);
    Image pattern = image_upload(&engine, &waves);
    Image bed = image_create(&engine, WIDTH, HEIGHT, COLOR_FORMAT,
                             VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
    VkCommandBuffer commands = prepare_frame();
    image_transition(commands, &bed, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vkCmdClearColorImage(commands, bed.handle, bed.layout, &(VkClearColorValue){{0.45f, 0, 0, 1}}, 1,
                         &(VkImageSubresourceRange){bed.aspect, 0, 1, 0, 1});
    image_transition(commands, &bed, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    engine_end_frame(&engine);

    FlowmatMaterial material;
    FlowmatTexture foam;
    FlowmatObject object;
    OK(flowmat_add_host_texture(renderer, &(FlowmatHostTextureDesc){.view = pattern.view, .format = TEXTURE_FORMAT}, &foam));
    OK(flowmat_add_material(renderer, "lit", "river", &material));
    OK(flowmat_set_texture(renderer, material, "flow", currents));
    OK(flowmat_set_texture(renderer, material, "foam", foam));
    OK(flowmat_set_number(renderer, material, "clarity", 2));
    OK(flowmat_add_object(renderer, quad, material, NULL, &object));
    OK(flowmat_set_visible(renderer, surface, false));
    EXPECT(draw_frame() == 1);
    image_save(&engine, &engine.color, "lit.ppm");

    INVALID("null", flowmat_set_backdrop(renderer, view.target, bed.view, VK_NULL_HANDLE));
    STALE("target", flowmat_set_backdrop(renderer, (FlowmatTarget){0}, bed.view, bed.view));
    OK(flowmat_set_backdrop(renderer, view.target, bed.view, bed.view));
    OK(flowmat_touch_texture(renderer, foam));
    /* With a backdrop, wet banks and the like are further draws. */
    EXPECT(draw_frame() >= 1);
    image_save(&engine, &engine.color, "backdrop.ppm");

    OK(flowmat_set_backdrop(renderer, view.target, VK_NULL_HANDLE, VK_NULL_HANDLE));
    OK(flowmat_set_visible(renderer, surface, true));
    OK(flowmat_remove_object(renderer, object));
    OK(flowmat_remove_material(renderer, material));
    EXPECT(draw_frame() == 1);
    OK(flowmat_remove_texture(renderer, foam));
    STALE("texture", flowmat_touch_texture(renderer, foam));
    VK(vkQueueWaitIdle(engine.queue));
    image_destroy(&engine, &bed);
    image_destroy(&engine, &pattern);
}

static void check_velocities(void) {
    /* The centre of a texel in the top row. The default axes run left and down. */
    const float u = 8.5f / PATTERN_SIDE, v = 1 - 0.5f / PATTERN_SIDE, tripled[16] = {3, [5] = 3, [10] = 3, [15] = 1};
    Pattern map = pattern_waves(1, 1, 0.4);
    double along_u = (1 - map.rgba[8 * 4] / 127.5) * 0.2 * 0.4, along_v = (1 - map.rgba[8 * 4 + 1] / 127.5) * 0.2 * 0.4;
    const float above[3] = {u - 0.5f, v - 0.5f, 1}, boat[3] = {3 * above[0], 3 * above[1], 1};
    FlowmatLocator own, built_in;
    FlowmatFlowMap flow_map = {0};
    FlowmatSpot spot;
    FlowmatUvVelocity drift;
    FlowmatVelocity world;
    STALE("flow map", flowmat_velocity_at_uv(renderer, river, flow_map, u, v, &drift));
    OK(flowmat_add_flow_map(renderer, &(FlowmatTextureDesc){.pixels = pixels_of(&map)}, &flow_map));
    OK(flowmat_add_locator(renderer, &QUAD, &own));
    OK(flowmat_add_primitive_locator(renderer, "quad", &built_in));
    INVALID("point", flowmat_nearest(renderer, own, NULL, &spot));
    OK(flowmat_nearest(renderer, own, above, &spot));
    EXPECT(spot.found && hypot(spot.uv[0] - u, spot.uv[1] - v) < 1e-5);
    OK(flowmat_raycast(renderer, built_in, above, (float[]){0, 0, -1}, &spot));
    EXPECT(spot.found && hypot(spot.uv[0] - u, spot.uv[1] - v) < 1e-5);
    OK(flowmat_velocity_at_uv(renderer, river, flow_map, u, v, &drift));
    EXPECT(hypot(drift.u - along_u, drift.v - along_v) < 1e-4);
    OK(flowmat_velocity_at_point(renderer, river, flow_map, own, tripled, boat, &world));
    EXPECT(hypot(world.x - 3 * along_u, world.y - 3 * along_v) < 1e-4 && world.z == 0);
    OK(flowmat_remove_locator(renderer, own));
    STALE("locator", flowmat_remove_locator(renderer, own));
    OK(flowmat_remove_flow_map(renderer, flow_map));
    STALE("flow map", flowmat_remove_flow_map(renderer, flow_map));
}

int main(int argc, char **argv) {
    engine = engine_start(argc, argv);
    EXPECT(!strcmp(flowmat_last_error(), ""));
    build_scene();
    check_renderers();
    check_textures();
    check_materials();
    check_meshes_and_objects();
    check_steady_table();
    OK(flowmat_set_shading_cache_enabled(renderer, false));
    OK(flowmat_set_compile_thread_count(renderer, 2));
    check_targets_and_frames();
    check_output(FLOWMAT_METHOD_FRAGMENT, "fragment.ppm");
    check_output(FLOWMAT_METHOD_COMPUTE, "compute.ppm");
    check_lit_river();
    check_packed_texture();
    check_velocities();
    EXPECT(draw_frame() == 1);
    image_save(&engine, &engine.color, "after.ppm");
    return finish_test(&engine, renderer);
}
