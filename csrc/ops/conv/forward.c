/* aclnnConvolution. */
#include "ops/conv.generated.h"
#include "ops/conv/rules.h"

enum { UNSUPPORTED = ACLNN_ERR_INNER_NULLPTR, KERNEL_REFUSES = ACLNN_ERR_RUNTIME_ERROR };

enum {
    TAKES_NDHWC = BEFORE_ASCEND950,
    TAKES_E4M3_ONLY_TRANSPOSED = ASCEND950,
    ONLY_FORWARD_2D = ASCEND310B,
    LIMITS_FORWARD_3D = LIKE_ASCEND950 | ATLAS_A2,
    ROUNDS_BIAS_TO_BF16 = LIKE_ASCEND950,
    KEEPS_POINTWISE_3D_BIAS = ATLAS_A2,  /* a small 1x1x1 convolution in FLOAT16 does not round it */
    FRAMES_AS_MATRIX_PRODUCT = ATLAS_A2, /* which keeps the dtype, whatever cubeMathType asks for */
    /* The rest are about transposed calls. */
    TAKES_EMPTY_PLANES = BEFORE_ASCEND950,
    LIMITS_INNER_PADDING = BEFORE_ASCEND950,
    LIMITS_TRANSPOSED_3D = ATLAS_A2,
    ADDS_3D_BIAS_LATE = BEFORE_ASCEND950, /* after the sum has been rounded */
};

/* Also gives the view with the channels on axis 1. */
static bool check_conv_format(Call *call, const Operand *tensor, View *view) {
    *view = tensor->view;
    if (tensor->inferred && view->rank == 0) return true;
    if (tensor->format != ACL_FORMAT_NDHWC || view->rank != CONV_RANK)
        return check_format(call, tensor, BIT(conv_plain_format(tensor)));
    REQUIRE_ON_CHIP(call, has_quirk(call, TAKES_NDHWC), INVALID, "%s has format NDHWC; it must be NCDHW", tensor->name);
    view_move_axis(view, CONV_RANK - 1, 1);
    return true;
}

static bool check_formats(Call *call, Convolution *a) {
    return check_conv_format(call, a->input, &a->x) && check_conv_format(call, a->weight, &a->w) &&
           check_same_format(call, a->output, a->input) && check_conv_format(call, a->output, &a->y);
}

/* An inferred output gets its shape only here, so its view is taken again. */
static bool check_output_shape(Call *call, Convolution *a) {
    return conv_check_geometry(call, a) && check_conv_format(call, a->output, &a->y);
}

static bool check_transposed(Call *call, const Convolution *a) {
    int n = conv_spatial_rank(a);
    bool empty = is_empty(a->input) || is_empty(a->weight) || is_empty(a->output);
    for (int i = 0; i < n; i++) {
        int64_t extra = a->output_padding.at[i], inner = conv_kernel_span(a, i) - 1 - a->padding.at[i];
        REQUIRE(call, extra >= 0 && extra < max64(a->stride.at[i], a->dilation.at[i]), INVALID,
                "outputPadding is %s; each value must be at least 0 and below the stride or the dilation",
                ints_text(&a->output_padding).text);
        REQUIRE_ON_CHIP(call, has_quirk(call, TAKES_EMPTY_PLANES) || a->x.shape[2 + i] > 0, INVALID,
                        "input has shape %s; transposed, only its first extent may be 0",
                        shape_text(&a->input->view).text);
        if (has_quirk(call, LIMITS_INNER_PADDING) && !empty && (n < 3 || i > 0))
            REQUIRE_ON_CHIP(call, inner <= 255 && (n < 3 || inner >= 0), INVALID,
                            "dilation * (kernel - 1) - padding is %" PRId64 " on spatial axis %d; it must be %s255",
                            inner, i, n < 3 ? "at most " : "from 0 to ");
    }
    REQUIRE_ON_CHIP(call, !call->chip->follows_pages || a->x.dtype == a->y.dtype, INVALID,
                    "output has dtype %s; transposed, it must have that of input, %s,", dtype_name(a->y.dtype),
                    dtype_name(a->x.dtype));
    return true;
}

