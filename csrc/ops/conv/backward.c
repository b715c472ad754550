/* aclnnConvolutionBackward. */
#include "kernels/engine/copy.h"
#include "ops/conv.generated.h"
#include "ops/conv/rules.h"
#include "ops/shared/optional.h"

enum {
    HAS_3D = LIKE_ASCEND950 | ATLAS_A2,
    TAKES_EMPTY = LIKE_ASCEND950 | ATLAS_A2, /* gradOutput and weight may be empty; the geometry then need not fit */
    KEEPS_DTYPES = ASCEND950,                /* a gradient has the dtype of its tensor */
    CANNOT_WIDEN_GROUPED_3D = ATLAS_A2,      /* there, 16-bit arithmetic gives no FLOAT weight gradient */
    NEEDS_ND_BIAS = ASCEND950 | ATLAS_A2,    /* unless the call is transposed */
};

/* The gradients are not given where the mask is false. */
typedef ConvolutionBackwardArguments BackwardArguments;

static bool has_no_terms(const Convolution *f) {
    return is_empty(f->input) || is_empty(f->weight);
}

static bool check_empty_tensors(Call *call, const BackwardArguments *a, const Convolution *f) {
    REQUIRE(call, a->bias_sizes.given || !a->grad_bias->given || !(has_no_terms(f) || is_empty(f->output)),
            call->chip->follows_pages ? ACLNN_ERR_PARAM_NULLPTR : INVALID,
            "biasSizes is NULL, but the bias gradient of an empty tensor is wanted");
    REQUIRE_ON_CHIP(call, has_quirk(call, TAKES_EMPTY) || !(is_empty(f->output) || is_empty(f->weight)), INVALID,
                    "gradOutput has shape %s and weight %s; neither may be empty", shape_text(&f->output->view).text,
                    shape_text(&f->weight->view).text);
    return true;
}

/* The tensor's rank has been checked. */
static bool check_plain_format(Call *call, const Operand *tensor) {
    return check_format(call, tensor,
                        BIT(conv_plain_format(tensor)) | (tensor->view.rank == 3 ? BIT(ACL_FORMAT_ND) : 0));
}

static bool check_inputs(Call *call, Convolution *f, EnumSet dtypes) {
    if (!conv_check_layout(call, f, dtypes) || !check_plain_format(call, f->input) ||
        !check_plain_format(call, f->weight) || !check_plain_format(call, f->output))
        return false;
    f->x = f->input->view;
    f->w = f->weight->view;
    f->y = f->output->view;
    int axes = conv_spatial_rank(f);
    REQUIRE_ON_CHIP(call, axes < 3 || has_quirk(call, HAS_3D), INVALID,
                    "the gradients of a 3-D convolution are not supported");
    return (axes == 2 || check_length(call, &f->padding, axes)) && check_at_least(call, INVALID, &f->padding, 0) &&
           conv_check_attributes(call, f);
}

static bool check_output_padding(Call *call, Convolution *f) {
    const Ints *extra = &f->output_padding;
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
    for (int i = 0; one_per_edge && i < 4; i++) f->output_slack += min64(extra->at[i], MAX_BYTES / 4);
    return true;
}

static bool check_gradient(Call *call, const Operand *gradient, const Operand *of, EnumSet dtypes) {
    offer_dtype(call, gradient, of->view.dtype);
    return !gradient->given || (check_dtype_among(call, gradient, dtypes) &&
                                check_same_shape(call, INVALID, gradient, of) && check_plain_format(call, gradient));
}

static bool check_bias_gradient(Call *call, const BackwardArguments *a, const Convolution *f, EnumSet dtypes) {
    const Operand *bias = a->grad_bias;
    offer_dtype(call, bias, f->y.dtype);
    if (!bias->given) return true;
    if (!check_dtype_among(call, bias, dtypes) || !conv_check_bias(call, f, bias, dtypes)) return false;
    REQUIRE_ON_CHIP(call, bias->format == ACL_FORMAT_ND || f->transposed || !has_quirk(call, NEEDS_ND_BIAS), INVALID,
                    "gradBias has format %s; unless transposed, it must be ND", format_name(bias->format));
    return true;
}

static bool check_kept_dtype(Call *call, const Operand *gradient, const Operand *model) {
    REQUIRE_ON_CHIP(call, !gradient->given || gradient->view.dtype == model->view.dtype, INVALID,
                    "%s has dtype %s; it must have that of %s, %s,", gradient->name, dtype_name(gradient->view.dtype),
                    model->name, dtype_name(model->view.dtype));
    return true;
}

static aclDataType promoted_of(const Convolution *f) {
    return conv_promoted_dtype(f->y.dtype, conv_promoted_dtype(f->x.dtype, f->w.dtype));
}

