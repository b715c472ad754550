/* The forward and the backward pass of attention, a tile at a time. */
#include <float.h>

#include "kernels/attention/tiles.h"
#include "kernels/simd/math/exp.h"
#include "kernels/simd/math/log.h"

/* A hidden score, and the sum of a row that is zeroed. An exact call has the same two. */
static const Number HIDDEN = -FLT_MAX, ZEROED_SUM = FLT_MAX;

/* Something for each of a tile's rows. */
typedef Number PerRow[TILE_ROWS];

KERNEL_INLINE Numbers get(const Number *values, int64_t index) {
    return numbers_read(values, index, NUMBER_LANES);
}

KERNEL_INLINE void put(Number *values, int64_t index, Numbers numbers) {
    numbers_write(values, index, NUMBER_LANES, numbers);
}

static int64_t lanes_of(const Tile *tile) {
    return round_up(tile->rows.count, NUMBER_LANES);
}

/* It gives 0 where exp would be subnormal, and slow on some CPUs. */
KERNEL_INLINE Numbers exp_or_zero(Numbers x) {
    Mask counts = ~(Mask)(x < (IS_DOUBLE ? -708 : -87));
    return only_where(counts, real_exp(only_where(counts, x)));
}

/* Setting the lowest bit breaks a tie outwards, and moves no other value across one. */
KERNEL_INLINE Numbers rounded(Numbers x, WeightRounding rounding, aclDataType dtype) {
    if (rounding == KEEPS_WEIGHTS) return x;
    Numbers nudged = rounding == ROUNDS_AWAY ? (Numbers)((Mask)x | (is_finite(x) & 1)) : x;
    return dtype == ACL_FLOAT16 ? numbers_narrow(nudged, ACL_FLOAT16) : numbers_narrow(nudged, ACL_BF16);
}

/* The product of each key's line with each row's features. */
static void multiply_by_features(const Tile *tile, const View *view, const void *lines, const void *across,
                                 void *sums) {
    TileProduct product = {.left = lines,
                           .right = across,
                           .sums = sums,
                           .rows = tile->keys.count,
                           .terms = view->shape[FEATURE],
                           .width = lanes_of(tile),
                           .row_stride = line_pitch(view),
                           .term_stride = 1,
                           .pitch = tile->pitch};
    multiply_tiles(&product, NUMBER_DTYPE);
}

/* Adds the keys' lines to each row's result, with these weights. */
static void add_over_keys(const Tile *tile, const View *view, const void *lines, const void *weights) {
    TileProduct product = {.left = lines,
                           .right = weights,
                           .sums = tile->buffers.results,
                           .rows = view->shape[FEATURE],
                           .terms = tile->keys.count,
                           .width = lanes_of(tile),
                           .row_stride = 1,
                           .term_stride = line_pitch(view),
                           .pitch = tile->pitch,
                           .adds = true};
    multiply_tiles(&product, NUMBER_DTYPE);
}

/* Adds the rows' lines to each key's sums, with these weights. */
static void add_over_rows(const Tile *tile, const View *view, const void *lines, const void *weights, Number *sums) {
    TileProduct product = {.left = weights,
                           .right = lines,
                           .sums = sums,
                           .rows = tile->keys.count,
                           .terms = tile->rows.count,
                           .width = view->shape[FEATURE],
                           .row_stride = tile->pitch,
                           .term_stride = 1,
                           .pitch = line_pitch(view),
                           .adds = true};
    multiply_tiles(&product, NUMBER_DTYPE);
}

static void scale_values(Number *values, int64_t count, Number factor) {
    for (int64_t i = 0; i < count; i += NUMBER_LANES) put(values, i, get(values, i) * factor);
}

static void shift_and_scale(const Tile *tile, Number *scores) {
    const Attention *attention = tile->attention;
    const bool has_shift = attention->shift.rank, is_after = attention->shifts_after_scaling;
    Number *shifts = tile->buffers.factors, scale = (Number)attention->scale;
    if (has_shift) load_across(tile, &attention->shift, tile->keys, shifts);
    const int64_t pitch = tile->pitch, end = tile->keys.count * pitch;
    for (int64_t x = 0; x < lanes_of(tile); x += NUMBER_LANES) {
        for (int64_t i = x; i < end; i += pitch) {
            Numbers score = get(scores, i), shift = has_shift ? get(shifts, i) : splat(0);
            put(scores, i, is_after ? score * scale + shift : (score + shift) * scale);
        }
    }
}

