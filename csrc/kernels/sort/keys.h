/* The order of values: NaN is the largest, and the two zeros are equal. */
#pragma once

#include <string.h>

#include "kernels/engine/values.h"

/* What a line of this dtype is read as: FLOAT, DOUBLE, INT64 or UINT64. */
static inline aclDataType key_dtype(aclDataType dtype) {
    return dtype == ACL_UINT64 ? ACL_UINT64 : working_dtype(dtype);
}

typedef struct {
    uint64_t key;
    int64_t index;
} SortEntry;

/* Keys are in the order of their values. That of a NaN has all its bits set. */
static inline __attribute__((always_inline)) uint64_t key_of(const void *line, int64_t index, aclDataType dtype) {
    const uint64_t sign = UINT64_C(1) << 63;
    if (dtype == ACL_UINT64 || dtype == ACL_INT64)
        return ((const uint64_t *)line)[index] ^ (dtype == ACL_INT64 ? sign : 0);
    double value = (dtype == ACL_FLOAT ? ((const float *)line)[index] : ((const double *)line)[index]) + 0.0;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t flip = -(bits >> 63); /* negating keeps the low zeros of a FLOAT, which a radix sort then skips */
    return value != value ? UINT64_MAX : (((bits & ~sign) ^ flip) - flip) ^ sign;
}
