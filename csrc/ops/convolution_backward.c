/* aclnnConvolutionBackward. */
#include "aclnnop/aclnn_convolution_backward.h"
#include "ops/convolution_rules.h"

enum { GRAD_OUTPUT, INPUT, WEIGHT, GRAD_INPUT, GRAD_WEIGHT, GRAD_BIAS };

typedef struct {
    ConvArguments forward;
    Ints bias_sizes, mask;
    const Operand *grad_input, *grad_weight, *grad_bias; /* without a handle where the mask is false */
} Arguments;

typedef struct {
    ConvGeometry geometry;
    ConvRoundings for_input, for_weight;
    Rounding for_bias;
} Plan;
_Static_assert(sizeof(Plan) <= PLAN_CAPACITY, "the plan must fit an executor");

static bool check_gradient(Call *call, const Operand *gradient, const Operand *of) {
    return !gradient->handle ||
           (check_dtype(call, gradient, call->product->conv.backward_dtypes) &&
            check_same_shape(call, INVALID, gradient, of) && check_same_format(call, gradient, of));
}

static bool check_bias_gradient(Call *call, const Arguments *a) {
    if (!a->grad_bias->handle) return true;
    if (!check_dtype(call, a->grad_bias, call->product->conv.backward_dtypes) ||
        !conv_check_bias(call, &a->forward, a->grad_bias))
        return false;
    int64_t channels = a->grad_bias->view.shape[0];
    REQUIRE(call, !a->bias_sizes.given || (a->bias_sizes.length == 1 && a->bias_sizes.at[0] == channels), INVALID,
            "biasSizes is %s; it must be [%" PRId64 "]", ints_text(&a->bias_sizes).text, channels);
    return true;
}

static bool check_output_padding(Call *call, const ConvArguments *f) {
    for (int i = 0; i < conv_spatial_rank(f); i++)
        REQUIRE(call, f->output_padding.at[i] >= 0 && f->output_padding.at[i] < (f->transposed ? f->stride.at[i] : 1),
                INVALID, "outputPadding is %s; each value must be %s", ints_text(&f->output_padding).text,
                f->transposed ? "at least 0 and below the stride" : "0 unless transposed");
    return true;
}

static bool check_arguments(Call *call, Arguments *a) {
    ConvArguments *f = &a->forward;
    EnumSet dtypes = call->product->conv.backward_dtypes;
    if (!call_accept(call, dtypes, INVALID)) return false;
    REQUIRE(call,
            a->bias_sizes.given || !a->grad_bias->handle ||
                !(is_empty(f->input) || is_empty(f->weight) || is_empty(f->output)),
            ACLNN_ERR_PARAM_NULLPTR, "biasSizes is NULL, but the bias gradient of an empty tensor is wanted");
    if (!check_length(call, &a->mask, 3) || !conv_check_layout(call, f, dtypes, false)) return false;
    REQUIRE_ON_PRODUCT(call, conv_spatial_rank(f) < 3 || call->product->conv.backward_3d, INVALID,
                       "the gradients of a 3-D convolution are not supported");
    return (conv_spatial_rank(f) == 2 || check_length(call, &f->padding, conv_spatial_rank(f))) &&
           check_at_least(call, INVALID, &f->padding, 0) && conv_check_geometry(call, f) &&
           check_output_padding(call, f) && check_gradient(call, a->grad_input, f->input) &&
           check_gradient(call, a->grad_weight, f->weight) && check_bias_gradient(call, a);
}

static bool plan_backward(Call *call, Arguments *a) {
    const ConvArguments *f = &a->forward;
    ComputeType compute;
    if (!check_arguments(call, a) ||
        !conv_choose_compute_type(call, f, promoted_dtype(f->y.dtype, promoted_dtype(f->x.dtype, f->w.dtype)), 3,
                                  &compute))
        return false;
    aclDataType large = f->transposed ? f->y.dtype : f->x.dtype, small = f->transposed ? f->x.dtype : f->y.dtype;
    Plan plan = {conv_geometry(f), conv_roundings(call, compute, f->y.dtype, f->w.dtype, a->grad_input->view.dtype),
                 conv_roundings(call, compute, large, small, a->grad_weight->view.dtype),
                 rounding_to(a->grad_bias->view.dtype, call->product->conv.saturates)};
    bool packs_weight = a->grad_input->handle && !f->transposed;
    return call_plan(call, &plan, sizeof plan, conv_workspace(call->threads, packs_weight ? &f->w : NULL));
}

