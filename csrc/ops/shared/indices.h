/* Steps that follow indices. */
#pragma once

#include "kernels/index/indexing.h"
#include "ops/shared/steps.h"

/* Indices into one axis of a table, which may have rank 0. Set its flags, and then add its check. */
Index index_into(const View *table, int axis, const View *indices);

/* Makes the launch fail at an index that is out of range. `reason` says what the range is. */
bool add_index_check(Call *call, const Index *index, const char *reason);

/* Indices into some of a table's axes, in rising order, as in NumPy's advanced indexing. */
typedef struct {
    int count, axes[MAX_RANK];
    Index indices[MAX_RANK];
    View shape; /* that they broadcast to */
} Picks;

static inline Picks picks_along(int axis, Index index) {
    return (Picks){.count = 1, .axes = {axis}, .indices = {index}, .shape = index.view};
}

/* Sets all but the mode and the dense view, which must get the shape of `indexing->table`. */
bool pick_slices(Call *call, const View *table, const Picks *picks, Indexing *indexing);

/* The same for indices that choose one element each, whose shape is nowhere larger than the table's but on `axis`. */
Indexing pick_elements(const View *table, int axis, Index index);

/* `dense` broadcasts to the picked shape. */
bool add_indexing(Call *call, Indexing *indexing, IndexMode mode, const View *dense);
