/* Softmax, its logarithm, its form with a mask, and their gradients. */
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

static bool check_mask(Call *call, const Operand *mask, const View *x, bool is_triangle, const char *flag) {
    REQUIRE(call, !is_triangle, INVALID, "%s is true; it must be false", flag);
    View shape = *x;
    for (int axis = 0; axis < 2 && mask->view.rank == x->rank; axis++)
        if (mask->view.shape[axis] == 1) shape.shape[axis] = 1;
    return check_shape(call, INVALID, mask, &shape, "that of the input, or with 1 on either of its first two axes");
}

bool plan_scaled_masked_softmax(Call *call, const ScaledMaskedSoftmaxArguments *a) {
    enum { MASKED_SCORE = -10000 };
    if (!check_mask(call, a->mask, &a->x->view, a->fixed_triu_mask, "fixedTriuMask")) return false;
    for (RowLoop rows = begin_rows(call, &a->x->view, 1); next_rows(&rows);) {
        Source scaled = times(call, rows_of(&rows, a->x), of_real(a->scale));
        Source scores = computed(call, where(call, rows_of(&rows, a->mask), of_real(MASKED_SCORE), scaled)),
               y = rows_of(&rows, a->y);
        if (y.given)
            add_softmax(call, REAL_CHOICE(softmax_loop, y.tensor->dtype), ACL_FLOAT, scores.tensor, NULL,
                        y.tensor->rank - 1, y.tensor);
    }
    return !call->status;
}

bool plan_scaled_masked_softmax_backward(Call *call, const ScaledMaskedSoftmaxBackwardArguments *a) {
    if (!check_mask(call, a->mask, &a->y->view, a->fix_triu_mask, "fixTriuMask")) return false;
    for (RowLoop rows = begin_rows(call, &a->y->view, 1); next_rows(&rows);) {
        Source y = rows_of(&rows, a->y), grad = rows_of(&rows, a->grad_output);
        Source plain =
            COMPUTE(call, FORMULA(scaled_distance), grad, row_sum(call, times(call, grad, y)), y, of_real(a->scale));
        store(call, where(call, rows_of(&rows, a->mask), of_real(0), plain), rows_of(&rows, a->out));
    }
    return !call->status;
}
