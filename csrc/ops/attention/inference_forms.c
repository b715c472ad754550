/* The operators of attention for inference, which differ mostly in their arguments. */
#include "ops/attention.generated.h"
#include "ops/attention/inference.h"

#define FIRST_LAYOUTS "BSH", "BSND", "BNSD", "BNSD_BSND"
static const char *const LATER_LAYOUTS[] = {FIRST_LAYOUTS, "TND",      "NTD",       "NTD_TND",   "TND_NTD", "BSH_BNSD",
                                            "BSND_BNSD",   "BSH_NBSD", "BSND_NBSD", "BNSD_NBSD", NULL};

/* The fields that every form fills alike, and those that every version of FusedInferAttentionScore does. */
#define COMMON_FIELDS(a)                                                                                               \
    .query = (a)->query, .out = (a)->attention_out, .heads = (a)->num_heads, .key_heads = (a)->num_key_value_heads,    \
    .scale = (a)->scale_value, .inner_precise = (a)->inner_precise, .layout_name = (a)->input_layout
#define FUSED_FIELDS(a)                                                                                                \
    COMMON_FIELDS(a), .key = (a)->key, .value = (a)->value, .shift = (a)->pse_shift_optional,                          \
                      .mask = (a)->atten_mask_optional, .table = (a)->block_table_optional,                            \
                      .log_sums = (a)->softmax_lse, .query_lengths = &(a)->actual_seq_lengths_optional,                \
                      .key_lengths = &(a)->actual_seq_lengths_kv_optional, .before = (a)->pre_tokens,                  \
                      .after = (a)->next_tokens, .sparse_mode = (a)->sparse_mode, .block_size = (a)->block_size
#define LATER_FIELDS(a)                                                                                                \
    FUSED_FIELDS(a), .query_rope = (a)->query_rope_optional, .key_rope = (a)->key_rope_optional,                       \
                     .layouts = LATER_LAYOUTS
#define EARLY_FIELDS .query_rope = LEFT_OUT, .key_rope = LEFT_OUT, .sinks = LEFT_OUT, .is_early_form = true

/* The arguments of the modes that this library lacks. Each list ends with NULL. */
typedef struct {
    const Operand *scales[16], *paddings[3], *prefixes[3];
    const Ints *prefix_lengths;
} Uncomputed;

#define UNCOMPUTED_OF(a, ...)                                                                                          \
    (&(Uncomputed){{(a)->deq_scale1_optional, (a)->quant_scale1_optional, (a)->deq_scale2_optional,                    \
                    (a)->quant_scale2_optional, (a)->quant_offset2_optional, (a)->antiquant_scale_optional,            \
                    (a)->antiquant_offset_optional, (a)->key_antiquant_scale_optional,                                 \
                    (a)->key_antiquant_offset_optional, (a)->value_antiquant_scale_optional,                           \
                    (a)->value_antiquant_offset_optional, __VA_ARGS__},                                                \
                   {(a)->query_padding_size_optional, (a)->kv_padding_size_optional},                                  \
                   {(a)->key_shared_prefix_optional, (a)->value_shared_prefix_optional},                               \
                   &(a)->actual_shared_prefix_len_optional})

static const char QUANTISED[] = "quantised attention or a quantised cache";

static bool check_is_computed(Call *call, const Uncomputed *arguments) {
    return check_left_out(call, QUANTISED, arguments->scales) &&
           check_left_out(call, "left padding", arguments->paddings) &&
           check_left_out(call, "a shared prefix", arguments->prefixes) &&
           check_no_positions(call, arguments->prefix_lengths, "a shared prefix");
}

bool plan_fused_infer_attention_score_v2(Call *call, const FusedInferAttentionScoreV2Arguments *a) {
    return check_is_computed(call, UNCOMPUTED_OF(a, NULL)) &&
           plan_inference(call, &(Inference){FUSED_FIELDS(a), EARLY_FIELDS, .layouts = CHOICES(FIRST_LAYOUTS)});
}

bool plan_fused_infer_attention_score_v3(Call *call, const FusedInferAttentionScoreV3Arguments *a) {
    return check_is_computed(call, UNCOMPUTED_OF(a, a->key_rope_antiquant_scale_optional)) &&
           plan_inference(call, &(Inference){LATER_FIELDS(a), .sinks = LEFT_OUT});
}

