/* Bilinear resizing and its gradient over whole tensors. Views are indexed (N, C, H, W), whatever their strides. */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/resize/bilinear_blocks.h"

Job *bilinear_job(const Planner *planner, const Bilinear *resizing);

/* For DOUBLE tensors, with coordinates and sums in double. */
Job *bilinear_double_job(const Planner *planner, const Bilinear *resizing);
