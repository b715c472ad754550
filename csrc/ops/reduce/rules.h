/* The shape of a reduction's output. */
#pragma once

#include "ops/reduce.generated.h"
#include "ops/shared/statistics.h"

bool check_reduced_shape(Call *call, const Operand *out, const Operand *self, unsigned axes, bool keeps_axes);

/*
 * In some operators the vendor takes any shape for a single result, and does not look at all if the input is empty.
 * Then `out` may have any number of elements.
 */
bool check_reduced_shape_loosely(Call *call, const Operand *out, const Operand *self, unsigned axes, bool keeps_axes);

/* As check_axis, but gives that axis's bit. */
bool check_one_axis(Call *call, int64_t dim, const Operand *self, unsigned *axes);
