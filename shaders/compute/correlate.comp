#version 450
// Estimates a texture's autocorrelation at each separation and mip level of the steady table. It
// samples the texture as materials do, so it supports compressed and host-owned images.
//
// Around a sample point p, row j reads the texture at p - (0, v_j) and column i at p + (u_i, 0).
// Each pair of a row and a column is then (u_i, v_j) apart, so BLOCK_WIDTH + BLOCK_HEIGHT fetches
// serve a block of BLOCK_WIDTH * BLOCK_HEIGHT cells.
#extension GL_EXT_control_flow_attributes : require
#include "autocorrelation.glsl"

// One workgroup for each slice, and one invocation for each block.
layout(local_size_x = BLOCKS_ACROSS, local_size_y = BLOCKS_DOWN) in;
layout(binding = 0) uniform sampler2D source_texture;
// The correlation and the variance of each cell.
layout(binding = 1) writeonly buffer Cells {
    vec2 cells[];
};
layout(binding = 2) writeonly buffer Statistics {
    FlowmatStatistics statistics;
};

layout(push_constant) uniform Push {
    // The two weighted sums of channels that are correlated.
    vec4 first_weights;
    vec4 second_weights;
    uint is_linear_light;
    // The standard error of the correlation is about 1 / sqrt(sample count).
    float max_sample_count;
} push;

// Fully unrolled, so that the arrays stay in registers.
#define FOR_EACH(index, count) [[unroll]] for (uint index = 0; index < count; index++)

const float MIN_SAMPLE_COUNT = 256.0;
// Roberts' R2 sequence in 32-bit fixed point: it has low discrepancy and no period to alias with.
const uvec2 R2_INCREMENT = uvec2(3242174889u, 2447445414u);

vec4 fetch_color(vec2 uv, float level) {
    uint options = push.is_linear_light != 0 ? FLOWMAT_LINEAR_LIGHT : 0u;
    return flowmat_to_perceived(options, textureLod(source_texture, flowmat_st(uv), level));
}

vec2 get_signal(vec4 color) {
    return vec2(dot(color, push.first_weights), dot(color, push.second_weights));
}

vec3 get_moments(vec2 signal) {
    return vec3(signal, dot(signal, signal));
}

float get_variance(vec3 mean_moments) {
    return max(mean_moments.z - dot(mean_moments.xy, mean_moments.xy), 1e-9);
}

vec2 get_sample_point(uint index) {
    return vec2(index * R2_INCREMENT >> 8) / 16777216.0;
}

// The separation in uv that lies `steps` cells from the table's origin.
float get_separation(float steps) {
    float root = steps / FLOWMAT_TABLE_STEPS;
    return 0.5 * root * abs(root);
}

void main() {
    uint slice = gl_WorkGroupID.x;
    uint first_column = gl_LocalInvocationID.x * BLOCK_WIDTH;
    uint first_row = gl_LocalInvocationID.y * BLOCK_HEIGHT;

    // The last slice corresponds to the mip level that is four texels wide.
    vec2 size = vec2(textureSize(source_texture, 0));
    float levels_per_slice = max(textureQueryLevels(source_texture) - 3.0, 1.0) / (FLOWMAT_TABLE_SLICES - 1.0);
    float level = slice * levels_per_slice;
    float texel_count = size.x * size.y * exp2(-2.0 * level);
    float sample_count = floor(clamp(4.0 * texel_count, MIN_SAMPLE_COUNT, push.max_sample_count));

    // Colours are centred on the last mip level, so that rounding does not erase a faint pattern.
    vec4 far_mean = fetch_color(vec2(0.5), 32.0);
    vec4 color_sum = vec4(0.0);
    vec3 column_moments[BLOCK_WIDTH];
    vec3 row_moments[BLOCK_HEIGHT];
    float products[BLOCK_HEIGHT][BLOCK_WIDTH];
    FOR_EACH(x, BLOCK_WIDTH) column_moments[x] = vec3(0.0);
    FOR_EACH(y, BLOCK_HEIGHT) row_moments[y] = vec3(0.0);
    FOR_EACH(y, BLOCK_HEIGHT) FOR_EACH(x, BLOCK_WIDTH) products[y][x] = 0.0;

    for (uint index = 0; index < uint(sample_count); index++) {
        vec2 point = get_sample_point(index);
        vec2 column_signals[BLOCK_WIDTH];
        FOR_EACH(x, BLOCK_WIDTH) {
            vec2 offset = vec2(get_separation(first_column + x - FLOWMAT_TABLE_STEPS), 0.0);
            column_signals[x] = get_signal(fetch_color(point + offset, level) - far_mean);
            column_moments[x] += get_moments(column_signals[x]);
        }
        FOR_EACH(y, BLOCK_HEIGHT) {
            vec4 color = fetch_color(point - vec2(0.0, get_separation(first_row + y)), level) - far_mean;
            vec2 row_signal = get_signal(color);
            if (y == 0) color_sum += color;
            row_moments[y] += get_moments(row_signal);
            FOR_EACH(x, BLOCK_WIDTH) products[y][x] += dot(row_signal, column_signals[x]);
        }
    }

    // Cells beyond the table's edge are written too: the buffer holds whole blocks.
    FOR_EACH(y, BLOCK_HEIGHT) FOR_EACH(x, BLOCK_WIDTH) {
        vec3 moments = (column_moments[x] + row_moments[y]) / (2.0 * sample_count);
        float variance = get_variance(moments);
        float semivariance = moments.z - products[y][x] / sample_count;
        cells[get_cell_index(slice, first_row + y, first_column + x)] = vec2(1.0 - semivariance / variance, variance);
    }
    if (gl_GlobalInvocationID.xy == uvec2(0)) {
        vec4 near_mean = far_mean + color_sum / sample_count;
        float variance = get_variance(row_moments[0] / sample_count);
        statistics = FlowmatStatistics(near_mean, far_mean, size, 1.0 / levels_per_slice, variance);
    }
}
