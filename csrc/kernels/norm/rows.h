/* The inner loops of RMS normalisation and of its gradient: sum each row, then scale it while it is still cached. */
#pragma once

#include "core/view.h"
#include "kernels/simd/isa.h"

/* What row_sums adds up. */
typedef enum { SUM_OF_SQUARES, SUM_OF_SCALED_SQUARES, SUM_OF_GRADIENTS } SumKind;

/* Forward, `other` is the addend; backward it is dy, and `out` is dx. */
typedef struct {
    aclDataType dtype, gamma_dtype;
    aclDataType intermediate_dtype; /* the sum and the normalised value are rounded to it on the way */
    int64_t rows, columns;
    Rows x, other, out, sum; /* forward, `other` and `sum` may have NULL data */
    const void *gamma;
    float inverse_width;
    int64_t ahead; /* elements from here to the block that comes next */
} NormBlock;

typedef struct {
    void (*row_sums)(const NormBlock *block, SumKind kind, float *sums);
    void (*normalize)(const NormBlock *block, const float *rstd);
    void (*normalize_backward)(const NormBlock *block, const float *rstd, const float *means, float *dgamma);
} NormLoops;

extern const NormLoops EACH_ISA(norm_loops);
