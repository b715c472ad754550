#include "ops/shared/statistics.h"

#include <math.h>

#include "kernels/norm/drift.h"
#include "kernels/reduce/scan.h"

View folded_temporary(Call *call, const View *input, unsigned axes, aclDataType dtype) {
    View shape = reduced_shape(input, axes, true);
    return call_temporary(call, &shape, dtype);
}

bool add_finish(Call *call, Formula formula, const View *folded, Source other, const View *out) {
    if (call->status) return false;
    View own = *folded, others = other.tensor ? *other.tensor : own;
    view_reshape(&own, out);
    view_reshape(&others, out);
    return add_map(call, EXPRESSION(formula, own.dtype, of(&own), other.tensor ? of(&others) : other), out);
}

bool add_moments(Call *call, const View *input, unsigned axes, double divisor, const View *mean, const View *variance) {
    aclDataType dtype = variance->dtype;
    double count = reduced_count(input, axes);
    const Expression *squares = EXPRESSION(FORMULA(squared_distance), dtype, of(input), of(mean));
    add_sum(call, EXPRESSION(NO_FORMULA, dtype, of(input)), axes, count, mean);
    add_sum(call, squares, axes, divisor, variance);
    if (mean->dtype != dtype) return !call->status; /* it is rounded on purpose */
    View flags = call_temporary(call, mean, ACL_BOOL), drift = call_temporary(call, mean, dtype);
    if (call->status || !call_add_job(call, drift_test_job(&call->planner, mean, variance, &flags))) return false;
    Job *test = call_last_job(call);
    add_sum(call, EXPRESSION(FORMULA(add), dtype, of(input), of(mean), of_real(-1)), axes, count, &drift);
    add_map(call, EXPRESSION(FORMULA(where), dtype, of(&flags), of(&drift), of_real(-0.0)), &drift);
    add_map(call, EXPRESSION(FORMULA(add), dtype, of(mean), of(&drift), of_real(1)), mean);
    add_sum(call, squares, axes, divisor, variance);
    drift_test_guards(test, call_last_job(call));
    return !call->status;
}

bool add_running_sum(Call *call, const View *input, int axis, const View *out) {
    if (view_count(input) == 0) return !call->status;
    View terms = with_axis_last(input, axis), sums = with_axis_last(out, axis);
    int64_t length = terms.shape[terms.rank - 1];
    return add_lines(call, (Lines){.loop = NUMBER_CHOICE(cumsum_loop, out->dtype),
                                   .count = view_count(&terms) / length,
                                   .lines_at_once = SCANNED_LINES,
                                   .inputs = {each_line(&terms, length, out->dtype)},
                                   .outputs = {each_line(&sums, length, out->dtype)}});
}

bool add_distance(Call *call, const View *input, Source centre, aclDataType dtype, double order, unsigned axes,
                  const View *out) {
    if (view_count(input) == 0) return add_fill(call, of_integer(0), out);
    if (isinf(order) || order == 0 || order == 1) {
        FoldKind kind = !isinf(order) ? FOLD_SUM : order > 0 ? FOLD_MAX : FOLD_MIN;
        Formula formula = order == 0 ? FORMULA(ne) : FORMULA(distance);
        return add_fold(call, kind, EXPRESSION(formula, dtype, of(input), centre), axes, out);
    }
    const Expression *powers = order == 2 ? EXPRESSION(FORMULA(squared_distance), dtype, of(input), centre)
                                          : EXPRESSION(FORMULA(distance_pow), dtype, of(input), centre, of_real(order));
    int64_t mark = call_mark_temporaries(call);
    View sums = call_temporary(call, out, ACL_DOUBLE);
    add_fold(call, FOLD_SUM, powers, axes, &sums);
    add_map(call,
            order == 2 ? EXPRESSION(FORMULA(sqrt), ACL_DOUBLE, of(&sums))
                       : EXPRESSION(FORMULA(pow), ACL_DOUBLE, of(&sums), of_real(1 / order)),
            out);
    call_release_temporaries(call, mark);
    return !call->status;
}
