/* aclnnMultilabelMarginLoss. */
#include "kernels/loss/multilabel.h"

#include "ops/loss/reduction.h"
#include "ops/shared/indices.h"

bool plan_multilabel_margin_loss(Call *call, const MultilabelMarginLossArguments *a) {
    View x = at_least_1d(&a->self->view), samples = view_axes(&x, 0, x.rank - 1);
    bool is_single = a->reduction != NO_REDUCTION || samples.rank == 0;
    if (!check_reduction(call, a->reduction) || !check_dtype(call, a->self) ||
        !check_rank(call, INVALID, a->self, 0, 2) || !check_index_dtype(call, a->target) ||
        !(samples.rank ? check_same_shape(call, INVALID, a->target, a->self)
                       : check_count(call, a->target, &x, "the classes of self")) ||
        !check_same_dtype(call, a->out, a->self) ||
        !(is_single ? check_single(call, a->out)
                    : check_shape(call, INVALID, a->out, &samples, "for the samples of self")) ||
        !check_same_dtype(call, a->is_target, a->self) || !check_same_shape(call, INVALID, a->is_target, a->target))
        return false;
    int64_t classes = x.shape[samples.rank], count = view_count(&samples);
    if (!check_range(call, "the number of classes in self", classes, 1, INT64_MAX)) return false;
    View losses = call_temporary(call, SHAPE(count), ACL_DOUBLE);
    add_index_check(call, &(Index){.view = a->target->view, .bound = classes, .skips = true, .skipped = -1},
                    "a class of self, unless it is -1");
    add_lines(
        call,
        (Lines){.loop = multilabel_margin_loop,
                .count = count,
                .inputs = {each_line(&x, classes, ACL_DOUBLE), each_line(&a->target->view, classes, ACL_INT64)},
                .outputs = {each_line(&losses, 1, ACL_DOUBLE), each_line(&a->is_target->view, classes, ACL_DOUBLE)}});
    return add_sum(call, EXPRESSION(NO_FORMULA, ACL_DOUBLE, of(&losses)), a->reduction != NO_REDUCTION,
                   a->reduction == MEAN ? (double)count : 1, &a->out->view);
}
