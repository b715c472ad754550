/* The Fourier transform of windowed rows, in DOUBLE, in n log n steps whatever their length. */
#pragma once

#include "ops/shared/complex.h"

/* What all the rows share. The last two are only there for a length with a large prime factor. */
typedef struct {
    Complex window, roots;
    Complex chirp, filter;
} Transform;

Transform plan_transform(Call *call, int64_t length, Complex window);

/* The last axis of `out` says how many of the first bins are wanted. */
void add_transform(Call *call, const Transform *transform, Complex rows, double scale, Complex out);
