/* Steps for rows that a tensor on the device cuts into groups, such as the tokens of each expert. */
#pragma once

#include "kernels/index/groups.h"
#include "ops/shared/compose.h"

/* Makes the launch fail unless `ends` never falls, and rises from 0 or more to `rows`. */
bool add_group_ends_check(Call *call, const Operand *ends, int64_t rows);

/*
 * The row at which each group ends, as dense INT64, from a vector of those ends or of counts. The groups may leave
 * rows over, but the launch fails if they have too many. `expected` may be NULL.
 */
View group_ends(Call *call, const Operand *list, bool are_counts, int64_t rows, const int64_t *expected);

/* The rows that are in a group, with rank 0. */
static inline View rows_in_groups(const View *ends) {
    return slice_at(*ends, 0, ends->shape[0] - 1);
}

/* How many elements of a sorted vector of dense INT64 are at most each value. For ends and a row, that is its group. */
Source count_up_to(Call *call, const View *sorted, Source values);
