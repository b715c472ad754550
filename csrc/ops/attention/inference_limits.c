/* The limits of attention for inference. The default target has those that both families of products have. */
#include "ops/attention/inference.h"

enum { HAS_A2_LIMITS = BEFORE_ASCEND950, HAS_950_LIMITS = ASCEND950 };

/* The size of a head in DeepSeek's latent attention, and the usual one. */
enum { LATENT_HEAD = 512, USUAL_HEAD = 128 };

static bool is_latent(const Attention *attention) {
    return attention->key_rope.rank && attention->query.shape[FEATURE] == LATENT_HEAD;
}

static bool check_sizes(Call *call, const Inference *i, const Attention *attention) {
    enum { HEAD_UNIT = 16, LARGEST_GROUP = 64, MOST_SEQUENCES = 4096 };
    const int64_t *query = attention->query.shape;
    bool is_a2 = has_quirk(call, HAS_A2_LIMITS);
    REQUIRE(call, query[POSITION] <= 1 || query[FEATURE] % HEAD_UNIT == 0, MISFIT,
            "query has heads of size %" PRId64 "; with several queries that must be a multiple of %d", query[FEATURE],
            HEAD_UNIT);
    REQUIRE_ON_CHIP(call,
                    i->heads / key_heads_of(i) <= LARGEST_GROUP || !(is_a2 || i->is_early_form) || is_latent(attention),
                    MISFIT, "numHeads is %" PRId64 " and the key has %" PRId64 " heads; at most %d may share one",
                    i->heads, key_heads_of(i), LARGEST_GROUP);
    REQUIRE_ON_CHIP(call, !is_a2 || attention->packing.count <= MOST_SEQUENCES, MISFIT,
                    "%s has %" PRId64 " sequences; the limit is %d", i->query_lengths->name, attention->packing.count,
                    MOST_SEQUENCES);
    const char *rules_out_shift = is_packed(i->layout)       ? "packed sequences"
                                  : attention->key_rope.rank ? "ropes"
                                  : attention->sinks.rank    ? "a sink"
                                                             : NULL;
    REQUIRE(call, !has_elements(i->shift) || !rules_out_shift, MISFIT, "%s is given, which does not go with %s",
            i->shift->name, rules_out_shift);
    return true;
}

static bool check_modes(Call *call, const Inference *i) {
    int64_t mode = i->sparse_mode;
    bool has_mask = has_elements(i->mask);
    REQUIRE(call,
            !is_packed(i->layout) || (has_mask ? mode == CAUSAL_FROM_BOTTOM || mode == BAND : mode == DEFAULT_MASK),
            MISFIT, "sparseMode is %" PRId64 " %s a mask; packed sequences take 0 without one, or 3 or 4 with one",
            mode, has_mask ? "with" : "without");
    if (!has_quirk(call, HAS_950_LIMITS)) return true;
    REQUIRE_ON_CHIP(call, has_mask || mode == DEFAULT_MASK, MISFIT, "sparseMode is %" PRId64 ", which needs %s", mode,
                    i->mask->name);
    REQUIRE_ON_CHIP(call, !has_mask || mode > WHOLE_MASK || i->mask->view.rank != 2, MISFIT,
                    "%s has shape %s; in sparseMode 0 and 1 it must have rank 3 or 4", i->mask->name,
                    shape_text(&i->mask->view).text);
    return true;
}

static bool check_ropes(Call *call, const Inference *i, const Attention *attention) {
    enum { MOST_LATENT_HEADS = 128 };
    int64_t features = attention->query.shape[FEATURE];
    REQUIRE(call, !attention->key_rope.rank || features == USUAL_HEAD || features == LATENT_HEAD, MISFIT,
            "query has heads of size %" PRId64 "; with ropes that must be %d or %d", features, USUAL_HEAD, LATENT_HEAD);
    if (!is_latent(attention)) {
        REQUIRE(call, !strstr(i->layout_name, "_NBSD") && !strstr(i->layout_name, "_NTD"), MISFIT,
                "inputLayout is \"%s\", which needs ropes and heads of size %d", i->layout_name, LATENT_HEAD);
        return true;
    }
    REQUIRE(call, key_heads_of(i) == 1 && i->heads <= MOST_LATENT_HEADS && !(i->heads & (i->heads - 1)), MISFIT,
            "numHeads is %" PRId64 " and the key has %" PRId64
            " heads; with ropes at size %d they must be a power of two up to %d, and 1",
            i->heads, key_heads_of(i), LATENT_HEAD, MOST_LATENT_HEADS);
    REQUIRE(call, i->sparse_mode == DEFAULT_MASK || i->sparse_mode == CAUSAL_FROM_BOTTOM || i->sparse_mode == BAND,
            MISFIT, "sparseMode is %" PRId64 "; with ropes at size %d it must be 0, 3 or 4", i->sparse_mode,
            LATENT_HEAD);
    return true;
}

