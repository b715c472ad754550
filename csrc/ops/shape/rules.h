/* The output of an operator that only moves the elements of one tensor. */
#pragma once

#include "ops/shape.generated.h"

static inline bool check_moved(Call *call, const Operand *self, const Operand *out, const View *shape,
                               const char *rule) {
    return check_dtype(call, self) && check_same_dtype(call, out, self) && check_shape(call, INVALID, out, shape, rule);
}
