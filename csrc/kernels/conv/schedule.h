/* Makes a job of a whole correlation: cuts it into pieces, and gives each piece its tiling. */
#pragma once

#include "kernels/conv/correlation.h"

/* The axes of a transposed problem have the meaning that pieces.h gives them. */
Job *correlation_job(const Planner *planner, const Correlation *whole, bool transposed);
