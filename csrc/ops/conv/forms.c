/* The convolutions that are aclnnConvolution, or its gradient, with other arguments. */
#include "ops/conv.generated.h"

bool plan_conv_depthwise2d(Call *call, const ConvDepthwise2dArguments *a) {
    if (!check_rank(call, INVALID, a->self, 4, 4) || !check_rank(call, INVALID, a->weight, 4, 4) ||
        !check_length(call, &a->kernel_size, 2) ||
        !check_shape(call, INVALID, a->weight,
                     SHAPE(a->weight->view.shape[0], 1, a->kernel_size.at[0], a->kernel_size.at[1]),
                     "with one input channel and kernelSize"))
        return false;
    return plan_convolution(call, &(ConvolutionArguments){.input = a->self,
                                                          .weight = a->weight,
                                                          .bias = a->bias,
                                                          .stride = a->stride,
                                                          .padding = a->padding,
                                                          .dilation = a->dilation,
                                                          .groups = max64(a->self->view.shape[1], 1),
                                                          .output = a->out,
                                                          .cube_math_type = a->cube_math_type});
}

static const int64_t ZERO = 0, ONE = 1;

static Ints one_value(const char *name, const int64_t *value) {
    return (Ints){.name = name, .given = true, .length = 1, .at = value};
}

/* [T, B, C] as [B, C, T], or the weight [K, in, out] as [out, in, K]. */
static Operand channels_first(const Operand *tensor, bool is_weight) {
    Operand own = {.name = tensor->name, .given = true, .format = ACL_FORMAT_NCL, .view = tensor->view};
    view_move_axis(&own.view, 0, 2);
    if (is_weight) view_move_axis(&own.view, 0, 1);
    return own;
}

static Operand plain_vector(const Operand *tensor) {
    return (Operand){.name = tensor->name, .given = true, .format = ACL_FORMAT_ND, .view = tensor->view};
}

/* `result` is the output, or its gradient. */
static bool check_time_major(Call *call, const Operand *input, const Operand *weight, const Operand *bias, int64_t pad,
                             const Operand *result) {
    const EnumSet formats = BIT(ACL_FORMAT_ND) | BIT(ACL_FORMAT_NCL);
    const int64_t *x = input->view.shape, *w = weight->view.shape;
    return check_dtype(call, input) && check_dtype(call, weight) && check_dtype(call, bias) &&
           check_rank(call, INVALID, input, 3, 3) && check_format(call, input, formats) &&
           check_format(call, weight, formats) &&
           check_shape(call, INVALID, weight, SHAPE(w[0], x[2], w[2]), "[K, in, out] for the channels of the input") &&
           check_shape(call, INVALID, bias, SHAPE(w[2]), "for the output channels of weight") &&
           check_range(call, "pad", pad, 0, INT32_MAX) &&
           check_range(call, "the kernel's length", w[0], 0, min64(x[0], MAX_BYTES) + 2 * pad + 1) &&
           check_result_dtype(call, result, dtype_of(input)) &&
           check_shape(call, INVALID, result, SHAPE(min64(x[0], MAX_BYTES) + 2 * pad - w[0] + 1, x[1], w[2]),
                       "[T + 2 pad - K + 1, B, out]");
}

bool plan_conv_tbc(Call *call, const ConvTbcArguments *a) {
    if (!check_time_major(call, a->self, a->weight, a->bias, a->pad, a->output)) return false;
    if (is_empty(a->self) || is_empty(a->weight) || is_empty(a->output))
        return add_copy(call, &a->bias->view, &a->output->view);
    Operand input = channels_first(a->self, false), weight = channels_first(a->weight, true),
            output = channels_first(a->output, false);
    Operand bias = plain_vector(a->bias);
    return plan_convolution(call, &(ConvolutionArguments){.input = &input,
                                                          .weight = &weight,
                                                          .bias = &bias,
                                                          .stride = one_value("stride", &ONE),
                                                          .padding = one_value("pad", &a->pad),
                                                          .dilation = one_value("dilation", &ONE),
                                                          .groups = 1,
                                                          .output = &output,
                                                          .cube_math_type = a->cube_math_type});
}

bool plan_conv_tbc_backward(Call *call, const ConvTbcBackwardArguments *a) {
    static const uint8_t all[] = {true, true, true};
    if (!check_time_major(call, a->input, a->weight, a->bias, a->pad, a->self) ||
        !check_like(call, a->grad_input, a->input) || !check_like(call, a->grad_weight, a->weight) ||
        !check_like(call, a->grad_bias, a->bias))
        return false;
    if (is_empty(a->input) || is_empty(a->weight) || is_empty(a->self))
        return add_fill(call, of_real(0), &a->grad_input->view) && add_fill(call, of_real(0), &a->grad_weight->view) &&
               add_fold(call, FOLD_SUM, EXPRESSION(NO_FORMULA, ACL_FLOAT, of(&a->self->view)), 3, &a->grad_bias->view);
    Operand grad = channels_first(a->self, false), input = channels_first(a->input, false),
            weight = channels_first(a->weight, true);
    Operand grad_input = channels_first(a->grad_input, false), grad_weight = channels_first(a->grad_weight, true),
            grad_bias = plain_vector(a->grad_bias);
    return plan_convolution_backward(
        call, &(ConvolutionBackwardArguments){.grad_output = &grad,
                                              .input = &input,
                                              .weight = &weight,
                                              .stride = one_value("stride", &ONE),
                                              .padding = one_value("pad", &a->pad),
                                              .dilation = one_value("dilation", &ONE),
                                              .output_padding = one_value("outputPadding", &ZERO),
                                              .groups = 1,
                                              .output_mask = {"outputMask", true, COUNT_OF(all), all},
                                              .cube_math_type = a->cube_math_type,
                                              .grad_input = &grad_input,
                                              .grad_weight = &grad_weight,
                                              .grad_bias = &grad_bias});
}
