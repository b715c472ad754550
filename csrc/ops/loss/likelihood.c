/* The negative log likelihood losses, and their gradients. The forward ones read only what the targets pick. */
#include "ops/loss/reduction.h"
#include "ops/shared/indices.h"

typedef struct {
    const Operand *self, *target, *weight;
    int64_t ignored;
    int axis;     /* of the classes */
    View samples; /* the shape of self without them */
} Likelihood;

static bool check_likelihood(Call *call, Likelihood *loss, bool is_2d) {
    const Operand *self = loss->self;
    if (!check_dtype(call, self) || !check_same_dtype(call, loss->weight, self) ||
        !check_dtype_among(call, loss->target, BIT(ACL_INT32) | BIT(ACL_INT64) | BIT(ACL_UINT8)) ||
        !check_rank(call, INVALID, self, is_2d ? 4 : 1, is_2d ? 4 : 2))
        return false;
    loss->axis = self->view.rank > 1;
    loss->samples = reduced_shape(&self->view, 1U << loss->axis, false);
    return check_shape(call, INVALID, loss->target, &loss->samples, "that of self without its classes") &&
           check_shape(call, INVALID, loss->weight, SHAPE(self->view.shape[loss->axis]), "for the classes of self");
}

static Index targets_in(const Likelihood *loss, const View *table, int axis) {
    Index index = index_into(table, axis, &loss->target->view);
    index.skips = true;
    index.skipped = loss->ignored;
    return index;
}

/* Moves one element for each sample between a tensor that is shaped like self and `values`. */
static bool add_picking(Call *call, const Likelihood *loss, const View *table, IndexMode mode, View values) {
    Index index = targets_in(loss, table, loss->axis);
    view_insert_axis(&index.view, loss->axis, 1);
    view_insert_axis(&values, loss->axis, 1);
    Indexing indexing = pick_elements(table, loss->axis, index);
    return add_indexing(call, &indexing, mode, &values);
}

/* Each sample's weight, which is 0 if it is ignored. */
static View sample_weights(Call *call, const Likelihood *loss) {
    const View *weight = &loss->weight->view;
    View weights = call_temporary(call, &loss->samples, weight->dtype);
    Picks picks = picks_along(0, targets_in(loss, weight, 0));
    Indexing indexing;
    if (add_index_check(call, picks.indices, "a class of self, unless it is ignoreIndex") &&
        pick_slices(call, weight, &picks, &indexing))
        add_indexing(call, &indexing, GATHER, &weights);
    return weights;
}

/* The loss of a lone sample may have rank 0 or 1. */
static bool check_loss_shape(Call *call, const Operand *tensor, const Likelihood *loss, int64_t reduction) {
    if (reduction != NO_REDUCTION || loss->samples.rank == 0) return check_single(call, tensor);
    return check_shape(call, INVALID, tensor, &loss->samples, "that of target");
}

/* It is 0 - a * b, so that an ignored sample gives +0. */
static Source negated_product(Call *call, Source a, Source b) {
    return COMPUTE(call, FORMULA(addcmul), of_real(0), a, b, of_real(-1));
}

static bool plan_forward(Call *call, const NLLLossArguments *a, bool is_2d) {
    Likelihood loss = {.self = a->self, .target = a->target, .weight = a->weight, .ignored = a->ignore_index};
    const View *out = &a->out->view, *total_out = &a->total_weight_out->view;
    aclDataType dtype = dtype_of(a->self);
    if (!check_reduction(call, a->reduction) || !check_likelihood(call, &loss, is_2d) ||
        !check_result_dtype(call, a->out, dtype) || !check_loss_shape(call, a->out, &loss, a->reduction) ||
        !check_result_dtype(call, a->total_weight_out, dtype) || !check_single(call, a->total_weight_out))
        return false;
    View weights = sample_weights(call, &loss), picked = call_temporary(call, &loss.samples, dtype);
    add_picking(call, &loss, &a->self->view, GATHER, picked);
    Source losses = negated_product(call, of(&picked), of(&weights));
    if (a->reduction == NO_REDUCTION) return store(call, losses, of(out)) && add_fill(call, of_real(0), total_out);
    Source sum = sum_of_all(call, losses), total = sum_of_all(call, of(&weights));
    store(call, a->reduction == MEAN ? divide(call, sum, total) : sum, of(out));
    return store(call, total, of(total_out));
}

bool plan_nll_loss(Call *call, const NLLLossArguments *a) {
    return plan_forward(call, a, false);
}
bool plan_nll_loss2d(Call *call, const NLLLoss2dArguments *a) {
    return plan_forward(call, a, true);
}

/* The default target takes any declared dtype. */
static bool check_like_self(Call *call, const Operand *tensor, const Operand *self) {
    return call->chip->follows_pages ? check_dtype(call, tensor) : check_same_dtype(call, tensor, self);
}

static bool plan_backward(Call *call, const NLLLossBackwardArguments *a, bool is_2d) {
    Likelihood loss = {.self = a->self, .target = a->target, .weight = a->weight, .ignored = a->ignore_index};
    if (!check_reduction(call, a->reduction) || !check_likelihood(call, &loss, is_2d) ||
        !check_like_self(call, a->grad_output, a->self) ||
        !check_loss_shape(call, a->grad_output, &loss, a->reduction) ||
        !check_like_self(call, a->total_weight, a->self) || !check_single(call, a->total_weight) ||
        !check_result_dtype(call, a->out, dtype_of(a->self)) || !check_same_shape(call, INVALID, a->out, a->self))
        return false;
    if (a->reduction != MEAN) call_leave_alone(a->total_weight);
    View grad = a->grad_output->view, total = a->total_weight->view;
    total.rank = 0;
    if (view_count(&grad) == 1) grad.rank = 0;
    View weights = sample_weights(call, &loss), values = call_temporary(call, &loss.samples, dtype_of(a->out));
    Source shares = a->reduction == MEAN ? divide(call, of(&grad), of(&total)) : of(&grad);
    store(call, negated_product(call, shares, of(&weights)), of(&values));
    add_fill(call, of_real(0), &a->out->view);
    return add_picking(call, &loss, &a->out->view, SCATTER_REPLACE, values);
}

bool plan_nll_loss_backward(Call *call, const NLLLossBackwardArguments *a) {
    return plan_backward(call, a, false);
}
bool plan_nll_loss2d_backward(Call *call, const NLLLoss2dBackwardArguments *a) {
    return plan_backward(call, a, true);
}
