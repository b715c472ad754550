/* aclnnCat and aclnnStack. */
#include "kernels/engine/copy.h"
#include "ops/shape.generated.h"

/* The tensors so far, put together. */
typedef struct {
    const Operand *first;
    int axis;
    View shape;
    aclDataType dtype;
} Joined;

/* As in PyTorch, a tensor of shape (0) fits any others, and plays no part. */
static bool is_dropped(const Operand *tensor) {
    return tensor->view.rank == 1 && tensor->view.shape[0] == 0;
}

static bool start_with(Call *call, const Operand *first, int64_t dim, Joined *joined) {
    *joined = (Joined){.first = first, .shape = first->view, .dtype = ACL_DT_UNDEFINED};
    if (!check_rank(call, INVALID, first, 1, MAX_RANK) || !check_axis(call, "dim", dim, first, &joined->axis))
        return false;
    joined->shape.shape[joined->axis] = 0;
    return check_public_format(call, first);
}

static bool join(Call *call, const Operand *tensor, Joined *joined) {
    int axis = joined->axis, rank = joined->shape.rank;
    if (!check_dtype(call, tensor) || !check_promotion(call, tensor, &joined->dtype) ||
        !check_rank(call, INVALID, tensor, rank, rank) || !check_same_format(call, tensor, joined->first))
        return false;
    View expected = joined->shape;
    expected.shape[axis] = tensor->view.shape[axis];
    int64_t *total = &joined->shape.shape[axis];
    REQUIRE(call, checked_mul_add(*total, 1, expected.shape[axis], total), INVALID,
            "%s has shape %s, with which the sum of the extents overflows", tensor->name,
            shape_text(&tensor->view).text);
    return check_shape(call, INVALID, tensor, &expected, "that of the tensors before it on every axis but dim");
}

static bool check_out(Call *call, const Operand *out, const Joined *joined) {
    offer_dtype(call, out, joined->dtype);
    if (!check_dtype(call, out) || !check_cast(call, joined->dtype, out)) return false;
    aclDataType dtype = out->view.dtype;
    bool converts = set_has(CONVERTIBLE_DTYPES, joined->dtype) && set_has(CONVERTIBLE_DTYPES, dtype);
    REQUIRE(call, converts || dtype == joined->dtype, INVALID,
            "out has dtype %s; this library cannot convert %s to that", dtype_name(dtype), dtype_name(joined->dtype));
    return check_same_format(call, out, joined->first) &&
           check_shape(call, INVALID, out, &joined->shape, "that of the tensors joined along dim");
}

static bool add_copies(Call *call, const CatArguments *a, const Joined *joined) {
    for (int64_t i = 0, first = 0; i < a->tensors.length; i++) {
        const View *source = &a->tensors.at[i]->view;
        if (view_count(source) == 0) continue;
        View target = a->out->view;
        view_slice(&target, joined->axis, first, source->shape[joined->axis]);
        if (!call_add_job(call, copy_via_job(&call->planner, source, joined->dtype, &target))) return false;
        first += source->shape[joined->axis];
    }
    return true;
}

bool plan_cat(Call *call, const CatArguments *a) {
    Joined joined = {.first = NULL};
    for (int64_t i = 0; i < a->tensors.length; i++) {
        const Operand *tensor = a->tensors.at[i];
        if (is_dropped(tensor)) continue;
        if (!(joined.first || start_with(call, tensor, a->dim, &joined)) || !join(call, tensor, &joined)) return false;
    }
    if (joined.first) return check_out(call, a->out, &joined) && add_copies(call, a, &joined);
    if (a->tensors.length == 0) return true;
    offer_dtype(call, a->out, a->tensors.at[0]->view.dtype);
    return offer_shape(call, a->out, &a->tensors.at[0]->view);
}

void precheck_stack(Call *call, const StackArguments *a) {
    refuse_null_as_inner_error(call, &a->tensors, "tensors");
    refuse_null_as_inner_error(call, &a->out, "out");
}

bool plan_stack(Call *call, const StackArguments *a) {
    REQUIRE(call, a->tensors.length > 0, INVALID, "tensors is empty; there must be one to stack");
    const Operand *first = a->tensors.at[0];
    aclDataType dtype = ACL_DT_UNDEFINED;
    for (int64_t i = 0; i < a->tensors.length; i++)
        if (!check_dtype(call, a->tensors.at[i]) || !check_promotion(call, a->tensors.at[i], &dtype) ||
            !check_same_shape(call, INVALID, a->tensors.at[i], first))
            return false;
    View shape = first->view;
    if (!check_rank(call, INVALID, first, 0, MAX_RANK - 1) ||
        !check_range(call, "dim", a->dim, -shape.rank - 1, shape.rank))
        return false;
    int axis = (int)(a->dim < 0 ? a->dim + shape.rank + 1 : a->dim);
    view_insert_axis(&shape, axis, a->tensors.length);
    if (!check_result_dtype(call, a->out, dtype) || !check_cast(call, dtype, a->out) ||
        !check_shape(call, INVALID, a->out, &shape, "that of the tensors with their number on dim"))
        return false;
    for (int64_t i = 0; i < a->tensors.length; i++) {
        View target = a->out->view;
        view_slice(&target, axis, i, 1);
        view_drop_axis(&target, axis);
        add_map(call, EXPRESSION(NO_FORMULA, dtype, of(&a->tensors.at[i]->view)), &target);
    }
    return !call->status;
}
