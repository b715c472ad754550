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

/* The dtype that a product is rounded to before it becomes one of `out`. */
aclDataType product_dtype(const Call *call, const Factors *factors, aclDataType out);

Rounding cube_rounding(const Call *call, aclDataType dtype);

/* `out` has as many elements as the product, in any shape. */
bool add_matmul(Call *call, Matmul *matmul, const View *shape, const View *out);

/* The product of [..., m, k] and a matrix [k, n], in FLOAT, with no rounding on the way. */
Source matrix_product(Call *call, Source left, Source right);
