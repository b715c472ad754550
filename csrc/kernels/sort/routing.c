/* Sorts pairs of a token and an expert by counting them, which is stable. */
#include <string.h>

#include "kernels/sort/experts.h"

void route_loop(const LineBlock *block) {
    const Range *range = block->settings;
    const int64_t *experts = block->in[0].data;
    int64_t *order = block->out[0].data, *places = block->out[1].data, *ends = block->out[2].data;
    memset(ends, 0, (size_t)range->count * sizeof *ends);
    /* Each expert is read once, and waits in its place, since another thread could change it meanwhile. */
    for (int64_t pair = 0; pair < block->length; pair++) {
        uint64_t own = (uint64_t)experts[pair] - (uint64_t)range->first;
        places[pair] = own < (uint64_t)range->count ? (int64_t)own : -1;
        order[pair] = -1;
        if (places[pair] >= 0) ends[own]++;
    }
    for (int64_t expert = 0, start = 0; expert < range->count; expert++) {
        int64_t count = ends[expert];
        ends[expert] = start;
        start += count;
    }
    for (int64_t pair = 0; pair < block->length; pair++) {
        if (places[pair] < 0) continue;
        places[pair] = ends[places[pair]]++;
        order[places[pair]] = pair;
    }
}

void busy_experts_loop(const LineBlock *block) {
    const BusyExperts *busy = block->settings;
    const int64_t *ends = block->in[0].data;
    int64_t *row = memset(block->out[0].data, 0, 2 * (size_t)busy->rows * sizeof *row);
    for (int64_t expert = 0, start = 0; expert < busy->experts.count; start = ends[expert++]) {
        if (ends[expert] == start) continue;
        *row++ = busy->experts.first + expert;
        *row++ = ends[expert] - start;
    }
}
