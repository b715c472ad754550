/* Running sums, products and extremes along one axis. */
#include "kernels/reduce/running.h"

#include "ops/reduce/rules.h"
#include "ops/shared/compose.h"

bool plan_cumsum(Call *call, const CumsumArguments *a) {
    int axis;
    if (!check_dtype_among(call, a->self, CONVERTIBLE_DTYPES | (call->dtypes & COMPLEX_DTYPES)) ||
        !check_dtype_argument(call, "dtype", a->dtype) || !check_exact_dtype(call, a->out, a->dtype) ||
        !check_same_shape(call, INVALID, a->out, a->self) || !check_axis(call, "dim", a->dim, a->self, &axis))
        return false;
    for (int part = 0; part < part_count(a->dtype); part++) {
        View terms = view_part(&a->self->view, part), sums = view_part(&a->out->view, part);
        part < part_count(dtype_of(a->self)) ? add_running_sum(call, &terms, axis, &sums)
                                             : add_fill(call, of_real(0), &sums);
    }
    return !call->status;
}

/* `indices` may be NULL. */
static bool add_running(Call *call, Running running, const View *self, int axis, const View *values,
                        const View *indices) {
    if (call->status || view_count(self) == 0) return !call->status;
    View x = with_axis_last(self, axis), results = with_axis_last(values, axis),
         places = indices ? with_axis_last(indices, axis) : x;
    int64_t length = x.shape[x.rank - 1];
    running.dtype = working_dtype(x.dtype);
    return add_lines(call, (Lines){.loop = indices ? running_extreme_loop : running_product_loop,
                                   .settings = &running,
                                   .settings_size = sizeof running,
                                   .count = view_count(&x) / length,
                                   .lines_at_once = RUNNING_LINES,
                                   .inputs = {each_line(&x, length, running.dtype)},
                                   .outputs = {each_line(&results, length, running.dtype),
                                               each_line(&places, indices ? length : 0, ACL_INT64)}});
}

bool plan_cumprod(Call *call, const CumprodArguments *a) {
    aclDataType dtype = a->dtype == ACL_DT_UNDEFINED ? dtype_of(a->input) : a->dtype;
    int axis;
    if (!check_dtype(call, a->input) || !check_dtype_argument(call, "dtype", dtype) ||
        !check_exact_dtype(call, a->out, dtype) || !check_same_shape(call, INVALID, a->out, a->input) ||
        !check_scalar(call, &a->dim) || !check_axis(call, "dim", scalar_as(&a->dim, ACL_INT64).i64, a->input, &axis))
        return false;
    Source factors = as_dtype(call, of_operand(a->input), dtype);
    return add_running(call, (Running){.seeks_maxima = false}, factors.tensor, axis, &a->out->view, NULL);
}

static bool plan_running_extreme(Call *call, const CummaxArguments *a, bool seeks_maxima) {
    int axis;
    return check_dtype(call, a->self) && check_like(call, a->values_out, a->self) &&
           check_index_dtype(call, a->indices_out) && check_same_shape(call, INVALID, a->indices_out, a->self) &&
           check_axis(call, "dim", a->dim, a->self, &axis) &&
           add_running(call, (Running){.seeks_maxima = seeks_maxima}, &a->self->view, axis, &a->values_out->view,
                       &a->indices_out->view);
}

bool plan_cummax(Call *call, const CummaxArguments *a) {
    return plan_running_extreme(call, a, true);
}
bool plan_cummin(Call *call, const CumminArguments *a) {
    return plan_running_extreme(call, a, false);
}
