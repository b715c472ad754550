/* Bilinear resizing and its gradient over whole tensors. Views are indexed (N, C, H, W), whatever their strides. */
#pragma once

#include "kernels/bilinear_taps.h"
#include "kernels/workers.h"

int64_t bilinear_workspace(int threads);

void bilinear(Workers workers, const BilinearAxis *vertical, const BilinearAxis *horizontal, const View *source,
              const View *target);

/* Forward only, with coordinates and sums in double. */
void bilinear_double(Workers workers, const BilinearAxis *vertical, const BilinearAxis *horizontal, const View *source,
                     const View *target);
