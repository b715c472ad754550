/*
 * The discrete Fourier transform of lines of DOUBLE: real parts, imaginary parts, and shared, the real and the
 * imaginary parts of exp(-2 pi i k / length); the two parts of the first bins. Its order of operations depends on the
 * length alone.
 */
#pragma once

#include "kernels/engine/lines.h"

typedef struct {
    int64_t bins;
    double scale; /* of the results */
} Fourier;

/* Short lines go several at once, so that even the first passes have loops that are long enough for vectors. */
static inline int64_t fourier_lines_at_once(int64_t length) {
    return clamp64(4096 / length, 1, 8);
}

static inline int64_t fourier_scratch_values(int64_t length) {
    return 4 * length * fourier_lines_at_once(length);
}

LineLoop fourier_loop;
