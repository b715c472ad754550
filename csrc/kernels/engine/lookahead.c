#include "kernels/engine/lookahead.h"

/* Turns a rectangle so that its rows are consecutive. One that has no such direction loses its rows. */
static Rectangle in_runs(Rectangle part) {
    if (part.column_stride != 1) part = rectangle_transposed(part);
    part.rows = part.column_stride != 1 ? 0 : part.row_stride == 0 ? 1 : part.rows;
    return part;
}

void prefetch_rectangle(Rectangle part, aclDataType dtype) {
    part = in_runs(part);
    for (int64_t row = 0, size = dtype_size(dtype); row < part.rows; row++) {
        const char *run = part.data + row * part.row_stride * size;
        for (int64_t byte = -(int64_t)((uintptr_t)run % CACHE_LINE); byte < part.columns * size; byte += CACHE_LINE)
            prefetch_byte(run, byte);
    }
}

void lookahead_add_runs(Lookahead *lookahead, const char *start, int64_t bytes, int64_t runs, int64_t pitch) {
    LineRun *next = lookahead->end, *end = next + min64(runs, lookahead->limit - next);
    int64_t lines = 0;
    for (uintptr_t address = (uintptr_t)start; next < end; next++, address += (uintptr_t)pitch) {
        *next = (LineRun){address / CACHE_LINE * CACHE_LINE, address + (uintptr_t)bytes};
        lines += (int64_t)((next->end - next->next + CACHE_LINE - 1) / CACHE_LINE);
    }
    lookahead->end = end;
    lookahead->lines += lines;
}

void lookahead_add_rectangle(Lookahead *lookahead, Rectangle part, aclDataType dtype) {
    int64_t size = dtype_size(dtype);
    part = in_runs(part);
    lookahead_add_runs(lookahead, part.data, part.columns * size, part.rows, part.row_stride * size);
}

void lookahead_pace(Lookahead *lookahead, int64_t turns) {
    lookahead->bytes_per_turn = ceil_div(lookahead->lines, max64(turns, 1)) * CACHE_LINE;
}
