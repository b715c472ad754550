#include "kernels/index/elements.h"

#include <string.h>

bool goes_by_elements(const Indexing *indexing) {
    enum { SHORTEST_ROW = 16 };
    const Index *index = indexing->indices;
    const View *table = &indexing->table;
    bool adds_floats = indexing->mode == SCATTER_ADD && table->dtype == ACL_FLOAT && indexing->dense.dtype == ACL_FLOAT;
    return (indexing->mode <= SCATTER_REPLACE || (adds_floats && !indexing->is_scaled)) && indexing->index_count == 1 &&
           !index->skips && index->view.stride[table->rank - 1] != 0 && table->shape[table->rank - 1] >= SHORTEST_ROW;
}

/* The indices have been checked, but another thread may have changed them since. */
static inline __attribute__((always_inline)) void index_row(const Indexing *indexing, const int64_t *values,
                                                            Rectangle table, Rectangle dense, int64_t size) {
    const Index *index = indexing->indices;
    IndexMode mode = indexing->mode;
    int64_t bound = index->bound, stride = index->stride, wrap = index->wraps ? bound : 0;
    for (int64_t x = 0; x < dense.columns; x++) {
        int64_t at = values[x] + (values[x] < 0 ? wrap : 0);
        if ((uint64_t)at >= (uint64_t)bound) continue;
        char *own = dense.data + x * dense.column_stride * size;
        char *place = table.data + (x * table.column_stride + at * stride) * size;
        if (mode == SCATTER_ADD && size == sizeof(float))
            *(float *)place += *(float *)own;
        else
            memmove(mode == GATHER ? own : place, mode == GATHER ? place : own, (size_t)size);
    }
}

void index_elements(const Indexing *indexing, Range positions) {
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
        case 1: index_row(indexing, values, table, dense, 1); break;
        case 2: index_row(indexing, values, table, dense, 2); break;
        case 4: index_row(indexing, values, table, dense, 4); break;
        default: index_row(indexing, values, table, dense, 8);
        }
    }
}
