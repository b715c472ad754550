/* aclnnHistc and aclnnBincount. */
#include <math.h>

#include "kernels/reduce/histogram.h"
#include "ops/reduce.generated.h"
#include "ops/shared/indices.h"

static bool add_histogram(Call *call, const Operand *self, const View *bounds, const Operand *out) {
    if (is_empty(self) || is_empty(out)) return add_fill(call, of_integer(0), &out->view);
    return !call->status &&
           call_add_job(call, histogram_job(&call->planner, &(Histogram){self->view, out->view, *bounds}));
}

static double bound_of(const Scalar *bound, aclDataType dtype) {
    Value value = scalar_as(bound, dtype);
    return value_read(&value, working_dtype(dtype), ACL_DOUBLE).f64;
}

bool plan_histc(Call *call, const HistcArguments *a) {
    const View *self = &a->self->view;
    if (!check_dtype(call, a->self) || !check_result_dtype(call, a->out, self->dtype) || !check_scalar(call, &a->min) ||
        !check_scalar(call, &a->max) || !check_range(call, "bins", a->bins, 1, INT64_MAX) ||
        !check_shape(call, INVALID, a->out, SHAPE(a->bins), "for the bins"))
        return false;
    double ends[] = {bound_of(&a->min, self->dtype), bound_of(&a->max, self->dtype)};
    REQUIRE(call, ends[0] <= ends[1] && isfinite(ends[1] - ends[0]), INVALID,
            "min is %g and max is %g as %s; they must be finite, and in that order", ends[0], ends[1],
            dtype_name(self->dtype));
    View bounds = call_temporary(call, SHAPE(2),
                                 dtype_is_floating(self->dtype) && a->bins <= MOST_FLOAT_BINS ? ACL_FLOAT : ACL_DOUBLE);
    for (int i = 0; i < COUNT_OF(ends); i++) {
        View end = slice_at(bounds, 0, i);
        if (ends[0] < ends[1])
            add_fill(call, of_real(ends[i]), &end);
        else
            add_fold(call, i ? FOLD_MAX : FOLD_MIN, EXPRESSION(NO_FORMULA, bounds.dtype, of(self)), ~0U, &end);
    }
    return add_histogram(call, a->self, &bounds, a->out);
}

bool plan_bincount(Call *call, const BincountArguments *a) {
    const Operand *weights = a->weights;
    aclDataType usual = !weights->given ? ACL_INT64 : dtype_of(weights) == ACL_FLOAT ? ACL_FLOAT : ACL_DOUBLE;
    if (!check_dtype(call, a->self) || !check_rank(call, INVALID, a->self, 1, 1) ||
        !check_range(call, "minlength", a->minlength, 0, INT64_MAX) ||
        (weights->given &&
         !(check_dtype_among(call, weights, (call->dtypes | call->result_dtypes | BIT(ACL_FLOAT16) | BIT(ACL_BOOL))) &&
           check_same_shape(call, INVALID, weights, a->self))) ||
        !check_result_dtype(call, a->out, usual) || !offer_shape(call, a->out, SHAPE(a->minlength)) ||
        !check_rank(call, INVALID, a->out, 1, 1))
        return false;
    const View *out = &a->out->view;
    REQUIRE(call, out->shape[0] >= a->minlength, INVALID,
            "out has shape %s; it must have at least minlength bins, %" PRId64, shape_text(out).text, a->minlength);
    add_index_check(call, &(Index){.view = a->self->view, .bound = out->shape[0]},
                    "a bin of out, which has at least minlength of them");
    if (!weights->given) return add_histogram(call, a->self, NO_AXES, a->out);
    View sums = call_temporary(call, out, ACL_DOUBLE);
    add_fill(call, of_real(0), &sums);
    Source terms = as_dtype(call, of_operand(weights), ACL_DOUBLE);
    if (call->status) return false;
    add_slices_at(call, &sums, 0, &a->self->view, SCATTER_ADD, terms.tensor);
    return add_copy(call, &sums, out);
}
