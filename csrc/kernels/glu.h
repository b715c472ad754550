/* The gated linear unit over whole tensors. */
#pragma once

#include "kernels/kernels.h"
#include "kernels/workers.h"

/* `self` is not empty, and is split in two along `axis`. */
void glu_forward(Workers workers, GluForm form, const View *self, int axis, const View *out);
void glu_backward(Workers workers, GluForm form, const View *grad, const View *self, int axis, const View *out);
