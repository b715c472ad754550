#include "kernels/kernels.h"

#include "core/settings.h"

extern const Kernels portable_kernels, avx2_kernels, avx512_kernels, neon_kernels;

const Kernels *kernels(void) {
    switch (settings()->isa) {
#if defined(__x86_64__)
    case ISA_AVX2: return &avx2_kernels;
    case ISA_AVX512: return &avx512_kernels;
#elif defined(__aarch64__)
    case ISA_NEON: return &neon_kernels;
#endif
    default: return &portable_kernels;
    }
}

Rounding rounding_to(aclDataType dtype, bool saturating) {
    switch (dtype) {
    case ACL_FLOAT16: return saturating ? ROUND_FLOAT16_SATURATING : ROUND_FLOAT16;
    case ACL_BF16: return saturating ? ROUND_BF16_SATURATING : ROUND_BF16;
    case ACL_HIFLOAT8: return ROUND_HIFLOAT8;
    case ACL_FLOAT8_E4M3FN: return ROUND_E4M3;
    default: return ROUND_NOTHING;
    }
}
