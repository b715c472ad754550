/* The matrix product as a step, with the checks and roundings of the chips' cube units. */
#pragma once

#include "kernels/matmul/matmul.h"
#include "ops/shared/checks.h"
#include "ops/shared/compose.h"
#include "ops/shared/cube.h"

typedef struct {
    Matmul matmul; /* all but its output and the addend */
    View shape;    /* of the product: [..., m, n] */
    ComputeType compute;
    bool is_narrow_pair; /* both matrices have one 16-bit dtype */
    bool is_blocked;
} Factors;

/* Checks the dtypes, the inner extents, the batches and cubeMathType. A vector is taken as a row, or as a column. */
bool check_factors(Call *call, const Operand *left, const Operand *right, int64_t mode, Factors *factors);

/* Takes the right matrix as FRACTAL_NZ. Its view is the product's, and may be the transpose of the operand's. */
bool take_blocks(Call *call, const Operand *right, Matmul *matmul);

/* For the operators that take only such weights. An exact call has them as they were before. */
static inline bool check_is_blocked(Call *call, const Operand *weight) {
    return call->exact || check_format(call, weight, BIT(ACL_FORMAT_FRACTAL_NZ));
}

/* Checks the inner extents and the batches of the two views in `factors`, and gives it the product's shape. */
bool check_shapes_meet(Call *call, const Operand *left, const Operand *right, Factors *factors);

/* Gives sums without terms a single term of zero, so that their addends still count. */
void avoid_empty_sums(Call *call, Matmul *matmul);

/* The extent along which a matrix's memory runs. */
static inline int64_t innermost_extent(const View *matrix) {
    bool is_transposed = matrix->stride[matrix->rank - 2] == 1 && matrix->stride[matrix->rank - 1] != 1 &&
                         matrix->shape[matrix->rank - 1] > 1;
    return matrix->shape[matrix->rank - 1 - is_transposed];
}

/* A2's limit on that, for most of its fused products. */
bool check_innermost_extent(Call *call, const Operand *matrix);

/* The dtype that a product is rounded to before it becomes one of `out`. */
aclDataType product_dtype(const Call *call, const Factors *factors, aclDataType out);

Rounding cube_rounding(const Call *call, aclDataType dtype);

/* `out` has as many elements as the product, in any shape. */
bool add_matmul(Call *call, Matmul *matmul, const View *shape, const View *out);

/* The product of [..., m, k] and a matrix [k, n], in FLOAT, with no rounding on the way. */
Source matrix_product(Call *call, Source left, Source right);
