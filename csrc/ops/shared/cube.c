#include "ops/shared/cube.h"

#include "ops/shared/checks.h"

bool choose_compute_type(Call *call, int mode, aclDataType promoted, int highest_mode, ComputeType *compute) {
    int hf32_bits = call->chip->hf32_fraction_bits;
    REQUIRE_ON_CHIP(call, mode >= KEEP_DTYPE && mode <= highest_mode, INVALID,
                    "cubeMathType is %d; it must be from 0 to %d", mode, highest_mode);
    if (call->exact) {
        *compute = (ComputeType){.dtype = ACL_DOUBLE, .operands = ROUND_NOTHING, .sum = ROUND_NOTHING};
        return true;
    }
    bool lacks_float = promoted == ACL_FLOAT && hf32_bits == 0;
    REQUIRE_ON_CHIP(call, !lacks_float || mode == ALLOW_FP32_DOWN_PRECISION || mode == USE_FP16, INVALID,
                    "cubeMathType is %d; FLOAT needs 1 or 2, which compute in FLOAT16,", mode);
    compute->dtype = lacks_float || (mode == USE_FP16 && dtype_size(promoted) > 1) ? ACL_FLOAT16 : promoted;
    compute->operands = compute->sum = rounding_to(compute->dtype, call->chip->saturates);
    if (compute->dtype == ACL_FLOAT && (mode == ALLOW_FP32_DOWN_PRECISION || mode == USE_HF32))
        compute->operands = hf32_bits == 10 ? ROUND_HF32_10_BITS : ROUND_HF32_11_BITS;
    return true;
}

Rounding operand_rounding(ComputeType compute, aclDataType dtype) {
    bool fits = compute.dtype == ACL_FLOAT ? dtype_size(dtype) == 2 : dtype == compute.dtype;
    return fits ? ROUND_NOTHING : compute.operands;
}
