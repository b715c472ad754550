/* The k-th value and the medians, which are elements of a stable sort. */
#include <math.h>

#include "kernels/sort/rank.h"
#include "ops/sort.generated.h"

/* Each line of `length` elements gives one value. `indices` may be NULL. Without elements, a value is NaN or 0. */
static bool add_rank(Call *call, Rank rank, const View *lines, int64_t length, const View *values,
                     const View *indices) {
    if (view_count(lines) == 0)
        return add_fill(call, of_real(NAN), values) && (!indices || add_fill(call, of_integer(0), indices));
    rank.dtype = key_dtype(lines->dtype);
    if (rank.nans != ANY_NAN) rank.place = (length - 1) / 2;
    return add_lines(call, (Lines){.loop = rank_loop,
                                   .settings = &rank,
                                   .settings_size = sizeof rank,
                                   .count = view_count(lines) / length,
                                   .scratch_values = rank_scratch_values(length),
                                   .inputs = {each_line(lines, length, lines->dtype)},
                                   .outputs = {each_line(values, 1, lines->dtype), each_line(indices, 1, ACL_INT64)}});
}

/* The vendor does not look at the shapes if self is empty. */
static bool check_ranked(Call *call, const Operand *out, const Operand *self, const View *shape) {
    return is_empty(self) ? offer_shape(call, out, shape)
                          : check_shape(call, INVALID, out, shape, "that of self once dim is reduced");
}

static bool plan_along(Call *call, const MedianDimArguments *a, Rank rank) {
    int axis;
    if (!check_dtype(call, a->self) || !check_axis(call, "dim", a->dim, a->self, &axis)) return false;
    View lines = with_axis_last(&a->self->view, axis), shape = reduced_shape(&a->self->view, 1U << axis, a->keep_dim);
    int64_t length = lines.shape[lines.rank - 1];
    return (rank.nans != ANY_NAN || check_range(call, "k", rank.place + 1, 1, length)) &&
           check_same_dtype(call, a->values_out, a->self) && check_exact_dtype(call, a->indices_out, ACL_INT64) &&
           check_ranked(call, a->values_out, a->self, &shape) && check_ranked(call, a->indices_out, a->self, &shape) &&
           add_rank(call, rank, &lines, length, &a->values_out->view, &a->indices_out->view);
}

bool plan_kthvalue(Call *call, const KthvalueArguments *a) {
    return check_range(call, "k", a->k, 1, INT64_MAX) &&
           plan_along(call, &(MedianDimArguments){a->self, a->dim, a->keepdim, a->values_out, a->indices_out},
                      (Rank){.place = a->k - 1});
}

bool plan_median_dim(Call *call, const MedianDimArguments *a) {
    return plan_along(call, a, (Rank){.nans = NAN_WINS});
}
bool plan_nan_median_dim(Call *call, const NanMedianDimArguments *a) {
    return plan_along(call, a, (Rank){.nans = NAN_IS_SKIPPED});
}

static bool plan_whole(Call *call, const Operand *self, const Operand *out, Rank rank) {
    return check_dtype(call, self) && check_same_dtype(call, out, self) && check_one_element(call, out) &&
           add_rank(call, rank, &self->view, view_count(&self->view), &out->view, NULL);
}

bool plan_median(Call *call, const MedianArguments *a) {
    return plan_whole(call, a->self, a->values_out, (Rank){.nans = NAN_WINS});
}
bool plan_nan_median(Call *call, const NanMedianArguments *a) {
    return plan_whole(call, a->self, a->out, (Rank){.nans = NAN_IS_SKIPPED});
}
