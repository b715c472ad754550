/* Sums, means and products. */
#include "kernels/reduce/scan.h"
#include "ops/reduce/rules.h"

/* self is converted to `dtype`, castable or not, and `out` has that. */
static bool plan_total(Call *call, FoldKind kind, const Operand *self, unsigned axes, bool keeps_axes,
                       aclDataType dtype, const Operand *out) {
    return check_dtype(call, self) && check_dtype_argument(call, "dtype", dtype) &&
           check_exact_dtype(call, out, dtype) && check_reduced_shape_loosely(call, out, self, axes, keeps_axes) &&
           add_fold(call, kind, EXPRESSION(NO_FORMULA, dtype, of(&self->view)), axes, &out->view);
}

bool plan_reduce_sum(Call *call, const ReduceSumArguments *a) {
    unsigned axes;
    return check_axes(call, &a->dims, a->self, &axes) &&
           plan_total(call, FOLD_SUM, a->self, axes, a->keep_dims, a->dtype, a->out);
}

bool plan_prod(Call *call, const ProdArguments *a) {
    return plan_total(call, FOLD_PRODUCT, a->self, ~0U, false, a->dtype, a->out);
}

bool plan_prod_dim(Call *call, const ProdDimArguments *a) {
    unsigned axes;
    return check_one_axis(call, a->dim, a->self, &axes) &&
           plan_total(call, FOLD_PRODUCT, a->self, axes, a->keep_dim, a->dtype, a->out);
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
    return add_sum(call, EXPRESSION(NO_FORMULA, a->dtype, of(self)), axes, reduced_count(self, axes), &a->out->view);
}

bool plan_cumsum(Call *call, const CumsumArguments *a) {
    int axis;
    if (!check_dtype_among(call, a->self, CONVERTIBLE_DTYPES) || !check_dtype_argument(call, "dtype", a->dtype) ||
        !check_exact_dtype(call, a->out, a->dtype) || !check_same_shape(call, INVALID, a->out, a->self) ||
        !check_axis(call, "dim", a->dim, a->self, &axis))
        return false;
    if (is_empty(a->self)) return true;
    View self = with_axis_last(&a->self->view, axis), out = with_axis_last(&a->out->view, axis);
    int64_t length = self.shape[self.rank - 1];
    return add_lines(call, (Lines){.loop = NUMBER_CHOICE(cumsum_loop, a->dtype),
                                   .count = view_count(&self) / length,
                                   .lines_at_once = SCANNED_LINES,
                                   .inputs = {each_line(&self, length, a->dtype)},
                                   .outputs = {each_line(&out, length, a->dtype)}});
}
