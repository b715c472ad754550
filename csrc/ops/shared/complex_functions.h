/*
 * The elementwise operators on complex numbers. A declaration names one of these functions as `complex`, and it takes
 * the place of the operator's formula and rules whenever an input is complex.
 */
#pragma once

#include "ops/shared/complex.h"
#include "ops/shared/elementwise.h"

typedef struct {
    /* Each input has both parts, as tensors of FLOAT or DOUBLE. */
    Complex (*compute)(Call *call, const Complex *x);
    enum { GIVES_COMPLEX, GIVES_REAL, GIVES_TRUTH } gives;
    bool is_simple; /* any other is computed in DOUBLE, since its steps may cancel or overflow in FLOAT */
} ComplexFunction;

extern const ComplexFunction complex_add, complex_sub, complex_rsub, complex_mul, complex_div, complex_neg,
    complex_reciprocal, complex_pow, complex_sign, complex_abs, complex_angle, complex_exp, complex_log, complex_log2,
    complex_log10, complex_sqrt, complex_rsqrt, complex_sin, complex_cos, complex_tan, complex_sinh, complex_cosh,
    complex_asinh, complex_acosh, complex_atanh, complex_sigmoid, complex_sigmoid_gradient, complex_eq, complex_ne,
    complex_logical_and, complex_logical_or, complex_logical_xor, complex_where;

bool has_complex_input(const Elementwise *e);
bool complex_rules(Call *call, Elementwise *e, const ComplexFunction *function);
