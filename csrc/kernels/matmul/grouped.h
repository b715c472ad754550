/* A matrix product for each of several groups, whose sizes are known only at the launch. */
#pragma once

#include "kernels/engine/job.h"
#include "kernels/matmul/problem.h"

/*
 * Every view of a member has a first axis more than a single product's, for the groups. There is one member for all of
 * them, or one for each. Each group takes its own rows of the left matrix and of the output; or, if it `cuts_terms`,
 * its own terms of both factors, and without any it gives zeros.
 */
typedef struct {
    Matmul *members; /* these must live as long as the job */
    int64_t member_count;
    View ends; /* of the groups, as dense INT64 that has been checked */
    bool cuts_terms;
} GroupedMatmul;

Job *grouped_matmul_job(const Planner *planner, const GroupedMatmul *grouped);
