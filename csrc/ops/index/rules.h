/* What the operators that gather and scatter share. */
#pragma once

#include "ops/index.generated.h"
#include "ops/shared/indices.h"

/* Checks an index tensor's dtype and dim, and adds the check of its values. */
bool check_index_along(Call *call, const Operand *self, int64_t dim, const Operand *index, bool wraps, int *axis);

/* The same for an index that has one entry for each element that is moved. An empty one may have any dtype. */
bool check_elements_index(Call *call, const Operand *self, int64_t dim, const Operand *index, int *axis);

/* `index` has the rank of `tensor`, and is no larger on any axis, but for the one that is spared, if that is not -1. */
bool check_index_within(Call *call, const Operand *index, const Operand *tensor, int spared);

/* `out` is like self, and starts as a copy of it, unless it is self. */
bool add_starting_copy(Call *call, const Operand *self, const Operand *out);

/* Slices of the table along one axis, whose place the index's axes take. */
bool pick_along(Call *call, const View *table, int axis, const View *index, Indexing *indexing);
