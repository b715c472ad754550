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

/*
 * x1, x2, weight, bias; y, mean (one), rstd (one), x. It is that loop for x = x1 + x2, with the same bits. All but the
 * statistics lie where they are, in one dtype of 16 bits, and x may be left out. It needs a line of FLOAT as scratch.
 */
typedef struct {
    double epsilon;
    aclDataType dtype;
} AddedStandardising;

LineLoop EACH_ISA(add_and_standardise_loop);

/*
 * grad, x, weight, mean (one), rstd (one); grad_x, and partial sums of grad_weight and grad_bias. Layer normalisation
 * has those sums for each block of lines, and group normalisation for each line.
 */
LineLoop EACH_REAL(layer_norm_gradient_loop), EACH_REAL(group_norm_gradient_loop);
