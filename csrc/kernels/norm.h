/* RMS normalisation over whole tensors. A row is the trailing elements that gamma covers. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/workers.h"

/* Forward, `other` is the addend; backward it is dy, and `out` is dx. Absent tensors are NULL. */
typedef struct {
    const View *x, *other, *gamma, *out, *sum, *rstd;
} NormTensors;

void norm_forward(Workers workers, NormTensors tensors, float epsilon, bool rounds_each_step);

int64_t norm_backward_workspace(int64_t width);

/* `x` may be empty, which makes dgamma zero. */
void norm_backward(Workers workers, NormTensors tensors, const View *dgamma);
