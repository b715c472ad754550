/*
 * A formula is a function of numbers that the map and fold engines apply to every element. To add one, write
 *
 *     KERNEL_INLINE Numbers formula_square(Numbers x) { return x * x; }
 *
 * in one of the *.typed.h files beside this one, and name it as FORMULA(square). codegen/formulas.py finds the
 * function, and writes its loops and its row. No header lists the formulas, so a new one rebuilds only its own file,
 * and a misspelt name fails when the library is linked.
 *
 * Each formula adds to every user's build, so compose an operator from the existing ones where that is quick enough.
 * A truth is 0 or 1, and any input but 0 is true.
 */
#pragma once

#include "kernels/engine/map.h"

typedef struct {
    int input_count;
    unsigned takes; /* what its loops can do for themselves; see map.h */
    MapLoop *floats[ISA_COUNT], *doubles[ISA_COUNT], *integers[ISA_COUNT]; /* NULL for a working dtype that it lacks */
    MapLoop *int32s, *int16s, *int8s,
        *uint8s; /* or NULL; one vector instruction set has them, and the others use those */
} FormulaRow;

typedef const FormulaRow *Formula;

#define FORMULA(name)                                                                                                  \
    ({                                                                                                                 \
        extern const FormulaRow formula_##name##_row;                                                                  \
        &formula_##name##_row;                                                                                         \
    })

/* Without a formula, the one input is passed on. */
#define NO_FORMULA ((Formula)NULL)

static inline MapLoop *formula_loop(Formula formula, aclDataType dtype) {
    Isa isa = settings()->isa;
    if (!dtype_is_floating(dtype)) return formula->integers[isa];
    return dtype == ACL_DOUBLE ? formula->doubles[isa] : formula->floats[isa];
}

/* For a kernel that has its values at hand: out[i] = formula(x[i]), in a working dtype. They may be the same. */
static inline void formula_apply(Formula formula, aclDataType dtype, const void *x, void *out, int64_t count) {
    formula_loop(formula, dtype)(
        &(Chunk){.dtype = dtype, .rows = 1, .columns = count, .in = {{(void *)x, 0}}, .out = {{out, 0}}});
}

/* The quicker loop at the dtype's own width, or NULL. The portable kernels compute every integer as INT64. */
static inline MapLoop *formula_narrow_loop(Formula formula, aclDataType dtype) {
    if (dtype_is_floating(dtype) || settings()->isa == ISA_PORTABLE) return NULL;
    if (dtype == ACL_UINT8 || dtype == ACL_BOOL) return formula->uint8s;
    return dtype == ACL_INT32   ? formula->int32s
           : dtype == ACL_INT16 ? formula->int16s
           : dtype == ACL_INT8  ? formula->int8s
                                : NULL;
}

MapLoop EACH_ISA(quantise_to_bytes);

/* The quicker loop for FLOAT results that become INT8 or UINT8, or NULL. */
static inline MapLoop *formula_byte_loop(Formula formula) {
    return formula == FORMULA(quantise) ? ISA_CHOICE(quantise_to_bytes) : NULL;
}
