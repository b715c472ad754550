/* Convolution and its gradients over whole tensors. */
#pragma once

#include "kernels/conv/geometry.h"
#include "kernels/engine/job.h"

/* `output` is not empty; `bias` may be NULL. Plain and transposed convolution are each other's input gradients. */
Job *conv_job(const Planner *planner, const ConvGeometry *geometry, const ConvRoundings *roundings, const View *input,
              const View *weight, const View *bias, const View *output);

/* The weight gradient of the plain convolution of `input` that gives `output`. `gradient` is not empty. */
Job *conv_weight_gradient_job(const Planner *planner, const ConvGeometry *geometry, const ConvRoundings *roundings,
                              const View *input, const View *output, const View *gradient);

/* Sums all axes of `output` but the channels. */
Job *conv_bias_gradient_job(const Planner *planner, const View *output, Rounding rounding, const View *gradient);
