/* The inner loop of rotary embedding: it turns the pairs of one line. */
#include "kernels/attention/rotary.h"

#include "kernels/simd/numbers.h"

typedef struct {
    const Number *x, *cos, *sin;
    Number *out;
} RotatedLine;

/* Pair i is read from `from` * i and `from_gap` beyond, and goes to `to` * i and `to_gap` beyond. */
KERNEL_INLINE void rotate(RotatedLine line, int64_t pairs, int from, int64_t from_gap, int to, int64_t to_gap) {
    Number *restrict first = line.out, *restrict second = line.out + to_gap;
    for (int64_t i = 0; i < pairs; i++) {
        Number a = line.x[from * i], b = line.x[from * i + from_gap];
        first[to * i] = a * line.cos[to * i] + -b * line.sin[to * i];
        second[to * i] = b * line.cos[to * i + to_gap] + a * line.sin[to * i + to_gap];
    }
}

void PER_NUMBER(rotary_loop)(Pairing pairing, const void *x, const void *cos, const void *sin, void *out,
                             int64_t length) {
    const int64_t span = pairing == PAIRS_OF_QUARTERS ? length / 2 : length, pairs = span / 2;
    for (int64_t at = 0; at < length; at += span) {
        RotatedLine line = {(const Number *)x + at, (const Number *)cos + at, (const Number *)sin + at,
                            (Number *)out + at};
        switch (pairing) {
        case PAIRS_OF_NEIGHBOURS: rotate(line, pairs, 2, 1, 2, 1); break;
        case NEIGHBOURS_TO_HALVES: rotate(line, pairs, 2, 1, 1, pairs); break;
        default: rotate(line, pairs, 1, pairs, 1, pairs);
        }
    }
}
