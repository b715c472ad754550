/* The operators that bring the experts' rows back to their tokens, and their gradients. */
#include "kernels/index/picked_rows.h"
#include "ops/experts/rules.h"
#include "ops/shared/indices.h"
#include "ops/shared/optional.h"

enum { SKIPS_PAIRS_WITHOUT_WEIGHT = ATLAS_A2, TAKES_FEWER_SCALES = ATLAS_A2, NEEDS_EVERY_ROW = ATLAS_A2 };

/* `places` is [tokens, experts], and each of the other two views has a row for each token. */
static bool add_picked_rows(Call *call, LineLoop *loop, PickedRows rows, const View *places, const View *input,
                            const View *out) {
    if (call->status) return false;
    if (view_count(places) == 0 || rows.table.shape[1] == 0) return add_fill(call, of_real(0), out);
    return add_lines(call,
                     (Lines){.loop = loop,
                             .settings = &rows,
                             .settings_size = sizeof rows,
                             .count = places->shape[0],
                             .scratch_values = rows.table.stride[1] == 1 && !call->exact ? 0 : rows.table.shape[1],
                             .inputs = {each_line(places, places->shape[1], ACL_INT64),
                                        each_line(input, input->shape[1], ACL_FLOAT)},
                             .outputs = {each_line(out, out->shape[1], ACL_FLOAT)}});
}

/* Without weights, each is 1. */
static bool add_weighted_rows(Call *call, PickedRows rows, Source places, Source weights, const View *out) {
    if (call->status) return false;
    View factors =
        weights.given ? *source_view(call, weights) : constant_view(call, of_real(1), call_dtype(call, ACL_FLOAT));
    view_broadcast(&factors, shape_of(places));
    return add_picked_rows(call, REAL_CHOICE(weighted_rows_loop, rows.table.dtype), rows, source_view(call, places),
                           &factors, out);
}

/* Gives the places as [tokens, experts]. One past the last row is a pair that was dropped. */
static bool check_places(Call *call, const Operand *indices, bool is_padded, int64_t each, View *places) {
    int64_t pairs = view_count(&indices->view);
    if (!check_rank(call, MISFIT, indices, 1, 1) || !check_pairs(call, is_padded, pairs, each)) return false;
    REQUIRE(call, each > 0 && pairs % each == 0, MISFIT,
            "%s has %" PRId64 " elements, which are not %" PRId64 " for each token", indices->name, pairs, each);
    *places = reshaped_input(call, &indices->view, SHAPE(pairs / each, each));
    return add_index_check_from(call, &indices->view, 0, (int64_t)INT32_MAX + 1,
                                "a row, or past the last one for a pair that was dropped");
}

static bool add_unpermuted(Call *call, const Operand *permuted, const View *places, const Operand *weights,
                           const Operand *out) {
    PickedRows rows = {permuted->view, has_quirk(call, SKIPS_PAIRS_WITHOUT_WEIGHT)};
    return check_shape(call, MISFIT, out, SHAPE(places->shape[0], rows.table.shape[1]), "a row for each token") &&
           add_weighted_rows(call, rows, of(places), of_operand(weights), &out->view);
}

static int64_t experts_per_token(const Operand *weights) {
    return weights->given ? weights->view.shape[1] : 1;
}

static bool check_weights(Call *call, const Operand *weights, const View *places) {
    return !weights->given || check_shape(call, MISFIT, weights, places, "with an element for each pair");
}

bool plan_moe_token_unpermute(Call *call, const MoeTokenUnpermuteArguments *a) {
    View places;
    return check_places(call, a->sorted_indices, a->padded_mode, experts_per_token(a->probs_optional), &places) &&
           check_weights(call, a->probs_optional, &places) &&
           add_unpermuted(call, a->permuted_tokens, &places, a->probs_optional, a->out);
}

bool plan_moe_token_permute_grad(Call *call, const MoeTokenPermuteGradArguments *a) {
    View places;
    return check_range_as(call, MISFIT, "numTopk", a->num_topk, 1, INT32_MAX) &&
           check_places(call, a->sorted_indices, a->padded_mode, a->num_topk, &places) &&
           add_unpermuted(call, a->permuted_output_grad, &places, LEFT_OUT, a->out);
}

