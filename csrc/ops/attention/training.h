/* What the files of attention for training share. */
#pragma once

#include "ops/attention/rules.h"

/* The arguments that all its forms have, under one set of names. */
typedef struct {
    const Operand *query, *key, *value, *shift, *drop_mask, *mask;
    const Ints *prefix;
    double scale, keep;
    int64_t before, after;
    HeadLayout layout;
    int64_t inner_precise, sparse_mode;
    const Ints *query_ends, *key_ends; /* NULL in the forms that take no packed sequences */
    /* The first version lacks these. */
    bool draws_dropout, shifts_after_scaling, has_statistics_by_token;
    int64_t seed, offset;
} Training;

static inline bool has_scores(const Attention *attention) {
    return view_count(&attention->query) > 0 && view_count(&attention->key) > 0;
}

/* Whether preTokens and nextTokens tell a device that some queries see nothing, in sparseMode 0 with a mask. */
static inline bool counts_hide_rows(const Training *t, int64_t queries, int64_t keys) {
    return has_elements(t->mask) && t->sparse_mode == DEFAULT_MASK && (t->after < 0 || t->before < queries - keys);
}

/* Sets the band and the mask. For packed sequences, the problem has the extents of the longest. */
bool check_training_mask(Call *call, const Training *t, Attention *attention);
