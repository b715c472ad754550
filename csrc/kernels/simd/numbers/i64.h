/*
 * Numbers that are INT64. Their files are compiled with -fwrapv, so overflow wraps. A file of loops for narrower
 * integers first names them in the three macros below.
 */
#pragma once

#include "kernels/simd/simd.h"

#ifndef NUMBER_DTYPE
#define NUMBER_DTYPE ACL_INT64
#define INTEGER int64_t
#define UNSIGNED_INTEGER uint64_t
#endif

typedef INTEGER Number;
typedef int64_t Total;
typedef Number Numbers __attribute__((vector_size(LANES * 4)));
typedef Numbers Mask;
typedef UNSIGNED_INTEGER NumberBits __attribute__((vector_size(LANES * 4)));

enum { IS_FLOAT = false, IS_DOUBLE = false };
enum { NUMBER_LANES = sizeof(Numbers) / sizeof(Number) };