static void hide_in_row(const Tile *tile, int64_t lane, Number *scores) {
    QueryRow row = tile_row(tile, lane);
    const View *mask = &tile->attention->hidden;
    const Range keys = tile->keys, seen = range_overlap(keys, keys_of_row(tile, row.position));
    const int64_t pitch = tile->pitch, stride = mask->stride[FEATURE];
    for (int64_t k = 0; k < seen.first - keys.first; k++) scores[k * pitch + lane] = HIDDEN;
    for (int64_t k = range_end(seen) - keys.first; k < keys.count; k++) scores[k * pitch + lane] = HIDDEN;
    if (!mask->rank) return;
    const char *hides = mask->data + tile->batch * mask->stride[BATCH] + row.head * mask->stride[HEAD] +
                        row.position * mask->stride[POSITION] + keys.first * stride;
    for (int64_t k = 0; k < keys.count; k++)
        if (hides[k * stride]) scores[k * pitch + lane] = HIDDEN;
}

/* The queries are in their buffer, and the keys end up in theirs. */
static void find_scores(const Tile *tile, Number *scores) {
    const Attention *attention = tile->attention;
    load_key_lines(tile, &attention->key, tile->buffers.keys);
    multiply_by_features(tile, &attention->key, tile->buffers.keys, tile->buffers.queries, scores);
    shift_and_scale(tile, scores);
    for (int64_t lane = 0; lane < tile->rows.count; lane++) hide_in_row(tile, lane, scores);
}

/* What dropout multiplies each probability by; NULL if there is none. */
static const Number *dropout_factors(const Tile *tile) {
    if (tile->attention->dropout.keep == 1) return NULL;
    Number *factors = tile->buffers.factors, choices[] = {0, (Number)(1 / tile->attention->dropout.keep)};
    for (int64_t lane = 0; lane < lanes_of(tile); lane++) {
        bool kept[TILE_KEYS] = {false};
        if (lane < tile->rows.count) draw_kept(tile, tile_row(tile, lane), kept);
        for (int64_t k = 0; k < tile->keys.count; k++) factors[k * tile->pitch + lane] = choices[kept[k]];
    }
    return factors;
}

static void raise_maxima(const Tile *tile, const Number *scores, PerRow maxima) {
    for (int64_t k = 0, lanes = lanes_of(tile); k < tile->keys.count; k++, scores += tile->pitch)
        for (int64_t x = 0; x < lanes; x += NUMBER_LANES) put(maxima, x, larger(get(maxima, x), get(scores, x)));
}

/* Turns the scores into the values' weights. The sums are taken before dropout and rounding. */
static void exponentiate(const Tile *tile, Number *scores, const PerRow maxima, PerRow sums) {
    const Number *factors = dropout_factors(tile);
    const int64_t pitch = tile->pitch, end = tile->keys.count * pitch;
    const WeightRounding rounding = tile->attention->rounding;
    const aclDataType dtype = tile->attention->query.dtype;
    for (int64_t x = 0; x < lanes_of(tile); x += NUMBER_LANES) {
        Numbers top = get(maxima, x), sum = {0};
        for (int64_t i = x; i < end; i += pitch) {
            Numbers weight = exp_or_zero(get(scores, i) - top);
            sum += weight;
            if (factors) weight *= get(factors, i);
            put(scores, i, rounded(weight, rounding, dtype));
        }
        put(sums, x, get(sums, x) + sum);
    }
}

