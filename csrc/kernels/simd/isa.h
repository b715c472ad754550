/*
 * A file named *.simd.c is compiled once per instruction set. It defines what it offers as PER_ISA(name), which only
 * adds the instruction set to the name. Other files declare EACH_ISA(name), and take ISA_CHOICE(name).
 *
 * The build says which instruction sets it has, beside the portable one, by HAS_AVX2, HAS_AVX512 and HAS_NEON.
 */
#pragma once

#include "core/settings.h"

#define EACH_ISA(name) name##_portable, name##_avx2, name##_avx512, name##_neon

/*
 * The initialiser of an array that is indexed by Isa. Most loops for DOUBLE and INT64 gain too little from AVX-512 to
 * be worth compiling for it, so the WIDE forms give it those of AVX2.
 */
#if defined(HAS_AVX512)
#define ISA_TABLE(name)                                                                                                \
    { [ISA_PORTABLE] = &name##_portable, [ISA_AVX2] = &name##_avx2, [ISA_AVX512] = &name##_avx512 }
#define WIDE_ISA_TABLE(name)                                                                                           \
    { [ISA_PORTABLE] = &name##_portable, [ISA_AVX2] = &name##_avx2, [ISA_AVX512] = &name##_avx2 }
#elif defined(HAS_AVX2)
#define ISA_TABLE(name)                                                                                                \
    { [ISA_PORTABLE] = &name##_portable, [ISA_AVX2] = &name##_avx2 }
#elif defined(HAS_NEON)
#define ISA_TABLE(name)                                                                                                \
    { [ISA_PORTABLE] = &name##_portable, [ISA_NEON] = &name##_neon }
#else
#define ISA_TABLE(name)                                                                                                \
    { [ISA_PORTABLE] = &name##_portable }
#endif
#ifndef WIDE_ISA_TABLE
#define WIDE_ISA_TABLE ISA_TABLE
#endif

/* For a loop that is compiled just once, since it is bound by memory on any vector instruction set. */
#if defined(HAS_AVX2)
#define VECTOR_ISA(name) &name##_avx2
#elif defined(HAS_NEON)
#define VECTOR_ISA(name) &name##_neon
#else
#define VECTOR_ISA(name) NULL
#endif

#define ISA_CHOICE(name) ((__typeof__(&name##_portable)[])ISA_TABLE(name))[settings()->isa]
#define WIDE_ISA_CHOICE(name) ((__typeof__(&name##_portable)[])WIDE_ISA_TABLE(name))[settings()->isa]

/* The build defines ISA_NAME. The preprocessor needs two more levels to paste its value. */
#define PER_ISA(name) WITH_SUFFIX(name, ISA_NAME)
#define WITH_SUFFIX(name, suffix) PASTE_SUFFIX(name, suffix)
#define PASTE_SUFFIX(name, suffix) name##_##suffix

/*
 * The same for a file named *.typed.c, which is also compiled once per working dtype: for all three numbers, or for
 * the two reals. The build defines NUMBER_NAME.
 */
#define PER_NUMBER(name) PER_ISA(WITH_SUFFIX(name, NUMBER_NAME))
#define EACH_REAL(name) EACH_ISA(name##_f32), EACH_ISA(name##_f64)
#define EACH_NUMBER(name) EACH_REAL(name), EACH_ISA(name##_i64)
#define REAL_CHOICE(name, dtype) ((dtype) == ACL_DOUBLE ? WIDE_ISA_CHOICE(name##_f64) : ISA_CHOICE(name##_f32))
#define NUMBER_CHOICE(name, dtype) (dtype_is_floating(dtype) ? REAL_CHOICE(name, dtype) : WIDE_ISA_CHOICE(name##_i64))
