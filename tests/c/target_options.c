/* The effects of objects, and targets with options. */
#include <math.h>

#include "expect.h"

static Engine engine;
static FlowmatRenderer renderer;
static FlowmatObject objects[2];
static FlowmatView view = FLAT_VIEW;
static const FlowmatTargetDesc PASS = ENGINE_PASS;

static void build_scene(void) {
    FlowmatRendererDesc desc = describe_device(&engine);
    FlowmatMaterial material;
    FlowmatMesh quad;
    OK(flowmat_create_renderer(&desc, &renderer));
    OK(flowmat_add_material(renderer, "beam", "flow", &material));
    OK(flowmat_set_numbers(renderer, material, "tint", (double[]){1, 0.5, 2}, 3));
    OK(flowmat_set_numbers(renderer, material, "scroll", (double[]){0.5, 0}, 2));
    OK(flowmat_add_primitive(renderer, "quad", &quad));
    for (int index = 0; index < 2; index++) OK(flowmat_add_object(renderer, quad, material, NULL, &objects[index]));
}

static void check_object_effects(void) {
    FlowmatObjectEffects effects, stored;
    OK(flowmat_get_object_effects(renderer, objects[0], &effects));
    EXPECT(effects.tint[0] == 1 && effects.tint[3] == 1 && effects.opacity == 1 && effects.dissolve == 0);
    effects = (FlowmatObjectEffects){.tint = {1, 0.5f, 0.25f, 1}, .opacity = 0.5f, .dissolve = 0.3f, .phase = 0.7f};
    OK(flowmat_set_object_effects(renderer, objects[0], &effects));
    WITH(FlowmatObjectEffects, effects, phase = NAN, INVALID("phase", flowmat_set_object_effects(renderer, objects[0], &bad)));
    INVALID("effects", flowmat_set_object_effects(renderer, objects[0], NULL));
    STALE("object", flowmat_get_object_effects(renderer, (FlowmatObject){0}, &stored));
    OK(flowmat_get_object_effects(renderer, objects[0], &stored));
    EXPECT(!memcmp(&effects, &stored, sizeof effects));
}

static void check_outputs(void) {
    const FlowmatTargetOptions good = {
        .outputs = (uint32_t[]){FLOWMAT_OUTPUT_NORMAL | FLOWMAT_OUTPUT_ROUGHNESS, FLOWMAT_OUTPUT_MOTION},
        .unsigned_normals = true,
        .depth_bias_slope = -1,
    };
    FlowmatTarget target;
#define BAD_OUTPUTS(first, second, word)                                    \
    WITH(FlowmatTargetOptions, good, outputs = ((uint32_t[]){first, second}), \
         INVALID(word, flowmat_add_target_with_options(renderer, &PASS, &bad, &target)))
    BAD_OUTPUTS(FLOWMAT_OUTPUT_COLOR, FLOWMAT_OUTPUT_COLOR, "repeats");
    BAD_OUTPUTS(FLOWMAT_OUTPUT_COLOR, 64, "FLOWMAT_OUTPUT_");
    BAD_OUTPUTS(FLOWMAT_OUTPUT_ALBEDO | FLOWMAT_OUTPUT_EMISSION, 0, "share");
    WITH(FlowmatTargetOptions, good, stencil_test = true,
         INVALID("stencil_format", flowmat_add_target_with_options(renderer, &PASS, &bad, &target)));
    INVALID("options", flowmat_add_target_with_options(renderer, &PASS, NULL, &target));

    OK(flowmat_add_target_with_options(renderer, &PASS, &good, &view.target));
    OK(flowmat_set_jitter(renderer, view.target, 0.25f, -0.25f));
    INVALID("jitter", flowmat_set_jitter(renderer, view.target, NAN, 0));
    EXPECT(draw_view(&engine, renderer, &view) == 1);
    OK(flowmat_reset_motion(renderer, view.target));
    OK(flowmat_reset_object_motion(renderer, objects[1]));
    EXPECT(draw_view(&engine, renderer, &view) == 1);

    OK(flowmat_add_target_with_options(renderer, &PASS, &(FlowmatTargetOptions){.outputs = (uint32_t[]){0, 0}}, &view.target));
    EXPECT(draw_view(&engine, renderer, &view) == 1);
    WITH(FlowmatTargetDesc, PASS, color_count = 0,
         OK(flowmat_add_target_with_options(renderer, &bad, &(FlowmatTargetOptions){0}, &target)));
    OK(flowmat_compile(renderer, target));
}

static void check_eyes(void) {
    FlowmatEye eyes[2] = {{.view = {1}, .projection = {1}}, {.view = {1}, .projection = {NAN}}};
    FlowmatTarget target;
    OK(flowmat_add_target_with_options(renderer, &PASS, &(FlowmatTargetOptions){.view_mask = 3}, &target));
    INVALID("expected 2", flowmat_set_eyes(renderer, target, eyes, 1));
    INVALID("eye 1", flowmat_set_eyes(renderer, target, eyes, 2));
    INVALID("eyes", flowmat_set_eyes(renderer, target, NULL, 2));
    eyes[1] = eyes[0];
    OK(flowmat_set_eyes(renderer, target, eyes, 2));
}

int main(int argc, char **argv) {
    engine = engine_start(argc, argv);
    build_scene();
    check_object_effects();
    check_outputs();
    check_eyes();
    return finish_test(&engine, renderer);
}
