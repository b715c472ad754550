/*
 * Connectionist temporal classification, with a sample as the line. The values are DOUBLE. A sample's states are its
 * labels with a blank before, between and after them, and alpha is the log chance of the paths that reach each state.
 */
#pragma once

#include "kernels/engine/lines.h"

typedef struct {
    int64_t steps, labels; /* how many of each it has */
    int64_t first_label;   /* its place among those of all the samples */
} CtcSample;

typedef struct {
    const CtcSample *samples;
    int64_t steps, classes, states; /* that there is room for */
    int64_t blank;
    bool zeroes_infinity;
} Ctc;

/* log chances [steps][classes], shared labels; loss, alpha [steps][states] */
LineLoop ctc_loop;

/* log chances, shared labels, loss, alpha, the gradient of the loss; that of the logits [steps][classes] */
LineLoop ctc_gradient_loop;

static inline int64_t ctc_scratch_values(const Ctc *ctc) {
    return 7 * ctc->states;
}
