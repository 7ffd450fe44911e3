/* Splines and baking, against flows whose direction is known. */
#include <math.h>

#include "expect.h"

enum { SIDE = 80, CELL_COUNT = SIDE * SIDE, MAP_WIDTH = 64, MAP_HEIGHT = 32 };

static FlowmatRenderer renderer;
static uint16_t texels[MAP_HEIGHT][MAP_WIDTH][4];

static void fill_heights(float *heights) {
    for (int index = 0; index < CELL_COUNT; index++) heights[index] = 2;
}

/* The motion of the map along u and v, in the default axes. */
static float get_motion(int column, int row, int axis) {
    return 1 - 2 * (texels[row][column][axis] / 65535.0f);
}

static void check_carving(void) {
    static float heights[CELL_COUNT], expected[CELL_COUNT];
    FlowmatSplinePoint points[2] = {{{-25, 2, -30.5f}, 4, 1}, {{-15, 2, -30.5f}, 4, 1}};
    const FlowmatRiverSpline spline = {points, 2, 3};
    const FlowmatHeightfield terrain = {heights, SIDE, SIDE, {1, 1}};
    fill_heights(heights);
    OK(flowmat_carve_rivers(&spline, 1, &terrain, 0, expected));
    EXPECT(expected[0] == 2 && expected[9 * SIDE + 20] == 1);

    FlowmatWaterSource source;
    size_t source_count;
    OK(flowmat_get_river_sources(&spline, 1, &terrain, 0.03f, &source, &source_count));
    EXPECT(source_count == 1 && source.position[0] == -25 && source.discharge == 3);

    FlowmatRiverCarver carver;
    FlowmatCellRange cells;
    OK(flowmat_add_river_carver(renderer, &terrain, -INFINITY, &carver));
    OK(flowmat_update_river_carver(renderer, carver, &spline, 1, heights, CELL_COUNT, &cells));
    EXPECT(!memcmp(heights, expected, sizeof heights) && cells.column_count == 32 && cells.row_count == 32);
    OK(flowmat_update_river_carver(renderer, carver, &spline, 1, heights, CELL_COUNT, &cells));
    EXPECT(cells.column_count == 0);
    INVALID("expected 6400", flowmat_update_river_carver(renderer, carver, NULL, 0, heights, 1, &cells));
    INVALID("`heights` is null", flowmat_update_river_carver(renderer, carver, NULL, 0, NULL, CELL_COUNT, &cells));
    OK(flowmat_update_river_carver(renderer, carver, NULL, 0, heights, CELL_COUNT, &cells));
    fill_heights(expected);
    EXPECT(!memcmp(heights, expected, sizeof heights));
    OK(flowmat_remove_river_carver(renderer, carver));
    STALE("river carver", flowmat_remove_river_carver(renderer, carver));

    points[1].width = 0;
    INVALID("`width` is 0", flowmat_carve_rivers(&spline, 1, &terrain, 0, heights));
}

