/* FlashAttentionScore and its gradient: in their first and fourth versions, and for packed sequences. */
#include "ops/attention/training.h"

#include "kernels/attention/attention.h"
#include "ops/attention.generated.h"

enum { ROUNDS_HALVES_AWAY = BEFORE_ASCEND950 };

enum { BLOCK_BYTES = 16 }; /* of the random stream */

enum { SHIFT_AFTER_SCALING, SHIFT_BEFORE_SCALING, LAST_SHIFT_TYPE = 3 };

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
#define FORWARD_RESULTS(a) ((Results){(a)->softmax_max_out, (a)->softmax_sum_out, (a)->attention_out_out})
#define SAVED_RESULTS(a) ((Results){(a)->softmax_max_optional, (a)->softmax_sum_optional, (a)->attention_in_optional})
#define GRADIENTS_OF(a) ((Gradients){(a)->dy, (a)->dq_out, (a)->dk_out, (a)->dv_out})

static bool check_layout(Call *call, const Training *t) {
    const char *const *layouts = !t->query_ends     ? CHOICES("BNSD", "BSND", "BSH", "SBH")
                                 : t->draws_dropout ? CHOICES("BNSD", "BSND", "BSH", "SBH", "TND")
                                                    : CHOICES("TND");
    return check_choice(call, INVALID, "inputLayout", t->layout.name, layouts, &(int){0});
}

/* Dropout has the scores of each sequence in turn. */
static void count_scores(const Training *t, Sequence *sequences, int64_t count) {
    int64_t bits = 0, blocks = 0;
    for (Sequence *own = sequences; own < sequences + count; own++) {
        own->zeroes_hidden_rows = counts_hide_rows(t, own->queries.count, own->keys.count);
        own->first_bit = bits;
        own->first_block = blocks;
        bits += t->layout.heads * own->queries.count * own->keys.count;
        blocks += t->layout.heads * own->queries.count * ceil_div(own->keys.count, BLOCK_BYTES);
    }
}

