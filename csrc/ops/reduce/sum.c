/* Sums, means and products. */
#include <math.h>

#include "kernels/reduce/running.h"
#include "ops/reduce/rules.h"
#include "ops/shared/compose.h"

/* self is converted to `dtype`, castable or not, and `out` has that. */
static bool check_total(Call *call, const Operand *self, unsigned axes, bool keeps_axes, aclDataType dtype,
                        const Operand *out) {
    return check_dtype(call, self) && check_dtype_argument(call, "dtype", dtype) &&
           check_exact_dtype(call, out, dtype) && check_reduced_shape_loosely(call, out, self, axes, keeps_axes);
}

/* The parts of complex numbers are summed one by one. `divisor` may be NULL. */
static bool add_total(Call *call, const View *self, unsigned axes, aclDataType dtype, const double *divisor,
                      const View *out) {
    for (int part = 0; part < part_count(out->dtype); part++) {
        View terms = view_part(self, part), sums = view_part(out, part);
        const Expression *values = EXPRESSION(NO_FORMULA, part_dtype(dtype), of(&terms));
        if (part >= part_count(self->dtype) || part >= part_count(dtype))
            add_fill(call, of_real(0), &sums);
        else
            divisor ? add_sum(call, values, axes, *divisor, &sums) : add_fold(call, FOLD_SUM, values, axes, &sums);
    }
    return !call->status;
}

bool plan_reduce_sum(Call *call, const ReduceSumArguments *a) {
    unsigned axes;
    return check_axes(call, &a->dims, a->self, &axes) &&
           check_total(call, a->self, axes, a->keep_dims, a->dtype, a->out) &&
           add_total(call, &a->self->view, axes, a->dtype, NULL, &a->out->view);
}

bool plan_reduce_nansum(Call *call, const ReduceNansumArguments *a) {
    unsigned axes;
    if (!check_axes(call, &a->dim, a->self, &axes) || !check_total(call, a->self, axes, a->keep_dim, a->dtype, a->out))
        return false;
    Source self = of_operand(a->self);
    bool sums_reals = dtype_is_floating(a->dtype);
    Expression cleaned = {FORMULA(nan_to_num),
                          sums_reals ? a->dtype : ACL_FLOAT,
                          {self, of_real(0), of_real(INFINITY), of_real(-INFINITY)}};
    if (sums_reals) return add_fold(call, FOLD_SUM, &cleaned, axes, &a->out->view);
    if (dtype_is_floating(dtype_of(a->self))) self = apply(call, &cleaned);
    return add_fold(call, FOLD_SUM, EXPRESSION(NO_FORMULA, a->dtype, self), axes, &a->out->view);
}

/* `axes` is one axis or all. */
static bool add_complex_product(Call *call, const View *self, unsigned axes, const View *out) {
    if (view_count(self) == 0) return add_fill(call, of_real(1), out);
    Source factors = as_dtype(call, of(self), dtype_is_complex(self->dtype) ? self->dtype : out->dtype);
    if (call->status) return false;
    View lines = axes == ~0U ? *factors.tensor : with_axis_last(factors.tensor, __builtin_ctz(axes));
    View parts[] = {view_part(&lines, REAL_PART), view_part(&lines, IMAGINARY_PART), view_part(out, REAL_PART),
                    view_part(out, IMAGINARY_PART)};
    int64_t length = view_count(self) / view_count(out);
    return add_lines(
        call, (Lines){.loop = complex_product_loop,
                      .count = view_count(out),
                      .inputs = {each_line(&parts[0], length, ACL_DOUBLE), each_line(&parts[1], length, ACL_DOUBLE)},
                      .outputs = {each_line(&parts[2], 1, ACL_DOUBLE), each_line(&parts[3], 1, ACL_DOUBLE)}});
}

static bool plan_product(Call *call, const Operand *self, unsigned axes, bool keeps_axes, aclDataType dtype,
                         const Operand *out) {
    if (!check_total(call, self, axes, keeps_axes, dtype, out)) return false;
    if (dtype_is_complex(dtype)) return add_complex_product(call, &self->view, axes, &out->view);
    View reals = view_part(&self->view, REAL_PART);
    return add_fold(call, FOLD_PRODUCT, EXPRESSION(NO_FORMULA, dtype, of(&reals)), axes, &out->view);
}

bool plan_prod(Call *call, const ProdArguments *a) {
    return plan_product(call, a->self, ~0U, false, a->dtype, a->out);
}

bool plan_prod_dim(Call *call, const ProdDimArguments *a) {
    unsigned axes;
    return check_one_axis(call, a->dim, a->self, &axes) &&
           plan_product(call, a->self, axes, a->keep_dim, a->dtype, a->out);
}

bool plan_mean(Call *call, const MeanArguments *a) {
    const View *self = &a->self->view;
    unsigned axes;
    if (!check_dtype(call, a->self) || !check_dtype_argument(call, "dtype", a->dtype) ||
        !check_result_dtype(call, a->out, a->dtype) || !check_cast(call, a->dtype, a->out) ||
        !check_axes(call, &a->dim, a->self, &axes) ||
        !check_reduced_shape_loosely(call, a->out, a->self, axes, a->keep_dim))
        return false;
    REQUIRE(call, can_cast(self->dtype, a->dtype), INVALID, "dtype is %s, to which the %s self cannot be cast",
            dtype_name(a->dtype), dtype_name(self->dtype));
    double count = reduced_count(self, axes);
    return add_total(call, self, axes, a->dtype, &count, &a->out->view);
}
