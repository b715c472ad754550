/* aclnnConvolution. */
#include "aclnnop/aclnn_convolution.h"
#include "ops/convolution_rules.h"

enum { INPUT, WEIGHT, BIAS, OUTPUT };
enum { UNSUPPORTED = ACLNN_ERR_INNER_NULLPTR, KERNEL_REFUSES = ACLNN_ERR_RUNTIME_ERROR };

typedef struct {
    ConvGeometry geometry;
    ConvRoundings roundings;
    bool channels_last, weight_channels_last;
} Plan;
_Static_assert(sizeof(Plan) <= PLAN_CAPACITY, "the plan must fit an executor");

/* Also gives the view with the channels on axis 1. */
static bool check_conv_format(Call *call, const Operand *tensor, View *view) {
    *view = tensor->view;
    if (tensor->format != ACL_FORMAT_NDHWC || view->rank != CONV_RANK)
        return check_format(call, tensor, BIT(conv_plain_format(tensor)));
    REQUIRE_ON_PRODUCT(call, call->product->conv.older_kernels, INVALID, "%s has format NDHWC; it must be NCDHW",
                       tensor->name);
    view_move_axis(view, CONV_RANK - 1, 1);
    return true;
}

static bool check_formats(Call *call, ConvArguments *a) {
    return check_conv_format(call, a->input, &a->x) && check_conv_format(call, a->weight, &a->w) &&
           check_same_format(call, a->output, a->input) && check_conv_format(call, a->output, &a->y);
}

static bool check_transposed(Call *call, const ConvArguments *a) {
    int n = conv_spatial_rank(a);
    bool older = call->product->conv.older_kernels,
         empty = is_empty(a->input) || is_empty(a->weight) || is_empty(a->output);
    for (int i = 0; i < n; i++) {
        int64_t extra = a->output_padding.at[i], inner = conv_kernel_span(a, i) - 1 - a->padding.at[i];
        REQUIRE(call, extra >= 0 && extra < max64(a->stride.at[i], a->dilation.at[i]), INVALID,
                "outputPadding is %s; each value must be at least 0 and below the stride or the dilation",
                ints_text(&a->output_padding).text);
        REQUIRE_ON_PRODUCT(call, older || a->x.shape[2 + i] > 0, INVALID,
                           "input has shape %s; transposed, only its first extent may be 0",
                           shape_text(&a->input->view).text);
        if (older && !empty && (n < 3 || i > 0))
            REQUIRE_ON_PRODUCT(call, inner <= 255 && (n < 3 || inner >= 0), INVALID,
                               "dilation * (kernel - 1) - padding is %" PRId64 " on spatial axis %d; it must be %s255",
                               inner, i, n < 3 ? "at most " : "from 0 to ");
    }
    REQUIRE_ON_PRODUCT(call, !call->product->follows_pages || a->x.dtype == a->y.dtype, INVALID,
                       "output has dtype %s; transposed, it must have that of input, %s,", dtype_name(a->y.dtype),
                       dtype_name(a->x.dtype));
    return true;
}

static bool check_arguments(Call *call, ConvArguments *a, const Operand *bias, ComputeType *compute) {
    const Product *product = call->product;
    EnumSet dtypes = a->transposed ? product->conv.transposed_dtypes : product->conv.dtypes;
    const EnumSet bias_dtypes = BIT(ACL_FLOAT) | BIT(ACL_FLOAT16) | BIT(ACL_BF16);
    if (!call_accept(call, dtypes, INVALID) || !conv_check_layout(call, a, dtypes) ||
        (a->transposed && !check_length(call, &a->output_padding, conv_spatial_rank(a))) || !check_formats(call, a) ||
        (product->follows_pages && !check_at_least(call, INVALID, &a->padding, 0)) || !conv_check_attributes(call, a) ||
        !conv_check_geometry(call, a) || (bias->handle && !conv_check_bias(call, a, bias, bias_dtypes)) ||
        (a->transposed && !check_transposed(call, a)))
        return false;
    REQUIRE(call, is_empty(a->output) || !(is_empty(a->input) || is_empty(a->weight)), INVALID,
            "input %s or weight %s is empty, but output %s is not", shape_text(&a->input->view).text,
            shape_text(&a->weight->view).text, shape_text(&a->output->view).text);
    if (!conv_choose_compute_type(call, a, promoted_dtype(a->x.dtype, a->w.dtype), product->follows_pages ? 3 : 4,
                                  compute))
        return false;
    REQUIRE_ON_PRODUCT(call, !product->conv.only_forward_2d || (!a->transposed && conv_spatial_rank(a) == 2), INVALID,
                       "a %s%d-D convolution is not supported", a->transposed ? "transposed " : "",
                       conv_spatial_rank(a));
    return true;
}