static bool check_arguments(Call *call, Convolution *a, const Operand *bias, ComputeType *compute) {
    const Chip *chip = call->chip;
    EnumSet dtypes = call->dtypes;
    if (!a->transposed && has_quirk(call, TAKES_E4M3_ONLY_TRANSPOSED)) dtypes &= ~BIT(ACL_FLOAT8_E4M3FN);
    if (!conv_check_layout(call, a, dtypes) ||
        (a->transposed && !check_length(call, &a->output_padding, conv_spatial_rank(a))) || !check_formats(call, a) ||
        (chip->follows_pages && !check_at_least(call, INVALID, &a->padding, 0)) || !conv_check_attributes(call, a) ||
        !check_output_shape(call, a) || (bias->given && !conv_check_bias(call, a, bias, FLOAT_DTYPES)) ||
        (a->transposed && !check_transposed(call, a)))
        return false;
    REQUIRE(call, is_empty(a->output) || !(is_empty(a->input) || is_empty(a->weight)), INVALID,
            "input %s or weight %s is empty, but output %s is not", shape_text(&a->input->view).text,
            shape_text(&a->weight->view).text, shape_text(&a->output->view).text);
    if (!choose_compute_type(call, a->cube_math_type, conv_promoted_dtype(a->x.dtype, a->w.dtype),
                             chip->follows_pages ? 3 : 4, compute))
        return false;
    REQUIRE_ON_CHIP(call, !has_quirk(call, ONLY_FORWARD_2D) || (!a->transposed && conv_spatial_rank(a) == 2), INVALID,
                    "a %s%d-D convolution is not supported", a->transposed ? "transposed " : "", conv_spatial_rank(a));
    return true;
}

static bool check_dtype_pairs(Call *call, const Convolution *a, const Operand *bias, ComputeType compute) {
    aclDataType x = a->x.dtype, w = a->w.dtype;
    if (!a->transposed) {
        REQUIRE(call, x == w || !(is_8_bit(x) || is_8_bit(w)), UNSUPPORTED,
                "input has dtype %s and weight %s; an 8-bit dtype must be that of both", dtype_name(x), dtype_name(w));
        return true;
    }
    REQUIRE(call, !bias->given || !is_8_bit(compute.dtype), INVALID,
            "bias must be NULL in a transposed convolution of %s", dtype_name(x));
    REQUIRE_ON_CHIP(call,
                    dtype_size(compute.dtype) != 2 || a->y.dtype != ACL_FLOAT || a->cube_math_type == USE_FP16 ||
                        call->chip->hf32_fraction_bits == 0,
                    KERNEL_REFUSES,
                    "output has dtype FLOAT; a transposed convolution in %s can give that only with cubeMathType 2",
                    dtype_name(compute.dtype));
    return true;
}

static bool check_limit(Call *call, aclnnStatus status, const char *what, const int64_t *values, int first_axis,
                        int64_t limit) {
    for (int i = first_axis; i < CONV_SPATIAL; i++)
        REQUIRE_ON_CHIP(call, values[i] <= limit, status,
                        "%s is %" PRId64 " on axis %c; a 3-D convolution's limit is %" PRId64, what, values[i],
                        "DHW"[i], limit);
    return true;
}

static bool check_3d_limits(Call *call, const Convolution *a, ComputeType compute) {
    const int64_t *kernel = &a->w.shape[2];
    if (a->transposed)
        return !has_quirk(call, LIMITS_TRANSPOSED_3D) ||
               (check_limit(call, KERNEL_REFUSES, "dilation", a->dilation.at, 0, 255) &&
                check_limit(call, KERNEL_REFUSES, "padding", a->padding.at, 1, 255));
    if (!has_quirk(call, LIMITS_FORWARD_3D)) return true;
    if (!check_limit(call, UNSUPPORTED, "stride", a->stride.at, 1, 63) ||
        !check_limit(call, UNSUPPORTED, "padding", a->padding.at, 1, 255) ||
        !check_limit(call, UNSUPPORTED, "dilation", a->dilation.at, 1, 255) ||
        !check_limit(call, UNSUPPORTED, "the kernel extent", kernel, 1, 511))
        return false;
    int64_t most = 65535 * dtype_size(compute.dtype) / 32;
    REQUIRE_ON_CHIP(call, kernel[1] * kernel[2] <= most, UNSUPPORTED,
                    "weight has %" PRId64 " taps on H and W; a 3-D convolution's limit in %s is %" PRId64,
                    kernel[1] * kernel[2], dtype_name(compute.dtype), most);
    return true;
}

