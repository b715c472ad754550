/* Reduces convolutions and their weight gradients to correlations. */
#include "kernels/conv/conv.h"

#include "kernels/conv/schedule.h"

enum { N, C, SPATIAL };

static void set_spatial_axes(Correlation *whole, const int64_t *padding, const int64_t *stride,
                             const int64_t *dilation) {
    const View *input = whole->input.view, *weight = whole->weight.view, *output = whole->output.view;
    for (int i = 0, axis = SPATIAL; i < CONV_SPATIAL; i++, axis++)
        whole->axes[FIRST_SPATIAL_AXIS + i] = (ConvAxis){.inputs = input->shape[axis],
                                                         .outputs = output->shape[axis],
                                                         .taps = weight->shape[axis],
                                                         .origin = -padding[i],
                                                         .stride = stride[i],
                                                         .dilation = dilation[i],
                                                         .input_stride = input->stride[axis],
                                                         .output_stride = output->stride[axis],
                                                         .weight_stride = weight->stride[axis],
                                                         .fan.members = 1};
}

Job *conv_job(const Planner *planner, const ConvGeometry *geometry, const ConvRoundings *roundings, const View *input,
              const View *weight, const View *bias, const View *output) {
    int64_t groups = geometry->groups, channels = input->shape[C] / groups, rows = output->shape[C] / groups;
    bool transposed = geometry->transposed;
    Correlation whole = {
        .groups = groups,
        .channels = channels,
        .rows = rows,
        .axes = {pointwise_axis(input->shape[N], input->stride[N], output->stride[N])},
        .input = {.view = input, .group_stride = channels * input->stride[C], .channel_stride = input->stride[C]},
        .weight = {.view = weight,
                   .group_stride = weight->shape[0] / groups * weight->stride[0],
                   .channel_stride = weight->stride[transposed ? 0 : 1],
                   .row_stride = weight->stride[transposed ? 1 : 0]},
        .output = {.view = output, .group_stride = rows * output->stride[C], .row_stride = output->stride[C]},
        .bias = bias,
        .roundings = *roundings,
    };
    set_spatial_axes(&whole, geometry->padding, geometry->stride, geometry->dilation);
    return correlation_job(planner, &(WholeProblem){whole, transposed});
}

/* The input is correlated with the output: batch and channels change places, and so do stride and dilation. */
Job *conv_weight_gradient_job(const Planner *planner, const ConvGeometry *geometry, const ConvRoundings *roundings,
                              const View *input, const View *output, const View *gradient) {
    int64_t channels = gradient->shape[1], rows = gradient->shape[0] / geometry->groups;
    Correlation whole = {
        .groups = geometry->groups,
        .channels = input->shape[N],
        .rows = rows,
        .axes = {pointwise_axis(channels, input->stride[C], gradient->stride[1])},
        .input = {.view = input, .group_stride = channels * input->stride[C], .channel_stride = input->stride[N]},
        .weight = {.view = output,
                   .group_stride = rows * output->stride[C],
                   .channel_stride = output->stride[N],
                   .row_stride = output->stride[C]},
        .output = {.view = gradient, .group_stride = rows * gradient->stride[0], .row_stride = gradient->stride[0]},
        .roundings = *roundings,
    };
    set_spatial_axes(&whole, geometry->padding, geometry->dilation, geometry->stride);
    return correlation_job(planner, &(WholeProblem){whole, false});
}
