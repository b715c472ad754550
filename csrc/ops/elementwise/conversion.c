/* aclnnCast and aclnnInplaceCopy. */
#include "kernels/engine/copy.h"
#include "ops/elementwise.generated.h"
#include "ops/shared/checks.h"

bool plan_cast(Call *call, const CastArguments *a) {
    offer_dtype(call, a->out, a->dtype);
    if (!check_dtype(call, a->self) || !check_dtype_argument(call, "dtype", a->dtype) || !check_dtype(call, a->out) ||
        !check_same_shape(call, INVALID, a->out, a->self))
        return false;
    if (is_empty(a->self)) return true;
    /* The vendor finds this out only when it plans the last copy, hence the status. */
    REQUIRE(call, a->out->view.dtype == a->dtype, ACLNN_ERR_INNER_NULLPTR,
            "out has dtype %s; it must have the one that dtype names, %s", dtype_name(a->out->view.dtype),
            dtype_name(a->dtype));
    return call_add_job(call, copy_job(&call->planner, &a->self->view, &a->out->view));
}

bool plan_inplace_copy(Call *call, const InplaceCopyArguments *a) {
    const View *target = &a->self_ref->view;
    View shape = *target;
    if (!check_dtype(call, a->self_ref) || !check_dtype(call, a->src) || !check_broadcast(call, a->src, &shape))
        return false;
    REQUIRE(call, view_same_shape(&shape, target), INVALID,
            "src has shape %s; it must broadcast to that of selfRef, %s", shape_text(&a->src->view).text,
            shape_text(target).text);
    View source = a->src->view;
    view_broadcast(&source, target);
    return is_empty(a->self_ref) || call_add_job(call, copy_job(&call->planner, &source, target));
}
