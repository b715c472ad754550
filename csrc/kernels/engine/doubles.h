/* The two inner loops of the kernels that compute in plain C on rows of doubles. */
#pragma once

#include <stdint.h>

static inline void add_scaled(double *restrict sums, const double *restrict terms, double weight, int64_t count) {
    for (int64_t i = 0; i < count; i++) sums[i] += weight * terms[i];
}

/* The terms take turns in a fixed number of sums, so that the compiler can use vectors without changing their order. */
static inline double dot_product(const double *a, const double *b, int64_t count) {
    enum { SUMS = 8 };
    double sums[SUMS] = {0};
    int64_t i = 0;
    for (; i + SUMS <= count; i += SUMS)
        for (int lane = 0; lane < SUMS; lane++) sums[lane] += a[i + lane] * b[i + lane];
    double total = ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]));
    for (; i < count; i++) total += a[i] * b[i];
    return total;
}
