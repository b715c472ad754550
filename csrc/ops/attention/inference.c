/* FusedInferAttentionScoreV2, on the forward pass of training. */
#include <string.h>

#include "kernels/attention/attention.h"
#include "ops/attention.generated.h"
#include "ops/attention/rules.h"
#include "ops/shared/steps.h"

typedef FusedInferAttentionScoreV2Arguments InferenceArguments;

enum { MISFIT = ACLNN_ERR_INNER_TILING_ERROR };

static bool check_left_out(Call *call, const char *mode, const Operand *const *tensors) {
    for (; *tensors; tensors++)
        REQUIRE(call, !has_elements(*tensors), INVALID, "%s is given, but this library does not compute %s",
                (*tensors)->name, mode);
    return true;
}

#define TENSORS(...) ((const Operand *const[]){__VA_ARGS__, NULL})

static bool check_is_computed(Call *call, const InferenceArguments *a) {
    REQUIRE(call, a->actual_shared_prefix_len_optional.length == 0, INVALID,
            "actualSharedPrefixLenOptional is given, but this library does not compute a shared prefix");
    return check_left_out(call, "quantised attention",
                          TENSORS(a->deq_scale1_optional, a->quant_scale1_optional, a->deq_scale2_optional,
                                  a->quant_scale2_optional, a->quant_offset2_optional)) &&
           check_left_out(call, "a quantised cache",
                          TENSORS(a->antiquant_scale_optional, a->antiquant_offset_optional,
                                  a->key_antiquant_scale_optional, a->key_antiquant_offset_optional,
                                  a->value_antiquant_scale_optional, a->value_antiquant_offset_optional)) &&
           check_left_out(call, "a paged cache", TENSORS(a->block_table_optional)) &&
           check_left_out(call, "left padding", TENSORS(a->query_padding_size_optional, a->kv_padding_size_optional)) &&
           check_left_out(call, "a shared prefix",
                          TENSORS(a->key_shared_prefix_optional, a->value_shared_prefix_optional));
}

static bool check_layouts(Call *call, const InferenceArguments *a, HeadLayout *inputs, HeadLayout *result) {
    static const struct {
        const char *name, *inputs, *result;
    } layouts[] = {
        {"BSH", "BSH", "BSH"}, {"BSND", "BSND", "BSND"}, {"BNSD", "BNSD", "BNSD"}, {"BNSD_BSND", "BNSD", "BSND"}};
    for (int i = 0; i < COUNT_OF(layouts); i++) {
        if (strcmp(a->input_layout, layouts[i].name) != 0) continue;
        *inputs = (HeadLayout){layouts[i].inputs, a->num_heads, MISFIT};
        *result = (HeadLayout){layouts[i].result, a->num_heads, MISFIT};
        int rank = (int)strlen(inputs->name);
        return check_rank(call, MISFIT, a->query, rank, rank);
    }
    return refuse(call, MISFIT, "inputLayout is \"%s\"; it must be \"BSH\", \"BSND\", \"BNSD\" or \"BNSD_BSND\"",
                  a->input_layout);
}

/* Fills in the views of the query and the results, for the whole batch. */
static bool check_query(Call *call, const InferenceArguments *a, HeadLayout layout, HeadLayout result,
                        Attention *attention) {
    enum { MOST_HEADS = 256, LAST_PRECISION = 3 };
    if (!check_range_as(call, MISFIT, "numHeads", a->num_heads, 1, MOST_HEADS) ||
        !check_range_as(call, MISFIT, "innerPrecise", a->inner_precise, 0, LAST_PRECISION) ||
        !check_heads(call, layout, a->query, a->num_heads, "numHeads", &attention->query))
        return false;
    View shape = a->query->view, per_query = shape_per_query(attention, 1);
    bool is_turned = strcmp(layout.name, result.name) != 0;
    if (is_turned) view_move_axis(&shape, HEAD, POSITION);
    REQUIRE(call, !is_turned || attention->query.shape[POSITION] != 1, MISFIT,
            "inputLayout is \"BNSD_BSND\", which needs more than one query, but query has shape %s",
            shape_text(&a->query->view).text);
    if (!check_same_dtype(call, a->attention_out, a->query) ||
        !check_shape(call, MISFIT, a->attention_out, &shape, "that of the query in the result's layout") ||
        !check_heads(call, result, a->attention_out, a->num_heads, "numHeads", &attention->out))
        return false;
    if (!a->softmax_lse->given) return true;
    if (!check_exact_dtype(call, a->softmax_lse, ACL_FLOAT) ||
        !check_shape(call, MISFIT, a->softmax_lse, &per_query, "[batch, heads, queries, 1] in every layout"))
        return false;
    attention->log_sums = a->softmax_lse->view;
    return true;
}

