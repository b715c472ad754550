/* The operators that sort tokens by their experts. The sort is stable, and a pair's place is its rank in that order. */
#include "kernels/sort/experts.h"
#include "ops/experts/rules.h"
#include "ops/shared/groups.h"
#include "ops/shared/indices.h"
#include "ops/shared/optional.h"
#include "ops/shared/quantise.h"
#include "ops/shared/sorting.h"

/* places[order[i]] = i, for INT32 places. */
static bool add_inverse(Call *call, Source order, const View *places) {
    View ranks = counting_to(call, view_count(places), ACL_INT32);
    return !call->status && add_slices_at(call, places, 0, source_view(call, order), SCATTER_REPLACE, &ranks);
}

/* Fills `out` with the first rows that the vector picks. */
static bool add_first_rows(Call *call, const View *table, Source rows, const View *out) {
    if (call->status || view_count(out) == 0) return !call->status;
    View first = sliced(*source_view(call, rows), 0, 0, out->shape[0]);
    return add_slices_at(call, table, 0, &first, GATHER, out);
}

static Source quotient(Call *call, Source integers, int64_t divisor) {
    return COMPUTE(call, FORMULA(floor_div), integers, of_integer(divisor));
}

bool plan_moe_token_permute(Call *call, const MoeTokenPermuteArguments *a) {
    const View *tokens = &a->tokens->view, *indices = &a->indices->view;
    if (!check_rank(call, MISFIT, a->indices, 1, 2)) return false;
    int64_t each = indices->rank == 2 ? indices->shape[1] : 1, pairs = view_count(indices), wanted = a->num_out_tokens;
    int64_t rows = clamp64(wanted > 0 ? wanted : pairs + wanted, 0, pairs);
    REQUIRE(call, indices->shape[0] == tokens->shape[0], MISFIT,
            "indices has shape %s; it must have a row for each of tokens, %s", shape_text(indices).text,
            shape_text(tokens).text);
    if (!check_pairs(call, a->padded_mode, pairs, each) ||
        !check_shape(call, MISFIT, a->permute_tokens_out, SHAPE(rows, tokens->shape[1]),
                     "a row for each pair that numOutTokens keeps") ||
        !check_shape(call, MISFIT, a->sorted_indices_out, SHAPE(pairs), "for the elements of indices"))
        return false;
    if (pairs == 0) return true;
    Source order = sorted(call, kept(call, flattened(call, indices)), false, pairs).indices;
    return add_inverse(call, order, &a->sorted_indices_out->view) &&
           add_first_rows(call, tokens, quotient(call, order, each), &a->permute_tokens_out->view);
}

bool plan_moe_init_routing(Call *call, const MoeInitRoutingArguments *a) {
    const View *x = &a->x->view, *places = &a->expanded_row_idx_out->view;
    int64_t pairs = view_count(&a->row_idx->view);
    if (!check_range_as(call, MISFIT, "activeNum", a->active_num, 0, INT64_MAX) ||
        !check_pair_count(call, a->row_idx) ||
        !check_shape(call, MISFIT, a->expanded_x_out,
                     SHAPE(min64(x->shape[0], a->active_num) * a->row_idx->view.shape[1], x->shape[1]),
                     "a row for each expert of min(T, activeNum) tokens") ||
        !check_shape(call, MISFIT, a->expanded_row_idx_out, SHAPE(pairs), "for the elements of rowIdx") ||
        !check_shape(call, MISFIT, a->expanded_expert_idx_out, SHAPE(pairs), "for the elements of rowIdx") ||
        !add_index_check_from(call, &a->row_idx->view, 0, pairs, "a place among the pairs"))
        return false;
    if (pairs == 0) return true;
    Sorted experts = sorted(call, kept(call, flattened(call, &a->expert_idx->view)), false, pairs);
    Source rows = elements_at(call, kept(call, flattened(call, &a->row_idx->view)), experts.indices);
    return store(call, experts.values, of_operand(a->expanded_expert_idx_out)) &&
           clear_if_inferred(call, a->expanded_row_idx_out) && add_inverse(call, rows, places) &&
           add_first_rows(call, x, COMPUTE(call, FORMULA(remainder), rows, of_integer(x->shape[0])),
                          &a->expanded_x_out->view);
}

bool plan_moe_compute_expert_tokens(Call *call, const MoeComputeExpertTokensArguments *a) {
    enum { MOST_EXPERTS = 2048 };
    if (!check_range_as(call, MISFIT, "numExperts", a->num_experts, 1, MOST_EXPERTS) ||
        !check_shape(call, MISFIT, a->out, SHAPE(a->num_experts), "for numExperts"))
        return false;
    if (is_empty(a->sorted_experts)) return add_fill_if_given(call, 0, a->out);
    GroupList rising = {.list = a->sorted_experts->view,
                        .rows = INT32_MAX,
                        .name = a->sorted_experts->name,
                        .rule = "the experts must be sorted, and from 0 to",
                        .ends = call_temporary(call, &a->sorted_experts->view, ACL_INT64)};
    View experts = counting_to(call, a->num_experts, ACL_INT64);
    return !call->status && call_add_job(call, group_list_job(&call->planner, &rising)) &&
           store(call, count_up_to(call, &rising.ends, of(&experts)), of_operand(a->out));
}

