/* The dtype in which operands of different dtypes meet, and the dtypes that a result may be cast to. */
#pragma once

#include "runtime/call/call.h"

/*
 * BOOL yields to integers, those to floats, and those to complex numbers. Compare these: GCC 12 miscompiles a
 * comparison of two bit tests.
 */
static inline int kind_of(aclDataType dtype) {
    return dtype_is_complex(dtype) ? 3 : dtype_is_floating(dtype) ? 2 : dtype != ACL_BOOL;
}

/* Returns ACL_DT_UNDEFINED for a pair without one. The wider unsigned types and the 8-bit floats mix with no other. */
aclDataType common_dtype(aclDataType a, aclDataType b);

/* Widens `promoted`, which starts as ACL_DT_UNDEFINED, to hold the tensor's values too. */
bool check_promotion(Call *call, const Operand *tensor, aclDataType *promoted);

/* Nothing complex becomes real, nothing floating becomes an integer, and only BOOL becomes BOOL. */
bool can_cast(aclDataType from, aclDataType to);

bool check_cast(Call *call, aclDataType result, const Operand *out);
