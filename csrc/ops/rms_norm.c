/* aclnnInplaceAddRmsNorm, aclnnAddRmsNorm, aclnnRmsNorm and aclnnRmsNormGrad. */
#include "aclnnop/aclnn_rms_norm.h"

#include "aclnnop/aclnn_add_rms_norm.h"
#include "aclnnop/aclnn_inplace_add_rms_norm.h"
#include "aclnnop/aclnn_rms_norm_grad.h"
#include "kernels/norm.h"
#include "ops/checks.h"

/* Forward, `other` is the addend; backward it is dy. What an operator lacks is NULL. */
typedef struct {
    const Operand *x, *other, *gamma, *out, *sum, *rstd;
} Arguments;

typedef struct {
    float epsilon;
    bool rounds_each_step, writes_rstd;
} Plan;

static bool is_given(const Operand *tensor) {
    return tensor && tensor->handle;
}

/* A product finds bad shapes late, with a status of its own. */
static aclnnStatus shape_status(const Call *call, aclnnStatus on_product) {
    return call->product->follows_pages ? INVALID : on_product;
}

static bool check_types(Call *call, const Arguments *a, bool may_widen_gamma) {
    const EnumSet plain =
        BIT(ACL_FORMAT_ND) | BIT(ACL_FORMAT_NCL) | BIT(ACL_FORMAT_NCHW) | BIT(ACL_FORMAT_NHWC) | BIT(ACL_FORMAT_NCDHW);
    const Operand *like_x[] = {a->other, a->out, a->sum};
    if (!check_dtype(call, a->x, call->product->norm.dtypes)) return false;
    for (int i = 0; i < COUNT_OF(like_x); i++)
        if (is_given(like_x[i]) && !check_same_dtype(call, like_x[i], a->x)) return false;
    for (int i = 0; i < call->operand_count; i++)
        if (call->operands[i].handle && !check_format(call, &call->operands[i], plain)) return false;
    if (is_given(a->rstd) && !check_exact_dtype(call, a->rstd, ACL_FLOAT)) return false;
    if (!may_widen_gamma) return check_same_dtype(call, a->gamma, a->x);
    return check_dtype(call, a->gamma, BIT(a->x->view.dtype) | (call->product->norm.float_gamma ? BIT(ACL_FLOAT) : 0));
}

static bool check_shapes_like_x(Call *call, aclnnStatus status, const Arguments *a) {
    const Operand *like_x[] = {a->other, a->out, a->sum};
    if (!check_rank(call, status, a->x, 1, MAX_RANK)) return false;
    for (int i = 0; i < COUNT_OF(like_x); i++)
        if (is_given(like_x[i]) && !check_same_shape(call, status, like_x[i], a->x)) return false;
    return true;
}

static bool check_gamma(Call *call, aclnnStatus status, const Arguments *a) {
    const View *x = &a->x->view;
    if (!check_rank(call, status, a->gamma, 1, x->rank)) return false;
    REQUIRE(call, !is_empty(a->gamma), status, "gamma has shape %s; it may not be empty",
            shape_text(&a->gamma->view).text);
    View trailing = view_axes(x, x->rank - a->gamma->view.rank, x->rank);
    return check_shape(call, status, a->gamma, &trailing, "the trailing axes of the input");
}

static int leading_axes(const Arguments *a) {
    return a->x->view.rank - a->gamma->view.rank;
}

/* An axis past the rank counts as one of extent 1. */
static int64_t extent_or_one(const Operand *tensor, int axis) {
    return axis < tensor->view.rank ? tensor->view.shape[axis] : 1;
}

static bool check_fused_rstd(Call *call, aclnnStatus status, const Arguments *a) {
    View expected = a->x->view;
    for (int axis = leading_axes(a); axis < expected.rank; axis++) expected.shape[axis] = 1;
    return check_shape(call, status, a->rstd, &expected, "that of the input with 1 on gamma's axes");
}

