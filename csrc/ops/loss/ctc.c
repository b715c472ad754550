/* aclnnCtcLoss and its gradient. */
#include "kernels/loss/ctc.h"

#include "ops/loss.generated.h"
#include "ops/shared/indices.h"

enum { PADS_STATES = BEFORE_ASCEND950 }; /* to a multiple of 8 */

typedef struct {
    const Operand *chances, *targets;
    const Ints *input_lengths, *target_lengths;
    Ctc ctc;
    View batch;            /* [N], or no axes for a lone sample */
    int64_t count, labels; /* of the samples, and of the labels that they use */
} Alignment;

/* Padded targets have a row for each sample. Any others lie one after the other. */
static bool check_samples(Call *call, Alignment *a) {
    const View *targets = &a->targets->view;
    bool is_padded = targets->rank == 2;
    int64_t room = targets->shape[targets->rank - 1];
    CtcSample *samples = arena_allocate(call->planner.arena, (size_t)(a->count + 1) * sizeof *samples);
    if (!samples) return refuse_for_lack_of_memory(call);
    a->ctc.samples = samples;
    for (int64_t i = 0; i < a->count; i++) {
        int64_t steps = a->input_lengths->at[i], labels = a->target_lengths->at[i];
        REQUIRE(call, steps >= 0 && steps <= a->ctc.steps, INVALID,
                "inputLengths[%" PRId64 "] is %" PRId64 "; it must be from 0 to the steps of logProbs, %" PRId64, i,
                steps, a->ctc.steps);
        REQUIRE(call, labels >= 0 && labels <= min64(room - (is_padded ? 0 : a->labels), INT32_MAX), INVALID,
                "%s[%" PRId64 "] is %" PRId64 ", for which targets, of shape %s, has no room", a->target_lengths->name,
                i, labels, shape_text(targets).text);
        samples[i] = (CtcSample){steps, labels, is_padded ? i * room : a->labels};
        a->labels += labels;
        a->ctc.states = max64(a->ctc.states, 2 * labels + 1);
    }
    return true;
}

static bool check_alignment(Call *call, Alignment *a) {
    const EnumSet label_dtypes = BIT(ACL_INT32) | BIT(ACL_INT64) | BIT(ACL_BOOL) | BIT(ACL_FLOAT) | BIT(ACL_FLOAT16);
    const View *chances = &a->chances->view;
    if (!check_dtype(call, a->chances) || !check_rank(call, INVALID, a->chances, 2, 3) ||
        !check_dtype_among(call, a->targets, label_dtypes) || !check_rank(call, INVALID, a->targets, 1, 2))
        return false;
    a->batch = view_axes(chances, 1, chances->rank - 1);
    a->count = view_count(&a->batch);
    a->ctc.steps = chances->shape[0];
    a->ctc.classes = chances->shape[chances->rank - 1];
    a->ctc.states = 1;
    return check_range(call, "the number of steps in logProbs", a->ctc.steps, 1, INT64_MAX) &&
           check_range(call, "blank", a->ctc.blank, 0, a->ctc.classes - 1) &&
           check_length(call, a->input_lengths, a->count) && check_length(call, a->target_lengths, a->count) &&
           (a->targets->view.rank == 1 ||
            check_shape(call, INVALID, a->targets, SHAPE(a->count, a->targets->view.shape[1]),
                        "with a row for each sample")) &&
           check_samples(call, a);
}

/* A dense INT64 copy of the targets that are in use, which the launch checks. The others may hold anything. */
static Source checked_labels(Call *call, const Alignment *a) {
    const View *targets = &a->targets->view;
    if (is_empty(a->targets)) return new_tensor(call, SHAPE(1), ACL_INT64);
    View places = counting_to(call, targets->shape[targets->rank - 1], ACL_INT64);
    View lengths = {
        .data = (char *)a->target_lengths->at, .dtype = ACL_INT64, .rank = 2, .shape = {a->count, 1}, .stride = {1}};
    Source is_used = COMPUTE(call, FORMULA(lt), of(&places), targets->rank == 2 ? of(&lengths) : of_integer(a->labels));
    Source labels =
        computed(call, apply(call, EXPRESSION(FORMULA(where), ACL_INT64, is_used, of(targets), of_integer(0))));
    if (!call->status)
        add_partial_index_check(call, &(Index){.view = *targets, .bound = a->ctc.classes}, labels.tensor,
                                "a class of logProbs");
    return labels;
}

