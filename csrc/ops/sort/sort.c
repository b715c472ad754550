/* Sorting and top-k, which are always stable. */
#include "ops/shared/sorting.h"
#include "ops/sort.generated.h"

enum { ARGSORT_NEEDS_TWO_BF16 = ATLAS_A2 };

static bool check_sort(Call *call, const Operand *self, int64_t dim, const Operand *indices, int *axis) {
    return check_dtype(call, self) && check_exact_dtype(call, indices, ACL_INT64) &&
           check_axis(call, "dim", dim, self, axis);
}

bool plan_sort(Call *call, const SortArguments *a) {
    int axis;
    return check_sort(call, a->self, a->dim, a->indices_out, &axis) &&
           check_result_dtype(call, a->values_out, dtype_of(a->self)) &&
           check_same_shape(call, INVALID, a->values_out, a->self) &&
           check_same_shape(call, INVALID, a->indices_out, a->self) &&
           add_sort(call, &a->self->view, axis, a->descending, &a->values_out->view, &a->indices_out->view);
}

bool plan_argsort(Call *call, const ArgsortArguments *a) {
    int axis;
    if (!check_sort(call, a->self, a->dim, a->out, &axis) || !check_same_shape(call, INVALID, a->out, a->self))
        return false;
    bool is_single_bf16 = dtype_of(a->self) == ACL_BF16 && at_least_1d(&a->self->view).shape[axis] == 1;
    REQUIRE_ON_CHIP(call, !is_single_bf16 || !has_quirk(call, ARGSORT_NEEDS_TWO_BF16), INVALID,
                    "self is BF16 with extent 1 on dim, which is not supported");
    return add_sort(call, &a->self->view, axis, a->descending, NULL, &a->out->view);
}

/* A single result may have any shape of one element, and none any shape at all. */
static bool check_top_shape(Call *call, const Operand *out, const View *expected) {
    return offer_shape(call, out, expected) &&
           (view_count(expected) == 0 || (view_count(expected) == 1 && view_count(&out->view) == 1) ||
            check_shape(call, INVALID, out, expected, "that of self with k elements on dim"));
}

bool plan_topk(Call *call, const TopkArguments *a) {
    int axis;
    if (!check_sort(call, a->self, a->dim, a->indices_out, &axis) || !check_same_dtype(call, a->values_out, a->self) ||
        !check_range(call, "k", a->k, 0, at_least_1d(&a->self->view).shape[axis]))
        return false;
    View expected = a->self->view;
    expected.shape[axis] = a->k;
    if (expected.rank == 0 && a->k == 0) expected = *SHAPE(0);
    if (!check_top_shape(call, a->values_out, &expected) || !check_top_shape(call, a->indices_out, &expected))
        return false;
    if (view_count(&expected) == 0) return true;
    View values = a->values_out->view, indices = a->indices_out->view;
    view_reshape(&values, &expected);
    view_reshape(&indices, &expected);
    return add_sort(call, &a->self->view, axis, a->largest, &values, &indices);
}
