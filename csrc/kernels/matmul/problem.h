/* What a batched matrix product is: its factors, their forms, and what becomes of its sums. */
#pragma once

#include "core/fractal_nz.h"
#include "kernels/engine/values.h"

typedef enum {
    PLAIN_MATRIX,
    /* FRACTAL_NZ: element (i, j) of the stored matrix is at (j / 16 * stored_rows + i) * 16 + j % 16. */
    BLOCKED_MATRIX,
    BLOCKED_TRANSPOSE,
    /* (integer + offset) * scale, with a row of those two for each group of terms. */
    QUANTISED_BYTES,
    QUANTISED_NIBBLES, /* the view counts these, but for its dtype, which is a byte's; the even one is the lower */
} RightForm;

/*
 * out = round_result(round_addend(beta * addend) + alpha * round_sum(sum)). An addend that `joins` is instead added to
 * the sum before its rounding. DOUBLE has no roundings.
 */
typedef struct {
    View addend; /* of the output's shape; rank 0 for none */
    bool joins;
    double alpha, beta;
    Rounding sum_rounding, addend_rounding, result_rounding;
} Finish;

/* The views are [..., m, k], [..., k, n] and [..., m, n], with one batch shape. None is empty. */
typedef struct {
    View left, right, out;
    Rounding left_rounding, right_rounding;
    RightForm right_form;
    int64_t stored_rows; /* of a blocked matrix, whose last two strides mean nothing */
    View scale, offset;  /* [groups, n]; rank 0 for no offset */
    int64_t group;       /* the terms in one */
    Finish finish;
} Matmul;