static bool check_sinks(Call *call, const Inference *i, const Attention *attention) {
    int64_t features = attention->value.shape[FEATURE];
    bool is_a2 = has_quirk(call, HAS_A2_LIMITS), is_950 = has_quirk(call, HAS_950_LIMITS);
    aclDataType dtype = is_a2 ? call_dtype(call, ACL_BF16) : dtype_of(is_950 ? i->query : i->sinks);
    REQUIRE_ON_CHIP(call, dtype_of(i->sinks) == dtype, MISFIT, "%s has dtype %s; it must be %s", i->sinks->name,
                    dtype_name(dtype_of(i->sinks)), dtype_name(dtype));
    REQUIRE_ON_CHIP(call, is_950 ? features == USUAL_HEAD / 2 || features == USUAL_HEAD : features <= USUAL_HEAD,
                    MISFIT, "value has heads of size %" PRId64 "; with a sink that must be %s %d", features,
                    is_950 ? "64 or" : "at most", USUAL_HEAD);
    REQUIRE_ON_CHIP(call, !is_a2 || is_packed(i->layout), MISFIT, "inputLayout is \"%s\"; a sink needs a packed layout",
                    i->layout_name);
    REQUIRE_ON_CHIP(call, !is_950 || i->inner_precise == 0, MISFIT,
                    "innerPrecise is %" PRId64 "; with a sink it must be 0", i->inner_precise);
    return true;
}

/* Every product takes multiples of 16 up to 1024 in some calls, which has been checked. */
static bool check_block_size(Call *call, const Inference *i, const Attention *attention) {
    enum { UNIT = 128, LARGEST = 512 };
    int64_t size = i->block_size, features = attention->query.shape[FEATURE];
    bool decodes = attention->query.shape[POSITION] == 1;
    if (attention->key_rope.rank) return true;
    if (has_quirk(call, HAS_A2_LIMITS) && !decodes && !is_packed(i->layout))
        REQUIRE_ON_CHIP(call, size % UNIT == 0 && size <= LARGEST, MISFIT,
                        "blockSize is %" PRId64 "; with several queries it must be a multiple of %d, up to %d,", size,
                        UNIT, LARGEST);
    if (has_quirk(call, HAS_950_LIMITS) && features != USUAL_HEAD && features != USUAL_HEAD / 2)
        REQUIRE_ON_CHIP(call, size % UNIT == 0 || (decodes && size <= LARGEST), MISFIT,
                        "blockSize is %" PRId64 "; for heads of size %" PRId64
                        " it must be a multiple of %d, or with one query at most %d,",
                        size, features, UNIT, LARGEST);
    return true;
}

static bool check_paging(Call *call, const Inference *i, const Attention *attention) {
    const Paging *paging = &attention->paging;
    if (!has_quirk(call, HAS_A2_LIMITS)) return check_block_size(call, i, attention);
    REQUIRE_ON_CHIP(call,
                    i->key.at[0]->view.rank != ATTENTION_RANK || !strcmp(i->layout.name, "BNSD") ||
                        !strcmp(i->layout.name, "TND"),
                    MISFIT, "inputLayout is \"%s\"; a cache of rank 4 needs queries in BNSD or TND", i->layout_name);
    int64_t needed = 0;
    for (int64_t row = 0; row < paging->table.shape[0]; row++)
        needed += ceil_div(i->key_lengths->at[i->key_lengths->length > 1 ? row : 0], paging->block_size);
    REQUIRE_ON_CHIP(call, needed <= paging->blocks, MISFIT,
                    "the cache has %" PRId64 " blocks, but must have the %" PRId64
                    " that the sequences need together, even if they share some,",
                    paging->blocks, needed);
    return check_block_size(call, i, attention);
}

bool check_inference_limits(Call *call, const Inference *i, const Attention *attention) {
    return check_sizes(call, i, attention) && check_modes(call, i) && check_ropes(call, i, attention) &&
           (!attention->sinks.rank || check_sinks(call, i, attention)) &&
           (!attention->paging.table.rank || check_paging(call, i, attention));
}
