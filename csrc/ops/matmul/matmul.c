/* The plain matrix products, and the dot product. */
#include "ops/shared/matmul.h"
#include "ops/matmul.generated.h"

enum { MAX_MATMUL_RANK = 6 };

static bool check_product_dtype(Call *call, const Operand *left, const Operand *right, const Operand *out) {
    return check_result_dtype(call, out, common_dtype(dtype_of(left), dtype_of(right))) &&
           check_public_format(call, out);
}

static bool add_rounded_matmul(Call *call, Factors *factors, const Operand *out) {
    factors->matmul.finish.sum_rounding = cube_rounding(call, product_dtype(call, factors, dtype_of(out)));
    return add_matmul(call, &factors->matmul, &factors->shape, &out->view);
}

static bool plan_of_rank(Call *call, const MmArguments *a, int rank) {
    Factors factors;
    return check_rank(call, INVALID, a->self, rank, rank) && check_rank(call, INVALID, a->mat2, rank, rank) &&
           check_factors(call, a->self, a->mat2, a->cube_math_type, &factors) &&
           check_product_dtype(call, a->self, a->mat2, a->out) &&
           check_shape(call, INVALID, a->out, &factors.shape, "that of the product") &&
           add_rounded_matmul(call, &factors, a->out);
}

bool plan_mm(Call *call, const MmArguments *a) {
    return plan_of_rank(call, a, 2);
}
bool plan_matmul_weight_nz(Call *call, const MatmulWeightNzArguments *a) {
    return check_is_blocked(call, a->mat2) && plan_mm(call, a);
}
bool plan_batch_mat_mul(Call *call, const BatchMatMulArguments *a) {
    return plan_of_rank(call, a, 3);
}

bool plan_mv(Call *call, const MvArguments *a) {
    Factors factors;
    return check_factors(call, a->self, a->vec, a->cube_math_type, &factors) &&
           add_rounded_matmul(call, &factors, a->out);
}

static bool add_dot(Call *call, const Operand *left, const Operand *right, const Operand *out) {
    aclDataType dtype = common_dtype(dtype_of(left), dtype_of(right));
    return add_fold(call, FOLD_SUM, EXPRESSION(FORMULA(mul), dtype, of(&left->view), of(&right->view)), 1, &out->view);
}

bool plan_dot(Call *call, const DotArguments *a) {
    return add_dot(call, a->self, a->tensor, a->out);
}

/* The vendor reshapes the product to whatever `out` is. */
bool plan_matmul(Call *call, const MatmulArguments *a) {
    bool has_rows = a->self->view.rank > 1, has_columns = a->mat2->view.rank > 1;
    Factors factors;
    if (!check_rank(call, INVALID, a->self, 1, MAX_MATMUL_RANK) ||
        !check_rank(call, INVALID, a->mat2, 1, MAX_MATMUL_RANK) ||
        !check_factors(call, a->self, a->mat2, a->cube_math_type, &factors) ||
        !check_product_dtype(call, a->self, a->mat2, a->out))
        return false;
    View expected = factors.shape;
    if (!has_rows) view_drop_axis(&expected, expected.rank - 2);
    if (!has_columns) view_drop_axis(&expected, expected.rank - 1);
    if (!offer_shape(call, a->out, &expected)) return false;
    if (reduced_count(&a->out->view, ~0U) != reduced_count(&expected, ~0U))
        return check_shape(call, INVALID, a->out, &expected, "that of the product, or another of as many elements");
    return has_rows || has_columns ? add_rounded_matmul(call, &factors, a->out)
                                   : add_dot(call, a->self, a->mat2, a->out);
}
