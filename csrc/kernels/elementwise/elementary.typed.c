/* The elementary functions that have a form of their own in FLOAT. */
#define MAPS_16_BITS true
#include "kernels/elementwise/formulas.h"
#include "kernels/engine/map.typed.h"
#include "kernels/simd/math/erf.h"
#include "kernels/simd/math/log.h"

void PER_NUMBER(elementary_loop)(const Chunk *chunk) {
    switch (chunk->variant) {
    case FORMULA_EXP: map1(chunk, real_exp); break;
    case FORMULA_EXPM1: map1(chunk, real_expm1); break;
    case FORMULA_LOG: map1(chunk, real_log); break;
    case FORMULA_LOG2: map1(chunk, real_log2); break;
    case FORMULA_LOG10: map1(chunk, real_log10); break;
    case FORMULA_LOG1P: map1(chunk, real_log1p); break;
    case FORMULA_TANH: map1(chunk, real_tanh); break;
    case FORMULA_ERF: map1(chunk, real_erf); break;
    case FORMULA_SIGMOID: map1(chunk, real_sigmoid); break;
    default: __builtin_trap();
    }
}
