/* FlashAttentionScore and its gradient, each in its first and its fourth version. */
#include <string.h>

#include "kernels/attention/attention.h"
#include "ops/attention.generated.h"
#include "ops/attention/rules.h"
#include "ops/shared/steps.h"

enum { ROUNDS_HALVES_AWAY = BEFORE_ASCEND950 };

enum { SHIFT_AFTER_SCALING, SHIFT_BEFORE_SCALING, LAST_SHIFT_TYPE = 3 };

/* The arguments that all four have, under one set of names. */
typedef struct {
    const Operand *query, *key, *value, *shift, *drop_mask, *mask;
    const Ints *prefix;
    double scale, keep;
    int64_t before, after;
    HeadLayout layout;
    int64_t inner_precise, sparse_mode;
    /* The first version lacks these. */
    bool draws_dropout, shifts_after_scaling;
    int64_t seed, offset;
} Training;

#define TRAINING_OF(a, key_field, shift_field)                                                                         \
    {                                                                                                                  \
        (a)->query, (a)->key_field, (a)->value, (a)->shift_field, (a)->drop_mask_optional, (a)->atten_mask_optional,   \
            &(a)->prefix_optional, (a)->scale_value, (a)->keep_prob, (a)->pre_tokens, (a)->next_tokens,                \
            {(a)->input_layout, (a)->head_num, INVALID}, (a)->inner_precise, .sparse_mode = (a)->sparse_mode           \
    }

static bool check_layout(Call *call, const char *name) {
    static const char *const layouts[] = {"BNSD", "BSND", "BSH", "SBH"};
    for (int i = 0; i < COUNT_OF(layouts); i++)
        if (!strcmp(name, layouts[i])) return true;
    return refuse(call, INVALID, "inputLayout is \"%s\"%s; it must be \"BNSD\", \"BSND\", \"BSH\" or \"SBH\"", name,
                  strcmp(name, "TND") ? "" : ", which this library does not compute");
}

static bool check_prefix(Call *call, const Ints *prefix, Attention *attention) {
    int64_t keys = attention->key.shape[POSITION];
    if (prefix->length == 0) return true;
    if (!check_length(call, prefix, attention->key.shape[BATCH])) return false;
    for (int64_t i = 0; i < prefix->length; i++)
        REQUIRE(call, prefix->at[i] >= 0 && prefix->at[i] <= keys, INVALID,
                "%s[%" PRId64 "] is %" PRId64 "; it must be from 0 to the number of keys, %" PRId64, prefix->name, i,
                prefix->at[i], keys);
    attention->band.prefix = prefix->at;
    return true;
}

/* In these modes the mask is a pattern that the mode implies, so only its shape is looked at. */
static bool check_band(Call *call, const Training *t, Attention *attention) {
    enum { PREFIX_PATTERN = 3072 };
    int64_t queries = attention->query.shape[POSITION], keys = attention->key.shape[POSITION];
    const View *pattern = SHAPE(t->sparse_mode == COMPRESSED_PREFIX ? PREFIX_PATTERN : PATTERN_SIDE, PATTERN_SIDE);
    View unused;
    if (t->sparse_mode == PREFIX ? !check_per_score(call, t->mask, attention, &unused)
                                 : !check_shape(call, INVALID, t->mask, pattern, "the pattern of this sparseMode"))
        return false;
    attention->zeroes_hidden_rows = true;
    attention->band.last = t->sparse_mode == CAUSAL_FROM_TOP ? 0 : keys - queries;
    if (t->sparse_mode != BAND) return t->sparse_mode < PREFIX || check_prefix(call, t->prefix, attention);
    int64_t reach = queries + keys, before = clamp64(t->before, -reach, reach),
            after = clamp64(t->after, -reach, reach);
    REQUIRE(call, before + after >= 0 && before > -queries && after > -keys, INVALID,
            "preTokens is %" PRId64 " and nextTokens is %" PRId64 ", so no query sees a key", t->before, t->after);
    attention->band.first = attention->band.last - before;
    attention->band.last += after;
    return true;
}

static bool has_scores(const Attention *attention) {
    return view_count(&attention->query) > 0 && view_count(&attention->key) > 0;
}

static bool check_mask(Call *call, const Training *t, Attention *attention) {
    if (!has_scores(attention)) return true;
    attention->band = whole_band(attention);
    if (!has_elements(t->mask)) return true;
    if (!check_dtype_among(call, t->mask, BIT(ACL_BOOL) | BIT(ACL_UINT8)) ||
        !check_range(call, "sparseMode", t->sparse_mode, DEFAULT_MASK, COMPRESSED_PREFIX))
        return false;
    if (t->sparse_mode > WHOLE_MASK) return check_band(call, t, attention);
    return check_per_score(call, t->mask, attention, &attention->hidden);
}