static bool check_gradient_dtypes(Call *call, const BackwardArguments *a, const Convolution *f) {
    bool widens = a->grad_weight->given && a->grad_weight->view.dtype == ACL_FLOAT &&
                  (f->cube_math_type == USE_FP16 || dtype_size(promoted_of(f)) == 2);
    REQUIRE_ON_CHIP(
        call, !(has_quirk(call, CANNOT_WIDEN_GROUPED_3D) && widens && conv_spatial_rank(f) == 3 && f->groups > 1),
        INVALID, "gradWeight has dtype FLOAT, which 16-bit arithmetic cannot give in 3-D with groups %" PRId64,
        f->groups);
    return !has_quirk(call, KEEPS_DTYPES) ||
           (check_kept_dtype(call, a->grad_input, f->input) &&
            (is_8_bit(f->w.dtype) || check_kept_dtype(call, a->grad_weight, f->weight)) &&
            check_kept_dtype(call, a->grad_bias, f->output));
}

static bool check_arguments(Call *call, const BackwardArguments *a, Convolution *f) {
    EnumSet dtypes = call->dtypes & ~(f->transposed && a->grad_input->given ? 0 : FLOAT8_DTYPES);
    bool any_geometry = has_quirk(call, TAKES_EMPTY) && has_no_terms(f);
    if (!check_empty_tensors(call, a, f)) return false;
    if (!check_output_mask(call, &a->output_mask, 3)) return false;
    return check_inputs(call, f, dtypes) && check_output_padding(call, f) &&
           (any_geometry || conv_check_geometry(call, f)) && check_gradient(call, a->grad_input, f->input, dtypes) &&
           check_gradient(call, a->grad_weight, f->weight, dtypes) && check_bias_gradient(call, a, f, dtypes) &&
           check_gradient_dtypes(call, a, f);
}

static bool is_wanted(const Operand *gradient) {
    return gradient->given && !is_empty(gradient);
}

static bool add_zeroing(Call *call, const Operand *gradient) {
    return !is_wanted(gradient) || call_add_job(call, zero_job(&call->planner, &gradient->view));
}

/* A transposed convolution is the adjoint of a plain one, whose input and output are the other way round. */
static bool add_input_gradient(Call *call, const Convolution *f, ComputeType compute, const Operand *gradient) {
    if (!is_wanted(gradient)) return true;
    View grad = conv_view(&f->y), weight = conv_view(&f->w), result = conv_view(&gradient->view);
    ConvGeometry adjoint = conv_geometry(f);
    adjoint.transposed = !f->transposed;
    ConvRoundings roundings = conv_roundings(call, compute, grad.dtype, weight.dtype, result.dtype);
    return call_add_job(call, conv_job(&call->planner, &adjoint, &roundings, &grad, &weight, NULL, &result));
}

static bool add_weight_gradient(Call *call, const Convolution *f, ComputeType compute, const Operand *gradient) {
    if (!is_wanted(gradient)) return true;
    View large = conv_view(f->transposed ? &f->y : &f->x), small = conv_view(f->transposed ? &f->x : &f->y);
    View result = conv_view(&gradient->view);
    ConvGeometry geometry = conv_geometry(f);
    ConvRoundings roundings = conv_roundings(call, compute, large.dtype, small.dtype, result.dtype);
    /* An 8-bit weight may have a wider gradient, which would be pointless if the sums were cut to 8 bits first. */
    if (is_8_bit(compute.dtype)) roundings.sum = ROUND_NOTHING;
    return call_add_job(call, conv_weight_gradient_job(&call->planner, &geometry, &roundings, &large, &small, &result));
}

static bool add_bias_gradient(Call *call, const Convolution *f, const Operand *gradient) {
    if (!is_wanted(gradient)) return true;
    Rounding rounding = rounding_to(gradient->view.dtype, call->chip->saturates);
    return call_add_job(call, conv_bias_gradient_job(&call->planner, &f->y, rounding, &gradient->view));
}

bool plan_convolution_backward(Call *call, const ConvolutionBackwardArguments *a) {
    Convolution forward = CONVOLUTION_OF(a, a->grad_output);
    ComputeType compute;
    if (!check_arguments(call, a, &forward) ||
        !choose_compute_type(call, forward.cube_math_type, promoted_of(&forward), USE_HF32, &compute))
        return false;
    if (!a->grad_weight->given) call_leave_alone(a->input);
    if (!a->grad_input->given) call_leave_alone(a->weight);
    /* With an empty input or weight, gradOutput need not be something that the two could have given. */
    if (has_no_terms(&forward) && !conv_output_fits(&forward))
        return add_zeroing(call, a->grad_input) && add_zeroing(call, a->grad_weight) && add_zeroing(call, a->grad_bias);
    return add_input_gradient(call, &forward, compute, a->grad_input) &&
           add_weight_gradient(call, &forward, compute, a->grad_weight) &&
           add_bias_gradient(call, &forward, a->grad_bias);
}
