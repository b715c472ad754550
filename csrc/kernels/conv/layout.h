/* Lays out a task's buffers for the blocks that a tiling has so far, in the ways that tiling.h describes. */
#pragma once

#include "kernels/conv/tiling.h"

/* Each returns false if a buffer would be too large. In the band, axes from `unrolled_from` on have a plane per tap. */
bool lay_out_factors(const Correlation *problem, Tiling *tiling, int unrolled_from);

/* The biases too. The band must be laid out already. */
bool lay_out_sums(const Correlation *problem, Tiling *tiling);