static void check_ribbon(void) {
    const FlowmatSplinePoint points[2] = {{{0, 1, 0}, 4, 1}, {{12, 0, 0}, 4, 1}};
    const FlowmatRiverSpline spline = {points, 2, -1};
    FlowmatMesh ribbon;
    OK(flowmat_add_ribbon_mesh(renderer, &spline, 1, 8, &ribbon));
    OK(flowmat_remove_mesh(renderer, ribbon));
    INVALID("distinct points", flowmat_add_ribbon_mesh(renderer, NULL, 0, 8, &ribbon));

    FlowmatMeshCounts counts;
    OK(flowmat_get_ribbon_geometry(&spline, 1, NULL, 0, NULL, 0, &counts));
    FlowmatVertex *vertices = malloc(counts.vertex_count * sizeof *vertices);
    uint32_t *indices = malloc(counts.index_count * sizeof *indices);
    OK(flowmat_get_ribbon_geometry(&spline, 1, vertices, counts.vertex_count, indices, counts.index_count, &counts));
    FlowmatMeshDesc mesh = {"river", vertices, counts.vertex_count, indices, counts.index_count};
    FlowmatBakedFlow flow;
    OK(flowmat_bake_mesh(&mesh, NULL, MAP_WIDTH, MAP_HEIGHT, texels[0][0], &flow));
    EXPECT(get_motion(32, 16, 0) > 0.3f && fabsf(get_motion(32, 16, 1)) < 0.02f && flow.tiling[0] == 1);

    /* Upstream, at an even 1.5 m/s. The uvs span the 12.04 m of the slope and two margins of 0.5%. */
    const FlowmatPort ports[2] = {{{12, 0, 0}, 0, 0}, {{0, 1, 0}, 0, 0}};
    const float zero = 0;
    FlowmatMeshBakeDesc desc = {.inflows = &ports[0], .inflow_count = 1, .outflows = &ports[1], .outflow_count = 1,
                                .drag = &zero, .gravity = &zero, .speed = 1.5f};
    const float expected_uv_speed = -1.5f / (12.04f * 1.01f);
    OK(flowmat_bake_mesh(&mesh, &desc, MAP_WIDTH, MAP_HEIGHT, texels[0][0], &flow));
    EXPECT(fabsf(get_motion(32, 16, 0) * flow.full_scale / expected_uv_speed - 1) < 0.03f);
    float (*colors)[4] = malloc(counts.vertex_count * sizeof *colors);
    OK(flowmat_bake_vertex_colors(&mesh, &desc, colors[0], &flow));
    EXPECT(fabsf((1 - 2 * colors[counts.vertex_count / 2][0]) * flow.full_scale / expected_uv_speed - 1) < 0.03f);

    /* A wall across the middle of the river stops the water in front of it. */
    const FlowmatVertex corners[3] = {{.position = {6, -1, -2}}, {.position = {6, -1, 2}}, {.position = {6, 2, 0}}};
    const FlowmatMeshDesc wall = {"wall", corners, 3, (const uint32_t[]){0, 1, 2}, 3};
    desc.obstacles = &wall;
    desc.obstacle_count = 1;
    OK(flowmat_bake_mesh(&mesh, &desc, MAP_WIDTH, MAP_HEIGHT, texels[0][0], &flow));
    EXPECT(fabsf(get_motion(33, 16, 0) * flow.full_scale / expected_uv_speed) < 0.5f);

    INVALID("0x32", flowmat_bake_mesh(&mesh, NULL, 0, MAP_HEIGHT, texels[0][0], &flow));
    INVALID("2 GiB", flowmat_bake_mesh(&mesh, NULL, UINT32_MAX, UINT32_MAX, texels[0][0], &flow));
    INVALID("`mesh` is null", flowmat_bake_vertex_colors(NULL, NULL, colors[0], &flow));
    WITH(FlowmatMeshBakeDesc, desc, speed = NAN, INVALID("speed", flowmat_bake_vertex_colors(&mesh, &bad, colors[0], &flow)));
    free(colors);
    free(indices);
    free(vertices);
}

static void check_mask(void) {
    static uint8_t colors[MAP_HEIGHT][MAP_WIDTH][4];
    const FlowmatPixels mask = {MAP_WIDTH, MAP_HEIGHT, FLOWMAT_PRECISION_U8, colors, sizeof colors};
    memset(colors, 255, sizeof colors);
    INVALID("inflow", flowmat_bake_mask(&mask, NULL, texels[0][0]));
    for (int row = 0; row < MAP_HEIGHT; row++) {
        memcpy(colors[row][0], (uint8_t[]){255, 0, 0}, 3);
        memcpy(colors[row][MAP_WIDTH - 1], (uint8_t[]){0, 0, 255}, 3);
    }
    OK(flowmat_bake_mask(&mask, NULL, texels[0][0]));
    EXPECT(get_motion(32, 16, 0) > 0.9f && fabsf(get_motion(32, 16, 1)) < 0.01f);
    INVALID("drag", flowmat_bake_mask(&mask, &(float){2}, texels[0][0]));
}

int main(int argc, char **argv) {
    Engine engine = engine_start(argc, argv);
    FlowmatRendererDesc desc = describe_device(&engine);
    OK(flowmat_create_renderer(&desc, &renderer));
    check_carving();
    check_ribbon();
    check_mask();
    return finish_test(&engine, renderer);
}
