/* The inner loops of rotary embedding: they turn the pairs of each line. */
#include "kernels/attention/rotary.h"

#include "kernels/simd/math/reals.h"

typedef struct {
    const Number *x, *cos, *sin;
    Number *out;
} RotatedLine;

/* The pairs are neighbours in x. In the result, pair i lies at `to` * i and `gap` beyond. */
KERNEL_INLINE void rotate_neighbours(RotatedLine line, bool goes_back, int64_t pairs, int to, int64_t gap) {
    Number *restrict first = line.out, *restrict second = line.out + (goes_back ? 1 : gap);
    for (int64_t i = 0; !goes_back && i < pairs; i++) {
        Number a = line.x[2 * i], b = line.x[2 * i + 1];
        first[to * i] = a * line.cos[to * i] + -b * line.sin[to * i];
        second[to * i] = b * line.cos[to * i + gap] + a * line.sin[to * i + gap];
    }
    for (int64_t i = 0; goes_back && i < pairs; i++) {
        Number a = line.x[to * i], b = line.x[to * i + gap];
        first[2 * i] = a * line.cos[to * i] + b * line.sin[to * i + gap];
        second[2 * i] = b * line.cos[to * i + gap] + -a * line.sin[to * i];
    }
}

/* Setting the lowest bit breaks a tie outwards when the sum is stored, and moves no other value across one. */
KERNEL_INLINE Numbers rounded_sum(RotaryForm form, Numbers a, Numbers b) {
    if (form == TURNS_ROUNDING_PRODUCTS) return numbers_narrow(a, ACL_FLOAT16) + numbers_narrow(b, ACL_FLOAT16);
    return form == TURNS_ROUNDING_AWAY ? (Numbers)((Mask)(a + b) | (is_finite(a + b) & 1)) : a + b;
}

KERNEL_INLINE void rotate_vectors(RotatedLine line, RotaryForm form, int64_t i, int64_t j, int64_t count) {
    Numbers a = numbers_read(line.x, i, count), b = numbers_read(line.x, j, count);
    Numbers first_sin = numbers_read(line.sin, i, count), second_sin = numbers_read(line.sin, j, count);
    Numbers to_first = form == TURNS_BACK ? b * second_sin : -b * first_sin,
            to_second = form == TURNS_BACK ? -a * first_sin : a * second_sin;
    numbers_write(line.out, i, count, rounded_sum(form, a * numbers_read(line.cos, i, count), to_first));
    numbers_write(line.out, j, count, rounded_sum(form, b * numbers_read(line.cos, j, count), to_second));
}

KERNEL_INLINE void rotate_halves(RotatedLine line, RotaryForm form, int64_t pairs) {
    int64_t i = 0;
    for (; i + NUMBER_LANES <= pairs; i += NUMBER_LANES) rotate_vectors(line, form, i, pairs + i, NUMBER_LANES);
    if (i < pairs) rotate_vectors(line, form, i, pairs + i, pairs - i);
}

void PER_NUMBER(rotary_loop)(Pairing pairing, RotaryForm form, const RotaryLines *lines) {
    const int64_t span = pairing == PAIRS_OF_QUARTERS ? lines->length / 2 : lines->length, pairs = span / 2;
    for (int64_t r = 0; r < lines->count; r++) {
        for (int64_t at = 0; at < lines->length; at += span) {
            RotatedLine line = {numbers_row(lines->x, r) + at, numbers_row(lines->cos, r) + at,
                                numbers_row(lines->sin, r) + at, numbers_row(lines->out, r) + at};
            if (pairing == PAIRS_OF_NEIGHBOURS)
                rotate_neighbours(line, form == TURNS_BACK, pairs, 2, 1);
            else if (pairing == NEIGHBOURS_TO_HALVES)
                rotate_neighbours(line, form == TURNS_BACK, pairs, 1, pairs);
            else if (form == TURNS)
                rotate_halves(line, TURNS, pairs);
            else if (form == TURNS_BACK)
                rotate_halves(line, TURNS_BACK, pairs);
            else if (IS_FLOAT)
                rotate_halves(line, form, pairs);
        }
    }
}