static bool is_small_pointwise_3d(const Convolution *a) {
    if (conv_spatial_rank(a) != 3 || a->groups != 1 || view_count_axes(&a->x, 2, CONV_RANK) >= 65536) return false;
    for (int i = 0; i < CONV_SPATIAL; i++)
        if (a->w.shape[2 + i] != 1 || a->stride.at[i] != 1 || a->dilation.at[i] != 1 || a->padding.at[i] != 0)
            return false;
    return true;
}

/* A 1-D convolution that cuts one channel into long frames without overlap. */
static bool is_framing(const Convolution *a) {
    enum { LONGEST_STRIDE = 63 };
    if (a->transposed || conv_spatial_rank(a) != 1 || a->x.shape[1] != 1) return false;
    for (int64_t i = 0; i < a->padding.length; i++)
        if (a->padding.at[i] != 0) return false;
    return a->stride.at[0] > LONGEST_STRIDE && a->stride.at[0] == a->w.shape[2] && a->dilation.at[0] == 1;
}

static void plan_bias(const Call *call, const Convolution *a, aclDataType bias, ComputeType compute,
                      ConvRoundings *roundings) {
    bool only_float16 = call->chip->hf32_fraction_bits == 0, rounded = only_float16;
    if (!a->transposed && compute.dtype == ACL_FLOAT16)
        rounded = !(has_quirk(call, KEEPS_POINTWISE_3D_BIAS) && is_small_pointwise_3d(a));
    if (!a->transposed && compute.dtype == ACL_BF16) rounded = has_quirk(call, ROUNDS_BIAS_TO_BF16);
    if (rounded && bias != compute.dtype) roundings->bias = compute.sum;
    if (!a->transposed || conv_spatial_rank(a) != 3 || !has_quirk(call, ADDS_3D_BIAS_LATE)) return;
    roundings->late_bias = true;
    roundings->sum = compute.sum;
    roundings->biased_sum = only_float16 || bias == compute.dtype ? compute.sum : ROUND_NOTHING;
}

bool plan_convolution(Call *call, const ConvolutionArguments *a) {
    Convolution conv = CONVOLUTION_OF(a, a->output);
    ComputeType compute;
    aclDataType promoted = conv_promoted_dtype(dtype_of(a->input), dtype_of(a->weight));
    offer_dtype(call, a->output, a->transposed && call->chip->follows_pages ? dtype_of(a->input) : promoted);
    if (!check_arguments(call, &conv, a->bias, &compute)) return false;
    if (is_empty(a->output)) return true;
    if (!check_dtype_pairs(call, &conv, a->bias, compute) || !check_at_least(call, KERNEL_REFUSES, &a->padding, 0) ||
        (conv_spatial_rank(&conv) == 3 && !check_3d_limits(call, &conv, compute)))
        return false;
    if (has_quirk(call, FRAMES_AS_MATRIX_PRODUCT) && is_framing(&conv) &&
        !choose_compute_type(call, KEEP_DTYPE, promoted, KEEP_DTYPE, &compute))
        return false;
    ConvGeometry geometry = conv_geometry(&conv);
    ConvRoundings roundings = conv_roundings(call, compute, conv.x.dtype, conv.w.dtype, conv.y.dtype);
    if (a->bias->given) plan_bias(call, &conv, a->bias->view.dtype, compute, &roundings);
    View input = conv_view(&conv.x), weight = conv_view(&conv.w), output = conv_view(&conv.y);
    return call_add_job(
        call, conv_job(&call->planner, &geometry, &roundings, &input, &weight, view_if_given(a->bias), &output));
}
