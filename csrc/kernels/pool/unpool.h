/* Max unpooling and its gradient: elements are copied, never converted, so no vector kernel is involved. */
#pragma once

#include "kernels/engine/job.h"

/*
 * `indices` has the shape of `pooled`, and each addresses the flattened last three axes of `spread`. The output, which
 * is `spread` if `forward` and otherwise `pooled`, is contiguous. An index out of range leaves it unspecified.
 */
Job *unpool_job(const Planner *planner, bool forward, const View *pooled, const View *indices, const View *spread);
