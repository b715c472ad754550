/* aclnnCast and aclnnInplaceCopy. */
#include "ops/elementwise.generated.h"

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
    return add_copy(call, &a->self->view, &a->out->view);
}

bool plan_inplace_copy(Call *call, const InplaceCopyArguments *a) {
    return check_dtype(call, a->self_ref) && check_dtype(call, a->src) &&
           check_broadcast_to(call, a->src, &a->self_ref->view, "selfRef") &&
           add_copy(call, &a->src->view, &a->self_ref->view);
}
