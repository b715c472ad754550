/* RMS normalisation over whole tensors. A row is the trailing elements that gamma covers. */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/norm/views.h"

/* With `rounds_intermediates`, the sum and the normalised value are rounded to gamma's dtype on the way. */
Job *rms_norm_job(const Planner *planner, NormViews views, float epsilon, bool rounds_intermediates);

/* `x` may be empty, which makes dgamma zero. */
Job *rms_norm_backward_job(const Planner *planner, NormViews views);

/* Either direction, for DOUBLE tensors. It is the gradient if there is a dgamma. */
Job *rms_norm_double_job(const Planner *planner, NormViews views, double epsilon);
