/* Reads a list that cuts rows into groups, and fails the launch if it is wrong. */
#pragma once

#include "kernels/engine/job.h"

typedef struct {
    View list;       /* a vector that is not empty */
    bool are_counts; /* or else each value is the row at which its group ends */
    int64_t rows;
    bool must_fill;          /* the last group ends with the last row, and not before */
    const int64_t *expected; /* the ends, if they are known already; or NULL */
    const char *name, *rule; /* for the message, which ends with the rule and `rows` */
    View ends;               /* dense INT64, which gets them; or rank 0 */
} GroupList;

Job *group_list_job(const Planner *planner, const GroupList *groups);
