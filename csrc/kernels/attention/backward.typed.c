/* The backward pass of attention, a tile at a time. */
#include "kernels/attention/scores.typed.h"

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

/* What the backward pass knows of its rows. `means` is the sum of out times its gradient. */
typedef struct {
    PerRow maxima, inverse_sums, means;
} RowFacts;

static void load_rows(const Tile *tile, bool gives_keys, RowFacts *facts) {
    const Attention *attention = tile->attention;
    const TileBuffers *buffers = &tile->buffers;
    const Range features = {0, attention->out.shape[FEATURE]};
    load_queries(tile);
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
    multiply_by_features(tile, attention->value.shape[FEATURE], tile->buffers.values, tile->buffers.out_gradients,
                         gradients);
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

/* Whether each row gives a hidden key a probability of 0, and has only modest values to multiply that by. */
static bool ignore_hidden_keys(const Tile *tile, const RowFacts *facts) {
    const Attention *attention = tile->attention;
    const int64_t rows = tile->rows.count;
    bool all_do = true;
    for (int64_t lane = 0; lane < rows; lane++)
        all_do &= facts->maxima[lane] > HIDDEN || (facts->maxima[lane] == HIDDEN && facts->inverse_sums[lane] == 0);
    return all_do && are_modest(facts->inverse_sums, 1, 0, rows) && are_modest(facts->means, 1, 0, rows) &&
           are_modest(tile->buffers.queries, attention->query.shape[FEATURE], tile->pitch, rows) &&
           are_modest(tile->buffers.out_gradients, attention->out.shape[FEATURE], tile->pitch, rows);
}

static bool adds_nothing(const Tile *tile, const RowFacts *facts) {
    return is_wholly_masked(tile) && ignore_hidden_keys(tile, facts) &&
           vanish_without_weight(tile, &tile->attention->key, tile->buffers.keys) &&
           vanish_without_weight(tile, &tile->attention->value, tile->buffers.values);
}

static void differentiate_rows(Tile tile, bool gives_queries, bool gives_keys) {
    const Attention *attention = tile.attention;
    const TileBuffers *buffers = &tile.buffers;
    const Range own = tile.keys, seen = range_overlap(own, keys_of_tile(&tile));
    const int64_t results = attention->query.shape[FEATURE] * tile.pitch;
    RowFacts facts = {0};
    if (seen.count > 0) load_rows(&tile, gives_keys, &facts);
    clear(buffers->results, results);
    for (int64_t first = seen.first; first < range_end(seen); first += tile.keys.count) {
        tile.keys = tile_from(first, seen, TILE_KEYS);
        if (adds_nothing(&tile, &facts)) continue;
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

void PER_NUMBER(differentiate)(Tile task, bool gives_queries, bool gives_keys) {
    const Attention *attention = task.attention;
    const int64_t key_values = gives_keys ? task.keys.count * line_pitch(&attention->key) : 0;
    clear(task.buffers.key_gradients, key_values);
    clear(task.buffers.value_gradients, gives_keys ? task.keys.count * line_pitch(&attention->value) : 0);
    Tile tile = task;
    for (int64_t first = task.rows.first; first < range_end(task.rows); first += tile.rows.count) {
        tile.rows = tile_from(first, task.rows, TILE_ROWS);
        differentiate_rows(tile, gives_queries, gives_keys);
    }
    if (!gives_keys || task.keys.count == 0) return;
    scale_values(task.buffers.key_gradients, key_values, (Number)attention->scale);
    store_key_lines(&task, &attention->key_gradient, task.buffers.key_gradients);
    store_key_lines(&task, &attention->value_gradient, task.buffers.value_gradients);
}
