/* Combines the rows of a table that each bag of indices names. Sums are formed in double, in the order of the indices.
 */
#pragma once

#include "kernels/engine/job.h"

typedef enum { BAG_SUM, BAG_MEAN, BAG_MAX } BagMode;

/* A view without a rank is left out, and an empty output is not written. */
typedef struct {
    BagMode mode;
    int64_t count;   /* of the bags; at least 1 */
    int64_t skipped; /* an index that stands for no row */
    View table, indices, factors;
    View offsets; /* where each bag starts, and perhaps where the last ends; the launch fails if they fall */
    View out, bag_of_each, sizes, chosen; /* the last has the row that gave each maximum */
} Bags;

Job *bags_job(const Planner *planner, const Bags *bags);
