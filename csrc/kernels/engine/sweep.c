#include "kernels/engine/sweep.h"

#include "kernels/engine/lookahead.h"
#include "kernels/engine/values.h"

/* A square tile takes whole cache lines from the views of either direction. */
enum { TILE_ROWS = 32, TASK_TILES = STREAM_TASK_ELEMENTS / MAX_VALUES };

/* The axis along which the view's elements are closest, unless it only repeats them. */
static int closest_axis(const View *view) {
    int closest = view->rank - 1;
    for (int axis = 0; axis < view->rank - 1; axis++)
        if (view->stride[axis] > 0 && view->stride[axis] < view->stride[closest]) closest = axis;
    return closest;
}

static bool most_lie_along(const View *views, int count, int axis) {
    int lead = 0;
    for (const View *view = views; view < views + count; view++)
        lead += (view->stride[axis] == 1) - (view->stride[view->rank - 1] == 1);
    return lead > 0;
}

bool sweep_order(View *views, int count) {
    enum { FEW = 32 }; /* a tile this small would cost more than it saves */
    views_sort_axes(views, count);
    views_merge_axes(views, count);
    for (const View *view = views + 1; view < views + count; view++) {
        int across = closest_axis(view), last = view->rank - 1;
        if (across == last || view->shape[across] * view->shape[last] < FEW) continue;
        int place = most_lie_along(views, count, across) ? last : last - 1;
        for (int i = 0; i < count; i++) view_move_axis(&views[i], across, place);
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

static Patch tile_at(const Sweep *sweep, const View *view, int64_t tile) {
    int64_t height = view->shape[view->rank - 2], width = view->shape[view->rank - 1];
    Range columns = take_block(&tile, width, sweep->tile_columns), rows = take_block(&tile, height, sweep->tile_rows);
    return (Patch){(tile * height + rows.first) * width + columns.first, rows.count, columns.count};
}

/* The hardware cannot foresee the short runs of a tile, so those of large views are asked for one tile early. */
static void sweep_tiles(const Sweep *sweep, const View *views, int count, int64_t task, VisitPatch *visit,
                        const void *job) {
    int64_t tiles = tile_count(sweep, views), tile = task * TASK_TILES, end = min64(tile + TASK_TILES, tiles);
    bool are_cold = view_count(views) >= COLD_ELEMENTS;
    for (Patch next = tile_at(sweep, views, tile); tile < end;) {
        Patch patch = next;
        if (++tile < tiles) next = tile_at(sweep, views, tile);
        for (int i = 0; i < count && are_cold; i++) prefetch_rectangle(patch_in(&views[i], next), views[i].dtype);
        visit(job, patch);
    }
}

void sweep_task(const Sweep *sweep, const View *views, int count, int64_t task, VisitPatch *visit, const void *job) {
    if (sweep->tile_rows > 0) {
        sweep_tiles(sweep, views, count, task, visit, job);
        return;
    }
    int64_t position = task * STREAM_TASK_ELEMENTS, end = min64(position + STREAM_TASK_ELEMENTS, view_count(views));
    while (position < end) {
        Rectangle part = view_rectangle(views, position, min64(end - position, sweep->most_elements));
        visit(job, (Patch){position, part.rows, part.columns});
        position += part.rows * part.columns;
    }
}
