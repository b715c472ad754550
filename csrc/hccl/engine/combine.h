/* The arithmetic of reductions. It needs the default floating-point mode. */
#pragma once

#include <stdbool.h>

#include "hccl/hccl_types.h"

typedef struct {
    HcclDataType dtype;
    HcclReduceOp op;
    bool saturates; /* FP16 results turn Inf into the largest finite value, and NaN into 0 */
} Arithmetic;

/*
 * result = (terms[0] op terms[1]) op terms[2] and so on, rounded to the dtype at each step. Integers wrap, and a NaN
 * wins a maximum or minimum. A single term is copied. Any alignment will do, and the result may be one of the terms.
 */
void combine(Arithmetic arithmetic, const char *const *terms, uint32_t count, char *result, uint64_t bytes);
