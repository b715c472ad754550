/* aclnnMaxUnpool3d and aclnnMaxUnpool3dBackward. */
#include "aclnnop/aclnn_max_unpool3d.h"
#include "aclnnop/aclnn_max_unpool3d_backward.h"
#include "kernels/unpool.h"
#include "ops/checks.h"

/* `spread` is the larger tensor: the forward's result, or the backward's gradient. */
typedef struct {
    const Operand *self, *indices, *spread, *out;
    Ints size, stride, padding;
} Arguments;

static void declare_arrays(Call *call, Arguments *a, const aclIntArray *size, const aclIntArray *stride,
                           const aclIntArray *padding) {
    a->size = call_ints(call, "outputSize", size, true);
    a->stride = call_ints(call, "stride", stride, true);
    a->padding = call_ints(call, "padding", padding, true);
}

static bool check_sizes(Call *call, const Arguments *a) {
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

static bool plan_unpool(Call *call, const Arguments *a, EnumSet dtypes) {
    bool forward = a->out == a->spread;
    EnumSet index_dtypes = BIT(ACL_INT64) | (forward ? BIT(ACL_INT32) : 0);
    if (!call_accept(call, dtypes, INVALID) || !check_contiguous(call, a->out) || !check_dtype(call, a->self, dtypes) ||
        !check_same_dtype(call, a->spread, a->self) || !check_same_dtype(call, a->out, a->self))
        return false;
    REQUIRE(call, set_has(index_dtypes, a->indices->view.dtype), INVALID, "indices has dtype %s; it must be %s",
            dtype_name(a->indices->view.dtype), dtype_set_text(index_dtypes).text);
    return check_rank(call, INVALID, a->self, 4, 5) && check_same_shape(call, INVALID, a->indices, a->self) &&
           (forward || check_same_shape(call, INVALID, a->out, a->self)) && check_sizes(call, a) &&
           (is_empty(a->self) || call_plan(call, NULL, 0, 0));
}

static aclnnStatus refuse_index(const Launch *launch, const View *indices, const View *spread, BadIndex bad) {
    int64_t place[MAX_RANK];
    for (int axis = indices->rank - 1; axis >= 0; axis--) {
        place[axis] = bad.position % indices->shape[axis];
        bad.position /= indices->shape[axis];
    }
    return fail(INVALID, launch->name,
                "indices%s is %" PRId64 "; it must be from 0 to %" PRId64 ", within the product of outputSize",
                list_text(place, indices->rank).text, bad.value,
                view_count_axes(spread, spread->rank - 3, spread->rank) - 1);
}

static aclnnStatus run_forward(const Launch *launch) {
    const View *self = launch->tensors[0], *indices = launch->tensors[1], *out = launch->tensors[2];
    BadIndex bad;
    return unpool_forward(launch->workers, self, indices, out, &bad) ? ACLNN_SUCCESS
                                                                     : refuse_index(launch, indices, out, bad);
}

static aclnnStatus run_backward(const Launch *launch) {
    const View *grad = launch->tensors[0], *indices = launch->tensors[2], *out = launch->tensors[3];
    BadIndex bad;
    return unpool_backward(launch->workers, out, indices, grad, &bad) ? ACLNN_SUCCESS
                                                                      : refuse_index(launch, indices, grad, bad);
}

static const Operator forward = {.name = "aclnnMaxUnpool3d", .run = run_forward};
static const Operator backward = {.name = "aclnnMaxUnpool3dBackward", .run = run_backward};

aclnnStatus aclnnMaxUnpool3dGetWorkspaceSize(const aclTensor *self, const aclTensor *indices,
                                             const aclIntArray *outputSize, const aclIntArray *stride,
                                             const aclIntArray *padding, aclTensor *outRef, uint64_t *workspaceSize,
                                             aclOpExecutor **executor) {
    Call call;
    Arguments a;
    call_begin(&call, &forward, workspaceSize, executor);
    a.self = call_tensor(&call, "self", self, READS);
    a.indices = call_tensor(&call, "indices", indices, READS);
    declare_arrays(&call, &a, outputSize, stride, padding);
    a.out = a.spread = call_tensor(&call, "outRef", outRef, WRITES);
    plan_unpool(&call, &a, call.product->unpool.dtypes);
    return call_end(&call);
}

aclnnStatus aclnnMaxUnpool3d(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream) {
    return launch(&forward, workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnMaxUnpool3dBackwardGetWorkspaceSize(const aclTensor *gradOutput, const aclTensor *self,
                                                     const aclTensor *indices, const aclIntArray *outputSize,
                                                     const aclIntArray *stride, const aclIntArray *padding,
                                                     aclTensor *out, uint64_t *workspaceSize,
                                                     aclOpExecutor **executor) {
    Call call;
    Arguments a;
    call_begin(&call, &backward, workspaceSize, executor);
    a.spread = call_tensor(&call, "gradOutput", gradOutput, READS);
    a.self = call_tensor(&call, "self", self, SHAPE_ONLY);
    a.indices = call_tensor(&call, "indices", indices, READS);
    declare_arrays(&call, &a, outputSize, stride, padding);
    a.out = call_tensor(&call, "out", out, WRITES);
    plan_unpool(&call, &a, call.product->unpool.backward_dtypes);
    return call_end(&call);
}

aclnnStatus aclnnMaxUnpool3dBackward(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                     aclrtStream stream) {
    return launch(&backward, workspace, workspaceSize, executor, stream);
}