bool plan_fused_infer_attention_score_v4(Call *call, const FusedInferAttentionScoreV4Arguments *a) {
    return check_is_computed(call,
                             UNCOMPUTED_OF(a, a->key_rope_antiquant_scale_optional, a->dequant_scale_query_optional)) &&
           plan_inference(call, &(Inference){LATER_FIELDS(a), .sinks = a->learnable_sink_optional});
}

bool plan_fused_infer_attention_score_v5(Call *call, const FusedInferAttentionScoreV5Arguments *a) {
    return check_is_computed(call,
                             UNCOMPUTED_OF(a, a->key_rope_antiquant_scale_optional, a->dequant_scale_query_optional)) &&
           check_no_positions(call, &a->q_start_idx_optional, "start indices") &&
           check_no_positions(call, &a->kv_start_idx_optional, "start indices") &&
           check_range_as(call, MISFIT, "pseType", a->pse_type, 0, 0) &&
           plan_inference(call, &(Inference){LATER_FIELDS(a), .sinks = a->learnable_sink_optional});
}

static Operands list_of(const Operand *const *tensor) {
    return (Operands){(*tensor)->name, true, 1, tensor};
}

bool plan_prompt_flash_attention_v3(Call *call, const PromptFlashAttentionV3Arguments *a) {
    return check_left_out(call, QUANTISED,
                          TENSORS(a->deq_scale1, a->quant_scale1, a->deq_scale2, a->quant_scale2, a->quant_offset2)) &&
           plan_inference(
               call, &(Inference){COMMON_FIELDS(a), EARLY_FIELDS, .key = list_of(&a->key), .value = list_of(&a->value),
                                  .shift = a->pse_shift, .mask = a->atten_mask, .table = LEFT_OUT, .log_sums = LEFT_OUT,
                                  .query_lengths = &a->actual_seq_lengths, .key_lengths = &a->actual_seq_lengths_kv,
                                  .before = a->pre_tokens, .after = a->next_tokens, .sparse_mode = a->sparse_mode,
                                  .layouts = CHOICES(FIRST_LAYOUTS, "TND")});
}

static bool check_decodes(Call *call, const Inference *i) {
    enum { MOST_KEYS = 262144 };
    int positions = (int)strcspn(i->layout.name, "S");
    REQUIRE(call, i->query->view.shape[positions] == 1 || is_empty(i->query), MISFIT,
            "query has shape %s in layout %s; it must have one position", shape_text(&i->query->view).text,
            i->layout.name);
    int64_t keys = 0;
    for (int64_t b = 0; b < (has_elements(i->table) ? i->key_lengths->length : i->key.length); b++)
        keys = max64(keys, has_elements(i->table) ? i->key_lengths->at[b] : i->key.at[b]->view.shape[positions]);
    REQUIRE(call, keys <= MOST_KEYS || is_empty(i->query), MISFIT, "a sequence has %" PRId64 " keys; the limit is %d",
            keys, MOST_KEYS);
    return true;
}

bool plan_incre_flash_attention_v4(Call *call, const IncreFlashAttentionV4Arguments *a) {
    Inference inference = {COMMON_FIELDS(a),
                           EARLY_FIELDS,
                           .key = a->key,
                           .value = a->value,
                           .shift = a->pse_shift,
                           .mask = a->atten_mask,
                           .table = a->blocktable,
                           .log_sums = LEFT_OUT,
                           .query_lengths = &(Ints){0},
                           .key_lengths = &a->actual_seq_lengths,
                           .block_size = a->block_size,
                           .layouts = CHOICES("BSH", "BSND", "BNSD")};
    return check_left_out(call, QUANTISED,
                          TENSORS(a->dequant_scale1, a->quant_scale1, a->dequant_scale2, a->quant_scale2,
                                  a->quant_offset2, a->antiquant_scale, a->antiquant_offset)) &&
           check_left_out(call, "left padding", TENSORS(a->kv_padding_size)) &&
           check_range_as(call, MISFIT, "innerPrecise", a->inner_precise, 0, 1) && plan_inference(call, &inference) &&
           check_decodes(call, &inference);
}