static void normalise(const Tile *tile, const PerRow maxima, PerRow sums) {
    const Attention *attention = tile->attention;
    Number *results = tile->buffers.results;
    for (int64_t x = 0; x < lanes_of(tile); x += NUMBER_LANES) {
        Mask is_zeroed = attention->zeroes_hidden_rows ? (Mask)(get(maxima, x) == HIDDEN) : (Mask){0};
        Numbers sum = choose(is_zeroed, splat(ZEROED_SUM), get(sums, x));
        put(sums, x, sum);
        for (int64_t i = x; i < attention->out.shape[FEATURE] * tile->pitch; i += tile->pitch) {
            Numbers result = only_where(~is_zeroed, get(results, i) / sum);
            put(results, i, rounded(result, attention->rounding, attention->out.dtype));
        }
    }
}

static void store_log_sums(const Tile *tile, const PerRow maxima, const PerRow sums) {
    PerRow logs;
    for (int64_t x = 0; x < lanes_of(tile); x += NUMBER_LANES) {
        Mask sees_keys = (Mask)(get(maxima, x) != HIDDEN);
        Numbers log_sum = get(maxima, x) + real_log(only_where(sees_keys, get(sums, x)));
        put(logs, x, choose(sees_keys, log_sum, splat(tile->attention->log_sum_of_nothing)));
    }
    store_across(tile, &tile->attention->log_sums, (Rows){logs, 0});
}

static void clear(void *values, int64_t count) {
    memset(values, 0, (size_t)count * sizeof(Number));
}

/* All the scores of the rows come first, so that each exponential is taken once, from the true maximum. */
static void attend(Tile tile) {
    const Attention *attention = tile.attention;
    const Range seen = keys_of_tile(&tile);
    Number *scores = tile.buffers.scores;
    PerRow maxima, sums = {0};
    for (int lane = 0; lane < TILE_ROWS; lane++) maxima[lane] = HIDDEN;
    load_across(&tile, &attention->query, (Range){0, attention->query.shape[FEATURE]}, tile.buffers.queries);
    for (int64_t first = seen.first; first < range_end(seen); first += tile.keys.count) {
        tile.keys = tile_from(first, seen, TILE_KEYS);
        find_scores(&tile, scores + first * tile.pitch);
        raise_maxima(&tile, scores + first * tile.pitch, maxima);
    }
    clear(tile.buffers.results, attention->value.shape[FEATURE] * tile.pitch);
    for (int64_t first = seen.first; first < range_end(seen); first += tile.keys.count) {
        tile.keys = tile_from(first, seen, TILE_KEYS);
        exponentiate(&tile, scores + first * tile.pitch, maxima, sums);
        load_key_lines(&tile, &attention->value, tile.buffers.values);
        add_over_keys(&tile, &attention->value, tile.buffers.values, scores + first * tile.pitch);
    }
    if (attention->log_sums.rank) store_log_sums(&tile, maxima, sums);
    normalise(&tile, maxima, sums);
    store_across(&tile, &attention->out, (Rows){tile.buffers.results, tile.pitch});
    if (!attention->maxima.rank) return;
    store_across(&tile, &attention->maxima, (Rows){maxima, 0});
    store_across(&tile, &attention->sums, (Rows){sums, 0});
}

/* What the backward pass knows of its rows. `means` is the sum of out times its gradient. */
typedef struct {
    PerRow maxima, inverse_sums, means;
} RowFacts;

static void load_rows(const Tile *tile, bool gives_keys, RowFacts *facts) {
    const Attention *attention = tile->attention;
    const TileBuffers *buffers = &tile->buffers;
    const Range features = {0, attention->out.shape[FEATURE]};
    load_across(tile, &attention->query, (Range){0, attention->query.shape[FEATURE]}, buffers->queries);
    load_across(tile, &attention->out_gradient, features, buffers->out_gradients);
    load_across(tile, &attention->out, features, buffers->results);
    load_across(tile, &attention->maxima, (Range){0, 1}, facts->maxima);
    load_across(tile, &attention->sums, (Range){0, 1}, facts->inverse_sums);
    for (int64_t x = 0; x < lanes_of(tile); x += NUMBER_LANES) {
        Numbers sum = get(facts->inverse_sums, x), mean = {0};
        Mask is_zeroed = (Mask)(sum == ZEROED_SUM);
        put(facts->inverse_sums, x, only_where(~is_zeroed, 1 / sum));
        for (int64_t i = x; i < features.count * tile->pitch; i += tile->pitch)
            mean = numbers_fma(get(buffers->results, i), get(buffers->out_gradients, i), mean);
        put(facts->means, x, mean);
    }
    if (!gives_keys) return;
    load_row_lines(tile, &attention->query, buffers->query_lines);
    load_row_lines(tile, &attention->out_gradient, buffers->out_gradient_lines);
}

