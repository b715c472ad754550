/* Converts consecutive elements straight from one of the most common dtypes to another, with no buffer in between. */
#pragma once

#include "core/view.h"
#include "kernels/simd/isa.h"

typedef void CastRun(void *to, aclDataType target, const void *from, aclDataType source, int64_t count);
CastRun EACH_ISA(cast_run);

/*
 * Converts as values.h says. It returns false, and does nothing, if the dtypes have no direct cast or the elements are
 * only a few. It may do so too if neither side is dense.
 */
bool cast_rectangle(Rectangle to, aclDataType target, Rectangle from, aclDataType source);

bool has_direct_cast(aclDataType target, aclDataType source);
