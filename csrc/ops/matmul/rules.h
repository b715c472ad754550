/* What the matrix products share. */
#pragma once

#include "kernels/matmul/matmul.h"
#include "ops/matmul.generated.h"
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
bool add_product(Call *call, Matmul *matmul, const View *shape, const View *out);

/* The blocks in which a matrix, or a batch of them, is stored as FRACTAL_NZ: [..., ceil(c / C0), r to 16, C0]. */
View blocks_of(const View *stored);
