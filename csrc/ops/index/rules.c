#include "ops/index/rules.h"

bool check_index_along(Call *call, const Operand *self, int64_t dim, const Operand *index, bool wraps, int *axis) {
    if (!check_dtype(call, self) || !check_index_dtype(call, index) || !check_axis(call, "dim", dim, self, axis))
        return false;
    Index checked = index_into(&self->view, *axis, &index->view);
    checked.wraps = wraps;
    return add_index_check(call, &checked, "within the axis that it indexes");
}

bool check_elements_index(Call *call, const Operand *self, int64_t dim, const Operand *index, int *axis) {
    if (is_empty(index)) return check_dtype(call, self) && check_axis(call, "dim", dim, self, axis);
    return check_index_along(call, self, dim, index, true, axis) && check_index_within(call, index, self, *axis);
}

bool check_index_within(Call *call, const Operand *index, const Operand *tensor, int spared) {
    View own = at_least_1d(&index->view), other = at_least_1d(&tensor->view);
    bool fits = own.rank == other.rank;
    for (int axis = 0; fits && axis < own.rank; axis++)
        fits = own.shape[axis] <= other.shape[axis] || (axis == spared && other.shape[axis] > 0);
    REQUIRE(call, fits || is_empty(index), INVALID,
            "%s has shape %s; it must have the rank of %s, %s, and be no larger%s", index->name,
            shape_text(&index->view).text, tensor->name, shape_text(&tensor->view).text,
            spared < 0 ? "" : " but on dim");
    return true;
}

bool add_starting_copy(Call *call, const Operand *self, const Operand *out) {
    return out == self || (check_like(call, out, self) && add_copy(call, &self->view, &out->view));
}

/* Whether a negative index is allowed is for its check to say. */
bool pick_along(Call *call, const View *table, int axis, const View *index, Indexing *indexing) {
    Picks picks = picks_along(axis, index_into(table, axis, index));
    picks.indices->wraps = true;
    return pick_slices(call, table, &picks, indexing);
}
