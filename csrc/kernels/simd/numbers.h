/*
 * The vocabulary of a file named *.typed.c, which is compiled once per instruction set and per working dtype, so that
 * a formula is written once. The build names the dtype's header in NUMBER_HEADER, which defines
 *
 *   Number, Numbers, NUMBER_LANES, NUMBER_DTYPE   one value, and a vector of them
 *   Total                                         what long sums and products are kept in
 *   Mask, NumberBits                              the result of a comparison, and a vector's bits without a sign
 *
 * and for FLOAT and DOUBLE, which math/reals.h builds on,
 *
 *   numbers_fma, numbers_sqrt
 *   numbers_limit                                 a NaN stays a NaN
 *   numbers_narrow                                the value after a stay in FLOAT16 or BF16 memory
 */
#pragma once

#include NUMBER_HEADER

/* Unlike adding 0, subtracting it keeps -0. */
KERNEL_INLINE Numbers splat(Number value) {
    return value - (Numbers){0};
}

KERNEL_INLINE Numbers choose(Mask mask, Numbers chosen, Numbers otherwise) {
    return (Numbers)((mask & (Mask)chosen) | (~mask & (Mask)otherwise));
}

/* The other lanes are 0. */
KERNEL_INLINE Numbers only_where(Mask mask, Numbers chosen) {
    return (Numbers)(mask & (Mask)chosen);
}

KERNEL_INLINE Numbers one_where(Mask mask) {
    return only_where(mask, splat(1));
}

KERNEL_INLINE Mask is_nan(Numbers x) {
    Numbers same = x; /* compilers object to the plain form for integers */
    return (Mask)(x != same);
}

/* The quickest maximum. It gives `a` if the two are equal, or if either is NaN. */
KERNEL_INLINE Numbers above(Numbers a, Numbers b) {
    return IS_FLOAT ? (Numbers)vec_above((Vec)a, (Vec)b) : choose((Mask)(b > a), b, a);
}

/* A NaN wins, and otherwise the first of equals. */
KERNEL_INLINE Numbers larger(Numbers a, Numbers b) {
    return choose((Mask)(a < b) | is_nan(b), b, a);
}
KERNEL_INLINE Numbers smaller(Numbers a, Numbers b) {
    return choose((Mask)(b < a) | is_nan(b), b, a);
}

/* Whatever their dtype, numbers are moved as floats. So those narrower than a float are moved in whole vectors only. */
KERNEL_INLINE int64_t floats_in(int64_t count) {
    return sizeof(Number) < sizeof(float) ? LANES : count * (LANES / NUMBER_LANES);
}

/* Elements [index, index + min(count, NUMBER_LANES)) of an array. */
KERNEL_INLINE Numbers numbers_read(const Number *array, int64_t index, int64_t count) {
    return (Numbers)vec_read(array + index, 0, floats_in(count), ACL_FLOAT);
}

KERNEL_INLINE void numbers_write(Number *array, int64_t index, int64_t count, Numbers values) {
    vec_write(array + index, 0, floats_in(count), ACL_FLOAT, (Vec)values);
}

/* The lanes that a read of `count` elements fills. */
KERNEL_INLINE Mask lanes_below(int64_t count) {
    Numbers lanes;
    for (int lane = 0; lane < NUMBER_LANES; lane++) lanes[lane] = (Number)lane;
    return count >= NUMBER_LANES ? ~(Mask){0} : (Mask)(lanes < (Number)count);
}

KERNEL_INLINE Number *numbers_row(Rows rows, int64_t row) {
    return row_at(rows, row, NUMBER_DTYPE);
}

/* Lane i takes lane i ^ distance. For a constant distance this is one shuffle. */
KERNEL_INLINE Numbers lanes_swapped(Numbers x, int distance) {
    Numbers swapped;
    UNROLL
    for (int lane = 0; lane < NUMBER_LANES; lane++) swapped[lane] = x[lane ^ distance];
    return swapped;
}
