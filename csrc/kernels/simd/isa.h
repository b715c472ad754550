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

/* The build defines ISA_NAME. The preprocessor needs two more levels to paste its value. */
#define PER_ISA(name) WITH_SUFFIX(name, ISA_NAME)
#define WITH_SUFFIX(name, suffix) PASTE_SUFFIX(name, suffix)
#define PASTE_SUFFIX(name, suffix) name##_##suffix
