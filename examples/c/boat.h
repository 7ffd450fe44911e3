/* A motor boat that circles the origin on live water. */
#include <flowmat.h>

typedef struct Boat {
    FlowmatObject object;
    FlowmatSimulation water;
    FlowmatWaterSampler sampler;
    float position[3];
    /* Along X and Z, in metres a second. */
    float velocity[2];
    /* The rise of the deck for each metre towards the bow, and towards starboard. */
    float slopes[2];
} Boat;

/* Takes the object "boat" and the live water of a scene. */
Boat boat_create(FlowmatRenderer renderer, FlowmatScene scene);
/* Floats and moves the boat, and tells the water where its hull is. */
void boat_update(FlowmatRenderer renderer, Boat *boat, float time_step);
