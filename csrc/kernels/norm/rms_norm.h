/* RMS normalisation over whole tensors. A row is the trailing elements that gamma covers. */
#pragma once

#include "kernels/engine/job.h"

/* Forward, `other` is the addend; backward it is dy, and `out` is dx. Absent tensors are NULL. */
typedef struct {
    const View *x, *other, *gamma, *out, *sum, *rstd;
} NormViews;

/* With `rounds_intermediates`, the sum and the normalised value are rounded to gamma's dtype on the way. */
Job *rms_norm_job(const Planner *planner, NormViews views, float epsilon, bool rounds_intermediates);

/* `x` may be empty, which makes dgamma zero. */
Job *rms_norm_backward_job(const Planner *planner, NormViews views, const View *dgamma);