/* [T, N, C] as a line for each sample. */
static View by_sample(View steps) {
    view_move_axis(&steps, 0, steps.rank - 2);
    return steps;
}

static bool add_alignment(Call *call, const Alignment *a, Lines lines) {
    View chances = by_sample(a->chances->view);
    Source labels = checked_labels(call, a);
    if (call->status) return false;
    lines.settings = &a->ctc;
    lines.settings_size = sizeof a->ctc;
    lines.count = a->count;
    lines.scratch_values = ctc_scratch_values(&a->ctc);
    lines.inputs[0] = each_line(&chances, a->ctc.steps * a->ctc.classes, ACL_DOUBLE);
    lines.inputs[1] = shared_line(labels.tensor, view_count(labels.tensor), ACL_INT64);
    return add_lines(call, lines);
}

static bool check_per_sample(Call *call, const Operand *tensor, const Alignment *a) {
    return check_same_dtype(call, tensor, a->chances) &&
           check_count(call, tensor, &a->batch, "the samples of logProbs");
}

/* It has room for at least the states of the longest target. A lone sample's may lack its first axis. */
static bool check_alpha(Call *call, const Operand *alpha, Alignment *a) {
    const View *found = &alpha->view;
    int64_t states = has_quirk(call, PADS_STATES) ? round_up(a->ctc.states, 8) : a->ctc.states;
    if (!alpha->inferred && found->rank > 0) states = max64(a->ctc.states, found->shape[found->rank - 1]);
    const View *shape =
        found->rank == 2 && a->batch.rank == 0 ? SHAPE(a->ctc.steps, states) : SHAPE(a->count, a->ctc.steps, states);
    a->ctc.states = states;
    return check_same_dtype(call, alpha, a->chances) &&
           check_shape(call, INVALID, alpha, shape, "[N, T, 2 S + 1] for the longest target S");
}

bool plan_ctc_loss(Call *call, const CtcLossArguments *a) {
    Alignment own = {.chances = a->log_probs,
                     .targets = a->targets,
                     .input_lengths = &a->input_lengths,
                     .target_lengths = &a->targetlengths,
                     .ctc.blank = a->blank};
    if (!check_alignment(call, &own) || !check_per_sample(call, a->neg_log_likelihood_out, &own) ||
        !check_alpha(call, a->log_alpha_out, &own))
        return false;
    return own.count == 0 ||
           add_alignment(
               call, &own,
               (Lines){.loop = ctc_loop,
                       .outputs = {each_line(&a->neg_log_likelihood_out->view, 1, ACL_DOUBLE),
                                   each_line(&a->log_alpha_out->view, own.ctc.steps * own.ctc.states, ACL_DOUBLE)}});
}

bool plan_ctc_loss_backward(Call *call, const CtcLossBackwardArguments *a) {
    Alignment own = {.chances = a->log_probs,
                     .targets = a->targets,
                     .input_lengths = &a->input_lengths,
                     .target_lengths = &a->target_lengths,
                     .ctc = {.blank = a->blank, .zeroes_infinity = a->zero_infinity}};
    if (!check_alignment(call, &own) || !check_per_sample(call, a->grad_out, &own) ||
        !check_per_sample(call, a->neg_log_likelihood, &own) || !check_alpha(call, a->log_alpha, &own) ||
        !check_like(call, a->out, a->log_probs))
        return false;
    View out = by_sample(a->out->view);
    return own.count == 0 ||
           add_alignment(
               call, &own,
               (Lines){.loop = ctc_gradient_loop,
                       .inputs = {[2] = each_line(&a->neg_log_likelihood->view, 1, ACL_DOUBLE),
                                  [3] = each_line(&a->log_alpha->view, own.ctc.steps * own.ctc.states, ACL_DOUBLE),
                                  [4] = each_line(&a->grad_out->view, 1, ACL_DOUBLE)},
                       .outputs = {each_line(&out, own.ctc.steps * own.ctc.classes, ACL_DOUBLE)}});
}
