/* The light of a target. Each check renders a matte or a mirroring quad, and reads the centre of the image. */
#include <math.h>

#include "expect.h"

enum { CUBE_SIDE = 8 };

static Engine engine;
static FlowmatRenderer renderer;
static FlowmatView view = FLAT_VIEW;

/* Expects the sRGB codes of the centre pixel to be near the given ones. */
static void expect_center(const char *description, int red, int green, int blue) {
    char path[4096];
    unsigned char actual[3];
    EXPECT(draw_view(&engine, renderer, &view) == 1);
    image_save(&engine, &engine.color, "lighting.ppm");
    snprintf(path, sizeof path, "%s/lighting.ppm", engine.output_directory);
    FILE *file = fopen(path, "rb");
    EXPECT(file && !fseek(file, -3L * (WIDTH * HEIGHT / 2 - WIDTH / 2), SEEK_END));
    EXPECT(fread(actual, 1, 3, file) == 3 && !fclose(file));
    if (abs(actual[0] - red) <= 3 && abs(actual[1] - green) <= 3 && abs(actual[2] - blue) <= 3) return;
    fprintf(stderr, "%s: expected %d %d %d, got %d %d %d\n", description, red, green, blue, actual[0], actual[1], actual[2]);
    failure_count++;
}

static Image upload_solid(uint8_t red, uint8_t green, uint8_t blue) {
    static Pattern pattern;
    for (size_t index = 0; index < sizeof pattern.rgba; index += 4) {
        memcpy(&pattern.rgba[index], (uint8_t[]){red, green, blue, 255}, 4);
    }
    return image_upload(&engine, &pattern);
}

/* A cube whose +Z face is blue and whose other faces are red. */
static Image create_cube(void) {
    Image cube = {0};
    VkImageCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT,
        .imageType = VK_IMAGE_TYPE_2D,
        .format = TEXTURE_FORMAT,
        .extent = {CUBE_SIDE, CUBE_SIDE, 1},
        .mipLevels = 1,
        .arrayLayers = 6,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT,
    };
    VK(vkCreateImage(engine.device, &info, NULL, &cube.handle));
    VkMemoryRequirements requirements;
    vkGetImageMemoryRequirements(engine.device, cube.handle, &requirements);
    VkMemoryAllocateInfo allocation = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = requirements.size};
    while (!(requirements.memoryTypeBits >> allocation.memoryTypeIndex & 1)) allocation.memoryTypeIndex++;
    VK(vkAllocateMemory(engine.device, &allocation, NULL, &cube.memory));
    VK(vkBindImageMemory(engine.device, cube.handle, cube.memory, 0));
    VkImageViewCreateInfo view_info = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
        .image = cube.handle,
        .viewType = VK_IMAGE_VIEW_TYPE_CUBE,
        .format = TEXTURE_FORMAT,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 6},
    };
    VK(vkCreateImageView(engine.device, &view_info, NULL, &cube.view));

    VkCommandBuffer commands = engine_begin_frame(&engine);
    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
        .newLayout = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
        .image = cube.handle,
        .subresourceRange = view_info.subresourceRange,
    };
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, stages, stages, 0, 0, NULL, 0, NULL, 1, &barrier);
    for (uint32_t face = 0; face < 6; face++) {
        VkClearColorValue color = {{face != 4, 0, face == 4, 1}};
        VkImageSubresourceRange range = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, face, 1};
        vkCmdClearColorImage(commands, cube.handle, barrier.newLayout, &color, 1, &range);
    }
    barrier.srcAccessMask = barrier.dstAccessMask;
    barrier.dstAccessMask = VK_ACCESS_SHADER_READ_BIT;
    barrier.oldLayout = barrier.newLayout;
    barrier.newLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL;
    vkCmdPipelineBarrier(commands, stages, stages, 0, 0, NULL, 0, NULL, 1, &barrier);
    engine_end_frame(&engine);
    return cube;
}

