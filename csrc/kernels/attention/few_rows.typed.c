/* The forward pass for a few rows, as tiles.h describes it. Each sum has the terms and the order of forward.typed.c. */
#include "kernels/attention/scores.typed.h"
#include "kernels/engine/multiply.h"

static KeyTile *key_tile(const Tile *tile, int64_t row, int64_t key) {
    int64_t index = key / TILE_KEYS * tile->rows.count + row;
    return (KeyTile *)((char *)tile->buffers.scores + index * key_tile_bytes(tile->attention));
}

/* A tile of one row, whose scores are consecutive. */
static Tile row_alone(const Tile *tile, int64_t row, float *factors) {
    Tile alone = *tile;
    alone.rows = (Range){tile->rows.first + row, 1};
    alone.pitch = 1;
    alone.buffers.factors = factors;
    return alone;
}

static void list_terms(Term *terms, int64_t count) {
    for (int32_t k = 0; k < count; k++) terms[k] = (Term){.left = k};
}

/* As in `larger`, a NaN wins, and otherwise the first of equals. */
static float raised(float maximum, float value) {
    return maximum < value || isnan(value) ? value : maximum;
}

/* Only a NaN, or the sign of a zero, needs the scores in their order. */
static float largest_score(const float *scores, int64_t count) {
    Numbers tops = splat(HIDDEN);
    for (int64_t k = 0; k < count; k += LANES)
        tops = larger(tops, choose(lanes_below(count - k), get(scores, k), tops));
    float top = HIDDEN;
    for (int lane = 0; lane < LANES; lane++) top = raised(top, tops[lane]);
    for (int64_t k = count - 1; top == 0 && k >= 0; k--)
        if (scores[k] == 0) top = scores[k];
    return top;
}

/* A rope goes on with the chains that the key's own features have begun. */
static void multiply_by_keys(const Tile *alone, const View *view, const float *query, const Term *terms,
                             float *scores) {
    const bool is_rope = view == &alone->attention->key_rope;
    MultiplyRow *multiply = PER_ISA(multiply_row);
    for (int64_t done = 0; done < alone->keys.count;) {
        Rectangle keys = key_lines(alone, view, done);
        float sums[TILE_KEYS]; /* whole vectors are written, which would reach the next block's scores */
        if (is_rope) memcpy(memset(sums, 0, sizeof sums), scores + done, (size_t)keys.rows * sizeof *sums);
        Multiply product = {.left = query,
                            .sums = sums,
                            .rows = &(SumRow){0},
                            .terms = terms,
                            .term_count = keys.columns,
                            .width = keys.rows,
                            .resume = is_rope};
        multiply(&product, (Rows){keys.data, keys.row_stride}, view->dtype);
        memcpy(scores + done, sums, (size_t)keys.rows * sizeof *sums);
        done += keys.rows;
    }
}

static void score_row(const Tile *alone, const float *query, const float *rope, const Term *terms, KeyTile *own) {
    const Attention *attention = alone->attention;
    multiply_by_keys(alone, &attention->key, query, terms, own->scores);
    if (attention->key_rope.rank) multiply_by_keys(alone, &attention->key_rope, rope, terms, own->scores);
    if (attention->shift.rank) load_across(alone, &attention->shift, alone->keys, alone->buffers.factors);
    shift_and_scale(attention, own->scores, alone->buffers.factors, alone->keys.count);
    hide_in_row(alone, 0, own->scores);
}

static void find_all_scores(Tile tile) {
    const View *query = &tile.attention->query, *rope = &tile.attention->query_rope;
    const Range seen = range_overlap(tile.keys, keys_of_tile(&tile));
    float queries[FEW_ROWS * MAX_FEATURES], shifts[TILE_KEYS] = {0};
    float *ropes = queries + FEW_ROWS * line_pitch(query);
    Term terms[MAX_FEATURES];
    list_terms(terms, scored_features(tile.attention));
    load_row_lines(&tile, query, queries);
    if (rope->rank) load_row_lines(&tile, rope, ropes);
    for (int64_t first = seen.first; first < range_end(seen); first += tile.keys.count) {
        tile.keys = tile_from(first, seen, TILE_KEYS);
        for (int64_t row = 0; row < tile.rows.count; row++) {
            Tile alone = row_alone(&tile, row, shifts);
            KeyTile *own = key_tile(&tile, row, first);
            if (is_wholly_masked(&alone))
                hide_all(&alone, own->scores);
            else
                score_row(&alone, queries + row * line_pitch(query), ropes + row * line_pitch(rope), terms, own);
            own->maximum = largest_score(own->scores, tile.keys.count);
        }
    }
}

