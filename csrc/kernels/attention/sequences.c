#include "kernels/attention/sequences.h"

#include "kernels/attention/tiles.h"

static void narrow_positions(View *const *views, Range positions) {
    for (; *views; views++) {
        View *view = *views;
        if (!view->rank) continue;
        if (positions.count > 0) view->data += positions.first * view->stride[POSITION] * dtype_size(view->dtype);
        view->shape[POSITION] = positions.count;
    }
}

static void narrow_statistic(View *vector, int64_t heads, Range queries) {
    int64_t row = STATISTIC_COPIES * vector->stride[0];
    *vector = (View){.data = vector->data + queries.first * heads * row * dtype_size(vector->dtype),
                     .dtype = vector->dtype,
                     .rank = ATTENTION_RANK,
                     .shape = {1, heads, queries.count, STATISTIC_COPIES},
                     .stride = {0, queries.count * row, row, vector->stride[0]}};
}

void narrow_to_sequence(const Attention *packed, int64_t index, Attention *one) {
    const Sequence *own = &packed->packing.at[index];
    *one = *packed;
    narrow_positions((View *[]){&one->query, &one->query_rope, &one->out, &one->log_sums, &one->out_gradient,
                                &one->query_gradient, NULL},
                     own->queries);
    narrow_positions((View *[]){&one->key, &one->key_rope, &one->value, &one->key_gradient, &one->value_gradient, NULL},
                     own->keys);
    if (packed->packing.groups_statistics) {
        narrow_statistic(&one->maxima, one->query.shape[HEAD], own->queries);
        narrow_statistic(&one->sums, one->query.shape[HEAD], own->queries);
    } else {
        narrow_positions((View *[]){&one->maxima, &one->sums, NULL}, own->queries);
    }
    if (one->paging.table.rank)
        one->paging.table.data += index * one->paging.table.stride[0] * (int64_t)sizeof(int32_t);
    one->zeroes_hidden_rows |= own->zeroes_hidden_rows;
    one->dropout.first_bit = own->first_bit;
    one->dropout.first_block += (uint64_t)own->first_block;
}

/* Returns the first bad place in this batch's row of the table, or -1. */
static int64_t first_bad_entry(const Attention *attention, int64_t batch) {
    const Paging *paging = &attention->paging;
    Tile rows = {.attention = attention, .batch = batch, .rows = {0, attention->query.shape[POSITION]}};
    Range seen = rows.rows.count > 0 ? keys_of_tile(&rows) : (Range){0};
    for (int64_t key = seen.first; key < range_end(seen); key += tile_from(key, seen, paging->block_size).count) {
        int64_t block = block_number(paging, batch, key / paging->block_size);
        if (block < 0 || block >= paging->blocks) return key / paging->block_size;
    }
    return -1;
}

void check_block_table(const Attention *attention, Launch *launch) {
    const Paging *paging = &attention->paging;
    bool is_packed = attention->packing.count > 0;
    for (int64_t row = 0; row < paging->table.shape[0]; row++) {
        Attention one;
        if (is_packed) narrow_to_sequence(attention, row, &one);
        int64_t entry = is_packed ? first_bad_entry(&one, 0) : first_bad_entry(attention, row);
        if (entry < 0) continue;
        launch->bad_index = (BadIndex){.indices = &paging->table,
                                       .position = row * paging->table.shape[1] + entry,
                                       .value = block_number(paging, row, entry),
                                       .bound = paging->blocks,
                                       .reason = "a block of the cache"};
        return;
    }
}
