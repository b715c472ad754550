/* Fills a task's band, laid out as tiling.h describes. */
#pragma once

#include "kernels/conv/block.h"
#include "kernels/engine/box.h"

/* Whether an earlier block had the same shape, and its padding in the same places. */
bool band_fits(const ConvBlock *earlier, const ConvBlock *block);

/* Padding is zeroed only if `fresh`. */
void band_fill(const ConvBlock *block, bool fresh, float *band);

/* What band_fill moves for a block that is clear of the padding, as far as the input is large enough for one. */
Box typical_band_box(const ConvBlock *block);

/* The part of the input that band_fill reads, and its offset. The box has no strides for floats. */
int64_t band_source(const ConvBlock *block, Box *box);
