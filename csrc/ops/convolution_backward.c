/* aclnnConvolutionBackward. */
#include "aclnnop/aclnn_convolution_backward.h"
#include "kernels/copy.h"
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
    bool all_zero; /* gradOutput cannot have come from this input and weight, one of which is empty */
} Plan;
_Static_assert(sizeof(Plan) <= PLAN_CAPACITY, "the plan must fit an executor");

static bool has_no_terms(const ConvArguments *f) {
    return is_empty(f->input) || is_empty(f->weight);
}

static bool check_empty_tensors(Call *call, const Arguments *a) {
    const ConvArguments *f = &a->forward;
    REQUIRE(call, a->bias_sizes.given || !a->grad_bias->handle || !(has_no_terms(f) || is_empty(f->output)),
            call->product->follows_pages ? ACLNN_ERR_PARAM_NULLPTR : INVALID,
            "biasSizes is NULL, but the bias gradient of an empty tensor is wanted");
    REQUIRE_ON_PRODUCT(call, call->product->conv_backward.takes_empty || !(is_empty(f->output) || is_empty(f->weight)),
                       INVALID, "gradOutput has shape %s and weight %s; neither may be empty",
                       shape_text(&f->output->view).text, shape_text(&f->weight->view).text);
    return true;
}

/* The tensor's rank has been checked. */
static bool check_plain_format(Call *call, const Operand *tensor) {
    return check_format(call, tensor,
                        BIT(conv_plain_format(tensor)) | (tensor->view.rank == 3 ? BIT(ACL_FORMAT_ND) : 0));
}

static bool check_inputs(Call *call, ConvArguments *f, EnumSet dtypes) {
    if (!conv_check_layout(call, f, dtypes) || !check_plain_format(call, f->input) ||
        !check_plain_format(call, f->weight) || !check_plain_format(call, f->output))
        return false;
    f->x = f->input->view;
    f->w = f->weight->view;
    f->y = f->output->view;
    int axes = conv_spatial_rank(f);
    REQUIRE_ON_PRODUCT(call, axes < 3 || call->product->conv_backward.has_3d, INVALID,
                       "the gradients of a 3-D convolution are not supported");
    return (axes == 2 || check_length(call, &f->padding, axes)) && check_at_least(call, INVALID, &f->padding, 0) &&
           conv_check_attributes(call, f);
}

static bool check_output_padding(Call *call, ConvArguments *f) {
    Ints *extra = &f->output_padding;
    int axes = conv_spatial_rank(f);
    bool one_per_edge = axes == 2 && extra->length == 4;
    if (!(one_per_edge || check_length(call, extra, axes)) || !check_at_least(call, INVALID, extra, 0)) return false;
    for (int i = 0; i < extra->length; i++) {
        REQUIRE(call, f->transposed || extra->at[i] == 0, INVALID,
                "outputPadding is %s; each value must be 0 unless transposed", ints_text(extra).text);
        REQUIRE(call, axes < 3 || extra->at[i] < f->stride.at[i], INVALID,
                "outputPadding is %s; in 3-D, each value must be below the stride", ints_text(extra).text);
    }
    /* Which of four values lengthens which axis is not published, and the gradients depend on the shapes alone. */
    for (int i = 0; one_per_edge && i < 4; i++) {
        f->output_slack += min64(extra->at[i], MAX_BYTES / 4);
        extra->at[i] = 0;
    }
    return true;
}

static bool check_gradient(Call *call, const Operand *gradient, const Operand *of, EnumSet dtypes) {
    return !gradient->handle || (check_dtype(call, gradient, dtypes) && check_same_shape(call, INVALID, gradient, of) &&
                                 check_plain_format(call, gradient));
}

static bool check_bias_gradient(Call *call, const Arguments *a, EnumSet dtypes) {
    const Operand *bias = a->grad_bias;
    if (!bias->handle) return true;
    if (!check_dtype(call, bias, dtypes) || !conv_check_bias(call, &a->forward, bias, dtypes)) return false;
    REQUIRE_ON_PRODUCT(
        call, bias->format == ACL_FORMAT_ND || a->forward.transposed || !call->product->conv_backward.bias_must_be_nd,
        INVALID, "gradBias has format %s; unless transposed, it must be ND", format_name(bias->format));
    return true;
}

