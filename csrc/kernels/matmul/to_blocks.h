/* Rewrites row-major matrices as FRACTAL_NZ where they lie, so that a model's weights never need twice their room. */
#pragma once

#include "kernels/engine/job.h"

/* `blocks` is dense, [..., blocks of columns, padded rows, columns of a block]. The matrices start where it does. */
Job *to_blocks_job(const Planner *planner, const View *blocks, int64_t rows, int64_t columns);
