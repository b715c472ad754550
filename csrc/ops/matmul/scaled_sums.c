/* aclnnAddmv, aclnnAddbmm and aclnnAddr, which form their product first, and then beta * self + alpha * product. */
#include "ops/matmul.generated.h"
#include "ops/shared/matmul.h"

typedef struct {
    const Operand *self, *left, *right, *out;
    const Scalar *alpha, *beta; /* one that was left out is 1 */
    aclDataType dtype;          /* that the tensors promote to */
} ScaledSum;

static bool check_scaled_sum(Call *call, ScaledSum *sum, const View *shape) {
    const Operand *tensors[] = {sum->self, sum->left, sum->right};
    sum->dtype = ACL_DT_UNDEFINED;
    for (int i = 0; i < COUNT_OF(tensors); i++)
        if (!check_dtype(call, tensors[i]) || !check_promotion(call, tensors[i], &sum->dtype)) return false;
    return (!sum->alpha->given || check_scalar(call, sum->alpha)) &&
           (!sum->beta->given || check_scalar(call, sum->beta)) &&
           check_broadcast_to(call, sum->self, shape, "the product") &&
           check_result_dtype(call, sum->out, sum->dtype) && check_cast(call, sum->dtype, sum->out) &&
           check_shape(call, INVALID, sum->out, shape, "that of the product");
}

static Source factor_of(const Scalar *scalar, aclDataType dtype) {
    return scalar->given ? of_value(scalar_as(scalar, dtype), dtype) : of_integer(1);
}

/* With a beta of 0, not even a NaN in self counts. The product is that of `a` and `b`. */
static bool store_scaled_sum(Call *call, const ScaledSum *sum, Source a, Source b) {
    aclDataType dtype = working_dtype(sum->dtype);
    Source addend = of_operand(sum->self);
    if (sum->beta->given && scalar_real(sum->beta) == 0)
        addend = of_integer(0);
    else if (sum->beta->given && scalar_real(sum->beta) != 1)
        addend = apply(call, EXPRESSION(FORMULA(mul), dtype, addend, factor_of(sum->beta, dtype)));
    return add_map(call, EXPRESSION(FORMULA(addcmul), dtype, addend, a, b, factor_of(sum->alpha, dtype)),
                   &sum->out->view);
}

/* The sums of the cube unit, as FLOAT. */
static bool store_with_cube_product(Call *call, const ScaledSum *sum, const Operand *left, const Operand *right,
                                    int64_t mode) {
    Factors factors;
    View product = call_temporary(call, &sum->out->view, ACL_FLOAT);
    return check_factors(call, left, right, mode, &factors) &&
           add_matmul(call, &factors.matmul, &factors.shape, &product) &&
           store_scaled_sum(call, sum, of(&product), of_integer(1));
}

bool plan_addmv(Call *call, const AddmvArguments *a) {
    ScaledSum sum = {
        .self = a->self, .left = a->mat, .right = a->vec, .out = a->out, .alpha = &a->alpha, .beta = &a->beta};
    const View *matrix = &a->mat->view;
    if (!check_rank(call, INVALID, a->mat, 2, 2) ||
        !check_shape(call, INVALID, a->vec, SHAPE(matrix->shape[1]), "for the columns of mat") ||
        !check_public_formats(call) || !check_scaled_sum(call, &sum, SHAPE(matrix->shape[0])))
        return false;
    if (set_has(FLOAT_DTYPES, matrix->dtype) && set_has(FLOAT_DTYPES, dtype_of(a->vec)))
        return store_with_cube_product(call, &sum, a->mat, a->vec, a->cube_math_type);
    View product = call_temporary(call, &a->out->view, working_dtype(sum.dtype));
    return add_fold(call, FOLD_SUM, EXPRESSION(FORMULA(mul), product.dtype, of(matrix), of(&a->vec->view)), 1U << 1,
                    &product) &&
           store_scaled_sum(call, &sum, of(&product), of_integer(1));
}

/* The batches are more terms of one product. */
bool plan_addbmm(Call *call, const AddbmmArguments *a) {
    ScaledSum sum = {
        .self = a->self, .left = a->batch1, .right = a->batch2, .out = a->out, .alpha = &a->alpha, .beta = &a->beta};
    const int64_t *first = a->batch1->view.shape, *second = a->batch2->view.shape;
    if (!check_rank(call, INVALID, a->batch1, 3, 3) ||
        !check_shape(call, INVALID, a->batch2, SHAPE(first[0], first[2], second[2]),
                     "with the batch and the columns of batch1") ||
        !check_public_formats(call) || !check_scaled_sum(call, &sum, SHAPE(first[1], second[2])))
        return false;
    if (is_empty(a->out)) return true;
    Operand left = *a->batch1, right = *a->batch2;
    view_move_axis(&left.view, 0, 1);
    left.view = reshaped_input(call, &left.view, SHAPE(first[1], first[0] * first[2]));
    right.view = reshaped_input(call, &right.view, SHAPE(first[0] * first[2], second[2]));
    return store_with_cube_product(call, &sum, &left, &right, a->cube_math_type);
}

static bool check_factor_kind(Call *call, const Scalar *factor, aclDataType dtype) {
    REQUIRE(call,
            !factor->given ||
                (factor->dtype == ACL_BOOL ? dtype == ACL_BOOL
                                           : dtype_is_floating(dtype) || !dtype_is_floating(factor->dtype)),
            INVALID, "%s has dtype %s, which does not suit tensors of %s", factor->name, dtype_name(factor->dtype),
            dtype_name(dtype));
    return true;
}

bool plan_addr(Call *call, const AddrArguments *a) {
    ScaledSum sum = {.self = a->self,
                     .left = a->vec1,
                     .right = a->vec2,
                     .out = a->out,
                     .alpha = &a->alpha_optional,
                     .beta = &a->beta_optional};
    if (!call_keep_apart(call, a->vec1) || !call_keep_apart(call, a->vec2) ||
        !check_rank(call, INVALID, a->vec1, 1, 1) || !check_rank(call, INVALID, a->vec2, 1, 1) ||
        !check_scaled_sum(call, &sum, SHAPE(a->vec1->view.shape[0], a->vec2->view.shape[0])) ||
        !check_factor_kind(call, sum.alpha, sum.dtype) || !check_factor_kind(call, sum.beta, sum.dtype))
        return false;
    return store_scaled_sum(call, &sum, kept(call, with_new_axis(a->vec1->view, 1, 1)), of_operand(a->vec2));
}
