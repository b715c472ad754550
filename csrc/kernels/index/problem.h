/* What indexing is: moving elements between a table, at places that indices give, and a dense tensor. */
#pragma once

#include "core/arith.h"
#include "kernels/engine/values.h"

/* The indices into one axis of the table. */
typedef struct {
    View view;
    int64_t bound, stride; /* that axis's extent and stride */
    bool wraps;            /* a negative index counts from the end */
    bool skips;            /* `skipped` then stands for no element: it gathers 0, and scatters nothing */
    int64_t skipped;
} Index;

typedef enum { GATHER, SCATTER_REPLACE, SCATTER_ADD, SCATTER_MULTIPLY, SCATTER_MAX, SCATTER_MIN } IndexMode;

/*
 * All the views have one shape, which is not empty. The table's has stride 0 where the indices choose the place.
 * Elements that meet in one place do so in row-major order, and 16-bit floats are rounded only at the end. Whatever
 * an index out of range points to is left alone.
 */
typedef struct {
    IndexMode mode;
    View table, dense; /* of one dtype, unless values are combined */
    bool is_scaled;    /* then the dense values are multiplied by `scale`, which has the table's working dtype */
    Value scale;
    bool saturates; /* when values are combined in a FLOAT16 table */
    int index_count;
    Index indices[MAX_RANK];
} Indexing;

/* Some of the indices of a view with merged axes: where they lie if they can be used there, or else in the buffer. */
static inline const int64_t *indices_at(const View *view, Range positions, int64_t *buffer) {
    if (view->dtype == ACL_INT64 && view->rank == 1 && view->stride[0] == 1)
        return (const int64_t *)view->data + positions.first;
    span_load_as(view, positions.first, positions.count, ACL_INT64, buffer);
    return buffer;
}
