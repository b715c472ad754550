/* The elementwise functions that are composed from steps, and their rules. ops/shared/functions.h has some more. */
#include <math.h>

#include "ops/elementwise.generated.h"

/* log1p(t + sqrt(t (t + 2))) for t = x - 1. Past 2^40 it grows as the logarithm does. */
Source composed_acosh(Call *call, const Source *x) {
    Source t = minus(call, *x, of_real(1)), is_vast = COMPUTE(call, FORMULA(gt), t, of_real(0x1p40));
    Source rise = COMPUTE(call, FORMULA(addcmul), t, COMPUTE(call, FORMULA(sqrt), t),
                          COMPUTE(call, FORMULA(sqrt), plus(call, t, of_real(2))), of_real(1));
    return COMPUTE(call, FORMULA(add), COMPUTE(call, FORMULA(log1p), where(call, is_vast, t, rise)), is_vast,
                   of_real(M_LN2));
}

Source composed_atanh(Call *call, const Source *x) {
    Source size = absolute(call, *x), rise = divide(call, plus(call, size, size), minus(call, of_real(1), size));
    return with_sign(call, times(call, COMPUTE(call, FORMULA(log1p), rise), of_real(0.5)), *x);
}

Source composed_exp2(Call *call, const Source *x) {
    return COMPUTE(call, FORMULA(pow), of_real(2), *x);
}

Source composed_sinc(Call *call, const Source *x) {
    Source angle = times(call, *x, of_real(M_PI));
    return where(call, *x, divide(call, COMPUTE(call, FORMULA(sin), angle), angle), of_real(1));
}

/* The logarithm, to the base whose natural one is `unit`, of a sum of two powers. Equal infinities lie 0 apart. */
static Source log_of_sum(Call *call, const Source *x, double unit) {
    Source gap =
        where(call, COMPUTE(call, FORMULA(eq), x[0], x[1]), of_real(0), COMPUTE(call, FORMULA(distance), x[0], x[1]));
    return plus(call, COMPUTE(call, FORMULA(maximum), x[0], x[1]),
                COMPUTE(call, FORMULA(softplus), negated(call, gap), of_real(unit), of_real(INFINITY)));
}

Source composed_log_add_exp(Call *call, const Source *x) {
    return log_of_sum(call, x, 1);
}
Source composed_log_add_exp2(Call *call, const Source *x) {
    return log_of_sum(call, x, M_LN2);
}

/* The inputs are converted to the dtype of `out` before anything else. */
bool in_out_dtype_rules(Call *call, Elementwise *e) {
    if (!check_tensors(call, e) ||
        !check_result_dtype(call, e->out, set_has(FLOAT_DTYPES, e->dtype) ? e->dtype : ACL_FLOAT))
        return false;
    e->dtype = dtype_of(e->out);
    return finish_same(call, e);
}

bool xlogy_rules(Call *call, Elementwise *e) {
    if (!check_tensors(call, e)) return false;
    if (!dtype_is_floating(e->dtype)) e->dtype = ACL_FLOAT;
    set_precision(e, UNROUNDED);
    return finish_any(call, e, e->dtype == ACL_DOUBLE ? ACL_FLOAT : e->dtype);
}

/* Only the dtype that the two promote to must be a declared one. */
bool gcd_rules(Call *call, Elementwise *e) {
    EnumSet declared = call->dtypes;
    call->dtypes |= SIGNED_DTYPES | BIT(ACL_UINT8) | BIT(ACL_BOOL);
    if (!check_tensors(call, e)) return false;
    REQUIRE_ON_CHIP(call, set_has(declared, e->dtype), INVALID, "self and other meet in %s; that must be %s",
                    dtype_name(e->dtype), dtype_set_text(declared).text);
    return finish_cast(call, e);
}

/* The inputs are the value and a power of ten. */
static Source rounded_after_point(Call *call, const Source *x) {
    return divide(call, COMPUTE(call, FORMULA(round), times(call, x[0], x[1])), x[1]);
}
static Source rounded_before_point(Call *call, const Source *x) {
    return times(call, COMPUTE(call, FORMULA(round), divide(call, x[0], x[1])), x[1]);
}

bool plan_round_decimals(Call *call, const RoundDecimalsArguments *a) {
    enum { MOST_DIGITS = 309 }; /* the power is infinite from there on */
    double power = 1;
    for (int64_t digits = abs64(clamp64(a->decimals, -MOST_DIGITS, MOST_DIGITS)); digits > 0; digits--) power *= 10;
    Elementwise e = {.composition = a->decimals < 0 ? rounded_before_point : rounded_after_point,
                     .input_count = 2,
                     .inputs = {{.tensor = a->self}, {.real = power}},
                     .out = a->out};
    if (!check_tensors(call, &e) || !check_like(call, a->out, a->self)) return false;
    if (dtype_is_floating(e.dtype)) return finish_same(call, &e);
    e.dtype = ACL_DOUBLE;
    return a->decimals < 0 ? finish_any(call, &e, dtype_of(a->out)) : add_copy(call, &a->self->view, &a->out->view);
}

enum { X, LOW, HIGH, GRADIENT, OUTSIDE };

/* The lower bound wins if the two cross, as in ATen. */
static Source logit(Call *call, const Source *x) {
    Source held =
        where(call, COMPUTE(call, FORMULA(lt), x[X], x[LOW]), x[LOW], COMPUTE(call, FORMULA(minimum), x[X], x[HIGH]));
    return COMPUTE(call, FORMULA(log), divide(call, held, minus(call, of_real(1), held)));
}

static Source logit_gradient(Call *call, const Source *x) {
    Source is_outside = COMPUTE(call, FORMULA(logical_or), COMPUTE(call, FORMULA(lt), x[X], x[LOW]),
                                COMPUTE(call, FORMULA(gt), x[X], x[HIGH]));
    Source slope = COMPUTE(call, FORMULA(sigmoid_gradient), of_real(1), x[X]);
    return where(call, is_outside, x[OUTSIDE], divide(call, x[GRADIENT], slope));
}

bool plan_logit(Call *call, const LogitArguments *a) {
    double low = a->eps < 0 ? -INFINITY : a->eps;
    return same_dtype_rules(call, &(Elementwise){.composition = logit,
                                                 .input_count = 3,
                                                 .inputs = {{.tensor = a->input}, {.real = low}, {.real = 1 - low}},
                                                 .out = a->out});
}

bool plan_logit_grad(Call *call, const LogitGradArguments *a) {
    double low = a->eps < 0 ? 0 : a->eps;
    Elementwise e = {.composition = logit_gradient,
                     .input_count = 5,
                     .inputs = {{.tensor = a->x},
                                {.real = low},
                                {.real = 1 - low},
                                {.tensor = a->dy},
                                {.real = a->eps < 0 ? NAN : 0}},
                     .out = a->out};
    return check_one_shape(call, &e) && same_dtype_rules(call, &e);
}

bool plan_masked_scale(Call *call, const MaskedScaleArguments *a) {
    const EnumSet masks = BIT(ACL_FLOAT) | BIT(ACL_FLOAT16) | BIT(ACL_INT8) | BIT(ACL_UINT8);
    return check_dtype(call, a->self) && check_dtype_among(call, a->mask, masks) &&
           check_same_shape(call, INVALID, a->mask, a->self) && check_like(call, a->out, a->self) &&
           add_map(call,
                   EXPRESSION(FORMULA(scaled_distance), ACL_FLOAT, of(&a->self->view), of_real(0), of(&a->mask->view),
                              of_real(a->scale)),
                   &a->out->view);
}
