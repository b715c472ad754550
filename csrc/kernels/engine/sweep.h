/*
 * The walk through equally shaped views that the map and the copy share. It follows the first view's memory, in rows.
 * If another view lies across those rows, as a transposed or channels-last one does, it goes in tiles instead. The rows
 * of a tile then follow the memory of most views, so that the fewest are transposed.
 */
#pragma once

#include "kernels/engine/job.h"

typedef struct {
    int64_t tasks;
    int64_t most_elements;                       /* in a patch */
    int64_t tile_rows, tile_columns, task_tiles; /* 0 unless it goes in tiles */
} Sweep;

/* Rows and columns of the last two axes, from a row-major position on. */
typedef struct {
    int64_t position, rows, columns;
} Patch;

/* Sorts and merges the views' axes. Returns whether one lies across the rows, along the last axis but one. */
bool sweep_order(View *views, int count);

/* `most_elements` is at least MAX_VALUES / 2, and at most STREAM_TASK_ELEMENTS. */
Sweep sweep_plan(const View *view, bool in_tiles, int64_t most_elements);

typedef void VisitPatch(const void *job, Patch patch);
void sweep_task(const Sweep *sweep, const View *views, int count, int64_t task, VisitPatch *visit, const void *job);

static inline Rectangle patch_in(const View *view, Patch patch) {
    return (Rectangle){.data = view->data + view_offset(view, patch.position) * dtype_size(view->dtype),
                       .rows = patch.rows,
                       .columns = patch.columns,
                       .row_stride = view->rank > 1 ? view->stride[view->rank - 2] : 0,
                       .column_stride = view->stride[view->rank - 1]};
}
