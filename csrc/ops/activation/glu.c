/* The gated units, which split their input in two halves: aclnnGlu and its gradient, SwiGlu and GeGluV3. */
#include "kernels/activation/glu.h"

#include "ops/activation.generated.h"

enum {
    ROUNDS_SIGMOID = LIKE_ASCEND910,   /* forward, it is rounded to the tensor's dtype before the multiplication */
    FACTORS_GRADIENT = LIKE_ASCEND950, /* see GluForm, also for the next */
    ROUNDS_BF16_INTERMEDIATES = ATLAS_A2,
};

/* `half` must have the shape of `self` with `dim` halved. */
static bool check_split(Call *call, aclnnStatus status, const Operand *self, int64_t dim, const Operand *half,
                        int *axis) {
    if (!check_rank(call, INVALID, self, 1, MAX_RANK) || !check_axis(call, "dim", dim, self, axis)) return false;
    View expected = self->view;
    REQUIRE(call, expected.shape[*axis] % 2 == 0, status,
            "%s has odd extent %" PRId64 " on dim %" PRId64 "; it is split in two halves", self->name,
            expected.shape[*axis], dim);
    expected.shape[*axis] /= 2;
    return check_shape(call, status, half, &expected, "that of the input with dim halved");
}

bool plan_glu(Call *call, const GluArguments *a) {
    const View *self = &a->self->view;
    int axis;
    offer_dtype(call, a->out, self->dtype);
    if (!check_dtype(call, a->self) || !check_dtype(call, a->out) ||
        !check_split(call, INVALID, a->self, a->dim, a->out, &axis))
        return false;
    bool rounds = self->dtype == ACL_FLOAT16 && has_quirk(call, ROUNDS_SIGMOID);
    GluForm form = rounds ? GLU_FORWARD_ROUNDED_FLOAT16 : GLU_FORWARD;
    return is_empty(a->self) || call_add_job(call, glu_forward_job(&call->planner, form, self, axis, &a->out->view));
}

bool plan_glu_backward(Call *call, const GluBackwardArguments *a) {
    const View *self = &a->self->view;
    int axis;
    if (!check_dtype(call, a->self) || !check_same_dtype(call, a->grad_out, a->self) ||
        !check_same_dtype(call, a->out, a->self) || !check_split(call, INVALID, a->self, a->dim, a->grad_out, &axis) ||
        !check_same_shape(call, INVALID, a->out, a->self))
        return false;
    GluForm form = has_quirk(call, FACTORS_GRADIENT) ? GLU_FACTORED : GLU_DIFFERENCE;
    if (self->dtype == ACL_BF16 && has_quirk(call, ROUNDS_BF16_INTERMEDIATES)) form = GLU_DIFFERENCE_ROUNDED_BF16;
    if (call->exact) form = GLU_EXACT;
    return is_empty(a->self) ||
           call_add_job(call, glu_backward_job(&call->planner, form, &a->grad_out->view, self, axis, &a->out->view));
}

static View half_of(const Operand *whole, int axis, bool second) {
    View half = whole->view;
    view_slice(&half, axis, second * half.shape[axis] / 2, half.shape[axis] / 2);
    return half;
}

bool plan_swi_glu(Call *call, const SwiGluArguments *a) {
    int axis;
    if (!check_dtype(call, a->x) || !check_same_dtype(call, a->out, a->x) ||
        !check_split(call, ACLNN_ERR_INNER_TILING_ERROR, a->x, a->dim, a->out, &axis))
        return false;
    View gate = half_of(a->x, axis, false), value = half_of(a->x, axis, true);
    return add_map(call, EXPRESSION(FORMULA(swiglu), gate.dtype, of(&gate), of(&value)), &a->out->view);
}

bool plan_ge_glu_v3(Call *call, const GeGluV3Arguments *a) {
    int axis;
    if (!check_dtype(call, a->self) || !check_same_dtype(call, a->out, a->self) ||
        !check_same_dtype(call, a->out_gelu, a->self) || !check_range(call, "approximate", a->approximate, 0, 1) ||
        !check_split(call, INVALID, a->self, a->dim, a->out, &axis) ||
        !check_same_shape(call, INVALID, a->out_gelu, a->out))
        return false;
    View gate = half_of(a->self, axis, !a->activate_left), value = half_of(a->self, axis, a->activate_left);
    const View *activated = &a->out_gelu->view;
    add_map(call, EXPRESSION(a->approximate ? FORMULA(gelu_tanh) : FORMULA(gelu), gate.dtype, of(&gate)), activated);
    return add_map(call, EXPRESSION(FORMULA(mul), gate.dtype, of(activated), of(&value)), &a->out->view);
}
