/* Max unpooling and its gradient: elements are copied, never converted, so no vector kernel is involved. */
#pragma once

#include "core/view.h"
#include "kernels/workers.h"

/* The first index that is out of range, by row-major position. */
typedef struct {
    int64_t position, value;
} BadIndex;

/*
 * `indices` has the shape of `pooled`, and each addresses the flattened last three axes of `spread`. The output is
 * contiguous. Both return false, and leave the output unspecified, if an index is out of range.
 */
bool unpool_forward(Workers workers, const View *pooled, const View *indices, const View *spread, BadIndex *bad);
bool unpool_backward(Workers workers, const View *pooled, const View *indices, const View *spread, BadIndex *bad);
