/* The functions of complex numbers. Branch cuts are C's. Of C's rules for Inf and NaN, only some follow from these
 * forms. */
#include "ops/shared/complex_functions.h"

#include <math.h>

#include "ops/shared/functions.h"

static Complex sum(Call *call, const Complex *x) {
    return complex_plus(call, x[0], complex_times(call, x[2], x[1]));
}

static Complex difference(Call *call, const Complex *x) {
    return complex_minus(call, x[0], complex_times(call, x[2], x[1]));
}

static Complex reversed_difference(Call *call, const Complex *x) {
    return difference(call, (Complex[]){x[1], x[0], x[2]});
}

static Complex product(Call *call, const Complex *x) {
    return complex_times(call, x[0], x[1]);
}

static Complex negation(Call *call, const Complex *x) {
    return complex_negated(call, *x);
}

static Complex conjugate(Call *call, Complex z) {
    return (Complex){z.re, negated(call, z.im)};
}

static Complex divided_by_real(Call *call, Complex z, Source divisor) {
    return (Complex){divide(call, z.re, divisor), z.im.given ? divide(call, z.im, divisor) : NOTHING};
}

/* The size of the larger part, by which a number is divided before it is squared. It is 1 where that would not do. */
static Source scale_of(Call *call, Complex z) {
    Source larger = COMPUTE(call, FORMULA(maximum), absolute(call, z.re), absolute(call, z.im));
    return where(call, COMPUTE(call, FORMULA(logical_and), larger, COMPUTE(call, FORMULA(is_finite), larger)), larger,
                 of_real(1));
}

static Source squared_size(Call *call, Complex z) {
    return COMPUTE(call, FORMULA(blend), z.re, z.re, z.im, z.im);
}

static Source size_of(Call *call, Complex z) {
    Source scale = scale_of(call, z);
    return times(call, COMPUTE(call, FORMULA(sqrt), squared_size(call, divided_by_real(call, z, scale))), scale);
}

static Complex size(Call *call, const Complex *x) {
    return (Complex){size_of(call, *x), NOTHING};
}

static Complex angle(Call *call, const Complex *x) {
    return (Complex){COMPUTE(call, FORMULA(atan2), x->im, x->re), NOTHING};
}

/* Dividing by 0 divides each part by it, as in ATen. */
static Complex quotient(Call *call, const Complex *x) {
    Source scale = scale_of(call, x[1]);
    Complex divisor = divided_by_real(call, x[1], scale);
    Source square = squared_size(call, divisor);
    divisor.re = where(call, square, divisor.re, of_real(1));
    return divided_by_real(call, complex_times(call, x[0], conjugate(call, divisor)), times(call, square, scale));
}

static Complex reciprocal(Call *call, const Complex *x) {
    return quotient(call, (Complex[]){{of_real(1), NOTHING}, *x});
}

static Complex sign(Call *call, const Complex *x) {
    Source length = size_of(call, *x);
    return divided_by_real(call, *x, where(call, length, length, of_real(1)));
}

static Complex exponential(Call *call, const Complex *x) {
    Source length = COMPUTE(call, FORMULA(exp), x->re);
    return (Complex){times(call, length, COMPUTE(call, FORMULA(cos), x->im)),
                     where(call, x->im, times(call, length, COMPUTE(call, FORMULA(sin), x->im)), x->im)};
}

static Complex logarithm(Call *call, const Complex *x) {
    return (Complex){COMPUTE(call, FORMULA(log), size_of(call, *x)), angle(call, x).re};
}

static Complex binary_logarithm(Call *call, const Complex *x) {
    return divided_by_real(call, logarithm(call, x), of_real(M_LN2));
}

static Complex decimal_logarithm(Call *call, const Complex *x) {
    return divided_by_real(call, logarithm(call, x), of_real(M_LN10));
}

/* The logarithm of 0 counts as the lowest number, so that its powers are 0, 1 or Inf. */
static Complex power(Call *call, const Complex *x) {
    Complex log = logarithm(call, x);
    log.re = COMPUTE(call, FORMULA(maximum), log.re, of_real(-0x1p1000));
    return exponential(call, (Complex[]){complex_times(call, x[1], log)});
}

