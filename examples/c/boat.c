#include "boat.h"

#include <math.h>

#include "check.h"

/* In metres and seconds. */
static const float LENGTH = 1.9f;
static const float BEAM = 0.8f;
static const float DRAFT = 0.16f;
static const float COURSE_RADIUS = 4.6f;
static const float CRUISE_SPEED = 2.4f;
static const float RESPONSE_TIME = 0.25f;

enum { BOW, STERN, STARBOARD, PORT, SAMPLE_COUNT };

Boat boat_create(FlowmatRenderer renderer, FlowmatScene scene) {
    Boat boat = {.position = {-COURSE_RADIUS, 0, 0}, .velocity = {0, 0.1f}};
    FlowmatSimulationInfo info;
    CHECK(flowmat_find_object(renderer, scene, "boat", &boat.object));
    CHECK(flowmat_get_scene_simulation(renderer, scene, &boat.water));
    CHECK(flowmat_get_simulation_info(renderer, boat.water, &info));
    boat.sampler = info.sampler;
    return boat;
}

/* Samples around the hull, since the hull lowers the surface under itself. */
static void sample_water(FlowmatRenderer renderer, const Boat *boat, const float heading[2],
                         FlowmatWaterSample samples[SAMPLE_COUNT]) {
    const float offsets[SAMPLE_COUNT][2] = {{0.7f * LENGTH, 0}, {-0.7f * LENGTH, 0}, {0, BEAM}, {0, -BEAM}};
    float points[SAMPLE_COUNT][2];
    for (int index = 0; index < SAMPLE_COUNT; index++) {
        points[index][0] = boat->position[0] + offsets[index][0] * heading[0] - offsets[index][1] * heading[1];
        points[index][1] = boat->position[2] + offsets[index][0] * heading[1] + offsets[index][1] * heading[0];
    }
    CHECK(flowmat_sample_water(renderer, boat->sampler, points[0], SAMPLE_COUNT, samples));
}

static void set_boat_transform(FlowmatRenderer renderer, const Boat *boat, const float heading[2]) {
    float pitch = boat->slopes[0];
    float roll = boat->slopes[1];
    /* A rotation, to first order in the slopes. */
    const float transform[16] = {
        heading[0], pitch, heading[1], 0,
        roll * heading[1] - pitch * heading[0], 1, -roll * heading[0] - pitch * heading[1], 0,
        -heading[1], roll, heading[0], 0,
        boat->position[0], boat->position[1], boat->position[2], 1,
    };
    CHECK(flowmat_set_transform(renderer, boat->object, transform));
}

void boat_update(FlowmatRenderer renderer, Boat *boat, float time_step) {
    /* Steers along the circle, and towards it. */
    float radius = hypotf(boat->position[0], boat->position[2]);
    float course = atan2f(-boat->position[0], boat->position[2]) - 0.5f * atanf(radius - COURSE_RADIUS);
    const float heading[2] = {cosf(course), sinf(course)};
    FlowmatWaterSample samples[SAMPLE_COUNT];
    sample_water(renderer, boat, heading, samples);

    float response = 1 - expf(-time_step / RESPONSE_TIME);
    float height = (samples[STARBOARD].height + samples[PORT].height) / 2;
    float pitch = (samples[BOW].height - samples[STERN].height) / (1.4f * LENGTH);
    float roll = (samples[STARBOARD].height - samples[PORT].height) / (2 * BEAM);
    boat->position[1] += response * (height - boat->position[1]);
    boat->slopes[0] += response * (pitch - boat->slopes[0]);
    boat->slopes[1] += response * (roll - boat->slopes[1]);
    for (int axis = 0; axis < 2; axis++) {
        float current = (samples[STARBOARD].velocity[axis] + samples[PORT].velocity[axis]) / 2;
        boat->velocity[axis] += response * (current + CRUISE_SPEED * heading[axis] - boat->velocity[axis]);
        boat->position[2 * axis] += boat->velocity[axis] * time_step;
    }
    set_boat_transform(renderer, boat, heading);

    FlowmatHull hull = {
        .position = {boat->position[0], boat->position[2]},
        .velocity = {boat->velocity[0], boat->velocity[1]},
        .heading = {heading[0], heading[1]},
        .length = LENGTH,
        .width = BEAM,
        .draft = DRAFT,
    };
    CHECK(flowmat_set_water_hulls(renderer, boat->water, &hull, 1));
}
