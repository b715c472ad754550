/* Numbers that are INT64. Their files are compiled with -fwrapv, so overflow wraps. */
#pragma once

#include "kernels/simd/simd.h"

typedef int64_t Number;
typedef int64_t Total;
typedef int64_t Numbers __attribute__((vector_size(LANES * 4)));
typedef Numbers Mask;
typedef Longs NumberBits;

#define NUMBER_DTYPE ACL_INT64
enum { IS_FLOAT = false, IS_DOUBLE = false };
enum { NUMBER_LANES = WIDE_LANES };
