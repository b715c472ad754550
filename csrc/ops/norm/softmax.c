/* Softmax, its logarithm, and their gradients. */
#include "ops/norm.generated.h"
#include "ops/shared/norms.h"

/* The inputs are converted to `dtype`, and the results rounded to it. `second` may be NULL. */
static bool plan_along_dim(Call *call, LineLoop *loop, aclDataType dtype, const Operand *first, const Operand *second,
                           int64_t dim, const Operand *out) {
    int axis;
    if (is_empty(first)) return offer_shape(call, out, &first->view);
    return check_same_shape(call, INVALID, out, first) && check_axis(call, "dim", dim, first, &axis) &&
           add_softmax(call, loop, dtype, &first->view, view_if_given(second), axis, &out->view);
}

bool plan_softmax(Call *call, const SoftmaxArguments *a) {
    aclDataType dtype = dtype_of(a->self);
    return check_dtype(call, a->self) && check_result_dtype(call, a->out, dtype) &&
           plan_along_dim(call, REAL_CHOICE(softmax_loop, dtype), dtype, a->self, NULL, a->dim, a->out);
}

bool plan_log_softmax(Call *call, const LogSoftmaxArguments *a) {
    if (!check_dtype(call, a->self) || !check_result_dtype(call, a->out, dtype_of(a->self))) return false;
    aclDataType dtype = dtype_of(a->out);
    return plan_along_dim(call, REAL_CHOICE(log_softmax_loop, dtype), dtype, a->self, NULL, a->dim, a->out);
}

static bool plan_gradient(Call *call, LineLoop *loop, const SoftmaxBackwardArguments *a) {
    aclDataType dtype = dtype_of(a->grad_output);
    return check_dtype(call, a->grad_output) && check_dtype(call, a->output) &&
           check_result_dtype(call, a->out, dtype) && check_same_shape(call, INVALID, a->output, a->grad_output) &&
           plan_along_dim(call, loop, dtype, a->grad_output, a->output, a->dim, a->out);
}

bool plan_softmax_backward(Call *call, const SoftmaxBackwardArguments *a) {
    return (call->chip->follows_pages || check_same_dtype(call, a->output, a->grad_output)) &&
           plan_gradient(call, REAL_CHOICE(softmax_gradient_loop, dtype_of(a->grad_output)), a);
}

bool plan_log_softmax_backward(Call *call, const LogSoftmaxBackwardArguments *a) {
    return plan_gradient(call, REAL_CHOICE(log_softmax_gradient_loop, dtype_of(a->grad_output)), a);
}
