/* The formulas of integers alone. Dividing by 0 gives -1, and dividing the lowest value by -1 wraps. */
#include "kernels/elementwise/formulas.h"
#include "kernels/engine/map.typed.h"

KERNEL_INLINE Numbers bit_not(Numbers x) {
    return ~x;
}

KERNEL_INLINE Numbers bit_and(Numbers a, Numbers b) {
    return a & b;
}

KERNEL_INLINE Numbers bit_or(Numbers a, Numbers b) {
    return a | b;
}

KERNEL_INLINE Numbers bit_xor(Numbers a, Numbers b) {
    return a ^ b;
}

KERNEL_INLINE Numbers unsigned_lt(Numbers a, Numbers b) {
    return one_where((Mask)((NumberBits)a < (NumberBits)b));
}

KERNEL_INLINE Numbers unsigned_le(Numbers a, Numbers b) {
    return one_where((Mask)((NumberBits)a <= (NumberBits)b));
}

KERNEL_INLINE Numbers trunc_quotient(Numbers a, Numbers b) {
    Mask by_zero = (Mask)(b == 0), negates = (Mask)(b == -1);
    return choose(negates, -a, a / choose(by_zero | negates, splat(1), b)) | by_zero;
}

KERNEL_INLINE Numbers trunc_rest(Numbers a, Numbers b) {
    return (a - trunc_quotient(a, b) * b) | (Mask)(b == 0);
}

/* Where truncating has rounded the quotient up. */
KERNEL_INLINE Mask is_rounded_up(Numbers a, Numbers b) {
    return (Mask)(b != 0) & (Mask)(trunc_rest(a, b) != 0) & (Mask)((a ^ b) < 0);
}

KERNEL_INLINE Numbers floor_quotient(Numbers a, Numbers b) {
    return trunc_quotient(a, b) - one_where(is_rounded_up(a, b));
}

KERNEL_INLINE Numbers floor_rest(Numbers a, Numbers b) {
    return trunc_rest(a, b) + only_where(is_rounded_up(a, b), b);
}

KERNEL_INLINE Numbers remainder_or_self(Numbers a, Numbers b) {
    return choose((Mask)(b == 0), a, floor_rest(a, b));
}

KERNEL_INLINE Numbers addcdiv(Numbers self, Numbers a, Numbers b, Numbers value) {
    return self + value * trunc_quotient(a, b);
}

/* A negative power is 0, but for the bases whose powers only alternate. */
KERNEL_INLINE Numbers power_of(Numbers base, Numbers exponent) {
    Numbers power = splat(1), factor = base;
    for (NumberBits rest = (NumberBits)exponent; bits_any((Bits)(rest != 0)); rest >>= 1, factor *= factor)
        power *= choose((Mask)((rest & 1) != 0), factor, splat(1));
    return only_where((Mask)(exponent >= 0) | (Mask)(base == 1) | (Mask)(base == -1), power);
}

void PER_NUMBER(integers_loop)(const Chunk *chunk) {
    switch (chunk->variant) {
    case FORMULA_BIT_NOT: map1(chunk, bit_not); break;
    case FORMULA_BIT_AND: map2(chunk, bit_and); break;
    case FORMULA_BIT_OR: map2(chunk, bit_or); break;
    case FORMULA_BIT_XOR: map2(chunk, bit_xor); break;
    case FORMULA_UNSIGNED_LT: map2(chunk, unsigned_lt); break;
    case FORMULA_UNSIGNED_LE: map2(chunk, unsigned_le); break;
    case FORMULA_TRUNC_DIV: map2(chunk, trunc_quotient); break;
    case FORMULA_FMOD: map2(chunk, trunc_rest); break;
    case FORMULA_FLOOR_DIV: map2(chunk, floor_quotient); break;
    case FORMULA_REMAINDER: map2(chunk, floor_rest); break;
    case FORMULA_REMAINDER_OR_SELF: map2(chunk, remainder_or_self); break;
    case FORMULA_ADDCDIV: map4(chunk, addcdiv); break;
    case FORMULA_POW: map2(chunk, power_of); break;
    default: __builtin_trap();
    }
}
