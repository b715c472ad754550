/* FlashAttentionScore and its gradient, each in its first and its fourth version. */
#include <string.h>

#include "kernels/attention/attention.h"
#include "kernels/attention/mask_check.h"
#include "ops/attention.generated.h"
#include "ops/attention/rules.h"
#include "ops/shared/optional.h"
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
    ((Training){.query = (a)->query,                                                                                   \
                .key = (a)->key_field,                                                                                 \
                .value = (a)->value,                                                                                   \
                .shift = (a)->shift_field,                                                                             \
                .drop_mask = (a)->drop_mask_optional,                                                                  \
                .mask = (a)->atten_mask_optional,                                                                      \
                .prefix = &(a)->prefix_optional,                                                                       \
                .scale = (a)->scale_value,                                                                             \
                .keep = (a)->keep_prob,                                                                                \
                .before = (a)->pre_tokens,                                                                             \
                .after = (a)->next_tokens,                                                                             \
                .layout = {(a)->input_layout, (a)->head_num, INVALID},                                                 \
                .inner_precise = (a)->inner_precise,                                                                   \
                .sparse_mode = (a)->sparse_mode})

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

static aclnnStatus status_of_bad_mask(const Call *call) {
    return call->chip->follows_pages ? INVALID : ACLNN_ERR_INNER_NULLPTR;
}

/* A chip repeats a mask over the heads, or over the batch too, and in no other way. */
static bool check_full_mask(Call *call, const Operand *mask, const Attention *attention, View *view) {
    View scores = shape_per_query(attention, attention->key.shape[POSITION]);
    const int64_t *all = scores.shape;
    const View *forms[] = {SHAPE(all[POSITION], all[FEATURE]), SHAPE(1, 1, all[POSITION], all[FEATURE]),
                           SHAPE(all[BATCH], 1, all[POSITION], all[FEATURE]), &scores};
    bool fits = call->chip->follows_pages;
    for (int i = 0; i < COUNT_OF(forms); i++) fits |= view_same_shape(&mask->view, forms[i]);
    REQUIRE_ON_CHIP(
        call, fits, status_of_bad_mask(call),
        "%s has shape %s; it must be [Sq, Sk], [1, 1, Sq, Sk], [B, 1, Sq, Sk] or [B, N, Sq, Sk], where the last is %s,",
        mask->name, shape_text(&mask->view).text, shape_text(&scores).text);
    return check_per_score(call, mask, attention, view);
}

static bool check_shift(Call *call, const Training *t, Attention *attention) {
    enum { ALIBI_ROWS = 1024 };
    const View *shift = &t->shift->view;
    View scores = shape_per_query(attention, attention->key.shape[POSITION]);
    if (!has_elements(t->shift)) return true;
    bool has_heads = shift->rank == ATTENTION_RANK && shift->shape[HEAD] == scores.shape[HEAD];
    REQUIRE(call, !has_heads || shift->shape[POSITION] != ALIBI_ROWS || scores.shape[POSITION] <= ALIBI_ROWS, INVALID,
            "%s has shape %s, a compressed ALiBi bias, which this library does not compute; pass the whole shift, %s",
            t->shift->name, shape_text(shift).text, shape_text(&scores).text);
    REQUIRE_ON_CHIP(call, has_heads || call->chip->follows_pages, INVALID,
                    "%s has shape %s; it must be [B or 1, N, Sq or 1, Sk], where [B, N, Sq, Sk] is %s,", t->shift->name,
                    shape_text(shift).text, shape_text(&scores).text);
    return check_same_dtype(call, t->shift, t->query) && check_per_score(call, t->shift, attention, &attention->shift);
}

/* preTokens and nextTokens, held to what the lengths can show. */
typedef struct {
    int64_t before, after;
} Reach;

static Reach reach_of(const Training *t, const Attention *attention) {
    int64_t most = attention->query.shape[POSITION] + attention->key.shape[POSITION];
    return (Reach){clamp64(t->before, -most, most), clamp64(t->after, -most, most)};
}

static bool check_sees_keys(Call *call, const Training *t, const Attention *attention) {
    Reach reach = reach_of(t, attention);
    REQUIRE(call,
            reach.before + reach.after >= 0 && reach.before > -attention->query.shape[POSITION] &&
                reach.after > -attention->key.shape[POSITION],
            INVALID, "preTokens is %" PRId64 " and nextTokens is %" PRId64 ", so no query sees a key", t->before,
            t->after);
    return true;
}

/* The mask alone says what is hidden, but the counts tell a device whether some queries see nothing. */
static bool check_default_mode(Call *call, const Training *t, Attention *attention) {
    int64_t queries = attention->query.shape[POSITION], keys = attention->key.shape[POSITION];
    attention->zeroes_hidden_rows |= t->after < 0 || t->before < queries - keys;
    return call->chip->follows_pages || check_sees_keys(call, t, attention);
}

