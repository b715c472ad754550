#include "ops/shared/functions.h"

#include <math.h>

/* sqrt(1 - x^2), in a form that keeps its digits near 1. */
static Source other_side(Call *call, Source x) {
    return COMPUTE(call, FORMULA(sqrt), times(call, minus(call, of_real(1), x), plus(call, x, of_real(1))));
}

Source composed_asin(Call *call, const Source *x) {
    return COMPUTE(call, FORMULA(atan2), *x, other_side(call, *x));
}

Source composed_acos(Call *call, const Source *x) {
    return COMPUTE(call, FORMULA(atan2), other_side(call, *x), *x);
}

/* Both start from half the argument, whose exponential does not overflow before the result does. */
Source composed_sinh(Call *call, const Source *x) {
    Source rise = COMPUTE(call, FORMULA(expm1), times(call, absolute(call, *x), of_real(0.5)));
    Source power = plus(call, rise, of_real(1)), inverse = COMPUTE(call, FORMULA(reciprocal), power);
    Source fall = times(call, COMPUTE(call, FORMULA(minimum), rise, of_real(0x1p60)), inverse);
    Source half_sinh = COMPUTE(call, FORMULA(blend), rise, of_real(0.5), fall, of_real(0.5));
    return with_sign(call, times(call, half_sinh, plus(call, power, inverse)), *x);
}

Source composed_cosh(Call *call, const Source *x) {
    Source power = COMPUTE(call, FORMULA(exp), times(call, absolute(call, *x), of_real(0.5)));
    Source half_exp = times(call, times(call, power, of_real(0.5)), power);
    return COMPUTE(call, FORMULA(addcdiv), half_exp, of_real(0.25), half_exp, of_real(1));
}

/* log1p(a + a^2 / (1 + sqrt(1 + a^2))). Past 2^60, where the square would overflow, it grows as the logarithm does. */
Source composed_asinh(Call *call, const Source *x) {
    Source size = absolute(call, *x), a = COMPUTE(call, FORMULA(minimum), size, of_real(0x1p60));
    Source square = times(call, a, a), root = COMPUTE(call, FORMULA(sqrt), plus(call, square, of_real(1)));
    Source rise = COMPUTE(call, FORMULA(addcdiv), a, square, plus(call, root, of_real(1)), of_real(1));
    Source is_vast = COMPUTE(call, FORMULA(gt), size, of_real(0x1p60));
    Source logarithm = COMPUTE(call, FORMULA(log1p), where(call, is_vast, size, rise));
    return with_sign(call, COMPUTE(call, FORMULA(add), logarithm, is_vast, of_real(M_LN2)), *x);
}

Source composed_frac(Call *call, const Source *x) {
    if (!dtype_is_floating(shape_of(*x)->dtype)) return minus(call, *x, *x);
    return minus(call, *x, COMPUTE(call, FORMULA(trunc), *x));
}

Source composed_xlogy(Call *call, const Source *x) {
    Source counts = COMPUTE(call, FORMULA(logical_or), x[0], COMPUTE(call, FORMULA(ne), x[1], x[1]));
    return where(call, counts, times(call, x[0], COMPUTE(call, FORMULA(log), x[1])), of_real(0));
}

Source log_sigmoid(Call *call, Source x) {
    return COMPUTE(call, FORMULA(softplus), x, of_real(-1), of_real(INFINITY));
}

Source log_sigmoid_gradient(Call *call, Source grad, Source x) {
    return COMPUTE(call, FORMULA(softplus_gradient), grad, x, of_real(-1), of_real(INFINITY));
}
