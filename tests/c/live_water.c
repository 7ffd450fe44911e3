/* Live water and water samplers. tests/c_api writes the scene that `--scene` names: a pool 1 m deep, with live water. */
#include <math.h>

#include "expect.h"

#define COLUMN_COUNT 40
#define ROW_COUNT 20
#define CELL_COUNT (COLUMN_COUNT * ROW_COUNT)
#define CELL_AREA 0.25
#define WALL {FLOWMAT_BOUNDARY_WALL, 0}
#define IS_NEAR(actual, expected, tolerance) (fabs((double)(actual) - (expected)) <= (tolerance))

static Engine engine;
static FlowmatRenderer renderer;
static FlowmatView view = FLAT_VIEW;
static double frame_time;
static float heights[CELL_COUNT], depths[CELL_COUNT], velocities[2 * CELL_COUNT], foam[CELL_COUNT];
static const FlowmatHeightfield BED = {heights, COLUMN_COUNT, ROW_COUNT, {0.5f, 0.5f}};

/* Runs `frame_count` frames at 60 Hz, and then enough at a standstill for the results to arrive. */
static void run_frames(int frame_count) {
    for (int index = 0; index < frame_count + 5; index++) {
        if (index > 0 && index <= frame_count) frame_time += 1.0 / 60;
        VkCommandBuffer commands = engine_begin_frame(&engine);
        FlowmatFrame frame = {.number = engine.frame, .finished_below = engine_count_finished(&engine), .time = frame_time};
        OK(flowmat_record_simulations(renderer, commands, &frame));
        OK(flowmat_prepare(renderer, commands, &frame));
        engine_end_frame(&engine);
    }
}

static FlowmatWaterSample sample_water(FlowmatWaterSampler sampler, float x, float z) {
    FlowmatWaterSample samples[2];
    OK(flowmat_sample_water(renderer, sampler, (float[]){1e6f, 0, x, z}, 2, samples));
    EXPECT(isnan(samples[0].height) && samples[0].depth == 0);
    return samples[1];
}

/* Saves the state into the arrays, and returns its volume. */
static double save_state(FlowmatSimulation simulation) {
    bool is_ready;
    OK(flowmat_request_water_state(renderer, simulation));
    OK(flowmat_take_water_state(renderer, simulation, CELL_COUNT, depths, velocities, foam, &is_ready));
    EXPECT(!is_ready);
    run_frames(0);
    INVALID("800", flowmat_take_water_state(renderer, simulation, 1, depths, velocities, foam, &is_ready));
    INVALID("foam", flowmat_take_water_state(renderer, simulation, CELL_COUNT, depths, velocities, NULL, &is_ready));
    OK(flowmat_take_water_state(renderer, simulation, CELL_COUNT, depths, velocities, foam, &is_ready));
    EXPECT(is_ready);
    double volume = 0;
    for (int index = 0; index < CELL_COUNT; index++) volume += CELL_AREA * depths[index];
    return volume;
}

static void check_bed_edits(FlowmatSimulation simulation, FlowmatWaterSampler sampler) {
    const FlowmatVertex corners[3] = {
        {.position = {-2, 3, -2}}, {.position = {0, 3, 2}}, {.position = {2, 3, -2}}};
    const FlowmatMeshDesc roof = {"roof", corners, 3, (const uint32_t[]){0, 1, 2}, 3};
    float transform[16] = {2, [5] = 4, [10] = 2, [12] = 6, [15] = 1};
    FlowmatObstacle block, bridge;
    OK(flowmat_add_primitive_obstacle(renderer, simulation, "cube", transform, &block));
    OK(flowmat_add_obstacle(renderer, simulation, &roof, NULL, &bridge));
    transform[12] = -6;
    OK(flowmat_set_obstacle_transform(renderer, simulation, block, transform));
    INVALID("outside", flowmat_set_water_bed(renderer, simulation, COLUMN_COUNT, 0, 1, 1, heights));
    OK(flowmat_set_water_bed(renderer, simulation, 0, 0, 1, 1, (float[]){5}));
    run_frames(0);
    EXPECT(sample_water(sampler, -6, 0).height == 2 && sample_water(sampler, 6, 0).depth == 1);
    /* The roof is above the water, which passes under it. */
    EXPECT(sample_water(sampler, 0, 0).height == 1 && sample_water(sampler, -9.75f, -4.75f).height == 5);
    OK(flowmat_remove_obstacle(renderer, simulation, bridge));
    STALE("obstacle", flowmat_remove_obstacle(renderer, simulation, bridge));
}

