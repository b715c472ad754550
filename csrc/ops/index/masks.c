/*
 * The operators that follow a mask. Where an output's shape depends on it, the caller brings room for the most, and
 * reads the shape later.
 */
#include "kernels/index/select.h"
#include "ops/index.generated.h"

static bool add_selection(Call *call, Selection *selection, const Operand *out, const View *shape) {
    if (!check_contiguous(call, out)) return false;
    selection->out = out->view;
    selection->room_name = out->name;
    call_resize_at_launch(call, out, shape);
    return !call->status && call_add_job(call, select_job(&call->planner, selection));
}

/* Where nothing runs, the descriptor keeps its shape. But a tensor of rank 0 still tells an inferred one its count. */
static bool plan_places(Call *call, const NonzeroArguments *a, Selected selected) {
    const View *self = &a->self->view;
    int64_t count = view_count(self), rank = self->rank;
    bool is_by_axes = selected == SELECT_AXES;
    if (!check_dtype(call, a->self) || !check_exact_dtype(call, a->out, ACL_INT64) ||
        !offer_shape(call, a->out, is_by_axes ? SHAPE(rank, count) : SHAPE(count, rank)))
        return false;
    REQUIRE(call, count <= INT32_MAX, INVALID, "self has shape %s; the limit is 2^31 - 1 elements",
            shape_text(self).text);
    if (count == 0 || (is_empty(a->out) && !a->out->inferred)) return true;
    Selection selection = {.selected = selected,
                           .mask = *self,
                           .room = rank ? view_count(&a->out->view) / rank : 1,
                           .mask_name = a->self->name};
    return add_selection(call, &selection, a->out, is_by_axes ? SHAPE(rank, -1) : SHAPE(-1, rank));
}

bool plan_nonzero(Call *call, const NonzeroArguments *a) {
    return plan_places(call, a, SELECT_PLACES);
}
bool plan_nonzero_v2(Call *call, const NonzeroV2Arguments *a) {
    return plan_places(call, a, SELECT_AXES);
}

bool plan_masked_select(Call *call, const MaskedSelectArguments *a) {
    View shape = a->self->view;
    if (!check_dtype(call, a->self) || !check_dtype_among(call, a->mask, BIT(ACL_BOOL) | BIT(ACL_UINT8)) ||
        !check_result_dtype(call, a->out, shape.dtype) || !check_broadcast(call, a->mask, &shape))
        return false;
    double count = reduced_count(&shape, ~0U);
    if (!check_shape(call, INVALID, a->out, SHAPE(count < (double)MAX_BYTES ? view_count(&shape) : MAX_BYTES),
                     "for all the elements that self and mask broadcast to"))
        return false;
    Selection selection = {.selected = SELECT_VALUES,
                           .mask = a->mask->view,
                           .values = a->self->view,
                           .room = view_count(&shape),
                           .mask_name = a->mask->name};
    view_broadcast(&selection.mask, &shape);
    view_broadcast(&selection.values, &shape);
    return is_empty(a->out) || add_selection(call, &selection, a->out, SHAPE(-1));
}

bool plan_inplace_masked_scatter(Call *call, const InplaceMaskedScatterArguments *a) {
    Selection selection = {.selected = SPREAD_VALUES,
                           .mask = a->mask->view,
                           .values = a->self_ref->view,
                           .out = a->source->view,
                           .room = view_count(&a->source->view),
                           .mask_name = a->mask->name,
                           .room_name = a->source->name};
    if (!check_dtype(call, a->self_ref) || !check_dtype_among(call, a->mask, BIT(ACL_BOOL) | BIT(ACL_UINT8)) ||
        !check_same_dtype(call, a->source, a->self_ref) ||
        !check_broadcast_to(call, a->mask, &selection.values, "selfRef"))
        return false;
    view_broadcast(&selection.mask, &selection.values);
    return is_empty(a->self_ref) || call_add_job(call, select_job(&call->planner, &selection));
}
