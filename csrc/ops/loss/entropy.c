/* The binary cross entropies, of chances and of logits. */
#include "ops/loss/terms.h"

/* The settings of the cross entropies, of which each may be left out. */
enum { WEIGHT = FIRST_SETTING, POSITIVE_WEIGHT };

static Source entropy(Call *call, const Source *x) {
    Source floor = of_real(-100), target = x[TARGET];
    Source of_true = COMPUTE(call, FORMULA(maximum), COMPUTE(call, FORMULA(log), x[SELF]), floor);
    Source of_false = COMPUTE(call, FORMULA(maximum), COMPUTE(call, FORMULA(log1p), negated(call, x[SELF])), floor);
    return times(
        call, COMPUTE(call, FORMULA(blend), minus(call, target, of_real(1)), of_false, negated(call, target), of_true),
        x[WEIGHT]);
}

static Source entropy_gradient(Call *call, const Source *x) {
    const Source *own = x + INPUTS;
    Source variance = COMPUTE(call, FORMULA(sigmoid_gradient), of_real(1), own[SELF]);
    Source slope =
        divide(call, minus(call, own[SELF], own[TARGET]), COMPUTE(call, FORMULA(maximum), variance, of_real(1e-12)));
    return chained(call, x, times(call, slope, own[WEIGHT]));
}

/* The weight of the logarithm of the sigmoid, which without a positive weight is 1. */
static Source sigmoid_weight(Call *call, const Source *x) {
    if (!x[POSITIVE_WEIGHT].given) return NOTHING;
    return COMPUTE(call, FORMULA(addcmul), of_real(1), minus(call, x[POSITIVE_WEIGHT], of_real(1)), x[TARGET],
                   of_real(1));
}

static Source logit_entropy(Call *call, const Source *x) {
    Source logarithm = times(call, log_sigmoid(call, x[SELF]), sigmoid_weight(call, x));
    return times(call,
                 COMPUTE(call, FORMULA(blend), minus(call, of_real(1), x[TARGET]), x[SELF], logarithm, of_real(-1)),
                 x[WEIGHT]);
}

static Source logit_entropy_gradient(Call *call, const Source *x) {
    const Source *own = x + INPUTS;
    Source chance = times(call, COMPUTE(call, FORMULA(sigmoid), own[SELF]), sigmoid_weight(call, own));
    return chained(call, x,
                   times(call, minus(call, chance, times(call, own[TARGET], own[POSITIVE_WEIGHT])), own[WEIGHT]));
}

static bool check_chances(Call *call, const Operand *self, const Operand *target, const ElementwiseInput *weights) {
    for (int i = 0; i < 2; i++)
        if (view_if_given(weights[i].tensor) && !check_broadcast_to(call, weights[i].tensor, &target->view, "target"))
            return false;
    return check_same_shape(call, INVALID, target, self);
}

bool plan_binary_cross_entropy(Call *call, const BinaryCrossEntropyArguments *a) {
    const ElementwiseInput weights[2] = {{.tensor = a->weight}};
    return check_chances(call, a->self, a->target, weights) &&
           plan_loss(call, entropy, &(L1LossArguments){a->self, a->target, a->reduction, a->out}, weights);
}

bool plan_binary_cross_entropy_backward(Call *call, const BinaryCrossEntropyBackwardArguments *a) {
    const ElementwiseInput weights[2] = {{.tensor = a->weight_optional}};
    return check_chances(call, a->self, a->target, weights) &&
           plan_gradient(call, entropy_gradient,
                         &(MseLossBackwardArguments){a->grad_output, a->self, a->target, a->reduction, a->out},
                         weights);
}

bool plan_binary_cross_entropy_with_logits(Call *call, const BinaryCrossEntropyWithLogitsArguments *a) {
    const ElementwiseInput weights[] = {{.tensor = a->weight_optional}, {.tensor = a->pos_weight_optional}};
    return check_chances(call, a->self, a->target, weights) &&
           plan_loss(call, logit_entropy, &(L1LossArguments){a->self, a->target, a->reduction, a->out}, weights);
}

bool plan_binary_cross_entropy_with_logits_backward(Call *call,
                                                    const BinaryCrossEntropyWithLogitsBackwardArguments *a) {
    const ElementwiseInput weights[] = {{.tensor = a->weight_optional}, {.tensor = a->pos_weight_optional}};
    return check_chances(call, a->self, a->target, weights) &&
           plan_gradient(call, logit_entropy_gradient,
                         &(MseLossBackwardArguments){a->grad_output, a->self, a->target, a->reduction, a->out},
                         weights);
}
