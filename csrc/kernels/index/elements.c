#include "kernels/index/elements.h"

#include <string.h>

#define ALWAYS_INLINE static inline __attribute__((always_inline))

bool goes_by_elements(const Indexing *indexing) {
    enum { SHORTEST_ROW = 16 };
    const Index *index = indexing->indices;
    const View *table = &indexing->table;
    bool adds_floats =
        indexing->mode == SCATTER_ADD && table->dtype == ACL_FLOAT && set_has(FLOAT_DTYPES, indexing->dense.dtype);
    return (indexing->mode <= SCATTER_REPLACE || adds_floats) && indexing->index_count == 1 && !index->skips &&
           index->view.stride[table->rank - 1] != 0 && table->shape[table->rank - 1] >= SHORTEST_ROW;
}

/* Part of one row of the views. Strides count bytes. */
typedef struct {
    char *table, *dense;
    const int64_t *indices;
    int64_t count, table_stride, dense_stride;
    int64_t bound, wrap, index_stride;
    int64_t ahead; /* from `table` to what the next row will index, at the pace of these elements */
    float scale;
} IndexedRow;

ALWAYS_INLINE void move_element(const IndexedRow *row, int64_t x, int64_t at, IndexMode mode, int64_t size) {
    char *own = row->dense + x * row->dense_stride,
         *place = row->table + x * row->table_stride + at * row->index_stride;
    if (mode == SCATTER_ADD)
        *(float *)place += row->scale * *(float *)own;
    else
        memmove(mode == GATHER ? own : place, mode == GATHER ? place : own, (size_t)size);
}

/*
 * The indices have been checked, but another thread may have changed them since. Several are read before the first is
 * followed, since some CPUs hold every load back until they know where the earlier stores go.
 */
ALWAYS_INLINE void index_row(IndexedRow row, IndexMode mode, int64_t size) {
    enum { GROUP = 4 };
    for (int64_t x = 0; x < row.count;) {
        int64_t at[GROUP];
        bool is_usual = x + GROUP <= row.count;
        for (int i = 0; i < GROUP; i++)
            is_usual = is_usual && (uint64_t)(at[i] = row.indices[x + i]) < (uint64_t)row.bound;
        if (__builtin_expect(is_usual, true)) {
            prefetch_byte(row.table, row.ahead + x * size);
            for (int i = 0; i < GROUP; i++) move_element(&row, x++, at[i], mode, size);
            continue;
        }
        int64_t index = row.indices[x], place = index + (index < 0 ? row.wrap : 0);
        if ((uint64_t)place < (uint64_t)row.bound) move_element(&row, x, place, mode, size);
        x++;
    }
}

ALWAYS_INLINE void copy_row(const IndexedRow *row, IndexMode mode, int64_t size) {
    switch (size) {
    case 1: index_row(*row, mode, 1); break;
    case 2: index_row(*row, mode, 2); break;
    case 4: index_row(*row, mode, 4); break;
    default: index_row(*row, mode, 8);
    }
}

void index_elements(const Indexing *indexing, Range positions) {
    const Index *index = indexing->indices;
    const View *whole = &indexing->table;
    int64_t width = whole->shape[whole->rank - 1], size = dtype_size(whole->dtype), staged[MAX_VALUES];
    int64_t next_row = whole->rank > 1 && index->stride == 1 ? whole->stride[whole->rank - 2] : 0;
    for (int64_t at = positions.first, count; at < range_end(positions); at += count) {
        count = min64(min64(range_end(positions) - at, width - at % width), MAX_VALUES);
        Rectangle table = view_rectangle(whole, at, count), dense = view_rectangle(&indexing->dense, at, count),
                  own = view_rectangle(&index->view, at, count);
        bool is_direct = index->view.dtype == ACL_INT64 && own.column_stride == 1;
        if (!is_direct) values_load_as(own, index->view.dtype, ACL_INT64, staged);
        float widened[MAX_VALUES];
        if (indexing->dense.dtype != whole->dtype) {
            values_load(dense, indexing->dense.dtype, widened);
            dense = rectangle_dense(widened, dense);
        }
        IndexedRow row = {.table = table.data,
                          .dense = dense.data,
                          .indices = is_direct ? (const int64_t *)own.data : staged,
                          .count = count,
                          .table_stride = table.column_stride * size,
                          .dense_stride = dense.column_stride * size,
                          .bound = index->bound,
                          .wrap = index->wraps ? index->bound : 0,
                          .index_stride = index->stride * size,
                          .ahead = (next_row + at % width) * size,
                          .scale = indexing->is_scaled ? indexing->scale.f32 : 1};
        if (indexing->mode == SCATTER_ADD)
            index_row(row, SCATTER_ADD, sizeof(float));
        else
            indexing->mode == GATHER ? copy_row(&row, GATHER, size) : copy_row(&row, SCATTER_REPLACE, size);
    }
}
