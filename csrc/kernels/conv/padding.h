/* An Inf or NaN weight gives NaN wherever it meets padding. This makes up for the padding that pieces leave out. */
#pragma once

#include "kernels/conv/pieces.h"

/* To be called once the pieces have written the output. */
void spread_nans_over_padding(const WholeProblem *convolution, Survey survey, int threads);
