/* aclnnGlu and aclnnGluBackward. */
#include "kernels/glu.h"

#include "aclnnop/aclnn_glu.h"
#include "aclnnop/aclnn_glu_backward.h"
#include "ops/checks.h"

typedef struct {
    int axis;
    GluForm form;
} Plan;

/* `half` must have the shape of `self` with `dim` halved. */
static bool check_split(Call *call, const Operand *self, int64_t dim, const Operand *half, int *axis) {
    int rank = self->view.rank;
    if (!check_rank(call, INVALID, self, 1, MAX_RANK)) return false;
    REQUIRE(call, dim >= -rank && dim < rank, INVALID,
            "dim is %" PRId64 "; for self of rank %d it must be from %d to %d", dim, rank, -rank, rank - 1);
    *axis = (int)(dim < 0 ? dim + rank : dim);
    View expected = self->view;
    REQUIRE(call, expected.shape[*axis] % 2 == 0, INVALID,
            "self has odd extent %" PRId64 " on dim %" PRId64 "; it is split in two halves", expected.shape[*axis],
            dim);
    expected.shape[*axis] /= 2;
    return check_shape(call, INVALID, half, &expected, "that of self with dim halved");
}

static bool plan_forward(Call *call, const Operand *self, int64_t dim, const Operand *out) {
    EnumSet dtypes = call->product->glu.dtypes;
    Plan plan = {.form = GLU_FORWARD};
    if (call->product->glu.stores_sigmoid && self->view.dtype == ACL_FLOAT16) plan.form = GLU_FORWARD_STEPWISE_FLOAT16;
    return call_accept(call, dtypes, INVALID) && check_dtype(call, self, dtypes) && check_dtype(call, out, dtypes) &&
           check_split(call, self, dim, out, &plan.axis) && (is_empty(self) || call_plan(call, &plan, sizeof plan, 0));
}

static bool plan_backward(Call *call, const Operand *grad, const Operand *self, int64_t dim, const Operand *out) {
    const Product *product = call->product;
    Plan plan = {.form = product->glu.product_form ? GLU_PRODUCT : GLU_DIFFERENCE};
    if (product->glu.stepwise_bf16 && self->view.dtype == ACL_BF16) plan.form = GLU_STEPWISE_BF16;
    return call_accept(call, product->glu.dtypes, INVALID) && check_dtype(call, self, product->glu.dtypes) &&
           check_same_dtype(call, grad, self) && check_same_dtype(call, out, self) &&
           check_split(call, self, dim, grad, &plan.axis) && check_same_shape(call, INVALID, out, self) &&
           (is_empty(self) || call_plan(call, &plan, sizeof plan, 0));
}

static aclnnStatus run_forward(const Launch *launch) {
    const Plan *plan = launch->plan;
    glu_forward(launch->workers, plan->form, launch->tensors[0], plan->axis, launch->tensors[1]);
    return ACLNN_SUCCESS;
}

static aclnnStatus run_backward(const Launch *launch) {
    const Plan *plan = launch->plan;
    glu_backward(launch->workers, plan->form, launch->tensors[0], launch->tensors[1], plan->axis, launch->tensors[2]);
    return ACLNN_SUCCESS;
}

static const Operator forward = {.name = "aclnnGlu", .run = run_forward};
static const Operator backward = {.name = "aclnnGluBackward", .run = run_backward};

aclnnStatus aclnnGluGetWorkspaceSize(const aclTensor *self, int64_t dim, const aclTensor *out, uint64_t *workspaceSize,
                                     aclOpExecutor **executor) {
    Call call;
    call_begin(&call, &forward, workspaceSize, executor);
    const Operand *input = call_tensor(&call, "self", self, READS);
    call_note(&call, "dim=%" PRId64, dim);
    plan_forward(&call, input, dim, call_tensor(&call, "out", out, WRITES));
    return call_end(&call);
}

aclnnStatus aclnnGlu(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream) {
    return launch(&forward, workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnGluBackwardGetWorkspaceSize(const aclTensor *gradOut, const aclTensor *self, int64_t dim,
                                             const aclTensor *out, uint64_t *workspaceSize, aclOpExecutor **executor) {
    Call call;
    call_begin(&call, &backward, workspaceSize, executor);
    const Operand *grad = call_tensor(&call, "gradOut", gradOut, READS);
    const Operand *input = call_tensor(&call, "self", self, READS);
    call_note(&call, "dim=%" PRId64, dim);
    plan_backward(&call, grad, input, dim, call_tensor(&call, "out", out, WRITES | MAY_BE_AN_INPUT));
    return call_end(&call);
}

aclnnStatus aclnnGluBackward(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream) {
    return launch(&backward, workspace, workspaceSize, executor, stream);
}