static Complex root(Call *call, const Complex *x) {
    Source half = of_real(0.5), is_left = COMPUTE(call, FORMULA(lt), x->re, of_real(0));
    Source larger = COMPUTE(call, FORMULA(sqrt),
                            COMPUTE(call, FORMULA(blend), size_of(call, *x), half, absolute(call, x->re), half));
    Source smaller = where(call, larger, divide(call, absolute(call, x->im), plus(call, larger, larger)), of_real(0));
    return (Complex){where(call, is_left, smaller, larger),
                     with_sign(call, where(call, is_left, larger, smaller), x->im)};
}

static Complex inverse_root(Call *call, const Complex *x) {
    return reciprocal(call, (Complex[]){root(call, x)});
}

static Complex times_i(Call *call, Complex z) {
    return (Complex){negated(call, z.im), z.re};
}

static Complex over_i(Call *call, Complex z) {
    return (Complex){z.im, negated(call, z.re)};
}

static Complex hyperbolic_sine(Call *call, const Complex *x) {
    return (Complex){times(call, composed_sinh(call, &x->re), COMPUTE(call, FORMULA(cos), x->im)),
                     times(call, composed_cosh(call, &x->re), COMPUTE(call, FORMULA(sin), x->im))};
}

static Complex hyperbolic_cosine(Call *call, const Complex *x) {
    return (Complex){times(call, composed_cosh(call, &x->re), COMPUTE(call, FORMULA(cos), x->im)),
                     times(call, composed_sinh(call, &x->re), COMPUTE(call, FORMULA(sin), x->im))};
}

static Complex sine(Call *call, const Complex *x) {
    return over_i(call, hyperbolic_sine(call, (Complex[]){times_i(call, *x)}));
}

static Complex cosine(Call *call, const Complex *x) {
    return hyperbolic_cosine(call, (Complex[]){times_i(call, *x)});
}

/* (sin a cos a + i sinh b cosh b) / (cos^2 a + sinh^2 b). Far from the real axis it is i or -i. */
static Complex tangent(Call *call, const Complex *x) {
    Source b = COMPUTE(call, FORMULA(clamp), x->im, of_real(-300), of_real(300));
    Complex parts = {COMPUTE(call, FORMULA(cos), x->re), composed_sinh(call, &b)};
    Complex above = {times(call, COMPUTE(call, FORMULA(sin), x->re), parts.re),
                     times(call, parts.im, composed_cosh(call, &b))};
    return divided_by_real(call, above, squared_size(call, parts));
}

static Complex root_of_sum(Call *call, Complex z, double addend) {
    return root(call, (Complex[]){{plus(call, z.re, of_real(addend)), z.im}});
}

/* This and the next are Kahan's forms, which do not cancel. */
static Complex area_cosine(Call *call, const Complex *x) {
    Complex below = root_of_sum(call, *x, -1), above = root_of_sum(call, *x, 1);
    Source along = COMPUTE(call, FORMULA(blend), below.re, above.re, below.im, above.im);
    return (Complex){composed_asinh(call, &along),
                     times(call, COMPUTE(call, FORMULA(atan2), below.im, above.re), of_real(2))};
}

static Complex area_sine(Call *call, const Complex *x) {
    Complex z = times_i(call, *x), below = root_of_sum(call, complex_negated(call, z), 1),
            above = root_of_sum(call, z, 1);
    Source across = complex_times(call, conjugate(call, below), above).im;
    return over_i(call, (Complex){COMPUTE(call, FORMULA(atan2), z.re, complex_times(call, below, above).re),
                                  composed_asinh(call, &across)});
}

static Complex area_tangent(Call *call, const Complex *x) {
    Source a = absolute(call, x->re), rest = minus(call, of_real(1), a);
    Source rise = divide(call, times(call, a, of_real(4)), squared_size(call, (Complex){rest, x->im}));
    Source along = COMPUTE(call, FORMULA(blend), rest, plus(call, a, of_real(1)), negated(call, x->im), x->im);
    return (Complex){with_sign(call, times(call, COMPUTE(call, FORMULA(log1p), rise), of_real(0.25)), x->re),
                     times(call, COMPUTE(call, FORMULA(atan2), plus(call, x->im, x->im), along), of_real(0.5))};
}

static Complex sigmoid(Call *call, const Complex *x) {
    Complex exponent = complex_negated(call, *x);
    exponent.re = COMPUTE(call, FORMULA(minimum), exponent.re, of_real(700));
    return reciprocal(call,
                      (Complex[]){complex_plus(call, exponential(call, &exponent), (Complex){of_real(1), NOTHING})});
}

