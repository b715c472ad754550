/* Moves a box of any rank and strides between a tensor, of FLOAT or a narrower float, and a buffer of floats. */
#pragma once

#include "kernels/engine/move.h"

enum { BOX_RANK = 10 };

/* Axes are added from the outermost to the innermost. Start from {0}. */
typedef struct {
    int rank;
    MoveAxis axes[BOX_RANK];
} Box;

void box_add(Box *box, int64_t extent, int64_t tensor_step, int64_t float_step);

/* `offset` counts elements from the tensor's data. Only its data and dtype are read. */
void box_load(const Box *box, const View *tensor, int64_t offset, float *floats);
void box_store(const Box *box, const View *tensor, int64_t offset, const float *floats);