static bool check_dropout(Call *call, const Training *t, Attention *attention) {
    enum { BLOCK_BYTES = 16 };
    REQUIRE(call, t->keep > 0 && t->keep <= 1, INVALID, "keepProb is %g; it must be above 0, and at most 1", t->keep);
    uint64_t offset = (uint64_t)t->offset;
    attention->dropout = (ScoreDropout){.keep = t->keep,
                                        .stream = {.seed = (uint64_t)t->seed, .has_7_rounds = true},
                                        .first_block = offset / BLOCK_BYTES + (offset % BLOCK_BYTES > 0)};
    if (t->keep == 1 || !has_scores(attention) || (t->draws_dropout && !has_elements(t->drop_mask))) return true;
    REQUIRE(call, t->drop_mask->given, INVALID, "keepProb is %g, which needs a dropMaskOptional", t->keep);
    View scores = shape_per_query(attention, attention->key.shape[POSITION]);
    int64_t bytes = view_count(&t->drop_mask->view), needed = ceil_div(view_count(&scores), 8);
    REQUIRE(call, bytes >= needed, INVALID, "%s has shape %s; for scores of shape %s it needs %" PRId64 " bytes",
            t->drop_mask->name, shape_text(&t->drop_mask->view).text, shape_text(&scores).text, needed);
    if (!check_exact_dtype(call, t->drop_mask, ACL_UINT8)) return false;
    attention->dropout.bits = reshaped_input(call, &t->drop_mask->view, SHAPE(bytes));
    return !call->status;
}

static bool check_statistic(Call *call, const Operand *tensor, const Attention *attention, View *view) {
    View shape = shape_per_query(attention, STATISTIC_COPIES);
    if (!check_exact_dtype(call, tensor, ACL_FLOAT) ||
        !check_shape(call, INVALID, tensor, &shape, "[batch, heads, queries, 8] in every layout"))
        return false;
    *view = tensor->view;
    return true;
}

/* These are the forward pass's outputs, and the backward pass's inputs. */
typedef struct {
    const Operand *maxima, *sums, *out;
} Results;

static bool check_training(Call *call, const Training *t, Results results, Attention *attention) {
    bool rounds = has_quirk(call, ROUNDS_HALVES_AWAY) && dtype_size(dtype_of(t->query)) == 2;
    *attention = (Attention){.scale = t->scale,
                             .shifts_after_scaling = t->shifts_after_scaling,
                             .zeroes_hidden_rows = t->inner_precise == 2,
                             .rounding = rounds ? ROUNDS_AWAY : KEEPS_WEIGHTS};
    return check_layout(call, t->layout.name) &&
           check_attention_inputs(call, t->layout, "headNum", t->query, t->key, t->value, attention) &&
           (!has_elements(t->shift) || (check_same_dtype(call, t->shift, t->query) &&
                                        check_per_score(call, t->shift, attention, &attention->shift))) &&
           check_mask(call, t, attention) && check_dropout(call, t, attention) &&
           check_statistic(call, results.maxima, attention, &attention->maxima) &&
           check_statistic(call, results.sums, attention, &attention->sums) &&
           check_like_result(call, t->layout, results.out, t->query, attention, &attention->out);
}

/* An output that the vendor's operator does not write either. If it is inferred, it is empty. */
static bool leave_unused(Call *call, const Operand *output, const Operand *query) {
    if (!output->given) return true;
    offer_dtype(call, output, dtype_of(query));
    call_leave_alone(output);
    return offer_shape(call, output, SHAPE(0));
}

static bool add_zeros(Call *call, const View *first, const View *second, const View *third) {
    return add_fill(call, of_real(0), first) && add_fill(call, of_real(0), second) && add_fill(call, of_real(0), third);
}

static bool plan_forward(Call *call, const Training *t, Results results, const Operand *unused) {
    Attention a;
    if (!check_training(call, t, results, &a) || !leave_unused(call, unused, t->query)) return false;
    if (!has_scores(&a) || is_empty(t->value)) return add_zeros(call, &a.maxima, &a.sums, &a.out);
    return call_add_job(call, attention_job(&call->planner, &a));
}

typedef struct {
    const Operand *out, *query, *key, *value;
} Gradients;

static bool plan_backward(Call *call, const Training *t, Results results, Gradients gradients) {
    Attention a;
    if (!check_training(call, t, results, &a) ||
        !check_like_result(call, t->layout, gradients.out, t->query, &a, &a.out_gradient) ||
        !check_like_input(call, t->layout, gradients.query, t->query, &a.query, &a.query_gradient) ||
        !check_like_input(call, t->layout, gradients.key, t->key, &a.key, &a.key_gradient) ||
        !check_like_input(call, t->layout, gradients.value, t->value, &a.value, &a.value_gradient))
        return false;
    if (!has_scores(&a) || is_empty(t->value))
        return add_zeros(call, &a.query_gradient, &a.key_gradient, &a.value_gradient);
    return call_add_job(call, attention_gradient_job(&call->planner, &a));
}