static Complex sigmoid_gradient(Call *call, const Complex *x) {
    Complex slope = complex_times(call, x[1], complex_minus(call, (Complex){of_real(1), NOTHING}, x[1]));
    return complex_times(call, x[0], conjugate(call, slope));
}

static Complex is_unequal(Call *call, const Complex *x) {
    return (Complex){COMPUTE(call, FORMULA(logical_or), COMPUTE(call, FORMULA(ne), x[0].re, x[1].re),
                             COMPUTE(call, FORMULA(ne), x[0].im, x[1].im)),
                     NOTHING};
}

static Complex is_equal(Call *call, const Complex *x) {
    return (Complex){COMPUTE(call, FORMULA(logical_not), is_unequal(call, x).re), NOTHING};
}

static Complex of_truths(Call *call, Formula formula, const Complex *x) {
    Source first = COMPUTE(call, FORMULA(logical_or), x[0].re, x[0].im);
    return (Complex){COMPUTE(call, formula, first, COMPUTE(call, FORMULA(logical_or), x[1].re, x[1].im)), NOTHING};
}

static Complex both(Call *call, const Complex *x) {
    return of_truths(call, FORMULA(logical_and), x);
}
static Complex either(Call *call, const Complex *x) {
    return of_truths(call, FORMULA(logical_or), x);
}
static Complex just_one(Call *call, const Complex *x) {
    return of_truths(call, FORMULA(logical_xor), x);
}

static Complex chosen(Call *call, const Complex *x) {
    return (Complex){where(call, x[0].re, x[1].re, x[2].re), where(call, x[0].re, x[1].im, x[2].im)};
}

const ComplexFunction complex_add = {sum, GIVES_COMPLEX, true};
const ComplexFunction complex_sub = {difference, GIVES_COMPLEX, true};
const ComplexFunction complex_rsub = {reversed_difference, GIVES_COMPLEX, true};
const ComplexFunction complex_mul = {product, GIVES_COMPLEX, true};
const ComplexFunction complex_neg = {negation, GIVES_COMPLEX, true};
const ComplexFunction complex_where = {chosen, GIVES_COMPLEX, true};
const ComplexFunction complex_div = {quotient, GIVES_COMPLEX, false};
const ComplexFunction complex_reciprocal = {reciprocal, GIVES_COMPLEX, false};
const ComplexFunction complex_pow = {power, GIVES_COMPLEX, false};
const ComplexFunction complex_sign = {sign, GIVES_COMPLEX, false};
const ComplexFunction complex_exp = {exponential, GIVES_COMPLEX, false};
const ComplexFunction complex_log = {logarithm, GIVES_COMPLEX, false};
const ComplexFunction complex_log2 = {binary_logarithm, GIVES_COMPLEX, false};
const ComplexFunction complex_log10 = {decimal_logarithm, GIVES_COMPLEX, false};
const ComplexFunction complex_sqrt = {root, GIVES_COMPLEX, false};
const ComplexFunction complex_rsqrt = {inverse_root, GIVES_COMPLEX, false};
const ComplexFunction complex_sin = {sine, GIVES_COMPLEX, false};
const ComplexFunction complex_cos = {cosine, GIVES_COMPLEX, false};
const ComplexFunction complex_tan = {tangent, GIVES_COMPLEX, false};
const ComplexFunction complex_sinh = {hyperbolic_sine, GIVES_COMPLEX, false};
const ComplexFunction complex_cosh = {hyperbolic_cosine, GIVES_COMPLEX, false};
const ComplexFunction complex_asinh = {area_sine, GIVES_COMPLEX, false};
const ComplexFunction complex_acosh = {area_cosine, GIVES_COMPLEX, false};
const ComplexFunction complex_atanh = {area_tangent, GIVES_COMPLEX, false};
const ComplexFunction complex_sigmoid = {sigmoid, GIVES_COMPLEX, false};
const ComplexFunction complex_sigmoid_gradient = {sigmoid_gradient, GIVES_COMPLEX, false};
const ComplexFunction complex_abs = {size, GIVES_REAL, false};
const ComplexFunction complex_angle = {angle, GIVES_REAL, false};
const ComplexFunction complex_eq = {is_equal, GIVES_TRUTH, true};
const ComplexFunction complex_ne = {is_unequal, GIVES_TRUTH, true};
const ComplexFunction complex_logical_and = {both, GIVES_TRUTH, true};
const ComplexFunction complex_logical_or = {either, GIVES_TRUTH, true};
const ComplexFunction complex_logical_xor = {just_one, GIVES_TRUTH, true};