static bool check_packing(Call *call, const Training *t, Attention *attention) {
    enum { MOST_SEQUENCES = 2048, MOST_TOKENS = 1 << 20, MOST_HEADS = 256 };
    const Ints *queries = t->query_ends, *keys = t->key_ends;
    REQUIRE(call, queries->length == keys->length && keys->length >= 1 && keys->length <= MOST_SEQUENCES, MISFIT,
            "%s has %" PRId64 " values and %s has %" PRId64 "; both must have one for each sequence, from 1 to %d",
            queries->name, queries->length, keys->name, keys->length, MOST_SEQUENCES);
    REQUIRE(call, attention->query.shape[POSITION] <= MOST_TOKENS && t->layout.heads <= MOST_HEADS, MISFIT,
            "query has shape %s; the limits are %d tokens and %d heads", shape_text(&t->query->view).text, MOST_TOKENS,
            MOST_HEADS);
    if (!check_left_out(call, "a shift for packed sequences", TENSORS(t->shift)) ||
        !check_sequence_ends(call, queries, attention->query.shape[POSITION]) ||
        !check_sequence_ends(call, keys, attention->key.shape[POSITION]))
        return false;
    Sequence *sequences = pack_sequences(call, queries, keys, attention);
    if (sequences) count_scores(t, sequences, keys->length);
    attention->packing.groups_statistics = !t->has_statistics_by_token;
    return sequences;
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

static int64_t all_scores(const Attention *attention) {
    const int64_t *query = attention->query.shape;
    if (!attention->packing.count) return query[BATCH] * query[HEAD] * query[POSITION] * attention->key.shape[POSITION];
    const Sequence *last = &attention->packing.at[attention->packing.count - 1];
    return last->first_bit + query[HEAD] * last->queries.count * last->keys.count;
}

static bool check_dropout(Call *call, const Training *t, Attention *attention) {
    REQUIRE(call, t->keep > 0 && t->keep <= 1, INVALID, "keepProb is %g; it must be above 0, and at most 1", t->keep);
    uint64_t offset = (uint64_t)t->offset;
    attention->dropout = (ScoreDropout){.keep = t->keep,
                                        .stream = {.seed = (uint64_t)t->seed, .has_7_rounds = true},
                                        .first_block = offset / BLOCK_BYTES + (offset % BLOCK_BYTES > 0)};
    if (t->keep == 1 || !has_scores(attention) || (t->draws_dropout && !has_elements(t->drop_mask))) return true;
    REQUIRE(call, t->drop_mask->given, INVALID, "keepProb is %g, which needs a dropMaskOptional", t->keep);
    int64_t bytes = view_count(&t->drop_mask->view), needed = ceil_div(all_scores(attention), 8);
    REQUIRE(call, bytes >= needed, INVALID, "%s has shape %s; with a bit for each score it needs %" PRId64 " bytes",
            t->drop_mask->name, shape_text(&t->drop_mask->view).text, needed);
    if (!check_exact_dtype(call, t->drop_mask, ACL_UINT8)) return false;
    attention->dropout.bits = reshaped_input(call, &t->drop_mask->view, SHAPE(bytes));
    return !call->status;
}

/* Those that a device groups by sequence are vectors to the kernel, so strides may need a copy of them. */
static bool check_statistic(Call *call, const Training *t, const Operand *tensor, const Attention *attention,
                            View *view) {
    View shape = shape_per_query(attention, STATISTIC_COPIES);
    if (is_packed(t->layout)) shape = shape_in_layout(t->layout, &shape);
    if (!check_exact_dtype(call, tensor, ACL_FLOAT) ||
        !check_shape(call, INVALID, tensor, &shape,
                     is_packed(t->layout) ? "[tokens, heads, 8]" : "[batch, heads, queries, 8] in every layout"))
        return false;
    *view = tensor->view;
    if (!is_packed(t->layout)) return true;
    if (t->has_statistics_by_token) return check_heads(call, t->layout, tensor, t->layout.heads, "headNum", view);
    const View *vector = SHAPE(view_count(view));
    *view = call_writes(tensor) ? reshaped_output(call, view, vector) : reshaped_input(call, view, vector);
    return !call->status;
}

/* These are the forward pass's outputs, and the backward pass's inputs. */
typedef struct {
    const Operand *maxima, *sums, *out;
} Results;

static bool check_tensors_of(Call *call, const Training *t, Results results, Attention *attention) {
    bool rounds = has_quirk(call, ROUNDS_HALVES_AWAY) && dtype_size(dtype_of(t->query)) == 2;
    *attention = (Attention){.scale = t->scale,
                             .shifts_after_scaling = t->shifts_after_scaling,
                             .zeroes_hidden_rows = t->inner_precise == 2,
                             .rounding = rounds ? ROUNDS_AWAY : KEEPS_WEIGHTS};
    return check_layout(call, t) &&
           check_attention_inputs(call, t->layout, "headNum", t->query, t->key, t->value, attention) &&
           check_statistic(call, t, results.maxima, attention, &attention->maxima) &&
           check_statistic(call, t, results.sums, attention, &attention->sums) &&
           check_like_result(call, t->layout, results.out, t->query, attention, &attention->out);
}

static bool check_scores(Call *call, const Training *t, Attention *attention) {
    return (is_packed(t->layout) ? check_packing(call, t, attention) : check_shift(call, t, attention)) &&
           check_training_mask(call, t, attention) && check_dropout(call, t, attention);
}

static bool add_zeros(Call *call, const View *first, const View *second, const View *third) {
    return add_fill(call, of_real(0), first) && add_fill(call, of_real(0), second) && add_fill(call, of_real(0), third);
}

static bool add_zeros_at(Call *call, const View *view, Range positions) {
    View part = sliced(*view, POSITION, positions.first, positions.count);
    return add_fill(call, of_real(0), &part);
}

static bool clear_results(Call *call, const Attention *a, Range queries) {
    int64_t row = a->out.shape[HEAD] * STATISTIC_COPIES;
    const View *statistics[] = {&a->maxima, &a->sums};
    for (int i = 0; i < COUNT_OF(statistics); i++) {
        View part = a->packing.groups_statistics ? sliced(*statistics[i], 0, queries.first * row, queries.count * row)
                                                 : sliced(*statistics[i], POSITION, queries.first, queries.count);
        add_fill(call, of_real(0), &part);
    }
    return add_zeros_at(call, &a->out, queries);
}

static Range past(Range last, const View *view) {
    return (Range){range_end(last), view->shape[POSITION] - range_end(last)};
}

/* Sequences without keys give zeros, and so do the tokens after the last sequence. */
static bool clear_unused_results(Call *call, const Attention *a) {
    const Sequence *last = a->packing.at + a->packing.count - 1;
    for (const Sequence *own = a->packing.at; own <= last; own++)
        if (own->keys.count == 0) clear_results(call, a, own->queries);
    return clear_results(call, a, past(last->queries, &a->out));
}

static bool plan_forward(Call *call, const Training *t, Results results, const Operand *unused) {
    Attention a;
    if (!check_tensors_of(call, t, results, &a) || !check_scores(call, t, &a) ||
        !leave_unused(call, unused, dtype_of(t->query)))
        return false;
    if (!has_scores(&a) || is_empty(t->value))
        return add_zeros(call, &results.maxima->view, &results.sums->view, &a.out);
    return call_add_job(call, attention_job(&call->planner, &a)) &&
           (!a.packing.count || clear_unused_results(call, &a)) &&
           add_write_back(call, &a.maxima, &results.maxima->view) && add_write_back(call, &a.sums, &results.sums->view);
}

typedef struct {
    const Operand *out, *query, *key, *value;
} Gradients;

static bool clear_unused_gradients(Call *call, const Attention *a) {
    const Sequence *last = a->packing.at + a->packing.count - 1;
    return add_zeros_at(call, &a->query_gradient, past(last->queries, &a->query_gradient)) &&
           add_zeros_at(call, &a->key_gradient, past(last->keys, &a->key_gradient)) &&
           add_zeros_at(call, &a->value_gradient, past(last->keys, &a->value_gradient));
}

static bool plan_backward(Call *call, const Training *t, Results results, Gradients gradients) {
    Attention a;
    if (!check_tensors_of(call, t, results, &a) ||
        !check_like_result(call, t->layout, gradients.out, t->query, &a, &a.out_gradient) ||
        !check_like_input(call, t->layout, gradients.query, t->query, &a.query, &a.query_gradient) ||
        !check_like_input(call, t->layout, gradients.key, t->key, &a.key, &a.key_gradient) ||
        !check_like_input(call, t->layout, gradients.value, t->value, &a.value, &a.value_gradient) ||
        !check_scores(call, t, &a))
        return false;
    if (!has_scores(&a) || is_empty(t->value))
        return add_zeros(call, &a.query_gradient, &a.key_gradient, &a.value_gradient);
    return call_add_job(call, attention_gradient_job(&call->planner, &a)) &&
           (!a.packing.count || clear_unused_gradients(call, &a));
}

bool plan_flash_attention_score(Call *call, const FlashAttentionScoreArguments *a) {
    Training training = TRAINING_OF(a, key, real_shift_optional);
    return plan_forward(call, &training, FORWARD_RESULTS(a), a->softmax_out_out);
}

bool plan_flash_attention_score_grad(Call *call, const FlashAttentionScoreGradArguments *a) {
    Training training = TRAINING_OF(a, key_in, pse_shift_optional);
    return plan_backward(call, &training, SAVED_RESULTS(a), GRADIENTS_OF(a)) &&
           leave_unused(call, a->dpse_out, dtype_of(a->query));
}

bool plan_flash_attention_var_len_score(Call *call, const FlashAttentionVarLenScoreArguments *a) {
    Training training = TRAINING_OF(a, key, real_shift_optional);
    training.query_ends = &a->actual_seq_q_len_optional;
    training.key_ends = &a->actual_seq_kv_len_optional;
    return plan_forward(call, &training, FORWARD_RESULTS(a), a->softmax_out_out);
}

bool plan_flash_attention_unpadding_score_grad(Call *call, const FlashAttentionUnpaddingScoreGradArguments *a) {
    Training training = TRAINING_OF(a, key_in, pse_shift_optional);
    training.query_ends = &a->actual_seq_q_len_optional;
    training.key_ends = &a->actual_seq_kv_len_optional;
    return plan_backward(call, &training, SAVED_RESULTS(a), GRADIENTS_OF(a)) &&
           leave_unused(call, a->dpse_out, dtype_of(a->query));
}

/* What the fourth version adds. The list ends with NULL. */
typedef struct {
    const Operand *uncomputed[9];
    const Ints *query_ends, *key_ends, *query_starts, *key_starts;
    const char *statistics_layout;
    int64_t shift_type, seed, offset;
} Additions;

#define ADDITIONS_OF(a, layout_field, ...)                                                                             \
    ((Additions){.uncomputed = {(a)->query_rope_optional, (a)->key_rope_optional, (a)->d_scale_q_optional,             \
                                (a)->d_scale_k_optional, (a)->d_scale_v_optional, __VA_ARGS__},                        \
                 .query_ends = &(a)->actual_seq_q_len_optional,                                                        \
                 .key_ends = &(a)->actual_seq_kv_len_optional,                                                         \
                 .query_starts = &(a)->q_start_idx_optional,                                                           \
                 .key_starts = &(a)->kv_start_idx_optional,                                                            \
                 .statistics_layout = (a)->layout_field,                                                               \
                 .shift_type = (a)->pse_type,                                                                          \
                 .seed = (a)->seed,                                                                                    \
                 .offset = (a)->offset})

static bool check_additions(Call *call, const Additions *more, Training *t) {
    bool has_packing = is_packed(t->layout);
    int by_token;
    if (!check_left_out(call, "ropes, sinks or 8-bit inputs in training", more->uncomputed) ||
        !check_no_positions(call, more->query_starts, "start indices") ||
        !check_no_positions(call, more->key_starts, "start indices") ||
        !(has_packing || (check_no_positions(call, more->query_ends, "lengths outside the layout \"TND\"") &&
                          check_no_positions(call, more->key_ends, "lengths outside the layout \"TND\""))) ||
        !check_choice(call, INVALID, "the layout of the statistics", more->statistics_layout,
                      has_packing ? CHOICES("", "same_as_input") : CHOICES(""), &by_token))
        return false;
    REQUIRE(call, more->shift_type != 2 && more->shift_type != LAST_SHIFT_TYPE, INVALID,
            "pseType is %" PRId64 ", for ALiBi slopes, which this library does not compute; pass the whole shift",
            more->shift_type);
    t->draws_dropout = true;
    t->has_statistics_by_token = by_token;
    t->query_ends = more->query_ends;
    t->key_ends = more->key_ends;
    t->shifts_after_scaling = more->shift_type == SHIFT_AFTER_SCALING;
    t->seed = more->seed;
    t->offset = more->offset;
    return check_range(call, "pseType", more->shift_type, SHIFT_AFTER_SCALING, LAST_SHIFT_TYPE);
}

bool plan_flash_attention_score_v4(Call *call, const FlashAttentionScoreV4Arguments *a) {
    Training training = TRAINING_OF(a, key, real_shift_optional);
    Additions more = ADDITIONS_OF(a, softmax_out_layout, a->sink_optional);
    return check_additions(call, &more, &training) &&
           plan_forward(call, &training, FORWARD_RESULTS(a), a->softmax_out_out);
}

bool plan_flash_attention_score_grad_v4(Call *call, const FlashAttentionScoreGradV4Arguments *a) {
    Training training = TRAINING_OF(a, key_in, pse_shift_optional);
    Additions more =
        ADDITIONS_OF(a, softmax_in_layout, a->d_scale_dy_optional, a->d_scale_o_optional, a->sink_in_optional);
    return check_additions(call, &more, &training) &&
           plan_backward(call, &training, SAVED_RESULTS(a), GRADIENTS_OF(a)) &&
           leave_unused(call, a->dq_rope_out, dtype_of(a->query)) &&
           leave_unused(call, a->dk_rope_out, dtype_of(a->query)) &&
           leave_unused(call, a->dpse_out, dtype_of(a->query)) && leave_unused(call, a->dsink_out, dtype_of(a->query));
}
