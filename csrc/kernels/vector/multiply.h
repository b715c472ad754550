/*
 * The arithmetic of every convolution. Lanes run over output positions and weights are broadcast from where they
 * lie, so each output is one fused chain whatever the tile's shape.
 */
#pragma once

#include "kernels/simd/simd.h"

enum { MAX_TILE_VECTORS = 8 };

/* `rows` and `vectors` are constants, which keeps the sums in registers. */
KERNEL_INLINE void multiply_tile(const Multiply *job, int64_t row, int64_t x, int rows, int vectors) {
    const float *band = job->band + x, *weights = job->weights + row * job->weight_pitch;
    float *sums = job->sums + row * job->sum_pitch + x;
    int64_t last_count = job->width - x - (vectors - 1) * LANES, sum_pitch = job->sum_pitch;
    Vec tile[TILE_ROWS][MAX_TILE_VECTORS];
#pragma GCC unroll 8
    for (int r = 0; r < rows; r++)
#pragma GCC unroll 8
        for (int v = 0; v < vectors; v++)
            tile[r][v] =
                job->resume ? vec_read(sums, r * sum_pitch + v * LANES, v + 1 < vectors ? LANES : last_count, ACL_FLOAT)
                            : vec_splat(0);

    for (int64_t step = 0; step < job->steps; step++) {
        const float *source = band + job->offsets[step];
        Vec inputs[MAX_TILE_VECTORS];
#pragma GCC unroll 8
        for (int v = 0; v < vectors; v++) inputs[v] = vec_load(source + v * LANES);
#pragma GCC unroll 8
        for (int r = 0; r < rows; r++) {
            Vec weight = vec_splat(weights[r * job->weight_pitch + step]);
#pragma GCC unroll 8
            for (int v = 0; v < vectors; v++) tile[r][v] = vec_fma(weight, inputs[v], tile[r][v]);
        }
    }

    const float *bias = job->bias;
#pragma GCC unroll 8
    for (int r = 0; r < rows; r++) {
        Vec addend = vec_splat(bias ? bias[row + r] : -0.0F); /* adding -0 changes no value */
#pragma GCC unroll 8
        for (int v = 0; v < vectors; v++)
            vec_write(sums, r * sum_pitch + v * LANES, v + 1 < vectors ? LANES : last_count, ACL_FLOAT,
                      tile[r][v] + addend);
    }
}

/* Covers the width with the widest tile that the registers hold, and the rest with narrower ones. */
KERNEL_INLINE void multiply_rows(const Multiply *job, int64_t row, int rows) {
    const int fitting = (REGISTERS - 1) / (rows + 1), widest = fitting < MAX_TILE_VECTORS ? fitting : MAX_TILE_VECTORS;
    int64_t x = 0, left = (job->width + LANES - 1) / LANES;
    /* A tile of one vector is bound by its loads, so four vectors go as 2 + 2 rather than 3 + 1. */
    for (; left >= widest && !(widest == 3 && left == 4); left -= widest, x += widest * LANES)
        multiply_tile(job, row, x, rows, widest);
    for (; widest > 4 && left >= 4; left -= 4, x += 4 * LANES) multiply_tile(job, row, x, rows, 4);
    for (; left >= 2; left -= 2, x += 2 * LANES) multiply_tile(job, row, x, rows, 2);
    if (left) multiply_tile(job, row, x, rows, 1);
}

static void multiply(const Multiply *job) {
    int64_t row = 0;
    for (; row + TILE_ROWS <= job->rows; row += TILE_ROWS) multiply_rows(job, row, TILE_ROWS);
    for (; TILE_ROWS > 4 && row + 4 <= job->rows; row += 4) multiply_rows(job, row, 4);
    switch (job->rows - row) {
    case 3: multiply_rows(job, row, 3); break;
    case 2: multiply_rows(job, row, 2); break;
    case 1: multiply_rows(job, row, 1); break;
    default: break;
    }
}
