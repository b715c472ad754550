/*
 * The formulas that a map can compute. Each group is a file beside this one, where the formula's function
 * shows its inputs. A truth is 0 or 1, and any input but 0 is true.
 */
#pragma once

#include "kernels/engine/map.h"

/* clang-format off */
typedef enum {
    /* Without a formula, the one input is passed on. */
    NO_FORMULA,

    /* arithmetic.typed.c, for every working dtype */
    FORMULA_ADD, FORMULA_MUL, FORMULA_ADDCMUL, FORMULA_NEG, FORMULA_ABS, FORMULA_SIGN, FORMULA_CUBE,
    FORMULA_MAXIMUM, FORMULA_MINIMUM, FORMULA_CLAMP, FORMULA_WHERE, FORMULA_PLACE_OF,
    FORMULA_RELU, FORMULA_RELU_GRADIENT, FORMULA_THRESHOLD, FORMULA_THRESHOLD_GRADIENT,
    FORMULA_EQ, FORMULA_NE, FORMULA_LT, FORMULA_LE, FORMULA_GT, FORMULA_GE,
    FORMULA_TRUTH, FORMULA_NOT, FORMULA_AND, FORMULA_OR, FORMULA_XOR,

    /* integers.typed.c, which also has the integers' divisions and POW */
    FORMULA_BIT_NOT, FORMULA_BIT_AND, FORMULA_BIT_OR, FORMULA_BIT_XOR, FORMULA_UNSIGNED_LT, FORMULA_UNSIGNED_LE,
    FORMULA_REMAINDER_OR_SELF,

    /* fractions.typed.c. This group and those after it are for FLOAT and DOUBLE. */
    FORMULA_DIV, FORMULA_TRUNC_DIV, FORMULA_FLOOR_DIV, FORMULA_FMOD, FORMULA_REMAINDER, FORMULA_ADDCDIV,
    FORMULA_RECIPROCAL, FORMULA_SQRT, FORMULA_RSQRT, FORMULA_LERP,
    FORMULA_FLOOR, FORMULA_CEIL, FORMULA_ROUND, FORMULA_TRUNC,
    FORMULA_IS_FINITE, FORMULA_IS_INF, FORMULA_IS_CLOSE, FORMULA_NAN_TO_NUM,
    FORMULA_ADD_ROUNDED_BF16, FORMULA_ADD_ROUNDED_FLOAT16, FORMULA_ADDCMUL_ROUNDED_FLOAT16,
    FORMULA_ADDCDIV_ROUNDED_FLOAT16,

    /* elementary.typed.c */
    FORMULA_EXP, FORMULA_EXPM1, FORMULA_LOG, FORMULA_LOG2, FORMULA_LOG10, FORMULA_LOG1P, FORMULA_TANH, FORMULA_ERF,
    FORMULA_SIGMOID,

    /* widened.typed.c, which computes FLOAT in DOUBLE */
    FORMULA_SIN, FORMULA_COS, FORMULA_TAN, FORMULA_ATAN, FORMULA_ATAN2, FORMULA_POW, FORMULA_MAGNITUDE_POW,

    /* activations.typed.c */
    FORMULA_SILU, FORMULA_SWIGLU, FORMULA_GELU, FORMULA_GELU_TANH, FORMULA_SOFTPLUS, FORMULA_ELU, FORMULA_LEAKY_RELU,
    FORMULA_HARDSIGMOID, FORMULA_HARDSWISH,
    FORMULA_SIGMOID_GRADIENT, FORMULA_TANH_GRADIENT, FORMULA_SILU_GRADIENT, FORMULA_GELU_GRADIENT,
    FORMULA_GELU_TANH_GRADIENT, FORMULA_SOFTPLUS_GRADIENT, FORMULA_ELU_GRADIENT, FORMULA_ELU_RESULT_GRADIENT,
    FORMULA_LEAKY_RELU_GRADIENT, FORMULA_HARDSIGMOID_GRADIENT, FORMULA_HARDSWISH_GRADIENT, FORMULA_HARDTANH_GRADIENT,

    /* statistics.typed.c */
    FORMULA_SQUARED_DISTANCE, FORMULA_SCALED_DISTANCE, FORMULA_INVERSE_DEVIATION, FORMULA_NORMALISE,
    FORMULA_NORM_GRADIENT, FORMULA_BLEND, FORMULA_EXP_BELOW, FORMULA_LOG_ABOVE,
} Formula;
/* clang-format on */

/* The loop for a map in this dtype. It takes the formula as its variant. */
MapLoop *formula_loop(Formula formula, aclDataType dtype);

/* What that loop can do for itself. */
unsigned formula_takes(Formula formula);

/* The quicker loop for tensors that are all BOOL, or NULL. */
MapLoop *formula_bool_loop(Formula formula);

/* For a kernel that has its values at hand: out[i] = formula(x[i]), in a working dtype. They may be the same. */
void formula_apply(Formula formula, aclDataType dtype, const void *x, void *out, int64_t count);
