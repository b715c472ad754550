/* Finds the element that a stable sort of a line would put in one place, in linear time: x; value, index. */
#pragma once

#include "kernels/engine/lines.h"
#include "kernels/sort/keys.h"

typedef struct {
    aclDataType dtype; /* see key_dtype */
    int64_t place;     /* from 0 on; the middle one for a median */
    enum {
        ANY_NAN,
        NAN_WINS,
        NAN_IS_SKIPPED
    } nans; /* the last two are for medians, and the second gives the first NaN */
} Rank;

LineLoop rank_loop;

static inline int64_t rank_scratch_values(int64_t length) {
    return capped_product(length, sizeof(SortEntry) / sizeof(Value));
}
