/* Column-major matrices, and cameras in a right-handed world with Y up. */
#include <math.h>
#include <string.h>

#include "engine.h"

static float compute_dot(const float a[3], const float b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

void vector_normalize(float vector[3]) {
    float length = sqrtf(compute_dot(vector, vector));
    for (int axis = 0; axis < 3; axis++) vector[axis] /= length;
}

void camera_write_matrices(const Camera *camera, VkViewport viewport, float view[16], float projection[16]) {
    float back[3];
    for (int axis = 0; axis < 3; axis++) back[axis] = camera->position[axis] - camera->target[axis];
    vector_normalize(back);
    float right[3] = {back[2], 0, -back[0]};
    vector_normalize(right);
    float up[3] = {back[1] * right[2], back[2] * right[0] - back[0] * right[2], -back[1] * right[0]};
    const float *rows[3] = {right, up, back};
    memset(view, 0, 16 * sizeof *view);
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) view[4 * column + row] = rows[row][column];
        view[12 + row] = -compute_dot(rows[row], camera->position);
    }
    view[15] = 1;

    memset(projection, 0, 16 * sizeof *projection);
    if (camera->orthographic_height > 0) {
        projection[0] = 2 / camera->orthographic_height * viewport.height / viewport.width;
        projection[5] = -2 / camera->orthographic_height;
        projection[10] = 0.5f / camera->orthographic_height;
        projection[14] = 1;
        projection[15] = 1;
        return;
    }
    float focal_length = 1 / tanf(camera->fov * acosf(-1) / 360);
    projection[0] = focal_length * viewport.height / viewport.width;
    projection[5] = -focal_length;
    projection[8] = -2 * camera->jitter[0] / viewport.width;
    projection[9] = -2 * camera->jitter[1] / viewport.height;
    projection[11] = -1;
    projection[14] = CAMERA_NEAR;
}

void matrix_multiply(const float left[16], const float right[16], float product[16]) {
    for (int index = 0; index < 16; index++) {
        int row = index % 4;
        int column = index / 4;
        product[index] = 0;
        for (int term = 0; term < 4; term++) product[index] += left[4 * term + row] * right[4 * column + term];
    }
}

static double compute_cofactor(const float matrix[16], int column, int row) {
    double minor[9];
    int count = 0;
    for (int index = 0; index < 16; index++) {
        if (index / 4 != column && index % 4 != row) minor[count++] = matrix[index];
    }
    double determinant = minor[0] * (minor[4] * minor[8] - minor[5] * minor[7]) -
                         minor[1] * (minor[3] * minor[8] - minor[5] * minor[6]) +
                         minor[2] * (minor[3] * minor[7] - minor[4] * minor[6]);
    return (column + row) % 2 ? -determinant : determinant;
}

void matrix_invert(const float matrix[16], float inverse[16]) {
    double determinant = 0;
    for (int row = 0; row < 4; row++) determinant += matrix[row] * compute_cofactor(matrix, 0, row);
    for (int index = 0; index < 16; index++) inverse[index] = compute_cofactor(matrix, index % 4, index / 4) / determinant;
}
