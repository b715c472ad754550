/* The shared loads and stores: any part of a tensor, in any floating dtype and layout, to and from floats. */
#pragma once

#include "kernels/kernels.h"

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

/* `count` elements in row-major order from `position` on. The view has at least one axis. */
void span_load(const View *view, int64_t position, int64_t count, float *floats);
void span_store(const View *view, int64_t position, int64_t count, const float *floats);
