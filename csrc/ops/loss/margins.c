/* The losses of a distance or a margin: L1, its smooth form, and the soft margin. */
#include "ops/loss/terms.h"

static const ElementwiseInput NO_SETTINGS[2];

static Source l1(Call *call, const Source *x) {
    return absolute(call, minus(call, x[SELF], x[TARGET]));
}

static Source l1_gradient(Call *call, const Source *x) {
    return chained(call, x, COMPUTE(call, FORMULA(sign), minus(call, x[INPUTS + SELF], x[INPUTS + TARGET])));
}

bool plan_l1_loss(Call *call, const L1LossArguments *a) {
    return plan_loss(call, l1, a, NO_SETTINGS);
}

bool plan_l1_loss_backward(Call *call, const L1LossBackwardArguments *a) {
    return plan_gradient(call, l1_gradient,
                         &(MseLossBackwardArguments){a->grad_output, a->self, a->target, a->reduction, a->grad_input},
                         NO_SETTINGS);
}

/* For a distance d, and m = min(d, beta), it is m^2 / (2 beta) + d - m. The settings are beta and 1 / (2 beta). */
static Source smooth_l1(Call *call, const Source *x) {
    Source distance = COMPUTE(call, FORMULA(distance), x[SELF], x[TARGET]);
    Source near = COMPUTE(call, FORMULA(minimum), distance, x[FIRST_SETTING]);
    return COMPUTE(call, FORMULA(addcmul), minus(call, distance, near), near, near, x[SECOND_SETTING]);
}

static Source smooth_l1_gradient(Call *call, const Source *x) {
    const Source *own = x + INPUTS;
    Source slope = divide(call, minus(call, own[SELF], own[TARGET]), own[FIRST_SETTING]);
    return chained(call, x, COMPUTE(call, FORMULA(clamp), slope, of_real(-1), of_real(1)));
}

static bool check_beta(Call *call, double beta) {
    REQUIRE(call, beta >= 0, INVALID, "beta is %g; it must not be negative", beta);
    return true;
}

bool plan_smooth_l1_loss(Call *call, const SmoothL1LossArguments *a) {
    const ElementwiseInput settings[] = {{.real = a->beta}, {.real = a->beta > 0 ? 0.5 / a->beta : 0}};
    return check_beta(call, a->beta) &&
           plan_loss(call, smooth_l1, &(L1LossArguments){a->self, a->target, a->reduction, a->result}, settings);
}

bool plan_smooth_l1_loss_backward(Call *call, const SmoothL1LossBackwardArguments *a) {
    const ElementwiseInput settings[2] = {{.real = a->beta}};
    return check_beta(call, a->beta) &&
           plan_gradient(call, a->beta > 0 ? smooth_l1_gradient : l1_gradient,
                         &(MseLossBackwardArguments){a->grad_out, a->self, a->target, a->reduction, a->grad_input},
                         settings);
}

static Source soft_margin(Call *call, const Source *x) {
    return negated(call, log_sigmoid(call, times(call, x[SELF], x[TARGET])));
}

static Source soft_margin_gradient(Call *call, const Source *x) {
    const Source *own = x + INPUTS;
    return chained(call, x,
                   log_sigmoid_gradient(call, negated(call, own[TARGET]), times(call, own[SELF], own[TARGET])));
}

bool plan_soft_margin_loss(Call *call, const SoftMarginLossArguments *a) {
    return plan_loss(call, soft_margin, a, NO_SETTINGS);
}

bool plan_soft_margin_loss_backward(Call *call, const SoftMarginLossBackwardArguments *a) {
    return plan_gradient(call, soft_margin_gradient, a, NO_SETTINGS);
}
