/* Chooses the best experts of each token. They are few, so each takes a pass of its own, which has no branches. */
#include <math.h>

#include "kernels/simd/numbers.h"
#include "kernels/sort/experts.h"

/* Keys are integers in the order of their values, in which NaN is the largest. No value has the lowest key. */
typedef __typeof__(((Mask){0})[0]) Key;
enum { SIGN_SHIFT = 8 * sizeof(Key) - 1 };
static const Key HIGHEST_KEY = (Key)(UINT64_MAX >> (64 - SIGN_SHIFT)), TAKEN = -HIGHEST_KEY - 1;

KERNEL_INLINE Mask pick(Mask condition, Mask chosen, Mask otherwise) {
    return (condition & chosen) | (~condition & otherwise);
}

/* Fills whole vectors. */
static void make_keys(const Number *scores, int64_t count, Mask *keys) {
    for (int64_t x = 0; x < count; x += NUMBER_LANES) {
        Numbers values = numbers_read(scores, x, count - x);
        Mask signs = (Mask)values >> SIGN_SHIFT, own = (((Mask)values & HIGHEST_KEY) ^ signs) - signs;
        *keys++ = pick(lanes_below(count - x), pick(is_nan(values), (Mask){0} + HIGHEST_KEY, own), (Mask){0} + TAKEN);
    }
}

KERNEL_INLINE Mask highest_in_every_lane(Mask keys) {
    UNROLL
    for (int halving = 1; halving <= __builtin_ctz(NUMBER_LANES); halving++) {
        Mask other = (Mask)lanes_swapped((Numbers)keys, NUMBER_LANES >> halving);
        keys = pick(other > keys, other, keys);
    }
    return keys;
}

/* Returns the first place of the highest key. A pass also takes away the key that the one before it found. */
KERNEL_INLINE int64_t take_best(Mask *keys, int64_t count, int64_t found_before) {
    Mask best = (Mask){0} + TAKEN, best_places = {0}, places;
    for (int lane = 0; lane < NUMBER_LANES; lane++) places[lane] = lane;
    for (int64_t x = 0; x < count; x += NUMBER_LANES, places += NUMBER_LANES, keys++) {
        *keys = pick(places == (Key)found_before, (Mask){0} + TAKEN, *keys);
        best_places = pick(*keys > best, places, best_places);
        best = pick(*keys > best, *keys, best);
    }
    return -highest_in_every_lane(pick(best == highest_in_every_lane(best), -best_places, (Mask){0} + TAKEN))[0];
}

static Number score_of_run(const Number *scores, int64_t length, bool sums_two) {
    Number best = -INFINITY, second = -INFINITY;
    bool has_nan = false;
    for (int64_t i = 0; i < length; i++) {
        Number lower = scores[i] < best ? scores[i] : best;
        second = second > lower ? second : lower;
        best = best > scores[i] ? best : scores[i];
        has_nan |= __builtin_isnan(scores[i]);
    }
    return has_nan ? NAN : sums_two ? best + second : best;
}

/* Takes away the keys of the runs that are not among the best. */
static void drop_runs(const Gate *gate, const Number *scores, int64_t length, Mask *keys) {
    Mask *run_keys = keys + ceil_div(gate->runs * length, NUMBER_LANES);
    Number *run_scores = (Number *)(run_keys + ceil_div(gate->runs, NUMBER_LANES));
    for (int64_t run = 0; run < gate->runs; run++)
        run_scores[run] = score_of_run(scores + run * length, length, gate->sums_two);
    make_keys(run_scores, gate->runs, run_keys);
    for (int64_t pass = 0, found = -1; pass <= gate->kept_runs; pass++) found = take_best(run_keys, gate->runs, found);
    for (int64_t run = 0; run < gate->runs; run++)
        for (int64_t i = run * length, end = ((Key *)run_keys)[run] == TAKEN ? i : i + length; i < end; i++)
            ((Key *)keys)[i] = TAKEN;
}

void PER_NUMBER(gate_loop)(const LineBlock *block) {
    const Gate *gate = block->settings;
    for (int64_t r = 0; r < block->lines.count; r++) {
        const Number *scores = numbers_row(block->in[0], r);
        make_keys(scores, block->length, block->scratch);
        if (gate->kept_runs < gate->runs) drop_runs(gate, scores, block->length / gate->runs, block->scratch);
        for (int64_t i = 0, found = -1; i < gate->chosen; i++)
            integers_of(block->out[0], r)[i] = found = take_best(block->scratch, block->length, found);
    }
}
