#include "kernels/engine/lookahead.h"

static bool has_room(const Lookahead *lookahead) {
    return lookahead->end < lookahead->limit;
}

void lookahead_add_bytes(Lookahead *lookahead, const char *start, int64_t bytes) {
    if (!has_room(lookahead)) return;
    LineRun run = {(uintptr_t)start / CACHE_LINE * CACHE_LINE, (uintptr_t)start + (uintptr_t)bytes};
    lookahead->lines += (int64_t)((run.end - run.next + CACHE_LINE - 1) / CACHE_LINE);
    *lookahead->end++ = run;
}

void lookahead_add(Lookahead *lookahead, View view, int64_t part, int64_t parts) {
    if (view_count(&view) == 0) return;
    views_sort_axes(&view, 1);
    views_merge_axes(&view, 1);
    int64_t size = dtype_size(view.dtype), step = view.stride[view.rank - 1] * size;
    if (step > CACHE_LINE / 4 || view.shape[view.rank - 1] * step < CACHE_LINE) return;
    int64_t share = ceil_div(view_count(&view), parts), end = min64((part + 1) * share, view_count(&view));
    for (int64_t position = part * share; position < end && has_room(lookahead);) {
        Rectangle runs = view_rectangle(&view, position, end - position);
        for (int64_t row = 0; row < runs.rows && has_room(lookahead); row++)
            lookahead_add_bytes(lookahead, runs.data + row * runs.row_stride * size, runs.columns * step);
        position += runs.rows * runs.columns;
    }
}

void lookahead_pace(Lookahead *lookahead, int64_t turns) {
    lookahead->bytes_per_turn = ceil_div(lookahead->lines, max64(turns, 1)) * CACHE_LINE;
}
