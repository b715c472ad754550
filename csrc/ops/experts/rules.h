/* What the operators that sort tokens and bring them back share. Pair t * K + k is token t with its k-th expert. */
#pragma once

#include "ops/experts.generated.h"

enum { LIMITS_EXPERTS_PER_TOKEN = ATLAS_A2 };

/* The limits of the operators that permute tokens. */
static inline bool check_pairs(Call *call, bool is_padded, int64_t pairs, int64_t each) {
    enum { MOST_PAIRS = (1 << 24) - 2, MOST_EACH = 512 };
    REQUIRE(call, !is_padded, MISFIT, "paddedMode is true; it must be false");
    REQUIRE(call, pairs <= MOST_PAIRS, MISFIT, "there are %" PRId64 " pairs of a token and an expert; the limit is %d",
            pairs, MOST_PAIRS);
    REQUIRE_ON_CHIP(call, each <= MOST_EACH || !has_quirk(call, LIMITS_EXPERTS_PER_TOKEN), MISFIT,
                    "each token has %" PRId64 " experts; the limit is %d", each, MOST_EACH);
    return true;
}

/* Their places must fit INT32. */
static inline bool check_pair_count(Call *call, const Operand *experts) {
    REQUIRE(call, view_count(&experts->view) <= INT32_MAX, MISFIT, "%s has shape %s; the limit is 2^31 - 1 elements",
            experts->name, shape_text(&experts->view).text);
    return true;
}
