/* sin, cos, tan and atan, in DOUBLE alone and within 3 ULP of it. FLOAT results are rounded from these. */
#pragma once

#include "kernels/simd/math/reals.h"

static const double HALF_PI[] = {0x1.921FB54442D18p0, 0x1.1A62633145C07p-54, -0x1.F1976B7ED8FBCp-110};

/* x = (4 m + quarters) pi / 2 + r, with |r| <= pi / 4. Only the two low bits of `quarters` count. */
typedef struct {
    NumberBits quarters;
    Numbers r;
} Angle;

/*
 * For a finite x of at least 1. It is a whole number times a power of two, and only a window of the bits of 2 / pi
 * shows in its product with that: those before it make whole turns, and those after it are too small. The 192 bits of
 * the product have the point after the first two.
 */
static inline double reduce_vast_angle(double x, uint64_t *quarters) {
    enum { WORDS = 6 };
    int exponent;
    uint64_t digits = (uint64_t)ldexp(frexp(x, &exponent), 53), product[WORDS] = {0};
    int first_bit = exponent - 53 - 2 + 64;
    for (int half = 0; half < 2; half++, digits >>= 32) {
        uint64_t carry = 0;
        for (int word = WORDS - 1; word >= half; word--, carry >>= 32) {
            const uint32_t *pair = TWO_OVER_PI + first_bit / 32 + word;
            uint32_t window = (uint32_t)(((uint64_t)pair[0] << 32 | pair[1]) >> (32 - first_bit % 32));
            carry += product[word - half] + (digits & UINT32_MAX) * window;
            product[word - half] = carry & UINT32_MAX;
        }
    }
    *quarters = (product[0] + (1U << 29)) >> 30;
    double fraction = (double)((int64_t)product[0] - (int64_t)(*quarters << 30)) * 0x1p-30, rest = 0;
    fraction += (double)(product[1] >> 10) * 0x1p-52;
    for (int word = WORDS - 1; word > 1; word--) rest = ((double)product[word] + rest) * 0x1p-32;
    double next = (double)(product[1] & 0x3FF) * 0x1p-62, sum = fraction + next;
    return fma(sum, HALF_PI[0], fma(sum, HALF_PI[1], (next - (sum - fraction) + rest * 0x1p-62) * HALF_PI[0]));
}

static __attribute__((noinline, unused)) void reduce_vast_lanes(const Numbers *size, Angle *angle) {
    for (int lane = 0; lane < NUMBER_LANES; lane++) {
        if (!((*size)[lane] >= 0x1p30 && (*size)[lane] < INFINITY)) continue;
        uint64_t quarters;
        angle->r[lane] = reduce_vast_angle((*size)[lane], &quarters);
        angle->quarters[lane] = quarters;
    }
}

/* For x of at least 0. */
KERNEL_INLINE Angle reduce_angle(Numbers size) {
    Numbers shifted = numbers_fma(size, real(M_2_PI), shifter()), n = shifted - shifter(), r = size;
    UNROLL
    for (int i = 0; i < COUNT_OF(HALF_PI); i++) r = numbers_fma(n, real(-HALF_PI[i]), r);
    if (!bits_any((Bits)(size >= 0x1p30))) return (Angle){(NumberBits)shifted, r};
    Angle angle = {(NumberBits)shifted, r};
    Numbers copy = size; /* taking the address of `size` would keep it in memory on the usual path too */
    reduce_vast_lanes(&copy, &angle);
    return angle;
}

KERNEL_INLINE Numbers sine_of(Angle angle, uint64_t more_quarters) {
    NumberBits quarters = angle.quarters + more_quarters;
    Numbers square = angle.r * angle.r;
    Numbers sine = numbers_fma(angle.r * square, horner(square, SIN_DOUBLE, COUNT_OF(SIN_DOUBLE)), angle.r);
    Numbers cosine = numbers_fma(square, horner(square, COS_DOUBLE, COUNT_OF(COS_DOUBLE)), real(1));
    return negated_where((Mask)(quarters << 62), choose((Mask) - (quarters & 1), cosine, sine));
}

KERNEL_INLINE Numbers real_sin(Numbers x) {
    return negated_where((Mask)x, sine_of(reduce_angle(magnitude(x)), 0));
}

KERNEL_INLINE Numbers real_cos(Numbers x) {
    return sine_of(reduce_angle(magnitude(x)), 1);
}

/*
 * For a result that is to be a FLOAT, one short polynomial over half a turn nearly always rounds the same way. This
 * says whether it does in every lane: the angle is modest, and the bits that rounding drops are not near a tie.
 */
KERNEL_INLINE bool try_quick_sine(Numbers x, bool is_cosine, Numbers *result) {
    enum { DROPPED_BITS = 29, ERROR_BITS = 16 };
    Numbers shifted =
        is_cosine ? numbers_fma(x, real(M_1_PI), real(0.5)) + shifter() : numbers_fma(x, real(M_1_PI), shifter());
    Numbers n = is_cosine ? shifted - shifter() - 0.5 : shifted - shifter();
    Numbers r = numbers_fma(n, real(-2 * HALF_PI[1]), numbers_fma(n, real(-2 * HALF_PI[0]), x)), square = r * r;
    Numbers sine = r * numbers_fma(square, horner(square, WIDE_SIN_DOUBLE, COUNT_OF(WIDE_SIN_DOUBLE)), real(1));
    NumberBits bits = (NumberBits)sine ^ (NumberBits)shifted << 63;
    *result = (Numbers)bits;
    NumberBits from_tie =
        (bits + ((1 << (DROPPED_BITS - 1)) + (1 << ERROR_BITS))) & ((1 << DROPPED_BITS) - (2 << ERROR_BITS));
    return !bits_any((Bits)((Mask)(from_tie == 0) | ~(Mask)(magnitude(x) < 0x1p20)));
}

KERNEL_INLINE Numbers real_tan(Numbers x) {
    Angle angle = reduce_angle(magnitude(x));
    return negated_where((Mask)x, sine_of(angle, 0) / sine_of(angle, 1));
}

/* The point is mirrored into the first eighth of a turn, and turned back by that much if it is in its upper half. */
KERNEL_INLINE Numbers real_atan2(Numbers y, Numbers x) {
    Numbers across = magnitude(x), up = magnitude(y);
    Mask is_steep = (Mask)(up > across);
    Numbers t = choose(is_steep, across, up) / choose(is_steep, up, across);
    t = choose((Mask)(up == across), one_where((Mask)(up != 0)), t);
    Mask is_turned = (Mask)(t > real(M_SQRT2 - 1));
    t = choose(is_turned, (t - 1) / (t + 1), t);
    Numbers square = t * t, angle = numbers_fma(t * square, horner(square, ATAN_DOUBLE, COUNT_OF(ATAN_DOUBLE)), t);
    angle = choose(is_turned, HALF_PI[0] / 2 + (angle + HALF_PI[1] / 2), angle);
    angle = choose(is_steep, HALF_PI[0] - (angle - HALF_PI[1]), angle);
    return with_sign_of(choose(has_sign(x), 2 * HALF_PI[0] - (angle - 2 * HALF_PI[1]), angle), y);
}

KERNEL_INLINE Numbers real_atan(Numbers x) {
    return real_atan2(x, real(1));
}
