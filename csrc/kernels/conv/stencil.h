/* The inner loop of depthwise convolution. */
#pragma once

#include "kernels/engine/multiply.h"

enum { STENCIL_LINES = 4, MIN_STENCIL_TAPS = STENCIL_LINES - 1, REGISTERS_PER_STENCIL_VECTOR = 8 };

/* sums[line][x] = weights[tap][term.left] * band[line + tap][term.right + x], over taps and then terms, + bias. */
typedef struct {
    const float *band; /* readable to one vector past the last */
    const Term *terms;
    const float *weights;
    float *sums;
    Lookahead *lookahead; /* takes a turn per tile */
    int64_t lines, width, taps, term_count, band_pitch, weight_pitch, sum_pitch;
    float bias;
} Stencil;

typedef void StencilLoop(const Stencil *block);
StencilLoop EACH_ISA(stencil_loop);
