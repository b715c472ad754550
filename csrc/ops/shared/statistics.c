#include "ops/shared/statistics.h"

#include <math.h>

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

bool add_vector_norm(Call *call, const View *input, double order, unsigned axes, const View *out) {
    aclDataType dtype = real_dtype(input->dtype);
    if (view_count(input) == 0) return add_fill(call, of_integer(0), out);
    if (isinf(order) || order == 0 || order == 1) {
        FoldKind kind = !isinf(order) ? FOLD_SUM : order > 0 ? FOLD_MAX : FOLD_MIN;
        return add_fold(call, kind, EXPRESSION(order == 0 ? FORMULA_TRUTH : FORMULA_ABS, dtype, of(input)), axes, out);
    }
    View sums = folded_temporary(call, input, axes, ACL_DOUBLE);
    bool is_euclidean = order == 2;
    Formula power = is_euclidean ? FORMULA_SQUARED_DISTANCE : FORMULA_MAGNITUDE_POW;
    add_fold(call, FOLD_SUM, EXPRESSION(power, dtype, of(input), of_real(is_euclidean ? 0 : order)), axes, &sums);
    return add_finish(call, is_euclidean ? FORMULA_SQRT : FORMULA_POW, &sums, of_real(1 / order), out);
}
