/* The dtype in which the cube unit multiplies, for convolutions and matrix products. */
#pragma once

#include "kernels/engine/convert.h"
#include "runtime/call/call.h"

/* The values of cubeMathType. */
enum { KEEP_DTYPE, ALLOW_FP32_DOWN_PRECISION, USE_FP16, USE_HF32, USE_FP32_ADD };

typedef struct {
    aclDataType dtype; /* FLOAT for HF32 */
    Rounding operands, sum;
} ComputeType;

bool choose_compute_type(Call *call, int mode, aclDataType promoted, int highest_mode, ComputeType *compute);

/*
 * An operand that has the compute type already is not converted, and so does not saturate. A 16-bit operand needs no
 * rounding to HF32, which holds all its values.
 */
Rounding operand_rounding(ComputeType compute, aclDataType dtype);