/* A larger rstd keeps the rows' values in its first elements. */
static bool check_rstd_holds_rows(Call *call, aclnnStatus status, const Arguments *a) {
    int64_t rows = view_count_axes(&a->x->view, 0, leading_axes(a));
    REQUIRE(call, view_count(&a->rstd->view) >= rows, status,
            "%s has shape %s; it needs an element for each of the %" PRId64 " rows of x", a->rstd->name,
            shape_text(&a->rstd->view).text, rows);
    return true;
}

static bool check_plain_rstd(Call *call, aclnnStatus status, const Arguments *a) {
    const View *rstd = &a->rstd->view;
    for (int axis = 0; axis < rstd->rank; axis++)
        REQUIRE(call, rstd->shape[axis] == 1 || rstd->shape[axis] == extent_or_one(a->x, axis), status,
                "rstdOut has shape %s; each extent must be 1 or that of x, %s, on the same axis", shape_text(rstd).text,
                shape_text(&a->x->view).text);
    return check_rstd_holds_rows(call, status, a);
}

static bool check_grad_rstd(Call *call, aclnnStatus status, const Arguments *a) {
    for (int axis = 0; axis < leading_axes(a); axis++)
        REQUIRE(call, extent_or_one(a->rstd, axis) == a->x->view.shape[axis], status,
                "rstd has shape %s; it must begin with %s, the axes of x before gamma's, less any trailing 1s",
                shape_text(&a->rstd->view).text, list_text(a->x->view.shape, leading_axes(a)).text);
    return check_rstd_holds_rows(call, status, a);
}

static bool plan_forward(Call *call, aclnnStatus status, const Arguments *a, double epsilon) {
    const Product *product = call->product;
    Plan plan = {(float)epsilon, product->norm.rounds_each_step, !a->other || product->norm.fused_writes_rstd};
    REQUIRE(call, !(plan.epsilon < 0), status, "epsilon is %g; it may not be negative", epsilon);
    return is_empty(a->x) || call_plan(call, &plan, sizeof plan, 0);
}

static bool plan_inplace(Call *call, const Arguments *a, double epsilon) {
    aclnnStatus status = shape_status(call, ACLNN_ERR_INNER_TILING_ERROR);
    bool pages = call->product->follows_pages;
    if (!call_accept(call, call->product->norm.fused_dtypes, status) || !check_types(call, a, false)) return false;
    if (!pages && is_empty(a->x) && is_empty(a->other) && is_empty(a->rstd)) return true;
    REQUIRE_ON_PRODUCT(call, !is_empty(a->x), status, "x1Ref has shape %s; it may not be empty",
                       shape_text(&a->x->view).text);
    for (const Operand *tensor = call->operands; pages && tensor < call->operands + call->operand_count; tensor++)
        REQUIRE_ON_PRODUCT(call, view_is_contiguous(&tensor->view), INVALID,
                           "%s has shape %s and strides %s; it must be contiguous", tensor->name,
                           shape_text(&tensor->view).text, list_text(tensor->view.stride, tensor->view.rank).text);
    return check_shapes_like_x(call, status, a) && check_gamma(call, status, a) && check_fused_rstd(call, status, a) &&
           plan_forward(call, status, a, epsilon);
}

static bool check_mode_without_rstd(Call *call, aclnnStatus status, const Arguments *a) {
    const View *x = &a->x->view;
    REQUIRE(call, x->dtype != ACL_FLOAT, INVALID, "x1 has dtype FLOAT; without rstdOut it must be FLOAT16 or BF16");
    return check_shape(call, status, a->gamma, &(View){.rank = 2, .shape = {1, x->shape[x->rank - 1]}},
                       "since rstdOut is NULL");
}

static bool plan_add(Call *call, const Arguments *a, double epsilon) {
    aclnnStatus late = shape_status(call, ACLNN_ERR_INNER_NULLPTR);
    if (!call_accept(call, call->product->norm.fused_dtypes, INVALID) || !check_types(call, a, false) ||
        !check_shapes_like_x(call, INVALID, a) || !check_rank(call, INVALID, a->gamma, 1, MAX_RANK))
        return false;
    if (is_empty(a->x) || is_empty(a->gamma)) return true;
    bool fits = is_given(a->rstd) ? check_gamma(call, late, a) && check_fused_rstd(call, late, a)
                                  : check_mode_without_rstd(call, late, a);
    return fits && plan_forward(call, late, a, epsilon);
}

