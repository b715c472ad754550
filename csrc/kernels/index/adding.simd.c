/* Adds consecutive runs of floats to a table, which is the gradient of an embedding. */
#include "kernels/index/runs.h"
#include "kernels/simd/simd.h"

/* The places in the table cannot be foreseen, so each run asks for one that comes later. */
KERNEL_INLINE void add_runs(const Runs *runs, float *table, const void *dense, aclDataType dtype, float scale) {
    enum { FLOATS_AHEAD = 1024, MOST_RUNS_AHEAD = 16 };
    const int64_t length = runs->length, runs_ahead = min64(ceil_div(FLOATS_AHEAD, length), MOST_RUNS_AHEAD);
    for (int64_t i = 0; i < runs->count; i++) {
        if (runs->in_table[i] == NOWHERE) continue;
        int64_t later = min64(i + runs_ahead, runs->count - 1), x = 0, first = runs->in_dense[i];
        int64_t later_in_table = runs->in_table[later], later_in_dense = runs->in_dense[later];
        float *totals = table + runs->in_table[i];
        for (; x + LANES <= length; x += LANES) {
            prefetch(table, later_in_table + x, ACL_FLOAT);
            prefetch(dense, later_in_dense + x, dtype);
            vec_store(totals + x, vec_load(totals + x) + scale * vec_read(dense, first + x, LANES, dtype));
        }
        for (; x < length; x++) totals[x] += scale * (float)real_at(dense, first + x, dtype);
    }
}

void PER_ISA(runs_add_floats)(const Runs *runs, float *table, const View *dense, float scale) {
    switch (dense->dtype) {
    case ACL_FLOAT16: add_runs(runs, table, dense->data, ACL_FLOAT16, scale); break;
    case ACL_BF16: add_runs(runs, table, dense->data, ACL_BF16, scale); break;
    default: add_runs(runs, table, dense->data, ACL_FLOAT, scale);
    }
}
