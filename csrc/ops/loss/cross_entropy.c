/* aclnnCrossEntropyLoss and its gradient: the logarithm of softmax and the likelihood of the classes, in one pass. */
#include "ops/loss/reduction.h"
#include "ops/shared/indices.h"
#include "ops/shared/norms.h"
#include "ops/shared/optional.h"

enum { NEEDS_WIDE_TARGETS = ATLAS_A2 };

/* Each is a column with a row for each sample. An ignored one has class 0 and weight 0. */
typedef struct {
    Source counts, classes, weights;
    int reduction;
} Samples;

static bool check_samples(Call *call, const Operand *target, const View *logits, const char *reduction,
                          double smoothing, Samples *samples) {
    static const int reductions[] = {MEAN, NO_REDUCTION, SUM};
    int chosen;
    REQUIRE(call, smoothing >= 0 && smoothing <= 1, MISFIT, "labelSmoothing is %g; it must be from 0 to 1", smoothing);
    REQUIRE(call, logits->shape[1] > 0, MISFIT, "the logits have shape %s; there must be a class",
            shape_text(logits).text);
    if ((has_quirk(call, NEEDS_WIDE_TARGETS) && !check_dtype_among(call, target, BIT(ACL_INT64))) ||
        !check_shape(call, MISFIT, target, SHAPE(logits->shape[0]), "with a class for each sample") ||
        !check_choice(call, MISFIT, "reductionOptional", reduction, CHOICES("mean", "none", "sum"), &chosen))
        return false;
    samples->reduction = reductions[chosen];
    return true;
}

static bool add_samples(Call *call, const Operand *target, const Operand *weight, int64_t classes, int64_t ignored,
                        Samples *samples) {
    add_index_check(call, &(Index){.view = target->view, .bound = classes, .skips = true, .skipped = ignored},
                    "a class, unless it is ignoreIndex");
    Source column = kept(call, with_new_axis(target->view, 1, 1));
    samples->counts = as_dtype(call, COMPUTE(call, FORMULA(ne), column, of_integer(ignored)), ACL_BOOL);
    samples->classes = computed(call, where(call, samples->counts, column, of_integer(0)));
    View by_class = with_new_axis(weight->view, weight->view.rank, 1);
    samples->weights =
        computed(call, where(call, samples->counts,
                             weight->given ? rows_at(call, &by_class, samples->classes) : of_real(1), of_real(0)));
    return !call->status;
}

static Source log_softmax(Call *call, Source x) {
    Source logs = call->status ? NOTHING : new_tensor(call, x.tensor, ACL_FLOAT);
    if (logs.given)
        add_softmax(call, REAL_CHOICE(log_softmax_loop, logs.tensor->dtype), ACL_FLOAT, x.tensor, NULL, 1, logs.tensor);
    return logs;
}

static Source losses_of(RowLoop *rows, const CrossEntropyLossArguments *a, const Samples *samples, Source logs) {
    Call *call = rows->call;
    double smoothing = a->label_smoothing;
    Source own =
        times(call, elements_at(call, logs, elements_of(rows, samples->classes)), elements_of(rows, samples->weights));
    if (smoothing > 0)
        own = COMPUTE(call, FORMULA(blend), own, of_real(1 - smoothing),
                      row_sum(call, times(call, logs, of_operand(a->weight_optional))),
                      of_real(smoothing / (double)a->input->view.shape[1]));
    return where(call, elements_of(rows, samples->counts), negated(call, own), of_real(0));
}

bool plan_cross_entropy_loss(Call *call, const CrossEntropyLossArguments *a) {
    const View *x = &a->input->view;
    Samples samples;
    if (!check_samples(call, a->target, x, a->reduction_optional, a->label_smoothing, &samples) ||
        !check_shape(call, MISFIT, a->loss_out, SHAPE(samples.reduction == NO_REDUCTION ? x->shape[0] : 1),
                     "for this reduction") ||
        !leave_unused(call, a->zloss_out, x->dtype) || !leave_unused(call, a->lse_for_zloss_out, x->dtype) ||
        !add_samples(call, a->target, a->weight_optional, x->shape[1], a->ignore_index, &samples))
        return false;
    View losses = call_temporary(call, SHAPE(x->shape[0], 1), ACL_FLOAT);
    for (RowLoop rows = begin_rows(call, x, 1); next_rows(&rows);) {
        Source logs = log_softmax(call, rows_of(&rows, a->input));
        store(call, losses_of(&rows, a, &samples, logs), rows_of_view(&rows, losses));
        store(call, logs, rows_of(&rows, a->log_prob_out));
    }
    Source loss = samples.reduction == NO_REDUCTION ? of(&losses) : sum_of_all(call, of(&losses));
    return store(call, samples.reduction == MEAN ? divide(call, loss, sum_of_all(call, samples.weights)) : loss,
                 of_operand(a->loss_out));
}

static void subtract_one_at(Call *call, Source chances, Source classes) {
    if (call->status) return;
    View minus_one = constant_view(call, of_real(-1), chances.tensor->dtype);
    Indexing indexing = pick_elements(chances.tensor, 1, index_into(chances.tensor, 1, classes.tensor));
    add_indexing(call, &indexing, SCATTER_ADD, &minus_one);
}

bool plan_cross_entropy_loss_grad(Call *call, const CrossEntropyLossGradArguments *a) {
    const View *logs = &a->log_prob->view, *grad = &a->grad_loss->view;
    Samples samples;
    if (!check_samples(call, a->target, logs, a->reduction_optional, a->label_smoothing, &samples)) return false;
    REQUIRE(call, a->label_smoothing == 0, INVALID,
            "labelSmoothing is %g, but this library does not compute its gradient", a->label_smoothing);
    if (!(grad->rank <= 1 && view_count(grad) == 1) &&
        !check_shape(call, MISFIT, a->grad_loss, SHAPE(samples.reduction == NO_REDUCTION ? logs->shape[0] : 1),
                     "that of the loss"))
        return false;
    if (is_empty(a->out) ||
        !add_samples(call, a->target, a->weight_optional, logs->shape[1], a->ignore_index, &samples))
        return !call->status;
    Source shares = kept(call, with_new_axis(at_least_1d(grad), 1, 1));
    if (samples.reduction == MEAN) shares = divide(call, shares, sum_of_all(call, samples.weights));
    Source factors = computed(call, where(call, samples.counts, times(call, samples.weights, shares), of_real(0)));
    for (RowLoop rows = begin_rows(call, logs, 1); next_rows(&rows);) {
        Source chances = computed(call, COMPUTE(call, FORMULA(exp), rows_of(&rows, a->log_prob)));
        subtract_one_at(call, chances, elements_of(&rows, samples.classes));
        store(call, times(call, chances, elements_of(&rows, factors)), rows_of(&rows, a->out));
    }
    return !call->status;
}
