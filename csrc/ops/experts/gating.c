/* The gates, which choose each token's experts. */
#include "kernels/sort/experts.h"
#include "ops/experts/rules.h"
#include "ops/shared/indices.h"
#include "ops/shared/norms.h"
#include "ops/shared/optional.h"

/* The last axis of the scores has the experts, and that of the result the chosen ones. */
static Source chosen_experts(Call *call, Source scores, Gate gate) {
    if (call->status) return NOTHING;
    const View *values = source_view(call, scores);
    View shape = *values;
    int64_t experts = shape.shape[shape.rank - 1];
    shape.shape[shape.rank - 1] = gate.chosen;
    Source chosen = new_tensor(call, &shape, ACL_INT64);
    add_lines(call, (Lines){.loop = REAL_CHOICE(gate_loop, values->dtype),
                            .settings = &gate,
                            .settings_size = sizeof gate,
                            .count = view_count(values) / experts,
                            .scratch_values = gate_scratch_values(&gate, experts),
                            .inputs = {each_line(values, experts, ACL_FLOAT)},
                            .outputs = {each_line(chosen.tensor, gate.chosen, ACL_INT64)}});
    return chosen;
}

static bool check_choices(Call *call, const Operand *x, int64_t k, const Operand *const *outputs) {
    View shape = x->view;
    shape.shape[shape.rank - 1] = k;
    for (; *outputs; outputs++)
        if (!check_shape(call, MISFIT, *outputs, &shape, "that of x with k on its last axis")) return false;
    return true;
}

bool plan_moe_gating_top_k_softmax(Call *call, const MoeGatingTopKSoftmaxArguments *a) {
    enum { LARGEST_K = 1024 };
    const View *x = &a->x->view;
    int64_t experts = x->shape[x->rank - 1];
    if (!check_not_empty(call, MISFIT, a->x) ||
        !check_range_as(call, MISFIT, "the last extent of x", experts, 1, INT32_MAX / 2) ||
        !check_range_as(call, MISFIT, "k", a->k, 1, min64(experts, LARGEST_K)) ||
        !check_choices(call, a->x, a->k, TENSORS(a->y_out, a->expert_idx_out, a->row_idx_out)) ||
        !check_pair_count(call, a->row_idx_out))
        return false;
    for (RowLoop rows = begin_rows(call, x, 1); next_rows(&rows);) {
        Source chances = softmax(call, rows_of(&rows, a->x));
        Source chosen = chosen_experts(call, chances, (Gate){.runs = 1, .kept_runs = 1, .chosen = a->k});
        store(call, elements_at(call, chances, chosen), rows_of(&rows, a->y_out));
        if (a->finished_optional->given)
            chosen = where(call, rows_of_view(&rows, with_new_axis(a->finished_optional->view, x->rank - 1, 1)),
                           of_integer(experts), chosen);
        store(call, chosen, rows_of(&rows, a->expert_idx_out));
    }
    View by_choice = a->row_idx_out->view;
    view_move_axis(&by_choice, x->rank - 1, 0);
    int64_t pairs = view_count(&by_choice);
    return add_ramp(call, &(Ramp){.dtype = ACL_INT64, .step.i64 = 1, .count = pairs, .turn = pairs}, &by_choice);
}

enum { SOFTMAX, SIGMOID, ROOT_OF_SOFTPLUS };

static bool check_gate(Call *call, const MoeGatingTopKArguments *a) {
    enum { RUN_UNIT = 32, MOST_EXPERTS = 2048 };
    int64_t experts = a->x->view.shape[1];
    if (!check_mode_is_computed(call, a->norm_type != ROOT_OF_SOFTPLUS, "normType", a->norm_type,
                                "the root of softplus") ||
        !check_range_as(call, MISFIT, "normType", a->norm_type, SOFTMAX, SIGMOID) ||
        !check_range_as(call, MISFIT, "groupSelectMode", a->group_select_mode, 0, 1) ||
        !check_range_as(call, MISFIT, "renorm", a->renorm, 0, 1) ||
        !check_range_as(call, MISFIT, "groupCount", a->group_count, 1, experts))
        return false;
    int64_t run = experts / a->group_count;
    REQUIRE(call, experts % a->group_count == 0 && run > a->group_select_mode, MISFIT,
            "groupCount is %" PRId64 "; it must divide the %" PRId64
            " experts of x, into groups of at least 2 in groupSelectMode 1",
            a->group_count, experts);
    REQUIRE(call, run <= MOST_EXPERTS && round_up(run, RUN_UNIT) <= MOST_EXPERTS / a->group_count, MISFIT,
            "x has %" PRId64 " groups of %" PRId64
            " experts; with each rounded up to a multiple of %d, the limit is %d in all",
            a->group_count, run, RUN_UNIT, MOST_EXPERTS);
    return check_range_as(call, MISFIT, "kGroup", a->k_group, 1, a->group_count) &&
           check_range_as(call, MISFIT, "k", a->k, 1, a->k_group * run);
}

bool plan_moe_gating_top_k(Call *call, const MoeGatingTopKArguments *a) {
    if (!check_gate(call, a) || !check_choices(call, a->x, a->k, TENSORS(a->y_out, a->expert_idx_out))) return false;
    if (is_empty(a->x)) return true;
    Gate gate = {.runs = a->group_count, .kept_runs = a->k_group, .chosen = a->k, .sums_two = a->group_select_mode};
    Source bias = as_float(call, a->bias_optional);
    for (RowLoop rows = begin_rows(call, &a->x->view, 1); next_rows(&rows);) {
        Source x = rows_of(&rows, a->x),
               scores = a->norm_type == SOFTMAX ? softmax(call, x) : COMPUTE(call, FORMULA(sigmoid), x);
        Source chosen = chosen_experts(call, plus(call, scores, bias), gate),
               weights = elements_at(call, scores, chosen);
        if (a->norm_type == SIGMOID || a->renorm)
            weights = divide(call, weights, plus(call, row_sum(call, weights), of_real(a->eps)));
        store(call, times(call, weights, of_real(a->routed_scaling_factor)), rows_of(&rows, a->y_out));
        store(call, chosen, rows_of(&rows, a->expert_idx_out));
        store(call, scores, rows_of(&rows, a->out_out));
    }
    return !call->status;
}