static bool check_plain_or_grad(Call *call, aclnnStatus status, const Arguments *a) {
    return call_accept(call, call->product->norm.dtypes, status) && check_types(call, a, true) &&
           check_shapes_like_x(call, status, a) && check_gamma(call, status, a);
}

static bool plan_plain(Call *call, const Arguments *a, double epsilon) {
    aclnnStatus status = shape_status(call, ACLNN_ERR_INNER_TILING_ERROR);
    return check_plain_or_grad(call, status, a) && check_plain_rstd(call, status, a) &&
           plan_forward(call, status, a, epsilon);
}

static bool plan_grad(Call *call, const Arguments *a, const Operand *dgamma) {
    aclnnStatus status = shape_status(call, ACLNN_ERR_INNER_TILING_ERROR);
    if (call->status || !check_exact_dtype(call, dgamma, ACL_FLOAT) || !check_plain_or_grad(call, status, a) ||
        !check_grad_rstd(call, status, a) || !check_same_shape(call, status, dgamma, a->gamma))
        return false;
    int64_t columns = view_count(&dgamma->view);
    REQUIRE_ON_PRODUCT(call, columns % 64 == 0 || !call->product->norm.grad_needs_64_columns, status,
                       "gamma has %" PRId64 " elements; it must have a multiple of 64", columns);
    return call_plan(call, NULL, 0, norm_backward_workspace(columns));
}

static aclnnStatus run_forward(const Launch *launch, NormTensors tensors) {
    const Plan *plan = launch->plan;
    if (!plan->writes_rstd) tensors.rstd = NULL;
    norm_forward(launch->workers, tensors, plan->epsilon, plan->rounds_each_step);
    return ACLNN_SUCCESS;
}

static aclnnStatus run_inplace(const Launch *launch) {
    const View *const *t = launch->tensors;
    return run_forward(launch,
                       (NormTensors){.x = t[0], .other = t[1], .gamma = t[2], .out = t[0], .sum = t[1], .rstd = t[3]});
}

static aclnnStatus run_add(const Launch *launch) {
    const View *const *t = launch->tensors;
    return run_forward(launch,
                       (NormTensors){.x = t[0], .other = t[1], .gamma = t[2], .out = t[3], .rstd = t[4], .sum = t[5]});
}

static aclnnStatus run_plain(const Launch *launch) {
    const View *const *t = launch->tensors;
    return run_forward(launch, (NormTensors){.x = t[0], .gamma = t[1], .out = t[2], .rstd = t[3]});
}

static aclnnStatus run_grad(const Launch *launch) {
    const View *const *t = launch->tensors;
    norm_backward(launch->workers, (NormTensors){.other = t[0], .x = t[1], .rstd = t[2], .gamma = t[3], .out = t[4]},
                  t[5]);
    return ACLNN_SUCCESS;
}

static const Operator inplace = {
    "aclnnInplaceAddRmsNorm", run_inplace, .indexed_inputs = 3, .indexed_outputs = 3, {0, 3, 1}};
static const Operator add = {.name = "aclnnAddRmsNorm", .run = run_add};
static const Operator plain = {"aclnnRmsNorm", run_plain, .indexed_inputs = 2, .indexed_outputs = 2, {2, 3}};
static const Operator grad = {"aclnnRmsNormGrad", run_grad, .indexed_inputs = 4, .indexed_outputs = 2, {4, 5}};

