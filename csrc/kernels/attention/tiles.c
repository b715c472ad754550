#include "kernels/attention/tiles.h"

#include <string.h>

#include "kernels/engine/multiply.h"
#include "kernels/engine/multiply_doubles.h"

QueryRow tile_row(const Tile *tile, int64_t lane) {
    const int64_t *shape = tile->attention->query.shape;
    int64_t group = shape[HEAD] / tile->attention->key.shape[HEAD], row = tile->rows.first + lane;
    int64_t head = tile->key_head * group + row / shape[POSITION], position = row % shape[POSITION];
    return (QueryRow){head, position, (tile->batch * shape[HEAD] + head) * shape[POSITION] + position};
}

static int64_t length_in_batch(const Tile *tile, Lengths lengths, const View *view) {
    return lengths.values ? lengths.values[tile->batch * lengths.stride] : view->shape[POSITION];
}

bool is_live(const Tile *tile, QueryRow row) {
    return row.position < length_in_batch(tile, tile->attention->band.queries, &tile->attention->query);
}

Range keys_of_row(const Tile *tile, int64_t position) {
    const Band *band = &tile->attention->band;
    int64_t queries = length_in_batch(tile, band->queries, &tile->attention->query);
    int64_t keys = length_in_batch(tile, band->keys, &tile->attention->key);
    if (position >= queries) return (Range){0};
    if (band->starts_at_bottom) position += keys - queries;
    int64_t first = position + band->first, end = position + band->last + 1;
    if (band->prefix) end = max64(end, band->prefix[tile->batch]);
    return range_overlap((Range){0, keys}, (Range){first, end - first});
}

Range keys_of_tile(const Tile *tile) {
    QueryRow top = tile_row(tile, 0), bottom = tile_row(tile, tile->rows.count - 1);
    int64_t first = 0, last = length_in_batch(tile, tile->attention->band.queries, &tile->attention->query) - 1;
    if (top.head == bottom.head) {
        first = top.position;
        last = min64(last, bottom.position);
    }
    if (last < first) return (Range){0};
    int64_t first_key = keys_of_row(tile, first).first;
    return (Range){first_key, range_end(keys_of_row(tile, last)) - first_key};
}

const char *mask_of_row(const Tile *tile, QueryRow row) {
    const View *mask = &tile->attention->hidden;
    return mask->data + tile->batch * mask->stride[BATCH] + row.head * mask->stride[HEAD] +
           row.position * mask->stride[POSITION] + tile->keys.first * mask->stride[FEATURE];
}

bool mask_hides_any(const Tile *tile, QueryRow row) {
    static const char nothing[TILE_KEYS];
    return tile->attention->hidden.stride[FEATURE] != 1 ||
           memcmp(mask_of_row(tile, row), nothing, (size_t)tile->keys.count) != 0;
}

bool is_wholly_masked(const Tile *tile) {
    const View *mask = &tile->attention->hidden;
    if (!mask->rank || mask->stride[FEATURE] != 1) return false;
    for (int64_t lane = tile->rows.count - 1; lane >= 0; lane--)
        if (memchr(mask_of_row(tile, tile_row(tile, lane)), 0, (size_t)tile->keys.count)) return false;
    return true;
}

static Rectangle part_of(const View *view, int64_t batch, int64_t head, Range positions, Range features) {
    const int64_t *stride = view->stride;
    int64_t offset = batch * stride[BATCH] + head * stride[HEAD] + positions.first * stride[POSITION] +
                     features.first * stride[FEATURE];
    return (Rectangle){view->data + offset * dtype_size(view->dtype), positions.count, features.count, stride[POSITION],
                       stride[FEATURE]};
}

/* The tile's rows from this lane on, as far as they have one head. */
static Rectangle run_of_rows(const Tile *tile, const View *view, int64_t lane, Range features) {
    QueryRow row = tile_row(tile, lane);
    Range positions = {row.position, min64(tile->rows.count - lane, view->shape[POSITION] - row.position)};
    return part_of(view, tile->batch, row.head, positions, features);
}

