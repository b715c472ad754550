/* aclnnMaxUnpool3d and aclnnMaxUnpool3dBackward. */
#include "kernels/pool/unpool.h"
#include "ops/pool.generated.h"
#include "ops/shared/checks.h"

/* What both directions have. `spread` is the larger tensor: the forward's result, or the backward's gradient. */
typedef struct {
    const Operand *self, *indices, *spread, *out;
    Ints size, stride, padding;
} Unpooling;

static bool check_sizes(Call *call, const Unpooling *a) {
    View expected = a->self->view;
    int leading = expected.rank - 3;
    for (int axis = 1; axis < expected.rank; axis++)
        REQUIRE(call, expected.shape[axis] > 0, INVALID, "self has shape %s; only its first extent may be 0",
                shape_text(&expected).text);
    if (!check_length(call, &a->size, 3) || !check_length(call, &a->stride, 3) || !check_length(call, &a->padding, 3) ||
        !check_at_least(call, INVALID, &a->size, 1) || !check_at_least(call, INVALID, &a->stride, 1))
        return false;
    int64_t pooled = 1, spread = 1;
    for (int i = 0; i < 3; i++) {
        REQUIRE(call,
                checked_mul_add(pooled, expected.shape[leading + i], 0, &pooled) &&
                    checked_mul_add(spread, a->size.at[i], 0, &spread),
                INVALID, "outputSize %s or the shape of self, %s, overflows", ints_text(&a->size).text,
                shape_text(&a->self->view).text);
        expected.shape[leading + i] = a->size.at[i];
    }
    REQUIRE(call, spread >= pooled, INVALID, "outputSize %s holds fewer elements than the last three axes of self, %s",
            ints_text(&a->size).text, shape_text(&a->self->view).text);
    return check_shape(call, INVALID, a->spread, &expected, "the leading axes of self followed by outputSize");
}

static bool plan_unpooling(Call *call, const Unpooling *a, bool forward) {
    EnumSet index_dtypes = BIT(ACL_INT64) | (forward ? BIT(ACL_INT32) : 0);
    if (!check_contiguous(call, a->out) || !check_dtype(call, a->self) || !check_same_dtype(call, a->spread, a->self) ||
        !check_same_dtype(call, a->out, a->self))
        return false;
    REQUIRE(call, set_has(index_dtypes, a->indices->view.dtype), INVALID, "indices has dtype %s; it must be %s",
            dtype_name(a->indices->view.dtype), dtype_set_text(index_dtypes).text);
    const View *pooled = forward ? &a->self->view : &a->out->view;
    return check_rank(call, INVALID, a->self, 4, 5) && check_same_shape(call, INVALID, a->indices, a->self) &&
           (forward || check_same_shape(call, INVALID, a->out, a->self)) && check_sizes(call, a) &&
           (is_empty(a->self) ||
            call_add_job(call, unpool_job(&call->planner, forward, pooled, &a->indices->view, &a->spread->view)));
}

bool plan_max_unpool3d(Call *call, const MaxUnpool3dArguments *a) {
    return plan_unpooling(call,
                          &(Unpooling){.self = a->self,
                                       .indices = a->indices,
                                       .spread = a->out_ref,
                                       .out = a->out_ref,
                                       .size = a->output_size,
                                       .stride = a->stride,
                                       .padding = a->padding},
                          true);
}

bool plan_max_unpool3d_backward(Call *call, const MaxUnpool3dBackwardArguments *a) {
    return plan_unpooling(call,
                          &(Unpooling){.self = a->self,
                                       .indices = a->indices,
                                       .spread = a->grad_output,
                                       .out = a->out,
                                       .size = a->output_size,
                                       .stride = a->stride,
                                       .padding = a->padding},
                          false);
}