static bool check_limits(Call *call, const InferenceArguments *a, const int64_t *query) {
    enum { LARGEST_BATCH = 65536, LONGEST_LIST = 256, LARGEST_HEAD = 512, HEAD_UNIT = 16 };
    REQUIRE(call, query[BATCH] <= LARGEST_BATCH && query[FEATURE] <= LARGEST_HEAD, MISFIT,
            "query has shape %s; the limits are %d for the batch, and %d for the size of a head",
            shape_text(&a->query->view).text, LARGEST_BATCH, LARGEST_HEAD);
    REQUIRE(call, query[POSITION] == 1 || query[FEATURE] % HEAD_UNIT == 0, MISFIT,
            "query has heads of size %" PRId64 "; with several queries that must be a multiple of %d", query[FEATURE],
            HEAD_UNIT);
    int64_t length = a->key.length;
    REQUIRE(call, a->value.length == length && (length == 1 || (length == query[BATCH] && length <= LONGEST_LIST)),
            MISFIT,
            "key has %" PRId64 " tensors and value has %" PRId64 "; both must have one, or one for each of the %" PRId64
            " batches, up to %d",
            length, a->value.length, query[BATCH], LONGEST_LIST);
    return true;
}

/* What one member of the lists serves: all the batches, or one. */
typedef struct {
    const InferenceArguments *a;
    int64_t all_batches;
    Range batches;
    Attention attention;
} Part;

static bool check_keys(Call *call, HeadLayout layout, int64_t member, Part *part) {
    enum { LARGEST_GROUP = 64 };
    const InferenceArguments *a = part->a;
    const Operand *key = a->key.at[member], *value = a->value.at[member];
    Operand query = *a->query;
    view_slice(&query.view, BATCH, part->batches.first, part->batches.count);
    if (!check_attention_inputs(call, layout, "numHeads", &query, key, value, &part->attention) ||
        !check_same_shape(call, MISFIT, value, key))
        return false;
    int64_t heads = part->attention.key.shape[HEAD];
    REQUIRE(call, heads == (a->num_key_value_heads ? a->num_key_value_heads : a->num_heads), MISFIT,
            "%s has shape %s, so %" PRId64 " heads, but numKeyValueHeads is %" PRId64 ", where 0 means numHeads",
            key->name, shape_text(&key->view).text, heads, a->num_key_value_heads);
    REQUIRE(call, a->num_heads / heads <= LARGEST_GROUP, MISFIT,
            "numHeads is %" PRId64 " and %s has %" PRId64 " heads; at most %d may share one", a->num_heads, key->name,
            heads, LARGEST_GROUP);
    return true;
}

static bool check_lengths(Call *call, const Part *part, const Ints *given, int64_t longest, Lengths *lengths) {
    if (given->length == 0) return true;
    REQUIRE(call, given->length == 1 || given->length >= part->all_batches, MISFIT,
            "%s has %" PRId64 " values; it must have 1, or one for each of the %" PRId64 " batches", given->name,
            given->length, part->all_batches);
    int64_t step = given->length > 1;
    for (int64_t batch = part->batches.first; batch < range_end(part->batches); batch++)
        REQUIRE(call, given->at[batch * step] >= 0 && given->at[batch * step] <= longest, MISFIT,
                "%s[%" PRId64 "] is %" PRId64 "; it must be from 0 to the tensor's length, %" PRId64, given->name,
                batch * step, given->at[batch * step], longest);
    *lengths = (Lengths){given->at + part->batches.first * step, step};
    return true;
}

/* `view` has rank 4, and may have more queries and keys than are used. */
static bool take_per_score(Call *call, const Part *part, const Operand *tensor, int64_t heads, View *view) {
    View scores = shape_per_query(&part->attention, part->attention.key.shape[POSITION]);
    const int64_t *shape = view->shape;
    REQUIRE(call,
            (shape[BATCH] == 1 || shape[BATCH] == part->all_batches) && shape[HEAD] == heads &&
                shape[POSITION] >= scores.shape[POSITION] && shape[FEATURE] >= scores.shape[FEATURE],
            MISFIT,
            "%s has shape %s; as [batch, heads, queries, keys] it must be %s, or have batch 1, or more of the last two",
            tensor->name, shape_text(&tensor->view).text,
            shape_text(SHAPE(part->all_batches, heads, scores.shape[POSITION], scores.shape[FEATURE])).text);
    if (shape[BATCH] > 1) view_slice(view, BATCH, part->batches.first, part->batches.count);
    for (int axis = POSITION; axis <= FEATURE; axis++) view_slice(view, axis, 0, scores.shape[axis]);
    view_broadcast(view, &scores);
    return true;
}

static bool check_shift(Call *call, Part *part) {
    const Operand *shift = part->a->pse_shift_optional;
    if (!has_elements(shift)) return true;
    part->attention.shift = shift->view;
    return check_same_dtype(call, shift, part->a->query) &&
           check_rank(call, MISFIT, shift, ATTENTION_RANK, ATTENTION_RANK) &&
           take_per_score(call, part, shift, part->a->num_heads, &part->attention.shift);
}

