/*
 * The loops of the normalisations that work on lines. Each comment lists the inputs, and after a semicolon the outputs.
 * "(one)" marks an operand that has a single value for each line.
 */
#pragma once

#include "kernels/engine/lines.h"

/* x; y */
LineLoop EACH_REAL(softmax_loop), EACH_REAL(log_softmax_loop);

/* grad, y; grad_x */
LineLoop EACH_REAL(softmax_gradient_loop), EACH_REAL(log_softmax_gradient_loop);

/* x, labels; loss (one), grad_x */
LineLoop EACH_REAL(cross_entropy_loop);

/* Each weight and bias serves a run of neighbours in its line: a channel of a group, or one element of a layer. */
typedef struct {
    int64_t run;
    double epsilon;
} Standardising;

/* x, weight, bias; y, mean (one), rstd (one) */
LineLoop EACH_REAL(standardise_loop);

/* For the next two, whose large tensors lie where they are, in one dtype of 16 bits. */
typedef struct {
    double epsilon;
    aclDataType dtype;
    int64_t run;
} NarrowStandardising;

/*
 * x1, x2, weight, bias; y, mean (one), rstd (one), x. It is standardise_loop for x = x1 + x2, with the same bits. The
 * weight and the bias have that dtype too, and x may be left out. It needs a line of FLOAT as scratch.
 */
LineLoop EACH_ISA(add_and_standardise_loop);

/* x as FLOAT, weight, bias, x; y, mean (one), rstd (one). It gives the bits of standardise_loop followed by SILU. */
LineLoop EACH_ISA(standardise_with_silu_loop);

/*
 * grad, x, weight, mean (one), rstd (one); grad_x, and partial sums of grad_weight and grad_bias. Layer normalisation
 * has those sums for each block of lines, and group normalisation for each line.
 */
LineLoop EACH_REAL(layer_norm_gradient_loop), EACH_REAL(group_norm_gradient_loop);
