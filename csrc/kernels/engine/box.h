/* Moves a box of any rank and strides between a tensor, of FLOAT or a narrower float, and a buffer of floats. */
#pragma once

#include "kernels/engine/move.h"

enum { BOX_RANK = 10 };

/* Start from rank 0, and add the axes in any order. They are kept in that of the tensor's memory. */
typedef struct {
    int rank;
    MoveAxis axes[BOX_RANK];
} Box;

void box_add(Box *box, int64_t extent, int64_t tensor_stride, int64_t float_stride);

int64_t box_count(const Box *box);

/* `offset` counts elements from the tensor's data. Only its data and dtype are read. */
void box_load(const Box *box, const View *tensor, int64_t offset, float *floats);
void box_store(const Box *box, const View *tensor, int64_t offset, const float *floats);

/* Adds share `part` of `parts` of the box's elements in the tensor, unless they are scattered. */
void box_look_ahead(const Box *box, const View *tensor, int64_t offset, int64_t part, int64_t parts,
                    Lookahead *lookahead);

/* About how long a load or a store would take, for choosing between layouts. */
double box_cycles(const Box *box, bool storing);
