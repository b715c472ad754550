/* The forward pass of attention, a tile at a time. */
#include "kernels/attention/scores.typed.h"
#include "kernels/simd/math/log.h"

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

/* A sink that is above a row's maximum scales down what the keys have given. */
static void add_sinks(const Tile *tile, PerRow maxima, PerRow sums) {
    const View *view = &tile->attention->sinks;
    Number *results = tile->buffers.results;
    PerRow sinks = {0};
    for (int64_t lane = 0; lane < tile->rows.count; lane++) {
        QueryRow row = tile_row(tile, lane);
        sinks[lane] =
            is_live(tile, row) ? (Number)real_at(view->data, row.head * view->stride[0], view->dtype) : HIDDEN;
    }
    for (int64_t x = 0; x < lanes_of(tile); x += NUMBER_LANES) {
        Numbers top = larger(get(maxima, x), get(sinks, x)), factor = exp_or_zero(get(maxima, x) - top);
        put(sums, x, get(sums, x) * factor + exp_or_zero(get(sinks, x) - top));
        put(maxima, x, top);
        for (int64_t i = x; i < tile->attention->out.shape[FEATURE] * tile->pitch; i += tile->pitch)
            put(results, i, get(results, i) * factor);
    }
}

void PER_NUMBER(finish_rows)(const Tile *tile, void *maxima, void *sums) {
    const Attention *attention = tile->attention;
    if (attention->sinks.rank) add_sinks(tile, maxima, sums);
    if (attention->log_sums.rank) store_log_sums(tile, maxima, sums);
    normalise(tile, maxima, sums);
    store_across(tile, &attention->out, (Rows){tile->buffers.results, tile->pitch});
    if (!attention->maxima.rank) return;
    store_across(tile, &attention->maxima, (Rows){maxima, 0});
    store_across(tile, &attention->sums, (Rows){sums, 0});
}

/* A row that sees nothing gives its hidden keys a weight, unless it is zeroed. */
static bool ignore_hidden_keys(const Tile *tile, const PerRow maxima) {
    bool all_do = true;
    for (int64_t lane = 0; lane < tile->rows.count; lane++)
        all_do &= maxima[lane] > HIDDEN || (maxima[lane] == HIDDEN && tile->attention->zeroes_hidden_rows);
    return all_do;
}

/* All the scores of the rows come first, so that each exponential is taken once, from the true maximum. */
void PER_NUMBER(attend)(Tile tile) {
    const Attention *attention = tile.attention;
    const Range seen = keys_of_tile(&tile);
    Number *scores = tile.buffers.scores;
    PerRow maxima, sums = {0};
    for (int lane = 0; lane < TILE_ROWS; lane++) maxima[lane] = HIDDEN;
    load_queries(&tile);
    for (int64_t first = seen.first; first < range_end(seen); first += tile.keys.count) {
        tile.keys = tile_from(first, seen, TILE_KEYS);
        (is_wholly_masked(&tile) ? hide_all : find_scores)(&tile, scores + first * tile.pitch);
        raise_maxima(&tile, scores + first * tile.pitch, maxima);
    }
    clear(tile.buffers.results, attention->value.shape[FEATURE] * tile.pitch);
    const bool may_skip = ignore_hidden_keys(&tile, maxima);
    for (int64_t first = seen.first; first < range_end(seen); first += tile.keys.count) {
        tile.keys = tile_from(first, seen, TILE_KEYS);
        if (may_skip && is_wholly_masked(&tile) && vanish_without_weight(&tile, &attention->value, tile.buffers.values))
            continue;
        exponentiate(&tile, scores + first * tile.pitch, maxima, sums);
        load_key_lines(&tile, &attention->value, tile.buffers.values);
        add_over_keys(&tile, &attention->value, tile.buffers.values, scores + first * tile.pitch);
    }
    PER_NUMBER(finish_rows)(&tile, maxima, sums);
}
