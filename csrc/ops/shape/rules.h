/* The output of an operator that only moves the elements of one tensor. */
#pragma once

#include "ops/shape.generated.h"

static inline bool check_moved(Call *call, const Operand *self, const Operand *out, const View *shape,
                               const char *rule) {
    return check_dtype(call, self) && check_same_dtype(call, out, self) && check_shape(call, INVALID, out, shape, rule);
}

/* Copies a stretch of one axis to another place on it. */
static inline bool add_stretch_copy(Call *call, View from, int axis, Range stretch, View to, int64_t first) {
    view_slice(&from, axis, stretch.first, stretch.count);
    view_slice(&to, axis, first, stretch.count);
    return add_copy(call, &from, &to);
}
