/* What a tiling would cost, in cycles of a core that does two vector multiply-adds in each. */
#pragma once

#include "kernels/conv/tiling.h"

/* Also decides whether to use the threads, and whether to skip padding. */
double estimate_cycles(const Correlation *problem, int threads, Tiling *tiling);
