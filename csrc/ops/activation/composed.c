/* The activation functions that are composed from steps, each with its gradient. */
#include <math.h>

#include "ops/activation.generated.h"
#include "ops/shared/functions.h"
#include "ops/shared/optional.h"

/* The sum wraps or is rounded before its sign counts. */
Source composed_add_relu(Call *call, const Source *x) {
    Source sum = COMPUTE(call, FORMULA(add), x[0], x[1], x[2]);
    return COMPUTE(call, FORMULA(relu), as_dtype(call, sum, shape_of(*x)->dtype));
}

bool add_relu_rules(Call *call, Elementwise *e) {
    const Scalar *alpha = e->inputs[2].scalar;
    if (!check_tensors(call, e)) return false;
    REQUIRE(call, dtype_is_floating(e->dtype) || !dtype_is_floating(alpha->dtype), INVALID,
            "alpha has dtype %s; for tensors of %s it must be an integer", dtype_name(alpha->dtype),
            dtype_name(e->dtype));
    set_precision(e, UNROUNDED);
    return finish_cast(call, e);
}

bool plan_celu(Call *call, const CeluArguments *a) {
    if (!check_scalar(call, &a->alpha)) return false;
    double alpha = scalar_float(call, &a->alpha);
    REQUIRE(call, alpha != 0, INVALID, "alpha is 0; self is divided by it");
    return promoting_rules(
        call, &(Elementwise){.formula = FORMULA(elu),
                             .input_count = 4,
                             .inputs = {{.tensor = a->self}, {.real = alpha}, {.real = 1}, {.real = 1 / alpha}},
                             .out = a->out});
}

Source composed_hardshrink(Call *call, const Source *x) {
    return COMPUTE(call, FORMULA(threshold_gradient), x[0], absolute(call, x[0]), x[1]);
}

Source composed_softshrink(Call *call, const Source *x) {
    return minus(call, x[0], COMPUTE(call, FORMULA(clamp), x[0], negated(call, x[1]), x[1]));
}

Source composed_shrink_gradient(Call *call, const Source *x) {
    return COMPUTE(call, FORMULA(threshold_gradient), x[0], absolute(call, x[1]), x[2]);
}

/* Each of these two also serves its gradient. The scalar comes last. */
bool hardshrink_rules(Call *call, Elementwise *e) {
    ElementwiseInput *bound = &e->inputs[e->input_count - 1];
    if (!check_tensors(call, e)) return false;
    *bound = (ElementwiseInput){.real = fmax(scalar_float(call, bound->scalar), 0)};
    return finish_cast(call, e);
}

bool softshrink_rules(Call *call, Elementwise *e) {
    const Scalar *bound = e->inputs[e->input_count - 1].scalar;
    if (!check_tensors(call, e)) return false;
    REQUIRE(call, !(scalar_real(bound) < 0), INVALID, "%s is %g; it must not be negative", bound->name,
            scalar_real(bound));
    set_precision(e, AS_FLOAT);
    return finish_cast(call, e);
}

Source composed_hardswish_gradient(Call *call, const Source *x) {
    Source between = COMPUTE(call, FORMULA(hardswish_gradient), x[0], x[1]);
    Source upper = where(call, COMPUTE(call, FORMULA(lt), x[1], of_real(3)), between, x[0]);
    return COMPUTE(call, FORMULA(threshold_gradient), upper, x[1], of_real(-3));
}

/* tanh(softplus(x)) is n / (n + 2) for n = e^x (e^x + 2), and 1 long before that overflows. */
static Source mish_gate(Call *call, Source x) {
    Source power = COMPUTE(call, FORMULA(exp), COMPUTE(call, FORMULA(minimum), x, of_real(40)));
    Source n = COMPUTE(call, FORMULA(blend), power, power, power, of_real(2));
    return divide(call, n, plus(call, n, of_real(2)));
}

Source composed_mish(Call *call, const Source *x) {
    return times(call, *x, mish_gate(call, *x));
}

Source composed_mish_gradient(Call *call, const Source *x) {
    Source gate = mish_gate(call, x[1]);
    return times(call, x[0],
                 plus(call, gate, COMPUTE(call, FORMULA(tanh_gradient), COMPUTE(call, FORMULA(silu), x[1]), gate)));
}

Source composed_log_sigmoid(Call *call, const Source *x) {
    return log_sigmoid(call, *x);
}

static Source composed_log_sigmoid_gradient(Call *call, const Source *x) {
    return log_sigmoid_gradient(call, x[0], x[1]);
}

bool plan_log_sigmoid_forward(Call *call, const LogSigmoidForwardArguments *a) {
    return leave_unused(call, a->buffer, dtype_of(a->self)) &&
           same_dtype_rules(call, &(Elementwise){.composition = composed_log_sigmoid,
                                                 .input_count = 1,
                                                 .inputs = {{.tensor = a->self}},
                                                 .out = a->out});
}

bool plan_log_sigmoid_backward(Call *call, const LogSigmoidBackwardArguments *a) {
    Elementwise e = {.composition = composed_log_sigmoid_gradient,
                     .input_count = 2,
                     .inputs = {{.tensor = a->grad_output}, {.tensor = a->self}},
                     .out = a->grad_input};
    return check_one_shape(call, &e) && same_dtype_rules(call, &e);
}

/* Gives the weights along the channels of self. They may have any shape. */
static bool check_slopes(Call *call, const Operand *self, const Operand *weight, View *slopes) {
    int64_t count = view_count(&weight->view), channels = self->view.rank > 1 ? self->view.shape[1] : 1;
    if (!check_dtype(call, self) || !check_same_dtype(call, weight, self)) return false;
    REQUIRE(call, count == 1 || count == channels, INVALID,
            "weight has shape %s; it must have one element, or one for each of the %" PRId64 " channels of self",
            shape_text(&weight->view).text, channels);
    View flat = flattened(call, &weight->view);
    *slopes = count == 1 ? view_axes(&flat, 0, 0) : along_axis(&flat, 1, self->view.rank);
    return !call->status;
}

bool plan_prelu(Call *call, const PreluArguments *a) {
    View slopes;
    return check_slopes(call, a->self, a->weight, &slopes) && check_like(call, a->out, a->self) &&
           add_map(call, EXPRESSION(FORMULA(leaky_relu), slopes.dtype, of(&a->self->view), of(&slopes)), &a->out->view);
}

static Source slope_gradient(Call *call, const Source *x) {
    return where(call, COMPUTE(call, FORMULA(gt), x[1], of_real(0)), of_real(0), times(call, x[0], x[1]));
}

bool plan_prelu_backward(Call *call, const PreluBackwardArguments *a) {
    Source grad = of_operand(a->grad_output), x = of_operand(a->self);
    View slopes;
    if (!check_slopes(call, a->self, a->weight, &slopes) || !check_same_dtype(call, a->grad_output, a->self) ||
        !check_broadcast_to(call, a->grad_output, x.tensor, "self") || !check_like(call, a->grad_input, a->self) ||
        !check_same_dtype(call, a->grad_weight, a->self) ||
        !check_count(call, a->grad_weight, &a->weight->view, "those of weight"))
        return false;
    add_map(call, EXPRESSION(FORMULA(leaky_relu_gradient), slopes.dtype, grad, x, of(&slopes)), &a->grad_input->view);
    return add_composed_sum(call, slope_gradient, EXPRESSION(NO_FORMULA, slopes.dtype, grad, x),
                            slopes.rank ? ~(1U << 1) : ~0U, 1, &a->grad_weight->view);
}