typedef MoeInitRoutingV3Arguments Routing;

enum { ENDS, COUNTS, BUSY_EXPERTS };
enum { COPIES = -1, QUANTISES_ROWS = 1, LAST_QUANT_MODE = 13 };

static bool check_routing_modes(Call *call, const Routing *a, Range *active) {
    enum { MOST_EXPERTS = 10240 };
    const Ints *range = &a->active_expert_range_optional;
    bool is_other_mode = a->quant_mode > COPIES && a->quant_mode != QUANTISES_ROWS && a->quant_mode <= LAST_QUANT_MODE;
    if (!check_mode_is_computed(call, a->drop_pad_mode != 1, "dropPadMode", a->drop_pad_mode,
                                "experts of a fixed capacity") ||
        !check_mode_is_computed(call, !is_other_mode, "quantMode", a->quant_mode, "modes other than -1 and 1") ||
        !check_range_as(call, MISFIT, "dropPadMode", a->drop_pad_mode, 0, 1) ||
        !check_range_as(call, MISFIT, "quantMode", a->quant_mode, COPIES, QUANTISES_ROWS) ||
        !check_range_as(call, MISFIT, "rowIdxType", a->row_idx_type, 0, 1) ||
        !check_range_as(call, MISFIT, "expertTokensNumType", a->expert_tokens_num_type, ENDS, BUSY_EXPERTS) ||
        !check_range_as(call, MISFIT, "expertNum", a->expert_num, 1,
                        MOST_EXPERTS / (a->expert_tokens_num_type == BUSY_EXPERTS ? 2 : 1)))
        return false;
    REQUIRE(call,
            range->length == 0 || (range->length == 2 && range->at[0] >= 0 && range->at[0] < range->at[1] &&
                                   range->at[1] <= a->expert_num),
            MISFIT, "%s is %s; it must be empty, or a start and a later end from 0 to expertNum, %" PRId64, range->name,
            ints_text(range).text, a->expert_num);
    *active = range->length ? (Range){range->at[0], range->at[1] - range->at[0]} : (Range){0, a->expert_num};
    return true;
}

static bool check_routed_scales(Call *call, const Routing *a, Range active, int64_t rows) {
    const Operand *scale = a->scale_optional;
    const int64_t *x = a->x->view.shape;
    call_leave_alone(a->offset_optional);
    if (a->quant_mode == COPIES && !has_elements(scale))
        return check_same_dtype(call, a->expanded_x_out, a->x) && leave_unused(call, a->expanded_scale_out, ACL_FLOAT);
    if (!check_shape(call, MISFIT, a->expanded_scale_out, SHAPE(rows), "for the rows of expandedXOut")) return false;
    if (a->quant_mode == COPIES)
        return check_same_dtype(call, a->expanded_x_out, a->x) &&
               check_shape(call, MISFIT, scale, SHAPE(x[0]), "for the tokens");
    return check_dtype_among(call, a->x, FLOAT_DTYPES) && check_exact_dtype(call, a->expanded_x_out, ACL_INT8) &&
           (!has_elements(scale) ||
            (check_rank(call, MISFIT, scale, 2, 2) &&
             check_shape(call, MISFIT, scale, SHAPE(scale->view.shape[0] == 1 ? 1 : active.count, x[1]),
                         "a row for each active expert, or one for all")));
}

static bool check_routed(Call *call, const Routing *a, Range active) {
    const Operand *counts = a->expert_tokens_count_or_cumsum_out;
    int64_t pairs = view_count(&a->expert_idx->view), rows = a->active_num > 0 ? min64(a->active_num, pairs) : pairs;
    return check_pair_count(call, a->expert_idx) && check_routed_scales(call, a, active, rows) &&
           check_shape(call, MISFIT, a->expanded_x_out, SHAPE(rows, a->x->view.shape[1]),
                       "a row for each pair, up to activeNum") &&
           check_shape(call, MISFIT, a->expanded_row_idx_out, SHAPE(pairs), "for the elements of expertIdx") &&
           (!counts->given || (a->expert_tokens_num_type == BUSY_EXPERTS
                                   ? check_shape(call, MISFIT, counts, SHAPE(a->expert_num, 2),
                                                 "an expert and a count for each of expertNum")
                                   : check_shape(call, MISFIT, counts, SHAPE(active.count), "for the active experts")));
}

