/* For vectors shorter than a cache line, which seldom straddle two, there is nothing to keep between loads. */
#pragma once

#include "kernels/simd/types.h"

KERNEL_INLINE void vecs_load_once(Vec *values, int count, const float *source) {
    vecs_load(values, count, source);
}

typedef struct {
    int32_t start;
} Window;

KERNEL_INLINE void vecs_load_near(Vec *values, int count, const float *array, int32_t index, Window *window) {
    (void)window;
    vecs_load(values, count, array + index);
}
