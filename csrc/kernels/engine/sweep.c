#include "kernels/engine/sweep.h"

#include "kernels/engine/lookahead.h"
#include "kernels/engine/values.h"

/* A tile takes runs of whole cache lines from the views of either direction, and the longer they are, the better. */
enum { SMALL_TILE_ROWS = 32, LARGE_TILE_ROWS = 64 };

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
    int64_t rows = most_elements < 3 * MAX_VALUES ? SMALL_TILE_ROWS : LARGE_TILE_ROWS;
    Sweep sweep = {.most_elements = most_elements, .tile_rows = min64(height, max64(rows, most_elements / width))};
    int64_t lines = most_elements / sweep.tile_rows / LINE_FLOATS;
    sweep.tile_columns = width * sweep.tile_rows <= most_elements ? width : lines * LINE_FLOATS;
    sweep.task_tiles = STREAM_TASK_ELEMENTS / (sweep.tile_rows * sweep.tile_columns);
    sweep.tasks = ceil_div(tile_count(&sweep, view), sweep.task_tiles);
    return sweep;
}

static Patch tile_at(const Sweep *sweep, const View *view, int64_t tile) {
    int64_t height = view->shape[view->rank - 2], width = view->shape[view->rank - 1];
    Range columns = take_block(&tile, width, sweep->tile_columns), rows = take_block(&tile, height, sweep->tile_rows);
    return (Patch){(tile * height + rows.first) * width + columns.first, rows.count, columns.count};
}

/* The hardware cannot foresee the short runs of a small tile, so those of large views are asked for one tile early. */
static void sweep_tiles(const Sweep *sweep, const View *views, int count, int64_t task, VisitPatch *visit,
                        const void *job) {
    int64_t tiles = tile_count(sweep, views), tile = task * sweep->task_tiles,
            end = min64(tile + sweep->task_tiles, tiles);
    bool are_cold = view_count(views) >= COLD_ELEMENTS && sweep->tile_rows * sweep->tile_columns <= 2 * MAX_VALUES;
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