static void check_simulation(void) {
    for (int index = 0; index < CELL_COUNT; index++) depths[index] = 1;
    const FlowmatSimulationDesc desc = {.bed = BED, .state = {.depths = depths}, .boundaries = {WALL, WALL, WALL, WALL}};
    FlowmatSimulation simulation;
    FlowmatSimulationInfo info;
    FlowmatObject object;
    WITH(FlowmatSimulationDesc, desc, bed.heights = NULL, INVALID("heights", flowmat_create_simulation(renderer, &bad, &simulation)));
    WITH(FlowmatSimulationDesc, desc, bed.row_count = 3000, INVALID("2048", flowmat_create_simulation(renderer, &bad, &simulation)));
    WITH(FlowmatSimulationDesc, desc, boundaries[2].kind = 99, INVALID("kind", flowmat_create_simulation(renderer, &bad, &simulation)));
    OK(flowmat_create_simulation(renderer, &desc, &simulation));
    OK(flowmat_get_simulation_info(renderer, simulation, &info));
    EXPECT(info.column_count == COLUMN_COUNT && info.cell_size[1] == 0.5f && info.time_scale == 1);
    OK(flowmat_adapt_water_material(renderer, simulation, info.material));
    OK(flowmat_add_object(renderer, info.mesh, info.material, NULL, &object));
    check_bed_edits(simulation, info.sampler);

    double volume = save_state(simulation);
    INVALID("source 0", flowmat_set_water_sources(renderer, simulation, &(FlowmatWaterSource){{50, 0}, 1, 2}, 1));
    OK(flowmat_set_water_sources(renderer, simulation, &(FlowmatWaterSource){{0, 3}, 1, 2}, 1));
    OK(flowmat_set_water_manning(renderer, simulation, 0.02f));
    OK(flowmat_set_water_time_scale(renderer, simulation, 0.5f));
    OK(flowmat_add_water_impulse(renderer, simulation, &(FlowmatImpulse){{7, -3}, .velocity = {0, 1}, .radius = 2, .foam = 1}));
    FlowmatHull hull = {.position = {7, 3}, .velocity = {-2, 0}, .length = 3, .width = 2, .draft = 0.3f};
    OK(flowmat_set_water_hulls(renderer, simulation, &hull, 1));
    run_frames(12);
    EXPECT(IS_NEAR(save_state(simulation), volume + 0.2, 1e-3));
    FlowmatWaterSample pushed = sample_water(info.sampler, 7, -3);
    EXPECT(pushed.velocity[1] > 0.5 && sample_water(info.sampler, 7, 3).velocity[0] < -0.1);
    EXPECT(foam[4 * COLUMN_COUNT + 34] > 0.5);

    FlowmatWaterSampler saved;
    OK(flowmat_add_field_sampler(renderer, &BED, &(FlowmatWaterState){depths, velocities, foam}, &saved));
    EXPECT(sample_water(saved, 7, -3).velocity[1] == pushed.velocity[1]);
    OK(flowmat_remove_water_sampler(renderer, saved));
    STALE("sampler", flowmat_remove_water_sampler(renderer, saved));

    OK(flowmat_set_water_sources(renderer, simulation, NULL, 0));
    OK(flowmat_set_water_sinks(renderer, simulation, &(FlowmatWaterSink){{4, 0}, 1}, 1));
    OK(flowmat_set_water_boundaries(renderer, simulation, (FlowmatBoundary[]){{FLOWMAT_BOUNDARY_LEVEL, 0.5f}, WALL, WALL, WALL}));
    OK(flowmat_set_water_target_time(renderer, simulation, &(double){0.5}));
    run_frames(10);
    OK(flowmat_get_simulation_info(renderer, simulation, &info));
    EXPECT(IS_NEAR(info.time, 0.5, 0.01) && info.missing_step_count == 0);
    EXPECT(sample_water(info.sampler, 4, 0).depth == 0 && sample_water(info.sampler, -9.75f, 2).depth < 0.7);
    EXPECT(draw_view(&engine, renderer, &view) >= 1);

    IN_USE("mesh", flowmat_destroy_simulation(renderer, simulation));
    OK(flowmat_remove_object(renderer, object));
    OK(flowmat_destroy_simulation(renderer, simulation));
    STALE("simulation", flowmat_request_water_state(renderer, simulation));
    STALE("sampler", flowmat_sample_water(renderer, info.sampler, NULL, 0, NULL));
}

