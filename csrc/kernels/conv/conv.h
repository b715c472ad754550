/*
 * Convolution and its gradients over whole tensors. Each is reduced to one problem, a dense grouped correlation, whose
 * sums run on the multiply engine. Read this folder in the following order:
 *
 *   1. correlation.h and conv.c     the one problem, and each operator stated as that
 *   2. pieces.h and padding.h       how transposed axes, and taps that read only padding, are cut away
 *   3. tiling.h                     the blocks and buffers of one piece, with a picture
 *   4. search.c and estimate.c      how a tiling is chosen; blocking.c and layout.c fill in its sizes
 *   5. schedule.c and tasks.c       how the pieces, and the blocks of one, are run
 *   6. band.c and strip.c           how a block's inputs, weights and sums move between tensors and buffers
 *   7. tables.c and multiplying.c   the offsets of a block's terms, and the calls of the multiply engine
 *   8. pixels.h and pairing.h       the loops for channels-last depthwise layers, and for BF16 terms in pairs
 *
 * doubles.c does the work of the last six for DOUBLE, and bias_gradient.c stands alone.
 */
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
