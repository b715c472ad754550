/* The squared error, and cross entropy from logits. */
#include "kernels/norm/line_loops.h"
#include "ops/loss/reduction.h"

bool plan_mse_loss(Call *call, const MseLossArguments *a) {
    Elementwise e = {.formula = FORMULA(squared_distance),
                     .input_count = 2,
                     .inputs = {{.tensor = a->self}, {.tensor = a->target}},
                     .out = a->out};
    if (!check_reduction(call, a->reduction) || !check_tensors(call, &e)) return false;
    if (a->reduction == NO_REDUCTION) return finish_any(call, &e, e.dtype);
    if (!check_result_dtype(call, a->out, e.dtype) || !check_single(call, a->out)) return false;
    const Expression *squares = EXPRESSION(e.formula, ACL_FLOAT, of(&a->self->view), of(&a->target->view));
    return a->reduction == MEAN ? add_sum(call, squares, ~0U, reduced_count(&e.shape, ~0U), &a->out->view)
                                : add_fold(call, FOLD_SUM, squares, ~0U, &a->out->view);
}

bool plan_mse_loss_backward(Call *call, const MseLossBackwardArguments *a) {
    Elementwise e = {.formula = FORMULA(scaled_distance),
                     .input_count = 4,
                     .inputs = {{.tensor = a->self}, {.tensor = a->target}, {0}, {.tensor = a->grad_output}},
                     .out = a->out};
    if (!check_reduction(call, a->reduction) || !check_tensors(call, &e)) return false;
    e.inputs[2].real = a->reduction == MEAN ? 2 / reduced_count(&e.shape, ~0U) : 2;
    return finish_any(call, &e, e.dtype);
}

bool plan_softmax_cross_entropy_with_logits(Call *call, const SoftmaxCrossEntropyWithLogitsArguments *a) {
    const View *x = &a->features->view;
    if (is_empty(a->features)) return add_fill(call, of_real(0), &a->loss->view);
    return add_lines(call, (Lines){.loop = REAL_CHOICE(cross_entropy_loop, x->dtype),
                                   .count = x->shape[0],
                                   .takes_bundles = true,
                                   .inputs = {each_line(x, x->shape[1], ACL_FLOAT),
                                              each_line(&a->labels->view, x->shape[1], ACL_FLOAT)},
                                   .outputs = {each_line(&a->loss->view, 1, ACL_FLOAT),
                                               each_line(&a->backprop->view, x->shape[1], ACL_FLOAT)}});
}