/* What repeats is checked once, unless the batches have prefixes of their own. */
static bool check_prefix_mask(Call *call, const Training *t, const Attention *attention) {
    MaskCheck check = {
        .last = attention->band.last, .prefix = attention->band.prefix, .name = t->mask->name, .sparse_mode = PREFIX};
    if (!check_full_mask(call, t->mask, attention, &check.mask)) return false;
    if (check.mask.stride[BATCH] == 0 && !check.prefix) check.mask.shape[BATCH] = 1;
    if (check.mask.stride[HEAD] == 0) check.mask.shape[HEAD] = 1;
    return call_add_job(call, mask_check_job(&call->planner, &check));
}

/* In these modes the passes compute the band that the mode implies, and the launch checks that the mask agrees. */
static bool check_band(Call *call, const Training *t, Attention *attention) {
    enum { PREFIX_PATTERN = 3072 };
    Band *band = &attention->band;
    attention->zeroes_hidden_rows = true;
    band->last =
        t->sparse_mode == CAUSAL_FROM_TOP ? 0 : attention->key.shape[POSITION] - attention->query.shape[POSITION];
    if (t->sparse_mode >= PREFIX && !check_prefix(call, t->prefix, attention)) return false;
    if (t->sparse_mode == PREFIX) return check_prefix_mask(call, t, attention);
    const View *pattern = SHAPE(t->sparse_mode == COMPRESSED_PREFIX ? PREFIX_PATTERN : PATTERN_SIDE, PATTERN_SIDE);
    if (!check_shape(call, status_of_bad_mask(call), t->mask, pattern, "the pattern of this sparseMode")) return false;
    if (t->sparse_mode == BAND) {
        if (!check_sees_keys(call, t, attention)) return false;
        Reach reach = reach_of(t, attention);
        band->first = band->last - reach.before;
        band->last += reach.after;
    }
    return add_pattern_check(call, t->mask, t->sparse_mode, attention);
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
    return check_full_mask(call, t->mask, attention, &attention->hidden) &&
           (t->sparse_mode == WHOLE_MASK || check_default_mode(call, t, attention));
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
           check_shift(call, t, attention) && check_mask(call, t, attention) && check_dropout(call, t, attention) &&
           check_statistic(call, results.maxima, attention, &attention->maxima) &&
           check_statistic(call, results.sums, attention, &attention->sums) &&
           check_like_result(call, t->layout, results.out, t->query, attention, &attention->out);
}

static bool add_zeros(Call *call, const View *first, const View *second, const View *third) {
    return add_fill(call, of_real(0), first) && add_fill(call, of_real(0), second) && add_fill(call, of_real(0), third);
}

static bool plan_forward(Call *call, const Training *t, Results results, const Operand *unused) {
    Attention a;
    if (!check_training(call, t, results, &a) || !leave_unused(call, unused, dtype_of(t->query))) return false;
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
           leave_unused(call, a->dpse_out, dtype_of(a->query));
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
    Additions more = {.uncomputed_tensors = {a->query_rope_optional, a->key_rope_optional, a->d_scale_q_optional,
                                             a->d_scale_k_optional, a->d_scale_v_optional, a->sink_optional},
                      .uncomputed_arrays = {&a->actual_seq_q_len_optional, &a->actual_seq_kv_len_optional,
                                            &a->q_start_idx_optional, &a->kv_start_idx_optional},
                      .statistics_layout = a->softmax_out_layout,
                      .shift_type = a->pse_type,
                      .seed = a->seed,
                      .offset = a->offset};
    return check_additions(call, &more, &training) &&
           plan_forward(call, &training, (Results){a->softmax_max_out, a->softmax_sum_out, a->attention_out_out},
                        a->softmax_out_out);
}

bool plan_flash_attention_score_grad_v4(Call *call, const FlashAttentionScoreGradV4Arguments *a) {
    Training training = TRAINING_OF(a, key_in, pse_shift_optional);
    Additions more = {.uncomputed_tensors = {a->query_rope_optional, a->key_rope_optional, a->d_scale_q_optional,
                                             a->d_scale_k_optional, a->d_scale_v_optional, a->d_scale_dy_optional,
                                             a->d_scale_o_optional, a->sink_in_optional},
                      .uncomputed_arrays = {&a->actual_seq_q_len_optional, &a->actual_seq_kv_len_optional,
                                            &a->q_start_idx_optional, &a->kv_start_idx_optional},
                      .statistics_layout = a->softmax_in_layout,
                      .shift_type = a->pse_type,
                      .seed = a->seed,
                      .offset = a->offset};
    return check_additions(call, &more, &training) &&
           plan_backward(call, &training,
                         (Results){a->softmax_max_optional, a->softmax_sum_optional, a->attention_in_optional},
                         (Gradients){a->dy, a->dq_out, a->dk_out, a->dv_out}) &&
           leave_unused(call, a->dq_rope_out, dtype_of(a->query)) &&
           leave_unused(call, a->dk_rope_out, dtype_of(a->query)) &&
           leave_unused(call, a->dpse_out, dtype_of(a->query)) && leave_unused(call, a->dsink_out, dtype_of(a->query));
}
