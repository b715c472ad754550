/* The weights of a strip of rows, as floats that the kernel can broadcast. */
#pragma once

#include "kernels/conv/block.h"

/* Weights keep their layout, gaps and all, while a row spans at most this many times its elements. */
enum { MAX_SPREAD = 3 };

/* Copies weights [group][row][fan][channel][taps...] to dense, rounded floats. */
void load_weights(const Correlation *problem, Range groups, Range rows, Range channels, const Range *taps,
                  float *floats);

/* Writes the block's steps, and returns whether step k has weight k. */
bool lay_out_steps(const Block *block, Term *steps);

/* Such weights are read where they lie. Those of a fan always are, since their caller packs them. */
bool weights_are_ready(const Block *block);

/* Copies them to `scratch` unless they are ready. */
Grouped strip_weights(const Block *block, Range rows, float *scratch);

/* The part of the weights that strip_weights reads. */
View weight_source(const Block *block, Range rows);
