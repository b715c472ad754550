/*
 * How a correlation is cut into tasks, and how a task lays out its input. Nothing here changes a result's bits.
 *
 * A task copies the inputs of a block of outputs into a zero-padded band of floats, in which each tap is a constant
 * offset and consecutive outputs are consecutive floats. Along an axis the band has planes: plane j holds the inputs
 * that tap j reads, one per output. Taps a whole period apart read the same inputs, shifted, so they can share a plane
 * that is longer by a halo; the halo then makes junk outputs, which are computed and dropped. Neighbouring lines share
 * their padding. An unrolled axis has a plane per tap instead: more to copy, but no junk, and no cost in a huge
 * dilation.
 *
 * Here are two lines of four inputs, for three taps with padding 1. One plane serves all taps, and its halo is 2:
 *
 *     band    0 a b c d 0 e f g h 0     The zero in the middle ends one line and begins the next.
 *     tap 0   0 a b c d 0 e f g         Tap t reads the band from position t on,
 *     tap 1   a b c d 0 e f g h         so one vector loop runs across both lines.
 *     tap 2   b c d 0 e f g h 0
 *     sums    A B C D * E F G H         The sum at * is junk.
 */
#pragma once

#include "kernels/conv/correlation.h"

/* The limits of a thread's scratch memory, in floats. The band and a strip of sums are meant to stay in L2. */
enum {
    MAX_BAND = 48 << 10,
    BAND_SLACK = 32, /* what the last vectors read past it */
    MAX_SUMS = 128 << 10,
    MAX_WIDTH = 4096,
    MAX_TERMS = 768,
    MAX_STRIP_ROWS = 128,
    MAX_STRIP_WEIGHTS = MAX_STRIP_ROWS * MAX_TERMS,
    MAX_STRIP_BIASES = MAX_FAN,
};

/* The places that the batch may take among the axes. */
enum { OUTERMOST = 0, SIDE_BY_SIDE = AXES - 2, ALONG_LANES = AXES - 1 };

enum { NO_LINES = -1 };

typedef struct {
    int64_t outputs, taps; /* per block */
    int64_t planes, shift, halo;
    int64_t pitch, plane_pitch;
} BandAxis;

typedef struct {
    int batch_axis; /* small planes fill vectors better if images lie side by side, or along the lanes */
    BandAxis axes[AXES];
    int64_t channel_pitch, sum_pitch;
    int64_t groups, rows; /* per task */
    int64_t strip_rows;   /* multiplied and stored at once */
    int64_t channels;     /* per block of the reduction */
    int64_t blocks;       /* of the reduction; sums are parked as floats between them */
    bool writes_output;   /* without junk or conversions, the kernel stores its sums in the output itself */
    bool uses_panel;
    int line_axis; /* along which the stencil kernel takes its lines, or NO_LINES for the multiplying kernel */
    int64_t tasks;
    int threads;
} Tiling;

static inline int64_t taps_per_block(const Tiling *tiling) {
    int64_t taps = 1;
    for (int a = 0; a < AXES; a++) taps *= tiling->axes[a].taps;
    return taps;
}
