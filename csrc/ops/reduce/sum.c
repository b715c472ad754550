/* aclnnReduceSum. */
#include "kernels/engine/copy.h"
#include "kernels/engine/fold.h"
#include "ops/reduce.generated.h"
#include "ops/shared/checks.h"

static View reduced_shape(const View *input, unsigned axes, bool keeps_axes) {
    View shape = {.rank = 0};
    for (int axis = 0; axis < input->rank; axis++) {
        bool reduced = axes >> axis & 1;
        if (keeps_axes || !reduced) shape.shape[shape.rank++] = reduced ? 1 : input->shape[axis];
    }
    return shape;
}

/* The vendor takes any shape for a single result, and does not look at all if the input is empty. */
static bool check_reduced_shape(Call *call, const Operand *out, const Operand *input, const View *expected) {
    if (!offer_shape(call, out, expected)) return false;
    return is_empty(input) || (view_count(expected) == 1 && view_count(&out->view) == 1) ||
           check_shape(call, INVALID, out, expected, "that of self once it is reduced");
}

bool plan_reduce_sum(Call *call, const ReduceSumArguments *a) {
    unsigned axes;
    if (!check_dtype(call, a->self) || !check_dtype_argument(call, "dtype", a->dtype) ||
        !check_exact_dtype(call, a->out, a->dtype) || !check_axes(call, &a->dims, a->self, &axes))
        return false;
    View expected = reduced_shape(&a->self->view, axes, a->keep_dims);
    if (!check_reduced_shape(call, a->out, a->self, &expected)) return false;
    if (is_empty(a->out)) return true;
    return call_add_job(call, is_empty(a->self) ? zero_job(&call->planner, &a->out->view)
                                                : sum_job(&call->planner, &a->self->view, axes, &a->out->view));
}
