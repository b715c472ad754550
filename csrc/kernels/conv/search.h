/* Tries a few dozen tilings of a correlation, and keeps the cheapest by an estimate of its cycles. */
#pragma once

#include "kernels/conv/tiling.h"

/* Also restates the problem in the way that suits the tiling. */
Tiling choose_tiling(Correlation *problem, int threads);
