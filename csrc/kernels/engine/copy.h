/*
 * The move engine copies a tensor into another of the same shape, and converts between any two dtypes and layouts
 * on the way. It serves Cast, the operators that only move data, and the staging of inputs that overlap an
 * output. This file has its jobs, for views that are not empty. values.h and box.h offer the same moves to
 * kernels that fill their own buffers.
 */
#pragma once

#include "kernels/engine/job.h"

/* Copies each element's bytes if the dtypes are equal, and otherwise converts it as values.h says. */
Job *copy_job(const Planner *planner, const View *source, const View *target);

/* Converts each element to `via` on its way. */
Job *copy_via_job(const Planner *planner, const View *source, aclDataType via, const View *target);

/* Clears every bit of every element. */
Job *zero_job(const Planner *planner, const View *target);