static Range all_features(const View *view) {
    return (Range){0, view->shape[FEATURE]};
}

static void *value_at(const View *view, void *values, int64_t index) {
    return (char *)values + index * dtype_size(working_dtype(view->dtype));
}

/* Whatever lay in the spare lanes could be slow to compute with. */
static void clear_if_padded(const View *view, void *values, int64_t lines, int64_t pitch, int64_t used) {
    if (used < pitch) memset(values, 0, (size_t)(lines * pitch * dtype_size(working_dtype(view->dtype))));
}

void load_across(const Tile *tile, const View *view, Range features, void *values) {
    clear_if_padded(view, values, features.count, tile->pitch, tile->rows.count);
    for (int64_t lane = 0; lane < tile->rows.count;) {
        Rectangle run = run_of_rows(tile, view, lane, features);
        rows_load(rectangle_transposed(run), view->dtype, (Rows){value_at(view, values, lane), tile->pitch});
        lane += run.rows;
    }
}

void store_across(const Tile *tile, const View *view, Rows values) {
    for (int64_t lane = 0; lane < tile->rows.count;) {
        Rectangle run = run_of_rows(tile, view, lane, all_features(view));
        rows_store(rectangle_transposed(run), view->dtype, (Rows){value_at(view, values.data, lane), values.pitch});
        lane += run.rows;
    }
}

void load_row_lines(const Tile *tile, const View *view, void *values) {
    int64_t pitch = line_pitch(view);
    clear_if_padded(view, values, tile->rows.count, pitch, view->shape[FEATURE]);
    for (int64_t lane = 0; lane < tile->rows.count;) {
        Rectangle run = run_of_rows(tile, view, lane, all_features(view));
        rows_load(run, view->dtype, (Rows){value_at(view, values, lane * pitch), pitch});
        lane += run.rows;
    }
}

/* The table has been checked, but another thread may have changed it since. */
Rectangle key_lines(const Tile *tile, const View *view, int64_t done) {
    const Paging *paging = &tile->attention->paging;
    Range keys = {tile->keys.first + done, tile->keys.count - done};
    if (!paging->table.rank) return part_of(view, tile->batch, tile->key_head, keys, all_features(view));
    int64_t block = clamp64(block_number(paging, tile->batch, keys.first / paging->block_size), 0, paging->blocks - 1);
    Range rows = {keys.first % paging->block_size, tile_from(keys.first, keys, paging->block_size).count};
    return part_of(view, block, tile->key_head, rows, all_features(view));
}

/* These are only ever broadcast, so nothing reads their padding. */
static void load_lines(const Tile *tile, const View *view, Rows values) {
    int64_t features = view->shape[FEATURE], width = tile->attention->paging.is_tiled ? STRIP_FEATURES : features;
    for (int64_t done = 0; done < tile->keys.count;) {
        Rectangle strip = key_lines(tile, view, done);
        strip.columns = width;
        for (int64_t first = 0; first < features; first += width) {
            if (first > 0) strip.data += view->stride[STRIP] * dtype_size(view->dtype);
            rows_load(strip, view->dtype,
                      (Rows){value_at(view, values.data, done * values.pitch + first), values.pitch});
        }
        done += strip.rows;
    }
}

void load_key_lines(const Tile *tile, const View *view, void *values) {
    load_lines(tile, view, (Rows){values, line_pitch(view)});
}

void load_queries(const Tile *tile) {
    const View *query = &tile->attention->query, *rope = &tile->attention->query_rope;
    load_across(tile, query, all_features(query), tile->buffers.queries);
    if (rope->rank)
        load_across(tile, rope, all_features(rope),
                    value_at(query, tile->buffers.queries, query->shape[FEATURE] * tile->pitch));
}