static bool is_wanted(const Launch *launch, int gradient) {
    return launch->tensors[gradient] && view_count(launch->tensors[gradient]) > 0;
}

/* A transposed convolution is the adjoint of a plain one, whose input and output are the other way round. */
static aclnnStatus run(const Launch *launch) {
    const Plan *plan = launch->plan;
    View grad = conv_view(launch->tensors[GRAD_OUTPUT], false), input = conv_view(launch->tensors[INPUT], false);
    bool transposed = plan->geometry.transposed;
    if (is_wanted(launch, GRAD_INPUT)) {
        View weight = conv_view(launch->tensors[WEIGHT], false), result = conv_view(launch->tensors[GRAD_INPUT], false);
        ConvGeometry adjoint = plan->geometry;
        adjoint.transposed = !transposed;
        convolve(launch->workers, &adjoint, &plan->for_input, &grad, &weight, NULL, &result);
    }
    if (is_wanted(launch, GRAD_WEIGHT)) {
        View result = conv_view(launch->tensors[GRAD_WEIGHT], false);
        conv_weight_gradient(launch->workers, &plan->geometry, &plan->for_weight, transposed ? &grad : &input,
                             transposed ? &input : &grad, &result);
    }
    if (is_wanted(launch, GRAD_BIAS))
        conv_bias_gradient(launch->workers, &grad, plan->for_bias, launch->tensors[GRAD_BIAS]);
    return ACLNN_SUCCESS;
}

static const Operator backward = {.name = "aclnnConvolutionBackward", .run = run};

static const Operand *declare_gradient(Call *call, const char *name, const aclTensor *tensor, bool wanted) {
    return call_tensor(call, name, wanted ? tensor : NULL, wanted ? WRITES : OPTIONAL);
}

aclnnStatus aclnnConvolutionBackwardGetWorkspaceSize(const aclTensor *gradOutput, const aclTensor *input,
                                                     const aclTensor *weight, const aclIntArray *biasSizes,
                                                     const aclIntArray *stride, const aclIntArray *padding,
                                                     const aclIntArray *dilation, bool transposed,
                                                     const aclIntArray *outputPadding, int groups,
                                                     const aclBoolArray *outputMask, int8_t cubeMathType,
                                                     aclTensor *gradInput, aclTensor *gradWeight, aclTensor *gradBias,
                                                     uint64_t *workspaceSize, aclOpExecutor **executor) {
    Call call;
    Arguments a = {.forward = {.transposed = transposed, .groups = groups, .cube_math_type = (int)cubeMathType}};
    call_begin(&call, &backward, workspaceSize, executor);
    a.mask = call_bools(&call, "outputMask", outputMask);
    a.forward.output = call_tensor(&call, "gradOutput", gradOutput, READS);
    a.forward.input = call_tensor(&call, "input", input, a.mask.at[1] ? READS : SHAPE_ONLY);
    a.forward.weight = call_tensor(&call, "weight", weight, a.mask.at[0] ? READS : SHAPE_ONLY);
    a.bias_sizes = call_ints(&call, "biasSizes", biasSizes, false);
    conv_declare_attributes(&call, &a.forward, stride, padding, dilation);
    a.forward.output_padding = call_ints(&call, "outputPadding", outputPadding, true);
    a.grad_input = declare_gradient(&call, "gradInput", gradInput, a.mask.at[0]);
    a.grad_weight = declare_gradient(&call, "gradWeight", gradWeight, a.mask.at[1]);
    a.grad_bias = declare_gradient(&call, "gradBias", gradBias, a.mask.at[2]);
    plan_backward(&call, &a);
    return call_end(&call);
}

aclnnStatus aclnnConvolutionBackward(void *workspace, uint64_t workspaceSize, aclOpExecutor *executor,
                                     aclrtStream stream) {
    return launch(&backward, workspace, workspaceSize, executor, stream);
}
