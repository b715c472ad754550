/* aclnnAddmm and aclnnBaddbmm: beta * self + alpha * product. The family's page lists their cases. */
#include <math.h>

#include "ops/matmul.generated.h"
#include "ops/shared/matmul.h"

enum { KEEPS_PRODUCT_IN_FLOAT = ATLAS_A2 }; /* for two matrices of one 16-bit dtype, in some modes */

typedef struct {
    const Operand *self, *left, *right, *out;
    const Scalar *alpha, *beta;
    int64_t mode;
    bool is_batched;
} Addition;

static double factor_of(const Call *call, const Scalar *scalar) {
    double value = scalar_float(call, scalar);
    if (call->exact) return value;
    return fabs(value) <= NEGLIGIBLE ? 0 : fabs(value - 1) <= NEGLIGIBLE ? 1 : value;
}

static void choose_roundings(const Call *call, const Addition *a, const Factors *factors, Finish *finish) {
    aclDataType product = product_dtype(call, factors, dtype_of(a->out)), added = dtype_of(a->self);
    bool has_addend = finish->addend.rank, is_linear_layer = a->self->view.rank == 1 || a->self->view.shape[0] == 1;
    is_linear_layer &= a->self->view.rank > 0 && a->self->view.shape[a->self->view.rank - 1] == factors->shape.shape[1];
    finish->joins = !a->is_batched && is_linear_layer && finish->alpha == 1 && finish->beta == 1;
    if (factors->is_narrow_pair && !finish->joins) {
        bool has_mode =
            a->is_batched ? a->mode == KEEP_DTYPE : has_addend && (a->mode == KEEP_DTYPE || a->mode == USE_HF32);
        if (has_mode && has_quirk(call, KEEPS_PRODUCT_IN_FLOAT)) product = ACL_FLOAT;
        if (has_addend && (a->mode == USE_FP32_ADD || dtype_of(a->out) == ACL_FLOAT)) product = added = ACL_FLOAT;
    }
    finish->sum_rounding = cube_rounding(call, product);
    finish->addend_rounding = rounding_to(added, false);
    if (finish->joins || (!has_addend && finish->alpha == 1)) return;
    finish->result_rounding = rounding_to(has_addend ? common_dtype(product, added) : product, false);
}

static bool check_addition(Call *call, const Addition *a, Factors *factors) {
    int rank = a->is_batched ? 3 : 2;
    if (!check_rank(call, INVALID, a->left, rank, rank) || !check_rank(call, INVALID, a->right, rank, rank) ||
        !check_factors(call, a->left, a->right, a->mode, factors) || !check_dtype(call, a->self) ||
        !check_public_format(call, a->self) || !check_scalar(call, a->alpha) || !check_scalar(call, a->beta) ||
        !check_result_dtype(call, a->out, common_dtype(dtype_of(a->left), dtype_of(a->right))) ||
        !check_broadcast_to(call, a->self, &factors->shape, "the product") ||
        !offer_shape(call, a->out, &factors->shape))
        return false;
    return (is_empty(a->out) && reduced_count(&factors->shape, ~0U) == 0) ||
           check_shape(call, INVALID, a->out, &factors->shape, "that of the product");
}

static bool plan_addition(Call *call, const Addition *a) {
    const View *self = &a->self->view, *out = &a->out->view;
    Factors factors;
    if (!call_keep_apart(call, a->left) || !call_keep_apart(call, a->right) || !check_addition(call, a, &factors))
        return false;
    Finish *finish = &factors.matmul.finish;
    *finish = (Finish){.alpha = factor_of(call, a->alpha), .beta = factor_of(call, a->beta)};
    bool has_terms = a->left->view.shape[a->left->view.rank - 1] > 0;
    if (a->is_batched ? !has_terms && finish->beta != 0 : !has_terms || finish->alpha == 0)
        return add_map(call, EXPRESSION(FORMULA(mul), self->dtype, of(self), of_real(finish->beta)), out);
    if (finish->beta != 0) {
        finish->addend = *self;
        view_broadcast(&finish->addend, &factors.shape);
    } else if (a->self != a->out) {
        call_leave_alone(a->self);
    }
    choose_roundings(call, a, &factors, finish);
    return add_matmul(call, &factors.matmul, &factors.shape, out);
}

bool plan_addmm(Call *call, const AddmmArguments *a) {
    return plan_addition(call, &(Addition){.self = a->self,
                                           .left = a->mat1,
                                           .right = a->mat2,
                                           .out = a->out,
                                           .alpha = &a->alpha,
                                           .beta = &a->beta,
                                           .mode = a->cube_math_type,
                                           .is_batched = false});
}

bool plan_addmm_weight_nz(Call *call, const AddmmWeightNzArguments *a) {
    return check_is_blocked(call, a->mat2) && check_dtype_among(call, a->mat1, BIT(ACL_FLOAT16) | BIT(ACL_BF16)) &&
           plan_addmm(call, a);
}

bool plan_baddbmm(Call *call, const BaddbmmArguments *a) {
    return plan_addition(call, &(Addition){.self = a->self,
                                           .left = a->batch1,
                                           .right = a->batch2,
                                           .out = a->out,
                                           .alpha = &a->alpha,
                                           .beta = &a->beta,
                                           .mode = a->cube_math_type,
                                           .is_batched = true});
}
