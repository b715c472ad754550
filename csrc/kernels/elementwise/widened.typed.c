/* The elementary functions that are computed in DOUBLE, whether the chunk has that or FLOAT. */
#include "kernels/elementwise/formulas.h"
#include "kernels/engine/map.typed.h"
#include "kernels/simd/math/pow.h"
#include "kernels/simd/math/trigonometry.h"

KERNEL_INLINE void map_widened(const Chunk *chunk, void (*function)(void), int inputs) {
    if (chunk->dtype == ACL_FLOAT)
        map_rows(chunk, (Mapping){function, inputs, ACL_FLOAT});
    else
        map_rows(chunk, (Mapping){function, inputs, ACL_DOUBLE});
}

KERNEL_INLINE void widened1(const Chunk *chunk, Function1 *function) {
    map_widened(chunk, (void (*)(void))function, 1);
}
KERNEL_INLINE void widened2(const Chunk *chunk, Function2 *function) {
    map_widened(chunk, (void (*)(void))function, 2);
}

KERNEL_INLINE void map_powers(const Chunk *chunk) {
    if (chunk->dtype == ACL_FLOAT)
        map_rows(chunk, (Mapping){(void (*)(void))float_pow, 2, ACL_FLOAT});
    else
        map2(chunk, real_pow);
}

KERNEL_INLINE Numbers magnitude_pow(Numbers x, Numbers y) {
    return real_pow(magnitude(x), y);
}

void PER_NUMBER(widened_loop)(const Chunk *chunk) {
    switch (chunk->variant) {
    case FORMULA_SIN: widened1(chunk, real_sin); break;
    case FORMULA_COS: widened1(chunk, real_cos); break;
    case FORMULA_TAN: widened1(chunk, real_tan); break;
    case FORMULA_ATAN: widened1(chunk, real_atan); break;
    case FORMULA_ATAN2: widened2(chunk, real_atan2); break;
    case FORMULA_POW: map_powers(chunk); break;
    case FORMULA_MAGNITUDE_POW: widened2(chunk, magnitude_pow); break;
    default: __builtin_trap();
    }
}
