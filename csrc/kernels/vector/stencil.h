/*
 * Depthwise convolution. With one output channel, multiply() would load a vector for every multiply-add. Here a tile
 * is several lines of one plane instead, and each loaded vector serves them all, through a different tap for each.
 * A line still meets its taps in order, so the bits are those of multiply().
 */
#pragma once

#include "kernels/simd/simd.h"

enum { STENCIL_VECTORS = REGISTERS / 8 };

typedef struct {
    Vec sums[STENCIL_LINES][STENCIL_VECTORS];
    const float *band; /* the next input line */
    int vectors;       /* a constant */
} StencilTile;

/* Adds the next input line to the lines [first, end) of the tile. It reaches line 0 through `tap`. */
KERNEL_INLINE void add_line(StencilTile *tile, const Stencil *job, int64_t tap, int first, int end) {
    const float *weights[STENCIL_LINES];
    UNROLL
    for (int r = first; r < end; r++) {
        weights[r] = job->weights + (tap - r) * job->weight_pitch;
        if (!__builtin_constant_p(job->weight_pitch)) weights[r] = opaque_address(weights[r]);
    }
    for (int64_t step = 0; step < job->step_count; step++) {
        Term term = job->steps[step];
        Vec inputs[STENCIL_VECTORS];
        vecs_load_once(inputs, tile->vectors, tile->band + term.input);
        UNROLL
        for (int r = first; r < end; r++) {
            Vec weight = vec_splat(weights[r][term.weight]);
            UNROLL
            for (int v = 0; v < tile->vectors; v++) tile->sums[r][v] = vec_fma(weight, inputs[v], tile->sums[r][v]);
        }
    }
    tile->band = opaque_address(tile->band + job->band_pitch);
}

KERNEL_INLINE void stencil_tile(const Stencil *job, int64_t line, int64_t x, int lines, int vectors) {
    StencilTile tile = {.band = job->band + line * job->band_pitch + x, .vectors = vectors};
    prefetch_some(job->lookahead);
    UNROLL
    for (int tap = 0; tap < lines - 1; tap++) add_line(&tile, job, tap, 0, tap + 1);
    for (int64_t tap = lines - 1; tap < job->taps; tap++) add_line(&tile, job, tap, 0, lines);
    UNROLL
    for (int first = 1; first < lines; first++) add_line(&tile, job, job->taps - 1 + first, first, lines);

    int64_t last_count = job->width - x - (vectors - 1) * LANES;
    UNROLL
    for (int r = 0; r < lines; r++) {
        float *sums = job->sums + (line + r) * job->sum_pitch + x;
        UNROLL
        for (int v = 0; v < vectors; v++)
            vec_write(sums, v * LANES, v + 1 < vectors ? LANES : last_count, ACL_FLOAT, tile.sums[r][v] + job->bias);
    }
}

KERNEL_INLINE void stencil_lines(const Stencil *job, int64_t line, int lines) {
    int64_t x = 0;
    for (; job->width - x > (STENCIL_VECTORS - 1) * LANES; x += STENCIL_VECTORS * LANES)
        stencil_tile(job, line, x, lines, STENCIL_VECTORS);
    if (job->width - x > 2 * LANES && STENCIL_VECTORS > 3)
        stencil_tile(job, line, x, lines, 3);
    else if (job->width - x > LANES && STENCIL_VECTORS > 2)
        stencil_tile(job, line, x, lines, 2);
    else if (job->width > x)
        stencil_tile(job, line, x, lines, 1);
}

KERNEL_INLINE void stencil_plane(Stencil job) {
    for (int64_t line = 0; line < job.lines; line += STENCIL_LINES)
        stencil_lines(&job, min64(line, job.lines - STENCIL_LINES), STENCIL_LINES);
}

/* Loops of three cost more than their arithmetic. As constants they unroll, and the weights stay in registers. */
KERNEL_INLINE void stencil_3x3(Stencil job) {
    Term steps[3];
    float weights[9];
    UNROLL
    for (int i = 0; i < 9; i++) {
        steps[i % 3] = (Term){job.steps[i % 3].input, i % 3};
        weights[i] = job.weights[i / 3 * job.weight_pitch + job.steps[i % 3].weight];
    }
    job.steps = steps;
    job.weights = weights;
    job.taps = job.step_count = job.weight_pitch = 3;
    stencil_plane(job);
}

static void stencil(const Stencil *job) {
    if (job->lines < STENCIL_LINES)
        for (int64_t line = 0; line < job->lines; line++) stencil_lines(job, line, 1);
    else if (job->taps == 3 && job->step_count == 3)
        stencil_3x3(*job);
    else
        stencil_plane(*job);
}
