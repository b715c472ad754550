/* Copies elements with all their bits, whatever their dtype. */
#pragma once

#include "core/view.h"
#include "kernels/simd/isa.h"

/* The rectangles lie apart, or else exactly on each other. */
typedef void RawCopy(Rectangle to, Rectangle from, int64_t size);
RawCopy EACH_ISA(raw_copy);

static inline void copy_raw(Rectangle to, Rectangle from, aclDataType dtype) {
    RawCopy *copy = ISA_CHOICE(raw_copy);
    copy(to, from, dtype_size(dtype));
}
