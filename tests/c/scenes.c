/* Scenes, compressed textures and the backdrop copy. tests/c_api writes the scene that `--scene` names, with its
 * textures beside it, and checks the saved images. */
#include <math.h>

#include "expect.h"

static Engine engine;
static FlowmatRenderer renderer;
static FlowmatView view = FLAT_VIEW;

/* An archive whose files are those of the scene's directory, but under "level/". */
typedef struct Archive {
    unsigned read_count;
    bool is_corrupt;
} Archive;

static FILE *open_archive_file(const char *path) {
    char disk_path[4096];
    int directory_length = (int)(strrchr(engine.scene_path, '/') - engine.scene_path);
    if (strncmp(path, "level/", 6)) return NULL;
    snprintf(disk_path, sizeof disk_path, "%.*s/%s", directory_length, engine.scene_path, path + 6);
    return fopen(disk_path, "rb");
}

static bool get_file_size(void *archive, const char *path, uint64_t *size) {
    (void)archive;
    FILE *file = open_archive_file(path);
    if (!file) return false;
    fseek(file, 0, SEEK_END);
    *size = (uint64_t)ftell(file);
    return !fclose(file);
}

static bool read_file(void *user_data, const char *path, void *buffer, size_t size) {
    Archive *archive = user_data;
    archive->read_count++;
    if (archive->is_corrupt) return false;
    FILE *file = open_archive_file(path);
    EXPECT(fread(buffer, 1, size, file) == size);
    return !fclose(file);
}

static void check_lookups(FlowmatScene scene) {
    FlowmatMaterial material;
    FlowmatObject object;
    FlowmatSceneInfo info;
    FlowmatSceneCurrent current;
    FlowmatVelocity velocity;
    double speed;
    INVALID("lava", flowmat_find_material(renderer, scene, "lav", &material));
    INVALID("surface", flowmat_find_object(renderer, scene, "surfac", &object));
    OK(flowmat_find_material(renderer, scene, "lava", &material));
    OK(flowmat_get_numbers(renderer, material, "speed", &speed, 1));
    EXPECT(speed == 0.4);
    STALE("target", flowmat_set_scene_environment(renderer, scene, (FlowmatTarget){0}));
    OK(flowmat_set_scene_environment(renderer, scene, view.target));
    OK(flowmat_get_scene_info(renderer, scene, &info));
    EXPECT(info.environment.sun_intensity > 0);
    EXPECT(info.has_camera && info.camera_position[2] == 3 && info.camera_fov == 30);
    EXPECT(info.bounds_min[0] == -0.5f && info.bounds_max[1] == 0.5f && !strcmp(info.notes, ""));

    /* The centre of texel (8, 0), whose code is known. The default axes run left and down. */
    Pattern map = pattern_waves(1, 1, 0.4);
    const float point[3] = {8.5f / PATTERN_SIDE - 0.5f, 0.5f - 0.5f / PATTERN_SIDE, 0};
    OK(flowmat_add_scene_current(renderer, scene, "surface", &current));
    OK(flowmat_velocity_at_point(renderer, current.material, current.flow_map, current.locator, current.transform, point,
                                 &velocity));
    EXPECT(fabs(velocity.x - (1 - map.rgba[8 * 4] / 127.5) * 0.2 * 0.4) < 1e-4);

    OK(flowmat_find_object(renderer, scene, "surface", &object));
    OK(flowmat_set_visible(renderer, object, false));
    EXPECT(draw_view(&engine, renderer, &view) == 0);
    OK(flowmat_set_visible(renderer, object, true));
    OK(flowmat_set_scene_transform(renderer, scene, (float[16]){1, [5] = 1, [10] = 1, [12] = 9, [15] = 1}));
    EXPECT(draw_view(&engine, renderer, &view) == 0);
    OK(flowmat_set_scene_transform(renderer, scene, NULL));
}

static void check_scenes(void) {
    Archive state = {0};
    FlowmatArchive archive = {.user_data = &state, .get_file_size = get_file_size, .read_file = read_file};
    FlowmatScene scene;
    FILE_ERROR("absent.toml", flowmat_load_scene(renderer, "absent.toml", NULL, &scene));
    EXPECT(scene.id == 0);
    INVALID("path", flowmat_load_scene(renderer, NULL, NULL, &scene));
    INVALID("get_file_size", flowmat_load_scene(renderer, "level/scene.toml", &(FlowmatArchive){0}, &scene));
    FILE_ERROR("no such file", flowmat_load_scene(renderer, "scene.toml", &archive, &scene));
    FILE_ERROR("typo.toml:2", flowmat_load_scene(renderer, "level/typo.toml", &archive, &scene));
    INVALID("color_space", flowmat_load_scene(renderer, "level/gamma.toml", &archive, &scene));

    OK(flowmat_load_scene(renderer, engine.scene_path, NULL, &scene));
    check_lookups(scene);
    EXPECT(draw_view(&engine, renderer, &view) == 1);
    image_save(&engine, &engine.color, "disk.ppm");

    FlowmatMaterial material;
    FlowmatMaterial reloaded_material;
    OK(flowmat_find_material(renderer, scene, "lava", &material));
    state.is_corrupt = true;
    FILE_ERROR("read_file", flowmat_reload_scene(renderer, scene, "level/scene.toml", &archive));
    EXPECT(draw_view(&engine, renderer, &view) == 1);
    state = (Archive){0};
    OK(flowmat_reload_scene(renderer, scene, "level/scene.toml", &archive));
    EXPECT(state.read_count == 3);
    OK(flowmat_find_material(renderer, scene, "lava", &reloaded_material));
    EXPECT(reloaded_material.id == material.id);
    EXPECT(draw_view(&engine, renderer, &view) == 1);
    image_save(&engine, &engine.color, "archive.ppm");

    FlowmatMesh quad;
    FlowmatObject object;
    double speed;
    OK(flowmat_find_object(renderer, scene, "surface", &object));
    IN_USE("scene", flowmat_remove_object(renderer, object));
    OK(flowmat_add_primitive(renderer, "quad", &quad));
    OK(flowmat_add_object(renderer, quad, material, NULL, &object));
    IN_USE("material", flowmat_remove_scene(renderer, scene));
    OK(flowmat_remove_object(renderer, object));
    OK(flowmat_remove_scene(renderer, scene));
    STALE("scene", flowmat_remove_scene(renderer, scene));
    STALE("material", flowmat_get_numbers(renderer, material, "speed", &speed, 1));
    EXPECT(draw_view(&engine, renderer, &view) == 0);
}