static bool check_dtype_pairs(Call *call, const ConvArguments *a, const Operand *bias, ComputeType compute) {
    aclDataType x = a->x.dtype, w = a->w.dtype;
    if (!a->transposed) {
        REQUIRE(call, x == w || !(is_8_bit(x) || is_8_bit(w)), UNSUPPORTED,
                "input has dtype %s and weight %s; an 8-bit dtype must be that of both", dtype_name(x), dtype_name(w));
        return true;
    }
    REQUIRE(call, !bias->handle || !is_8_bit(compute.dtype), INVALID,
            "bias must be NULL in a transposed convolution of %s", dtype_name(x));
    REQUIRE_ON_PRODUCT(call,
                       dtype_size(compute.dtype) != 2 || a->y.dtype != ACL_FLOAT || a->cube_math_type == USE_FP16 ||
                           call->product->conv.hf32_fraction_bits == 0,
                       KERNEL_REFUSES,
                       "output has dtype FLOAT; a transposed convolution in %s can give that only with cubeMathType 2",
                       dtype_name(compute.dtype));
    return true;
}

static bool check_limit(Call *call, aclnnStatus status, const char *what, const int64_t *values, int first_axis,
                        int64_t limit) {
    for (int i = first_axis; i < CONV_SPATIAL; i++)
        REQUIRE_ON_PRODUCT(call, values[i] <= limit, status,
                           "%s is %" PRId64 " on axis %c; a 3-D convolution's limit is %" PRId64, what, values[i],
                           "DHW"[i], limit);
    return true;
}

static bool check_3d_limits(Call *call, const ConvArguments *a, ComputeType compute) {
    const int64_t *kernel = &a->w.shape[2];
    if (a->transposed)
        return !call->product->conv.limits_transposed_3d ||
               (check_limit(call, KERNEL_REFUSES, "dilation", a->dilation.at, 0, 255) &&
                check_limit(call, KERNEL_REFUSES, "padding", a->padding.at, 1, 255));
    if (!call->product->conv.limits_forward_3d) return true;
    if (!check_limit(call, UNSUPPORTED, "stride", a->stride.at, 1, 63) ||
        !check_limit(call, UNSUPPORTED, "padding", a->padding.at, 1, 255) ||
        !check_limit(call, UNSUPPORTED, "dilation", a->dilation.at, 1, 255) ||
        !check_limit(call, UNSUPPORTED, "the kernel extent", kernel, 1, 511))
        return false;
    int64_t most = 65535 / (32 / dtype_size(compute.dtype));
    REQUIRE_ON_PRODUCT(call, kernel[1] * kernel[2] <= most, UNSUPPORTED,
                       "weight has %" PRId64 " taps on H and W; a 3-D convolution's limit in %s is %" PRId64,
                       kernel[1] * kernel[2], dtype_name(compute.dtype), most);
    return true;
}

static bool is_small_pointwise_3d(const ConvArguments *a) {
    if (conv_spatial_rank(a) != 3 || a->groups != 1 || view_count_axes(&a->x, 2, CONV_RANK) >= 65536) return false;
    for (int i = 0; i < CONV_SPATIAL; i++)
        if (a->w.shape[2 + i] != 1 || a->stride.at[i] != 1 || a->dilation.at[i] != 1 || a->padding.at[i] != 0)
            return false;
    return true;
}

