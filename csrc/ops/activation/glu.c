/* The gated units, which split their input in two halves, and their gradients; and FastGelu, which shares a kernel. */
#include "kernels/activation/glu.h"

#include "kernels/activation/swish.h"
#include "ops/activation.generated.h"
#include "ops/shared/groups.h"
#include "ops/shared/optional.h"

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
        !check_split(call, MISFIT, a->x, a->dim, a->out, &axis))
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

static Source half_in(RowLoop *loop, const Operand *whole, int axis, bool second) {
    return rows_of_view(loop, half_of(whole, axis, second));
}

bool plan_swi_glu_grad(Call *call, const SwiGluGradArguments *a) {
    int axis;
    if (!check_dtype(call, a->x) || !check_same_dtype(call, a->y_grad, a->x) || !check_same_dtype(call, a->out, a->x) ||
        !check_split(call, MISFIT, a->x, a->dim, a->y_grad, &axis) || !check_same_shape(call, MISFIT, a->out, a->x))
        return false;
    View gate = half_of(a->x, axis, false), value = half_of(a->x, axis, true);
    View gate_gradient = half_of(a->out, axis, false), value_gradient = half_of(a->out, axis, true);
    return is_empty(a->x) || call_add_job(call, swish_job(&call->planner, SWIGLU_GRADIENT, &value, &gate,
                                                          &a->y_grad->view, &value_gradient, &gate_gradient));
}

/* `grad` is NULL in the forward pass. */
static bool plan_fast_gelu_form(Call *call, SwishForm form, const Operand *grad, const Operand *self,
                                const Operand *out) {
    if (!check_dtype(call, self) || (grad && !check_like(call, grad, self)) || !check_like(call, out, self))
        return false;
    return is_empty(self) || call_add_job(call, swish_job(&call->planner, form, view_if_given(grad), &self->view, NULL,
                                                          &out->view, NULL));
}

bool plan_fast_gelu(Call *call, const FastGeluArguments *a) {
    return plan_fast_gelu_form(call, FAST_GELU, NULL, a->self, a->out);
}

bool plan_fast_gelu_backward(Call *call, const FastGeluBackwardArguments *a) {
    return plan_fast_gelu_form(call, FAST_GELU_GRADIENT, a->grad_output, a->self, a->grad_input);
}

bool plan_ge_glu_v3_backward(Call *call, const GeGluV3BackwardArguments *a) {
    const bool gate = !a->activate_left;
    int axis;
    if (!check_dtype(call, a->self) || !check_same_dtype(call, a->grad_output, a->self) ||
        !check_range(call, "approximate", a->approximate, 0, 1) ||
        !check_split(call, INVALID, a->self, a->dim, a->grad_output, &axis) ||
        !check_like(call, a->gelu, a->grad_output) || !check_like(call, a->grad_input, a->self))
        return false;
    for (RowLoop loop = begin_elements(call, &a->grad_output->view); next_rows(&loop);) {
        Source grad = rows_of(&loop, a->grad_output),
               through_value = times(call, grad, half_in(&loop, a->self, axis, !gate));
        store(call,
              COMPUTE(call, a->approximate ? FORMULA(gelu_tanh_gradient) : FORMULA(gelu_gradient), through_value,
                      half_in(&loop, a->self, axis, gate)),
              half_in(&loop, a->grad_input, axis, gate));
        store(call, times(call, grad, rows_of(&loop, a->gelu)), half_in(&loop, a->grad_input, axis, !gate));
    }
    return !call->status;
}

bool plan_gelu_mul(Call *call, const GeluMulArguments *a) {
    enum { LONGEST_ROW = 1024, MOST_ROWS = 200000 };
    const View *x = &a->input->view;
    int axis, is_tanh;
    if (!check_dtype(call, a->input) || !check_same_dtype(call, a->out, a->input) ||
        !check_rank(call, MISFIT, a->input, 2, MAX_RANK) ||
        !check_choice(call, MISFIT, "approximateOptional", a->approximate_optional, CHOICES("none", "tanh"),
                      &is_tanh) ||
        !check_split(call, MISFIT, a->input, -1, a->out, &axis))
        return false;
    REQUIRE(call, x->shape[axis] >= 2 && x->shape[axis] <= LONGEST_ROW && view_count(x) / x->shape[axis] <= MOST_ROWS,
            MISFIT, "input has shape %s; it may have at most %d rows, of 2 to %d elements", shape_text(x).text,
            MOST_ROWS, LONGEST_ROW);
    for (RowLoop loop = begin_elements(call, &a->out->view); next_rows(&loop);) {
        Source activated =
            COMPUTE(call, is_tanh ? FORMULA(gelu_tanh) : FORMULA(gelu), half_in(&loop, a->input, axis, false));
        store(call, times(call, activated, half_in(&loop, a->input, axis, true)), rows_of(&loop, a->out));
    }
    return !call->status;
}

static View every_other(View view, bool odd) {
    int last = view.rank - 1;
    view.offset += odd * view.stride[last];
    view.shape[last] /= 2;
    view.stride[last] *= view.shape[last] > 1 ? 2 : 0;
    return view;
}

static bool check_clipping(Call *call, const ClippedSwigluArguments *a) {
    enum { MOST_GROUPS = 8192 };
    const Operand *counts = a->group_index_optional;
    int axis;
    REQUIRE(call, a->limit > 0, INVALID, "limit is %g; it must be above 0", a->limit);
    return check_dtype(call, a->x) && check_same_dtype(call, a->out, a->x) &&
           check_axis(call, "dim", a->dim, a->x, &axis) &&
           check_mode_is_computed(call, axis >= a->x->view.rank - 1, "dim", a->dim, "any axis but the last") &&
           check_split(call, INVALID, a->x, a->dim, a->out, &axis) &&
           (!has_elements(counts) ||
            (check_rank(call, INVALID, a->x, 2, MAX_RANK) && check_exact_dtype(call, counts, ACL_INT64) &&
             check_rank(call, INVALID, counts, 1, 1) &&
             check_range(call, "the length of groupIndexOptional", counts->view.shape[0], 1, MOST_GROUPS)));
}

bool plan_clipped_swiglu(Call *call, const ClippedSwigluArguments *a) {
    if (!check_clipping(call, a)) return false;
    if (is_empty(a->x)) return true;
    const View *x = &a->x->view;
    View ends = {0}, live, parts[2];
    if (has_elements(a->group_index_optional)) {
        ends = group_ends(call, a->group_index_optional, true, view_count_axes(x, 0, x->rank - 1), NULL);
        live = rows_in_groups(&ends);
        clear_if_inferred(call, a->out);
    }
    for (int i = 0; i < COUNT_OF(parts); i++)
        parts[i] = a->interleaved ? every_other(*x, i) : half_of(a->x, x->rank - 1, i);
    for (RowLoop rows = begin_live_rows(call, &a->out->view, ends.rank ? &live : NULL); next_rows(&rows);) {
        Source gate = COMPUTE(call, FORMULA(minimum), rows_of_view(&rows, parts[0]), of_real(a->limit));
        Source value =
            COMPUTE(call, FORMULA(clamp), rows_of_view(&rows, parts[1]), of_real(-a->limit), of_real(a->limit));
        store(call, COMPUTE(call, FORMULA(swish), gate, of_real(a->alpha), plus(call, value, of_real(a->bias))),
              rows_of(&rows, a->out));
    }
    return !call->status;
}