static bool check_kept_dtype(Call *call, const Operand *gradient, const Operand *model) {
    REQUIRE_ON_PRODUCT(call, !gradient->handle || gradient->view.dtype == model->view.dtype, INVALID,
                       "%s has dtype %s; it must have that of %s, %s,", gradient->name,
                       dtype_name(gradient->view.dtype), model->name, dtype_name(model->view.dtype));
    return true;
}

static aclDataType promoted_of(const ConvArguments *f) {
    return promoted_dtype(f->y.dtype, promoted_dtype(f->x.dtype, f->w.dtype));
}

static bool check_gradient_dtypes(Call *call, const Arguments *a) {
    const ConvArguments *f = &a->forward;
    bool widens = a->grad_weight->handle && a->grad_weight->view.dtype == ACL_FLOAT &&
                  (f->cube_math_type == USE_FP16 || dtype_size(promoted_of(f)) == 2);
    REQUIRE_ON_PRODUCT(
        call,
        !(call->product->conv_backward.cannot_widen_grouped_3d && widens && conv_spatial_rank(f) == 3 && f->groups > 1),
        INVALID, "gradWeight has dtype FLOAT, which 16-bit arithmetic cannot give in 3-D with groups %" PRId64,
        f->groups);
    return !call->product->conv_backward.keeps_dtypes ||
           (check_kept_dtype(call, a->grad_input, f->input) &&
            (is_8_bit(f->w.dtype) || check_kept_dtype(call, a->grad_weight, f->weight)) &&
            check_kept_dtype(call, a->grad_bias, f->output));
}

static bool check_arguments(Call *call, Arguments *a) {
    ConvArguments *f = &a->forward;
    EnumSet dtypes = call->product->conv_backward.dtypes;
    if (f->transposed && a->grad_input->handle) dtypes |= call->product->conv_backward.transposed_input_dtypes;
    bool any_geometry = call->product->conv_backward.takes_empty && has_no_terms(f);
    return call_accept(call, dtypes, INVALID) && check_empty_tensors(call, a) && check_length(call, &a->mask, 3) &&
           check_inputs(call, f, dtypes) && check_output_padding(call, f) &&
           (any_geometry || conv_check_geometry(call, f)) && check_gradient(call, a->grad_input, f->input, dtypes) &&
           check_gradient(call, a->grad_weight, f->weight, dtypes) && check_bias_gradient(call, a, dtypes) &&
           check_gradient_dtypes(call, a);
}

static bool plan_backward(Call *call, Arguments *a) {
    const ConvArguments *f = &a->forward;
    ComputeType compute;
    if (!check_arguments(call, a) || !conv_choose_compute_type(call, f, promoted_of(f), USE_HF32, &compute))
        return false;
    if (has_no_terms(f) && !conv_output_fits(f)) return call_plan(call, &(Plan){.all_zero = true}, sizeof(Plan), 0);
    aclDataType large = f->transposed ? f->y.dtype : f->x.dtype, small = f->transposed ? f->x.dtype : f->y.dtype;
    Plan plan = {.geometry = conv_geometry(f),
                 .for_input = conv_roundings(call, compute, f->y.dtype, f->w.dtype, a->grad_input->view.dtype),
                 .for_weight = conv_roundings(call, compute, large, small, a->grad_weight->view.dtype),
                 .for_bias = rounding_to(a->grad_bias->view.dtype, call->product->conv.saturates)};
    /* An 8-bit weight may have a wider gradient, which would be pointless if the sums were cut to 8 bits first. */
    if (is_8_bit(compute.dtype)) plan.for_weight.sum = ROUND_NOTHING;
    bool packs_weight = a->grad_input->handle && !f->transposed;
    return call_plan(call, &plan, sizeof plan, conv_workspace(call->threads, packs_weight ? &f->w : NULL));
}

static bool is_wanted(const Launch *launch, int gradient) {
    return launch->tensors[gradient] && view_count(launch->tensors[gradient]) > 0;
}

/* A transposed convolution is the adjoint of a plain one, whose input and output are the other way round. */
static void find_gradients(const Launch *launch, const Plan *plan) {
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
}

static void zero_gradients(const Launch *launch) {
    for (int gradient = GRAD_INPUT; gradient <= GRAD_BIAS; gradient++)
        if (is_wanted(launch, gradient)) zero_view(launch->workers, launch->tensors[gradient]);
}

static aclnnStatus run(const Launch *launch) {
    const Plan *plan = launch->plan;
    plan->all_zero ? zero_gradients(launch) : find_gradients(launch, plan);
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