/* A mask of the attachment's size, in which `visibility` of the sun reaches every pixel. */
static Image create_shadow_mask(float visibility) {
    VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    Image mask = image_create(&engine, WIDTH, HEIGHT, VK_FORMAT_R8_UNORM, usage);
    VkImageSubresourceRange range = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    VkCommandBuffer commands = engine_begin_frame(&engine);
    image_transition(commands, &mask, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    vkCmdClearColorImage(commands, mask.handle, mask.layout, &(VkClearColorValue){{visibility}}, 1, &range);
    image_transition(commands, &mask, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    engine_end_frame(&engine);
    return mask;
}

int main(int argc, char **argv) {
    engine = engine_start(argc, argv);
    FlowmatRendererDesc device = describe_device(&engine);
    FlowmatTargetDesc pass = ENGINE_PASS;
    FlowmatMaterial material;
    FlowmatMesh quad;
    FlowmatObject object;
    FlowmatTexture texture;
    OK(flowmat_create_renderer(&device, &renderer));
    OK(flowmat_add_target(renderer, &pass, &view.target));
    OK(flowmat_add_material(renderer, "surface", "lit", &material));
    OK(flowmat_set_number(renderer, material, "roughness", 1));
    OK(flowmat_add_primitive(renderer, "quad", &quad));
    OK(flowmat_add_object(renderer, quad, material, NULL, &object));
    FlowmatTarget target = view.target;
    Image black = upload_solid(0, 0, 0);
    Image green = upload_solid(0, 200, 0);
    Image mask = create_shadow_mask(0.4f);
    Image cube = create_cube();

    /* Half of pi lights a white surface to 0.5, less 3% that the specular layer takes: the code 185. */
    FlowmatEnvironment environment;
    OK(flowmat_get_default_environment(&environment));
    EXPECT(environment.up[1] == 1 && fabs(environment.sun_intensity - 3.14159) < 1e-4);
    memcpy(environment.sun_direction, (float[]){0, 0, 1}, sizeof environment.sun_direction);
    memcpy(environment.sun_color, (float[]){1, 0, 0}, sizeof environment.sun_color);
    environment.sun_intensity /= 2;
    environment.sky_intensity = 0;
    INVALID("environment", flowmat_set_environment(renderer, target, NULL));
    OK(flowmat_set_environment(renderer, target, &environment));
    expect_center("the sun", 185, 0, 0);

    /* 0.4 of that is the code 122. */
    OK(flowmat_set_sun_shadow(renderer, target, &(FlowmatSunShadow){.view = mask.view, .is_mask = true}));
    expect_center("a shadow mask", 122, 0, 0);

    /* The quad is at depth 0.5, and the map holds 0. */
    FlowmatSunShadow shadow = {.view = black.view, .clip_from_world = {1, [5] = 1, [10] = 1, [14] = 0.5f, [15] = 1}};
    WITH(FlowmatSunShadow, shadow, view = VK_NULL_HANDLE, INVALID("null", flowmat_set_sun_shadow(renderer, target, &bad)));
    WITH(FlowmatSunShadow, shadow, is_depth_reversed = true, OK(flowmat_set_sun_shadow(renderer, target, &bad)));
    expect_center("a reversed shadow map", 185, 0, 0);
    OK(flowmat_set_sun_shadow(renderer, target, &shadow));
    expect_center("a shadow map", 0, 0, 0);

    FlowmatPointLight light = {.position = {0, 0, 2}, .color = {0, 0, 1}, .intensity = 2 * 3.14159f, .range = 1000};
    INVALID("at most 8", flowmat_set_point_lights(renderer, target, &light, FLOWMAT_MAX_POINT_LIGHTS + 1));
    OK(flowmat_set_point_lights(renderer, target, &light, 1));
    expect_center("a point light", 0, 0, 185);
    OK(flowmat_set_point_lights(renderer, target, NULL, 0));
    OK(flowmat_set_sun_shadow(renderer, target, NULL));

    environment.sun_intensity = 0;
    environment.sky_intensity = 1;
    OK(flowmat_set_environment(renderer, target, &environment));
    OK(flowmat_add_host_texture(renderer, &(FlowmatHostTextureDesc){.view = green.view, .format = TEXTURE_FORMAT}, &texture));
    OK(flowmat_set_environment_map(renderer, target, texture));
    OK(flowmat_touch_environment_map(renderer, target));
    expect_center("an environment map", 0, 200, 0);
    IN_USE("texture", flowmat_remove_texture(renderer, texture));
    OK(flowmat_set_environment_cube(renderer, target, VK_NULL_HANDLE));
    OK(flowmat_remove_texture(renderer, texture));

    FlowmatPlanarReflection reflection = {.view = green.view, .clip_from_world = {1, [5] = 1, [10] = 1, [15] = 1}, .plane = {0, 0, 1, 0}};
    OK(flowmat_set_kind(renderer, material, "river"));
    OK(flowmat_set_number(renderer, material, "reflectance", 1));
    OK(flowmat_set_number(renderer, material, "foam_amount", 0));
    OK(flowmat_set_number(renderer, material, "ripples", 0));
    INVALID("quality", flowmat_set_quality(renderer, target, (FlowmatQuality)3));
    OK(flowmat_set_quality(renderer, target, FLOWMAT_QUALITY_LOW));
    OK(flowmat_set_planar_reflection(renderer, target, &reflection));
    expect_center("a planar reflection", 0, 200, 0);
    OK(flowmat_set_planar_reflection(renderer, target, NULL));
    OK(flowmat_set_environment_cube(renderer, target, cube.view));
    expect_center("the +Z face of a cube map", 0, 0, 255);

    VK(vkDeviceWaitIdle(engine.device));
    image_destroy(&engine, &black);
    image_destroy(&engine, &green);
    image_destroy(&engine, &mask);
    image_destroy(&engine, &cube);
    return finish_test(&engine, renderer);
}
