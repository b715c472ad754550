/* A strip is the rows of a block that are multiplied and stored in one go. This moves its weights, biases and sums. */
#pragma once

#include "kernels/conv/block.h"
#include "kernels/engine/box.h"

/* Each makes a box, and returns its offset in the tensor. The outputs' box has only those whose fans are whole. */
int64_t weight_box(const ConvBlock *block, Range rows, Box *box);
int64_t output_box(const ConvBlock *block, Range rows, Box *box);

/* Both are rounded. The weights are returned where they lie if the tiling reads them there. */
const void *load_weights(const ConvBlock *block, Range rows, float *weights);
void load_biases(const ConvBlock *block, Range rows, float *biases);

/* Drops the junk, and interleaves the fans. */
void store_sums(const ConvBlock *block, Range rows, const float *sums);
