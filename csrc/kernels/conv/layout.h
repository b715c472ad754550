/* Lays out a task's buffers for the blocks that a tiling has so far, in the ways that tiling.h describes. */
#pragma once

#include "kernels/conv/tiling.h"

/* Each returns false if its buffer would be too large. Axes from `unrolled_from` on have a plane per tap. */
bool lay_out_band(const Correlation *problem, Tiling *tiling, int unrolled_from);
bool lay_out_weights(const Correlation *problem, Tiling *tiling);

/* The biases too. The band must be laid out already. */
bool lay_out_sums(const Correlation *problem, Tiling *tiling);
