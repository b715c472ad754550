/* Runs a correlation in the way that its tiling says. */
#pragma once

#include "kernels/conv/tiling.h"

/* The scratch bytes of all the tiling's threads. */
int64_t correlation_scratch(const Correlation *problem, const Tiling *tiling);

/* Enough for any tiling of any problem. */
int64_t most_correlation_scratch(int threads);

/* With no channels, every output is the bias. */
void correlate(const Correlation *problem, const Tiling *tiling, void *scratch);
