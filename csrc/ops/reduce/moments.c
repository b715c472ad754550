/* The reductions that take more than one step: variances, norms, and the logarithm of a sum of exponentials. */
#include <math.h>

#include "ops/reduce/rules.h"

enum {
    ROUNDS_MEAN = BEFORE_ASCEND950, /* to self's dtype, between the two passes of a variance */
    LARGE_ORDER_IS_INFINITE = BEFORE_ASCEND950,
    NORM_DTYPE_IS_OWN_OR_FLOAT = ASCEND950,
    COMPUTES_NORMS_IN_FLOAT = BEFORE_ASCEND950, /* DOUBLE ones too */
    LOG_SUM_EXP_NEEDS_PUBLIC_FORMATS = ASCEND950,
};

static bool plan_spread(Call *call, const StdArguments *a, Formula finish) {
    const View *self = &a->self->view, *out = &a->out->view;
    unsigned axes;
    if (!check_dtype(call, a->self) || !check_result_dtype(call, a->out, self->dtype) ||
        !check_axes(call, &a->dim, a->self, &axes) || !check_reduced_shape(call, a->out, a->self, axes, a->keepdim))
        return false;
    double count = reduced_count(self, axes), freedom = count - (double)a->correction;
    if (is_empty(a->self) || freedom <= 0) return add_fill(call, of_real(count <= 1 ? NAN : INFINITY), out);
    aclDataType dtype = real_dtype(self->dtype);
    View mean = folded_temporary(call, self, axes, has_quirk(call, ROUNDS_MEAN) ? self->dtype : dtype);
    View variance = folded_temporary(call, self, axes, dtype);
    return add_moments(call, self, axes, freedom, &mean, &variance) &&
           add_finish(call, finish, &variance, NOTHING, out);
}

bool plan_std(Call *call, const StdArguments *a) {
    return plan_spread(call, a, FORMULA(sqrt));
}
bool plan_var_correction(Call *call, const VarCorrectionArguments *a) {
    return plan_spread(call, a, NO_FORMULA);
}

static bool plan_norm_as(Call *call, const NormArguments *a, aclDataType usual) {
    unsigned axes;
    if (!check_dtype(call, a->self) || !check_result_dtype(call, a->out, usual) || !check_scalar(call, &a->p_scalar) ||
        !check_axes(call, &a->dim, a->self, &axes) || !check_reduced_shape(call, a->out, a->self, axes, a->keepdim))
        return false;
    double order = scalar_float(call, &a->p_scalar);
    if (has_quirk(call, LARGE_ORDER_IS_INFINITE) && fabs(order) == 0x1p31) order *= INFINITY;
    const View *self = &a->self->view, *out = &a->out->view;
    if (self->dtype != ACL_DOUBLE || !has_quirk(call, COMPUTES_NORMS_IN_FLOAT))
        return add_vector_norm(call, self, real_dtype(self->dtype), order, axes, out);
    View narrow = call_temporary(call, out, ACL_FLOAT);
    return add_vector_norm(call, self, ACL_FLOAT, order, axes, &narrow) && add_copy(call, &narrow, out);
}

bool plan_norm(Call *call, const NormArguments *a) {
    return plan_norm_as(call, a, dtype_is_floating(dtype_of(a->self)) ? dtype_of(a->self) : ACL_FLOAT);
}

bool plan_linalg_vector_norm(Call *call, const LinalgVectorNormArguments *a) {
    if (!check_exact_dtype(call, a->out, a->dtype)) return false;
    REQUIRE_ON_CHIP(
        call, !has_quirk(call, NORM_DTYPE_IS_OWN_OR_FLOAT) || a->dtype == dtype_of(a->self) || a->dtype == ACL_FLOAT,
        INVALID, "dtype is %s; it must be FLOAT or that of self, %s,", dtype_name(a->dtype),
        dtype_name(dtype_of(a->self)));
    return plan_norm_as(call, &(NormArguments){a->self, a->ord, a->dims, a->keep_dims, a->out}, a->dtype);
}

bool plan_log_sum_exp(Call *call, const LogSumExpArguments *a) {
    const View *self = &a->self->view, *out = &a->out->view;
    aclDataType dtype = real_dtype(self->dtype);
    unsigned axes;
    if (!check_dtype(call, a->self) ||
        (has_quirk(call, LOG_SUM_EXP_NEEDS_PUBLIC_FORMATS) && !check_public_formats(call)) ||
        !check_result_dtype(call, a->out, dtype_is_floating(self->dtype) ? self->dtype : dtype) ||
        !check_axes(call, &a->dim, a->self, &axes) || !check_reduced_shape(call, a->out, a->self, axes, a->keep_dim))
        return false;
    if (is_empty(a->self)) return add_fill(call, of_real(-INFINITY), out);
    View top = folded_temporary(call, self, axes, dtype), sums = folded_temporary(call, self, axes, dtype);
    add_fold(call, FOLD_MAX, EXPRESSION(NO_FORMULA, dtype, of(self)), axes, &top);
    add_fold(call, FOLD_SUM, EXPRESSION(FORMULA(exp_below), dtype, of(self), of(&top)), axes, &sums);
    return add_finish(call, FORMULA(log_above), &sums, of(&top), out);
}