/* Leaves the probabilities after dropout in the place of the scores, and the scores' gradients in their buffer. */
static void find_score_gradients(const Tile *tile, const RowFacts *facts) {
    const Attention *attention = tile->attention;
    Number *scores = tile->buffers.scores, *gradients = tile->buffers.score_gradients;
    find_scores(tile, scores);
    load_key_lines(tile, &attention->value, tile->buffers.values);
    multiply_by_features(tile, &attention->value, tile->buffers.values, tile->buffers.out_gradients, gradients);
    const Number *factors = dropout_factors(tile);
    const int64_t pitch = tile->pitch, end = tile->keys.count * pitch;
    for (int64_t x = 0; x < lanes_of(tile); x += NUMBER_LANES) {
        Numbers top = get(facts->maxima, x), inverse = get(facts->inverse_sums, x), mean = get(facts->means, x);
        for (int64_t i = x; i < end; i += pitch) {
            Numbers probability = exp_or_zero(get(scores, i) - top) * inverse;
            Numbers factor = factors ? get(factors, i) : splat(1);
            put(scores, i, probability * factor);
            put(gradients, i, probability * (get(gradients, i) * factor - mean));
        }
    }
}

static void differentiate_rows(Tile tile, bool gives_queries, bool gives_keys) {
    const Attention *attention = tile.attention;
    const TileBuffers *buffers = &tile.buffers;
    const Range own = tile.keys, seen = range_overlap(own, keys_of_tile(&tile));
    const int64_t results = attention->query.shape[FEATURE] * tile.pitch;
    RowFacts facts;
    if (seen.count > 0) load_rows(&tile, gives_keys, &facts);
    clear(buffers->results, results);
    for (int64_t first = seen.first; first < range_end(seen); first += tile.keys.count) {
        tile.keys = tile_from(first, seen, TILE_KEYS);
        find_score_gradients(&tile, &facts);
        if (gives_queries) add_over_keys(&tile, &attention->key, buffers->keys, buffers->score_gradients);
        if (!gives_keys) continue;
        add_over_rows(&tile, &attention->key, buffers->query_lines, buffers->score_gradients,
                      (Number *)buffers->key_gradients + (first - own.first) * line_pitch(&attention->key));
        add_over_rows(&tile, &attention->value, buffers->out_gradient_lines, buffers->scores,
                      (Number *)buffers->value_gradients + (first - own.first) * line_pitch(&attention->value));
    }
    if (!gives_queries) return;
    scale_values(buffers->results, results, (Number)attention->scale);
    store_across(&tile, &attention->query_gradient, (Rows){buffers->results, tile.pitch});
}

static void differentiate(Tile task, bool gives_queries, bool gives_keys) {
    const Attention *attention = task.attention;
    const int64_t key_values = gives_keys ? task.keys.count * line_pitch(&attention->key) : 0;
    clear(task.buffers.key_gradients, key_values);
    clear(task.buffers.value_gradients, gives_keys ? task.keys.count * line_pitch(&attention->value) : 0);
    Tile tile = task;
    for (int64_t first = task.rows.first; first < range_end(task.rows); first += tile.rows.count) {
        tile.rows = tile_from(first, task.rows, TILE_ROWS);
        differentiate_rows(tile, gives_queries, gives_keys);
    }
    if (!gives_keys) return;
    scale_values(task.buffers.key_gradients, key_values, (Number)attention->scale);
    store_key_lines(&task, &attention->key_gradient, task.buffers.key_gradients);
    store_key_lines(&task, &attention->value_gradient, task.buffers.value_gradients);
}

const AttentionLoops PER_NUMBER(attention_loops) = {attend, differentiate};
