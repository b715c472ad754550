/* What a batched matrix product is: its factors, their forms, and what becomes of its sums. */
#pragma once

#include "core/fractal_nz.h"
#include "kernels/engine/values.h"

typedef enum {
    PLAIN_MATRIX,
    /* FRACTAL_NZ, in strips of c columns: element (i, j) of the stored matrix is at (j / c * stored_rows + i) * c + j %
       c. */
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

/*
 * For two INT8 matrices: out = (sum + an INT32 addend) * by_column * by_row + a floating addend + offset. An INT8
 * result is rounded and saturates, and an INT32 one takes only its own kind of addend. Each view has the output's
 * shape, or rank 0.
 */
typedef struct {
    View by_column, by_row, offset;
} Scaling;

/* The views are [..., m, k], [..., k, n] and [..., m, n], with one batch shape. None is empty. */
typedef struct {
    View left, right, out;
    Rounding left_rounding, right_rounding;
    RightForm right_form;
    int64_t stored_rows; /* of a blocked matrix, or else 0; its last two strides only say whether it is transposed */
    View scale, offset;  /* [groups, n]; rank 0 for no offset */
    int64_t group;       /* the terms in one */
    Finish finish;
    Scaling scaling;
} Matmul;

/* The views that have the output's shape, unless their rank is 0. */
#define VIEWS_LIKE_OUTPUT(matmul)                                                                                      \
    &(matmul)->out, &(matmul)->finish.addend, &(matmul)->scaling.by_column, &(matmul)->scaling.by_row,                 \
        &(matmul)->scaling.offset
