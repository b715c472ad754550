/* The range of a tensor's values, and its elements that are Inf or NaN. A complex number counts as its two parts. */
#pragma once

#include <math.h>
#include <stddef.h>

#include "core/view.h"

typedef struct {
    double least, most;            /* of the finite values */
    bool has_nan, has_infinity[2]; /* negative, and then positive */
} Extremes;

#define EXTREMES_OF_NOTHING ((Extremes){.least = INFINITY, .most = -INFINITY})

void extremes_widen(Extremes *extremes, double value);

static inline bool extremes_are_finite(Extremes extremes) {
    return !extremes.has_nan && !extremes.has_infinity[0] && !extremes.has_infinity[1];
}

typedef struct {
    char *bits;
    size_t size;
    int64_t position; /* row-major, with each axis of stride 0 taken as one element */
    double value;
} Element;

/* These take a view that is bound and not empty, and pass over one whose dtype cannot be converted. */
Extremes extremes_of(const View *view);
void visit_non_finite(const View *view, void (*visit)(Element element, void *context), void *context);
