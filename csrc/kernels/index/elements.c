/* Gathering one element for each index, which is quicker without the lists of offsets that runs need. */
#include "kernels/index/elements.h"

#include <string.h>

bool gathers_elements(const Indexing *indexing) {
    enum { SHORTEST_ROW = 16 };
    const Index *index = indexing->indices;
    int last = indexing->table.rank - 1;
    return indexing->mode == GATHER && indexing->index_count == 1 && !index->skips && index->view.stride[last] != 0 &&
           indexing->table.shape[last] >= SHORTEST_ROW;
}

/* The indices have been checked, but an output that overlaps them may have changed them since. */
static inline __attribute__((always_inline)) void gather_row(const Index *index, const int64_t *values, Rectangle table,
                                                             Rectangle dense, int64_t size) {
    int64_t bound = index->bound, step = index->step * size, wrap = index->wraps ? bound : 0;
    for (int64_t x = 0; x < dense.columns; x++) {
        int64_t place = values[x] + (values[x] < 0 ? wrap : 0);
        if ((uint64_t)place >= (uint64_t)bound) continue;
        memmove(dense.data + x * dense.column_stride * size, table.data + x * table.column_stride * size + place * step,
                (size_t)size);
    }
}

void gather_elements(const Indexing *indexing, Range positions) {
    const Index *index = indexing->indices;
    int64_t width = indexing->table.shape[indexing->table.rank - 1], staged[MAX_VALUES];
    for (int64_t at = positions.first, count; at < range_end(positions); at += count) {
        count = min64(min64(range_end(positions) - at, width - at % width), MAX_VALUES);
        Rectangle table = view_rectangle(&indexing->table, at, count),
                  dense = view_rectangle(&indexing->dense, at, count), own = view_rectangle(&index->view, at, count);
        bool is_direct = index->view.dtype == ACL_INT64 && own.column_stride == 1;
        if (!is_direct) values_load_as(own, index->view.dtype, ACL_INT64, staged);
        const int64_t *values = is_direct ? (const int64_t *)own.data : staged;
        switch (dtype_size(indexing->table.dtype)) {
        case 1: gather_row(index, values, table, dense, 1); break;
        case 2: gather_row(index, values, table, dense, 2); break;
        case 4: gather_row(index, values, table, dense, 4); break;
        default: gather_row(index, values, table, dense, 8);
        }
    }
}
