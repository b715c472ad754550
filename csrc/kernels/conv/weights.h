/* The weights of a strip of rows, as floats that the kernel can broadcast. */
#pragma once

#include "kernels/conv/block.h"

/* Weights keep their layout, gaps and all, while a row spans at most this many times its elements. */
enum { MAX_SPREAD = 3 };

/* Copies weights [group][row][fan][channel][taps...] to dense, rounded floats. */
void load_weights(const Correlation *problem, Range groups, Range rows, Range channels, const Range *taps,
                  float *floats);

/* Writes the block's terms, and returns whether term k has weight k. */
bool lay_out_terms(const Block *block, Term *terms);

/* Such weights are read where they lie. Those of a fan always are, since their caller packs them. */
bool weights_are_ready(const Block *block);

/* The most floats that strip_weights copies per row. Of the block, only the problem and the tiling are read. */
int64_t staged_row_floats(const Block *block);

/* Copies them to `scratch` unless they are ready. */
Grouped strip_weights(const Block *block, Range rows, float *scratch);

/* The part of the weights that strip_weights reads. */
View weight_source(const Block *block, Range rows);
