/* Results must not depend on the caller's rounding, flush-to-zero and trap modes, nor change them. */
#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>

typedef unsigned FloatMode;

static inline FloatMode float_mode_enter(void) {
    enum { DEFAULT = 0x1F80, STICKY_FLAGS = 0x3F };
    FloatMode saved = _mm_getcsr();
    if ((saved & ~(unsigned)STICKY_FLAGS) != DEFAULT) _mm_setcsr(DEFAULT);
    return saved;
}

static inline void float_mode_leave(FloatMode saved) {
    if (_mm_getcsr() != saved) _mm_setcsr(saved);
}

#else
#include <fenv.h>

typedef fenv_t FloatMode;

static inline FloatMode float_mode_enter(void) {
    FloatMode saved;
    fegetenv(&saved);
    fesetenv(FE_DFL_ENV);
    return saved;
}

static inline void float_mode_leave(FloatMode saved) {
    fesetenv(&saved);
}

#endif
