#include "kernels/engine/lookahead.h"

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

void lookahead_pace(Lookahead *lookahead, int64_t turns) {
    lookahead->bytes_per_turn = ceil_div(lookahead->lines, max64(turns, 1)) * CACHE_LINE;
}
