/* Plans a convolution's pieces, and runs them in turn. */
#pragma once

#include "kernels/conv/pieces.h"

Job *correlation_job(const Planner *planner, const WholeProblem *convolution);
