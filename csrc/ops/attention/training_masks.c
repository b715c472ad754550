/* Which keys each query sees in training. */
#include "kernels/attention/mask_check.h"
#include "ops/attention/training.h"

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
    if (!is_packed(t->layout))
        attention->zeroes_hidden_rows |=
            counts_hide_rows(t, attention->query.shape[POSITION], attention->key.shape[POSITION]);
    return call->chip->follows_pages || check_sees_keys(call, t, attention);
}

/* What repeats is checked once, unless the batches have prefixes of their own. */
static bool check_prefix_mask(Call *call, const Training *t, const Attention *attention) {
    MaskCheck check = {.last = attention->key.shape[POSITION] - attention->query.shape[POSITION],
                       .prefix = attention->band.prefix,
                       .name = t->mask->name,
                       .sparse_mode = PREFIX};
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
    band->last = 0;
    band->starts_at_bottom = t->sparse_mode != CAUSAL_FROM_TOP;
    if (t->sparse_mode >= PREFIX && !check_prefix(call, t->prefix, attention)) return false;
    if (t->sparse_mode == PREFIX) return check_prefix_mask(call, t, attention);
    const View *pattern = SHAPE(t->sparse_mode == COMPRESSED_PREFIX ? PREFIX_PATTERN : PATTERN_SIDE, PATTERN_SIDE);
    if (!check_shape(call, status_of_bad_mask(call), t->mask, pattern, "the pattern of this sparseMode")) return false;
    if (t->sparse_mode == BAND) {
        if (!check_sees_keys(call, t, attention)) return false;
        Reach reach = reach_of(t, attention);
        band->first = -reach.before;
        band->last = reach.after;
    }
    return add_pattern_check(call, t->mask, t->sparse_mode, attention);
}

static bool check_packed_mask(Call *call, const Training *t, const Attention *attention) {
    enum { LAST_PACKED_MODE = 8 };
    REQUIRE(call, t->sparse_mode != PREFIX, MISFIT, "sparseMode is 5, which packed sequences cannot have");
    const View *longest = SHAPE(attention->query.shape[POSITION], attention->key.shape[POSITION]);
    return check_mode_is_computed(call, t->sparse_mode < COMPRESSED_PREFIX || t->sparse_mode > LAST_PACKED_MODE,
                                  "sparseMode", t->sparse_mode, "modes 6 to 8 for packed sequences") &&
           (t->sparse_mode < DEFAULT_MASK || t->sparse_mode > WHOLE_MASK ||
            check_shape(call, MISFIT, t->mask, longest, "for the longest queries and the longest keys"));
}

bool check_training_mask(Call *call, const Training *t, Attention *attention) {
    if (!has_scores(attention)) return true;
    attention->band = whole_band(attention);
    if (!has_elements(t->mask)) return true;
    if (!check_dtype_among(call, t->mask, BIT(ACL_BOOL) | BIT(ACL_UINT8)) ||
        (is_packed(t->layout) && !check_packed_mask(call, t, attention)) ||
        !check_range(call, "sparseMode", t->sparse_mode, DEFAULT_MASK, COMPRESSED_PREFIX))
        return false;
    if (t->sparse_mode > WHOLE_MASK) return check_band(call, t, attention);
    return check_full_mask(call, t->mask, attention, &attention->hidden) &&
           (t->sparse_mode == WHOLE_MASK || check_default_mode(call, t, attention));
}
