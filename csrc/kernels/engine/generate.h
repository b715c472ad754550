/*
 * The generate engine makes each element of an output from its row-major position alone, as ranges and random
 * values do. The positions are shared out among the threads in any order, and the results are converted to
 * the output's dtype and layout.
 */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/engine/values.h"

/* Gives the values of at most MAX_VALUES positions, which start at a multiple of that. */
typedef void Generator(const void *settings, Range positions, Values *values);

typedef struct {
    Generator *generator;
    const void *settings; /* the job keeps a copy */
    size_t settings_size;
    aclDataType dtype; /* the working dtype of the generator's values */
    int64_t count;     /* at least 1; elements past these are left alone */
    const View *out;
} Generation;

Job *generate_job(const Planner *planner, const Generation *generation);

/* Element i is start + i * step. From `turn` on it is counted back from `last`, so that both ends are exact. */
typedef struct {
    aclDataType dtype; /* DOUBLE or INT64 */
    Value start, step, last;
    int64_t count, turn;
} Ramp;

Job *ramp_job(const Planner *planner, const Ramp *ramp, const View *out);