/* Without the rows themselves, their gradient may have any number of them. */
static bool check_row_gradients(Call *call, const MoeTokenUnpermuteGradArguments *a) {
    const Operand *out = a->permuted_tokens_grad_out, *model = a->permute_tokens->given ? a->permute_tokens : out;
    if (!check_rank(call, MISFIT, model, 2, 2)) return false;
    const View *shape = SHAPE(model->inferred ? a->sorted_indices->view.shape[0] : model->view.shape[0],
                              a->unpermuted_tokens_grad->view.shape[1]);
    return check_shape(call, MISFIT, model, shape, "with rows as long as the tokens'") &&
           check_shape(call, MISFIT, out, shape, "that of permuteTokens");
}

/* Each row finds its pair, so that threads never meet in one. A row that no pair has gets zeros. */
static bool add_row_gradients(Call *call, const MoeTokenUnpermuteGradArguments *a, int64_t each) {
    const View *out = &a->permuted_tokens_grad_out->view;
    if (view_count(out) == 0 || is_empty(a->sorted_indices)) return add_fill(call, of_real(0), out);
    View pairs = call_temporary(call, SHAPE(out->shape[0]), ACL_INT64),
         all = counting_to(call, a->sorted_indices->view.shape[0], ACL_INT64);
    add_fill(call, of_integer(-1), &pairs);
    add_slices_at(call, &pairs, 0, &a->sorted_indices->view, SCATTER_REPLACE, &all);
    Source weights = NOTHING, column = kept(call, with_new_axis(pairs, 1, 1));
    if (a->probs_optional->given) {
        View by_pair = with_new_axis(flattened(call, &a->probs_optional->view), 1, 1);
        weights = rows_at(call, &by_pair, column);
    }
    return add_weighted_rows(call, (PickedRows){.table = a->unpermuted_tokens_grad->view},
                             COMPUTE(call, FORMULA(floor_div), column, of_integer(each)), weights, out);
}

static bool add_weight_gradients(Call *call, const MoeTokenUnpermuteGradArguments *a, const View *places) {
    PickedRows rows = {.table = a->permute_tokens->view};
    return check_same_dtype(call, a->probs_grad_out, a->probs_optional) &&
           check_same_shape(call, MISFIT, a->probs_grad_out, a->probs_optional) &&
           add_picked_rows(call, REAL_CHOICE(row_products_loop, rows.table.dtype), rows, places,
                           &a->unpermuted_tokens_grad->view, &a->probs_grad_out->view);
}

bool plan_moe_token_unpermute_grad(Call *call, const MoeTokenUnpermuteGradArguments *a) {
    int64_t each = experts_per_token(a->probs_optional);
    View places;
    if (!check_places(call, a->sorted_indices, a->padded_mode, each, &places) ||
        !check_shape(call, MISFIT, a->sorted_indices, SHAPE(a->unpermuted_tokens_grad->view.shape[0] * each),
                     "for the pairs") ||
        !check_row_gradients(call, a))
        return false;
    if (!a->probs_optional->given) call_leave_alone(a->permute_tokens);
    return add_row_gradients(call, a, each) && (!a->probs_optional->given || add_weight_gradients(call, a, &places));
}

typedef MoeFinalizeRoutingV2Arguments Finalising;

/* The bits of dropPadMode. */
enum { HAS_CAPACITIES = 1, LISTS_BY_TOKEN = 2 };

