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

/* `mean_out` may be NULL. */
static bool add_spread(Call *call, const View *self, unsigned axes, int64_t correction, Formula finish, const View *out,
                       const View *mean_out) {
    aclDataType dtype = real_dtype(self->dtype);
    double count = reduced_count(self, axes), freedom = count - (double)correction;
    if (view_count(self) == 0 || freedom <= 0)
        return add_fill(call, of_real(count <= 1 ? NAN : INFINITY), out) &&
               (!mean_out || add_sum(call, EXPRESSION(NO_FORMULA, dtype, of(self)), axes, count, mean_out));
    View mean = folded_temporary(call, self, axes, has_quirk(call, ROUNDS_MEAN) ? self->dtype : dtype);
    View variance = folded_temporary(call, self, axes, dtype);
    return add_moments(call, self, axes, freedom, &mean, &variance) &&
           add_finish(call, finish, &variance, NOTHING, out) &&
           (!mean_out || add_finish(call, NO_FORMULA, &mean, NOTHING, mean_out));
}

static bool plan_spread(Call *call, const StdArguments *a, Formula finish) {
    unsigned axes;
    return check_dtype(call, a->self) && check_result_dtype(call, a->out, dtype_of(a->self)) &&
           check_axes(call, &a->dim, a->self, &axes) && check_reduced_shape(call, a->out, a->self, axes, a->keepdim) &&
           add_spread(call, &a->self->view, axes, a->correction, finish, &a->out->view, NULL);
}

bool plan_std(Call *call, const StdArguments *a) {
    return plan_spread(call, a, FORMULA(sqrt));
}
bool plan_var_correction(Call *call, const VarCorrectionArguments *a) {
    return plan_spread(call, a, NO_FORMULA);
}

/* A single result may have any shape of one element. */
static bool check_moment(Call *call, const Operand *out, const VarMeanArguments *a, unsigned axes) {
    return check_result_dtype(call, out, dtype_of(a->self)) &&
           (is_empty(a->self) ? check_reduced_shape : check_reduced_shape_loosely)(call, out, a->self, axes,
                                                                                   a->keepdim);
}

static bool plan_spread_and_mean(Call *call, const VarMeanArguments *a, Formula finish) {
    unsigned axes;
    return check_dtype(call, a->self) && check_axes(call, &a->dim, a->self, &axes) &&
           check_moment(call, a->var_out, a, axes) && check_moment(call, a->mean_out, a, axes) &&
           add_spread(call, &a->self->view, axes, a->correction, finish, &a->var_out->view, &a->mean_out->view);
}

bool plan_var_mean(Call *call, const VarMeanArguments *a) {
    return plan_spread_and_mean(call, a, NO_FORMULA);
}
bool plan_std_mean_correction(Call *call, const StdMeanCorrectionArguments *a) {
    return plan_spread_and_mean(
        call, &(VarMeanArguments){a->self, a->dim, a->correction, a->keepdim, a->std_out, a->mean_out}, FORMULA(sqrt));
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