static void check_live_scene(void) {
    FlowmatScene scene;
    FlowmatSimulation simulation, restarted;
    FlowmatWaterSampler sampler;
    OK(flowmat_load_scene(renderer, engine.scene_path, NULL, &scene));
    OK(flowmat_get_scene_simulation(renderer, scene, &simulation));
    OK(flowmat_add_scene_sampler(renderer, scene, &sampler));
    IN_USE("simulation", flowmat_destroy_simulation(renderer, simulation));
    OK(flowmat_set_water_sinks(renderer, simulation, &(FlowmatWaterSink){{0, 0}, 1}, 1));
    EXPECT(sample_water(sampler, 0, 0).depth == 1);
    OK(flowmat_reload_scene(renderer, scene, engine.scene_path, NULL));
    run_frames(1);
    EXPECT(sample_water(sampler, 0, 0).depth == 0);
    OK(flowmat_restart_scene_simulation(renderer, scene));
    STALE("simulation", flowmat_request_water_state(renderer, simulation));
    OK(flowmat_get_scene_simulation(renderer, scene, &restarted));
    OK(flowmat_remove_scene(renderer, scene));
    STALE("simulation", flowmat_request_water_state(renderer, restarted));
}

static void check_baked_scene(void) {
    FlowmatScene scene;
    FlowmatSimulation simulation;
    FlowmatSceneCurrent current;
    FlowmatWaterSampler scene_sampler, surface_sampler;
    OK(flowmat_load_scene(renderer, "builtin:river.toml", NULL, &scene));
    INVALID("live", flowmat_get_scene_simulation(renderer, scene, &simulation));
    OK(flowmat_add_scene_sampler(renderer, scene, &scene_sampler));
    OK(flowmat_add_scene_current(renderer, scene, "simulated-water", &current));
    FlowmatBakedSurface surface = {.locator = current.locator, .material = current.material, .flow_map = current.flow_map};
    memcpy(surface.transform, current.transform, sizeof surface.transform);
    OK(flowmat_add_surface_sampler(renderer, &surface, 1, NULL, &surface_sampler));
    /* The middle of the pool. */
    FlowmatWaterSample with_bed = sample_water(scene_sampler, 0.5f, 0), without_bed = sample_water(surface_sampler, 0.5f, 0);
    EXPECT(with_bed.depth > 0.5 && with_bed.depth < 3 && isinf(without_bed.depth));
    EXPECT(with_bed.height == without_bed.height && with_bed.velocity[1] == without_bed.velocity[1]);
    OK(flowmat_remove_scene(renderer, scene));
}

int main(int argc, char **argv) {
    engine = engine_start(argc, argv);
    FlowmatRendererDesc desc = describe_device(&engine);
    OK(flowmat_create_renderer(&desc, &renderer));
    OK(flowmat_add_target(renderer, &(FlowmatTargetDesc)ENGINE_PASS, &view.target));
    check_simulation();
    check_live_scene();
    check_baked_scene();
    return finish_test(&engine, renderer);
}
