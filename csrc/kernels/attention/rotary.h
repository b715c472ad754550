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

typedef enum {
    TURNS,
    TURNS_BACK,              /* the gradient for x: it reads what the first form writes */
    TURNS_ROUNDING_PRODUCTS, /* to FLOAT16; this and the next take only PAIRS_OF_HALVES */
    TURNS_ROUNDING_AWAY,     /* the result goes to BF16 with ties away from zero */
} RotaryForm;

/* The views have one shape and working dtype, and lines of at most MAX_VALUES elements. `out` may be `x`. */
typedef struct {
    View x, cos, sin, out;
    Pairing pairing;
    RotaryForm form;
} Rotary;

Job *rotary_job(const Planner *planner, const Rotary *rotary);

/* Consecutive lines in a working dtype, whose angles may repeat. `out` is apart from the others. */
typedef struct {
    Rows x, cos, sin, out;
    int64_t count, length;
} RotaryLines;

typedef void RotaryLoop(Pairing pairing, RotaryForm form, const RotaryLines *lines);
RotaryLoop EACH_REAL(rotary_loop);
