/* Before Atlas A2, FLOAT16 has no Inf or NaN results: an overflow gives the largest finite value, and a NaN 0. */
#pragma once

#include "runtime/call/call.h"

static inline bool saturates(const Call *call, aclDataType dtype) {
    return call->chip->saturates && dtype == ACL_FLOAT16 && !call->exact;
}

/* A step for a floating tensor that holds FLOAT16 values. */
bool add_saturation(Call *call, const View *values);

bool saturate_float16_outputs(Call *call);

/* The last step of each operator that is not declared with `only_moves`. */
static inline bool saturate_results(Call *call) {
    return !call->chip->saturates || saturate_float16_outputs(call);
}