static bool add_counts(Call *call, const Routing *a, Range active, const View *ends) {
    const Operand *out = a->expert_tokens_count_or_cumsum_out;
    if (!out->given) return !call->status;
    BusyExperts busy = {active, a->expert_num};
    if (a->expert_tokens_num_type == BUSY_EXPERTS)
        return add_lines(call, (Lines){.loop = busy_experts_loop,
                                       .settings = &busy,
                                       .settings_size = sizeof busy,
                                       .count = 1,
                                       .inputs = {each_line(ends, active.count, ACL_INT64)},
                                       .outputs = {each_line(&out->view, 2 * busy.rows, ACL_INT64)}});
    if (!add_copy(call, ends, &out->view) || a->expert_tokens_num_type == ENDS) return !call->status;
    View later = sliced(*ends, 0, 1, active.count - 1), earlier = sliced(*ends, 0, 0, active.count - 1);
    return store(call, minus(call, of(&later), of(&earlier)), kept(call, sliced(out->view, 0, 1, active.count - 1)));
}

/* The token of each row of expandedXOut, as a column, and how many of the rows belong to an active expert. */
typedef struct {
    View tokens, count;
} LiveRows;

static bool add_copied_rows(Call *call, const LiveRows *live, View table, View out) {
    for (RowLoop rows = begin_live_rows(call, &out, &live->count); next_rows(&rows);) {
        Source column = rows_of_view(&rows, live->tokens), copies = rows_of_view(&rows, out);
        if (call->status) continue;
        View tokens = *column.tensor;
        view_drop_axis(&tokens, 1);
        add_slices_at(call, &table, 0, &tokens, GATHER, copies.tensor);
    }
    return !call->status;
}

static bool add_quantised_rows(Call *call, const Routing *a, const LiveRows *live, const View *ends) {
    const View *scales = &a->scale_optional->view;
    for (RowLoop rows = begin_live_rows(call, &a->expanded_x_out->view, &live->count); next_rows(&rows);) {
        Source x = rows_at(call, &a->x->view, rows_of_view(&rows, live->tokens));
        if (has_elements(a->scale_optional))
            x = times(call, x,
                      scales->shape[0] == 1 ? of(scales)
                                            : rows_at(call, scales, count_up_to(call, ends, row_numbers(&rows))));
        store_with_own_scales(call, x, 8, rows_of(&rows, a->expanded_x_out), rows_of(&rows, a->expanded_scale_out));
    }
    return !call->status;
}

static bool add_routed_rows(Call *call, const Routing *a, const View *order, const View *ends) {
    const View *out = &a->expanded_x_out->view;
    if (view_count(out) == 0) return !call->status;
    View used = rows_in_groups(ends), kept_pairs = with_new_axis(sliced(*order, 0, 0, out->shape[0]), 1, 1);
    Source tokens = computed(call, quotient(call, of(&kept_pairs), a->expert_idx->view.shape[1]));
    Source count = computed(call, COMPUTE(call, FORMULA(minimum), of(&used), of_integer(out->shape[0])));
    if (call->status) return false;
    LiveRows live = {*tokens.tensor, *count.tensor};
    if (a->quant_mode == QUANTISES_ROWS) return add_quantised_rows(call, a, &live, ends);
    return add_copied_rows(call, &live, a->x->view, *out) &&
           (!has_elements(a->scale_optional) ||
            add_copied_rows(call, &live, with_new_axis(a->scale_optional->view, 1, 1),
                            with_new_axis(a->expanded_scale_out->view, 1, 1)));
}

bool plan_moe_init_routing_v3(Call *call, const Routing *a) {
    Range active;
    if (!check_routing_modes(call, a, &active) || !check_routed(call, a, active)) return false;
    int64_t pairs = view_count(&a->expert_idx->view);
    if (pairs == 0) return add_fill_if_given(call, 0, a->expert_tokens_count_or_cumsum_out);
    View order = call_temporary(call, SHAPE(pairs), ACL_INT64),
         ends = call_temporary(call, SHAPE(active.count), ACL_INT64);
    const View *indices = &a->expanded_row_idx_out->view;
    add_lines(call, (Lines){.loop = route_loop,
                            .settings = &active,
                            .settings_size = sizeof active,
                            .count = 1,
                            .inputs = {each_line(&a->expert_idx->view, pairs, ACL_INT64)},
                            .outputs = {each_line(&order, pairs, ACL_INT64),
                                        each_line(a->row_idx_type ? NULL : indices, pairs, ACL_INT64),
                                        each_line(&ends, active.count, ACL_INT64)}});
    if (a->row_idx_type) add_copy(call, &order, indices);
    return add_counts(call, a, active, &ends) && clear_if_inferred(call, a->expanded_x_out) &&
           clear_if_inferred(call, a->expanded_scale_out) && add_routed_rows(call, a, &order, &ends);
}