/* A mask of rank 2 has a row for each query, or if there is only one, for each batch. */
static bool take_mask(Call *call, Part *part, const Operand *mask) {
    View *hidden = &part->attention.hidden;
    *hidden = mask->view;
    if (hidden->rank == 2) view_insert_axis(hidden, part->attention.query.shape[POSITION] == 1, 1);
    if (hidden->rank == 3) view_insert_axis(hidden, HEAD, 1);
    return take_per_score(call, part, mask, 1, hidden);
}

static bool check_pattern(Call *call, const Operand *mask, int64_t mode, const Attention *attention) {
    const View *view = &mask->view;
    REQUIRE(call,
            has_elements(mask) && view->shape[view->rank - 1] == PATTERN_SIDE &&
                view->shape[view->rank - 2] == PATTERN_SIDE && view_count(view) == PATTERN_SIDE * PATTERN_SIDE,
            MISFIT, "sparseMode is %" PRId64 ", which needs an attenMaskOptional of shape [2048, 2048], not %s", mode,
            mask->given ? shape_text(view).text : "NULL");
    return add_pattern_check(call, mask, mode, attention);
}

static bool check_mask(Call *call, Part *part) {
    const InferenceArguments *a = part->a;
    const Operand *mask = a->atten_mask_optional;
    Band *band = &part->attention.band;
    int64_t queries = part->attention.query.shape[POSITION], reach = queries + part->attention.key.shape[POSITION];
    int64_t mode = queries == 1 ? WHOLE_MASK : a->sparse_mode;
    if (!check_range_as(call, MISFIT, "sparseMode", mode, DEFAULT_MASK, BAND)) return false;
    if (has_elements(mask) && !(check_dtype_among(call, mask, BIT(ACL_BOOL) | BIT(ACL_INT8) | BIT(ACL_UINT8)) &&
                                check_rank(call, MISFIT, mask, 2, ATTENTION_RANK)))
        return false;
    if (mode <= WHOLE_MASK && !has_elements(mask)) return true;
    bool takes_tokens = mode == DEFAULT_MASK || mode == BAND;
    if (mode != WHOLE_MASK) {
        band->first = takes_tokens ? -clamp64(a->pre_tokens, -reach, reach) : -reach;
        band->last = takes_tokens ? clamp64(a->next_tokens, -reach, reach) : 0;
        band->starts_at_bottom = mode >= CAUSAL_FROM_BOTTOM;
    }
    return mode > WHOLE_MASK ? check_pattern(call, mask, mode, &part->attention) : take_mask(call, part, mask);
}

static bool add_part(Call *call, Part *part) {
    const InferenceArguments *a = part->a;
    Attention *attention = &part->attention;
    View *results[] = {&attention->out, &attention->log_sums};
    for (int i = 0; i < COUNT_OF(results); i++)
        if (results[i]->rank) view_slice(results[i], BATCH, part->batches.first, part->batches.count);
    int64_t queries = attention->query.shape[POSITION], keys = attention->key.shape[POSITION];
    if (keys == 0)
        return add_fill(call, of_real(0), &attention->out) &&
               (!attention->log_sums.rank ||
                add_fill(call, of_real(attention->log_sum_of_nothing), &attention->log_sums));
    attention->band = whole_band(attention);
    return (queries == 1 ||
            check_lengths(call, part, &a->actual_seq_lengths_optional, queries, &attention->band.queries)) &&
           check_lengths(call, part, &a->actual_seq_lengths_kv_optional, keys, &attention->band.keys) &&
           check_shift(call, part) && check_mask(call, part) &&
           call_add_job(call, attention_job(&call->planner, attention));
}

bool plan_fused_infer_attention_score_v2(Call *call, const InferenceArguments *a) {
    HeadLayout layout = {0}, result = {0};
    Attention whole = {.scale = a->scale_value,
                       .shifts_after_scaling = true,
                       .zeroes_hidden_rows = true,
                       .rounding = call->exact ? KEEPS_WEIGHTS : ROUNDS_TO_EVEN,
                       .dropout.keep = 1};
    if (!check_is_computed(call, a) || !check_dtype(call, a->query) || !check_layouts(call, a, &layout, &result) ||
        !check_query(call, a, layout, result, &whole))
        return false;
    if (is_empty(a->query)) return true;
    if (!check_limits(call, a, whole.query.shape)) return false;
    /* These are the vendor's marks for "no data", in its kernel for one query and in that for several. */
    whole.log_sum_of_nothing = whole.query.shape[POSITION] == 1 ? -3.4e38F : __builtin_inff();
    int64_t batches = whole.query.shape[BATCH], share = batches / a->key.length;
    for (int64_t member = 0; member < a->key.length; member++) {
        Part part = {a, batches, {member * share, share}, whole};
        if (!check_keys(call, layout, member, &part) || !add_part(call, &part)) return false;
    }
    return true;
}
