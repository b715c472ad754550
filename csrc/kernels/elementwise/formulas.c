#include "kernels/elementwise/formulas.h"

MapLoop EACH_NUMBER(arithmetic_loop), EACH_ISA(integers_loop_i64), EACH_REAL(fractions_loop),
    EACH_REAL(elementary_loop), EACH_ISA(widened_loop_f64), EACH_REAL(activations_loop), EACH_REAL(statistics_loop);

MapLoop *formula_loop(Formula formula, aclDataType dtype) {
    if (formula == NO_FORMULA) return NULL;
    if (formula < FORMULA_BIT_NOT) return NUMBER_CHOICE(arithmetic_loop, dtype);
    if (!dtype_is_floating(dtype)) return ISA_CHOICE(integers_loop_i64);
    if (formula < FORMULA_EXP) return REAL_CHOICE(fractions_loop, dtype);
    if (formula < FORMULA_SIN) return REAL_CHOICE(elementary_loop, dtype);
    if (formula < FORMULA_SILU) return ISA_CHOICE(widened_loop_f64);
    if (formula < FORMULA_SQUARED_DISTANCE) return REAL_CHOICE(activations_loop, dtype);
    return REAL_CHOICE(statistics_loop, dtype);
}

unsigned formula_takes(Formula formula) {
    bool is_widened = formula >= FORMULA_SIN && formula < FORMULA_SILU;
    return is_widened || formula >= FORMULA_SQUARED_DISTANCE ? TAKES_REPEATS : TAKES_REPEATS | TAKES_16_BIT_GROUPS;
}

void formula_apply(Formula formula, aclDataType dtype, const void *x, void *out, int64_t count) {
    formula_loop(formula, dtype)(&(Chunk){
        .dtype = dtype, .variant = formula, .rows = 1, .columns = count, .in = {{(void *)x, 0}}, .out = {{out, 0}}});
}
