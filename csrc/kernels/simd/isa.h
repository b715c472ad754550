/*
 * A file named *.simd.c is compiled once per instruction set. It defines what it offers as PER_ISA(name), which only
 * adds the instruction set to the name. Other files declare EACH_ISA(name), and take ISA_CHOICE(name).
 */
#pragma once

#include "core/settings.h"

#if defined(__x86_64__)
#define EACH_ISA(name) name##_portable, name##_avx2, name##_avx512
#define ISA_CHOICE(name)                                                                                               \
    (settings()->isa == ISA_AVX512 ? &name##_avx512 : settings()->isa == ISA_AVX2 ? &name##_avx2 : &name##_portable)
#elif defined(__aarch64__)
#define EACH_ISA(name) name##_portable, name##_neon
#define ISA_CHOICE(name) (settings()->isa == ISA_NEON ? &name##_neon : &name##_portable)
#else
#define EACH_ISA(name) name##_portable
#define ISA_CHOICE(name) (&name##_portable)
#endif

/* For a loop that does little but read memory. Zen 4 does that a tenth faster with 256-bit loads than with wider ones.
 */
#if defined(__x86_64__)
#define READING_CHOICE(name) (settings()->isa == ISA_AVX512 ? &name##_avx2 : ISA_CHOICE(name))
#else
#define READING_CHOICE(name) ISA_CHOICE(name)
#endif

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
#define REAL_CHOICE(name, dtype) ((dtype) == ACL_DOUBLE ? ISA_CHOICE(name##_f64) : ISA_CHOICE(name##_f32))
#define NUMBER_CHOICE(name, dtype) (dtype_is_floating(dtype) ? REAL_CHOICE(name, dtype) : ISA_CHOICE(name##_i64))