static bool check_final_places(Call *call, const Finalising *a, View *table, View *places) {
    const View *rows = &a->expanded_x->view;
    int rank = a->drop_pad_mode & HAS_CAPACITIES ? 3 : 2;
    if (!check_range_as(call, MISFIT, "dropPadMode", a->drop_pad_mode, 0, HAS_CAPACITIES | LISTS_BY_TOKEN) ||
        !check_rank(call, MISFIT, a->expanded_x, rank, rank) || !check_rank(call, MISFIT, a->expanded_row_idx, 1, 1))
        return false;
    int64_t pairs = a->expanded_row_idx->view.shape[0], each = experts_per_token(a->scales_optional);
    int64_t tokens = a->scales_optional->given ? a->scales_optional->view.shape[0] : pairs;
    if (!check_shape(call, MISFIT, a->expanded_row_idx, SHAPE(tokens * each), "for the elements of scalesOptional"))
        return false;
    REQUIRE_ON_CHIP(call, rank == 3 || rows->shape[0] == pairs || !has_quirk(call, NEEDS_EVERY_ROW), MISFIT,
                    "expandedX has shape %s; it must have a row for each of the %" PRId64 " pairs",
                    shape_text(rows).text, pairs);
    *table = reshaped_input(
        call, rows,
        SHAPE(rank == 3 ? capped_product(rows->shape[0], rows->shape[1]) : rows->shape[0], rows->shape[rank - 1]));
    bool by_token = a->drop_pad_mode & LISTS_BY_TOKEN;
    *places = reshaped_input(call, &a->expanded_row_idx->view, by_token ? SHAPE(tokens, each) : SHAPE(each, tokens));
    if (!by_token) *places = transposed(*places);
    return add_index_check_from(call, &a->expanded_row_idx->view, -1, table->shape[0],
                                "a row of expandedX, or -1 for none");
}

static bool check_final_addends(Call *call, const Finalising *a, const View *places, int64_t width) {
    const Operand *bias = a->bias_optional, *experts = a->expert_idx_optional, *scales = a->scales_optional;
    aclDataType dtype = dtype_of(a->expanded_x);
    if (scales->given && has_quirk(call, TAKES_FEWER_SCALES) &&
        !check_dtype_among(call, scales, BIT(dtype) | (dtype == ACL_BF16 ? BIT(ACL_FLOAT) : 0)))
        return false;
    REQUIRE(call, a->x1_optional->given || !a->x2_optional->given, MISFIT,
            "x2Optional is given, so x1Optional must be too");
    for (const Operand *const *tensor = TENSORS(a->x1_optional, a->x2_optional, a->out); *tensor; tensor++)
        if ((*tensor)->given &&
            !check_shape(call, MISFIT, *tensor, SHAPE(places->shape[0], width), "a row for each token"))
            return false;
    if (!bias->given) return call_leave_alone(experts), true;
    REQUIRE(call, experts->given, MISFIT, "biasOptional is given, so expertIdxOptional must be too");
    return check_shape(call, MISFIT, bias, SHAPE(max64(bias->view.shape[0], places->shape[1]), width),
                       "with at least the experts of one token") &&
           check_weights(call, experts, places) &&
           add_index_check_from(call, &experts->view, 0, bias->view.shape[0], "a row of biasOptional");
}

static Source weighted_rows(Call *call, const View *table, Source places, Source weights) {
    if (call->status) return NOTHING;
    View sums = call_temporary(call, SHAPE(places.tensor->shape[0], table->shape[1]), ACL_FLOAT);
    add_weighted_rows(call, (PickedRows){.table = *table}, places, weights, &sums);
    return kept(call, sums);
}

bool plan_moe_finalize_routing_v2(Call *call, const Finalising *a) {
    View table, places;
    if (!check_final_places(call, a, &table, &places) || !check_final_addends(call, a, &places, table.shape[1]))
        return false;
    if (is_empty(a->out)) return true;
    for (RowLoop rows = begin_rows(call, &a->out->view, 1); next_rows(&rows);) {
        Source scales = rows_of(&rows, a->scales_optional), out = rows_of(&rows, a->out);
        Source sum = weighted_rows(call, &table, rows_of_view(&rows, places), scales);
        if (a->bias_optional->given)
            sum = plus(call, sum,
                       weighted_rows(call, &a->bias_optional->view, rows_of(&rows, a->expert_idx_optional), scales));
        store(call, plus(call, sum, plus(call, rows_of(&rows, a->x1_optional), rows_of(&rows, a->x2_optional))), out);
    }
    return !call->status;
}