bool plan_flash_attention_score(Call *call, const FlashAttentionScoreArguments *a) {
    Training training = TRAINING_OF(a, key, real_shift_optional);
    return plan_forward(call, &training, (Results){a->softmax_max_out, a->softmax_sum_out, a->attention_out_out},
                        a->softmax_out_out);
}

bool plan_flash_attention_score_grad(Call *call, const FlashAttentionScoreGradArguments *a) {
    Training training = TRAINING_OF(a, key_in, pse_shift_optional);
    return plan_backward(call, &training,
                         (Results){a->softmax_max_optional, a->softmax_sum_optional, a->attention_in_optional},
                         (Gradients){a->dy, a->dq_out, a->dk_out, a->dv_out}) &&
           leave_unused(call, a->dpse_out, a->query);
}

/* What the fourth version adds. Both lists end with NULL. */
typedef struct {
    const Operand *uncomputed_tensors[9];
    const Ints *uncomputed_arrays[5];
    const char *statistics_layout;
    int64_t shift_type, seed, offset;
} Additions;

static bool check_additions(Call *call, const Additions *more, Training *t) {
    for (const Operand *const *tensor = more->uncomputed_tensors; *tensor; tensor++)
        REQUIRE(call, !has_elements(*tensor), INVALID,
                "%s is given, but this library computes no ropes, sinks or 8-bit attention", (*tensor)->name);
    for (const Ints *const *array = more->uncomputed_arrays; *array; array++)
        REQUIRE(call, (*array)->length == 0 || ((*array)->length == 1 && (*array)->at[0] == 0), INVALID,
                "%s is %s, but this library computes no packed or split sequences", (*array)->name,
                ints_text(*array).text);
    REQUIRE(call, !more->statistics_layout || !more->statistics_layout[0], INVALID,
            "the layout of the statistics is \"%s\", which this library does not compute; it must be empty",
            more->statistics_layout);
    REQUIRE(call, more->shift_type != 2 && more->shift_type != LAST_SHIFT_TYPE, INVALID,
            "pseType is %" PRId64 ", for ALiBi slopes, which this library does not compute; pass the whole shift",
            more->shift_type);
    t->draws_dropout = true;
    t->shifts_after_scaling = more->shift_type == SHIFT_AFTER_SCALING;
    t->seed = more->seed;
    t->offset = more->offset;
    return check_range(call, "pseType", more->shift_type, SHIFT_AFTER_SCALING, LAST_SHIFT_TYPE);
}

bool plan_flash_attention_score_v4(Call *call, const FlashAttentionScoreV4Arguments *a) {
    Training training = TRAINING_OF(a, key, real_shift_optional);
    Additions more = {{a->query_rope_optional, a->key_rope_optional, a->d_scale_q_optional, a->d_scale_k_optional,
                       a->d_scale_v_optional, a->sink_optional},
                      {&a->actual_seq_q_len_optional, &a->actual_seq_kv_len_optional, &a->q_start_idx_optional,
                       &a->kv_start_idx_optional},
                      a->softmax_out_layout,
                      a->pse_type,
                      a->seed,
                      a->offset};
    return check_additions(call, &more, &training) &&
           plan_forward(call, &training, (Results){a->softmax_max_out, a->softmax_sum_out, a->attention_out_out},
                        a->softmax_out_out);
}

bool plan_flash_attention_score_grad_v4(Call *call, const FlashAttentionScoreGradV4Arguments *a) {
    Training training = TRAINING_OF(a, key_in, pse_shift_optional);
    Additions more = {{a->query_rope_optional, a->key_rope_optional, a->d_scale_q_optional, a->d_scale_k_optional,
                       a->d_scale_v_optional, a->d_scale_dy_optional, a->d_scale_o_optional, a->sink_in_optional},
                      {&a->actual_seq_q_len_optional, &a->actual_seq_kv_len_optional, &a->q_start_idx_optional,
                       &a->kv_start_idx_optional},
                      a->softmax_in_layout,
                      a->pse_type,
                      a->seed,
                      a->offset};
    return check_additions(call, &more, &training) &&
           plan_backward(call, &training,
                         (Results){a->softmax_max_optional, a->softmax_sum_optional, a->attention_in_optional},
                         (Gradients){a->dy, a->dq_out, a->dk_out, a->dv_out}) &&
           leave_unused(call, a->dq_rope_out, a->query) && leave_unused(call, a->dk_rope_out, a->query) &&
           leave_unused(call, a->dpse_out, a->query) && leave_unused(call, a->dsink_out, a->query);
}
