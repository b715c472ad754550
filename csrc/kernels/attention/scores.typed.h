/* The steps on a tile of scores that the passes of attention share. */
#pragma once

#include <float.h>

#include "kernels/attention/tiles.h"
#include "kernels/simd/math/exp.h"

/* A hidden score, and the sum of a row that is zeroed. An exact call has the same two. */
static const Number HIDDEN = -FLT_MAX, ZEROED_SUM = FLT_MAX;

static const double MODEST = 0x1p30;

/* Something for each of a tile's rows. */
typedef Number PerRow[TILE_ROWS];

KERNEL_INLINE Numbers get(const Number *values, int64_t index) {
    return numbers_read(values, index, NUMBER_LANES);
}

KERNEL_INLINE void put(Number *values, int64_t index, Numbers numbers) {
    numbers_write(values, index, NUMBER_LANES, numbers);
}

static inline int64_t lanes_of(const Tile *tile) {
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
static inline void multiply_by_features(const Tile *tile, int64_t features, const void *lines, const void *across,
                                        void *sums) {
    TileProduct product = {.left = lines,
                           .right = across,
                           .sums = sums,
                           .rows = tile->keys.count,
                           .terms = features,
                           .width = lanes_of(tile),
                           .row_stride = round_up(features, TILE_LANES),
                           .term_stride = 1,
                           .pitch = tile->pitch};
    multiply_tiles(&product, NUMBER_DTYPE);
}

/* Adds the keys' lines to each row's result, with these weights. */
static inline void add_over_keys(const Tile *tile, const View *view, const void *lines, const void *weights) {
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

/* `shifts` is not read unless the attention has some. */
KERNEL_INLINE void shift_and_scale(const Attention *attention, Number *scores, const Number *shifts, int64_t count) {
    const bool has_shift = attention->shift.rank, is_after = attention->shifts_after_scaling;
    const Number scale = (Number)attention->scale;
    for (int64_t i = 0; i < count; i += NUMBER_LANES) {
        Numbers score = get(scores, i), shift = has_shift ? get(shifts, i) : splat(0);
        put(scores, i, is_after ? score * scale + shift : (score + shift) * scale);
    }
}

static inline void hide_in_row(const Tile *tile, int64_t lane, Number *scores) {
    QueryRow row = tile_row(tile, lane);
    const View *mask = &tile->attention->hidden;
    const Range keys = tile->keys, seen = range_overlap(keys, keys_of_row(tile, row.position));
    const int64_t pitch = tile->pitch, stride = mask->stride[FEATURE];
    for (int64_t k = 0; k < seen.first - keys.first; k++) scores[k * pitch + lane] = HIDDEN;
    for (int64_t k = range_end(seen) - keys.first; k < keys.count; k++) scores[k * pitch + lane] = HIDDEN;
    if (!mask->rank || !mask_hides_any(tile, row)) return;
    const char *hides = mask_of_row(tile, row);
    for (int64_t k = 0; k < keys.count; k++)
        if (hides[k * stride]) scores[k * pitch + lane] = HIDDEN;
}

static inline void hide_all(const Tile *tile, Number *scores) {
    for (int64_t i = 0, end = tile->keys.count * tile->pitch; i < end; i += NUMBER_LANES) put(scores, i, splat(HIDDEN));
}

/* The queries are in their buffer, and the keys end up in theirs. */
static inline void find_scores(const Tile *tile, Number *scores) {
    const Attention *attention = tile->attention;
    const Number *shifts = tile->buffers.factors;
    load_keys(tile);
    multiply_by_features(tile, scored_features(attention), tile->buffers.keys, tile->buffers.queries, scores);
    if (attention->shift.rank) load_across(tile, &attention->shift, tile->keys, tile->buffers.factors);
    const int64_t lanes = lanes_of(tile), end = tile->keys.count * tile->pitch;
    if (lanes == tile->pitch) shift_and_scale(attention, scores, shifts, end);
    for (int64_t i = 0; lanes < tile->pitch && i < end; i += tile->pitch)
        shift_and_scale(attention, scores + i, shifts + i, lanes);
    for (int64_t lane = 0; lane < tile->rows.count; lane++) hide_in_row(tile, lane, scores);
}

/* What dropout multiplies each probability by; NULL if there is none. */
static inline const Number *dropout_factors(const Tile *tile) {
    if (tile->attention->dropout.keep == 1) return NULL;
    Number *factors = tile->buffers.factors, choices[] = {0, (Number)(1 / tile->attention->dropout.keep)};
    for (int64_t lane = 0; lane < min64(lanes_of(tile), tile->pitch); lane++) {
        bool kept[TILE_KEYS] = {false};
        if (lane < tile->rows.count) draw_kept(tile, tile_row(tile, lane), kept);
        for (int64_t k = 0; k < tile->keys.count; k++) factors[k * tile->pitch + lane] = choices[kept[k]];
    }
    return factors;
}

static inline void clear(void *values, int64_t count) {
    memset(values, 0, (size_t)count * sizeof(Number));
}

/* Whether these lines hold no NaN, and nothing so large that a few products of them could overflow. */
static inline bool are_modest(const Number *values, int64_t lines, int64_t pitch, int64_t width) {
    Mask fit = ~(Mask){0};
    for (int64_t line = 0; line < lines; line++, values += pitch)
        for (int64_t x = 0; x < width; x += NUMBER_LANES)
            fit &= (Mask)(magnitude(numbers_read(values, x, width - x)) < real(MODEST));
    return !bits_any((Bits)~fit);
}

/* Loads the tile's keys or values, and says whether a weight of 0 leaves nothing of them, as it would of an Inf. */
static inline bool vanish_without_weight(const Tile *tile, const View *view, void *lines) {
    load_key_lines(tile, view, lines);
    return tile->attention->dropout.keep * MODEST > 1 &&
           are_modest(lines, tile->keys.count, line_pitch(view), view->shape[FEATURE]);
}
