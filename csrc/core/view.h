/* Strided tensors over plain pointers. */
#pragma once

#include <assert.h>

#include "core/arith.h"
#include "core/dtype.h"

enum { MAX_RANK = 8 };

/* The bound on every size and position, low enough that a few of them add up without overflow. */
#define MAX_BYTES (INT64_C(1) << 60)

/*
 * Strides count elements, and `data` points at the first element. Phase one knows no addresses, so there a view says
 * where phase two will put its tensor's address, and how many elements past that it starts. Every view that is made
 * from it keeps the two, and so can be bound at the launch.
 */
typedef struct {
    char *data;
    aclDataType dtype;
    int rank;
    int64_t shape[MAX_RANK], stride[MAX_RANK];
    char *const *origin;
    int64_t offset;
} View;

/* Sets `data` for this launch. A view without an origin keeps its own. */
static inline void view_bind(View *view) {
    if (view->origin && *view->origin) view->data = *view->origin + view->offset * dtype_size(view->dtype);
}

/* Rows of consecutive elements, `pitch` elements apart. */
typedef struct {
    void *data;
    int64_t pitch;
} Rows;

/* Asks for a cache line early. It need not lie in the array, hence the integer arithmetic. */
static inline __attribute__((always_inline)) void prefetch_byte(const void *array, int64_t byte) {
    __builtin_prefetch((const void *)((uintptr_t)array + (uintptr_t)byte), 0, 2);
}

/* `rows` runs of `columns` elements. */
typedef struct {
    char *data;
    int64_t rows, columns, row_stride, column_stride;
} Rectangle;

static inline Rectangle rectangle_transposed(Rectangle part) {
    return (Rectangle){part.data, part.columns, part.rows, part.column_stride, part.row_stride};
}

static inline Rectangle rectangle_part(Rectangle whole, aclDataType dtype, Range rows, Range columns) {
    int64_t offset = rows.first * whole.row_stride + columns.first * whole.column_stride;
    return (Rectangle){whole.data + offset * dtype_size(dtype), rows.count, columns.count, whole.row_stride,
                       whole.column_stride};
}

/* A buffer that holds the elements of `shape` without gaps. */
static inline Rectangle rectangle_dense(void *data, Rectangle shape) {
    return (Rectangle){data, shape.rows, shape.columns, shape.columns, 1};
}

static inline bool rectangle_is_dense(Rectangle part) {
    return part.column_stride == 1 && (part.rows == 1 || part.row_stride == part.columns);
}

/* The number of elements in axes [first, last). */
static inline int64_t view_count_axes(const View *view, int first, int last) {
    uint64_t count = 1; /* the other extents of an empty view may overflow before the zero comes */
    for (int axis = first; axis < last; axis++) count *= (uint64_t)view->shape[axis];
    return (int64_t)count;
}

static inline int64_t view_count(const View *view) {
    return view_count_axes(view, 0, view->rank);
}

bool view_same_shape(const View *a, const View *b);

/* Row-major, ignoring axes of extent 1. */
bool view_is_contiguous(const View *view);

/* A row-major view of this shape, with no memory yet. Axes of extent 1 have stride 0. */
View view_dense(const View *shape, aclDataType dtype);

/* A view of the same elements without gaps, and with no memory yet. Its axes keep their order, and stride 0 stays. */
View view_packed(const View *view);

/* The number of elements from a view's first to its last, with both. It has no negative stride. */
int64_t view_span(const View *view);

/* Gives the view another shape of as many elements, in the same row-major order, unless its strides rule that out. */
bool view_reshape(View *view, const View *shape);

/* Adds an axis that repeats the view. It must have room for one. */
void view_insert_axis(View *view, int axis, int64_t extent);
void view_drop_axis(View *view, int axis);

/* Axes [first, last) alone. */
View view_axes(const View *view, int first, int last);

/* Narrows a view that is not bound yet to positions [first, first + count) of one axis. */
void view_slice(View *view, int axis, int64_t first, int64_t count);

/* Repeats the view to a shape that it can be broadcast to. */
static inline void view_broadcast(View *view, const View *shape) {
    assert(view->rank <= shape->rank || view_count(shape) <= 1);
    for (int axis = shape->rank - 1, own = view->rank - 1; axis >= 0; axis--, own--) {
        view->stride[axis] = own >= 0 && view->shape[own] != 1 ? view->stride[own] : 0;
        view->shape[axis] = shape->shape[axis];
    }
    view->rank = shape->rank;
}

/* The parts of a complex view's elements. A real view has only the first, which is itself. */
enum { REAL_PART, IMAGINARY_PART };
View view_part(const View *view, int part);

static inline int part_count(aclDataType dtype) {
    return dtype_is_complex(dtype) ? 2 : 1;
}

/* Moves one axis and keeps the order of the others. */
void view_move_axis(View *view, int from, int to);

/* Drops unit axes and joins neighbours where all the equally shaped views allow it. At least one axis remains. */
void views_merge_axes(View *views, int count);

/* Orders the axes of equally shaped views by the first one's strides, so that row-major order follows its memory. */
void views_sort_axes(View *views, int count);

/* The offset, in elements, of the element at a row-major position. */
int64_t view_offset(const View *view, int64_t position);

/* The largest rectangle of at most `limit` elements that starts at a row-major position. */
Rectangle view_rectangle(const View *view, int64_t position, int64_t limit);

Phrase shape_text(const View *view);
