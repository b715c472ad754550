/* Batched matrix products. Each output is a sum as multiply.h describes it, whatever the layouts and the blocking. */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/matmul/problem.h"

Job *matmul_job(const Planner *planner, const Matmul *matmul);
