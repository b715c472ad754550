/* The Kullback-Leibler divergence, and its gradients. */
#include "ops/loss/terms.h"

/* Each term of the divergence has a second form, for a target that is a logarithm. */
static Source divergence(Call *call, const Source *x) {
    Source own = composed_xlogy(call, (Source[]){x[TARGET], x[TARGET]});
    return COMPUTE(call, FORMULA(addcmul), own, x[TARGET], x[SELF], of_real(-1));
}
static Source log_divergence(Call *call, const Source *x) {
    return times(call, COMPUTE(call, FORMULA(exp), x[TARGET]), minus(call, x[TARGET], x[SELF]));
}

static Source self_gradient(Call *call, const Source *x) {
    return chained(call, x, negated(call, x[INPUTS + TARGET]));
}
static Source log_self_gradient(Call *call, const Source *x) {
    return chained(call, x, negated(call, COMPUTE(call, FORMULA(exp), x[INPUTS + TARGET])));
}

static Source target_gradient(Call *call, const Source *x) {
    const Source *own = x + INPUTS;
    Source slope = minus(call, plus(call, COMPUTE(call, FORMULA(log), own[TARGET]), of_real(1)), own[SELF]);
    return chained(call, x, where(call, own[TARGET], slope, of_real(0)));
}
static Source log_target_gradient(Call *call, const Source *x) {
    const Source *own = x + INPUTS;
    return chained(call, x, plus(call, log_divergence(call, own), COMPUTE(call, FORMULA(exp), own[TARGET])));
}

bool plan_kl_div(Call *call, const KlDivArguments *a) {
    Elementwise e = {.composition = a->log_target ? log_divergence : divergence,
                     .input_count = 2,
                     .inputs = {{.tensor = a->self}, {.tensor = a->target}},
                     .out = a->out};
    return check_range(call, "reduction", a->reduction, NO_REDUCTION, BATCH_MEAN) &&
           finish_loss(call, &e, a->reduction);
}

/* It sums over the axes along which `input` was broadcast. The vendor takes an unknown reduction for none. */
static bool plan_divergence_gradient(Call *call, Composition *terms, const KlDivBackwardArguments *a,
                                     const Operand *input) {
    Elementwise e = {.input_count = 4,
                     .inputs = {{.tensor = a->grad_output}, {.real = 1}, {.tensor = a->self}, {.tensor = a->target}}};
    View shape = a->self->view;
    if (!check_tensors(call, &e) || !check_broadcast(call, a->target, &shape) ||
        !check_broadcast_to(call, a->grad_output, &shape, "self and target") ||
        !check_result_dtype(call, a->out, dtype_of(input)) || !check_same_shape(call, INVALID, a->out, input))
        return false;
    e.inputs[SHARE].real = 1 / divisor_of(a->reduction, &shape);
    Expression inputs = expression_of(call, &e);

    unsigned axes = 0;
    for (int axis = 0, own = input->view.rank - shape.rank; axis < shape.rank; axis++, own++)
        axes |= (unsigned)(own < 0 || input->view.shape[own] != shape.shape[axis]) << axis;
    return axes ? add_composed_sum(call, terms, &inputs, axes, 1, &a->out->view)
                : add_composed(call, terms, &inputs, &a->out->view);
}

bool plan_kl_div_backward(Call *call, const KlDivBackwardArguments *a) {
    return plan_divergence_gradient(call, a->log_target ? log_self_gradient : self_gradient, a, a->self);
}

bool plan_kl_div_target_backward(Call *call, const KlDivTargetBackwardArguments *a) {
    return plan_divergence_gradient(
        call, a->log_target ? log_target_gradient : target_gradient,
        &(KlDivBackwardArguments){a->grad_output, a->self, a->target, a->reduction, a->log_target, a->grad_target},
        a->target);
}
