#include "kernels/engine/sweep.h"

#include "kernels/engine/values.h"

/* A tile takes a cache line of floats from each line of the view that lies across. */
enum { TILE_ROWS = CACHE_LINE / sizeof(float), TASK_TILES = STREAM_TASK_ELEMENTS / MAX_VALUES };

/* The axis along which the view's elements are closest, unless it only repeats them. */
static int closest_axis(const View *view) {
    int closest = view->rank - 1;
    for (int axis = 0; axis < view->rank - 1; axis++)
        if (view->stride[axis] > 0 && view->stride[axis] < view->stride[closest]) closest = axis;
    return closest;
}

bool sweep_order(View *views, int count) {
    enum { FEW = 32 }; /* a tile this small would cost more than it saves */
    views_sort_axes(views, count);
    views_merge_axes(views, count);
    for (const View *view = views + 1; view < views + count; view++) {
        int across = closest_axis(view), last = view->rank - 1;
        if (across == last || view->shape[across] * view->shape[last] < FEW) continue;
        for (int i = 0; i < count; i++) view_move_axis(&views[i], across, last - 1);
        return true;
    }
    return false;
}

static int64_t tile_count(const Sweep *sweep, const View *view) {
    return view_count_axes(view, 0, view->rank - 2) * ceil_div(view->shape[view->rank - 2], sweep->tile_rows) *
           ceil_div(view->shape[view->rank - 1], sweep->tile_columns);
}

Sweep sweep_plan(const View *view, bool in_tiles, int64_t most_elements) {
    if (!in_tiles)
        return (Sweep){.tasks = ceil_div(view_count(view), STREAM_TASK_ELEMENTS), .most_elements = most_elements};
    int64_t height = view->shape[view->rank - 2], width = view->shape[view->rank - 1];
    Sweep sweep = {.most_elements = min64(most_elements, MAX_VALUES)};
    sweep.tile_rows = min64(height, max64(TILE_ROWS, sweep.most_elements / width));
    sweep.tile_columns = min64(width, sweep.most_elements / sweep.tile_rows);
    sweep.tasks = ceil_div(tile_count(&sweep, view), TASK_TILES);
    return sweep;
}

static void sweep_tiles(const Sweep *sweep, const View *view, int64_t task, VisitPatch *visit, const void *job) {
    int64_t height = view->shape[view->rank - 2], width = view->shape[view->rank - 1];
    for (int64_t tile = task * TASK_TILES, end = min64(tile + TASK_TILES, tile_count(sweep, view)); tile < end;
         tile++) {
        int64_t plane = tile;
        Range columns = take_block(&plane, width, sweep->tile_columns);
        Range rows = take_block(&plane, height, sweep->tile_rows);
        visit(job, (Patch){(plane * height + rows.first) * width + columns.first, rows.count, columns.count});
    }
}

void sweep_task(const Sweep *sweep, const View *view, int64_t task, VisitPatch *visit, const void *job) {
    if (sweep->tile_rows > 0) {
        sweep_tiles(sweep, view, task, visit, job);
        return;
    }
    int64_t position = task * STREAM_TASK_ELEMENTS, end = min64(position + STREAM_TASK_ELEMENTS, view_count(view));
    while (position < end) {
        Rectangle part = view_rectangle(view, position, min64(end - position, sweep->most_elements));
        visit(job, (Patch){position, part.rows, part.columns});
        position += part.rows * part.columns;
    }
}