static void check_compressed_textures(void) {
    /* Three levels of one block, whose left half is red and whose right half is green. */
    enum { LEVEL_COUNT = 3 };
    uint8_t blocks[LEVEL_COUNT][8];
    for (int level = 0; level < LEVEL_COUNT; level++) {
        memcpy(blocks[level], (uint8_t[]){0x00, 0xf8, 0xe0, 0x07, 0x50, 0x50, 0x50, 0x50}, sizeof blocks[level]);
    }
    FlowmatCompressedTextureDesc desc = {
        .format = VK_FORMAT_BC1_RGB_SRGB_BLOCK,
        .width = 4,
        .height = 4,
        .mip_levels = LEVEL_COUNT,
        .data = blocks,
        .size = sizeof blocks,
        .sampling = {.filter = FLOWMAT_FILTER_POINT},
    };
    FlowmatTexture texture;
#define BAD_TEXTURE(change, word) \
    WITH(FlowmatCompressedTextureDesc, desc, change, INVALID(word, flowmat_add_compressed_texture(renderer, &bad, &texture)))
    BAD_TEXTURE(format = TEXTURE_FORMAT, "BC format");
    BAD_TEXTURE(size -= 1, "24 bytes");
    BAD_TEXTURE(mip_levels = 4, "levels");
    BAD_TEXTURE(data = NULL, "data");
    FlowmatMaterial material;
    FlowmatMesh quad;
    FlowmatObject object;
    OK(flowmat_add_compressed_texture(renderer, &desc, &texture));
    OK(flowmat_add_material(renderer, NULL, "texture", &material));
    OK(flowmat_set_texture(renderer, material, "main", texture));
    OK(flowmat_add_primitive(renderer, "quad", &quad));
    OK(flowmat_add_object(renderer, quad, material, NULL, &object));
    EXPECT(draw_view(&engine, renderer, &view) == 1);
    image_save(&engine, &engine.color, "compressed.ppm");

    FlowmatFlowMap flow_map;
    FlowmatUvVelocity velocity;
    desc.format = VK_FORMAT_BC1_RGB_UNORM_BLOCK;
    OK(flowmat_add_compressed_flow_map(renderer, &desc, &flow_map));
    OK(flowmat_set_kind(renderer, material, "flow"));
    OK(flowmat_velocity_at_uv(renderer, material, flow_map, 0.1f, 0.5f, &velocity));
    EXPECT(velocity.u == -0.05f && velocity.v == 0.05f);
}

static void check_backdrop_errors(void) {
    FlowmatBackdropSource good = {engine.color.handle, COLOR_FORMAT, engine.depth.handle, DEPTH_FORMAT, WIDTH, HEIGHT, 0, 0};
#define BAD_SOURCE(change, word) \
    WITH(FlowmatBackdropSource, good, change, INVALID(word, flowmat_set_backdrop_source(renderer, view.target, &bad)))
    BAD_SOURCE(color_image = VK_NULL_HANDLE, "null");
    BAD_SOURCE(depth_format = COLOR_FORMAT, "depth");
    STALE("target", flowmat_set_backdrop_source(renderer, (FlowmatTarget){0}, &good));
    OK(flowmat_set_backdrop_source(renderer, view.target, NULL));
    INVALID("commands", flowmat_copy_backdrop(renderer, NULL, view.target));
    INVALID("source", flowmat_copy_backdrop(renderer, engine_begin_frame(&engine), view.target));
    engine_end_frame(&engine);
}

int main(int argc, char **argv) {
    engine = engine_start(argc, argv);
    FlowmatRendererDesc device = describe_device(&engine);
    device.features.bc_textures = engine.has_bc_textures;
    FlowmatTargetDesc pass = ENGINE_PASS;
    OK(flowmat_create_renderer(&device, &renderer));
    OK(flowmat_add_target(renderer, &pass, &view.target));
    check_scenes();
    check_compressed_textures();
    check_backdrop_errors();
    return finish_test(&engine, renderer);
}
