/* Steps that follow indices. */
#pragma once

#include "kernels/index/indexing.h"
#include "ops/shared/compose.h"

/* Indices into one axis of a table, which may have rank 0. Set its flags, and then add its check. */
Index index_into(const View *table, int axis, const View *indices);

/* Makes the launch fail at an index that is out of range. `reason` says what the range is. */
bool add_index_check(Call *call, const Index *index, const char *reason);

/* The same where only some of the indices count: `counted` is their copy, with a valid one in each other place. */
bool add_partial_index_check(Call *call, const Index *index, const View *counted, const char *reason);

/* A check for indices of which some stand for nothing: `lowest` is 0, or -1, or INT64_MIN for any negative number. */
bool add_index_check_from(Call *call, const View *indices, int64_t lowest, int64_t bound, const char *reason);

/* Indices into some of a table's axes, in rising order, as in NumPy's advanced indexing. */
typedef struct {
    int count, axes[MAX_RANK];
    Index indices[MAX_RANK];
    View shape; /* that they broadcast to */
} Picks;

static inline Picks picks_along(int axis, Index index) {
    return (Picks){.count = 1, .axes = {axis}, .indices = {index}, .shape = index.view};
}

/* The picked axes take the place of the first if they are neighbours, and otherwise come before all others. */
int place_of_picks(const Picks *picks);

/* Sets all but the mode and the dense view, which must get the shape of `indexing->table`. */
bool pick_slices(Call *call, const View *table, const Picks *picks, Indexing *indexing);

/* The same for indices that choose one element each, whose shape is nowhere larger than the table's but on `axis`. */
Indexing pick_elements(const View *table, int axis, Index index);

/* `dense` broadcasts to the picked shape. Complex values can only be moved or added. */
bool add_indexing(Call *call, Indexing *indexing, IndexMode mode, const View *dense);

/* Both in one, for the slices along an axis. What an index out of range would point to is left alone. */
bool add_slices_at(Call *call, const View *table, int axis, const View *indices, IndexMode mode, const View *dense);

/* The row of a matrix for each index. The indices have been checked, and have a last axis of extent 1. */
Source rows_at(Call *call, const View *matrix, Source indices);

/* Elements of each row of the last axis, at the places in the same row of `indices`. Those have been checked. */
Source elements_at(Call *call, Source rows, Source indices);
