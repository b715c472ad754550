/* Tries a few dozen tilings of a correlation, and keeps the cheapest by an estimate of its cycles. */
#pragma once

#include "kernels/conv/tiling.h"

/* Also simplifies the problem's axes. */
Tiling choose_tiling(Correlation *problem, int threads);
