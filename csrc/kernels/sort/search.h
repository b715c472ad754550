/* Finds where values belong in sorted sequences. */
#pragma once

#include "kernels/engine/job.h"

typedef struct {
    View values; /* they are compared as `dtype`; */
    aclDataType dtype;
    View sequences;      /* these have been converted to it, and then to dense DOUBLE or INT64 */
    int64_t length;      /* of each, which is not empty */
    int64_t values_each; /* so many values, in row-major order, are sought in one */
    bool goes_right;     /* of equal elements */
} Search;

Job *search_job(const Planner *planner, const Search *search, const View *out);
