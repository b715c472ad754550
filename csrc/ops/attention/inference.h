/* What the files of attention for inference share. */
#pragma once

#include "ops/attention/rules.h"

/* The arguments that all its forms have, under one set of names. */
typedef struct {
    const Operand *query, *shift, *mask, *table, *query_rope, *key_rope, *sinks, *out, *log_sums;
    Operands key, value;
    const Ints *query_lengths, *key_lengths;
    int64_t heads, key_heads; /* the second is 0 for as many as the first */
    int64_t before, after, sparse_mode, inner_precise, block_size;
    double scale;
    const char *layout_name;
    const char *const *layouts; /* that this form takes */
    bool is_early_form;         /* the value has the key's shape, and the sharing of heads is limited everywhere */

    /* plan_inference sets these two from the name. */
    HeadLayout layout, result_layout;
} Inference;

bool plan_inference(Call *call, Inference *inference);

static inline int64_t key_heads_of(const Inference *i) {
    return i->key_heads ? i->key_heads : i->heads;
}

/* The rules that differ by product or by mode, for a problem whose views and lengths are known. */
bool check_inference_limits(Call *call, const Inference *i, const Attention *attention);

/* Gives the problem its paging, and the views of its caches, with as many positions as the table has room for. */
bool check_caches(Call *call, const Inference *i, Attention *attention);