static void plan_bias(const Product *product, const ConvArguments *a, aclDataType bias, ComputeType compute,
                      ConvRoundings *roundings) {
    bool only_float16 = product->conv.hf32_fraction_bits == 0, rounded = only_float16;
    if (!a->transposed && compute.dtype == ACL_FLOAT16)
        rounded = !(product->conv.exact_pointwise_3d_bias && is_small_pointwise_3d(a));
    if (!a->transposed && compute.dtype == ACL_BF16) rounded = product->conv.rounds_bias_to_bf16;
    if (rounded && bias != compute.dtype) roundings->bias = compute.sum;
    if (!a->transposed || conv_spatial_rank(a) != 3 || !product->conv.older_kernels) return;
    roundings->late_bias = true;
    roundings->sum = compute.sum;
    roundings->biased_sum = only_float16 || bias == compute.dtype ? compute.sum : ROUND_NOTHING;
}

static bool plan_convolution(Call *call, ConvArguments *a, const Operand *bias) {
    ComputeType compute;
    if (!check_arguments(call, a, bias, &compute)) return false;
    if (is_empty(a->output)) return true;
    if (!check_dtype_pairs(call, a, bias, compute) || !check_at_least(call, KERNEL_REFUSES, &a->padding, 0) ||
        (conv_spatial_rank(a) == 3 && !check_3d_limits(call, a, compute)))
        return false;
    Plan plan = {conv_geometry(a), conv_roundings(call, compute, a->x.dtype, a->w.dtype, a->y.dtype),
                 a->input->format == ACL_FORMAT_NDHWC, a->weight->format == ACL_FORMAT_NDHWC};
    if (bias->handle) plan_bias(call->product, a, bias->view.dtype, compute, &plan.roundings);
    return call_plan(call, &plan, sizeof plan, conv_workspace(call->threads, a->transposed ? &a->w : NULL));
}

static aclnnStatus run(const Launch *launch) {
    const Plan *plan = launch->plan;
    View input = conv_view(launch->tensors[INPUT], plan->channels_last),
         output = conv_view(launch->tensors[OUTPUT], plan->channels_last);
    View weight = conv_view(launch->tensors[WEIGHT], plan->weight_channels_last);
    convolve(launch->workers, &plan->geometry, &plan->roundings, &input, &weight, launch->tensors[BIAS], &output);
    return ACLNN_SUCCESS;
}

static const Operator convolution = {.name = "aclnnConvolution", .run = run};

aclnnStatus aclnnConvolutionGetWorkspaceSize(const aclTensor *input, const aclTensor *weight, const aclTensor *bias,
                                             const aclIntArray *stride, const aclIntArray *padding,
                                             const aclIntArray *dilation, bool transposed,
                                             const aclIntArray *outputPadding, const int64_t groups, aclTensor *output,
                                             int8_t cubeMathType, uint64_t *workspaceSize, aclOpExecutor **executor) {
    Call call;
    ConvArguments a = {.transposed = transposed, .groups = groups, .cube_math_type = (int)cubeMathType};
    call_begin(&call, &convolution, workspaceSize, executor);
    a.input = call_tensor(&call, "input", input, READS);
    a.weight = call_tensor(&call, "weight", weight, READS);
    const Operand *addend = call_tensor(&call, "bias", bias, READS | OPTIONAL);
    conv_declare_attributes(&call, &a, stride, padding, dilation);
    if (transposed) a.output_padding = call_ints(&call, "outputPadding", outputPadding, true);
    a.output = call_tensor(&call, "output", output, WRITES);
    plan_convolution(&call, &a, addend);
    return call_end(&call);
}

aclnnStatus aclnnConvolution(void *workspace, const uint64_t workspaceSize, aclOpExecutor *executor,
                             aclrtStream stream) {
    return launch(&convolution, workspace, workspaceSize, executor, stream);
}
