/* The move engine's jobs: copies between equally shaped views, none of them empty. */
#pragma once

#include "kernels/engine/job.h"

/* Copies each element's bytes if the dtypes are equal, and otherwise converts it as values.h says. */
Job *copy_job(const Planner *planner, const View *source, const View *target);

/* Converts each element to `via` on its way. */
Job *copy_via_job(const Planner *planner, const View *source, aclDataType via, const View *target);

/* Clears every bit of every element. */
Job *zero_job(const Planner *planner, const View *target);
