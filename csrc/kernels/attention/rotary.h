/* Rotary position embedding: out = x * cos + partner * sin, along the last axis. It needs no scratch memory. */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/engine/values.h"

/* How the elements of a line pair up. The first of a pair has the second, negated, as its partner. */
typedef enum {
    PAIRS_OF_HALVES,
    PAIRS_OF_NEIGHBOURS,
    PAIRS_OF_QUARTERS,    /* the halves of each half */
    NEIGHBOURS_TO_HALVES, /* the even elements move to the first half, and the odd ones to the second */
} Pairing;

/* The views have one shape and dtype, and lines of at most MAX_VALUES elements. `out` may be `x`. */
typedef struct {
    View x, cos, sin, out;
    Pairing pairing;
} Rotary;

Job *rotary_job(const Planner *planner, const Rotary *rotary);

/* One line, in a working dtype. `out` is apart from the others. */
typedef void RotaryLoop(Pairing pairing, const void *x, const void *cos, const void *sin, void *out, int64_t length);
RotaryLoop EACH_REAL(rotary_loop);
