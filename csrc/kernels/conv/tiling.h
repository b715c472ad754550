/*
 * How a correlation is cut into tasks, and how a task lays out its buffers. Nothing here changes a result's bits.
 *
 * A task copies the inputs of a block of outputs into a zero-padded band of floats, in which each tap and each output
 * is a constant offset. Along an axis the band has planes of evenly spaced inputs. Taps share a plane, which is then
 * longer by a halo, unless the axis is unrolled and has a plane per tap: more to copy, but no cost in a huge dilation.
 *
 * With lanes over positions, consecutive outputs must be consecutive floats. So a stride needs a plane per residue, and
 * the halo makes junk outputs, which are computed and dropped. Neighbouring lines share their padding. Here are two
 * lines of four inputs, for three taps with padding 1. One plane serves all taps, and its halo is 2:
 *
 *     band    0 a b c d 0 e f g h 0     The zero in the middle ends one line and begins the next.
 *     tap 0   0 a b c d 0 e f g         Tap t reads the band from position t on,
 *     tap 1   a b c d 0 e f g h         so one vector loop runs across both lines.
 *     tap 2   b c d 0 e f g h 0
 *     sums    A B C D * E F G H         The sum at * is junk.
 *
 * In the other forms a tile takes any few positions, so there is no junk, and each buffer keeps its tensor's order of
 * axes but for the one along the lanes.
 */
#pragma once

#include "kernels/conv/correlation.h"

/* The limits of a thread's scratch memory, in floats. The band and the sums are meant to stay in L2. */
enum {
    MAX_BAND = 40 << 10,
    MAX_SUMS = 64 << 10,
    MAX_WEIGHTS = 32 << 10,
    BUFFER_SLACK = 32, /* what the last vectors read past a buffer */
    MAX_POSITIONS = 1024,
    MAX_TERMS = 768,
    MAX_STRIP_ROWS = 512, /* times the members */
    MAX_BIASES = 1024,
};

/* What the lanes run over. Rows suit dense layers, positions few rows, and groups many small groups. */
typedef enum { OVER_POSITIONS, OVER_ROWS, OVER_GROUPS, FORMS } Form;

enum { NO_LINES = -1 };

typedef struct {
    int64_t outputs;         /* per block */
    int64_t planes, spacing; /* neighbours in a plane are `spacing` inputs apart */
    int64_t advance, shift;  /* places from one output to the next, and from one tap of a plane to the next */
    int64_t halo;
    int64_t pitch, plane_pitch;
} BandAxis;

/* The strides in a buffer, for those axes that it has. */
typedef struct {
    int64_t group, row, channel, axes[AXES], members[AXES];
    int64_t size;
} Layout;

typedef struct {
    Form form;
    BandAxis axes[AXES];
    TermCounts part;              /* of the sums that is in the band at once; they are parked as floats in between */
    int64_t groups, rows;         /* per task */
    int64_t strip_rows;           /* multiplied and stored at once */
    Layout band;                  /* its axes are those above */
    Layout weights, sums, biases; /* of one strip */
    bool parks;                   /* the sums have several parts */
    bool reads_weights;           /* where they lie, so their layout has the tensor's strides and no size */
    bool reads_input;             /* where it lies, with no band; see pixels.h */
    bool in_pairs;                /* two BF16 terms share each lane; see pairing.h */
    bool writes_output;           /* without junk or conversions, the kernel stores its sums in the output itself */
    bool skips_padding;           /* positions at the borders may leave out their taps over padding */
    int line_axis;                /* along which the stencil takes its lines, or NO_LINES for the multiply engine */
    int64_t tasks;
    int threads;
} Tiling;

static inline int64_t taps_of(const TermCounts *counts) {
    int64_t taps = 1;
    for (int a = 0; a < AXES; a++) taps *= counts->taps[a];
    return taps;
}

static inline int64_t positions_of(const Tiling *tiling) {
    int64_t positions = 1;
    for (int a = 0; a < AXES; a++) positions *= tiling->axes[a].outputs;
    return positions;
}

static inline bool can_skip_padding(const Correlation *problem, const Tiling *tiling) {
    return tiling->form != OVER_POSITIONS && problem->channels > 0 && !tiling->reads_weights && !tiling->reads_input &&
           !tiling->in_pairs;
}

/* The places in a plane that so many outputs read. */
static inline int64_t plane_length(const BandAxis *axis, int64_t outputs) {
    return (outputs - 1) * axis->advance + 1 + axis->halo;
}
