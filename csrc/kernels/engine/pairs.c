#include "kernels/engine/pairs.h"

#include "core/settings.h"

extern const PairLoops pair_loops_avx512;

/* Intel's cores issue the instruction at no more than half the rate of a fused multiply-add. */
const PairLoops *pair_loops(void) {
#ifdef HAS_AVX512
    if (settings()->isa == ISA_AVX512 && __builtin_cpu_is("amd") && __builtin_cpu_supports("avx512bf16"))
        return &pair_loops_avx512;
#endif
    return NULL;
}