static void find_maxima(const Tile *tile, Range seen, float *maxima) {
    for (int64_t row = 0; row < tile->rows.count; row++) {
        maxima[row] = HIDDEN;
        for (int64_t first = seen.first; first < range_end(seen); first += tile_from(first, seen, TILE_KEYS).count)
            maxima[row] = raised(maxima[row], key_tile(tile, row, first)->maximum);
    }
}

/* Turns the scores into the values' weights. The sum is taken before dropout and rounding. */
static void exponentiate_row(const Tile *alone, float maximum, KeyTile *own) {
    const Attention *attention = alone->attention;
    const float *factors = dropout_factors(alone);
    float plain[TILE_KEYS], sum = 0;
    for (int64_t k = 0; k < alone->keys.count; k += LANES) {
        Numbers weights = exp_or_zero(get(own->scores, k) - maximum);
        put(plain, k, weights);
        if (factors) weights *= get(factors, k);
        put(own->scores, k, rounded(weights, attention->rounding, attention->query.dtype));
    }
    for (int64_t k = 0; k < alone->keys.count; k++) sum += plain[k];
    own->sum = sum;
}

static void multiply_by_values(const Tile *alone, const Term *terms, KeyTile *own) {
    const View *view = &alone->attention->value;
    MultiplyRow *multiply = PER_ISA(multiply_row_along);
    for (int64_t done = 0; done < alone->keys.count;) {
        Rectangle values = key_lines(alone, view, done);
        Multiply product = {.left = own->scores + done,
                            .sums = own->results,
                            .rows = &(SumRow){0},
                            .terms = terms,
                            .term_count = values.rows,
                            .width = values.columns,
                            .resume = done > 0};
        multiply(&product, (Rows){values.data, values.row_stride}, view->dtype);
        done += values.rows;
    }
}

static void weigh_values(Tile tile) {
    const Range all_seen = keys_of_tile(&tile), seen = range_overlap(tile.keys, all_seen);
    float maxima[FEW_ROWS], factors[TILE_KEYS] = {0};
    Term terms[TILE_KEYS];
    list_terms(terms, TILE_KEYS);
    find_maxima(&tile, all_seen, maxima);
    for (int64_t first = seen.first; first < range_end(seen); first += tile.keys.count) {
        tile.keys = tile_from(first, seen, TILE_KEYS);
        for (int64_t row = 0; row < tile.rows.count; row++) {
            Tile alone = row_alone(&tile, row, factors);
            KeyTile *own = key_tile(&tile, row, first);
            exponentiate_row(&alone, maxima[row], own);
            multiply_by_values(&alone, terms, own);
        }
    }
}

static void add_up(Tile tile) {
    const int64_t features = tile.attention->value.shape[FEATURE];
    const Range seen = keys_of_tile(&tile);
    PerRow maxima = {0}, sums = {0};
    float *across = tile.buffers.results, results[MAX_FEATURES];
    find_maxima(&tile, seen, maxima);
    clear(across, features * tile.pitch);
    for (int64_t row = 0; row < tile.rows.count; row++) {
        clear(results, round_up(features, LANES));
        for (int64_t first = seen.first; first < range_end(seen); first += tile_from(first, seen, TILE_KEYS).count) {
            const KeyTile *own = key_tile(&tile, row, first);
            sums[row] += own->sum;
            for (int64_t x = 0; x < features; x += LANES) put(results, x, get(results, x) + get(own->results, x));
        }
        for (int64_t x = 0; x < features; x++) across[x * tile.pitch + row] = results[x];
    }
    PER_NUMBER(finish_rows)(&tile, maxima, sums);
}

const FewRowsLoops PER_ISA(few_rows_loops) = {
    {[FINDING_SCORES] = find_all_scores, [WEIGHING_VALUES] = weigh_values, [ADDING_UP] = add_up}};
