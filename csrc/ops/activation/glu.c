/* aclnnGlu and aclnnGluBackward. */
#include "kernels/activation/glu.h"

#include "ops/activation.generated.h"
#include "ops/shared/checks.h"

enum {
    ROUNDS_SIGMOID = LIKE_ASCEND910,   /* forward, it is rounded to the tensor's dtype before the multiplication */
    FACTORS_GRADIENT = LIKE_ASCEND950, /* see GluForm, also for the next */
    ROUNDS_BF16_INTERMEDIATES = ATLAS_A2,
};

/* `half` must have the shape of `self` with `dim` halved. */
static bool check_split(Call *call, const Operand *self, int64_t dim, const Operand *half, int *axis) {
    if (!check_rank(call, INVALID, self, 1, MAX_RANK) || !check_axis(call, "dim", dim, self, axis)) return false;
    View expected = self->view;
    REQUIRE(call, expected.shape[*axis] % 2 == 0, INVALID,
            "self has odd extent %" PRId64 " on dim %" PRId64 "; it is split in two halves", expected.shape[*axis],
            dim);
    expected.shape[*axis] /= 2;
    return check_shape(call, INVALID, half, &expected, "that of self with dim halved");
}

bool plan_glu(Call *call, const GluArguments *a) {
    const View *self = &a->self->view;
    int axis;
    offer_dtype(call, a->out, self->dtype);
    if (!check_dtype(call, a->self) || !check_dtype(call, a->out) || !check_split(call, a->self, a->dim, a->out, &axis))
        return false;
    bool rounds = self->dtype == ACL_FLOAT16 && has_quirk(call, ROUNDS_SIGMOID);
    GluForm form = rounds ? GLU_FORWARD_ROUNDED_FLOAT16 : GLU_FORWARD;
    return is_empty(a->self) || call_add_job(call, glu_forward_job(&call->planner, form, self, axis, &a->out->view));
}

bool plan_glu_backward(Call *call, const GluBackwardArguments *a) {
    const View *self = &a->self->view;
    int axis;
    if (!check_dtype(call, a->self) || !check_same_dtype(call, a->grad_out, a->self) ||
        !check_same_dtype(call, a->out, a->self) || !check_split(call, a->self, a->dim, a->grad_out, &axis) ||
        !check_same_shape(call, INVALID, a->out, a->self))
        return false;
    GluForm form = has_quirk(call, FACTORS_GRADIENT) ? GLU_FACTORED : GLU_DIFFERENCE;
    if (self->dtype == ACL_BF16 && has_quirk(call, ROUNDS_BF16_INTERMEDIATES)) form = GLU_DIFFERENCE_ROUNDED_BF16;
    if (call->exact) form = GLU_EXACT;
    return is_empty(a->self) ||
           call_add_job(call, glu_backward_job(&call->planner, form, &a->grad_out->view, self, axis, &a->out->view));
}
