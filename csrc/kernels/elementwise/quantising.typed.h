/* Turning reals into small integers. */
#pragma once

#include "kernels/engine/map.typed.h"
#include "kernels/simd/math/reals.h"

/* Ties go to even, and NaN gives 0. The bounds are whole numbers of at most 16 bits. */
ALSO_TO_BYTES KERNEL_INLINE Numbers formula_quantise(Numbers x, Numbers scale, Numbers offset, Numbers low,
                                                     Numbers high) {
    Numbers value = x * scale + offset;
    Numbers bounded = -above(-above(only_where(~is_nan(value), value), low), -high);
    return bounded + shifter() - shifter();
}