void load_keys(const Tile *tile) {
    const View *key = &tile->attention->key, *rope = &tile->attention->key_rope;
    int64_t pitch = round_up(scored_features(tile->attention), TILE_LANES);
    load_lines(tile, key, (Rows){tile->buffers.keys, pitch});
    if (rope->rank) load_lines(tile, rope, (Rows){value_at(key, tile->buffers.keys, key->shape[FEATURE]), pitch});
}

void store_key_lines(const Tile *tile, const View *view, void *values) {
    rows_store(key_lines(tile, view, 0), view->dtype, (Rows){values, line_pitch(view)});
}

/* A block of the stream has a byte for each of 16 scores, and each row starts a block. */
static void draw_bytes(const Tile *tile, QueryRow row, bool *kept) {
    enum { BLOCK_BYTES = 16, BLOCK_WORDS = 4 };
    const ScoreDropout *dropout = &tile->attention->dropout;
    int64_t row_blocks = ceil_div(tile->attention->key.shape[POSITION], BLOCK_BYTES);
    int64_t skipped = tile->keys.first % BLOCK_BYTES, highest = (int64_t)(UINT8_MAX * dropout->keep);
    uint64_t block = dropout->first_block + (uint64_t)(row.number * row_blocks + tile->keys.first / BLOCK_BYTES);
    uint32_t words[MAX_VALUES];
    ISA_CHOICE(philox_words)(dropout->stream, BLOCK_WORDS * block, ceil_div(skipped + tile->keys.count, 4), words);
    for (int64_t k = 0; k < tile->keys.count; k++) kept[k] = ((const uint8_t *)words)[skipped + k] <= highest;
}

void draw_kept(const Tile *tile, QueryRow row, bool kept[TILE_KEYS]) {
    const View *bits = &tile->attention->dropout.bits;
    if (!bits->rank) {
        draw_bytes(tile, row, kept);
        return;
    }
    uint64_t bit = (uint64_t)(tile->attention->dropout.first_bit + row.number * tile->attention->key.shape[POSITION] +
                              tile->keys.first);
    for (int64_t k = 0; k < tile->keys.count; k++, bit++)
        kept[k] = (uint8_t)bits->data[(int64_t)(bit / 8) * bits->stride[0]] >> bit % 8 & 1;
}

static void multiply_in_floats(const TileProduct *product) {
    Term terms[MAX_FEATURES];
    SumRow rows[MAX_FEATURES];
    int32_t pitch = (int32_t)product->pitch;
    for (int32_t k = 0; k < product->terms; k++) terms[k] = (Term){k * (int32_t)product->term_stride, k * pitch};
    for (int32_t r = 0; r < product->rows; r++)
        rows[r] = (SumRow){r * (int32_t)product->row_stride, r * pitch, r * pitch};
    multiply_loops()->multiply(&(Multiply){.left = product->left,
                                           .right = product->right,
                                           .bias = product->adds ? product->sums : NULL,
                                           .sums = product->sums,
                                           .rows = rows,
                                           .terms = terms,
                                           .lookahead = &(Lookahead){0},
                                           .row_count = product->rows,
                                           .term_count = product->terms,
                                           .width = product->width,
                                           .terms_per_turn = round_up(product->terms, TERMS_AT_ONCE),
                                           .bias_has_lanes = true});
}

static void multiply_in_doubles(const TileProduct *product) {
    int64_t terms[MAX_FEATURES];
    for (int64_t k = 0; k < product->terms; k++) terms[k] = k * product->term_stride;
    if (!product->adds) memset(product->sums, 0, (size_t)(product->rows * product->pitch) * sizeof(double));
    MultiplyDoubles *multiply = ISA_CHOICE(multiply_doubles);
    multiply(&(DoubleChains){.left = product->left,
                             .right = product->right,
                             .left_terms = terms,
                             .sums = product->sums,
                             .rows = product->rows,
                             .terms = product->terms,
                             .width = product->width,
                             .left_pitch = product->row_stride,
                             .pitch = product->pitch});
}

void multiply_tiles(const TileProduct *product, aclDataType working) {
    (working == ACL_DOUBLE ? multiply_in_doubles : multiply_in_floats)(product);
}