aclnnStatus aclnnInplaceAddRmsNormGetWorkspaceSize(aclTensor *x1Ref, aclTensor *x2Ref, const aclTensor *gamma,
                                                   double epsilon, const aclTensor *rstdOut, uint64_t *workspaceSize,
                                                   aclOpExecutor **executor) {
    Call call;
    Arguments a = {0};
    call_begin(&call, &inplace, workspaceSize, executor);
    a.x = call_tensor(&call, "x1Ref", x1Ref, READS | WRITES);
    a.other = call_tensor(&call, "x2Ref", x2Ref, READS | WRITES);
    a.gamma = call_tensor(&call, "gamma", gamma, READS);
    call_note(&call, "epsilon=%g", epsilon);
    a.rstd = call_tensor(&call, "rstdOut", rstdOut, call.product->norm.fused_writes_rstd ? WRITES : SHAPE_ONLY);
    plan_inplace(&call, &a, epsilon);
    return call_end(&call);
}

aclnnStatus aclnnInplaceAddRmsNorm(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                   aclrtStream stream) {
    return launch(&inplace, workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnAddRmsNormGetWorkspaceSize(const aclTensor *x1, const aclTensor *x2, const aclTensor *gamma,
                                            double epsilon, aclTensor *yOut, aclTensor *rstdOut, aclTensor *xOut,
                                            uint64_t *workspaceSize, aclOpExecutor **executor) {
    Call call;
    Arguments a;
    call_begin(&call, &add, workspaceSize, executor);
    a.x = call_tensor(&call, "x1", x1, READS);
    a.other = call_tensor(&call, "x2", x2, READS);
    a.gamma = call_tensor(&call, "gamma", gamma, READS);
    call_note(&call, "epsilon=%g", epsilon);
    a.out = call_tensor(&call, "yOut", yOut, WRITES | MAY_BE_AN_INPUT);
    a.rstd =
        call_tensor(&call, "rstdOut", rstdOut, (call.product->norm.fused_writes_rstd ? WRITES : SHAPE_ONLY) | OPTIONAL);
    a.sum = call_tensor(&call, "xOut", xOut, WRITES | MAY_BE_AN_INPUT | (rstdOut ? 0 : OPTIONAL));
    plan_add(&call, &a, epsilon);
    return call_end(&call);
}

aclnnStatus aclnnAddRmsNorm(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream) {
    return launch(&add, workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnRmsNormGetWorkspaceSize(const aclTensor *x, const aclTensor *gamma, double epsilon,
                                         const aclTensor *yOut, const aclTensor *rstdOut, uint64_t *workspaceSize,
                                         aclOpExecutor **executor) {
    Call call;
    Arguments a = {0};
    call_begin(&call, &plain, workspaceSize, executor);
    a.x = call_tensor(&call, "x", x, READS);
    a.gamma = call_tensor(&call, "gamma", gamma, READS);
    call_note(&call, "epsilon=%g", epsilon);
    a.out = call_tensor(&call, "yOut", yOut, WRITES | MAY_BE_AN_INPUT);
    a.rstd = call_tensor(&call, "rstdOut", rstdOut, WRITES);
    plan_plain(&call, &a, epsilon);
    return call_end(&call);
}

aclnnStatus aclnnRmsNorm(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream) {
    return launch(&plain, workspace, workspaceSize, executor, stream);
}

aclnnStatus aclnnRmsNormGradGetWorkspaceSize(const aclTensor *dy, const aclTensor *x, const aclTensor *rstd,
                                             const aclTensor *gamma, const aclTensor *dxOut, const aclTensor *dgammaOut,
                                             uint64_t *workspaceSize, aclOpExecutor **executor) {
    Call call;
    Arguments a = {0};
    call_begin(&call, &grad, workspaceSize, executor);
    a.other = call_tensor(&call, "dy", dy, READS);
    a.x = call_tensor(&call, "x", x, READS);
    a.rstd = call_tensor(&call, "rstd", rstd, READS);
    a.gamma = call_tensor(&call, "gamma", gamma, READS);
    a.out = call_tensor(&call, "dxOut", dxOut, WRITES | MAY_BE_AN_INPUT);
    plan_grad(&call, &a, call_tensor(&call, "dgammaOut", dgammaOut, WRITES | MAY_BE_AN_INPUT));
    return call_end(&call);
}

aclnnStatus aclnnRmsNormGrad(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream) {
    return launch(&grad, workspace, workspaceSize, executor, stream);
}
